#include "analysis/formats/cells.h"

#include <csv.h>
#include <string.h>

typedef struct {
    cells_t *cells;
    GPtrArray *row;
    size_t line;
} splitter_t;

static void end_cell(void *bytes, size_t size, void *context)
{
    splitter_t *const splitter = context;
    char *const cell =
        g_string_chunk_insert_len(splitter->cells->strings, size ? bytes : "", (gssize)size);
    g_ptr_array_add(splitter->row, g_strstrip(cell));
}

static void end_row(int terminator, void *context)
{
    splitter_t *const splitter = context;
    GArray *const rows = splitter->cells->rows;
    if (terminator < 0) {
        const size_t before = rows->len ? g_array_index(rows, cell_row_t, rows->len - 1).line : 0;
        splitter->cells->open_quote_line = before + 1;
        return;
    }
    cell_row_t row = {.line = splitter->line, .count = splitter->row->len};
    g_ptr_array_add(splitter->row, NULL);
    row.cells = (const char **)g_ptr_array_steal(splitter->row, NULL);
    g_array_append_val(rows, row);
}

static void row_clear(void *row)
{
    g_free(((cell_row_t *)row)->cells);
}

cells_t *cells_split(const char *text, char separator, size_t most_lines)
{
    cells_t *const cells = g_new(cells_t, 1);
    *cells = (cells_t){.rows = g_array_new(false, false, sizeof(cell_row_t)),
                       .strings = g_string_chunk_new(4096)};
    g_array_set_clear_func(cells->rows, row_clear);
    g_autoptr(GPtrArray) row = g_ptr_array_new();
    splitter_t splitter = {.cells = cells, .row = row};

    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 16);
    while (*text && splitter.line++ < most_lines) {
        const size_t length = strcspn(text, "\n");
        csv_parse(&parser, text, length, end_cell, end_row, &splitter);
        csv_parse(&parser, "\n", 1, end_cell, end_row, &splitter);
        text += length + (text[length] != '\0');
    }
    csv_fini(&parser, end_cell, end_row, &splitter);
    csv_free(&parser);
    return cells;
}

void cells_free(cells_t *cells)
{
    if (!cells)
        return;
    g_array_unref(cells->rows);
    g_string_chunk_free(cells->strings);
    g_free(cells);
}

const char *cell_at(const cell_row_t *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}
