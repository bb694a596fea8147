#include "bench/contest.h"

#include <math.h>

#include "analysis/measure/measure.h"
#include "analysis/metrics/measurement.h"
#include "common/text.h"
#include "perceptron/tuned/isa.h"

/* It is so slow that it runs on one sample in so many. */
enum { REFERENCE_SHARE = 20 };

/* A run of this program as one trial: `trainer` is reference, blas or an instruction set. */
typedef struct {
    const workload_t *workload;
    const char *trainer;
    const char *suffix; /* its name is WORKLOAD-TRAINER and this; may be NULL */
    size_t samples;
    const char *option;    /* may be NULL */
    const char *blas_core; /* NULL: OpenBLAS's own choice */
} entrant_t;

static subject_t contest_subject(plan_t *plan, entrant_t entrant)
{
    return (subject_t){
        .name = plan_format(plan, "%s-%s%s", entrant.workload->name, entrant.trainer,
                            entrant.suffix ? entrant.suffix : ""),
        .kind = SUBJECT_MARKED,
        .argv = plan_list(plan, ARGS("/proc/self/exe", "--trial", entrant.trainer, "--pack",
                                     entrant.workload->pack_path, entrant.option)),
        .env = plan_list(plan, ARGS("OPENBLAS_NUM_THREADS=1",
                                    entrant.blas_core ? plan_format(plan, "OPENBLAS_CORETYPE=%s",
                                                                    entrant.blas_core)
                                                      : NULL)),
        .work = {.flag = "--steps", .whole = 1, .timed = MAX(entrant.samples, 1)},
    };
}

static size_t samples_of(const workload_t *workload)
{
    return workload->samples / 10 * 10;
}

static void add_trainer(plan_t *plan, step_t *timed, step_t *checked, entrant_t entrant)
{
    step_add(timed, contest_subject(plan, entrant));
    entrant.suffix = "-check";
    entrant.option = "--check";
    entrant.samples = CONTEST_CHECKED_SAMPLES;
    step_add(checked, contest_subject(plan, entrant));
}

void contest_plan(plan_t *plan, const workload_t *workload, const char *blas_core)
{
    step_t *const checked = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1});
    step_t *const timed = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = CONTEST_ROUNDS});
    const size_t samples = samples_of(workload);
    const char *const best = tuned_isa_name(0);
    step_add(timed, contest_subject(plan, (entrant_t){workload, "reference",
                                                      .samples = samples / REFERENCE_SHARE}));
    add_trainer(plan, timed, checked,
                (entrant_t){workload, "blas", .samples = samples, .blas_core = blas_core});
    for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++)
        add_trainer(plan, timed, checked,
                    (entrant_t){workload, tuned_isa_name(i), .samples = samples});
    step_add(timed,
             contest_subject(plan, (entrant_t){workload, best, "-tenth", .samples = samples / 10}));
    subject_t two = contest_subject(
        plan, (entrant_t){workload, best, "-two", .samples = samples, .option = "--threads=2"});
    two.is_unpinned = true;
    step_add(timed, two);
}

typedef struct {
    const raw_t *raw;
    const char *workload;
    GError *error;
} loader_t;

static series_t reading(loader_t *loader, const char *trainer, const char *suffix, const char *name)
{
    if (loader->error)
        return (series_t){0};
    const measurement_t *const measured =
        measurement_load(loader->raw, &loader->error, "%s-%s%s", loader->workload, trainer, suffix);
    return measured ? measurement_series(measured, name) : (series_t){0};
}

bool contest_load(const raw_t *raw, const workload_t *workload, contest_t *contest, GError **error)
{
    loader_t loader = {.raw = raw, .workload = workload->name};
    const char *const best = tuned_isa_name(0);
    *contest = (contest_t){
        .name = workload->name,
        .data = workload->is_real ? "real" : "synthetic",
        .isa = best,
        .samples = samples_of(workload),
        .flops = 4.0 * (double)workload->inputs * (double)workload->outputs,
        .reference_s = reading(&loader, "reference", "", "cpu_s"),
        .blas_s = reading(&loader, "blas", "", "cpu_s"),
        .tenth_s = reading(&loader, best, "-tenth", "cpu_s"),
        .one_thread_s = reading(&loader, best, "", "elapsed_s"),
        .two_threads_s = reading(&loader, best, "-two", "elapsed_s"),
        .two_core_gain = reading(&loader, best, "-two", "two_core_gain"),
        .tenth_mib = series_median(reading(&loader, best, "-tenth", "peak_bytes")).value / MIB,
        .full_mib = series_median(reading(&loader, best, "", "peak_bytes")).value / MIB,
        .blas_difference = series_median(reading(&loader, "blas", "-check", "difference")).value,
    };
    for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++) {
        contest->tuned_s[i] = reading(&loader, tuned_isa_name(i), "", "cpu_s");
        contest->peak_gflops[i] = reading(&loader, tuned_isa_name(i), "", "peak_gflops");
        contest->tuned_difference[i] =
            series_median(reading(&loader, tuned_isa_name(i), "-check", "difference")).value;
    }
    if (loader.error)
        g_propagate_error(error, loader.error);
    return !loader.error;
}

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
