#include "analysis/worksheet/scaling_present.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"
#include "analysis/report/method.h"

static const char base_dataset[] = "mnist";

static const column_t columns[] = {
    {"function", "Function", SHOW_CODE},
    {"dataset", "Dataset", SHOW_TEXT},
    {"inputs", "m", SHOW_COUNT},
    {"outputs", "n", SHOW_COUNT},
    {"time_per_call_s", "Time a call (s)", SHOW_NUMBER},
    {"relative_time", "Time / mnist's", SHOW_NUMBER},
    {"relative_mn", "mn / mnist's", SHOW_NUMBER},
    {"time_over_estimate", "Time / estimate", SHOW_NUMBER},
    {"outlier", "Outlier", SHOW_TEXT},
    {"hottest", "Hottest", SHOW_NEVER},
    {"relative_time_low", "Time / mnist's, from", SHOW_NUMBER},
    {"relative_time_high", "to", SHOW_NUMBER},
    {"verdict", "", SHOW_NEVER},
};

static const char *find_hottest(const scaling_point_t *points, size_t count)
{
    const char *hottest = NULL;
    double most_s = 0.0;
    for (size_t i = 0; i < count; i++) {
        double total_s = 0.0;
        for (size_t j = 0; j < count; j++) {
            const double calls = isnan(points[j].calls) ? 1.0 : points[j].calls;
            if (strcmp(points[i].function, points[j].function) == 0)
                total_s += fmax(calls * points[j].time_per_call_s, 0.0);
        }
        if (total_s > most_s) {
            most_s = total_s;
            hottest = points[i].function;
        }
    }
    return hottest;
}

static scaling_point_t find_base(const scaling_point_t *points, size_t count, const char *function)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(points[i].function, function) == 0 &&
            strcmp(points[i].dataset, base_dataset) == 0)
            return points[i];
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
    TABLE_ADD(table, source, TEXT(point->function), TEXT(point->dataset), NUMBER(point->inputs),
              NUMBER(point->outputs), NUMBER(point->time_per_call_s), NUMBER(time.value),
              NUMBER(size), NUMBER(excess.value),
              TEXT(g_strv_contains(ARGS("slow", "fast"), verdict) ? verdict : ""),
              NUMBER(g_strcmp0(point->function, hottest) == 0), NUMBER(time.low), NUMBER(time.high),
              TEXT(verdict));
}

static bool is_compared(const table_t *table, size_t row)
{
    return table_number(table, row, "hottest") == 1.0 &&
           table_number(table, row, "time_over_estimate") > 0.0 &&
           strcmp(table_text(table, row, "dataset"), base_dataset) != 0;
}

static void answer(const scaling_shown_t *shown, double tolerance)
{
    report_t *const report = shown->section->report;
    const table_t *const table = shown->table;
    g_autoptr(GString) working = g_string_new(NULL);
    g_autoptr(GString) outliers = g_string_new(NULL);
    g_autoptr(GString) unclear = g_string_new(NULL);
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!is_compared(table, row))
            continue;
        const char *const dataset = report_escape(report, table_text(table, row, "dataset"));
        g_string_append_printf(working, "%s%s took %s times mnist's time for %s times its mn",
                               working->len ? "; " : "", dataset,
                               number_rounded(table_number(table, row, "relative_time")).text,
                               number_rounded(table_number(table, row, "relative_mn")).text);
        if (g_str_equal(table_text(table, row, "verdict"), "unclear"))
            g_string_append_printf(unclear, "%s%s", unclear->len ? ", " : "", dataset);
        if (*table_text(table, row, "outlier"))
            g_string_append_printf(outliers, "%s%s at %.2f times the estimate",
                                   outliers->len ? ", " : "", dataset,
                                   table_number(table, row, "time_over_estimate"));
    }
    if (working->len == 0) {
        section_headline(shown->section, "Not known.");
        section_warning(shown->section, "A comparison needs one function's time a call on mnist "
                                        "and on another dataset, and these are not known.");
        return;
    }

    const char *const function = report_code(report, shown->hottest);
    const char *verdict =
        report_format(report, "All are within a factor of %s of the O(mn) estimate",
                      number_exact(tolerance).text);
    if (outliers->len)
        verdict = report_format(report, "Outside the O(mn) estimate: %s", outliers->str);
    else if (unclear->len)
        verdict = "No outlier could be shown";
    section_plot(shown->section,
                 (plot_t){.name = "scaling",
                          .table = table,
                          .caption = "Time a call against mn, both relative to mnist"});
    section_answer(shown->section, "In %s, which takes the most time, %s. **%s.**", function,
                   working->str, verdict);
    section_headline(shown->section, "%s. %s.", function, verdict);
    if (unclear->len)
        section_warning(shown->section,
                        "For %s the timings could not tell whether it is over %s times off the "
                        "estimate; %s.",
                        unclear->str, number_exact(tolerance).text,
                        method_remedy(report, "scaling"));
}

scaling_shown_t scaling_present(report_t *report, const scaling_point_t *points, size_t count,
                                const config_t *config, source_t source)
{
    const double tolerance = config_number(config, "scaling", "outlier_ratio");
    const char *const hottest = find_hottest(points, count);
    table_t *const table = REPORT_TABLE(report, "scaling", columns);
    for (size_t i = 0; i < count; i++) {
        const scaling_point_t base = find_base(points, count, points[i].function);
        add_point(table, source, &points[i], &base, tolerance, hottest);
    }

    const scaling_shown_t shown = {report_section(report, "W9", "O(mn)"), hottest, table};
    section_text(
        shown.section,
        "A phase that touches each of the m x n weights a fixed number of times should take "
        "a time a call that grows as mn does. These are at -O3.");
    section_table(shown.section, table);
    answer(&shown, tolerance);
    return shown;
}
