/* whatif: Amdahl's law by experiment (W2). Did one faster phase gain what it predicts? */
#include <math.h>

#include "analysis/worksheet/trainer.h"

static const double tolerance_pct = 10.0;

/* The whole loop with one phase swapped in stands at that phase's index. */
enum {
    VARIANT_REFERENCE = PHASE_COUNT,
    VARIANT_PHASES_BEFORE,
    VARIANT_PHASES_AFTER,
    VARIANT_COUNT,
};
static const struct {
    const char *name;
    const char *options[3];
} variants[VARIANT_COUNT] = {
    {"fc_activate", {"--optimise=fc_activate"}},
    {"fc_calc_grads", {"--optimise=fc_calc_grads"}},
    {"fc_fix_weights", {"--optimise=fc_fix_weights"}},
    {"reference", {NULL}},
    {"phases_before", {"--time-phases"}},
    {"phases_after", {"--time-phases", "--optimise=all"}},
};

static void plan(plan_t *plan)
{
    step_t *const check = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1});
    profile_plan_workloads(plan, BUILD_O3_PG, config_size(plan->config, "whatif", "samples"));
    const timing_t timing = {.rounds = config_size(plan->config, "whatif", "rounds"),
                             .run_s =
                                 config_number(plan->config, "whatif", "run_s") / WORKLOAD_COUNT};
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .timing = timing});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const workload_t *const workload = plan_workload(plan, w);
        step_add(check, kernels_check_subject(plan, workload));
        for (size_t v = 0; v < VARIANT_COUNT; v++) {
            subject_t subject = plan_trainer(plan, BUILD_O3, workload, variants[v].options);
            subject.name = plan_format(plan, "%s-%s", variants[v].name, workload_names[w]);
            subject.group = w;
            step_add(step, subject);
        }
    }
}

typedef struct {
    const raw_t *raw;
    const measurement_t *runs[VARIANT_COUNT][WORKLOAD_COUNT];
    const gprof_t *profile;
    bool is_same_work;
} experiment_t;

/* A reading over all workloads, in each round. */
static series_t total(const experiment_t *experiment, size_t variant, const char *reading)
{
    series_t sum = {0};
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        sum = series_sum(experiment->raw, sum,
                         measurement_series(experiment->runs[variant][w], reading));
    return sum;
}

/* The law's speedup over every share and factor that their intervals allow. */
static figure_t predict(estimate_t share, figure_t factor)
{
    return (figure_t){
        .value = amdahl_speedup(share.value, factor.value),
        .low = fmin(amdahl_speedup(share.low, factor.low), amdahl_speedup(share.high, factor.low)),
        .high =
            fmax(amdahl_speedup(share.low, factor.high), amdahl_speedup(share.high, factor.high)),
        .rounds = factor.rounds,
    };
}

static const char *verdict_of(figure_t predicted, figure_t measured)
{
    const double least_pct = error_pct(predicted.low, measured.high);
    const double most_pct = error_pct(predicted.high, measured.low);
    if (!figure_has_interval(predicted) || !figure_has_interval(measured))
        return "unclear";
    if (least_pct >= -tolerance_pct && most_pct <= tolerance_pct)
        return "held";
    return least_pct > tolerance_pct || most_pct < -tolerance_pct ? "missed" : "unclear";
}

/* Gives the cause of a miss, as far as the intervals show one. */
static const char *add_phase(report_t *report, table_t *table, const experiment_t *experiment,
                             size_t phase)
{
    const gprof_t *const profile = experiment->profile;
    const gprof_function_t *const row = gprof_find(profile, phase_names[phase]);
    const estimate_t share = stats_share(gprof_samples(profile, row ? row->self_s : NAN),
                                         gprof_samples(profile, profile->total_s));
    const char *const reading = report_format(report, "%s_s", phase_names[phase]);
    const series_t before = total(experiment, VARIANT_PHASES_BEFORE, reading);
    const series_t reference = total(experiment, VARIANT_REFERENCE, "elapsed_s");
    const figure_t factor = series_ratio(before, total(experiment, VARIANT_PHASES_AFTER, reading));
    const figure_t measured = series_ratio(reference, total(experiment, phase, "elapsed_s"));
    const figure_t timed = series_ratio(before, reference);
    const figure_t predicted = predict(share, factor);
    TABLE_ROW(table, SOURCE_TIMED | SOURCE_SAMPLED, PUT("function", phase_names[phase]),
              PUT("share_pct", 100.0 * share.value), PUT("factor", factor),
              PUT("predicted_speedup", predicted), PUT("measured_speedup", measured),
              PUT("error_pct", error_pct(predicted.value, measured.value)),
              PUT("timed_share_pct", 100.0 * timed.value),
              PUT("verdict", experiment->is_same_work ? verdict_of(predicted, measured) : "void"));

    const figure_t retried = predict((estimate_t){timed.value, timed.low, timed.high}, factor);
    const char *const second_verdict = verdict_of(retried, measured);
    if (g_str_equal(second_verdict, "held"))
        return report_format(report,
                             "gprof's share is off. By the clock it is %.1f%%, which predicts %s",
                             100.0 * timed.value, ROUNDED(retried.value));
    if (g_str_equal(second_verdict, "missed"))
        return "it misses with the clock's share too, so the rest of the loop did not keep its "
               "time, as the law assumes. The phases share the caches";
    return "the timings are too wide to tell why";
}

