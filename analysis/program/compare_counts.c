/* Why a command is faster or slower: instructions, cycles for each, and the CPUs kept busy. */
#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/compare.h"
#include "analysis/report/method.h"

static const column_t columns[] = {
    {"label", "", SHOW_TEXT},
    {"instructions", "Instructions", SHOW_COUNT},
    {"cpi", "CPI", SHOW_NUMBER},
    {"l1_miss_pct", "L1 miss (%)", SHOW_NUMBER},
    {"mispredictions", "Mispredictions", SHOW_COUNT},
};

/* From these on, the use of the CPUs and the kernel's share of the time are worth a sentence. */
static const double notable_factor = 1.1;
static const double notable_kernel_pct = 25.0;

static double kernel_pct(const entry_t *entry)
{
    return percent(series_median(measurement_series(entry->command->measurement, "system_s")).value,
                   entry->cpu_s);
}

static void tell_split(section_t *section, const entry_t *baseline, const entry_t *entry)
{
    if (isnan(entry->ic_speedup) || isnan(entry->cpi_speedup.value))
        return;
    const bool is_estimated =
        measurement_route(entry->command->measurement, COUNT_CYCLES) == ROUTE_CLOCK;
    section_answer(section,
                   "%s against A: a speedup of **%s** from the instruction count, times **%s** "
                   "from %s CPI.",
                   entry->label, number_rounded(entry->ic_speedup).text,
                   method_figure(section->report, entry->cpi_speedup),
                   is_estimated ? "the estimated" : "the");
    if (fmax(kernel_pct(baseline), kernel_pct(entry)) > notable_kernel_pct)
        section_warning(section,
                        "The kernel takes %.0f%% of A's CPU time and %.0f%% of %s's. Its "
                        "instructions are not counted, so %s.",
                        kernel_pct(baseline), kernel_pct(entry), entry->label,
                        is_estimated ? "that time shows as a higher CPI"
                                     : "the split leaves that time out");
}

/* Elapsed time over CPU time: threads lower it, and waiting raises it. */
static void tell_cpu_use(section_t *section, const raw_t *raw, const entry_t *baseline,
                         const entry_t *entry)
{
    const figure_t gain =
        series_speedup(series_product(raw, baseline->command->elapsed_s,
                                      measurement_series(entry->command->measurement, "cpu_s")),
                       series_product(raw, entry->command->elapsed_s,
                                      measurement_series(baseline->command->measurement, "cpu_s")));
    if (!figure_is_above(gain, notable_factor) && !figure_is_below(gain, 1.0 / notable_factor))
        return;
    section_answer(section,
                   "%s keeps %s CPUs busy and A %s, so %s is a factor of %s in its speedup.",
                   entry->label, number_rounded(ratio(entry->cpu_s, entry->time_s.value)).text,
                   number_rounded(ratio(baseline->cpu_s, baseline->time_s.value)).text,
                   "running in parallel, or waiting,", method_figure(section->report, gain));
}

static void tell_problems(section_t *section, const entry_t *entry)
{
    const json_t *const note = entry->command->note;
    const double simulation_s = json_get_number(note, "simulation_s");
    if (simulation_s > 0.0 && isnan(entry->command->measurement->counts.instructions))
        section_warning(section,
                        "%s was not counted: there are no hardware counters, and callgrind would "
                        "take about %.0f s. Give it less work, or raise `--count-limit`.",
                        entry->label, simulation_s);
    const char *part;
    json_t *problem;
    json_object_foreach (json_object_get(note, "problems"), part, problem) {
        if (json_is_string(problem))
            section_warning(section, "No %s for %s: %s", report_escape(section->report, part),
                            entry->label,
                            report_message(section->report, json_string_value(problem)));
    }
}

void compare_tell_counts(section_t *section, const comparison_t *comparison)
{
    const entry_t *const baseline = &comparison->entries[0];
    const entry_t *const end = baseline + comparison->count;
    table_t *const table = REPORT_VIEW(section->report, columns);
    const measurement_t *described = NULL;
    for (const entry_t *entry = baseline; entry < end; entry++) {
        const measurement_t *const measurement = entry->command->measurement;
        const counts_t *const counts = &measurement->counts;
        const bool is_counted = !isnan(counts->instructions);
        if (is_counted || (!described && measurement_wanted(measurement, COUNT_INSTRUCTIONS) &&
                           !json_object_get(entry->command->note, "simulation_s")))
            described = measurement;
        if (is_counted && speed_verdict_is_timed(entry->verdict))
            TABLE_ADD(table, counts_source(counts), TEXT(entry->label),
                      NUMBER(counts->instructions),
                      NUMBER(equation_cpi(counts->cycles, counts->instructions)),
                      NUMBER(percent(counts->l1_misses, counts->accesses)),
                      NUMBER(counts->mispredictions));
    }
    if (table_rows(table) > 0)
        section_table(section, table);
    for (const entry_t *entry = baseline; entry < end; entry++) {
        if (!speed_verdict_is_timed(entry->verdict))
            continue;
        if (entry != baseline) {
            tell_split(section, baseline, entry);
            tell_cpu_use(section, comparison->raw, baseline, entry);
        }
        tell_problems(section, entry);
    }
    if (described)
        method_counts(section, described);
}
