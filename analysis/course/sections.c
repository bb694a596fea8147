/* The sections of an import, but for the clock sweep. */
#include "analysis/course/import.h"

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

static bool has_run(const import_t *import, build_t build, size_t workload)
{
    return import->runs[build][workload][COUNTERS_PE] ||
           import->runs[build][workload][COUNTERS_MIX];
}

static bool has_build(const import_t *import, build_t build)
{
    bool has_any = false;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        has_any |= has_run(import, build, i);
    return has_any;
}

/* Each number is from the run with those counters, else from the other; NAN if neither has it. */
static course_row_t run_of(const import_t *import, build_t build, size_t workload,
                           counters_t counters)
{
    const course_row_t *const best = import->runs[build][workload][counters];
    const course_row_t *const other = import->runs[build][workload][!counters];
    const bool is_same_work =
        other &&
        !(best && course_numbers_differ(best->numbers[FIELD_INPUTS], other->numbers[FIELD_INPUTS]));
    course_row_t run = {0};
    for (field_t field = 0; field < FIELD_NUMBERS; field++) {
        run.numbers[field] = best ? best->numbers[field] : NAN;
        if (isnan(run.numbers[field]) && is_same_work)
            run.numbers[field] = other->numbers[field];
    }
    return run;
}

/* W1, W2, W7 and W9 */

/* Each level's profile of each workload, and last that of all together; NULL if not there. */
typedef const course_profile_t *profiles_t[LEVEL_UNKNOWN][WORKLOAD_COUNT + 1];

static void sort_profiles(import_t *import, profiles_t profiles)
{
    EACH (const course_profile_t, input, import->profiles) {
        const file_hints_t hints = file_hints(input->file);
        if (hints.level == LEVEL_UNKNOWN)
            course_note(import, NOTE_UNUSED, input->file,
                        "a profile does not state its build; start its name with baseline or "
                        "optimized");
        else if (profiles[hints.level][hints.workload])
            course_note(import, NOTE_DUPLICATED, input->file,
                        "a second profile of the run in %s, which is used",
                        profiles[hints.level][hints.workload]->file);
        else
            profiles[hints.level][hints.workload] = input;
    }
}

static void show_shares(import_t *import, profiles_t profiles)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    for (level_t level = 0; level < LEVEL_UNKNOWN; level++) {
        const char *const build = build_names[profiled_builds[level]];
        const guint before = runs->len;
        /* The workloads are in the profile of all, and must not count twice. */
        for (size_t i = profiles[level][WORKLOAD_COUNT] ? WORKLOAD_COUNT : 0; i <= WORKLOAD_COUNT;
             i++) {
            if (profiles[level][i])
                APPEND(runs, gprof_run_t, build, i < WORKLOAD_COUNT ? workload_names[i] : "all",
                       profiles[level][i]->profile, NAN, NAN);
        }
        if (runs->len == before)
            course_note(import, NOTE_MISSING,
                        level == LEVEL_O0 ? "baseline.gprof" : "optimized.gprof",
                        "no profile of the %s build", build);
    }
    if (runs->len > 0) {
        profile_present(import->report, runs, import->config, SOURCE_IMPORTED);
        return;
    }
    import_show_gap(import, "W1", "Profile at -O0", "`baseline.gprof`");
    import_show_gap(import, "W7", "Profile at -O3", "`optimized.gprof`");
}

static const char *hottest_called(const course_profile_t *input)
{
    EACH (const gprof_function_t, row, input ? input->profile->functions : NULL) {
        if (row->calls > 0)
            return row->name;
    }
    return NULL;
}

