/* A table of the course's: what its columns hold, its header, its numbers and its rows. */
#include "analysis/course/import.h"

#include "analysis/formats/cells.h"
#include "analysis/formats/sheet/quantity.h"
#include "datasets/catalogue.h"

enum {
    COLUMN_LIMIT = 256,
    HEADER_LINE_LIMIT = 50,
    CELL_BYTE_LIMIT = 100,
};

/* Keys between bars. The earlier one is the better: ET may be a projection, runtime not. */
static const struct {
    const char *name;
    dimension_t dimension;
    const char *keys;
} fields[FIELD_COUNT] = {
    [FIELD_INPUTS] = {"training_inputs_count", DIMENSION_COUNT,
                      "|traininginputscount|traininginputs|inputscount|reps|"},
    [FIELD_MODEL_BYTES] = {"model_size", DIMENSION_BYTES, "|modelsize|modelbytes|"},
    [FIELD_TIME_S] = {"runtime", DIMENSION_SECONDS,
                      "|runtime|walltime|executiontime|elapsed|time|seconds|et|"},
    [FIELD_INSTRUCTIONS] = {"insts", DIMENSION_COUNT,
                            "|insts|instcount|ic|instructions|instructioncount|papitotins|"},
    [FIELD_CYCLES] = {"cycles", DIMENSION_COUNT, "|cycles|cyclecount|papitotcyc|"},
    [FIELD_CPI] = {"CPI", DIMENSION_RATIO, "|cpi|"},
    [FIELD_IPC] = {"IPC", DIMENSION_RATIO, "|ipc|"},
    [FIELD_CYCLE_TIME_S] = {"CT", DIMENSION_SECONDS, "|ct|cycletime|"},
    [FIELD_MEM_OPS] = {"mem_ops", DIMENSION_COUNT,
                       "|memops|memoryops|memoryoperations|papilstins|"},
    [FIELD_BRANCHES] = {"branches", DIMENSION_COUNT, "|branches|papibrins|"},
    [FIELD_UNCOND_BRANCHES] = {"uncond_branches", DIMENSION_COUNT,
                               "|uncondbranches|unconditionalbranches|papibrucn|"},
    [FIELD_MHZ] = {"MHz", DIMENSION_HERTZ,
                   "|cmdlinemhz|requestedmhz|mhz|ghz|frequency|freq|clockrate|clockspeed|clock|"},
    [FIELD_ACHIEVED_MHZ] = {"realMHz", DIMENSION_HERTZ, "|realmhz|achievedmhz|actualmhz|"},
    [FIELD_ENERGY_J] = {"energy", DIMENSION_JOULES, "|nj|energy|joules|j|packagej|"},
    /* "One" heads the watts with one core busy, in a table that has a column a core count. */
    [FIELD_POWER_W] = {"power", DIMENSION_WATTS, "|power|watts|w|packagew|one|"},
    [FIELD_DATASET] = {"dataset", DIMENSION_TEXT, "|dataset|workload|"},
    [FIELD_FUNCTION] = {"function", DIMENSION_TEXT, "|function|"},
    [FIELD_OPTIMIZE] = {"OPTIMIZE", DIMENSION_TEXT, "|optimize|optimise|copts|"},
    [FIELD_GPROF] = {"GPROF", DIMENSION_TEXT, "|gprof|"},
    [FIELD_STATS] = {"STATS", DIMENSION_TEXT, "|stats|"},
    [FIELD_DEVEL_MODE] = {"DEVEL_MODE", DIMENSION_TEXT, "|develmode|"},
};

const char *field_name(field_t field)
{
    return fields[field].name;
}

/* A heading */

typedef struct {
    field_t field;
    long rank;    /* of two columns for one field, the lower is used; 0 if --column named it */
    double scale; /* to the SI unit; 0 for a clock whose unit is not stated */
} heading_t;

static const heading_t no_heading = {.field = FIELD_COUNT};

static double scale_in_key(const char *key, field_t field)
{
    if (g_str_has_suffix(key, "hz"))
        return g_str_equal(key, "ghz") ? 1e9 : 1e6;
    if (g_str_equal(key, "nj"))
        return 1e-9;
    return field == FIELD_MHZ ? 0 : 1;
}

