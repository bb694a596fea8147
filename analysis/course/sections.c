/* The sections of an import, but for the clock sweep. */
#include "analysis/course/import.h"

#include <math.h>

#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/worksheet.h"
#include "datasets/catalogue.h"

void import_show_gap(const import_t *import, const char *question, const char *title,
                     const char *needed)
{
    section_t *const section = report_section(import->report, question, title);
    section_headline(section, "Not in the files.");
    section_warning(section, "This needs %s. Add that to the folder and import again.", needed);
}

/* m and n of a workload in the course's program. */
static void import_shape(const import_t *import, size_t workload, double *inputs, double *outputs)
{
    const catalogue_entry_t *const entry = catalogue_find(workload_names[workload], NULL);
    *inputs = (double)entry->inputs;
    *outputs = g_str_equal(entry->name, "emnist")
                   ? config_number(import->config, "import", "emnist_outputs")
                   : (double)entry->outputs;
}

/* W1, W2, W7 and W9 */

/* Each level's profile of each workload, and last that of all together; NULL if not there. */
typedef const input_profile_t *profiles_t[LEVEL_UNKNOWN][WORKLOAD_COUNT + 1];

static void sort_profiles(const import_t *import, profiles_t profiles)
{
    EACH (const input_profile_t, input, import->inputs->profiles) {
        const file_hints_t hints = file_hints(input->file);
        if (hints.level == LEVEL_UNKNOWN)
            course_note(import->notes, NOTE_UNUSED, input->file,
                        "a profile does not state its build; start its name with baseline or "
                        "optimized");
        else if (profiles[hints.level][hints.workload])
            course_note(import->notes, NOTE_DUPLICATED, input->file,
                        "a second profile of the run in %s, which is used",
                        profiles[hints.level][hints.workload]->file);
        else
            profiles[hints.level][hints.workload] = input;
    }
}

static void show_shares(const import_t *import, profiles_t profiles)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    for (level_t level = 0; level < LEVEL_UNKNOWN; level++) {
        const guint before = runs->len;
        /* The workloads are in the profile of all, and must not count twice. */
        for (size_t i = profiles[level][WORKLOAD_COUNT] ? WORKLOAD_COUNT : 0; i <= WORKLOAD_COUNT;
             i++) {
            if (!profiles[level][i])
                continue;
            const gprof_run_t run = {build_names[build_of(level, true)],
                                     i < WORKLOAD_COUNT ? workload_names[i] : "all",
                                     profiles[level][i]->profile, NAN, NAN};
            g_array_append_val(runs, run);
        }
        if (runs->len == before)
            course_note(import->notes, NOTE_MISSING,
                        level == LEVEL_O0 ? "baseline.gprof" : "optimized.gprof",
                        "no profile of the %s build", build_names[build_of(level, true)]);
    }
    if (runs->len > 0) {
        profile_present(import->report, runs, import->config, SOURCE_IMPORTED);
        return;
    }
    import_show_gap(import, "W1", "Profile at -O0", "`baseline.gprof`");
    import_show_gap(import, "W7", "Profile at -O3", "`optimized.gprof`");
}

static const char *hottest_called(const input_profile_t *input)
{
    EACH (const gprof_function_t, row, input ? input->profile->functions : NULL) {
        if (row->calls > 0)
            return row->name;
    }
    return NULL;
}

/* One function's time a call, unless so few samples hit it that the time would be their period. */
static double sampled_time_s(const import_t *import, const input_profile_t *input, const char *name)
{
    const gprof_function_t *const row = input && name ? gprof_find(input->profile, name) : NULL;
    if (!row)
        return NAN;
    const size_t least = config_size(import->config, "import", "least_samples");
    if (gprof_samples(input->profile, row->self_s) >= (double)least)
        return ratio(row->self_s, row->calls);
    course_note(import->notes, NOTE_UNUSED, input->file,
                "fewer than %zu samples hit %.60s: too few to give its time a call", least, name);
    return NAN;
}

static bool can_compare(const scaling_point_t points[WORKLOAD_COUNT])
{
    size_t known = 0;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        known += points[i].time_per_call_s > 0;
    return points[0].time_per_call_s > 0 && known >= 2;
}

