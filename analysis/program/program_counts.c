/* What a user's program executed: its mix, its misses, and its instructions beside its time. */
#include "analysis/metrics/formulas.h"
#include "analysis/program/program.h"

#define LEAST_SHARE_PCT 1.0
enum {
    EXAMINED_FUNCTIONS = 100,
    SHOWN_FUNCTIONS = 5,
    CONTRASTED_FUNCTIONS = 6, /* of each ranking */
};

/* Adds a row with callgrind's counts, and one with the counters', as far as they are there. */
static void add_totals(table_t *table, const program_t *program, source_t simulated)
{
    /* Counters predict every branch, where callgrind's model has only some. */
    counts_t hardware = program->measured->hardware;
    hardware.predictions = hardware.branches;
    if (program->callgrind) {
        table_row(table, simulated);
        TABLE_OFFER(table, PUT("function", "(all)"));
        table_offer_counts(table, &program->measured->simulated);
    }
    if (program->measured->has_hardware) {
        table_row(table, SOURCE_HARDWARE);
        TABLE_OFFER(table, PUT("function", "(all)"));
        table_offer_counts(table, &hardware);
    }
}

static const char *first_value(const table_t *table, const char *column)
{
    return phrase("%s", ROUNDED(table_number(table, 0, column)));
}

void program_present_mix(const program_t *program, section_t *section)
{
    const char *const problem = measurement_problem(program->measured, "perf");
    table_t *const table = report_add_table(section->report, "program_mix");
    add_totals(table, program, SOURCE_COUNTED);
    if (table_rows(table) == 0)
        return;
    section_table(section, table);
    SECTION_PLOT(section, table, "Memory operations and branches, of all instructions");
    if (program->measured->has_hardware)
        section_text(section,
                     "The counters (%s events) cover every process of the command in user mode, on "
                     "one CPU, and count a read-modify-write twice. What this CPU has no retired "
                     "event for is n/a, as are its FLOPs, which would take several more runs.",
                     program->measured->family);
    else
        section_warning(
            section, "Cycles and CPI are unknown: %s.",
            phrase_message(problem ? problem : measured_problem(program->raw, ROUTE_PERF)));
    if (program->callgrind && isnan(program->measured->simulated.branches))
        section_warning(section, "The counted branches and FLOPs are unknown, because objdump was "
                                 "not installed (`make setup` does that) or could "
                                 "not show the code that ran, as with a just-in-time compiler.");
    if (program->is_pg)
        section_text(section, "The program was built with `-pg`, so the counts include `mcount`.");
    section_headline(section, "%s instructions: %s%% memory, %s%% branches, %s%% unconditional.",
                     GROUPED(table_number(table, 0, "instructions")), first_value(table, "mem_pct"),
                     first_value(table, "branch_pct"), first_value(table, "uncond_pct"));
}

/* The function with most of `column`, among the rows from `first` on. */
static const char *worst_text(const table_t *table, size_t first, const char *column)
{
    size_t worst = first;
    for (size_t row = first; row < table_rows(table); row++)
        worst = table_number(table, row, column) > table_number(table, worst, column) ? row : worst;
    if (worst == table_rows(table))
        return "";
    const double share =
        percent(table_number(table, worst, column), table_number(table, 0, column));
    return phrase(", %s%% of them in %s", ROUNDED(share),
                  phrase_code(table_text(table, worst, "function")));
}

