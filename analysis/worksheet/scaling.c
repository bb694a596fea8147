/* scaling: whether each phase's time a call grows as mn, and why a workload's does not (W9). */
#include "analysis/worksheet/trainer.h"

/* The names of its subjects; a workload as it is goes by its own. */
#define SCALING_PADDED "%s-padded"
#define SCALING_SHAPE "shape-%zu"

enum {
    SWEEP_SAMPLES = 16,
    SIMULATED_SAMPLES = 3,
};

/* Eight more doubles a row move each row on by one cache line, and so by one cache set. */
#define PADDING "--row-padding=8"

/* The fit's interval comes from the scatter of the shapes, so each needs fewer rounds. */
static void plan_sweep(plan_t *plan, timing_t rounds)
{
    rounds.rounds = (rounds.rounds + 2) / 3;
    step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing = rounds});
    g_autoptr(GArray) inputs = config_numbers(plan->config, "scaling", "sweep_inputs");
    g_autoptr(GArray) outputs = config_numbers(plan->config, "scaling", "sweep_outputs");
    size_t count = 0;
    EACH (const double, n, outputs) {
        EACH (const double, m, inputs) {
            const workload_t *const shape = plan_shape(plan, (size_t)*m, (size_t)*n, SWEEP_SAMPLES);
            subject_t subject = plan_trainer(plan, BUILD_O3, shape, ARGS("--time-phases"));
            subject.name = plan_format(plan, SCALING_SHAPE, count++);
            step_add(timing, subject);
        }
    }
}

static void plan_workload_pair(plan_t *plan, step_t *step, size_t index, const char *option)
{
    const workload_t *const workload = plan_workload(plan, index);
    subject_t plain = plan_trainer(plan, BUILD_O3, workload, ARGS(option));
    subject_t padded = plan_trainer(plan, BUILD_O3, workload, ARGS(PADDING, option));
    plain.name = workload_names[index];
    padded.name = plan_format(plan, SCALING_PADDED, plain.name);
    plain.work.simulated = padded.work.simulated = MIN(SIMULATED_SAMPLES, workload->samples);
    step_add(step, plain);
    step_add(step, padded);
}

static void plan(plan_t *plan)
{
    const timing_t rounds = {.rounds = config_size(plan->config, "scaling", "rounds"),
                             .run_s = config_number(plan->config, "scaling", "run_s")};
    const counting_t misses = {.wanted = COUNTS_OF_L1, .is_simulated = true};
    step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing = rounds});
    step_t *const simulation = plan_step(plan, (step_t){STEP_COUNT, .counting = misses});
    for (size_t w = WORKLOAD_COUNT; w-- > 0;) {
        plan_workload_pair(plan, timing, w, "--time-phases");
        plan_workload_pair(plan, simulation, w, NULL);
    }
    plan_sweep(plan, rounds);
    step_t *const model = plan_step(plan, (step_t){.kind = STEP_MODEL});
    for (size_t w = WORKLOAD_COUNT; w-- > 0;)
        trainer_model_plan(plan, model, workload_names[w], BUILD_O3, plan_workload(plan, w));
}

static series_t time_per_call_s(const measurement_t *measured, const char *phase)
{
    return series_times(measured->raw, measurement_series(measured, phrase("%s_s", phase)),
                        ratio(1.0, measurement_whole(measured, "timed")));
}

static const char base_dataset[] = "mnist";

static const char *find_hottest(const rows_t *points)
{
    const char *hottest = NULL;
    double most_s = 0.0;
    EACH (const scaling_point_t, one, points) {
        double total_s = 0.0;
        EACH (const scaling_point_t, point, points) {
            if (g_str_equal(point->function, one->function))
                total_s +=
                    fmax((isnan(point->calls) ? 1.0 : point->calls) * point->time_per_call_s, 0.0);
        }
        hottest = total_s > most_s ? one->function : hottest;
        most_s = fmax(most_s, total_s);
    }
    return hottest;
}

static scaling_point_t find_base(const rows_t *points, const char *function)
{
    EACH (const scaling_point_t, point, points) {
        if (g_str_equal(point->function, function) && g_str_equal(point->dataset, base_dataset))
            return *point;
    }
    return (scaling_point_t){.inputs = NAN, .outputs = NAN, .time_per_call_s = NAN};
}

