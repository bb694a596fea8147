/* whatif: Amdahl's law by experiment (W2). Did one faster phase gain what it predicts? */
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

/* A reading over all workloads, in each round. */
static series_t total(const raw_t *raw, size_t variant, const char *reading)
{
    series_t sum = {0};
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const measurement_t *const run =
            measurement_of(raw, "%s-%s", variants[variant].name, workload_names[w]);
        sum = series_sum(raw, sum, measurement_series(run, reading));
    }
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

/* One phase's prediction, and what came of it. */
typedef struct {
    const char *name;
    estimate_t share;
    figure_t timed_share;
    figure_t factor;
    figure_t predicted;
    figure_t measured;
    const char *verdict;
} trial_t;

static trial_t try_phase(const raw_t *raw, const gprof_t *profile, size_t phase)
{
    const gprof_function_t *const row = gprof_find(profile, phase_names[phase]);
    const char *const reading = phrase("%s_s", phase_names[phase]);
    const series_t before = total(raw, VARIANT_PHASES_BEFORE, reading);
    const series_t reference = total(raw, VARIANT_REFERENCE, "elapsed_s");
    trial_t trial = {
        .name = phase_names[phase],
        .share = stats_share(gprof_samples(profile, row ? row->self_s : NAN),
                             gprof_samples(profile, profile->total_s)),
        .timed_share = series_ratio(before, reference),
        .factor = series_ratio(before, total(raw, VARIANT_PHASES_AFTER, reading)),
        .measured = series_ratio(reference, total(raw, phase, "elapsed_s")),
    };
    trial.predicted = predict(trial.share, trial.factor);
    trial.verdict = verdict_of(trial.predicted, trial.measured);
    return trial;
}

/* As far as the intervals show one. */
static const char *cause_of_miss(const trial_t *trial)
{
    const figure_t timed = trial->timed_share;
    const figure_t retried =
        predict((estimate_t){timed.value, timed.low, timed.high}, trial->factor);
    const char *const verdict = verdict_of(retried, trial->measured);
    if (g_str_equal(verdict, "held"))
        return phrase("gprof's share is off. By the clock it is %.1f%%, which predicts %s",
                      100.0 * timed.value, ROUNDED(retried.value));
    if (g_str_equal(verdict, "missed"))
        return "it misses with the clock's share too, so the rest of the loop did not keep its "
               "time, as the law assumes. The phases share the caches";
    return "the timings are too wide to tell why";
}

static void answer(section_t *section, const trial_t trials[PHASE_COUNT])
{
    g_autoptr(GString) working = g_string_new(NULL);
    size_t held = 0;
    size_t unclear = 0;
    EACH (const trial_t, trial, FIRST_ROWS(trials, PHASE_COUNT)) {
        held += g_str_equal(trial->verdict, "held");
        unclear += g_str_equal(trial->verdict, "unclear");
        g_string_append_printf(working, " `%s`: 1 / (1 - %s + %s / %s) = %s, and it gave **%s**.",
                               trial->name, ROUNDED(trial->share.value),
                               ROUNDED(trial->share.value), ROUNDED(trial->factor.value),
                               ROUNDED(trial->predicted.value), ROUNDED(trial->measured.value));
    }
    section_headline(section, "%zu of %d predictions held within %.0f%%%s.", held, PHASE_COUNT,
                     tolerance_pct, unclear ? phrase("; %zu could not be judged", unclear) : "");
    section_answer(section, "%s%s", section->headline, working->str);
    EACH (const trial_t, trial, FIRST_ROWS(trials, PHASE_COUNT)) {
        if (isnan(trial->share.value))
            section_warning(section, "gprof did not list `%s`; raise `samples` under `[whatif]`.",
                            trial->name);
        else if (g_str_equal(trial->verdict, "missed"))
            section_warning(section, "The prediction for `%s` missed by %+.1f%%: %s.", trial->name,
                            error_pct(trial->predicted.value, trial->measured.value),
                            cause_of_miss(trial));
        else if (g_str_equal(trial->verdict, "unclear"))
            section_warning(section,
                            "The intervals do not show whether the prediction for `%s` is within "
                            "%.0f%%; to tell, %s.",
                            trial->name, tolerance_pct, phrase_remedy("whatif"));
    }
}

static void present(const raw_t *raw, report_t *report)
{
    const size_t rounds = total(raw, VARIANT_REFERENCE, "elapsed_s").count;
    GArray *const runs = arena_array(raw->arena, sizeof(gprof_run_t));
    profile_load_workloads(raw, BUILD_O3_PG, runs);
    const gprof_t *const profile =
        gprof_runs_sum(raw->arena, runs, build_names[BUILD_O3_PG]).profile;
    const bool was_checked = measured_has(raw, "check-mnist");
    const char *disagreement = NULL;
    for (size_t w = 0; w < WORKLOAD_COUNT && was_checked && !disagreement; w++) {
        const measurement_t *const check = measurement_of(raw, "check-%s", workload_names[w]);
        disagreement = kernels_disagreement(raw->arena, measurement_output(check, "timed"));
    }

    section_t *const section = study_section(report);
    section_text(
        section,
        "Each phase has an optimised version in `perceptron/fc_optimised.c`.%s At -O3 over all "
        "four workloads, three separate sets of runs give: the phase's share x, from %s gprof "
        "samples; its own speedup s, by the clock around each call; and the speedup of the whole "
        "loop with only that phase swapped in, as the median of %zu pairs of runs.",
        disagreement || !was_checked
            ? ""
            : " It, the textbook code and the tuned kernel gave the same weights, within 1e-9.",
        GROUPED(gprof_samples(profile, profile->total_s)), rounds);
    table_t *const table = section_add_table(section, "amdahl_experiment");
    trial_t trials[PHASE_COUNT];
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        const trial_t trial = trials[phase] = try_phase(raw, profile, phase);
        TABLE_ROW(table, SOURCE_TIMED | SOURCE_SAMPLED, PUT("function", trial.name),
                  PUT("share_pct", 100.0 * trial.share.value), PUT("factor", trial.factor),
                  PUT("predicted_speedup", trial.predicted),
                  PUT("measured_speedup", trial.measured),
                  PUT("error_pct", error_pct(trial.predicted.value, trial.measured.value)),
                  PUT("timed_share_pct", 100.0 * trial.timed_share.value),
                  PUT("verdict", disagreement ? "void" : trial.verdict));
    }
    SECTION_PLOT(section, table, "Predicted and measured speedups, side by side");
    if (!disagreement) {
        answer(section, trials);
        return;
    }
    report_alert(report, disagreement);
    section_headline(section, "Void: the versions do not compute the same.");
    section_warning(section, "%s Until they agree, these ratios are not speedups.",
                    phrase_text(disagreement));
}

const study_t study_whatif = {
    .name = "whatif",
    .question = "W2",
    .title = "Amdahl's law, tested",
    .group = STUDY_WORKSHEET,
    .typical_s = 3,
    .plan = plan,
    .present = present,
};