static size_t verdicts(const table_t *table, const char *verdict)
{
    size_t count = 0;
    for (size_t row = 0; row < PHASE_COUNT; row++)
        count += g_str_equal(table_text(table, row, "verdict"), verdict);
    return count;
}

static void answer(section_t *section, const table_t *table, const char *const causes[PHASE_COUNT])
{
    report_t *const report = section->report;
    g_autoptr(GString) working = g_string_new(NULL);
    for (size_t row = 0; row < PHASE_COUNT; row++) {
        const number_text_t share = number_rounded(table_number(table, row, "share_pct") / 100.0);
        g_string_append_printf(working, " `%s`: 1 / (1 - %s + %s / %s) = %s, and it gave **%s**.",
                               phase_names[row], share.text, share.text,
                               ROUNDED(table_number(table, row, "factor")),
                               ROUNDED(table_number(table, row, "predicted_speedup")),
                               ROUNDED(table_number(table, row, "measured_speedup")));
    }
    const size_t unclear = verdicts(table, "unclear");
    const char *const verdict = report_format(
        report, "%zu of %d predictions held within %.0f%%%s.", verdicts(table, "held"), PHASE_COUNT,
        tolerance_pct, unclear ? report_format(report, "; %zu could not be judged", unclear) : "");
    section_answer(section, "%s%s", verdict, working->str);
    section_headline(section, "%s", verdict);
    for (size_t row = 0; row < PHASE_COUNT; row++) {
        const char *const name = phase_names[row];
        if (isnan(table_number(table, row, "share_pct")))
            section_warning(section, "gprof did not list `%s`; raise `samples` under `[whatif]`.",
                            name);
        else if (g_str_equal(table_text(table, row, "verdict"), "missed"))
            section_warning(section, "The prediction for `%s` missed by %+.1f%%: %s.", name,
                            table_number(table, row, "error_pct"), causes[row]);
        else if (g_str_equal(table_text(table, row, "verdict"), "unclear"))
            section_warning(section,
                            "The intervals do not show whether the prediction for `%s` is within "
                            "%.0f%%; to tell, %s.",
                            name, tolerance_pct, method_remedy(report, "whatif"));
    }
}

static bool find_disagreement(const raw_t *raw, char **disagreement, GError **error)
{
    for (size_t w = 0; w < WORKLOAD_COUNT && !*disagreement && measured_has(raw, "check-mnist");
         w++) {
        const measurement_t *const check =
            measurement_load(raw, error, "check-%s", workload_names[w]);
        if (!check)
            return false;
        *disagreement = kernels_disagreement(measurement_output(check, "timed"));
    }
    return true;
}

static bool load_runs(experiment_t *experiment, GError **error)
{
    for (size_t v = 0; v < VARIANT_COUNT; v++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            experiment->runs[v][w] = measurement_load(experiment->raw, error, "%s-%s",
                                                      variants[v].name, workload_names[w]);
            if (!experiment->runs[v][w])
                return false;
        }
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    experiment_t experiment = {.raw = raw};
    g_autoptr(GArray) profiles = g_array_new(false, false, sizeof(gprof_run_t));
    g_autofree char *disagreement = NULL;
    if (!load_runs(&experiment, error) ||
        !profile_load_workloads(raw, BUILD_O3_PG, profiles, error) ||
        !find_disagreement(raw, &disagreement, error))
        return false;
    const gprof_t *const profile =
        gprof_runs_sum(report->arena, profiles, build_names[BUILD_O3_PG]).profile;
    experiment.profile = profile;
    experiment.is_same_work = !disagreement;
    table_t *const table = report_add_table(report, "amdahl_experiment");
    const char *causes[PHASE_COUNT];
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        causes[phase] = add_phase(report, table, &experiment, phase);

    section_t *const section = study_section(report);
    section_text(
        section,
        "Each phase has an optimised version in `perceptron/fc_optimised.c`.%s At -O3 over "
        "all four workloads, three separate sets of runs give: the phase's share x, from "
        "%s gprof samples; its own speedup s, by the clock around each call; and the "
        "speedup of the whole loop with only that phase swapped in, as the median of %zu "
        "pairs of runs.",
        disagreement || !measured_has(raw, "check-mnist")
            ? ""
            : " It, the textbook code and the tuned kernel gave the same weights, within 1e-9.",
        GROUPED(gprof_samples(profile, profile->total_s)),
        total(&experiment, VARIANT_REFERENCE, "elapsed_s").count);
    section_table(section, table);
    section_plot(section, (plot_t){.name = "amdahl_experiment",
                                   .table = table,
                                   .caption = "Predicted and measured speedups, side by side"});
    if (!disagreement) {
        answer(section, table, causes);
        return true;
    }
    report_alert(report, disagreement);
    section_headline(section, "Void: the versions do not compute the same.");
    section_warning(section, "%s Until they agree, these ratios are not speedups.",
                    report_escape(report, disagreement));
    return true;
}

const study_t study_whatif = {
    .name = "whatif",
    .question = "W2",
    .title = "Amdahl's law, tested",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
