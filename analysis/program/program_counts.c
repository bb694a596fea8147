/* The user's program's instruction mix, and its cache and branch behaviour: a row for each route.
 */
#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"
#include "analysis/studies/calls_present.h"

enum {
    EXAMINED_FUNCTIONS = 100,
    SHOWN_FUNCTIONS = 5
};

static const column_t mix_columns[] = {
    {"instructions", "Instructions", SHOW_COUNT},
    {"mem_ops", "", SHOW_NEVER},
    {"branches", "", SHOW_NEVER},
    {"uncond_branches", "", SHOW_NEVER},
    {"mem_pct", "Memory (%)", SHOW_NUMBER},
    {"branch_pct", "Branches (%)", SHOW_NUMBER},
    {"uncond_pct", "Unconditional (%)", SHOW_NUMBER},
    {"flops", "FLOPs", SHOW_COUNT},
    {"cycles", "Cycles", SHOW_COUNT},
    {"cpi", "CPI", SHOW_NUMBER},
};

static const column_t miss_columns[] = {
    {"function", "Function", SHOW_CODE},
    {"accesses", "Data accesses", SHOW_COUNT},
    {"l1_misses", "L1 misses", SHOW_COUNT},
    {"l1_miss_pct", "L1 (%)", SHOW_NUMBER},
    {"ll_misses", "Last-level misses", SHOW_COUNT},
    {"predictions", "Predicted branches", SHOW_COUNT},
    {"mispredictions", "Mispredicted", SHOW_COUNT},
    {"misprediction_pct", "Mispredicted (%)", SHOW_NUMBER},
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
    TABLE_ADD(table, source, NUMBER(counts.instructions), NUMBER(counts.mem_ops),
              NUMBER(counts.branches), NUMBER(counts.uncond_branches),
              NUMBER(percent(counts.mem_ops, counts.instructions)),
              NUMBER(percent(counts.branches, counts.instructions)),
              NUMBER(percent(counts.uncond_branches, counts.instructions)), NUMBER(counts.flops),
              NUMBER(cycles), NUMBER(equation_cpi(cycles, counts.instructions)));
}

static void add_misses(table_t *table, source_t source, const char *function, counts_t counts)
{
    TABLE_ADD(table, source, TEXT(function), NUMBER(counts.accesses), NUMBER(counts.l1_misses),
              NUMBER(percent(counts.l1_misses, counts.accesses)), NUMBER(counts.ll_misses),
              NUMBER(counts.predictions), NUMBER(counts.mispredictions),
              NUMBER(percent(counts.mispredictions, counts.predictions)));
}

static number_text_t first_value(const table_t *table, const char *column)
{
    return number_rounded(table_number(table, 0, column));
}

static void present_mix(const program_t *program, const measurement_t *hardware, report_t *report)
{
    section_t *const section = report_section(report, "P5", "Instruction mix of your program");
    table_t *const table = REPORT_TABLE(report, PROGRAM_PREFIX "mix", mix_columns);
    if (program_run_is_usable(program, "callgrind", section) && program->measured->callgrind)
        add_mix(table, SOURCE_COUNTED, program->measured->simulated, NAN);
    if (hardware)
        add_mix(table, SOURCE_HARDWARE, from_hardware(hardware), hardware->hardware.cycles);
    if (table_rows(table) == 0)
        return;
    section_table(section, table);
    section_plot(section,
                 (plot_t){.name = PROGRAM_PREFIX "mix",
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
            report_message(report, json_get_text(program_run(program, "perf"), "problem")));
    if (program->measured->callgrind && isnan(program->measured->simulated.branches))
        section_warning(section, "The counted branches and FLOPs are unknown, because objdump was "
                                 "not installed (`make setup` does that) or could "
                                 "not show the code that ran, as with a just-in-time compiler.");
    if (program_is(program, "is_pg"))
        section_text(section, "The program was built with `-pg`, so the counts include `mcount`.");
    section_headline(section, "%s instructions: %s%% memory, %s%% branches, %s%% unconditional.",
                     number_grouped(table_number(table, 0, "instructions")).text,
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

static void present_misses(const program_t *program, const measurement_t *hardware,
                           report_t *report)
{
    section_t *const section = report_section(report, "P7", "Caches and branches of your program");
    table_t *const table = REPORT_TABLE(report, PROGRAM_PREFIX "misses", miss_columns);
    const measurement_t *const counted =
        program_run_is_usable(program, "callgrind", section) && program->measured->callgrind
            ? program->measured
            : NULL;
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
        add_misses(table, SOURCE_SIMULATED, calls_function_name(report, function),
                   counts_of(counted->callgrind, NULL, function));
    }
    const cache_geometry_t l1 = cache_geometry(program->raw->config, "d1");
    section_text(section,
                 "The simulated rows use a %zu KiB, %zu-way L1 and a %zu KiB last level with no "
                 "prefetcher, and a predictor far simpler than a real CPU's, over conditional and "
                 "indirect branches.%s",
                 l1.bytes / 1024, l1.ways, cache_geometry(program->raw->config, "ll").bytes / 1024,
                 hardware ? " The hardware row is of loads alone, and of all branches." : "");
    section_rows(section, table, 0, MIN(table_rows(table), totals + SHOWN_FUNCTIONS));
    section_answer(section,
                   "**%s%%** of the data accesses miss L1%s. **%s%%** of the predicted branches go "
                   "the other way%s.",
                   first_value(table, "l1_miss_pct").text,
                   worst_text(report, table, totals, "l1_misses"),
                   first_value(table, "misprediction_pct").text,
                   worst_text(report, table, totals, "mispredictions"));
    section_headline(section, "%s%% L1 misses and %s%% mispredictions (%s).",
                     first_value(table, "l1_miss_pct").text,
                     first_value(table, "misprediction_pct").text,
                     source_name(counted ? SOURCE_SIMULATED : SOURCE_HARDWARE));
}

void program_present_counts(const program_t *program, report_t *report)
{
    const measurement_t *const hardware =
        program->measured->has_hardware ? program->measured : NULL;
    present_mix(program, hardware, report);
    present_misses(program, hardware, report);
}
