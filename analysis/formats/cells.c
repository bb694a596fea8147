#include "analysis/formats/cells.h"

#include <csv.h>

typedef struct {
    arena_t *arena;
    GStringChunk *strings;
    GArray *rows;
    GPtrArray *row;
    size_t line;
    size_t last_line; /* of the last row */
    bool has_open_quote;
} splitter_t;

static void end_cell(void *bytes, size_t size, void *context)
{
    splitter_t *const splitter = context;
    char *const cell =
        g_string_chunk_insert_len(splitter->strings, size ? bytes : "", (gssize)size);
    g_ptr_array_add(splitter->row, g_strstrip(cell));
}

static void end_row(int terminator, void *context)
{
    splitter_t *const splitter = context;
    splitter->has_open_quote = terminator < 0;
    if (splitter->has_open_quote)
        return;
    const size_t count = splitter->row->len;
    g_ptr_array_add(splitter->row, NULL);
    APPEND(splitter->rows, cell_row_t, splitter->line, count,
           arena_take(splitter->arena, g_ptr_array_steal(splitter->row, NULL)));
    splitter->last_line = splitter->line;
}

static splitter_t split(arena_t *arena, const char *text, char separator, size_t most_lines)
{
    splitter_t splitter = {
        arena, arena_keep(arena, g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free),
        arena_array(arena, sizeof(cell_row_t)), .row = arena_pointers(arena)};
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
    return splitter;
}

GArray *cells_split(arena_t *arena, const char *text, char separator, size_t most_lines)
{
    return split(arena, text, separator, most_lines).rows;
}

GArray *cells_read(arena_t *arena, const char *text, char separator, GError **error)
{
    const splitter_t whole = split(arena, text, separator, SIZE_MAX);
    if (whole.has_open_quote)
        return null_input(error, "line %zu opens a quote that never closes; mend the line",
                          whole.last_line + 1);
    return whole.rows;
}

const char *cell_at(const cell_row_t *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}
