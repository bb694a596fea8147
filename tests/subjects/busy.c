/*
 * A user's program for the sampler's tests: `busy MODE [ARGUMENT]`. Each function does a fixed
 * amount of work, so its true share is known however busy the machine is. Also built as a plugin.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "analysis/probe/plab_region.h"

#define APART __attribute__((noinline))
#define INSIDE static inline __attribute__((always_inline))

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* A chain of multiplications, of about `ms` on a slow CPU. */
#define SPIN(ms)                                                                                   \
    for (unsigned long turn = 0, x = 3; turn < (ms)*700000UL; turn++) {                            \
        x = x * x + turn;                                                                          \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

APART void heavy(void);
APART void heavy(void)
{
    SPIN(120); /* </code></pre><script>alert(1)</script> ``` */
}

static APART void light(void)
{
    SPIN(40);
}

INSIDE void folded_in(void)
{
    SPIN(100);
}

static APART void host(void)
{
    folded_in();
}

static APART void mangled(void) __asm__("_ZN5shape4areaEd");
static APART void mangled(void)
{
    SPIN(60);
}

static APART void in_kernel(void)
{
    static char block[1 << 22];
    const int zeros = open("/dev/zero", O_RDONLY);
    for (const double end = 4 * cpu_ms(); cpu_ms() < end;) {
        for (int i = 0; i < 20 && read(zeros, block, sizeof block) > 0; i++) {
        }
    }
}

static APART int deep(int depth)
{
    volatile int kept = depth;
    if (depth == 0)
        heavy();
    return depth ? deep(depth - 1) + kept : 0;
}

static void *blocking_thread(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    heavy();
    return unused;
}

static int in_threads(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, blocking_thread, NULL);
    return pthread_join(threads[0], NULL) + pthread_join(threads[1], NULL);
}

static int in_children(const char *program)
{
    if (fork() == 0) {
        heavy();
        _exit(0);
    }
    if (fork() == 0)
        execl(program, program, "mangled", (char *)NULL);
    while (wait(NULL) > 0) {
    }
    return 0;
}

static int in_plugin(const char *path)
{
    void *const plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        return 1;
    ((void (*)(void))dlsym(plugin, "heavy"))();
    return dlclose(plugin);
}

static volatile sig_atomic_t signals;
static void count_signal(int number)
{
    signals += number == SIGURG;
}

/* Fails if it can tell that it is sampled. */
static int unaware(void)
{
    struct sigaction action;
    sigaction(SIGURG, NULL, &action);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    errno = EDOM;
    heavy();
    return action.sa_handler != SIG_DFL || errno != EDOM || open("/dev/null", O_RDONLY) != 3 ||
           nanosleep(&(const struct timespec){.tv_nsec = 30000000}, NULL) != 0;
}

int main(int argc, char **argv)
{
    const char *const mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "mangled") == 0) {
        mangled();
        return 0;
    }
    if (strcmp(mode, "signal") == 0)
        signal(SIGURG, count_signal);
    light();
    if (strcmp(mode, "threads") == 0)
        return in_threads();
    if (strcmp(mode, "children") == 0)
        return in_children(argv[0]);
    if (strcmp(mode, "plugin") == 0)
        return in_plugin(argv[2]);
    if (strcmp(mode, "unaware") == 0)
        return unaware();
    if (strcmp(mode, "deep") == 0)
        return deep(500) < 0;
    if (strcmp(mode, "region") == 0)
        plab_region_begin();
    if (strcmp(mode, "kernel") == 0)
        in_kernel();
    else if (strcmp(mode, "inlined") == 0)
        host();
    else
        heavy();
    if (strcmp(mode, "region") == 0) {
        plab_region_end();
        light();
    }
    if (strcmp(mode, "killed") == 0)
        raise(SIGKILL);
    return signals;
}
