/* The tables and answers of W6 and W8, from each build's totals. */
#include "analysis/worksheet/trainer.h"

/* One build against the baseline. */
typedef struct {
    double cpi;
    double projected_s;
    double ic_speedup;
    double cpi_speedup;
    double clock_speedup; /* 1 unless the two are known to have run at different clocks */
    double projected_speedup;
    figure_t actual;
    double accuracy_pct;
} solved_t;

static figure_t paired_or(figure_t paired, double ratio_of_totals)
{
    return paired.rounds ? paired : figure_alone(ratio_of_totals);
}

static solved_t solve(const equation_row_t *base, const equation_row_t *row)
{
    const double clock = speedup(base->cycle_time_s, row->cycle_time_s);
    const speedup_split_t split =
        speedup_split(&(const counts_t){.instructions = base->instructions, .cycles = base->cycles},
                      &(const counts_t){.instructions = row->instructions, .cycles = row->cycles},
                      figure_alone(NAN));
    solved_t solved = {
        .cpi = equation_cpi(row->cycles, row->instructions),
        .projected_s = equation_time_s(row->cycles, row->cycle_time_s),
        .ic_speedup = split.ic,
        .cpi_speedup = split.cpi.value,
        .clock_speedup = isnan(clock) ? 1.0 : clock,
        .actual = paired_or(row->paired, speedup(base->actual_s, row->actual_s)),
    };
    solved.projected_speedup =
        equation_speedup(solved.ic_speedup, solved.cpi_speedup) * solved.clock_speedup;
    solved.accuracy_pct = accuracy_pct(solved.projected_speedup, solved.actual.value);
    return solved;
}

/* "8.02e9 / 2.27e8 = **35.33**" */
static const char *working(double before, double after)
{
    return phrase("%s / %s = **%s**", ROUNDED(before), ROUNDED(after),
                  ROUNDED(speedup(before, after)));
}

static void answer_equation(section_t *section, const equation_row_t *slow,
                            const equation_row_t *fast)
{
    const solved_t solved = solve(slow, fast);
    g_autoptr(GString) answer = g_string_new(NULL);
    if (!isnan(solved.ic_speedup))
        g_string_append_printf(answer, "The speedup of -O3 due to instruction count is %s. ",
                               working(slow->instructions, fast->instructions));
    if (!isnan(solved.projected_speedup))
        g_string_append_printf(
            answer, "That due to CPI is %s. Their product%s is the projected speedup, **%s**. ",
            working(solve(slow, slow).cpi, solved.cpi),
            solved.clock_speedup == 1.0
                ? ""
                : phrase(", times %s for the clock,", ROUNDED(solved.clock_speedup)),
            ROUNDED(solved.projected_speedup));
    if (solved.actual.rounds)
        g_string_append_printf(answer,
                               "The actual speedup, taken round by round, is **%s**; the median "
                               "times give %s / %s = %s. ",
                               phrase_figure(solved.actual), ROUNDED(slow->actual_s),
                               ROUNDED(fast->actual_s),
                               ROUNDED(speedup(slow->actual_s, fast->actual_s)));
    else if (!isnan(solved.actual.value))
        g_string_append_printf(answer, "The actual speedup is %s. ",
                               working(slow->actual_s, fast->actual_s));
    if (!isnan(solved.accuracy_pct))
        g_string_append_printf(answer, "The accuracy, the smaller over the larger, is **%.1f%%**.",
                               solved.accuracy_pct);
    if (answer->len > 0)
        section_answer(section, "%s", g_strchomp(answer->str));

    if (!isnan(solved.accuracy_pct))
        section_headline(section,
                         "-O3 is %sx as fast. Projected from the CPI of other runs: %sx (IC %s, "
                         "CPI %s), %.1f%% accurate.",
                         ROUNDED(solved.actual.value), ROUNDED(solved.projected_speedup),
                         ROUNDED(solved.ic_speedup), ROUNDED(solved.cpi_speedup),
                         solved.accuracy_pct);
    else
        section_headline(section, "Speedup of -O3: actual %s, projected %s.",
                         ROUNDED(solved.actual.value), ROUNDED(solved.projected_speedup));
}

static double known(double modelled)
{
    return modelled > 0.0 ? modelled : NAN;
}

/* Follows the projection's answer and headline, if the model gave a time for both builds. */
static void answer_model(section_t *section, const table_t *table)
{
    const double gain = table_number(table, 1, "modelled_speedup");
    const double accuracy = table_number(table, 1, "modelled_accuracy_pct");
    if (isnan(gain + accuracy))
        return;
    section_text(section, "**A prediction.** The projection's CPI is from runs, so it sets one run "
                          "of the trainer against another. The cycle model works the CPI out "
                          "instead, from a trace of the instructions and a calibration of this CPU "
                          "on other loops. No timing of the trainer is in it.");
    section_add_view(section, "prediction_view", table);
    section_answer(
        section,
        "With the **modelled** CPI, the predicted speedup is %s, which is **%.1f%%** accurate.",
        working(table_number(table, 0, "modelled_s"), table_number(table, 1, "modelled_s")),
        accuracy);
    section_headline(
        section,
        "%s Predicted by the cycle model, with no timing of the trainer: %sx, %.1f%% accurate.",
        section->headline, ROUNDED(gain), accuracy);
}

