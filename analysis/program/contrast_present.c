/* The ranking by time beside the ranking by instructions, and why they differ. */
#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/time_present.h"

/* Roughly what one of each costs, to tell whether it could explain a CPI. Never reported. */
#define MEMORY_CYCLES 200.0
#define L1_MISS_CYCLES 15.0
#define MISPREDICTION_CYCLES 15.0
#define LEAST_SHARE_PCT 1.0
enum {
    RANKED = 6
};

static const column_t columns[] = {
    {"function", "Function", SHOW_CODE},
    {"time_pct", "Time (%)", SHOW_NUMBER},
    {"instructions_pct", "Instructions (%)", SHOW_NUMBER},
    {"cpi", "CPI", SHOW_NUMBER},
    {"l1_misses_per_1000", "L1 misses", SHOW_NUMBER},
    {"ll_misses_per_1000", "Last-level misses", SHOW_NUMBER},
    {"mispredictions_per_1000", "Mispredictions", SHOW_NUMBER},
};

typedef struct {
    const time_profile_t *profile;
    const placed_counts_t *counts;
    double clock_hz;
} sides_t;

typedef struct {
    const sampled_function_t *function;
    estimate_t time_pct;
    double self_s; /* in all runs */
    double instructions_pct;
    double cpi;
    double l1_misses; /* these three in an instruction */
    double ll_misses;
    double mispredictions;
} both_t;

static bool is_same(const sampled_function_t *left, const sampled_function_t *right)
{
    return strcmp(left->symbol, right->symbol) == 0 && strcmp(left->object, right->object) == 0;
}

static both_t both_of(const sides_t *sides, const sampled_function_t *function)
{
    double self_s = 0.0;
    for (guint i = 0; i < sides->profile->functions->len && self_s == 0.0; i++) {
        const time_share_t *const share =
            &g_array_index(sides->profile->functions, time_share_t, i);
        if (is_same(share->place->function, function))
            self_s = share->self_s;
    }
    const placed_t counted = placed_in_function(sides->counts, function);
    const double cycles = ratio(self_s, sides->profile->samples->run.runs) * sides->clock_hz;
    return (both_t){
        .function = function,
        .time_pct = time_profile_pct(sides->profile, self_s),
        .self_s = self_s,
        .instructions_pct = percent(counted.instructions, sides->counts->total.instructions),
        .cpi = self_s > 0.0 ? equation_cpi(cycles, counted.instructions) : NAN,
        .l1_misses = ratio(counted.l1_misses, counted.instructions),
        .ll_misses = ratio(counted.ll_misses, counted.instructions),
        .mispredictions = ratio(counted.mispredictions, counted.instructions),
    };
}

static void add_row(table_t *table, GPtrArray *added, const sides_t *sides,
                    const sampled_function_t *function)
{
    for (guint i = 0; i < added->len; i++) {
        if (is_same(added->pdata[i], function))
            return;
    }
    const both_t both = both_of(sides, function);
    if (function->kind == FUNCTION_NONE ||
        !(both.time_pct.value >= LEAST_SHARE_PCT || both.instructions_pct >= LEAST_SHARE_PCT))
        return;
    g_ptr_array_add(added, (void *)function);
    TABLE_ADD(table, SOURCE_SAMPLED | SOURCE_COUNTED | SOURCE_SIMULATED | SOURCE_ESTIMATED,
              TEXT(function->name), NUMBER(both.time_pct.value), NUMBER(both.instructions_pct),
              NUMBER(both.cpi), NUMBER(1000 * both.l1_misses), NUMBER(1000 * both.ll_misses),
              NUMBER(1000 * both.mispredictions));
}

static void add_table(section_t *section, const sides_t *sides)
{
    table_t *const table = REPORT_TABLE(section->report, "program_contrast", columns);
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    for (guint i = 0; i < MIN(sides->profile->functions->len, RANKED); i++)
        add_row(table, added, sides,
                g_array_index(sides->profile->functions, time_share_t, i).place->function);
    for (guint i = 0; i < MIN(sides->counts->functions->len, RANKED); i++)
        add_row(table, added, sides,
                ((const placed_t *)sides->counts->functions->pdata[i])->function);
    section_table(section, table);
    section_text(section,
                 "Misses and mispredictions are per 1,000 of the function's own instructions. CPI "
                 "is estimated: its CPU time, the kernel's part included, times a measured clock "
                 "rate of %s GHz, over its instructions, of which the kernel's are not counted.",
                 number_rounded(sides->clock_hz / 1e9).text);
}

