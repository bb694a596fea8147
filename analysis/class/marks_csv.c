#include "analysis/class/marks_csv.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "analysis/formats/cells.h"
#include "common/number.h"

enum {
    HEADER_LINE_LIMIT = 20
};

typedef enum {
    COLUMN_STUDENT,
    COLUMN_ITEM,
    COLUMN_POINTS,
    COLUMN_COMMENT, /* may be left out */
    COLUMN_COUNT,
} column_id_t;

static const char *const headings[COLUMN_COUNT] = {"student", "item", "points", "comment"};

typedef struct {
    char separator;
    size_t line;
    size_t width;
    size_t columns[COLUMN_COUNT]; /* SIZE_MAX if absent */
    const char *repeated;         /* a heading that stands twice, or NULL */
} header_t;

static bool heading_is(const char *cell, const char *heading)
{
    const size_t length = strlen(heading);
    return g_ascii_strncasecmp(cell, heading, length) == 0 &&
           (!cell[length] || g_ascii_strcasecmp(cell + length, "s") == 0);
}

static bool read_header(const cell_row_t *row, char separator, header_t *header)
{
    *header = (header_t){.separator = separator, .line = row->line, .width = row->count};
    for (column_id_t column = 0; column < COLUMN_COUNT; column++) {
        header->columns[column] = SIZE_MAX;
        for (size_t i = 0; i < row->count; i++) {
            if (!heading_is(cell_at(row, i), headings[column]))
                continue;
            if (header->columns[column] != SIZE_MAX)
                header->repeated = headings[column];
            header->columns[column] = i;
        }
        if (header->columns[column] == SIZE_MAX && column != COLUMN_COMMENT)
            return false;
    }
    return true;
}

static bool find_header(const char *text, header_t *header, GError **error)
{
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autoptr(cells_t) cells = cells_split(text, *separator, HEADER_LINE_LIMIT);
        for (guint i = 0; i < cells->rows->len; i++) {
            if (read_header(&g_array_index(cells->rows, cell_row_t, i), *separator, header))
                return !header->repeated ||
                       fail_input(error, "line %zu has two columns \"%s\"; rename one",
                                  header->line, header->repeated);
        }
    }
    return fail_input(error, "it has no header with student, item and points; name a file that is "
                             "not there yet, and plab writes one to fill in");
}

/* A leading ' is how text is kept from being a spreadsheet's formula. */
static const char *text_at(const cell_row_t *row, size_t column)
{
    const char *const cell = cell_at(row, column);
    return cell + (*cell == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

static void row_clear(void *pointer)
{
    marks_row_t *const row = pointer;
    g_free(row->student);
    g_free(row->item);
    g_free(row->comment);
}

static bool read_row(const cell_row_t *cells, const header_t *header, GArray *rows, GError **error)
{
    const char *const points = text_at(cells, header->columns[COLUMN_POINTS]);
    const char *const comment = text_at(cells, header->columns[COLUMN_COMMENT]);
    if (cells->count > header->width)
        return fail_input(error,
                          "line %zu has %zu cells but the header has %zu; put quotes around a "
                          "comment or number that holds the separator",
                          cells->line, cells->count, header->width);
    const bool is_header_again = heading_is(points, headings[COLUMN_POINTS]);
    if ((!*points && !*comment) || is_header_again)
        return true;
    marks_row_t row = {.line = cells->line, .points = NAN};
    g_autofree char *plain = g_strstrip(text_unpaste(points));
    if (*plain && !number_parse_typed(plain, &row.points))
        return fail_input(error, "line %zu: the points \"%.40s\" are not one number, such as 2.5",
                          cells->line, points);
    row.student = g_strstrip(text_unpaste(text_at(cells, header->columns[COLUMN_STUDENT])));
    row.item = g_strstrip(text_unpaste(text_at(cells, header->columns[COLUMN_ITEM])));
    row.comment = *comment ? g_strdup(comment) : NULL;
    g_array_append_val(rows, row);
    return true;
}

GArray *marks_csv_parse(const char *text, GError **error)
{
    header_t header;
    if (!find_header(text, &header, error))
        return NULL;
    g_autoptr(cells_t) cells = cells_split(text, header.separator, SIZE_MAX);
    if (cells->open_quote_line) {
        set_input_error(error, "line %zu opens a quote that never closes; mend the line",
                        cells->open_quote_line);
        return NULL;
    }
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(marks_row_t));
    g_array_set_clear_func(rows, row_clear);
    for (guint i = 0; i < cells->rows->len; i++) {
        const cell_row_t *const row = &g_array_index(cells->rows, cell_row_t, i);
        if (row->line > header.line && !read_row(row, &header, rows, error))
            return NULL;
    }
    return g_steal_pointer(&rows);
}
