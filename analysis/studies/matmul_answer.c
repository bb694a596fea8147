#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/studies/matmul.h"

enum {
    PAIR_COUNT = ORDER_COUNT / 2
};

/* Whether the pairs' ranges lie apart, each gap wider than either range beside it. */
static bool pairs_are_distinct(const double rates[ORDER_COUNT])
{
    for (size_t a = 0; a < ORDER_COUNT; a += 2) {
        for (size_t b = a + 2; b < ORDER_COUNT; b += 2) {
            const double gap = fmax(fmin(rates[a], rates[a + 1]) - fmax(rates[b], rates[b + 1]),
                                    fmin(rates[b], rates[b + 1]) - fmax(rates[a], rates[a + 1]));
            if (!(gap > fmax(fabs(rates[a] - rates[a + 1]), fabs(rates[b] - rates[b + 1]))))
                return false;
        }
    }
    return true;
}

static const char *describe_misses(report_t *report, const table_t *table, size_t first)
{
    double rates[ORDER_COUNT];
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        rates[i] = table_number(table, first + i, "l1_miss_pct");
        if (isnan(rates[i]))
            return "";
    }
    const char *text =
        pairs_are_distinct(rates)
            ? " By L1 miss rate the orders fall into **three pairs**, one for each "
              "innermost index:"
            : " The L1 miss rates do not fall into three distinct pairs at this size:";
    for (size_t i = 0; i < ORDER_COUNT; i += 2)
        text = report_format(report, "%s `%s` and `%s` miss %.1f%% and %.1f%%%s", text,
                             matmul_orders[i], matmul_orders[i + 1], rates[i], rates[i + 1],
                             i / 2 + 1 < PAIR_COUNT ? ";" : ".");
    return text;
}

static void explain(section_t *section)
{
    section_text(section,
                 "**Locality.** The innermost loop sets the order of accesses. With j innermost, B "
                 "and C are walked "
                 "along rows, so a 64-byte line serves eight turns. With k innermost, B is walked "
                 "down a column and needs a new line on every turn. With i innermost, both A and C "
                 "are. A column's lines would serve the next column too, if the cache could keep "
                 "them that long, so small sizes can hide the difference. L2's rate is over the "
                 "accesses that missed L1, so a good order can have the highest: its few L1 misses "
                 "are all first uses of a line.");
    section_text(
        section,
        "**Dependences.** With k innermost the sum stays in a register, which saves a "
        "store, but every add waits for the one before: a data dependence that holds the "
        "loop to the adder's latency even when all loads hit. In the other orders the "
        "turns are independent. The only control dependence is each loop's own branch, "
        "which is predicted well, so the core runs ahead into later turns and overlaps "
        "their misses. It executes out of order to fill those waits, but retires in order, "
        "so that a fault or a wrong guess leaves the state of one exact point in the "
        "program. Counters count retired instructions, so a wait adds cycles and no instruction.");
}

/* "`ikj`", with the orders that the intervals cannot tell from it: "`ikj` or `kij`". */
static const char *name_equals(report_t *report, const measurement_t *const runs[ORDER_COUNT],
                               size_t one)
{
    const char *names = report_format(report, "`%s`", matmul_orders[one]);
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const figure_t ratio = companion_time_ratio(runs[i], runs[one]);
        if (i != one && ratio.rounds && !figure_is_above(ratio, 1.0) &&
            !figure_is_below(ratio, 1.0))
            names = report_format(report, "%s or `%s`", names, matmul_orders[i]);
    }
    return names;
}

void matmul_answer(section_t *section, const table_t *table,
                   const measurement_t *const largest[ORDER_COUNT])
{
    report_t *const report = section->report;
    const size_t first = table_rows(table) - ORDER_COUNT;
    size_t best = 0;
    size_t worst = 0;
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        const double time_s = table_number(table, first + i, "thread_cpu_s");
        best = time_s < table_number(table, first + best, "thread_cpu_s") ? i : best;
        worst = time_s > table_number(table, first + worst, "thread_cpu_s") ? i : worst;
    }
    const figure_t gain = companion_time_ratio(largest[worst], largest[best]);
    const double size = table_number(table, first, "size");
    const char *const comparison =
        method_compare(report, report_format(report, "`%s`", matmul_orders[worst]),
                       report_format(report, "`%s`", matmul_orders[best]), gain, "companions");
    if (gain.rounds && !figure_is_above(gain, 1.0)) {
        section_answer(section, "At n = %.0f no order could be shown to be fastest. %s%s", size,
                       comparison, describe_misses(report, table, first));
        section_headline(section, "At n = %.0f the orders' times could not be told apart.", size);
    } else {
        section_answer(section, "At n = %.0f the fastest order is **%s**, and the slowest %s. %s%s",
                       size, name_equals(report, largest, best),
                       name_equals(report, largest, worst), comparison,
                       describe_misses(report, table, first));
        section_headline(section, "At n = %.0f, `%s` is %s times as fast as `%s`.", size,
                         matmul_orders[best], number_rounded(gain.value).text,
                         matmul_orders[worst]);
    }
    explain(section);
}
