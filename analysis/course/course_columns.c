/* Finds the header of one of the course's tables, and what each column holds. */
#include "analysis/course/course_csv.h"

#include <string.h>

#include "analysis/formats/sheet/quantity.h"
#include "common/number.h"
#include "common/text.h"
#include "datasets/catalogue.h"

enum { HEADING_BYTE_LIMIT = 100 };

static const struct {
    const char *name;
    dimension_t dimension;
} fields[FIELD_COUNT] = {
    [FIELD_INPUTS] = {"training_inputs_count", DIMENSION_COUNT},
    [FIELD_MODEL_BYTES] = {"model_size", DIMENSION_BYTES},
    [FIELD_TIME_S] = {"runtime", DIMENSION_SECONDS},
    [FIELD_INSTRUCTIONS] = {"insts", DIMENSION_COUNT},
    [FIELD_CYCLES] = {"cycles", DIMENSION_COUNT},
    [FIELD_CPI] = {"CPI", DIMENSION_RATIO},
    [FIELD_IPC] = {"IPC", DIMENSION_RATIO},
    [FIELD_CYCLE_TIME_S] = {"CT", DIMENSION_SECONDS},
    [FIELD_MEM_OPS] = {"mem_ops", DIMENSION_COUNT},
    [FIELD_BRANCHES] = {"branches", DIMENSION_COUNT},
    [FIELD_UNCOND_BRANCHES] = {"uncond_branches", DIMENSION_COUNT},
    [FIELD_MHZ] = {"MHz", DIMENSION_HERTZ},
    [FIELD_ACHIEVED_MHZ] = {"realMHz", DIMENSION_HERTZ},
    [FIELD_ENERGY_J] = {"energy", DIMENSION_JOULES},
    [FIELD_POWER_W] = {"power", DIMENSION_WATTS},
    [FIELD_DATASET] = {"dataset", DIMENSION_TEXT},
    [FIELD_FUNCTION] = {"function", DIMENSION_TEXT},
    [FIELD_OPTIMIZE] = {"OPTIMIZE", DIMENSION_TEXT},
    [FIELD_GPROF] = {"GPROF", DIMENSION_TEXT},
    [FIELD_STATS] = {"STATS", DIMENSION_TEXT},
    [FIELD_DEVEL_MODE] = {"DEVEL_MODE", DIMENSION_TEXT},
};

/* Keys between bars. The earlier name is the better one: ET may be a projection, runtime not. */
static const struct {
    field_t field;
    double scale;
    const char *keys;
} aliases[] = {
    {FIELD_INPUTS, 1, "|traininginputscount|traininginputs|inputscount|reps|"},
    {FIELD_MODEL_BYTES, 1, "|modelsize|modelbytes|"},
    {FIELD_TIME_S, 1, "|runtime|walltime|executiontime|elapsed|time|seconds|et|"},
    {FIELD_INSTRUCTIONS, 1, "|insts|instcount|ic|instructions|instructioncount|papitotins|"},
    {FIELD_CYCLES, 1, "|cycles|cyclecount|papitotcyc|"},
    {FIELD_CPI, 1, "|cpi|"},
    {FIELD_IPC, 1, "|ipc|"},
    {FIELD_CYCLE_TIME_S, 1, "|ct|cycletime|"},
    {FIELD_MEM_OPS, 1, "|memops|memoryops|memoryoperations|papilstins|"},
    {FIELD_BRANCHES, 1, "|branches|papibrins|"},
    {FIELD_UNCOND_BRANCHES, 1, "|uncondbranches|unconditionalbranches|papibrucn|"},
    {FIELD_MHZ, 1e6, "|cmdlinemhz|requestedmhz|mhz|"},
    {FIELD_MHZ, 1e9, "|ghz|"},
    {FIELD_MHZ, 0, "|frequency|freq|clockrate|clockspeed|clock|"},
    {FIELD_ACHIEVED_MHZ, 1e6, "|realmhz|achievedmhz|actualmhz|"},
    {FIELD_ENERGY_J, 1e-9, "|nj|"},
    {FIELD_ENERGY_J, 1, "|energy|joules|j|packagej|"},
    /* "One" heads the watts with one core busy, in a table that has a column a core count. */
    {FIELD_POWER_W, 1, "|power|watts|w|packagew|one|"},
    {FIELD_DATASET, 1, "|dataset|workload|"},
    {FIELD_FUNCTION, 1, "|function|"},
    {FIELD_OPTIMIZE, 1, "|optimize|optimise|copts|"},
    {FIELD_GPROF, 1, "|gprof|"},
    {FIELD_STATS, 1, "|stats|"},
    {FIELD_DEVEL_MODE, 1, "|develmode|"},
};

