/* `plab run`: one dataset's accuracy, the three kernels' times, and where the time goes. */
#include "analysis/measure/tools/sysfs.h"
#include "analysis/worksheet/trainer.h"

enum {
    FUNCTIONS_SHOWN = 5,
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
} kernels[] = {
    {"-O0", BUILD_O0, {NULL}}, {"-O3", BUILD_O3, {NULL}}, {"tuned", BUILD_O3, {"--kernel=tuned"}}};

/* What `perceptron --json` prints goes into the notes, under the kernel's name. */
static bool train_and_test(plan_t *plan, const char *kernel, const char *samples, GError **error)
{
    const overview_request_t *const request = plan->request;
    g_autofree char *program = home_path("O3/perceptron");
    const process_t process = {
        .argv = ARGS(program, "--json", "--kernel", kernel, "--dataset", request->dataset,
                     "--samples", samples, "--test-samples", samples,
                     request->data_dir ? "--data-dir" : NULL, request->data_dir),
        .may_fail = true,
    };
    g_auto(process_result_t) result = {0};
    if (!collector_run(plan->collector, &process, &result, error))
        return false;
    json_t *const output = result.exit_status == 0 ? json_parse(result.out, NULL) : NULL;
    if (output)
        return json_object_set_new(plan->notes, kernel, output) == 0;
    if (result.timed_out)
        return fail_machine(error, "training ran past `timeout_s` under [limits]; raise that, or "
                                   "train on fewer samples with SAMPLES=");
    if (result.signal)
        return fail_machine(error, "the trainer was killed by a signal (%s)",
                            g_strsignal(result.signal));
    /* Damage past the first samples shows only now, and is still the user's input. */
    const bool is_input = result.exit_status == EXIT_BAD_INPUT;
    return fail_with(error, is_input ? PLAB_ERROR_INPUT : PLAB_ERROR_MACHINE, "%s",
                     g_strchomp(result.err));
}

static size_t samples_within(const workload_t *workload, size_t updates)
{
    return MAX(updates / (workload->inputs * workload->outputs), 1);
}

static bool test_tuned(plan_t *plan, void *workload, GError **error)
{
    const overview_request_t *const request = plan->request;
    collector_progress(plan->collector, "training and testing on %s",
                       ((const workload_t *)workload)->name);
    return train_and_test(plan, "tuned", request->samples, error);
}

/* Unless the kernels disagree, the tuned one's accuracy is the textbook code's too. */
static bool test_textbook(plan_t *plan, void *workload, GError **error)
{
    const overview_request_t *const request = plan->request;
    if (!kernels_disagreement(plan->arena, json_at(plan_entry(plan, "check"), "timed", "output")))
        return true;
    collector_progress(plan->collector,
                       "the kernels disagree: training and testing the textbook code");
    const double trained = json_get_number(plan->notes, "tuned", "train_samples");
    const size_t affordable = samples_within(workload, TEXTBOOK_UPDATES);
    return train_and_test(plan, "reference",
                          trained <= (double)affordable ? request->samples
                                                        : plan_format(plan, "%zu", affordable),
                          error);
}

static void plan_overview(plan_t *plan, const workload_t *workload, const char *metered_sysfs)
{
    plan_call(plan, test_tuned, (void *)workload);
    subject_t check = kernels_check_subject(plan, workload);
    check.name = "check";
    step_add(plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1}), check);
    step_t *const step =
        plan_step(plan, (step_t){STEP_TIME, .timing = metered_sysfs ? metered_runs : short_runs});
    step->timing.energy_sysfs = metered_sysfs;
    for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
        subject_t subject = plan_trainer(plan, kernels[k].build, workload, kernels[k].options);
        subject.name = kernels[k].name;
        subject.work.whole = 1;
        step_add(step, subject);
    }
    const size_t samples = config_size(plan->config, "profile", "run_samples");
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        subject_t subject = plan_trainer(plan, profiled_builds[i], workload, NULL);
        subject.work.whole = MIN(samples_within(workload, PASS_UPDATES), workload->samples);
        step_add(plan_step(plan, (step_t){STEP_PROFILE, .is_optional = true, .samples = samples}),
                 subject);
    }
    plan_call(plan, test_textbook, (void *)workload);
}

static void show_training(section_t *section, const json_t *tuned, bool is_capped)
{
    section_text(section, "%s (%s data): %s inputs, %s outputs",
                 phrase_text(json_get_text(tuned, "dataset")), json_get_text(tuned, "data"),
                 GROUPED(json_get_number(tuned, "inputs")),
                 GROUPED(json_get_number(tuned, "outputs")));
    section_text(section, "Trained on %s %s samples in %s s (timed; tuned kernel, %s).",
                 is_capped ? "the first" : "all", GROUPED(json_get_number(tuned, "train_samples")),
                 ROUNDED(json_get_number(tuned, "train_s")), json_get_text(tuned, "isa"));
}