/* A lone value, as in an import, has no interval to go by, and is taken as it stands. */
static const char *verdict_of(figure_t excess, double tolerance)
{
    if (excess.rounds == 0)
        excess = (figure_t){excess.value, excess.value, excess.value, ROUNDS_FOR_INTERVAL};
    if (figure_is_above(excess, tolerance))
        return "slow";
    if (figure_is_below(excess, 1.0 / tolerance))
        return "fast";
    return figure_has_interval(excess) && excess.low >= 1.0 / tolerance && excess.high <= tolerance
               ? "within"
               : "unclear";
}

static void add_point(table_t *table, source_t source, const scaling_point_t *point,
                      const scaling_point_t *base, double tolerance, const char *hottest)
{
    const figure_t time = point->relative_time.rounds
                              ? point->relative_time
                              : figure_alone(ratio(point->time_per_call_s, base->time_per_call_s));
    const double size = relative_mn(point->inputs, point->outputs, base->inputs, base->outputs);
    const figure_t excess = figure_times(time, ratio(1.0, size));
    const char *const verdict = verdict_of(excess, tolerance);
    TABLE_ROW(table, source, PUT("function", point->function), PUT("dataset", point->dataset),
              PUT("inputs", point->inputs), PUT("outputs", point->outputs),
              PUT("time_per_call_s", point->time_per_call_s), PUT("relative_time", time),
              PUT("relative_mn", size), PUT("time_over_estimate", excess.value),
              PUT("outlier", IS_ONE_OF(verdict, "slow", "fast") ? verdict : ""),
              PUT("hottest", g_strcmp0(point->function, hottest) == 0), PUT("verdict", verdict));
}

static void answer(const scaling_shown_t *shown, double tolerance)
{
    const table_t *const table = shown->table;
    g_autoptr(GString) working = g_string_new(NULL);
    g_autoptr(GString) outliers = g_string_new(NULL);
    g_autoptr(GString) unclear = g_string_new(NULL);
    for (size_t row = 0; row < table_rows(table); row++) {
        if (table_number(table, row, "hottest") != 1.0 ||
            !(table_number(table, row, "time_over_estimate") > 0.0) ||
            g_str_equal(table_text(table, row, "dataset"), base_dataset))
            continue;
        const char *const dataset = phrase_text(table_text(table, row, "dataset"));
        list_append(working, "; ", "%s took %s times mnist's time for %s times its mn", dataset,
                    ROUNDED(table_number(table, row, "relative_time")),
                    ROUNDED(table_number(table, row, "relative_mn")));
        if (g_str_equal(table_text(table, row, "verdict"), "unclear"))
            list_append(unclear, ", ", "%s", dataset);
        if (*table_text(table, row, "outlier"))
            list_append(outliers, ", ", "%s at %.2f times the estimate", dataset,
                        table_number(table, row, "time_over_estimate"));
    }
    if (working->len == 0) {
        section_headline(shown->section, "Not known.");
        section_warning(shown->section, "A comparison needs one function's time a call on mnist "
                                        "and on another dataset, and these are not known.");
        return;
    }

    const char *const function = phrase_code(shown->hottest);
    const char *verdict =
        phrase("All are within a factor of %s of the O(mn) estimate", number_exact(tolerance).text);
    if (outliers->len)
        verdict = phrase("Outside the O(mn) estimate: %s", outliers->str);
    else if (unclear->len)
        verdict = "No outlier could be shown";
    SECTION_PLOT(shown->section, table, "Time a call against mn, both relative to mnist");
    section_answer(shown->section, "In %s, which takes the most time, %s. **%s.**", function,
                   working->str, verdict);
    section_headline(shown->section, "%s. %s.", function, verdict);
    if (unclear->len)
        section_warning(
            shown->section,
            "For %s the timings could not tell whether it is over %s times off the estimate; %s.",
            unclear->str, number_exact(tolerance).text, phrase_remedy("scaling"));
}

