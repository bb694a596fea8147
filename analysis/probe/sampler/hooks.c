/* The C library's functions that the sampler stands in front of: threads, signals and marks. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#include "analysis/probe/plab_region.h"
#include "analysis/probe/sampler/sampler.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

static struct {
    __typeof__(pthread_create) *pthread_create;
    __typeof__(thrd_create) *thrd_create;
    __typeof__(sigaction) *sigaction;
    __typeof__(signal) *signal;
    __typeof__(signal) *__sysv_signal;
    __typeof__(pthread_sigmask) *pthread_sigmask;
    __typeof__(raise) *raise;
    __typeof__(_exit) *_exit;
} hidden;

/* All at once, because dlsym is not safe in the signal handlers that call some of these. */
__attribute__((constructor)) static void find_hidden(void)
{
#define FIND(name) hidden.name = (__typeof__(hidden.name))dlsym(RTLD_NEXT, #name)
    FIND(pthread_create);
    FIND(thrd_create);
    FIND(sigaction);
    FIND(signal);
    FIND(__sysv_signal);
    FIND(pthread_sigmask);
    FIND(raise);
    FIND(_exit);
}
#define HIDDEN(name) (hidden.name ? hidden.name : (find_hidden(), hidden.name))

int real_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return HIDDEN(sigaction)(number, action, old);
}

typedef struct {
    void *(*posix)(void *);
    thrd_start_t c11;
    void *argument;
} start_t;

static start_t *start_new(start_t start)
{
    start_t *const copy = sampler_is_active() ? malloc(sizeof start) : NULL;
    if (copy)
        *copy = start;
    return copy;
}

static start_t enter_thread(void *data)
{
    const start_t start = *(const start_t *)data;
    free(data);
    sampler_start_thread();
    return start;
}

static void *run_posix_thread(void *data)
{
    const start_t start = enter_thread(data);
    return start.posix(start.argument);
}

static int run_c11_thread(void *data)
{
    const start_t start = enter_thread(data);
    return start.c11(start.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*function)(void *), void *argument)
{
    start_t *const start = start_new((start_t){.posix = function, .argument = argument});
    if (!start)
        return HIDDEN(pthread_create)(thread, attributes, function, argument);
    const int status = HIDDEN(pthread_create)(thread, attributes, run_posix_thread, start);
    if (status != 0)
        free(start);
    return status;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
    start_t *const start = start_new((start_t){.c11 = function, .argument = argument});
    if (!start)
        return HIDDEN(thrd_create)(thread, function, argument);
    const int status = HIDDEN(thrd_create)(thread, run_c11_thread, start);
    if (status != thrd_success)
        free(start);
    return status;
}

/* Whether the sampler keeps the signal, and has answered for the C library. */
static bool keeps_signal(int number, const struct sigaction *action, struct sigaction *old)
{
    const bool is_handler =
        action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
    if (is_handler && sampler_is_active())
        (number == SAMPLER_SIGNAL ? sampler_give_up : sampler_note_handler)();
    if (number != SAMPLER_SIGNAL || !sampler_is_active())
        return false;
    const struct sigaction shown = sampler_shown_action;
    if (action)
        sampler_shown_action = *action;
    if (old)
        *old = shown;
    return true;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return keeps_signal(number, action, old) ? 0 : real_sigaction(number, action, old);
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    struct sigaction old;
    if (keeps_signal(number, &(const struct sigaction){.sa_handler = handler}, &old))
        return old.sa_handler;
    return set(number, handler);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(HIDDEN(signal), number, handler);
}

/* What `signal` is in a program compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(HIDDEN(__sysv_signal), number, handler);
}

/* A thread that blocks every signal is still sampled. One that picks ours out means to use it. */
EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    if (!set || how == SIG_UNBLOCK || !sigismember(set, SAMPLER_SIGNAL) || !sampler_is_active())
        return HIDDEN(pthread_sigmask)(how, set, old);
    sigset_t others = *set;
    if (sigismember(set, SIGXCPU))
        sigdelset(&others, SAMPLER_SIGNAL);
    else
        sampler_give_up();
    return HIDDEN(pthread_sigmask)(how, &others, old);
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    const int status = pthread_sigmask(how, set, old);
    if (status != 0)
        errno = status;
    return status == 0 ? 0 : -1;
}

EXPORTED int raise(int number)
{
    if (number != PLAB_MARK_BEGIN && number != PLAB_MARK_END)
        return HIDDEN(raise)(number);
    sampler_is_active();
    sampler_mark_region(number == PLAB_MARK_BEGIN);
    return 0;
}

/* How a forked child usually ends, and one that runs no destructor. */
EXPORTED void _exit(int status)
{
    sampler_stop_thread();
    HIDDEN(_exit)(status);
    __builtin_unreachable();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
