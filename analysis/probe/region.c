#include "analysis/probe/region.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "analysis/probe/plab_region.h"

#ifdef PLAB_HAVE_VALGRIND
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

/* glibc has both but declares neither. Only a -pg link defines the second. */
void moncontrol(int mode);
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern void __gmon_start__(void) __attribute__((weak));

enum { GPROF_USUAL_HZ = 100 };

static region_time_t started;

static double clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Once gprof's timer has run, the process's clock moves only at ticks or if a thread's is read. */
static double process_cpu_s(void)
{
    clock_s(CLOCK_THREAD_CPUTIME_ID);
    return clock_s(CLOCK_PROCESS_CPUTIME_ID);
}

double region_now_s(void)
{
    return clock_s(CLOCK_MONOTONIC);
}

static struct sigaction gprof_action;
static double tick_s;
static double due_cpu_s; /* the CPU time from which the next tick counts */

/* The wall clock also ticks while the process waits for a CPU, so each must be earned. */
static void pass_tick_on(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || process_cpu_s() < due_cpu_s)
        return;
    due_cpu_s += tick_s;
    gprof_action.sa_sigaction(number, info, context);
}

/*
 * glibc's timer counts CPU time, which the kernel does only at its own tick. A timer on the wall
 * clock can go far faster, and glibc's handler fills the same histogram from it.
 */
static void gprof_hurry(bool on)
{
    static timer_t timer;
    static bool is_running;
    if (is_running)
        timer_delete(timer); /* a last tick is delivered as this returns, while it has a handler */
    is_running = false;
    const char *const setting = getenv("PLAB_GPROF_HZ");
    const long rate_hz = setting ? strtol(setting, NULL, 10) : 0;
    if (!on || rate_hz <= GPROF_USUAL_HZ)
        return;
    setitimer(ITIMER_PROF, &(const struct itimerval){0}, NULL);
    sigaction(SIGPROF, NULL, &gprof_action);
    struct sigaction action = gprof_action;
    action.sa_sigaction = pass_tick_on;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGPROF, &action, NULL);
    const struct timespec period = {.tv_nsec = 1000000000L / rate_hz};
    tick_s = 1.0 / (double)rate_hz;
    due_cpu_s = process_cpu_s() + tick_s / 2;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    is_running = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    if (is_running)
        timer_settime(timer, 0, &(const struct itimerspec){period, period}, NULL);
}

static void gprof_switch(bool on)
{
    if (!__gmon_start__)
        return;
    /* valgrind delivers signals late, so a tick could come after its handler has gone, and kill. */
    if (RUNNING_ON_VALGRIND) {
        sigset_t ticks;
        sigemptyset(&ticks);
        sigaddset(&ticks, SIGPROF);
        sigprocmask(SIG_BLOCK, &ticks, NULL);
    }
    gprof_hurry(false);
    moncontrol(on);
    if (RUNNING_ON_VALGRIND)
        setitimer(ITIMER_PROF, &(const struct itimerval){0}, NULL);
    else
        gprof_hurry(on);
}

void region_init(void)
{
    gprof_switch(false);
}

bool region_begin(void)
{
    if (!plab_tell_perf("enable\n"))
        return false;
    plab_tell_sampler(PLAB_MARK_BEGIN);
    gprof_switch(true);
    started.cpu_s = process_cpu_s();
    started.elapsed_s = region_now_s();
    plab_tell_valgrind(PLAB_CALLGRIND_START);
    return true;
}

bool region_end(region_time_t *time)
{
    plab_tell_valgrind(PLAB_CALLGRIND_STOP);
    time->elapsed_s = region_now_s() - started.elapsed_s;
    time->cpu_s = process_cpu_s() - started.cpu_s;
    gprof_switch(false);
    plab_tell_sampler(PLAB_MARK_END);
    return plab_tell_perf("disable\n");
}