scaling_shown_t scaling_present(report_t *report, const scaling_point_t *points, size_t count,
                                const config_t *config, source_t source)
{
    const double tolerance = config_number(config, "scaling", "outlier_ratio");
    section_t *const section = report_section(report, "W9", "O(mn)");
    section_text(section,
                 "A phase that touches each of the m x n weights a fixed number of times should "
                 "take a time a call that grows as mn does. These are at -O3.");
    table_t *const table = section_add_table(section, "scaling");
    const scaling_shown_t shown = {section, find_hottest(FIRST_ROWS(points, count)), table};
    for (size_t i = 0; i < count; i++) {
        const scaling_point_t base = find_base(FIRST_ROWS(points, count), points[i].function);
        add_point(table, source, &points[i], &base, tolerance, shown.hottest);
    }
    answer(&shown, tolerance);
    return shown;
}

/* Padding must gain this much before the row stride takes the blame. */
static const double telling_speedup = 1.25;

static double miss_pct(const measurement_t *measured, const char *phase)
{
    const callgrind_function_t *const function =
        measured->callgrind ? callgrind_find(measured->callgrind, phase) : NULL;
    if (!function)
        return NAN;
    const counts_t counts = counts_of(measured->callgrind, NULL, function);
    return percent(counts.l1_misses, counts.accesses);
}

/* What one workload shows of the hottest function, with its rows as they are and padded. */
typedef struct {
    double row_bytes;
    double miss_pct;
    double padded_miss_pct;
    figure_t gain; /* from padding */
} evidence_t;

static const char *find_cause(const evidence_t *evidence)
{
    if (figure_is_below(evidence->gain, telling_speedup))
        return "So the rows' stride is not the cause, and these measurements name no other.";
    if (!figure_is_above(evidence->gain, telling_speedup))
        return phrase("That could not tell whether the rows' stride is the cause; %s.",
                      phrase_remedy("scaling"));
    return phrase("Padding changes nothing but the rows' stride of %s bytes, so that is %s.",
                  GROUPED(evidence->row_bytes),
                  evidence->miss_pct > telling_speedup * evidence->padded_miss_pct
                      ? "to blame: the rows fall on the same few cache sets, and evict each other"
                      : "at least partly to blame");
}

static void explain_outlier(const scaling_shown_t *shown, size_t row, const evidence_t *evidence,
                            double base_miss_pct)
{
    const char *const dataset = table_text(shown->table, row, "dataset");
    const char *const times = phrase("It takes %s times mnist's time, where O(mn) predicts %s",
                                     ROUNDED(table_number(shown->table, row, "relative_time")),
                                     ROUNDED(table_number(shown->table, row, "relative_mn")));
    const char *const misses =
        isnan(evidence->miss_pct)
            ? ""
            : phrase(" In the cache model %.1f%% of its accesses miss L1, against %.1f%% on mnist "
                     "and %.1f%% with padded rows.",
                     evidence->miss_pct, base_miss_pct, evidence->padded_miss_pct);
    if (g_str_equal(table_text(shown->table, row, "outlier"), "fast"))
        section_text(shown->section, "**%s is fast.** %s, so a weight costs less here.%s", dataset,
                     times, misses);
    else
        section_text(
            shown->section,
            "**Why %s is slow.** %s.%s With rows padded by 64 bytes it runs %s times as fast. %s",
            dataset, times, misses, phrase_figure(evidence->gain), find_cause(evidence));
}

/* The hottest loop of a function, by the cycle model of a workload; or NULL. */
static const hot_loop_t *modelled_loop(const raw_t *raw, const char *dataset, const char *function)
{
    const diagnosis_t *const model = diagnosis_load(raw, dataset);
    return FIND_BY(FIRST_ROWS(model->loops, model->loop_count), const hot_loop_t, function,
                   function);
}

static void explain_by_model(const scaling_shown_t *shown, const measurement_t *run,
                             const char *dataset)
{
    const raw_t *const raw = run->raw;
    section_t *const section = shown->section;
    const char *const declined = trainer_model_refusal(diagnosis_load(raw, dataset), run);
    if (declined && diagnosis_saved(raw, dataset))
        section_text(section, "The cycle model names no cause for %s: %s.", dataset,
                     phrase_message(declined));
    const hot_loop_t *const loop = modelled_loop(raw, dataset, shown->hottest);
    const hot_loop_t *const base = modelled_loop(raw, base_dataset, shown->hottest);
    if (declined || !loop)
        return;
    section->source |= SOURCE_MODELLED;
    g_autofree char *finding = hot_loop_finding(loop);
    section_text(section, "**By the cycle model,** on %s %s%s", dataset, phrase_message(finding),
                 base ? phrase(" Its modelled CPI is %s, against %s on mnist.",
                               ROUNDED(loop->modelled_cpi), ROUNDED(base->modelled_cpi))
                      : "");
    /* The limit explains the outlier only if the model, too, finds the loop slower there. */
    if (loop->limit < LIMITS_MODELLED && base &&
        loop->modelled_cpi > telling_speedup * base->modelled_cpi)
        section_headline(section, "%s By the cycle model, %s is limited by %s (%s).",
                         section->headline, dataset, limit_names[loop->limit],
                         phrase_message(loop->detail));
}