static heading_t find_key(const char *name)
{
    g_autofree char *key = name_key(name);
    g_autofree char *barred = g_strconcat("|", key, "|", NULL);
    for (field_t field = 0; field < FIELD_COUNT && !strchr(key, '|'); field++) {
        const char *const found = strstr(fields[field].keys, barred);
        if (found)
            return (heading_t){field, 1 + found - fields[field].keys, scale_in_key(key, field)};
    }
    return no_heading;
}

/* A known name, alone or before a unit that fits it: "time_ms", "Energy (mJ)". */
static heading_t find_heading(const char *text)
{
    static pattern_t bracketed = {.source = "^(.+?) *[([](.+)[])]$"};
    static pattern_t suffixed = {.source = "^(.+)[_ ]([A-Za-z]+)$"};
    if (!*text || strlen(text) > CELL_BYTE_LIMIT)
        return no_heading;
    heading_t heading = find_key(text);
    if (heading.field != FIELD_COUNT)
        return heading;
    g_auto(GStrv) parts = pattern_groups(strpbrk(text, "([") ? &bracketed : &suffixed, text);
    heading = parts ? find_key(parts[1]) : no_heading;
    if (heading.field >= FIELD_NUMBERS)
        return no_heading;
    heading.scale = quantity_heading_unit(parts[2], fields[heading.field].dimension).scale;
    return heading.scale > 0 && heading.scale < 1e30 ? heading : no_heading;
}

static heading_t find_renamed(const char *text, const char *const *renames)
{
    EACH (const char, rename, renames) {
        const char *const equals = strrchr(rename, '=');
        g_autofree char *from = equals ? g_strndup(rename, (size_t)(equals - rename)) : NULL;
        if (from && *text && names_match(from, text)) {
            const heading_t heading = find_heading(equals + 1);
            return (heading_t){heading.field, 0, heading.scale};
        }
    }
    return find_heading(text);
}

bool course_renames_check(const char *const *renames, GError **error)
{
    if (renames && g_strv_length((char **)renames) > FIELD_COUNT)
        return fail_input(error, "--column may be given at most %d times", FIELD_COUNT);
    g_autoptr(GString) names = g_string_new(NULL);
    for (field_t field = 0; field < FIELD_COUNT; field++)
        list_append(names, ", ", "%s", field_name(field));
    EACH (const char, rename, renames) {
        const char *const equals = strrchr(rename, '=');
        if (!equals || !g_utf8_validate(rename, -1, NULL) ||
            find_heading(equals + 1).field == FIELD_COUNT)
            return fail_input(error,
                              "--column %s: write HEADING=NAME, where NAME is one of %s, with a "
                              "unit if you like, as in \"elapsed wall=runtime_ms\"",
                              rename, names->str);
    }
    return true;
}

/* The header */

typedef struct {
    import_t *import;
    course_table_t *table;
    unsigned marks; /* the decimal marks that the table's numbers show */

    /* The latest header: files get joined end to end. */
    const cell_row_t *header;
    size_t width; /* up to its last heading */
    heading_t headings[COLUMN_LIMIT];
    size_t chosen[FIELD_COUNT]; /* the column of each field; SIZE_MAX if there is none */
} parser_t;

static void choose_columns(parser_t *parser)
{
    size_t *const chosen = parser->chosen;
    heading_t *const headings = parser->headings;
    for (field_t field = 0; field < FIELD_COUNT; field++)
        chosen[field] = SIZE_MAX;
    for (size_t i = 0; i < parser->width; i++) {
        const field_t field = headings[i].field;
        if (field != FIELD_COUNT &&
            (chosen[field] == SIZE_MAX || headings[i].rank < headings[chosen[field]].rank))
            chosen[field] = i;
    }
    /* Beside a requested clock, the harness's plain "MHz" is the measured one. */
    for (size_t i = 0; i < parser->width && chosen[FIELD_ACHIEVED_MHZ] == SIZE_MAX; i++) {
        if (headings[i].field == FIELD_MHZ && headings[i].rank > headings[chosen[FIELD_MHZ]].rank &&
            g_ascii_strcasecmp(cell_at(parser->header, i), "MHz") == 0) {
            headings[i].field = FIELD_ACHIEVED_MHZ;
            chosen[FIELD_ACHIEVED_MHZ] = i;
        }
    }
}

