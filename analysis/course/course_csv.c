#include "analysis/course/course_csv.h"

#include <math.h>
#include <string.h>

#include "analysis/formats/sheet/quantity.h"
#include "common/number.h"
#include "common/text.h"

/* Notes */

const char *const note_kind_names[NOTE_KINDS] = {"contradictory", "duplicated", "missing",
                                                 "assumed", "unused"};

void course_note(course_notes_t *notes, note_kind_t kind, const char *file, const char *format, ...)
{
    const size_t index = notes->counts[kind]++;
    if (index >= NOTE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notes->notes[kind][index] =
        (course_note_t){arena_take(notes->arena, g_utf8_make_valid(file, -1)),
                        arena_take(notes->arena, g_utf8_make_valid(text, -1))};
}

/* One cell as a number, after any spreadsheet */

enum { CELL_BYTE_LIMIT = 100 };

static const double least_mhz = 50;
static const double most_mhz = 20000;

/* Whether a cell says that there is no value: empty, "n/a", "NaN", "#DIV/0!". */
static bool course_is_placeholder(const char *cell)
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
static unsigned course_decimal_marks(const char *cell)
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
static const char *course_number_read(const char *cell, course_column_t column, unsigned marks,
                                      double *value)
{
    if (strlen(cell) > CELL_BYTE_LIMIT)
        return "it is too long";
    g_autofree char *text = normalised(cell);
    const dimension_t dimension = field_dimension(column.field);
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

typedef struct {
    const char *const *renames;
    course_notes_t *notes;
    course_table_t *table;
    course_header_t header;
    unsigned marks;
} parser_t;

static bool is_summary(const cell_row_t *row)
{
    static pattern_t summary = {.source = "(?i)^((grand |sub)?totals?|sum|mean|average|avg):?$"};
    for (size_t i = 0; i < row->count; i++) {
        if (g_ascii_isalpha(*row->cells[i]) && pattern_matches(&summary, row->cells[i]))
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

static bool check_width(const course_header_t *header, const cell_row_t *row, GError **error)
{
    bool overflows = false;
    for (size_t i = header->width; i < row->count; i++)
        overflows |= *row->cells[i] != '\0';
    if (row->count >= header->width && !(overflows && row->count > header->row->count))
        return true;
    return fail_input(error,
                      "line %zu has %zu cells but the header has %zu; mend the line, and quote "
                      "any number that holds the separator",
                      row->line, row->count, header->row->count);
}

static bool read_number(const parser_t *parser, const cell_row_t *row, size_t index, double *value,
                        GError **error)
{
    const course_column_t column = parser->header.columns[index];
    const char *const heading = cell_at(parser->header.row, index);
    const char *const cell = cell_at(row, index);
    *value = NAN;
    const char *const problem =
        course_is_placeholder(cell) ? NULL : course_number_read(cell, column, parser->marks, value);
    if (problem)
        return fail_input(error,
                          "line %zu: cannot read \"%.40s\" as %s, because %s; write a plain "
                          "number such as 1234.5, or leave the cell empty",
                          row->line, cell, heading, problem);
    /* A counter that is switched off reads 0. */
    if (*value == 0 && column.field != FIELD_UNCOND_BRANCHES)
        *value = NAN;
    if (isnan(*value))
        course_note(parser->notes, NOTE_MISSING, parser->table->file, "line %zu: %s is %s",
                    row->line, heading, *cell ? cell : "empty");
    return true;
}

/* It may become a graph's label, and gnuplot reads a table line by line. */
static const char *keep_on_one_line(const parser_t *parser, const char *cell)
{
    return g_strdelimit(arena_text(parser->notes->arena, cell), "\n", ' ');
}

static bool read_row(parser_t *parser, const cell_row_t *row, GError **error)
{
    const course_header_t *const header = &parser->header;
    course_table_t *const table = parser->table;
    if (!check_width(header, row, error))
        return false;
    double values[COURSE_COLUMN_LIMIT];
    for (size_t i = 0; i < header->width; i++) {
        if (header->columns[i].field < FIELD_NUMBERS &&
            !read_number(parser, row, i, &values[i], error))
            return false;
    }
    course_row_t read = {.file = table->file, .line = row->line};
    for (field_t field = 0; field < FIELD_COUNT; field++) {
        const size_t i = header->chosen[field];
        if (field < FIELD_NUMBERS)
            read.numbers[field] = i == SIZE_MAX ? NAN : values[i];
        else
            read.texts[field - FIELD_NUMBERS] = keep_on_one_line(parser, cell_at(row, i));
    }
    for (size_t i = 0; i < header->width; i++) {
        const field_t field = header->columns[i].field;
        if (field < FIELD_NUMBERS && course_numbers_differ(values[i], read.numbers[field]))
            course_note(parser->notes, NOTE_CONTRADICTORY, table->file,
                        "line %zu: %s is %s, but %s is %s and is used", row->line,
                        cell_at(header->row, i), cell_at(row, i),
                        cell_at(header->row, header->chosen[field]),
                        cell_at(row, header->chosen[field]));
    }
    g_array_append_val(table->rows, read);
    return true;
}

/* A spreadsheet set to another language leaves some numbers as text and mangles the others. */
static bool find_marks(parser_t *parser, const cell_row_t *row, GError **error)
{
    for (size_t i = 0; i < parser->header.width; i++) {
        if (parser->header.columns[i].field >= FIELD_NUMBERS)
            continue;
        parser->marks |= course_decimal_marks(cell_at(row, i));
        if (parser->marks == (DECIMAL_POINT | DECIMAL_COMMA))
            return fail_input(error,
                              "line %zu: \"%.40s\" and an earlier number differ in their decimal "
                              "mark; import the original file, or use one mark throughout",
                              row->line, cell_at(row, i));
    }
    return true;
}

typedef bool row_reader_t(parser_t *parser, const cell_row_t *row, GError **error);

/* Gives `reader` each row of numbers, under the latest header: files get joined end to end. */
static bool walk_rows(parser_t *parser, const cells_t *cells, row_reader_t *reader, GError **error)
{
    parser->header.row = NULL;
    EACH (const cell_row_t, row, cells->rows) {
        if (row->count > COURSE_COLUMN_LIMIT || row_index > COURSE_ROW_LIMIT)
            return fail_input(error,
                              "line %zu is over the limit of %d rows of %d cells; check that this "
                              "is the right file",
                              row->line, COURSE_ROW_LIMIT, COURSE_COLUMN_LIMIT);
        if (course_header_read(row, parser->renames, &parser->header)) {
            if (reader == read_row)
                course_header_note(&parser->header, parser->table->file, parser->notes);
        } else if (!parser->header.row || is_remark(row) ||
                   course_header_read_units(&parser->header, row)) {
            continue;
        } else if (!is_summary(row) && !reader(parser, row, error)) {
            return false;
        }
    }
    return true;
}

course_table_t *course_csv_parse(const char *file, const char *text, const char *const *renames,
                                 course_notes_t *notes, GError **error)
{
    course_table_t *const table = ARENA_NEW(notes->arena, course_table_t, 1);
    table->rows = arena_array(notes->arena, sizeof(course_row_t));
    table->file = arena_text(notes->arena, file);
    const char separator = course_separator_find(text, renames);
    table->has_header = separator != 0;
    if (!separator)
        return table;

    g_autoptr(cells_t) cells = cells_split(text, separator, SIZE_MAX);
    if (cells->open_quote_line) {
        set_input_error(error, "line %zu opens a quote that never closes; mend the line",
                        cells->open_quote_line);
        return NULL;
    }
    parser_t parser = {.renames = renames, .notes = notes, .table = table};
    const bool is_read =
        walk_rows(&parser, cells, find_marks, error) && walk_rows(&parser, cells, read_row, error);
    return is_read ? table : NULL;
}

const char *course_row_text(const course_row_t *row, field_t field)
{
    return row->texts[field - FIELD_NUMBERS];
}
