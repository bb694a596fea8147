/* The rows of the course's tables, sorted by build, workload and counter set. */
#include "analysis/course/import.h"

#include "datasets/catalogue.h"

static const char *const build_stems[BUILD_COUNT] = {"baseline", "baseline-gprof", "optimized",
                                                     "optimized-gprof"};
static const char *const counter_stems[COUNTERS_COUNT] = {"pe", "inst_mix"};

/* Takes `derived` for an unknown field, and checks a known one against it. */
static void derive(import_t *import, course_row_t *row, field_t field, double derived,
                   const char *how)
{
    if (isnan(row->numbers[field]))
        row->numbers[field] = derived;
    else if (course_numbers_differ(row->numbers[field], derived))
        row_note(import, NOTE_CONTRADICTORY, row, "%s is %s, but %s gives %s", field_name(field),
                 ROUNDED(row->numbers[field]), how, ROUNDED(derived));
}

static void check_part(import_t *import, const course_row_t *row, field_t part, field_t whole)
{
    if (row->numbers[part] > row->numbers[whole])
        row_note(import, NOTE_CONTRADICTORY, row, "there are more %s than %s", field_name(part),
                 field_name(whole));
}

void row_complete(import_t *import, course_row_t *row)
{
    double *const numbers = row->numbers;
    derive(import, row, FIELD_CYCLES, numbers[FIELD_INSTRUCTIONS] * numbers[FIELD_CPI],
           "insts x CPI");
    derive(import, row, FIELD_CYCLES, ratio(numbers[FIELD_INSTRUCTIONS], numbers[FIELD_IPC]),
           "insts / IPC");
    derive(import, row, FIELD_ACHIEVED_MHZ, ratio(1e-6, numbers[FIELD_CYCLE_TIME_S]), "1 / CT");
    derive(import, row, FIELD_POWER_W, mean_power_w(numbers[FIELD_ENERGY_J], numbers[FIELD_TIME_S]),
           "energy / time");
    if (isnan(numbers[FIELD_CYCLE_TIME_S]))
        numbers[FIELD_CYCLE_TIME_S] = ratio(
            1e-6, numbers[isnan(numbers[FIELD_ACHIEVED_MHZ]) ? FIELD_MHZ : FIELD_ACHIEVED_MHZ]);
    row->clock_mhz = numbers[isnan(numbers[FIELD_MHZ]) ? FIELD_ACHIEVED_MHZ : FIELD_MHZ];
    check_part(import, row, FIELD_MEM_OPS, FIELD_INSTRUCTIONS);
    check_part(import, row, FIELD_BRANCHES, FIELD_INSTRUCTIONS);
    check_part(import, row, FIELD_UNCOND_BRANCHES, FIELD_BRANCHES);
}

static build_t build_of(level_t level, bool has_gprof)
{
    return has_gprof ? profiled_builds[level] : plain_builds[level];
}

/* The index in workload_names, or WORKLOAD_COUNT. */
static size_t workload_find(const char *name)
{
    const catalogue_entry_t *const entry = catalogue_find(name, NULL);
    size_t i = entry ? 0 : WORKLOAD_COUNT;
    while (i < WORKLOAD_COUNT && strcmp(entry->name, workload_names[i]) != 0)
        i++;
    return i;
}

/* What a row's own cells say wins over its file's name. False if the build cannot be told. */
static bool find_build(import_t *import, const course_row_t *row, const file_hints_t *hints,
                       build_t *build)
{
    /* The last -O counts. A spreadsheet may make "-O0" a formula, and then "#NAME?". */
    static pattern_t option = {.source = "(?i)^(?:.*[-=' ])?O(\\d|s|g|z|fast)\\b"};
    static pattern_t yes = {.source = "(?i)^(yes|y|true|1|on)$"};
    g_auto(GStrv) parts = pattern_groups(&option, row->texts[FIELD_OPTIMIZE]);
    const level_t level = !parts             ? hints->level
                          : *parts[1] == '0' ? LEVEL_O0
                          : *parts[1] == '3' ? LEVEL_O3
                                             : LEVEL_UNKNOWN;
    if (level == LEVEL_UNKNOWN) {
        row_note(import, NOTE_UNUSED, row, "%s",
                 parts ? "it was built with neither -O0 nor -O3"
                       : "its build is not stated; add a column OPTIMIZE, or start the file's "
                         "name with baseline or optimized");
        return false;
    }
    const char *const gprof = row->texts[FIELD_GPROF];
    *build = build_of(level, *gprof ? pattern_matches(&yes, gprof) : hints->has_gprof);
    if (hints->level != LEVEL_UNKNOWN && *build != build_of(hints->level, hints->has_gprof))
        row_note(import, NOTE_CONTRADICTORY, row,
                 "the name says %s, but the row says %s and is believed",
                 build_names[build_of(hints->level, hints->has_gprof)], build_names[*build]);
    return true;
}

static counters_t find_counters(const course_row_t *row, const file_hints_t *hints)
{
    const char *const stats = row->texts[FIELD_STATS];
    const bool is_mix = *stats ? strcasestr(stats, "mix") != NULL
                               : hints->is_mix || !isnan(row->numbers[FIELD_MEM_OPS]);
    return is_mix ? COUNTERS_MIX : COUNTERS_PE;
}