/* A header names two fields or more, one of them a number. Gives how many; 0 for another row. */
static size_t read_header(parser_t *parser, const cell_row_t *row)
{
    parser_t found = {parser->import, parser->table, parser->marks, .header = row};
    size_t known = 0;
    bool names_a_number = false;
    for (size_t i = 0; i < MIN(row->count, COLUMN_LIMIT); i++) {
        double number;
        found.headings[i] = find_renamed(row->cells[i], parser->import->renames);
        found.width = *row->cells[i] ? i + 1 : found.width;
        known += found.headings[i].field != FIELD_COUNT;
        names_a_number |= found.headings[i].field < FIELD_NUMBERS;
        if (known < 2 && number_parse(row->cells[i], &number))
            return 0;
    }
    if (known < 2 || !names_a_number)
        return 0;
    choose_columns(&found);
    *parser = found;
    return known;
}

/* The one under which a header names the most fields; 0 if there is none. */
static char find_separator(parser_t trial, const char *text)
{
    char best = 0;
    size_t most_known = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(arena_t) arena = arena_new();
        EACH (const cell_row_t, row, cells_split(arena, text, *separator, HEADER_LINE_LIMIT)) {
            const size_t known = read_header(&trial, row);
            if (known > most_known)
                best = *separator;
            most_known = MAX(most_known, known);
        }
    }
    return best;
}

/* Says which columns are not used, and what is assumed of others. */
static void note_header(const parser_t *parser)
{
    const char *const file = parser->table->file;
    g_autoptr(GString) unknown = g_string_new(NULL);
    for (size_t i = 0; i < parser->width; i++) {
        const char *const text = cell_at(parser->header, i);
        const heading_t heading = parser->headings[i];
        if (heading.field == FIELD_COUNT && *text)
            list_append(unknown, ", ", "%.40s", text);
        else if (heading.field == FIELD_MHZ && heading.scale == 0)
            course_note(
                parser->import, NOTE_ASSUMED, file,
                "%s has no unit, so it is told from the size: GHz up to 20, then MHz, kHz, Hz",
                text);
        else if (parser->chosen[FIELD_POWER_W] == i && g_ascii_strcasecmp(text, "one") == 0)
            course_note(parser->import, NOTE_ASSUMED, file,
                        "%s is read as watts with one core busy; --column Four=power picks another",
                        text);
    }
    if (unknown->len)
        course_note(parser->import, NOTE_UNUSED, file,
                    "columns %s; --column HEADING=NAME reads one", unknown->str);
}

/* Whether `row` has no number under the header. If so, any units in it apply from here on. */
static bool read_units(parser_t *parser, const cell_row_t *row)
{
    /* A digit, ASCII or full-width, that is not in a power of ten such as "(x 10^6)". */
    static pattern_t number = {.source = "^(?![([]?x ?1(0\\^|e)).*(\\d|\\xEF\\xBC[\\x90-\\x99])"};
    double scales[COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < parser->width; i++) {
        if (parser->headings[i].field >= FIELD_NUMBERS)
            continue;
        if (pattern_matches(&number, cell_at(row, i)))
            return false;
        g_autofree char *unit = g_strstrip(g_strdelimit(g_strdup(cell_at(row, i)), "()[]", ' '));
        scales[i] = quantity_heading_unit(unit, fields[parser->headings[i].field].dimension).scale;
    }
    for (size_t i = 0; i < parser->width; i++)
        parser->headings[i].scale = scales[i] > 0 ? scales[i] : parser->headings[i].scale;
    return true;
}

/* One cell as a number, after any spreadsheet */

static const double least_mhz = 50;
static const double most_mhz = 20000;

/* Whether a cell says that there is no value: empty, "n/a", "NaN", "#DIV/0!". */
static bool is_placeholder(const char *cell)
{
    static pattern_t placeholder = {
        .source = "(?i)^(|-+|\\?|n/?a|-?nan|-?inf(inity)?|none|null|#[a-z/0]+[!?]?|#+|err:\\d+)$"};
    return pattern_matches(&placeholder, cell);
}

/* Full-width digits and no-break spaces become ASCII. */
static char *normalised(const char *cell)
{
    if (g_str_is_ascii(cell))
        return g_strdup(cell);
    g_autofree char *plain = quantity_plain(cell);
    return g_utf8_normalize(plain, -1, G_NORMALIZE_NFKC);
}

/* Its mark starts decimals whichever it is, and says nothing of the other cells. */
static bool is_scientific(const char *text)
{
    static pattern_t scientific = {.source = "^\\d[.,]\\d+[eE][-+]?\\d+$"};
    return pattern_matches(&scientific, text);
}