/* Times and miss rates with and without padded rows, and what they say of each outlier. */
static void show_evidence(const raw_t *raw, const measurement_t *const plain[WORKLOAD_COUNT],
                          const scaling_shown_t *shown)
{
    section_t *const section = shown->section;
    const char *const phase = shown->hottest;
    section_text(section,
                 "**The cache.** `%s` again, as it is and with each row of weights padded by 64 "
                 "bytes. Times are by the clock; miss rates from valgrind's model.",
                 phase);
    table_t *const table = section_add_table(section, "scaling_evidence");
    if (*measured_problem(raw, ROUTE_CALLGRIND))
        section_warning(section, "The miss rates are not known: %s.",
                        phrase_message(measured_problem(raw, ROUTE_CALLGRIND)));
    size_t row = 0;
    while (table_number(shown->table, row, "hottest") != 1.0)
        row++;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++, row++) {
        const measurement_t *const padded = measurement_of(raw, SCALING_PADDED, workload_names[w]);
        const series_t padded_s = time_per_call_s(padded, phase);
        const evidence_t evidence = {
            .row_bytes = model_bytes(table_number(shown->table, row, "inputs"), 1.0),
            .miss_pct = miss_pct(plain[w], phase),
            .padded_miss_pct = miss_pct(padded, phase),
            .gain = series_ratio(time_per_call_s(plain[w], phase), padded_s),
        };
        TABLE_ROW(table, SOURCE_TIMED | (isnan(evidence.miss_pct) ? 0U : SOURCE_SIMULATED),
                  PUT("row_bytes", evidence.row_bytes), PUT("l1_miss_pct", evidence.miss_pct),
                  PUT("padded_l1_miss_pct", evidence.padded_miss_pct),
                  PUT("padding_speedup", evidence.gain),
                  PUT("padded_relative_time",
                      series_ratio(padded_s, time_per_call_s(plain[0], phase)).value));
        table_offer_row(table, shown->table, row);
        if (*table_text(shown->table, row, "outlier"))
            explain_outlier(shown, row, &evidence, miss_pct(plain[0], phase));
        /* Noise may hide an outlier from the clock, but not from the model. */
        if (table_number(shown->table, row, "time_over_estimate") >
            config_number(raw->config, "scaling", "outlier_ratio"))
            explain_by_model(shown, plain[w], workload_names[w]);
    }
}

static estimate_t fit_phase(const raw_t *raw, const GPtrArray *sweep, const char *phase,
                            table_t *points, table_t *fits)
{
    const size_t count = sweep->len;
    double *const log_m = ARENA_NEW(raw->arena, double, count);
    double *const log_n = ARENA_NEW(raw->arena, double, count);
    double *const log_mn = ARENA_NEW(raw->arena, double, count);
    double *const log_time = ARENA_NEW(raw->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *const shape = measurement_output(sweep->pdata[i], "timed");
        log_m[i] = log(json_get_number(shape, "inputs"));
        log_n[i] = log(json_get_number(shape, "outputs"));
        log_mn[i] = log_m[i] + log_n[i];
        log_time[i] = log(series_median(time_per_call_s(sweep->pdata[i], phase)).value);
    }
    const line_t line = stats_fit_line(log_mn, log_time, count);
    const estimate_t exponent = stats_slope(line, count);
    /* The sweep has every pair of m and n, so a fit on one is not biased by the other. */
    TABLE_ROW(fits, SOURCE_TIMED, PUT("function", phase), PUT("exponent", exponent),
              PUT("r_squared", line.r_squared),
              PUT("exponent_m", stats_fit_line(log_m, log_time, count).slope),
              PUT("exponent_n", stats_fit_line(log_n, log_time, count).slope));
    EACH (const measurement_t, run, sweep) {
        table_row(points, SOURCE_TIMED);
        table_offer_json(points, measurement_output(run, "timed"));
        TABLE_SET(points, PUT("function", phase),
                  PUT("time_per_call_s", series_median(time_per_call_s(run, phase)).value),
                  PUT("fitted_s", exp(line.intercept + line.slope * log_mn[run_index])));
    }
    return exponent;
}

