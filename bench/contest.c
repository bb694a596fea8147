#include "analysis/metrics/measurement.h"
#include "bench/bench.h"
#include "perceptron/tuned/isa.h"

enum {
    REFERENCE_SHARE = 20, /* it is so slow that it runs on one sample in so many */
    CORE_ROUNDS = 7,
    CORE_WORK = 20000000, /* weights times samples, in one run */
};

/* In the order of workload_names: enough that setting up is a few percent of a trial. */
static const size_t workload_samples[WORKLOAD_COUNT] = {20000, 5000, 5000, 2000};

/* A run of this program as one trial, named WORKLOAD-TRAINER and the suffix. */
typedef struct {
    const char *trainer;
    const char *suffix;
    size_t samples;
    const char *option;    /* may be NULL */
    const char *blas_core; /* NULL: OpenBLAS's own choice */
    bool is_unpinned;
} entrant_t;

static void enter(plan_t *plan, step_t *step, const workload_t *workload, entrant_t entrant)
{
    const char *const core =
        entrant.blas_core ? plan_format(plan, "OPENBLAS_CORETYPE=%s", entrant.blas_core) : NULL;
    const subject_t subject = {
        .name = plan_format(plan, "%s-%s%s", workload->name, entrant.trainer, entrant.suffix),
        .kind = SUBJECT_MARKED,
        .argv = plan_list(plan, ARGS("/proc/self/exe", "--trial", entrant.trainer, "--pack",
                                     workload->pack_path, entrant.option)),
        .env = plan_list(plan, ARGS("OPENBLAS_NUM_THREADS=1", core)),
        .work = {.flag = "--steps", .whole = 1, .timed = MAX(entrant.samples, 1)},
        .is_unpinned = entrant.is_unpinned,
    };
    step_add(step, subject);
}

/* Takes the plan's steps so far. The plan owns the result. */
static const raw_t *measure(plan_t *plan, GError **error)
{
    raw_t *const raw =
        measure_plan(plan, error) ? collector_open_raw(plan->collector, error) : NULL;
    return arena_keep(plan->arena, raw, (GDestroyNotify)raw_free);
}

static series_t reading(const raw_t *raw, const contest_t *contest, const char *trainer,
                        const char *suffix, const char *name)
{
    const measurement_t *const run =
        measurement_of(raw, "%s-%s%s", contest->workload->name, trainer, suffix);
    return measurement_failure(run) ? (series_t){0} : measurement_series(run, name);
}

/* ---- OpenBLAS's fastest kernel, since one older than the CPU falls back to SSE3 ---- */

static const struct {
    const char *suffix;
    const char *core;
    const char *needs;
} candidates[] = {
    {"-own", NULL, "portable"},
    {"-haswell", "Haswell", "avx2"},
    {"-zen", "Zen", "avx2"},
    {"-skylake", "SkylakeX", "avx512"},
    {"-cooperlake", "Cooperlake", "avx512"},
};

/* The step is optional, because a kernel that this CPU cannot run kills its process. */
static void plan_cores(plan_t *plan, const contest_t *contests)
{
    g_unsetenv("OPENBLAS_CORETYPE");
    step_t *const step =
        plan_step(plan, (step_t){STEP_TIME, .is_optional = true, .timing.rounds = CORE_ROUNDS});
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        for (size_t w = 0; w < WORKLOAD_COUNT && isa_find(candidates[i].needs); w++) {
            const workload_t *const workload = contests[w].workload;
            const size_t samples = CORE_WORK / (workload->inputs * workload->outputs);
            enter(plan, step, workload,
                  (entrant_t){"blas", candidates[i].suffix, samples,
                              .blas_core = candidates[i].core});
        }
    }
}

