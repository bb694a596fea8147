#include "bench/blas_core.h"

#include <math.h>

#include "analysis/measure/measure.h"
#include "analysis/metrics/measurement.h"
#include "analysis/metrics/statistics.h"
#include "bench/contest.h"
#include "perceptron/tuned/isa.h"

enum {
    CORE_ROUNDS = 7,
    CORE_WORK = 20000000, /* weights times samples, in one run */
};

static const struct {
    const char *core;
    const char *needs;
} candidates[] = {
    {NULL, "portable"}, /* its own choice */
    {"Haswell", "avx2"}, {"Zen", "avx2"}, {"SkylakeX", "avx512"}, {"Cooperlake", "avx512"},
};

static subject_t subject_of(plan_t *plan, const workload_t *workload, size_t candidate)
{
    return contest_subject(
        plan, (entrant_t){.workload = workload,
                          .trainer = "blas",
                          .suffix = plan_format(plan, "-%zu", candidate),
                          .samples = CORE_WORK / (workload->inputs * workload->outputs),
                          .blas_core = candidates[candidate].core});
}

/* A kernel that this CPU cannot run kills its process, and is left out. */
static bool can_run(plan_t *plan, const workload_t *workload, size_t candidate)
{
    if (!isa_find(candidates[candidate].needs))
        return false;
    const subject_t subject = subject_of(plan, workload, candidate);
    g_autoptr(json_t) output = measure_turn(plan->collector, &subject, 1, NULL, NULL);
    return output != NULL;
}

/* The geometric mean of a sample's best time; NAN if it did not run. OpenBLAS names the kernel,
 * since it may not have the one that was asked for. */
static double time_us(const raw_t *raw, const workload_t *const workloads[WORKLOAD_COUNT],
                      size_t candidate, const char **name)
{
    double best_us[WORKLOAD_COUNT];
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const measurement_t *const run =
            measurement_load(raw, NULL, "%s-blas-%zu", workloads[w]->name, candidate);
        if (!run)
            return NAN;
        best_us[w] = 1e6 * series_least(measurement_series(run, "cpu_s"));
        *name = json_get_text(measurement_output(run, "timed"), "blas_core");
    }
    return stats_geometric_mean(best_us, WORKLOAD_COUNT);
}

char *blas_core_choose(collector_t *collector, const workload_t *const workloads[WORKLOAD_COUNT],
                       GString *log, GError **error)
{
    g_unsetenv("OPENBLAS_CORETYPE");
    g_autoptr(plan_t) plan = plan_new(collector);
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = CORE_ROUNDS});
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (i > 0 && !can_run(plan, workloads[0], i))
            continue;
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            step_add(step, subject_of(plan, workloads[w], i));
    }
    if (!measure_plan(plan, error))
        return NULL;
    g_autoptr(raw_t) raw = collector_open_raw(collector, error);
    if (!raw)
        return NULL;

    const char *best = "";
    double best_us = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        const char *name = "";
        const double taken_us = time_us(raw, workloads, i, &name);
        if (!isnan(taken_us))
            g_string_append_printf(log, i ? ", %s %.2f" : "%s (its own choice) %.2f", name,
                                   taken_us);
        best = taken_us < best_us ? name : best;
        best_us = fmin(best_us, taken_us);
    }
    return g_strdup(best);
}
