#include "analysis/core/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int caught;
static int deferred;

static void remember(int number)
{
    caught = number;
}

/* A handler and not SIG_IGN, which child programs would inherit. */
static void overlook(int number G_GNUC_UNUSED)
{
}

void interrupt_catch(void)
{
    const struct sigaction stop = {.sa_handler = remember, .sa_flags = SA_RESTART};
    const struct sigaction go_on = {.sa_handler = overlook, .sa_flags = SA_RESTART};
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGQUIT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGPIPE, &go_on, NULL);
    sigaction(SIGXFSZ, &go_on, NULL);
}

bool interrupt_check(GError **error)
{
    return !caught || fail_with(error, PLAB_ERROR_INTERRUPTED, "stopped (%s)", g_strsignal(caught));
}

void interrupt_defer(void)
{
    deferred = atomic_exchange(&caught, 0);
}

void interrupt_resume(void)
{
    const int number = caught ? caught : deferred;
    if (!number)
        return;
    signal(number, SIG_DFL);
    raise(number);
}
