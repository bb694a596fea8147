/* cells.h: separated text as rows of cells, quoted as spreadsheets quote. */
#pragma once

#include "common/common.h"

typedef struct {
    size_t line; /* where the row ends, from 1 */
    size_t count;
    const char **cells; /* ends in NULL */
} cell_row_t;

/*
 * The first `most_lines` lines of UTF-8 text, as cell_row_t. Empty lines give no row, and nor does
 * a quote that never closes, which swallows the rest. The arena owns the result.
 */
GArray *cells_split(arena_t *arena, const char *text, char separator, size_t most_lines);

/* All of the lines. Such a quote is an error, which names its line. */
GArray *cells_read(arena_t *arena, const char *text, char separator, GError **error);

/* Without the space around it; "" past the row's end. */
const char *cell_at(const cell_row_t *row, size_t column);