/* The decimal marks that a cell shows beyond doubt, as quantity_decimal_signs gives them. */
static unsigned decimal_marks(const char *cell)
{
    if (strlen(cell) > CELL_BYTE_LIMIT || is_scientific(cell))
        return 0;
    g_autofree char *text = normalised(cell);
    return quantity_decimal_signs(text);
}

/* A bare number, where the table's decimal mark leaves no doubt. Exact, unlike quantity_read. */
static bool read_bare(const char *text, unsigned marks, double *value)
{
    const number_style_t style = {
        .point = marks == DECIMAL_COMMA ? MARK_GROUPS : MARK_STARTS_DECIMALS,
        .comma = marks == DECIMAL_COMMA ? MARK_STARTS_DECIMALS : MARK_GROUPS,
        .allows_groups = true,
    };
    if (!marks && strpbrk(text, ".,") && !is_scientific(text))
        return false;
    *value = number_read(text, style).value;
    return !isnan(*value);
}

/* No two of GHz, MHz, kHz and Hz give a clock that a CPU runs at. */
static double clock_in_mhz(double number)
{
    const double candidates[] = {number * 1e3, number, number / 1e3, number / 1e6};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(candidates) && candidates[i] > most_mhz)
        i++;
    return candidates[i];
}

/*
 * The value in its field's unit, given the one decimal mark of its table, or none. NULL, or why
 * the cell has no single reading, as a static phrase.
 */
static const char *read_quantity(const char *cell, heading_t column, unsigned marks, double *value)
{
    if (strlen(cell) > CELL_BYTE_LIMIT)
        return "it is too long";
    g_autofree char *text = normalised(cell);
    const dimension_t dimension = fields[column.field].dimension;
    const double field_unit = dimension == DIMENSION_HERTZ ? 1e6 : 1;
    quantity_t quantity = {.has_unit = column.scale > 0};
    if (read_bare(text, marks, value)) {
        *value *= quantity.has_unit ? column.scale / field_unit : 1;
    } else {
        const quantity_context_t context = {dimension, {column.scale, 1}, marks};
        const char *const problem = quantity_read(text, context, &quantity);
        if (problem)
            return problem;
        *value = quantity.value / (quantity.has_unit ? field_unit : 1);
    }
    if (!(*value >= 0 && *value < 1e18))
        return "it is negative or too large";
    if (dimension != DIMENSION_HERTZ || *value == 0)
        return NULL;
    *value = quantity.has_unit ? *value : clock_in_mhz(*value);
    return *value >= least_mhz && *value <= most_mhz
               ? NULL
               : "no CPU runs at that clock, in the unit of this column";
}

bool course_numbers_differ(double one, double other)
{
    return fabs(one - other) > 0.02 * fmax(one, other);
}

/* Rows */

static bool is_summary(const cell_row_t *row)
{
    static pattern_t summary = {.source = "(?i)^((grand |sub)?totals?|sum|mean|average|avg):?$"};
    EACH (const char, cell, row->cells) {
        if (g_ascii_isalpha(*cell) && pattern_matches(&summary, cell))
            return true;
    }
    return false;
}

/* A comment, or a line of prose in the first cell. */
static bool is_remark(const cell_row_t *row)
{
    size_t filled = 0;
    for (size_t i = 1; i < row->count; i++)
        filled += *row->cells[i] != '\0';
    return g_str_has_prefix(row->cells[0], "# ") || (!filled && !g_ascii_isdigit(*row->cells[0]));
}

static bool check_width(const parser_t *parser, const cell_row_t *row, GError **error)
{
    bool overflows = false;
    for (size_t i = parser->width; i < row->count; i++)
        overflows |= *row->cells[i] != '\0';
    if (row->count >= parser->width && !(overflows && row->count > parser->header->count))
        return true;
    return fail_input(error,
                      "line %zu has %zu cells but the header has %zu; mend the line, and quote "
                      "any number that holds the separator",
                      row->line, row->count, parser->header->count);
}