/* Only a cause that is large enough to account for a good part of the CPI. */
static const char *cause_text(report_t *report, const sides_t *sides, const both_t *slow)
{
    const sampled_run_t *const run = &sides->profile->samples->run;
    const double enough = slow->cpi / 4;
    if (slow->ll_misses * MEMORY_CYCLES >= enough)
        return report_format(
            report,
            "It waits for memory: of 1,000 instructions, %.0f miss L1 and %.0f the "
            "last level.",
            1000 * slow->l1_misses, 1000 * slow->ll_misses);
    if (slow->l1_misses * L1_MISS_CYCLES >= enough)
        return report_format(report, "Of 1,000 instructions, %.0f miss L1.",
                             1000 * slow->l1_misses);
    if (slow->mispredictions * MISPREDICTION_CYCLES >= enough)
        return report_format(report, "Of 1,000 instructions, %.0f are mispredicted branches.",
                             1000 * slow->mispredictions);
    const char *const misses =
        report_format(report,
                      "Its %.1f L1 misses and %.1f mispredictions in 1,000 instructions do "
                      "not explain that",
                      1000 * slow->l1_misses, 1000 * slow->mispredictions);
    if (isnan(run->region_s) && run->system_s >= slow->self_s / 3)
        return report_format(report,
                             "%s, but %.0f%% of the program's CPU time is in the kernel, whose "
                             "instructions are not counted.",
                             misses, percent(run->system_s, run->user_s + run->system_s));
    return report_format(report,
                         "%s. Look in its loop for slow instructions, such as divisions, or for a "
                         "chain in which each waits for the last.",
                         misses);
}

static const char *reason_text(report_t *report, const sides_t *sides, const both_t *slow,
                               const both_t *busy)
{
    if (is_openmp_runtime(slow->function))
        return "That is OpenMP's threads spinning as they wait; they were told to sleep instead "
               "for "
               "the count.";
    if (isnan(slow->instructions_pct))
        return "It did not run under valgrind, where the C library may choose other code.";
    if (isnan(slow->cpi))
        return "";
    return report_format(report, "Its CPI is about %.1f%s. %s", slow->cpi,
                         isnan(busy->cpi) ? "" : report_format(report, ", against %.1f", busy->cpi),
                         cause_text(report, sides, slow));
}

static const char *finding_text(report_t *report, const sides_t *sides)
{
    const time_share_t *const hottest = time_hottest(sides->profile);
    if (!hottest || sides->counts->functions->len == 0)
        return "There is too little of either to compare.";
    const placed_t *const most = sides->counts->functions->pdata[0];
    const both_t slow = both_of(sides, hottest->place->function);
    const both_t busy = both_of(sides, most->function);
    const char *const slow_name = report_code(report, slow.function->name);
    if (is_same(hottest->place->function, most->function))
        return report_format(report,
                             "They agree: %s has %.1f%% of the time and %.1f%% of the "
                             "instructions.",
                             slow_name, slow.time_pct.value, slow.instructions_pct);
    if (busy.time_pct.high >= slow.time_pct.low)
        return report_format(report,
                             "%s has most instructions, %.1f%%, and the samples cannot tell its "
                             "time from that of %s.",
                             report_code(report, busy.function->name), busy.instructions_pct,
                             slow_name);
    return report_format(
        report,
        "They differ. %s has most instructions, %.1f%%, but only %.1f%% of the time. %s has %.1f%% "
        "of the time%s. %s",
        report_code(report, busy.function->name), busy.instructions_pct, busy.time_pct.value,
        slow_name, slow.time_pct.value,
        isnan(slow.instructions_pct)
            ? ""
            : report_format(report, " with %.2f%% of the instructions", slow.instructions_pct),
        reason_text(report, sides, &slow, &busy));
}

void contrast_present(section_t *section, const time_profile_t *profile,
                      const placed_counts_t *counts, double clock_hz)
{
    const sides_t sides = {profile, counts, clock_hz};
    const char *const finding = finding_text(section->report, &sides);
    section_headline(section, "%s", finding);
    section_answer(section, "%s", finding);
    add_table(section, &sides);
}