section_t *equation_present(report_t *report, const equation_row_t rows[BUILD_COUNT])
{
    table_t *const table = report_add_table(report, "performance_equation");
    bool has_time = false;
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const equation_row_t *const row = &rows[plain_builds[i]];
        const solved_t solved = solve(&rows[BUILD_O0], row);
        has_time |= solved.projected_s > 0.0 || row->actual_s > 0.0;
        TABLE_ROW(table, row->source, PUT("build", build_names[plain_builds[i]]),
                  PUT("instructions", row->instructions), PUT("cycles", row->cycles),
                  PUT("cpi", solved.cpi), PUT("cycle_time_ns", row->cycle_time_s * 1e9),
                  PUT("projected_s", solved.projected_s), PUT("actual_s", row->actual_s),
                  PUT("ic_speedup", solved.ic_speedup), PUT("cpi_speedup", solved.cpi_speedup),
                  PUT("projected_speedup", solved.projected_speedup),
                  PUT("actual_speedup", solved.actual), PUT("accuracy_pct", solved.accuracy_pct));
        const double gain = speedup(known(rows[BUILD_O0].modelled_s), row->modelled_s);
        TABLE_SET(table,
                  PUT("modelled_cpi", equation_cpi(known(row->modelled_cycles), row->instructions)),
                  PUT("modelled_s", known(row->modelled_s)), PUT("modelled_speedup", gain),
                  PUT("modelled_accuracy_pct", accuracy_pct(gain, solved.actual.value)));
    }

    section_t *const section = report_section(report, "W6", "The performance equation");
    section_text(section, "Time = instruction count (IC) x cycles per instruction (CPI) x cycle "
                          "time, on totals over the workloads. Speedups are relative to -O0.");
    section_table(section, table);
    if (has_time)
        SECTION_PLOT(section, table, "Projected and actual time and speedup",
                     .name = "projected_vs_actual");
    answer_equation(section, &rows[BUILD_O0], &rows[BUILD_O3]);
    answer_model(section, table);
    return section;
}

static const char *added(double with, double without)
{
    const double pct = error_pct(with, without);
    return isnan(pct) ? "an unknown amount" : phrase("**%+.1f%%**", pct);
}

static const char *added_time(figure_t ratio)
{
    const char *const change = added(ratio.value, 1.0);
    if (!figure_has_interval(ratio))
        return change;
    const bool is_clear = figure_is_above(ratio, 1.0) || figure_is_below(ratio, 1.0);
    return phrase("%s (95%% interval %+.1f%% to %+.1f%%%s)", change, error_pct(ratio.low, 1.0),
                  error_pct(ratio.high, 1.0), is_clear ? "" : ", so no change could be shown");
}

section_t *equation_present_overhead(report_t *report, const equation_row_t rows[BUILD_COUNT])
{
    table_t *const table = report_add_table(report, "gprof_overhead");
    g_autoptr(GString) answer = g_string_new(NULL);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const equation_row_t *const plain = &rows[plain_builds[i]];
        const equation_row_t *const with = &rows[profiled_builds[i]];
        const double instructions = ratio(with->instructions, plain->instructions);
        const figure_t time = paired_or(with->paired, ratio(with->actual_s, plain->actual_s));
        TABLE_ROW(table, (plain->source | with->source) & ~(source_t)SOURCE_MODELLED,
                  PUT("build", build_names[profiled_builds[i]]),
                  PUT("instructions_ratio", instructions),
                  PUT("cycles_ratio", ratio(with->cycles, plain->cycles)), PUT("time_ratio", time));
        if (!isnan(instructions) || !isnan(time.value))
            g_string_append_printf(
                answer, "At -%s, `-pg` changes instructions by %s, cycles by %s and time by %s. ",
                build_names[plain_builds[i]], added(with->instructions, plain->instructions),
                added(with->cycles, plain->cycles), added_time(time));
    }

    section_t *const section = report_section(report, "W8", "The profiler's cost");
    section_text(
        section,
        "`-pg` makes every function call `mcount`, so its cost follows the number of calls, which "
        "inlining lowers. Each ratio is a -pg build over the plain build of the same level.");
    section_table(section, table);
    if (answer->len > 0)
        section_answer(section, "%s", g_strchomp(answer->str));
    section_headline(section, "Time with `-pg` over time without: %s at -O0, %s at -O3.",
                     ROUNDED(table_number(table, 0, "time_ratio")),
                     ROUNDED(table_number(table, 1, "time_ratio")));
    return section;
}
