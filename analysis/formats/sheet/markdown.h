/*
 * markdown.h: the tables and the text of a Markdown file, as people type them.
 *
 * A renderer drops the cells past the header's last, and sees no table without a rule line or
 * with empty lines between its rows. Either would lose answers in silence, so rows are cut here,
 * and md4c reads what is inside each cell.
 */
#pragma once

#include "common/common.h"

enum {
    MARKDOWN_CELL_COUNT_LIMIT = 100000,
    MARKDOWN_CELL_BYTES_LIMIT = 1000, /* a longer cell is cut, and ends in an ellipsis */
};

typedef struct {
    size_t line;
    GPtrArray *cells; /* of text without its markup */
} markdown_row_t;

typedef struct {
    GArray *rows;      /* of markdown_row_t, the header included; never empty */
    GPtrArray *titles; /* the last few headings and short lines since the table before */
    bool is_in_code;
    char separator; /* of its cells: a bar, or in plain text a tab or a space */
} markdown_table_t;

/*
 * An array of markdown_table_t, without what HTML comments hide. With `takes_plain_text`, lines
 * that tabs or runs of spaces divide are rows too. The arena owns it.
 */
GPtrArray *markdown_tables_parse(arena_t *arena, const char *text, bool takes_plain_text,
                                 GError **error);

/*
 * The same text, on the same lines, with bars in each table whose columns a rule marks out:
 * pandoc's simple, multiline and grid tables, and those underlined with "===". The caller owns it.
 */
char *markdown_with_bars(const char *text);

/*
 * What a reader sees of one line: no emphasis, code marks, link targets or struck-out text. The
 * stars of 2*3*4 stay, and <sup> becomes "^" and <br> ";", so that no digits run together.
 * The caller owns the result.
 */
char *markdown_inline_text(const char *markdown);

/* Lines keep their numbers. A comment that never ends hides nothing. The caller owns it. */
char *markdown_without_comments(const char *text);

/* The cells of one line, as they were typed; at most one past the limit. The caller owns them. */
GPtrArray *markdown_row_split(const char *line);

/* Whether it is a line such as |---|---|. */
bool markdown_is_rule(const char *line);

const markdown_row_t *markdown_table_row(const markdown_table_t *table, size_t row);

/* "" outside the table. */
const char *markdown_table_cell(const markdown_table_t *table, size_t row, size_t column);
