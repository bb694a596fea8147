/* How the runs of anybody's program ended. */
#include <string.h>

#include "analysis/measure/launch.h"

enum {
    KEPT_STDERR_BYTES = 1500
};

static char *describe_ending(const process_result_t *result, double timeout_s)
{
    if (result->timed_out)
        return g_strdup_printf("was stopped at the time limit of %g s", timeout_s);
    if (result->is_unfinished)
        return g_strdup_printf("left work running, which was stopped %.2g s later", result->left_s);
    if (result->signal)
        return g_strdup_printf("crashed with signal %d (%s)", result->signal,
                               g_strsignal(result->signal));
    return result->exit_status ? g_strdup_printf("failed with exit status %d", result->exit_status)
                               : g_strdup("finished with exit status 0");
}

void subject_note_run(collector_t *collector, const subject_t *subject, const char *name,
                      const process_result_t *result)
{
    if (!subject->may_fail || !result->err)
        return;
    g_autofree char *ending = describe_ending(result, subject->timeout_s);
    const size_t length = strlen(result->err);
    json_t *const run =
        json_pack("{s:o, s:b, s:o, s:o, s:o, s:o}", "ending", json_text(ending), "timed_out",
                  result->timed_out, "elapsed_s", json_measure(result->elapsed_s), "user_s",
                  json_measure(result->user_s), "system_s", json_measure(result->system_s),
                  "stderr", json_text(result->err + length - MIN(length, KEPT_STDERR_BYTES)));
    if (result->left_s > 0.0)
        json_object_set_new(run, "left_s", json_measure(result->left_s));
    if (result->exit_status >= 0)
        json_object_set_new(run, "exit_status", json_integer(result->exit_status));
    if (result->signal && !result->timed_out)
        json_object_set_new(run, "signal", json_integer(result->signal));
    json_object_set_new(json_member(subject_entry(collector, subject), "runs"), name, run);
}

bool measure_plain(collector_t *collector, const subject_t *subject, GError **error)
{
    collector_progress(collector, "running %s plainly", subject->argv[0]);
    g_auto(launch_t) launch = launch_of(collector, subject, 0, NULL);
    g_auto(process_result_t) result = {0};
    if (!collector_run(collector, &launch.process, &result, error))
        return false;
    subject_note_run(collector, subject, "plain", &result);
    return true;
}
