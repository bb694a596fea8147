/* What a user's program executed: its mix, its misses, and its instructions beside its time. */
#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"

#define LEAST_SHARE_PCT 1.0
enum {
    EXAMINED_FUNCTIONS = 100,
    SHOWN_FUNCTIONS = 5,
    CONTRASTED_FUNCTIONS = 6, /* of each ranking */
};

/* Counters predict every branch, where callgrind's model has only some. */
static counts_t from_hardware(const measurement_t *measured)
{
    counts_t counts = measured->hardware;
    counts.predictions = counts.branches;
    return counts;
}

static void add_mix(table_t *table, source_t source, counts_t counts, double cycles)
{
    TABLE_ROW(table, source, PUT("instructions", counts.instructions),
              PUT("mem_ops", counts.mem_ops), PUT("branches", counts.branches),
              PUT("uncond_branches", counts.uncond_branches),
              PUT("mem_pct", percent(counts.mem_ops, counts.instructions)),
              PUT("branch_pct", percent(counts.branches, counts.instructions)),
              PUT("uncond_pct", percent(counts.uncond_branches, counts.instructions)),
              PUT("flops", counts.flops), PUT("cycles", cycles),
              PUT("cpi", equation_cpi(cycles, counts.instructions)));
}

static void add_misses(table_t *table, source_t source, const char *function, counts_t counts)
{
    TABLE_ROW(table, source, PUT("function", function), PUT("accesses", counts.accesses),
              PUT("l1_misses", counts.l1_misses),
              PUT("l1_miss_pct", percent(counts.l1_misses, counts.accesses)),
              PUT("ll_misses", counts.ll_misses), PUT("predictions", counts.predictions),
              PUT("mispredictions", counts.mispredictions),
              PUT("misprediction_pct", percent(counts.mispredictions, counts.predictions)));
}

static const measurement_t *hardware_of(const program_t *program)
{
    return program->measured->has_hardware ? program->measured : NULL;
}

static number_text_t first_value(const table_t *table, const char *column)
{
    return number_rounded(table_number(table, 0, column));
}

void program_present_mix(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    const measurement_t *const hardware = hardware_of(program);
    const char *const problem = measurement_problem(program->measured, "perf");
    table_t *const table = report_add_table(report, "program_mix");
    if (program->measured->callgrind)
        add_mix(table, SOURCE_COUNTED, program->measured->simulated, NAN);
    if (hardware)
        add_mix(table, SOURCE_HARDWARE, from_hardware(hardware), hardware->hardware.cycles);
    if (table_rows(table) == 0)
        return;
    section_table(section, table);
    section_plot(section,
                 (plot_t){.name = "program_mix",
                          .table = table,
                          .caption = "Memory operations and branches, of all instructions"});
    if (hardware)
        section_text(section,
                     "The counters (%s events) cover every process of the command in user mode, on "
                     "one CPU, and count a read-modify-write twice. What this CPU has no retired "
                     "event for is n/a, as are its FLOPs, which would take several more runs.",
                     hardware->family);
    else
        section_warning(
            section, "Cycles and CPI are unknown: %s.",
            report_message(report, problem ? problem : measured_problem(program->raw, ROUTE_PERF)));
    if (program->measured->callgrind && isnan(program->measured->simulated.branches))
        section_warning(section, "The counted branches and FLOPs are unknown, because objdump was "
                                 "not installed (`make setup` does that) or could "
                                 "not show the code that ran, as with a just-in-time compiler.");
    if (program_is(program, "is_pg"))
        section_text(section, "The program was built with `-pg`, so the counts include `mcount`.");
    section_headline(section, "%s instructions: %s%% memory, %s%% branches, %s%% unconditional.",
                     GROUPED(table_number(table, 0, "instructions")),
                     first_value(table, "mem_pct").text, first_value(table, "branch_pct").text,
                     first_value(table, "uncond_pct").text);
}

/* The function with most of `column`, among the rows from `first` on. */
static const char *worst_text(report_t *report, const table_t *table, size_t first,
                              const char *column)
{
    size_t worst = first;
    for (size_t row = first; row < table_rows(table); row++)
        worst = table_number(table, row, column) > table_number(table, worst, column) ? row : worst;
    if (worst == table_rows(table))
        return "";
    return report_format(
        report, ", %s%% of them in %s",
        number_rounded(percent(table_number(table, worst, column), table_number(table, 0, column)))
            .text,
        report_code(report, table_text(table, worst, "function")));
}

