#include <math.h>

#include "analysis/core/builds.h"
#include "analysis/course/course_numbers.h"
#include "analysis/course/sections.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/equation_present.h"
#include "analysis/worksheet/mix_present.h"

static void explain_unknown(section_t *section, bool has_unknown)
{
    if (has_unknown)
        section_warning(section, "What the files do not hold is n/a. The first section lists the "
                                 "runs and columns that are missing; add them and import again.");
}

static mix_row_t mix_row(const import_t *import, build_t build, size_t workload)
{
    double numbers[FIELD_NUMBERS];
    for (field_t field = 0; field < FIELD_NUMBERS; field++)
        numbers[field] = runs_number(&import->runs, build, workload, COUNTERS_MIX, field);
    double inputs;
    double outputs;
    import_shape(import, workload, &inputs, &outputs);
    const double stated_bytes = numbers[FIELD_MODEL_BYTES];
    return (mix_row_t){
        .build = build,
        .dataset = workload_names[workload],
        .instructions = numbers[FIELD_INSTRUCTIONS],
        .mem_ops = numbers[FIELD_MEM_OPS],
        .branches = numbers[FIELD_BRANCHES],
        .uncond_branches = numbers[FIELD_UNCOND_BRANCHES],
        .model_bytes = isnan(stated_bytes) ? model_bytes(inputs, outputs) : stated_bytes,
        .training_inputs = numbers[FIELD_INPUTS],
        .source = SOURCE_IMPORTED,
    };
}

static void show_mix(const import_t *import)
{
    mix_row_t rows[2 * WORKLOAD_COUNT];
    size_t count = 0;
    bool has_unknown = false;
    for (const build_t *build = plain_builds; build < plain_builds + LEVEL_COUNT; build++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const mix_row_t row = mix_row(import, *build, w);
            has_unknown |=
                isnan(row.instructions + row.mem_ops + row.branches + row.uncond_branches);
            if (runs_has(&import->runs, *build, w))
                rows[count++] = row;
        }
    }
    if (count == 0) {
        const char *const needed = "`baseline-inst_mix.csv` or `optimized-inst_mix.csv`";
        import_show_gap(import, "W4", "Instruction mix", needed);
        import_show_gap(import, "W5", "Data processed", needed);
        return;
    }
    explain_unknown(mix_present_mix(import->report, rows, count), has_unknown);
    section_t *const section = mix_present_data(import->report, rows, count);
    section_text(section,
                 "Unless a file states it, the model size is 8 m n, with the %zu classes that "
                 "EMNIST has in the course's program.",
                 config_size(import->config, "import", "emnist_outputs"));
    explain_unknown(section, has_unknown);
}

static double pe_number(const runs_t *runs, build_t build, size_t workload, field_t field)
{
    return runs_number(runs, build, workload, COUNTERS_PE, field);
}

/* Totals may be compared only over the same work. */
static bool is_shared(const runs_t *runs, build_t build, build_t other, size_t workload)
{
    return runs_has(runs, build, workload) &&
           (!runs_has_build(runs, other) ||
            (runs_has(runs, other, workload) &&
             !course_numbers_differ(pe_number(runs, build, workload, FIELD_INPUTS),
                                    pe_number(runs, other, workload, FIELD_INPUTS))));
}

/* One build over the workloads that `other` also ran. Appends their names to `scope`. */
static equation_row_t total_of(const runs_t *runs, build_t build, build_t other, GString *scope)
{
    equation_row_t total = {.source = SOURCE_IMPORTED};
    double projected_s = 0.0;
    size_t count = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (!is_shared(runs, build, other, i))
            continue;
        const double cycles = pe_number(runs, build, i, FIELD_CYCLES);
        total.instructions += pe_number(runs, build, i, FIELD_INSTRUCTIONS);
        total.cycles += cycles;
        total.actual_s += pe_number(runs, build, i, FIELD_TIME_S);
        projected_s += equation_time_s(cycles, pe_number(runs, build, i, FIELD_CYCLE_TIME_S));
        g_string_append_printf(names, "%s%s", count++ ? ", " : "", workload_names[i]);
    }
    if (count < WORKLOAD_COUNT && runs_has_build(runs, build))
        g_string_append_printf(scope, " %s: %s.", build_names[build], count ? names->str : "none");
    if (count == 0)
        return (equation_row_t){NAN, NAN, NAN, NAN, .source = SOURCE_IMPORTED};
    total.cycle_time_s = ratio(projected_s, total.cycles);
    return total;
}

typedef section_t *presenter_t(report_t *report, const equation_row_t rows[BUILD_COUNT]);

/* `partners` pairs the builds that are compared; BUILD_COUNT leaves one out. */
static void show_totals(const import_t *import, const build_t partners[BUILD_COUNT],
                        presenter_t *presenter)
{
    equation_row_t rows[BUILD_COUNT];
    g_autoptr(GString) scope = g_string_new(NULL);
    bool has_unknown = false;
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        rows[build] = (equation_row_t){NAN, NAN, NAN, NAN, .source = SOURCE_IMPORTED};
        if (partners[build] == BUILD_COUNT)
            continue;
        rows[build] = total_of(&import->runs, build, partners[build], scope);
        has_unknown |= isnan(rows[build].instructions + rows[build].cycles + rows[build].actual_s);
        has_unknown |= presenter == equation_present && isnan(rows[build].cycle_time_s);
    }
    section_t *const section = presenter(import->report, rows);
    if (scope->len)
        section_warning(section,
                        "These totals cover only the workloads that the compared builds both "
                        "ran, on as many inputs.%s",
                        scope->str);
    explain_unknown(section, has_unknown);
}

void import_show_counts(const import_t *import)
{
    static const build_t across_levels[] = {BUILD_O3, BUILD_COUNT, BUILD_O0, BUILD_COUNT};
    static const build_t within_levels[] = {BUILD_O0_PG, BUILD_O0, BUILD_O3_PG, BUILD_O3};
    const runs_t *const runs = &import->runs;
    show_mix(import);
    if (runs_has_build(runs, BUILD_O0) || runs_has_build(runs, BUILD_O3)) {
        show_totals(import, across_levels, equation_present);
        show_totals(import, within_levels, equation_present_overhead);
        return;
    }
    import_show_gap(import, "W6", "The performance equation",
                    "`baseline-pe.csv` and `optimized-pe.csv`");
    import_show_gap(import, "W8", "The profiler's cost",
                    "`baseline-pe.csv` and `baseline-gprof-pe.csv`, or the same two at -O3");
}