static void show_accuracy(section_t *section, const json_t *notes, const char *disagreement)
{
    const json_t *const tuned = json_at(notes, "tuned");
    const json_t *const textbook = json_at(notes, "reference");
    section_text(section, "Test accuracy%s: %.2f%% on %s samples.",
                 disagreement ? " of the tuned kernel" : "",
                 json_get_number(tuned, "test_accuracy_pct"),
                 GROUPED(json_get_number(tuned, "test_samples")));
    if (!disagreement) {
        section_text(section,
                     "The textbook, optimised and tuned code give the same weights, within 1e-9.");
        return;
    }
    report_alert(section->report, disagreement);
    section_text(section,
                 "Test accuracy of the textbook code: %.2f%% on %s samples, after training on %s.",
                 json_get_number(textbook, "test_accuracy_pct"),
                 GROUPED(json_get_number(textbook, "test_samples")),
                 GROUPED(json_get_number(textbook, "train_samples")));
    section_text(section, "%s", phrase_text(disagreement));
    section_text(section, "Until they agree, the times below are of different work.");
}

static void show_kernels(section_t *section, const raw_t *raw, source_t energy)
{
    table_t *const table = section_add_view(section, "run_kernels", NULL);
    if (!energy)
        table_hide_column(table, "sample_j");
    series_t baseline = {0};
    for (size_t k = 0; k < G_N_ELEMENTS(kernels); k++) {
        const measurement_t *const run = measurement_of(raw, "%s", kernels[k].name);
        const series_t seconds = measurement_series(run, "elapsed_s");
        const series_t joules = series_product(raw, seconds, measurement_series(run, "package_w"));
        baseline = k == 0 ? seconds : baseline;
        TABLE_ROW(table, SOURCE_TIMED | energy, PUT("build", kernels[k].name),
                  PUT("sample_us", 1e6 * series_median(seconds).value),
                  PUT("speedup", series_ratio(baseline, seconds)),
                  PUT("sample_j", series_median(joules)));
        if (k == 0)
            TABLE_SET(table, PUT("speedup_low", ""));
    }
}

static void show_profiles(section_t *section, const raw_t *raw, const char *dataset)
{
    GArray *const runs = arena_array(raw->arena, sizeof(gprof_run_t));
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const measurement_t *const run =
            measurement_of(raw, "%s-%s", build_names[profiled_builds[i]], dataset);
        if (measurement_problem(run, "functions")) {
            g_message("no profile: %s", measurement_problem(run, "functions"));
            return;
        }
        profile_load(raw, profiled_builds[i], dataset, runs);
    }
    table_t *const view = section_add_view(section, "run_profile", NULL);
    EACH (const gprof_run_t, run, runs) {
        const char *const level = phrase("-%.2s", run->build);
        const profile_t *const profile = gprof_run_profile(raw->arena, run, SOURCE_SAMPLED);
        EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
            if (row_index == FUNCTIONS_SHOWN || !(row->self > 0.0))
                break;
            profile_put_row(view, profile, row);
            TABLE_SET(view, PUT("build", level));
        }
        section_text(
            section, "At %s gprof took %.0f samples, and did not see %.0f%% of the CPU time.",
            level, gprof_samples(run->profile, run->profile->total_s), profile_unseen_pct(run));
    }
}

report_t *overview_run(const collector_options_t *options, GError **error)
{
    const overview_request_t *const request = options->request;
    g_autoptr(collector_t) collector =
        table_declarations(error) ? collector_new(options, error) : NULL;
    const workload_t *const workload =
        collector ? collector_workload(collector, request->dataset, PACK_SAMPLES, error) : NULL;
    if (!workload)
        return NULL;
    const sysfs_t sysfs = {.root = request->sysfs};
    const rapl_t *const meter = rapl_open(collector->arena, &sysfs, NULL);
    plan_t *const plan = plan_new(collector);
    plan_overview(plan, workload, meter ? request->sysfs : NULL);
    g_autoptr(raw_t) raw = measure_plan(plan, error) ? collector_open_raw(collector, error) : NULL;
    if (!raw)
        return NULL;

    g_autoptr(report_t) report = report_new();
    section_t *const section = report_section(report, NULL, workload->name);
    section_screen(section, SCREEN_ALL);
    const json_t *const check = measurement_output(measurement_of(raw, "check"), "timed");
    show_training(section, json_at(measured_notes(raw), "tuned"),
                  !g_str_equal(request->samples, "all"));
    show_accuracy(section, measured_notes(raw), kernels_disagreement(raw->arena, check));
    show_kernels(section, raw, meter ? meter->source : 0);
    show_profiles(section, raw, workload->name);
    return *raw->damage ? null_from(error, *raw->damage) : g_steal_pointer(&report);
}
