/* Carries out a plan. */
#include "analysis/core/parallel.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/tools/lackey.h"
#include "analysis/measure/tools/memory.h"

typedef struct {
    collector_t *collector;
    const step_t *step;
} watch_t;

/* The tools that watch memory each leave one file, named after the subject. */
static bool watch_one(size_t index, void *context, GError **error)
{
    const watch_t *const watch = context;
    const subject_t *const subject = &g_array_index(watch->step->subjects, subject_t, index);
    g_auto(launch_t) launch = launch_of(watch->collector, subject, subject->work.simulated, NULL);
    const memory_job_t job = {.name = subject->name, .process = launch.process};
    if (watch->step->kind == STEP_ADDRESSES)
        return lackey_trace_weights(watch->collector, subject->name, &launch.process, error);
    const bool is_heap = watch->step->kind == STEP_HEAP;
    g_auto(process_result_t) result = {0};
    const bool is_done =
        (is_heap ? massif_run : memcheck_run)(watch->collector, &job, &result, error);
    subject_note_run(watch->collector, subject, is_heap ? "massif" : "memcheck", &result);
    return is_done;
}

static bool take_step(collector_t *collector, const step_t *step, GError **error)
{
    const subject_t *const subjects = (const subject_t *)(void *)step->subjects->data;
    const size_t count = step->subjects->len;
    for (size_t i = 0; i < count; i++) {
        if (!process_require(subjects[i].argv[0], error))
            return false;
        collector_record_program(collector, subjects[i].argv[0]);
    }
    switch (step->kind) {
    case STEP_TIME:
        return measure_time(collector, subjects, count, &step->timing, error);
    case STEP_COUNT:
        return measure_counts(collector, subjects, count, &step->counting, error);
    case STEP_PROFILE:
        return measure_profile(collector, subjects, count, step->samples, error);
    default:
        return parallel_run(count, watch_one, &(watch_t){collector, step}, error);
    }
}

bool measure_plan(const plan_t *plan, GError **error)
{
    if (plan->error) {
        g_propagate_error(error, g_error_copy(plan->error));
        return false;
    }
    for (guint i = 0; i < plan->steps->len; i++) {
        const step_t *const step = plan->steps->pdata[i];
        if (step->subjects->len > 0 && !take_step(plan->collector, step, error))
            return false;
    }
    return true;
}