/* By the geometric mean of a sample's best time. */
static void choose_core(const raw_t *raw, tournament_t *tournament)
{
    double best_us = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        double least_us[WORKLOAD_COUNT];
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            least_us[w] = 1e6 * series_least(reading(raw, &tournament->contests[w], "blas",
                                                     candidates[i].suffix, "cpu_s"));
        const double taken_us = stats_geometric_mean(least_us, WORKLOAD_COUNT);
        if (isnan(taken_us))
            continue;
        /* OpenBLAS names the kernel, since it may not have the one that was asked for. */
        const measurement_t *const run =
            measurement_of(raw, "%s-blas%s", workload_names[0], candidates[i].suffix);
        const char *const name = json_get_text(measurement_output(run, "timed"), "blas_core");
        list_append(tournament->blas_trials, ", ", "%s%s %.2f", name, i ? "" : " (its own choice)",
                    taken_us);
        tournament->blas_core = taken_us < best_us ? name : tournament->blas_core;
        best_us = fmin(best_us, taken_us);
    }
}

/* ---- The contests ---- */

static void plan_contest(plan_t *plan, const contest_t *contest, const char *core)
{
    step_t *const checked = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1});
    step_t *const timed = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = CONTEST_ROUNDS});
    const workload_t *const workload = contest->workload;
    const size_t samples = contest->samples;
    const char *const best = tuned_isa_name(0);
    enter(plan, timed, workload,
          (entrant_t){"reference", "", .samples = samples / REFERENCE_SHARE});
    enter(plan, timed, workload, (entrant_t){"blas", "", samples, .blas_core = core});
    enter(plan, checked, workload,
          (entrant_t){"blas", "-check", CONTEST_CHECKED_SAMPLES, .option = "--check",
                      .blas_core = core});
    for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++) {
        enter(plan, timed, workload, (entrant_t){tuned_isa_name(i), "", .samples = samples});
        enter(
            plan, checked, workload,
            (entrant_t){tuned_isa_name(i), "-check", CONTEST_CHECKED_SAMPLES, .option = "--check"});
    }
    enter(plan, timed, workload, (entrant_t){best, "-tenth", .samples = samples / 10});
    enter(plan, timed, workload,
          (entrant_t){best, "-two", samples, "--threads=2", .is_unpinned = true});
}

static void load_contest(const raw_t *raw, contest_t *c)
{
    const char *const best = tuned_isa_name(0);
    c->reference_s = reading(raw, c, "reference", "", "cpu_s");
    c->blas_s = reading(raw, c, "blas", "", "cpu_s");
    c->tenth_s = reading(raw, c, best, "-tenth", "cpu_s");
    c->one_thread_s = reading(raw, c, best, "", "elapsed_s");
    c->two_threads_s = reading(raw, c, best, "-two", "elapsed_s");
    c->two_core_gain = reading(raw, c, best, "-two", "two_core_gain");
    c->tenth_mib = series_median(reading(raw, c, best, "-tenth", "peak_bytes")).value / MIB;
    c->full_mib = series_median(reading(raw, c, best, "", "peak_bytes")).value / MIB;
    c->blas_difference = series_median(reading(raw, c, "blas", "-check", "difference")).value;
    for (size_t i = 0; i < CONTEST_MAX_ISAS && tuned_isa_name(i); i++) {
        const char *const isa = tuned_isa_name(i);
        c->tuned_s[i] = reading(raw, c, isa, "", "cpu_s");
        c->peak_gflops[i] = reading(raw, c, isa, "", "peak_gflops");
        c->tuned_difference[i] = series_median(reading(raw, c, isa, "-check", "difference")).value;
    }
}

bool tournament_run(plan_t *plan, tournament_t *tournament, GError **error)
{
    *tournament = (tournament_t){.blas_core = "", .blas_trials = arena_string(plan->arena)};
    contest_t *const contests = tournament->contests;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const workload_t *const workload =
            collector_workload(plan->collector, workload_names[w], workload_samples[w], error);
        if (!workload)
            return false;
        if (workload->samples < 10)
            return fail_input(error, "%s has only %zu training samples; the benchmark needs 10",
                              workload->name, workload->samples);
        contests[w] = (contest_t){workload, workload->samples / 10 * 10,
                                  .flops = 4.0 * (double)(workload->inputs * workload->outputs)};
    }
    plan_cores(plan, contests);
    const raw_t *raw = measure(plan, error);
    if (!raw)
        return false;
    choose_core(raw, tournament);
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        plan_contest(plan, &contests[w], tournament->blas_core);
    raw = measure(plan, error);
    for (size_t w = 0; raw && w < WORKLOAD_COUNT; w++)
        load_contest(raw, &contests[w]);
    return raw != NULL;
}