static void note_second(import_t *import, const course_row_t *row, const course_row_t *first,
                        bool is_trial)
{
    field_t field = 0;
    while (field < FIELD_NUMBERS &&
           !course_numbers_differ(row->numbers[field], first->numbers[field]))
        field++;
    if (field == FIELD_NUMBERS || is_trial)
        row_note(import, NOTE_DUPLICATED, row, "%s %s line %zu, which is used",
                 is_trial ? "a trial of the run in" : "the same run as", first->file, first->line);
    else
        row_note(import, NOTE_CONTRADICTORY, row,
                 "%s is %s, but %s for the same run in %s line %zu, which is used",
                 field_name(field), ROUNDED(row->numbers[field]), ROUNDED(first->numbers[field]),
                 first->file, first->line);
}

void runs_add(import_t *import, const course_table_t *table)
{
    const file_hints_t hints = file_hints(table->file);
    EACH (const course_row_t, row, table->rows) {
        const char *const dataset = row->texts[FIELD_DATASET];
        const size_t workload = *dataset ? workload_find(dataset) : hints.workload;
        build_t build;
        if (workload == WORKLOAD_COUNT) {
            row_note(import, NOTE_UNUSED, row,
                     "its dataset (%.40s) is not mnist, emnist, cifar10 or cifar100",
                     *dataset ? dataset : "none");
        } else if (find_build(import, row, &hints, &build)) {
            const course_row_t **const place =
                &import->runs[build][workload][find_counters(row, &hints)];
            if (*place)
                note_second(import, row, *place, hints.is_trial);
            else
                *place = row;
        }
    }
}

static void note_file_gaps(import_t *import, build_t build, counters_t counters)
{
    static const field_t needed[COUNTERS_COUNT][4] = {
        {FIELD_INSTRUCTIONS, FIELD_CYCLES, FIELD_CYCLE_TIME_S, FIELD_TIME_S},
        {FIELD_INSTRUCTIONS, FIELD_MEM_OPS, FIELD_BRANCHES, FIELD_UNCOND_BRANCHES},
    };
    g_autoptr(GString) datasets = g_string_new(NULL);
    const course_row_t *first = NULL;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        first = first ? first : import->runs[build][i][counters];
        if (!import->runs[build][i][counters])
            list_append(datasets, ", ", "%s", workload_names[i]);
    }
    if (!first) {
        const char *const file = phrase("%s-%s.csv", build_stems[build], counter_stems[counters]);
        course_note(import, NOTE_MISSING, file, "no such run of the %s build", build_names[build]);
        return;
    }
    if (datasets->len)
        course_note(import, NOTE_MISSING, first->file, "no row for %s", datasets->str);
    g_autoptr(GString) fields = g_string_new(NULL);
    EACH (const field_t, field, ROWS(needed[counters])) {
        if (isnan(first->numbers[*field]))
            list_append(fields, ", ", "%s", field_name(*field));
    }
    const bool is_devel = g_ascii_strcasecmp(first->texts[FIELD_DEVEL_MODE], "yes") == 0;
    if (fields->len)
        course_note(import, NOTE_MISSING, first->file, "no %s%s", fields->str,
                    is_devel ? "; DEVEL_MODE=yes turns the counters off" : "");
}

/* Every run of a workload should train on as many inputs, and one build count the same twice. */
static void note_disagreements(import_t *import, size_t workload)
{
    const course_row_t *first = NULL;
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        const course_row_t *const *const pair = import->runs[build][workload];
        for (counters_t i = 0; i < COUNTERS_COUNT; i++) {
            if (!pair[i] || isnan(pair[i]->numbers[FIELD_INPUTS]))
                continue;
            first = first ? first : pair[i];
            if (pair[i]->numbers[FIELD_INPUTS] != first->numbers[FIELD_INPUTS])
                row_note(import, NOTE_CONTRADICTORY, pair[i],
                         "%s trains on %s inputs, but on %s in %s", workload_names[workload],
                         number_exact(pair[i]->numbers[FIELD_INPUTS]).text,
                         number_exact(first->numbers[FIELD_INPUTS]).text, first->file);
        }
        if (pair[0] && pair[1] &&
            course_numbers_differ(pair[0]->numbers[FIELD_INSTRUCTIONS],
                                  pair[1]->numbers[FIELD_INSTRUCTIONS]))
            row_note(import, NOTE_CONTRADICTORY, pair[1], "%s takes %s instructions, but %s in %s",
                     workload_names[workload], ROUNDED(pair[1]->numbers[FIELD_INSTRUCTIONS]),
                     ROUNDED(pair[0]->numbers[FIELD_INSTRUCTIONS]), pair[0]->file);
    }
}

void runs_note_gaps(import_t *import)
{
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        note_file_gaps(import, build, COUNTERS_PE);
        if (!build_is_profiled(build)) /* no question needs a -pg build's mix */
            note_file_gaps(import, build, COUNTERS_MIX);
    }
    for (size_t workload = 0; workload < WORKLOAD_COUNT; workload++)
        note_disagreements(import, workload);
}
