/* `plab scale`: the law by which a command's time grows with its size. */
#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/program/scale.h"

static const column_t columns[] = {
    {"value", "n", SHOW_COUNT},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"ci_low_s", "From", SHOW_NUMBER},
    {"ci_high_s", "To", SHOW_NUMBER},
    {"fitted_s", "Fitted (s)", SHOW_NUMBER},
    {"status", "Status", SHOW_NEVER},
};

static const column_t fit_columns[] = {
    {"law", "Law", SHOW_TEXT},
    {"exponent", "Exponent", SHOW_NUMBER},
    {"ci_low", "From", SHOW_NUMBER},
    {"ci_high", "To", SHOW_NUMBER},
    {"closest_law", "Closest law", SHOW_TEXT},
    {"start_up_s", "Start-up (s)", SHOW_NUMBER},
    {"factor_s", "Factor (s)", SHOW_NUMBER},
    {"base", "Base", SHOW_NUMBER},
    {"worst_miss_pct", "Worst miss (%)", SHOW_NUMBER},
};

static const char *curve_name(report_t *report, curve_t curve)
{
    if (isnan(curve.misfit))
        return "";
    if (curve.law == LAW_POWER)
        return report_format(report, "n^%.2f", curve.parameter);
    if (curve.law == LAW_EXPONENTIAL)
        return report_format(report, "%.2f^n", curve.parameter);
    return law_names[curve.law];
}

static const char *exponent_sentence(report_t *report, estimate_t exponent)
{
    if (isnan(exponent.value))
        return "";
    if (isnan(exponent.high))
        return report_format(report, " As a power of n, the exponent is %.2f or more.",
                             exponent.low);
    return report_format(
        report, " As a power of n, the exponent is **%.2f** (95%% interval %.2f to %.2f).",
        exponent.value, floor(100 * exponent.low) / 100, ceil(100 * exponent.high) / 100);
}

static const char *law_sentence(report_t *report, const growth_t *growth, const char *law)
{
    size_t allowed = 0;
    for (law_t each = 0; each < LAW_COUNT; each++)
        allowed += growth->allowed[each];
    if (isnan(growth->best.misfit))
        return "Fewer than three sizes have a time, so no law was fitted.";
    if (growth->allowed[LAW_CONSTANT])
        return "These times do not show how the work grows: a constant cannot be ruled out. Try "
               "more and larger values, and check that the program uses them.";
    if (allowed == 0)
        return "**None** of the usual laws fits.";
    if (allowed > 1)
        return report_format(report,
                             "The data cannot tell whether the time grows as **%s**. More values "
                             "over a wider range may, with a tiny one to fix the start-up time.",
                             law);
    return report_format(report, "%s **%s**.",
                         growth->is_poor ? "The closest law is" : "The time grows as",
                         curve_name(report, growth->best));
}

static void answer(section_t *section, const growth_t *growth, const char *law)
{
    report_t *const report = section->report;
    const char *const text = report_format(report, "%s%s", law_sentence(report, growth, law),
                                           exponent_sentence(report, growth->exponent));
    section_headline(section, "%s", text);
    section_answer(section, "%s", text);
    if (isnan(growth->best.misfit))
        return;
    if (growth->best.law != LAW_CONSTANT)
        section_answer(section, "The closest fit, %s, allows %s for start-up.",
                       curve_name(report, growth->best),
                       timed_seconds(report, growth->best.start_s));
    if (growth->is_poor)
        section_warning(section,
                        "The fit misses one time by %.0f%%, which noise does not explain. The cost "
                        "of a step may change with n, as when the data outgrow a cache; try the "
                        "small and the large values apart.",
                        100 * growth->worst_miss);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    scaled_t scaled;
    if (!scaled_load(&scaled, raw, report, error))
        return false;
    const growth_t growth = scale_fit_growth(scaled.points, scaled.count);
    const curve_t best = growth.best;
    table_t *const table = REPORT_TABLE(report, "growth", columns);
    for (size_t i = 0; i < scaled.count; i++) {
        const scale_point_t point = scaled.points[i];
        const figure_t time = series_median(point.elapsed_s);
        TABLE_ADD(table, SOURCE_TIMED, NUMBER(point.value), NUMBER(time.value), NUMBER(time.low),
                  NUMBER(time.high), NUMBER(time.rounds ? curve_time_s(best, point.value) : NAN),
                  TEXT(scaled.commands[i].failure ? "failed" : "timed"));
    }
    g_autofree char *law = growth_law_text(&growth);
    TABLE_ADD(REPORT_TABLE(report, "growth_fit", fit_columns), SOURCE_TIMED, TEXT(law),
              NUMBER(growth.exponent.value), NUMBER(growth.exponent.low),
              NUMBER(growth.exponent.high), TEXT(curve_name(report, best)), NUMBER(best.start_s),
              NUMBER(best.factor), NUMBER(best.law == LAW_EXPONENTIAL ? best.parameter : NAN),
              NUMBER(100 * growth.worst_miss));

    section_t *const section = report_section(report, study_scale.question, study_scale.title);
    section_text(section,
                 "%s was timed with each n in place of `{}`. Each law was fitted as a start-up "
                 "time plus a factor times the law. They are laws of time, not of steps: caches "
                 "can make a linear program look like n log n.",
                 scaled.pattern);
    section_table(section, table);
    answer(section, &growth, law);
    if (!isnan(best.misfit))
        section_plot(section, (plot_t){.name = "growth",
                                       .table = table,
                                       .argument = curve_name(report, best),
                                       .caption = "Time against size, with the closest law"});
    scaled_tell_method(section, &scaled);
    return true;
}

const study_t study_scale = {
    .name = "scale",
    .question = "",
    .title = "How the time grows",
    .group = STUDY_COMMAND,
    .render = render,
};