void program_present_misses(const program_t *program, section_t *section)
{
    table_t *const table = report_add_table(section->report, "program_misses");
    add_totals(table, program, SOURCE_SIMULATED);
    const size_t totals = table_rows(table);
    if (totals == 0)
        return;
    const callgrind_t *const callgrind = program->callgrind;
    EACH (const callgrind_function_t, function, callgrind ? callgrind->functions : NULL) {
        if (function_index == EXAMINED_FUNCTIONS)
            break;
        g_autofree char *name = callgrind_name(function);
        const counts_t counts = counts_of(callgrind, NULL, function);
        TABLE_ROW(table, SOURCE_SIMULATED, PUT("function", name));
        table_offer_counts(table, &counts);
    }
    const cache_geometry_t l1 = cache_geometry(program->raw->config, "d1");
    section_text(section,
                 "The simulated rows use a %zu KiB, %zu-way L1 and a %zu KiB last level with no "
                 "prefetcher, and a predictor far simpler than a real CPU's, over conditional and "
                 "indirect branches.%s",
                 l1.bytes / 1024, l1.ways, cache_geometry(program->raw->config, "ll").bytes / 1024,
                 program->measured->has_hardware
                     ? " The hardware row is of loads alone, and of all branches."
                     : "");
    section_rows(section, table, 0, totals + SHOWN_FUNCTIONS);
    const number_text_t misses = number_grouped(table_number(table, 0, "l1_misses"));
    const number_text_t wrong = number_grouped(table_number(table, 0, "mispredictions"));
    section_answer(section,
                   "**%s** data accesses miss L1%s. **%s** predicted branches go the other way%s. "
                   "Compare versions by these counts and not by their rates: vectors make fewer "
                   "accesses, and so raise the rate of the same misses.",
                   misses.text, worst_text(table, totals, "l1_misses"), wrong.text,
                   worst_text(table, totals, "mispredictions"));
    section_headline(section, "%s L1 misses (%s%%) and %s mispredictions (%s%%), %s.", misses.text,
                     first_value(table, "l1_miss_pct"), wrong.text,
                     first_value(table, "misprediction_pct"),
                     callgrind ? "simulated" : "by the counters");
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

static void add_contrast(table_t *table, const profile_t *profile, double clock_hz)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    const GPtrArray *const rankings[] = {profile->rows[BY_FUNCTION], profile->most_executed};
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++) {
        EACH (profile_row_t, row, rankings[i]) {
            const bool is_notable =
                row_index < CONTRASTED_FUNCTIONS && row->place.function->kind != FUNCTION_NONE &&
                fmax(row->self_pct.value, instructions_pct(profile, row)) >= LEAST_SHARE_PCT;
            if (!is_notable || !g_hash_table_add(shown, row))
                continue;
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
    }
}

/* It names no cause: a simulated miss may cost nothing, or hundreds of cycles. */
static const char *contrast_text(const profile_t *profile, double clock_hz)
{
    const profile_row_t *const slow = program_hottest(profile, NULL);
    if (!slow || profile->most_executed->len == 0)
        return "There is too little of either to compare.";
    const char *const hottest = phrase(
        "%s has %.1f%% of the time", phrase_code(slow->place.function->name), slow->self_pct.value);
    if (is_openmp_runtime(slow->place.function))
        return phrase("%s. That is OpenMP's threads spinning as they wait; they were told "
                      "to sleep instead for the count.",
                      hottest);
    if (isnan(slow->executed.instructions))
        return phrase("%s. It did not run under valgrind, where the C library may choose "
                      "other code.",
                      hottest);
    const profile_row_t *const busy = profile->most_executed->pdata[0];
    const char *const other =
        busy == slow ? ""
                     : phrase(" %s has most instructions, %.1f%%, and %.1f%% of the time.",
                              phrase_code(busy->place.function->name),
                              instructions_pct(profile, busy), busy->self_pct.value);
    return phrase("%s and %.1f%% of the instructions, at a CPI of about %.1f.%s", hottest,
                  instructions_pct(profile, slow), cpi_of(profile, slow, clock_hz), other);
}

void program_present_contrast(const program_t *program, section_t *section)
{
    const profile_t *const profile = program->sampled;
    const double clock_hz = program->clock_hz;
    section_headline(section, "%s", contrast_text(profile, clock_hz));
    section_answer(section, "%s", section->headline);
    add_contrast(section_add_table(section, "program_contrast"), profile, clock_hz);
    section_text(section,
                 "Misses and mispredictions are per 1,000 of the function's own instructions. CPI "
                 "is estimated: its CPU time, the kernel's part included, times a measured clock "
                 "rate of %s GHz, over its instructions, of which the kernel's are not counted.",
                 ROUNDED(clock_hz / 1e9));
}