static const course_column_t no_column = {.field = FIELD_COUNT};

const char *field_name(field_t field)
{
    return fields[field].name;
}

dimension_t field_dimension(field_t field)
{
    return fields[field].dimension;
}

static course_column_t find_alias(const char *name)
{
    g_autofree char *key = name_key(name);
    g_autofree char *barred = g_strconcat("|", key, "|", NULL);
    for (unsigned i = 0; i < G_N_ELEMENTS(aliases) && !strchr(key, '|'); i++) {
        const char *const found = strstr(aliases[i].keys, barred);
        if (found)
            return (course_column_t){
                aliases[i].field, 256 * i + (unsigned)(found - aliases[i].keys), aliases[i].scale};
    }
    return no_column;
}

/* A known name, alone or before a unit that fits it: "time_ms", "Energy (mJ)". */
static course_column_t find_heading(const char *heading)
{
    static pattern_t bracketed = {.source = "^(.+?) *[([](.+)[])]$"};
    static pattern_t suffixed = {.source = "^(.+)[_ ]([A-Za-z]+)$"};
    if (!*heading || strlen(heading) > HEADING_BYTE_LIMIT)
        return no_column;
    course_column_t column = find_alias(heading);
    if (column.field != FIELD_COUNT)
        return column;
    g_auto(GStrv) parts = pattern_groups(strpbrk(heading, "([") ? &bracketed : &suffixed, heading);
    column = parts ? find_alias(parts[1]) : no_column;
    if (column.field >= FIELD_NUMBERS)
        return no_column;
    column.scale = quantity_heading_unit(parts[2], field_dimension(column.field)).scale;
    return column.scale > 0 && column.scale < 1e30 ? column : no_column;
}

static course_column_t course_column_find(const char *heading, const char *const *renames)
{
    for (; renames && *renames && *heading; renames++) {
        const char *const equals = strrchr(*renames, '=');
        g_autofree char *from = equals ? g_strndup(*renames, (size_t)(equals - *renames)) : NULL;
        if (from && names_match(from, heading)) {
            course_column_t column = find_heading(equals + 1);
            column.rank = 0;
            return column;
        }
    }
    course_column_t column = find_heading(heading);
    column.rank++;
    return column;
}

bool course_renames_check(const char *const *renames, GError **error)
{
    if (renames && g_strv_length((char **)renames) > FIELD_COUNT)
        return fail_input(error, "--column may be given at most %d times", FIELD_COUNT);
    for (; renames && *renames; renames++) {
        const char *const equals = strrchr(*renames, '=');
        if (equals && g_utf8_validate(*renames, -1, NULL) &&
            find_heading(equals + 1).field != FIELD_COUNT)
            continue;
        g_autoptr(GString) names = g_string_new(NULL);
        for (field_t field = 0; field < FIELD_COUNT; field++)
            g_string_append_printf(names, "%s, ", field_name(field));
        return fail_input(error,
                          "--column %s: write HEADING=NAME, where NAME is one of %swith a unit "
                          "if you like, as in \"elapsed wall=runtime_ms\"",
                          *renames, names->str);
    }
    return true;
}

/* The header */