static bool read_number(const parser_t *parser, const cell_row_t *row, size_t column, double *value,
                        GError **error)
{
    const heading_t heading = parser->headings[column];
    const char *const name = cell_at(parser->header, column);
    const char *const cell = cell_at(row, column);
    *value = NAN;
    const char *const problem =
        is_placeholder(cell) ? NULL : read_quantity(cell, heading, parser->marks, value);
    if (problem)
        return fail_input(error,
                          "line %zu: cannot read \"%.40s\" as %s, because %s; write a plain "
                          "number such as 1234.5, or leave the cell empty",
                          row->line, cell, name, problem);
    /* A counter that is switched off reads 0. */
    if (*value == 0 && heading.field != FIELD_UNCOND_BRANCHES)
        *value = NAN;
    if (isnan(*value))
        course_note(parser->import, NOTE_MISSING, parser->table->file, "line %zu: %s is %s",
                    row->line, name, *cell ? cell : "empty");
    return true;
}

static bool read_row(parser_t *parser, const cell_row_t *row, GError **error)
{
    if (!check_width(parser, row, error))
        return false;
    double values[COLUMN_LIMIT];
    for (size_t i = 0; i < parser->width; i++) {
        if (parser->headings[i].field < FIELD_NUMBERS &&
            !read_number(parser, row, i, &values[i], error))
            return false;
    }
    const size_t *const chosen = parser->chosen;
    course_row_t *const read =
        APPEND(parser->table->rows, course_row_t, parser->table->file, .line = row->line);
    for (field_t field = 0; field < FIELD_NUMBERS; field++)
        read->numbers[field] = chosen[field] == SIZE_MAX ? NAN : values[chosen[field]];
    /* A text may become a graph's label, and gnuplot reads a table line by line. */
    for (field_t field = FIELD_NUMBERS; field < FIELD_COUNT; field++)
        read->texts[field] =
            g_strdelimit(arena_text(parser->import->arena, cell_at(row, chosen[field])), "\n", ' ');
    for (size_t i = 0; i < parser->width; i++) {
        const field_t field = parser->headings[i].field;
        if (field < FIELD_NUMBERS && course_numbers_differ(values[i], read->numbers[field]))
            row_note(parser->import, NOTE_CONTRADICTORY, read, "%s is %s, but %s is %s and is used",
                     cell_at(parser->header, i), cell_at(row, i),
                     cell_at(parser->header, chosen[field]), cell_at(row, chosen[field]));
    }
    return true;
}

/* A spreadsheet set to another language leaves some numbers as text and mangles the others. */
static bool find_marks(parser_t *parser, const cell_row_t *row, GError **error)
{
    for (size_t i = 0; i < parser->width; i++) {
        if (parser->headings[i].field < FIELD_NUMBERS)
            parser->marks |= decimal_marks(cell_at(row, i));
        if (parser->marks == (DECIMAL_POINT | DECIMAL_COMMA))
            return fail_input(error,
                              "line %zu: \"%.40s\" and an earlier number differ in their decimal "
                              "mark; import the original file, or use one mark throughout",
                              row->line, cell_at(row, i));
    }
    return true;
}

typedef bool row_reader_t(parser_t *parser, const cell_row_t *row, GError **error);

/* Gives `reader` each row of numbers. */
static bool walk_rows(parser_t *parser, const GArray *rows, row_reader_t *reader, GError **error)
{
    parser->header = NULL;
    EACH (const cell_row_t, row, rows) {
        if (row->count > COLUMN_LIMIT || row_index > COURSE_ROW_LIMIT)
            return fail_input(error,
                              "line %zu is over the limit of %d rows of %d cells; check that this "
                              "is the right file",
                              row->line, COURSE_ROW_LIMIT, COLUMN_LIMIT);
        const bool is_header = read_header(parser, row) > 0;
        if (is_header && reader == read_row)
            note_header(parser);
        if (is_header || !parser->header || is_remark(row) || read_units(parser, row))
            continue;
        if (!is_summary(row) && !reader(parser, row, error))
            return false;
    }
    return true;
}

course_table_t *course_csv_parse(import_t *import, const char *file, const char *text,
                                 GError **error)
{
    parser_t parser = {.import = import};
    const char separator = find_separator(parser, text);
    parser.table = ARENA_MAKE(import->arena, course_table_t, file, .has_header = separator != 0,
                              .rows = arena_array(import->arena, sizeof(course_row_t)));
    if (!separator)
        return parser.table;
    g_autoptr(arena_t) arena = arena_new();
    const GArray *const rows = cells_read(arena, text, separator, error);
    const bool is_read = rows && walk_rows(&parser, rows, find_marks, error) &&
                         walk_rows(&parser, rows, read_row, error);
    return is_read ? parser.table : NULL;
}