/* One function's time a call, unless so few samples hit it that the time would be their period. */
static double sampled_time_s(import_t *import, const course_profile_t *input, const char *name)
{
    const gprof_function_t *const row = input && name ? gprof_find(input->profile, name) : NULL;
    if (!row)
        return NAN;
    const size_t least = config_size(import->config, "import", "least_samples");
    if (gprof_samples(input->profile, row->self_s) >= (double)least)
        return ratio(row->self_s, row->calls);
    course_note(import, NOTE_UNUSED, input->file,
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

static void show_scaling(import_t *import, const course_profile_t *const *profiles)
{
    const course_profile_t *const whole = profiles[WORKLOAD_COUNT];
    const char *const function = hottest_called(whole ? whole : profiles[0]);
    scaling_point_t points[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        points[i] =
            (scaling_point_t){function, workload_names[i], .calls = NAN,
                              .time_per_call_s = sampled_time_s(import, profiles[i], function)};
        import_shape(import, i, &points[i].inputs, &points[i].outputs);
    }
    const bool is_sampled = can_compare(points);
    const build_t build = has_build(import, BUILD_O3) ? BUILD_O3 : BUILD_O3_PG;
    for (size_t i = 0; i < WORKLOAD_COUNT && !is_sampled; i++) {
        const course_row_t run = run_of(import, build, i, COUNTERS_PE);
        points[i].function = "training step";
        points[i].time_per_call_s = ratio(run.numbers[FIELD_TIME_S], run.numbers[FIELD_INPUTS]);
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

/* W4, W5, W6 and W8 */

static void explain_unknown(section_t *section, bool has_unknown)
{
    if (has_unknown)
        section_warning(section, "What the files do not hold is n/a. The first section lists the "
                                 "runs and columns that are missing; add them and import again.");
}

static mix_row_t mix_row(const import_t *import, build_t build, size_t workload)
{
    const course_row_t run = run_of(import, build, workload, COUNTERS_MIX);
    double inputs;
    double outputs;
    import_shape(import, workload, &inputs, &outputs);
    const double stated_bytes = run.numbers[FIELD_MODEL_BYTES];
    return (mix_row_t){
        .build = build,
        .dataset = workload_names[workload],
        .instructions = run.numbers[FIELD_INSTRUCTIONS],
        .mem_ops = run.numbers[FIELD_MEM_OPS],
        .branches = run.numbers[FIELD_BRANCHES],
        .uncond_branches = run.numbers[FIELD_UNCOND_BRANCHES],
        .model_bytes = isnan(stated_bytes) ? model_bytes(inputs, outputs) : stated_bytes,
        .training_inputs = run.numbers[FIELD_INPUTS],
        .source = SOURCE_IMPORTED,
    };
}

static void show_mix(const import_t *import)
{
    mix_row_t rows[2 * WORKLOAD_COUNT];
    size_t count = 0;
    bool has_unknown = false;
    EACH (const build_t, build, ROWS(plain_builds)) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            const mix_row_t row = mix_row(import, *build, w);
            has_unknown |=
                isnan(row.instructions + row.mem_ops + row.branches + row.uncond_branches);
            if (has_run(import, *build, w))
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

static const equation_row_t no_total = {NAN, NAN, NAN, NAN, .source = SOURCE_IMPORTED};

/*
 * One build over the workloads that `other` also ran, as totals may be compared only over the same
 * work. Appends their names to `scope`, unless that is all of them.
 */
static equation_row_t total_of(const import_t *import, build_t build, build_t other, GString *scope)
{
    equation_row_t total = {.source = SOURCE_IMPORTED};
    double projected_s = 0.0;
    size_t count = 0;
    GString *const names = arena_string(import->arena);
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        const course_row_t run = run_of(import, build, i, COUNTERS_PE);
        const double *const numbers = run.numbers;
        const double other_inputs = run_of(import, other, i, COUNTERS_PE).numbers[FIELD_INPUTS];
        if (!has_run(import, build, i) ||
            (has_build(import, other) && !has_run(import, other, i)) ||
            course_numbers_differ(numbers[FIELD_INPUTS], other_inputs))
            continue;
        total.instructions += numbers[FIELD_INSTRUCTIONS];
        total.cycles += numbers[FIELD_CYCLES];
        total.actual_s += numbers[FIELD_TIME_S];
        projected_s += equation_time_s(numbers[FIELD_CYCLES], numbers[FIELD_CYCLE_TIME_S]);
        list_append(names, ", ", "%s", workload_names[i]);
        count++;
    }
    if (count < WORKLOAD_COUNT && has_build(import, build))
        g_string_append_printf(scope, " %s: %s.", build_names[build], count ? names->str : "none");
    total.cycle_time_s = ratio(projected_s, total.cycles);
    return count ? total : no_total;
}

/* W6 compares the two plain builds, and W8 each with its -pg build. */
static void show_totals(const import_t *import, bool is_overhead)
{
    static const build_t across_levels[] = {BUILD_O3, BUILD_O3_PG, BUILD_O0, BUILD_O0_PG};
    static const build_t within_levels[] = {BUILD_O0_PG, BUILD_O0, BUILD_O3_PG, BUILD_O3};
    equation_row_t rows[BUILD_COUNT] = {no_total, no_total, no_total, no_total};
    GString *const scope = arena_string(import->arena);
    bool has_unknown = false;
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        if (!is_overhead && build_is_profiled(build))
            continue;
        rows[build] = total_of(import, build,
                               is_overhead ? within_levels[build] : across_levels[build], scope);
        has_unknown |= isnan(rows[build].instructions + rows[build].cycles + rows[build].actual_s);
        has_unknown |= !is_overhead && isnan(rows[build].cycle_time_s);
    }
    section_t *const section = is_overhead ? equation_present_overhead(import->report, rows)
                                           : equation_present(import->report, rows);
    if (scope->len)
        section_warning(section,
                        "These totals cover only the workloads that the compared builds both "
                        "ran, on as many inputs.%s",
                        scope->str);
    explain_unknown(section, has_unknown);
}

static void show_equation(const import_t *import)
{
    if (has_build(import, BUILD_O0) || has_build(import, BUILD_O3)) {
        show_totals(import, false);
        show_totals(import, true);
        return;
    }
    import_show_gap(import, "W6", "The performance equation",
                    "`baseline-pe.csv` and `optimized-pe.csv`");
    import_show_gap(import, "W8", "The profiler's cost",
                    "`baseline-pe.csv` and `baseline-gprof-pe.csv`, or the same two at -O3");
}

/* The files themselves */

static void show_notes(const import_t *import, section_t *section)
{
    static const char *const kinds[NOTE_KINDS] = {"contradictory", "duplicated", "missing",
                                                  "assumed", "unused"};
    const size_t *const counts = import->note_counts;
    table_t *const table = report_add_table(import->report, IMPORT_NOTES_TABLE);
    for (note_kind_t kind = 0; kind < NOTE_KINDS; kind++) {
        EACH (const course_note_t, note,
              FIRST_ROWS(import->notes[kind], MIN(counts[kind], NOTE_LIMIT)))
            TABLE_ROW(table, SOURCE_IMPORTED, PUT("kind", kinds[kind]), PUT("file", note->file),
                      PUT("note", note->text));
        if (counts[kind] > NOTE_LIMIT)
            TABLE_ROW(table, SOURCE_IMPORTED, PUT("kind", kinds[kind]),
                      PUT("note", phrase("and %zu more", counts[kind] - NOTE_LIMIT)));
    }
    section_headline(section, "Notes: %zu contradictory, %zu duplicated, %zu missing.",
                     counts[NOTE_CONTRADICTORY], counts[NOTE_DUPLICATED], counts[NOTE_MISSING]);
    section_text(section, "Nothing here was measured by this program. The numbers come from the "
                          "files in `raw/imported/files/`, which do not say what machine or data "
                          "they are from.");
    if (table_rows(table) > 0)
        section_table(section, table);
}

static void add_runs(table_t *table, const import_t *import, build_t build, size_t counters)
{
    for (size_t workload = 0; workload < WORKLOAD_COUNT; workload++) {
        const course_row_t *const row = import->runs[build][workload][counters];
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

static void show_runs(const import_t *import, section_t *section)
{
    table_t *const table = report_add_table(section->report, "import_runs");
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        for (size_t counters = 0; counters < COUNTERS_COUNT; counters++)
            add_runs(table, import, build, counters);
    }
    if (table_rows(table) == 0)
        return;
    section_text(section, "The runs that were read:");
    section_table(section, table);
}

void import_show(import_t *import, report_t *report, const config_t *config)
{
    import->report = report;
    import->config = config;
    GPtrArray *const sweeps = arena_pointers(import->arena);
    EACH (course_table_t, table, import->tables) {
        EACH (course_row_t, row, table->rows)
            row_complete(import, row);
        if (table_is_sweep(table))
            g_ptr_array_add(sweeps, table);
        else
            runs_add(import, table);
    }
    runs_note_gaps(import);

    profiles_t profiles = {0};
    sort_profiles(import, profiles);
    show_shares(import, profiles);
    show_scaling(import, profiles[LEVEL_O3]);
    show_mix(import);
    show_equation(import);
    import_show_sweeps(import, sweeps);
    section_t *const section = report_section(report, "", "Imported files");
    show_notes(import, section);
    show_runs(import, section);
}