static void show_scaling(const import_t *import, const input_profile_t *const *profiles)
{
    const input_profile_t *const whole = profiles[WORKLOAD_COUNT];
    const char *const function = hottest_called(whole ? whole : profiles[0]);
    scaling_point_t points[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        points[i] =
            (scaling_point_t){function, workload_names[i], .calls = NAN,
                              .time_per_call_s = sampled_time_s(import, profiles[i], function)};
        import_shape(import, i, &points[i].inputs, &points[i].outputs);
    }
    const bool is_sampled = can_compare(points);
    const runs_t *const runs = &import->runs;
    const build_t build = runs_has_build(runs, BUILD_O3) ? BUILD_O3 : BUILD_O3_PG;
    for (size_t i = 0; i < WORKLOAD_COUNT && !is_sampled; i++) {
        points[i].function = "training step";
        points[i].time_per_call_s = ratio(runs_number(runs, build, i, COUNTERS_PE, FIELD_TIME_S),
                                          runs_number(runs, build, i, COUNTERS_PE, FIELD_INPUTS));
    }
    if (!can_compare(points)) {
        import_show_gap(import, "W9", "O(mn)",
                        "-O3 runs of mnist and another workload, in `optimized-pe.csv` or as "
                        "profiles such as `optimized-mnist.gprof`");
        return;
    }
    section_t *const section =
        scaling_present(import->report, points, WORKLOAD_COUNT, import->config, SOURCE_IMPORTED)
            .section;
    if (!is_sampled)
        section_warning(section,
                        "The files do not time one function on each workload, so this is the "
                        "whole training step: the %s build's run time over its training inputs. "
                        "Profiles such as `optimized-mnist.gprof` would give the hottest function.",
                        build_names[build]);
}

static void import_show_profiles(const import_t *import)
{
    profiles_t profiles = {0};
    sort_profiles(import, profiles);
    show_shares(import, profiles);
    show_scaling(import, profiles[LEVEL_O3]);
}

/* W4, W5, W6 and W8 */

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

static void import_show_counts(const import_t *import)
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

/* The files themselves */

static void sort_tables(import_t *import)
{
    EACH (course_table_t, table, import->inputs->tables) {
        EACH (course_row_t, row, table->rows)
            row_complete(row, import->notes);
        if (table_is_sweep(table))
            g_ptr_array_add(import->sweeps, table);
        else
            runs_add(&import->runs, table, import->notes);
    }
    runs_note_gaps(&import->runs, import->notes);
}

static void show_notes(section_t *section, const course_notes_t *notes)
{
    table_t *const table = report_add_table(section->report, IMPORT_NOTES_TABLE);
    for (note_kind_t kind = 0; kind < NOTE_KINDS; kind++) {
        const size_t count = notes->counts[kind];
        for (size_t i = 0; i < MIN(count, NOTE_LIMIT); i++)
            TABLE_ROW(table, SOURCE_IMPORTED, PUT("kind", note_kind_names[kind]),
                      PUT("file", notes->notes[kind][i].file),
                      PUT("note", notes->notes[kind][i].text));
        if (count > NOTE_LIMIT)
            TABLE_ROW(
                table, SOURCE_IMPORTED, PUT("kind", note_kind_names[kind]),
                PUT("note", report_format(section->report, "and %zu more", count - NOTE_LIMIT)));
    }
    section_headline(section, "Notes: %zu contradictory, %zu duplicated, %zu missing.",
                     notes->counts[NOTE_CONTRADICTORY], notes->counts[NOTE_DUPLICATED],
                     notes->counts[NOTE_MISSING]);
    section_text(section, "Nothing here was measured by this program. The numbers come from the "
                          "files in `raw/imported/files/`, which do not say what machine or data "
                          "they are from.");
    if (table_rows(table) > 0)
        section_table(section, table);
}

static void add_runs(table_t *table, const runs_t *runs, build_t build, size_t counters)
{
    for (size_t workload = 0; workload < WORKLOAD_COUNT; workload++) {
        const course_row_t *const row = runs->rows[build][workload][counters];
        if (!row)
            continue;
        const double *const numbers = row->numbers;
        TABLE_ROW(table, SOURCE_IMPORTED, PUT("build", build_names[build]),
                  PUT("dataset", workload_names[workload]), PUT("file", row->file),
                  PUT("line", row->line), PUT("training_inputs_count", numbers[FIELD_INPUTS]),
                  PUT("time_s", numbers[FIELD_TIME_S]),
                  PUT("instructions", numbers[FIELD_INSTRUCTIONS]),
                  PUT("cycles", numbers[FIELD_CYCLES]), PUT("mem_ops", numbers[FIELD_MEM_OPS]),
                  PUT("branches", numbers[FIELD_BRANCHES]),
                  PUT("uncond_branches", numbers[FIELD_UNCOND_BRANCHES]),
                  PUT("energy_j", numbers[FIELD_ENERGY_J]));
    }
}

static void show_runs(section_t *section, const runs_t *runs)
{
    table_t *const table = report_add_table(section->report, "import_runs");
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        for (size_t counters = 0; counters < COUNTERS_COUNT; counters++)
            add_runs(table, runs, build, counters);
    }
    if (table_rows(table) == 0)
        return;
    section_text(section, "The runs that were read:");
    section_table(section, table);
}

void import_show(report_t *report, const config_t *config, inputs_t *inputs)
{
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
    import_t import = {report, config, inputs, &inputs->notes, .sweeps = sweeps};
    sort_tables(&import);
    import_show_profiles(&import);
    import_show_counts(&import);
    import_show_sweeps(&import);
    section_t *const section = report_section(report, "", "Imported files");
    show_notes(section, &inputs->notes);
    show_runs(section, &import.runs);
}
