/* The rows of the course's tables, sorted by build, workload and counter set. */
#include "analysis/course/import.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/formulas.h"
#include "common/number.h"
#include "common/text.h"

static const char *const build_stems[BUILD_COUNT] = {"baseline", "baseline-gprof", "optimized",
                                                     "optimized-gprof"};
static const char *const counter_stems[COUNTERS_COUNT] = {"pe", "inst_mix"};

/* Takes `derived` for an unknown field, and checks a known one against it. */
static void derive(course_row_t *row, field_t field, double derived, const char *how,
                   course_notes_t *notes)
{
    if (isnan(row->numbers[field]))
        row->numbers[field] = derived;
    else if (course_numbers_differ(row->numbers[field], derived))
        course_note(notes, NOTE_CONTRADICTORY, row->file, "line %zu: %s is %s, but %s gives %s",
                    row->line, field_name(field), number_rounded(row->numbers[field]).text, how,
                    number_rounded(derived).text);
}

static void check_part(const course_row_t *row, field_t part, field_t whole, course_notes_t *notes)
{
    if (row->numbers[part] > row->numbers[whole])
        course_note(notes, NOTE_CONTRADICTORY, row->file, "line %zu: there are more %s than %s",
                    row->line, field_name(part), field_name(whole));
}

void row_complete(course_row_t *row, course_notes_t *notes)
{
    double *const numbers = row->numbers;
    derive(row, FIELD_CYCLES, numbers[FIELD_INSTRUCTIONS] * numbers[FIELD_CPI], "insts x CPI",
           notes);
    derive(row, FIELD_CYCLES, ratio(numbers[FIELD_INSTRUCTIONS], numbers[FIELD_IPC]), "insts / IPC",
           notes);
    derive(row, FIELD_ACHIEVED_MHZ, ratio(1e-6, numbers[FIELD_CYCLE_TIME_S]), "1 / CT", notes);
    derive(row, FIELD_POWER_W, mean_power_w(numbers[FIELD_ENERGY_J], numbers[FIELD_TIME_S]),
           "energy / time", notes);
    if (isnan(numbers[FIELD_CYCLE_TIME_S]))
        numbers[FIELD_CYCLE_TIME_S] = ratio(
            1e-6, numbers[isnan(numbers[FIELD_ACHIEVED_MHZ]) ? FIELD_MHZ : FIELD_ACHIEVED_MHZ]);
    check_part(row, FIELD_MEM_OPS, FIELD_INSTRUCTIONS, notes);
    check_part(row, FIELD_BRANCHES, FIELD_INSTRUCTIONS, notes);
    check_part(row, FIELD_UNCOND_BRANCHES, FIELD_BRANCHES, notes);
}

/* What a row's own cells say wins over its file's name. False if the build cannot be told. */
static bool find_build(const course_row_t *row, const file_hints_t *hints, course_notes_t *notes,
                       build_t *build)
{
    /* The last -O counts. A spreadsheet may make "-O0" a formula, and then "#NAME?". */
    static pattern_t option = {.source = "(?i)^(?:.*[-=' ])?O(\\d|s|g|z|fast)\\b"};
    static pattern_t yes = {.source = "(?i)^(yes|y|true|1|on)$"};
    g_auto(GStrv) parts = pattern_groups(&option, course_row_text(row, FIELD_OPTIMIZE));
    const level_t level = !parts             ? hints->level
                          : *parts[1] == '0' ? LEVEL_O0
                          : *parts[1] == '3' ? LEVEL_O3
                                             : LEVEL_UNKNOWN;
    if (level == LEVEL_UNKNOWN) {
        course_note(notes, NOTE_UNUSED, row->file, "line %zu: %s", row->line,
                    parts ? "it was built with neither -O0 nor -O3"
                          : "its build is not stated; add a column OPTIMIZE, or start the file's "
                            "name with baseline or optimized");
        return false;
    }
    const char *const gprof = course_row_text(row, FIELD_GPROF);
    *build = build_of(level, *gprof ? pattern_matches(&yes, gprof) : hints->has_gprof);
    if (hints->level != LEVEL_UNKNOWN && *build != build_of(hints->level, hints->has_gprof))
        course_note(notes, NOTE_CONTRADICTORY, row->file,
                    "line %zu: the name says %s, but the row says %s and is believed", row->line,
                    build_names[build_of(hints->level, hints->has_gprof)], build_names[*build]);
    return true;
}

static counters_t find_counters(const course_row_t *row, const file_hints_t *hints)
{
    const char *const stats = course_row_text(row, FIELD_STATS);
    const bool is_mix = *stats ? strcasestr(stats, "mix") != NULL
                               : hints->is_mix || !isnan(row->numbers[FIELD_MEM_OPS]);
    return is_mix ? COUNTERS_MIX : COUNTERS_PE;
}

static void note_second(const course_row_t *row, const course_row_t *first, bool is_trial,
                        course_notes_t *notes)
{
    field_t field = 0;
    while (field < FIELD_NUMBERS &&
           !course_numbers_differ(row->numbers[field], first->numbers[field]))
        field++;
    if (field == FIELD_NUMBERS || is_trial)
        course_note(notes, NOTE_DUPLICATED, row->file, "line %zu: %s %s line %zu, which is used",
                    row->line, is_trial ? "a trial of the run in" : "the same run as", first->file,
                    first->line);
    else
        course_note(notes, NOTE_CONTRADICTORY, row->file,
                    "line %zu: %s is %s, but %s for the same run in %s line %zu, which is used",
                    row->line, field_name(field), number_rounded(row->numbers[field]).text,
                    number_rounded(first->numbers[field]).text, first->file, first->line);
}