static void choose_columns(course_header_t *header)
{
    for (field_t field = 0; field < FIELD_COUNT; field++)
        header->chosen[field] = SIZE_MAX;
    for (size_t i = 0; i < header->width; i++) {
        const course_column_t column = header->columns[i];
        if (column.field == FIELD_COUNT)
            continue;
        size_t *const chosen = &header->chosen[column.field];
        if (*chosen == SIZE_MAX || column.rank < header->columns[*chosen].rank)
            *chosen = i;
    }
    /* Beside a requested clock, the harness's plain "MHz" is the measured one. */
    for (size_t i = 0; i < header->width && header->chosen[FIELD_ACHIEVED_MHZ] == SIZE_MAX; i++) {
        if (header->columns[i].field == FIELD_MHZ &&
            header->columns[i].rank > header->columns[header->chosen[FIELD_MHZ]].rank &&
            g_ascii_strcasecmp(cell_at(header->row, i), "MHz") == 0) {
            header->columns[i].field = FIELD_ACHIEVED_MHZ;
            header->chosen[FIELD_ACHIEVED_MHZ] = i;
        }
    }
}

bool course_header_read(const cell_row_t *row, const char *const *renames, course_header_t *header)
{
    course_header_t found = {.row = row};
    bool names_a_number = false;
    for (size_t i = 0; i < MIN(row->count, COURSE_COLUMN_LIMIT); i++) {
        double number;
        found.columns[i] = course_column_find(row->cells[i], renames);
        found.width = *row->cells[i] ? i + 1 : found.width;
        found.known += found.columns[i].field != FIELD_COUNT;
        names_a_number |= found.columns[i].field < FIELD_NUMBERS;
        if (found.known < 2 && number_parse(row->cells[i], &number))
            return false;
    }
    if (found.known < 2 || !names_a_number)
        return false;
    choose_columns(&found);
    *header = found;
    return true;
}

char course_separator_find(const char *text, const char *const *renames)
{
    char best = 0;
    size_t most_known = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(cells_t) cells = cells_split(text, *separator, COURSE_HEADER_LINE_LIMIT);
        EACH (const cell_row_t, row, cells->rows) {
            course_header_t header;
            if (course_header_read(row, renames, &header) && header.known > most_known) {
                most_known = header.known;
                best = *separator;
            }
        }
    }
    return best;
}

void course_header_note(const course_header_t *header, const char *file, course_notes_t *notes)
{
    g_autoptr(GString) unknown = g_string_new(NULL);
    for (size_t i = 0; i < header->width; i++) {
        const char *const heading = cell_at(header->row, i);
        const field_t field = header->columns[i].field;
        if (field == FIELD_COUNT && *heading)
            list_append(unknown, ", ", "%.40s", heading);
        else if (field == FIELD_MHZ && header->columns[i].scale == 0)
            course_note(
                notes, NOTE_ASSUMED, file,
                "%s has no unit, so it is told from the size: GHz up to 20, then MHz, kHz, Hz",
                heading);
        else if (header->chosen[FIELD_POWER_W] == i && g_ascii_strcasecmp(heading, "one") == 0)
            course_note(notes, NOTE_ASSUMED, file,
                        "%s is read as watts with one core busy; --column Four=power picks another",
                        heading);
    }
    if (unknown->len)
        course_note(notes, NOTE_UNUSED, file, "columns %s; --column HEADING=NAME reads one",
                    unknown->str);
}

bool course_header_read_units(course_header_t *header, const cell_row_t *row)
{
    /* A digit, ASCII or full-width, that is not in a power of ten such as "(x 10^6)". */
    static pattern_t number = {.source = "^(?![([]?x ?1(0\\^|e)).*(\\d|\\xEF\\xBC[\\x90-\\x99])"};
    double scales[COURSE_COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < header->width; i++) {
        if (header->columns[i].field >= FIELD_NUMBERS)
            continue;
        if (pattern_matches(&number, cell_at(row, i)))
            return false;
        g_autofree char *unit = g_strstrip(g_strdelimit(g_strdup(cell_at(row, i)), "()[]", ' '));
        scales[i] = quantity_heading_unit(unit, field_dimension(header->columns[i].field)).scale;
    }
    for (size_t i = 0; i < header->width; i++)
        header->columns[i].scale = scales[i] > 0 ? scales[i] : header->columns[i].scale;
    return true;
}
