/* cells.h: separated text as rows of cells, quoted as spreadsheets quote. */
#pragma once

#include "common/common.h"

typedef struct {
    size_t line; /* where the row ends, from 1 */
    size_t count;
    const char **cells; /* ends in NULL */
} cell_row_t;

typedef struct {
    GArray *rows;           /* of cell_row_t; empty lines give none */
    size_t open_quote_line; /* of a quote that never closes, and so swallows the rest; else 0 */
    GStringChunk *strings;
} cells_t;

/* The first `most_lines` lines of UTF-8 text. The caller owns the result. */
cells_t *cells_split(const char *text, char separator, size_t most_lines);
void cells_free(cells_t *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cells_t, cells_free)

/* Without the space around it; "" past the row's end. */
const char *cell_at(const cell_row_t *row, size_t column);
