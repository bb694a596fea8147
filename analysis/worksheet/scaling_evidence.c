/* Why a workload misses the O(mn) line: its L1 miss rate, and the same shape with padded rows. */
#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"
#include "analysis/report/method.h"
#include "analysis/worksheet/scaling.h"

/* Padding must gain this much before the row stride takes the blame. */
static const double telling_speedup = 1.25;

static const column_t columns[] = {
    {"function", "Function", SHOW_NEVER},
    {"dataset", "Dataset", SHOW_TEXT},
    {"row_bytes", "Row (B)", SHOW_COUNT},
    {"l1_miss_pct", "L1 misses (%)", SHOW_NUMBER},
    {"padded_l1_miss_pct", "Padded (%)", SHOW_NUMBER},
    {"relative_time", "Time / mnist's", SHOW_NUMBER},
    {"padded_relative_time", "Padded", SHOW_NUMBER},
    {"relative_mn", "mn / mnist's", SHOW_NUMBER},
    {"padding_speedup", "Gain from padding", SHOW_NUMBER},
    {"padding_speedup_low", "From", SHOW_NUMBER},
    {"padding_speedup_high", "To", SHOW_NUMBER},
};

static double miss_pct(const measurement_t *measured, const char *phase)
{
    const callgrind_function_t *const function =
        measured->callgrind ? callgrind_find(measured->callgrind, phase) : NULL;
    if (!function)
        return NAN;
    const counts_t counts = counts_of(measured->callgrind, NULL, function);
    return percent(counts.l1_misses, counts.accesses);
}

static const char *miss_rates(report_t *report, const table_t *table, size_t row)
{
    if (isnan(table_number(table, row, "l1_miss_pct")))
        return "";
    return report_format(report,
                         " In the cache model %.1f%% of its accesses miss L1, against "
                         "%.1f%% on mnist and %.1f%% with padded rows.",
                         table_number(table, row, "l1_miss_pct"),
                         table_number(table, 0, "l1_miss_pct"),
                         table_number(table, row, "padded_l1_miss_pct"));
}

static const char *find_cause(report_t *report, const table_t *table, size_t row, figure_t gain)
{
    if (figure_is_below(gain, telling_speedup))
        return "So the rows' stride is not the cause, and these measurements name no other.";
    if (!figure_is_above(gain, telling_speedup))
        return report_format(report,
                             "That could not tell whether the rows' stride is the cause; %s.",
                             method_remedy(report, "scaling"));
    const bool misses_fall = table_number(table, row, "l1_miss_pct") >
                             telling_speedup * table_number(table, row, "padded_l1_miss_pct");
    return report_format(report,
                         "Padding changes nothing but the rows' stride of %s bytes, so that is %s.",
                         number_grouped(table_number(table, row, "row_bytes")).text,
                         misses_fall ? "to blame: the rows fall on the same few cache sets, and "
                                       "evict each other"
                                     : "at least partly to blame");
}

static void explain(section_t *section, const table_t *table, size_t row, const char *outlier,
                    figure_t gain)
{
    report_t *const report = section->report;
    const number_text_t time = number_rounded(table_number(table, row, "relative_time"));
    const number_text_t estimate = number_rounded(table_number(table, row, "relative_mn"));
    if (strcmp(outlier, "fast") == 0) {
        section_text(
            section,
            "**%s is fast.** It takes %s times mnist's time, where O(mn) predicts %s, so a "
            "weight costs less here.%s",
            workload_names[row], time.text, estimate.text, miss_rates(report, table, row));
        return;
    }
    section_text(
        section,
        "**Why %s is slow.** It takes %s times mnist's time, where O(mn) predicts %s.%s With "
        "rows padded by 64 bytes it runs %s times as fast. %s",
        workload_names[row], time.text, estimate.text, miss_rates(report, table, row),
        method_figure(report, gain), find_cause(report, table, row, gain));
}

bool scaling_evidence_render(const raw_t *raw, const measurement_t *const plain[WORKLOAD_COUNT],
                             const scaling_shown_t *shown, GError **error)
{
    section_t *const section = shown->section;
    size_t first = 0;
    while (table_number(shown->table, first, "hottest") != 1.0)
        first++;
    table_t *const table = REPORT_TABLE(section->report, "scaling_evidence", columns);
    const series_t base = scaling_time_per_call_s(plain[0], shown->hottest);
    figure_t gains[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const measurement_t *const padded =
            measurement_load(raw, error, SCALING_PADDED, workload_names[i]);
        if (!padded)
            return false;
        const series_t padded_s = scaling_time_per_call_s(padded, shown->hottest);
        const double padded_relative = series_ratio(padded_s, base).value;
        const double misses = miss_pct(plain[i], shown->hottest);
        gains[i] = series_ratio(scaling_time_per_call_s(plain[i], shown->hottest), padded_s);
        TABLE_ADD(table, SOURCE_TIMED | (isnan(misses) ? 0U : SOURCE_SIMULATED),
                  TEXT(shown->hottest), TEXT(workload_names[i]),
                  NUMBER(model_bytes(table_number(shown->table, first + i, "inputs"), 1.0)),
                  NUMBER(misses), NUMBER(miss_pct(padded, shown->hottest)),
                  NUMBER(table_number(shown->table, first + i, "relative_time")),
                  NUMBER(padded_relative),
                  NUMBER(table_number(shown->table, first + i, "relative_mn")),
                  NUMBER(gains[i].value), NUMBER(gains[i].low), NUMBER(gains[i].high));
    }

    section_text(section,
                 "**The cache.** `%s` again, as it is and with each row of weights padded "
                 "by 64 bytes. Times are by the clock; miss rates from valgrind's model.",
                 shown->hottest);
    section_table(section, table);
    if (*measured_problem(raw, ROUTE_CALLGRIND))
        section_warning(section, "The miss rates are not known: %s.",
                        report_message(section->report, measured_problem(raw, ROUTE_CALLGRIND)));
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const char *const outlier = table_text(shown->table, first + i, "outlier");
        if (*outlier)
            explain(section, table, i, outlier, gains[i]);
    }
    return true;
}
