#include "analysis/worksheet/overview.h"

#include "analysis/core/builds.h"
#include "analysis/core/files.h"
#include "analysis/measure/measure.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/kernels_agree.h"

enum {
    PACK_SAMPLES = 256,
    /* One pass of a textbook build is kept to this many weight updates: 0.1 to 0.3 s at -O0. */
    PASS_UPDATES = 2000000,
    /* And the training behind the textbook code's own accuracy to this many: a few seconds. */
    TEXTBOOK_UPDATES = 1000000000,
};

static const timing_t short_runs = {.rounds = 15, .run_s = 0.015};
/* Long enough for RAPL to resolve, and for the program's start-up not to matter. */
static const timing_t metered_runs = {.rounds = ROUNDS_FOR_INTERVAL, .run_s = 0.1};

static const struct {
    const char *name;
    build_t build;
    const char *options[2];
} kernels[OVERVIEW_KERNELS] = {
    {"-O0", BUILD_O0, {NULL}}, {"-O3", BUILD_O3, {NULL}}, {"tuned", BUILD_O3, {"--kernel=tuned"}}};

static json_t *train_and_test(collector_t *collector, const overview_request_t *request,
                              const char *kernel, const char *samples, GError **error)
{
    g_autofree char *program = home_path("O3/perceptron");
    const process_t process = {
        .argv = ARGS(program, "--json", "--kernel", kernel, "--dataset", request->dataset,
                     "--samples", samples, "--test-samples", samples,
                     request->data_dir ? "--data-dir" : NULL, request->data_dir),
        .may_fail = true,
    };
    g_auto(process_result_t) result = {0};
    if (!collector_run(collector, &process, &result, error))
        return NULL;
    json_t *const output = result.exit_status == 0 ? json_parse(result.out, NULL) : NULL;
    if (output)
        return output;
    if (result.timed_out)
        set_machine_error(error, "training ran past `timeout_s` under [limits]; raise that, or "
                                 "train on fewer samples with SAMPLES=");
    else if (result.signal)
        set_machine_error(error, "the trainer was killed by a signal (%s)",
                          g_strsignal(result.signal));
    else /* Damage past the first samples shows only now, and is still the user's input. */
        g_set_error_literal(error, PLAB_ERROR,
                            result.exit_status == EXIT_BAD_INPUT ? PLAB_ERROR_INPUT
                                                                 : PLAB_ERROR_MACHINE,
                            g_strchomp(result.err));
    return NULL;
}

static size_t samples_within(const workload_t *workload, size_t updates)
{
    return MAX(updates / (workload->inputs * workload->outputs), 1);
}

static void plan_times(plan_t *plan, const workload_t *workload, const char *metered_sysfs)
{
    step_add(plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1}),
             kernels_check_subject(plan, workload));
    step_t *const step =
        plan_step(plan, (step_t){STEP_TIME, .timing = metered_sysfs ? metered_runs : short_runs});
    step->timing.energy_sysfs = metered_sysfs;
    for (size_t k = 0; k < OVERVIEW_KERNELS; k++) {
        subject_t subject = plan_trainer(plan, kernels[k].build, workload, kernels[k].options);
        subject.name = kernels[k].name;
        subject.work.whole = 1;
        step_add(step, subject);
    }
}

/* Sets *is_done unless gprof cannot work here. */
static bool profile(plan_t *plan, const workload_t *workload, bool *is_done, GError **error)
{
    g_autoptr(GError) problem = NULL;
    *is_done = true;
    for (size_t i = 0; i < LEVEL_COUNT && *is_done; i++) {
        subject_t subject = plan_trainer(plan, profiled_builds[i], workload, NULL);
        subject.work.whole = MIN(samples_within(workload, PASS_UPDATES), workload->samples);
        *is_done = measure_profile(plan->collector, &subject, 1,
                                   config_size(plan->config, "profile", "run_samples"), &problem);
    }
    if (error_is(problem, PLAB_ERROR_UNAVAILABLE)) {
        collector_notice(plan->collector, "no profile: %s", problem->message);
    } else if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    return true;
}

static bool load_kernels(overview_t *overview, const char *dataset, GError **error)
{
    const measurement_t *const check = measurement_load(overview->raw, error, "check-%s", dataset);
    if (!check)
        return false;
    overview->disagreement = kernels_disagreement(measurement_output(check, "timed"));
    series_t baseline = {0};
    for (size_t k = 0; k < OVERVIEW_KERNELS; k++) {
        const measurement_t *const run =
            measurement_load(overview->raw, error, "%s", kernels[k].name);
        if (!run)
            return false;
        const series_t seconds = measurement_series(run, "elapsed_s");
        baseline = k == 0 ? seconds : baseline;
        overview->kernels[k].name = kernels[k].name;
        overview->kernels[k].sample_s = series_median(seconds).value;
        overview->kernels[k].speedup = series_ratio(baseline, seconds);
        overview->kernels[k].sample_j =
            series_median(
                series_product(overview->raw, seconds, measurement_series(run, "package_w")))
                .value;
    }
    return true;
}

static bool test_textbook(collector_t *collector, const overview_request_t *request,
                          const workload_t *workload, overview_t *overview, GError **error)
{
    collector_progress(collector, "the kernels disagree: training and testing the textbook code");
    const size_t trained = (size_t)json_get_number(overview->training, "train_samples");
    const size_t affordable = samples_within(workload, TEXTBOOK_UPDATES);
    g_autofree char *cap = g_strdup_printf("%zu", affordable);
    overview->textbook = train_and_test(collector, request, "reference",
                                        trained <= affordable ? request->samples : cap, error);
    return overview->textbook != NULL;
}

bool overview_measure(collector_t *collector, const overview_request_t *request,
                      overview_t *overview, GError **error)
{
    overview->profiles = g_array_new(false, false, sizeof(gprof_run_t));
    const workload_t *const workload =
        collector_workload(collector, request->dataset, PACK_SAMPLES, error);
    if (!workload)
        return false;
    collector_progress(collector, "training and testing on %s", workload->name);
    overview->training = train_and_test(collector, request, "tuned", request->samples, error);
    if (!overview->training)
        return false;

    const sysfs_t sysfs = {.root = request->sysfs};
    g_autoptr(rapl_t) meter = rapl_open(&sysfs, NULL);
    overview->energy_source = rapl_source(meter);
    g_autoptr(plan_t) plan = plan_new(collector);
    plan_times(plan, workload, meter ? request->sysfs : NULL);
    bool has_profiles = false;
    if (!measure_plan(plan, error) || !profile(plan, workload, &has_profiles, error))
        return false;

    overview->raw = collector_open_raw(collector, error);
    if (!overview->raw || !load_kernels(overview, workload->name, error))
        return false;
    for (size_t i = 0; i < LEVEL_COUNT && has_profiles; i++) {
        if (!profile_load(overview->raw, profiled_builds[i], workload->name, overview->profiles,
                          error))
            return false;
    }
    return !overview->disagreement || test_textbook(collector, request, workload, overview, error);
}

void overview_clear(overview_t *overview)
{
    json_decref(overview->training);
    json_decref(overview->textbook);
    g_free(overview->disagreement);
    g_clear_pointer(&overview->profiles, g_array_unref);
    raw_free(overview->raw);
}