static const char *judge(estimate_t exponent)
{
    if (isnan(exponent.low))
        return "too few shapes for an interval";
    if (exponent.low > 1.0)
        return "above 1";
    return exponent.high < 1.0 ? "below 1" : "its interval holds 1";
}

/* The exponent k in time = c (mn)^k, fitted over a sweep of synthetic shapes. */
static void show_fit(const raw_t *raw, section_t *section)
{
    g_autoptr(GArray) inputs = config_numbers(raw->config, "scaling", "sweep_inputs");
    g_autoptr(GArray) outputs = config_numbers(raw->config, "scaling", "sweep_outputs");
    GPtrArray *const sweep = arena_pointers(raw->arena);
    /* The settings may name a million shapes that were never measured. */
    for (size_t i = 0; i < (size_t)inputs->len * outputs->len && !*raw->damage; i++)
        g_ptr_array_add(sweep, (void *)measurement_of(raw, SCALING_SHAPE, i));
    if (sweep->len < 2) {
        section_warning(section, "No exponent was fitted: `sweep_inputs` and `sweep_outputs` in "
                                 "the `[scaling]` settings must give at least two shapes.");
        return;
    }
    table_t *const points = report_add_table(section->report, "scaling_sweep");
    table_t *const fits = report_add_table(section->report, "scaling_fit");
    g_autoptr(GString) exponents = g_string_new(NULL);
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        const estimate_t exponent = fit_phase(raw, sweep, phase_names[i], points, fits);
        list_append(exponents, ", ", "**%s** for `%s` (%s)", ROUNDED(exponent.value),
                    phase_names[i], judge(exponent));
    }
    table_label_data(points, "synthetic");
    table_label_data(fits, "synthetic");

    section_text(section,
                 "**The exponent.** Over %zu synthetic shapes, time = c (mn)^k fits with k = %s. "
                 "O(mn) means k = 1. Over a finite range, caches can raise k, and each call's "
                 "fixed cost lower it.",
                 (size_t)sweep->len, exponents->str);
    section_table(section, fits);
    SECTION_PLOT(section, points, "Time a call against mn on synthetic shapes");
}

static void present(const raw_t *raw, report_t *report)
{
    const measurement_t *runs[WORKLOAD_COUNT];
    scaling_point_t points[PHASE_COUNT * WORKLOAD_COUNT];
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        runs[w] = measurement_of(raw, "%s", workload_names[w]);
        const json_t *const shape = measurement_output(runs[w], "timed");
        for (size_t p = 0; p < PHASE_COUNT; p++) {
            const series_t times = time_per_call_s(runs[w], phase_names[p]);
            points[p * WORKLOAD_COUNT + w] = (scaling_point_t){
                .function = phase_names[p],
                .dataset = workload_names[w],
                .inputs = json_get_number(shape, "inputs"),
                .outputs = json_get_number(shape, "outputs"),
                .calls = measurement_whole(runs[w], "timed"),
                .time_per_call_s = series_median(times).value,
                .relative_time = series_ratio(times, time_per_call_s(runs[0], phase_names[p])),
            };
        }
    }
    const scaling_shown_t shown =
        scaling_present(report, points, G_N_ELEMENTS(points), raw->config, SOURCE_TIMED);
    section_text(shown.section,
                 "Every call was timed by the clock, not sampled. A time is %s, made in turn with "
                 "the others, and a relative time the median of the rounds' own ratios.",
                 phrase_rounds(time_per_call_s(runs[0], phase_names[0]).count));
    if (shown.hottest)
        show_evidence(raw, runs, &shown);
    show_fit(raw, shown.section);
}

const study_t study_scaling = {
    .name = "scaling",
    .question = "W9",
    .title = "O(mn)",
    .group = STUDY_WORKSHEET,
    .typical_s = 5,
    .plan = plan,
    .present = present,
};