void runs_add(runs_t *runs, const course_table_t *table, course_notes_t *notes)
{
    const file_hints_t hints = file_hints(table->file);
    EACH (const course_row_t, row, table->rows) {
        const char *const dataset = course_row_text(row, FIELD_DATASET);
        const size_t workload = *dataset ? workload_find(dataset) : hints.workload;
        build_t build;
        if (workload == WORKLOAD_COUNT) {
            course_note(notes, NOTE_UNUSED, row->file,
                        "line %zu: its dataset (%.40s) is not mnist, emnist, cifar10 or cifar100",
                        row->line, *dataset ? dataset : "none");
        } else if (find_build(row, &hints, notes, &build)) {
            const course_row_t **const place =
                &runs->rows[build][workload][find_counters(row, &hints)];
            if (*place)
                note_second(row, *place, hints.is_trial, notes);
            else
                *place = row;
        }
    }
}

static void note_file_gaps(const runs_t *runs, build_t build, counters_t counters,
                           course_notes_t *notes)
{
    static const field_t needed[COUNTERS_COUNT][4] = {
        {FIELD_INSTRUCTIONS, FIELD_CYCLES, FIELD_CYCLE_TIME_S, FIELD_TIME_S},
        {FIELD_INSTRUCTIONS, FIELD_MEM_OPS, FIELD_BRANCHES, FIELD_UNCOND_BRANCHES},
    };
    g_autoptr(GString) datasets = g_string_new(NULL);
    const course_row_t *first = NULL;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        first = first ? first : runs->rows[build][i][counters];
        if (!runs->rows[build][i][counters])
            list_append(datasets, ", ", "%s", workload_names[i]);
    }
    if (!first) {
        g_autofree char *file =
            g_strdup_printf("%s-%s.csv", build_stems[build], counter_stems[counters]);
        course_note(notes, NOTE_MISSING, file, "no such run of the %s build", build_names[build]);
        return;
    }
    if (datasets->len)
        course_note(notes, NOTE_MISSING, first->file, "no row for %s", datasets->str);
    g_autoptr(GString) fields = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needed[counters]); i++) {
        if (isnan(first->numbers[needed[counters][i]]))
            list_append(fields, ", ", "%s", field_name(needed[counters][i]));
    }
    const bool is_devel = g_ascii_strcasecmp(course_row_text(first, FIELD_DEVEL_MODE), "yes") == 0;
    if (fields->len)
        course_note(notes, NOTE_MISSING, first->file, "no %s%s", fields->str,
                    is_devel ? "; DEVEL_MODE=yes turns the counters off" : "");
}

/* Every run of a workload should train on as many inputs, and one build count the same twice. */
static void note_disagreements(const runs_t *runs, size_t workload, course_notes_t *notes)
{
    const course_row_t *first = NULL;
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        const course_row_t *const *const pair = runs->rows[build][workload];
        for (counters_t i = 0; i < COUNTERS_COUNT; i++) {
            if (!pair[i] || isnan(pair[i]->numbers[FIELD_INPUTS]))
                continue;
            first = first ? first : pair[i];
            if (pair[i]->numbers[FIELD_INPUTS] != first->numbers[FIELD_INPUTS])
                course_note(notes, NOTE_CONTRADICTORY, pair[i]->file,
                            "line %zu: %s trains on %s inputs, but on %s in %s", pair[i]->line,
                            workload_names[workload],
                            number_exact(pair[i]->numbers[FIELD_INPUTS]).text,
                            number_exact(first->numbers[FIELD_INPUTS]).text, first->file);
        }
        if (pair[0] && pair[1] &&
            course_numbers_differ(pair[0]->numbers[FIELD_INSTRUCTIONS],
                                  pair[1]->numbers[FIELD_INSTRUCTIONS]))
            course_note(notes, NOTE_CONTRADICTORY, pair[1]->file,
                        "line %zu: %s takes %s instructions, but %s in %s", pair[1]->line,
                        workload_names[workload],
                        number_rounded(pair[1]->numbers[FIELD_INSTRUCTIONS]).text,
                        number_rounded(pair[0]->numbers[FIELD_INSTRUCTIONS]).text, pair[0]->file);
    }
}

void runs_note_gaps(const runs_t *runs, course_notes_t *notes)
{
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        note_file_gaps(runs, build, COUNTERS_PE, notes);
        if (build == BUILD_O0 || build == BUILD_O3) /* no question needs a -pg build's mix */
            note_file_gaps(runs, build, COUNTERS_MIX, notes);
    }
    for (size_t workload = 0; workload < WORKLOAD_COUNT; workload++)
        note_disagreements(runs, workload, notes);
}

bool runs_has(const runs_t *runs, build_t build, size_t workload)
{
    return runs->rows[build][workload][COUNTERS_PE] || runs->rows[build][workload][COUNTERS_MIX];
}

bool runs_has_build(const runs_t *runs, build_t build)
{
    bool has_any = false;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        has_any |= runs_has(runs, build, i);
    return has_any;
}

double runs_number(const runs_t *runs, build_t build, size_t workload, counters_t counters,
                   field_t field)
{
    const course_row_t *const best = runs->rows[build][workload][counters];
    const course_row_t *const other = runs->rows[build][workload][!counters];
    if (best && !isnan(best->numbers[field]))
        return best->numbers[field];
    const bool is_same_work =
        other &&
        !(best && course_numbers_differ(best->numbers[FIELD_INPUTS], other->numbers[FIELD_INPUTS]));
    return is_same_work ? other->numbers[field] : NAN;
}