void program_present_misses(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    const measurement_t *const hardware = hardware_of(program);
    table_t *const table = report_add_table(report, "program_misses");
    const measurement_t *const counted = program->measured->callgrind ? program->measured : NULL;
    if (counted)
        add_misses(table, SOURCE_SIMULATED, "(all)", counted->simulated);
    if (hardware)
        add_misses(table, SOURCE_HARDWARE, "(all)", from_hardware(hardware));
    const size_t totals = table_rows(table);
    if (totals == 0)
        return;
    for (guint i = 0; counted && i < MIN(counted->callgrind->functions->len, EXAMINED_FUNCTIONS);
         i++) {
        const callgrind_function_t *const function = counted->callgrind->functions->pdata[i];
        g_autofree char *name = callgrind_name(function);
        add_misses(table, SOURCE_SIMULATED, name, counts_of(counted->callgrind, NULL, function));
    }
    const cache_geometry_t l1 = cache_geometry(program->raw->config, "d1");
    section_text(section,
                 "The simulated rows use a %zu KiB, %zu-way L1 and a %zu KiB last level with no "
                 "prefetcher, and a predictor far simpler than a real CPU's, over conditional and "
                 "indirect branches.%s",
                 l1.bytes / 1024, l1.ways, cache_geometry(program->raw->config, "ll").bytes / 1024,
                 hardware ? " The hardware row is of loads alone, and of all branches." : "");
    section_rows(section, table, 0, MIN(table_rows(table), totals + SHOWN_FUNCTIONS));
    const number_text_t misses = number_grouped(table_number(table, 0, "l1_misses"));
    const number_text_t wrong = number_grouped(table_number(table, 0, "mispredictions"));
    section_answer(section,
                   "**%s** data accesses miss L1%s. **%s** predicted branches go the other way%s. "
                   "Compare versions by these counts and not by their rates: vectors make fewer "
                   "accesses, and so raise the rate of the same misses.",
                   misses.text, worst_text(report, table, totals, "l1_misses"), wrong.text,
                   worst_text(report, table, totals, "mispredictions"));
    section_headline(section, "%s L1 misses (%s%%) and %s mispredictions (%s%%), %s.", misses.text,
                     first_value(table, "l1_miss_pct").text, wrong.text,
                     first_value(table, "misprediction_pct").text,
                     counted ? "simulated" : "by the counters");
}

static double instructions_pct(const profile_t *profile, const profile_row_t *row)
{
    return percent(row->executed.instructions, profile->executed.instructions);
}

static double cpi_of(const profile_t *profile, const profile_row_t *row, double clock_hz)
{
    const double cycles = ratio(row->self, profile->runs) * clock_hz;
    return row->self > 0.0 ? equation_cpi(cycles, row->executed.instructions) : NAN;
}

static table_t *contrast_table(report_t *report, const profile_t *profile, double clock_hz)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    const GPtrArray *const rankings[] = {profile->rows[BY_FUNCTION], profile->most_executed};
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++) {
        EACH (profile_row_t, row, rankings[i]) {
            if (row_index < CONTRASTED_FUNCTIONS && row->place.function->kind != FUNCTION_NONE &&
                fmax(row->self_pct.value, instructions_pct(profile, row)) >= LEAST_SHARE_PCT &&
                !g_ptr_array_find(rows, row, NULL))
                g_ptr_array_add(rows, row);
        }
    }
    table_t *const table = report_add_table(report, "program_contrast");
    EACH (const profile_row_t, row, rows) {
        const executed_t own = row->executed;
        TABLE_ROW(
            table, SOURCE_SAMPLED | SOURCE_COUNTED | SOURCE_SIMULATED | SOURCE_ESTIMATED,
            PUT("function", row->place.function->name), PUT("time_pct", row->self_pct),
            PUT("instructions_pct", instructions_pct(profile, row)),
            PUT("cpi", cpi_of(profile, row, clock_hz)),
            PUT("l1_misses_per_1000", 1000 * ratio(own.l1_misses, own.instructions)),
            PUT("ll_misses_per_1000", 1000 * ratio(own.ll_misses, own.instructions)),
            PUT("mispredictions_per_1000", 1000 * ratio(own.mispredictions, own.instructions)));
    }
    return table;
}

/* It names no cause: a simulated miss may cost nothing, or hundreds of cycles. */
static const char *contrast_text(report_t *report, const profile_t *profile, double clock_hz)
{
    const profile_row_t *const slow = program_hottest(profile, NULL);
    if (!slow || profile->most_executed->len == 0)
        return "There is too little of either to compare.";
    const char *const hottest =
        report_format(report, "%s has %.1f%% of the time",
                      report_code(report, slow->place.function->name), slow->self_pct.value);
    if (is_openmp_runtime(slow->place.function))
        return report_format(report,
                             "%s. That is OpenMP's threads spinning as they wait; they were told "
                             "to sleep instead for the count.",
                             hottest);
    if (isnan(slow->executed.instructions))
        return report_format(report,
                             "%s. It did not run under valgrind, where the C library may choose "
                             "other code.",
                             hottest);
    const profile_row_t *const busy = profile->most_executed->pdata[0];
    const char *const other =
        busy == slow
            ? ""
            : report_format(report, " %s has most instructions, %.1f%%, and %.1f%% of the time.",
                            report_code(report, busy->place.function->name),
                            instructions_pct(profile, busy), busy->self_pct.value);
    return report_format(report, "%s and %.1f%% of the instructions, at a CPI of about %.1f.%s",
                         hottest, instructions_pct(profile, slow), cpi_of(profile, slow, clock_hz),
                         other);
}

void program_present_contrast(const program_t *program, section_t *section)
{
    const profile_t *const profile = program->sampled;
    const double clock_hz = program->clock_hz;
    section_headline(section, "%s", contrast_text(section->report, profile, clock_hz));
    section_answer(section, "%s", section->headline);
    section_table(section, contrast_table(section->report, profile, clock_hz));
    section_text(section,
                 "Misses and mispredictions are per 1,000 of the function's own instructions. CPI "
                 "is estimated: its CPU time, the kernel's part included, times a measured clock "
                 "rate of %s GHz, over its instructions, of which the kernel's are not counted.",
                 ROUNDED(clock_hz / 1e9));
}
