/*
 * table.h: rows of numbers and text, each row with its source.
 *
 * A table's columns are declared once, in configs/tables/, in the notation of docs/tables.md:
 *
 *     [table layout]
 *     study = layout                  # labs may read it
 *     variant = text | Variant        # name = [timed] text, code, count or number | heading
 *     time_s = timed number | Time (s)
 *     interval[time_s] = time_low_s, time_high_s | 95% interval
 *     checksum = number               # no bar: in the CSV only
 *
 * and its cells are set by name, in any order:
 *
 *     TABLE_ROW(table, SOURCE_TIMED, PUT("variant", name), PUT("time_s", figure));
 *
 * A name that is not declared, or a row that is not there, is a bug. It is logged as a critical,
 * which is fatal in tests only, and the cell is unknown: one bad folder must not end a class's run.
 */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/core/json.h"
#include "analysis/metrics/statistics.h"

/* How a page shows a column. The CSV always has the plain, unrounded value. */
typedef enum {
    SHOW_TEXT,
    SHOW_CODE,     /* a function name or the like */
    SHOW_COUNT,    /* 1,234,567 */
    SHOW_NUMBER,   /* with as many decimals as the others in its column */
    SHOW_INTERVAL, /* "1.48 to 1.55": this column and the next */
    SHOW_NEVER,    /* in the CSV only */
} show_t;

typedef struct {
    const char *name;    /* in the CSV, with its unit: "time_s" */
    const char *heading; /* on a page: "Time (s)" */
    show_t show;
    bool is_text;
    int decimals;       /* that a page shows; 0: as the numbers need */
    bool is_timed;      /* it differs from run to run */
    const char *low_of; /* the column whose interval this one and the next hold; may be NULL */

    /* The table keeps these, of the numbers so far, so that all can be shown with even digits. */
    bool has_fractions;
    double least; /* in size, leaving out 0 */
    double most;
} column_t;

typedef struct {
    const char *text; /* NULL for a number */
    double number;    /* NAN is unknown: an empty cell */
} cell_t;

typedef struct {
    const char *name;
    column_t *columns; /* without `source` and `data`, which the writers add */
    size_t column_count;
    GArray *cells;   /* of cell_t, row after row */
    GArray *sources; /* of source_t, one a row */
    GPtrArray *data; /* one a row: "real", "synthetic", "" for no dataset; NULL until it is said */
    bool needs_source; /* it is saved with results, so a row without a source is a bug */
    arena_t *arena;
} table_t;

/* A [table NAME] section. */
typedef struct {
    const char *name;
    const char *study;   /* labs that run this study may read the table; may be NULL */
    const char *measure; /* or labs whose [program P] takes this measure; may be NULL... */
    const char *suffix;  /* ...as P_SUFFIX */
    GArray *columns;     /* of column_t */
} table_declaration_t;

/* Of table_declaration_t. They are read once, and live as long as the program. */
const GPtrArray *table_declarations(GError **error);

/* The caller owns the result of each. table_new copies its arguments. */
table_t *table_declared(const char *declaration);
table_t *table_new(const char *name, const column_t *columns, size_t count);
void table_free(table_t *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table_t, table_free)

/* For columns that depend on the data. Only before the first row. Text is copied. */
void table_add_column(table_t *table, column_t column);

/* These three take a column's interval along with it. */
void table_drop_column(table_t *table, const char *name); /* only before the first row */
void table_hide_column(table_t *table, const char *name);
void table_set_heading(table_t *table, const char *name, const char *heading);

/* Hides each column of numbers that would be n/a all the way down. */
void table_hide_unknown(table_t *table);

/* A value on its way into a column. */
typedef struct {
    const char *column;
    cell_t cell;
    bool has_interval;
    double low;
    double high;
} put_t;

put_t put_text(const char *column, const char *text);
put_t put_number(const char *column, long double number); /* which holds any integer */
put_t put_figure(const char *column, figure_t figure);
put_t put_estimate(const char *column, estimate_t estimate);

/* Text (copied; NULL is unknown), any number, or a value with its interval. */
#define PUT(column, value)                                                                         \
    _Generic((value),                                                                              \
        char *: put_text,                                                                          \
        const char *: put_text,                                                                    \
        figure_t: put_figure,                                                                      \
        estimate_t: put_estimate,                                                                  \
        default: put_number)(column, value)

/* Add a row. A number that is not set is unknown, and a text is empty. */
void table_row(table_t *table, source_t source);
#define TABLE_ROW(table, source, ...)                                                              \
    do {                                                                                           \
        table_t *const growing = (table);                                                          \
        table_row(growing, source);                                                                \
        TABLE_SET(growing, __VA_ARGS__);                                                           \
    } while (0)

/* Set cells of the last row. `puts` ends with one that has no column. */
void table_set(table_t *table, const put_t *puts);
#define TABLE_SET(table, ...) table_set(table, (const put_t[]){__VA_ARGS__, {0}})

/* The same, for code that fills several kinds of table: what has no column here is left out. */
void table_offer(table_t *table, const put_t *puts);
#define TABLE_OFFER(table, ...) table_offer(table, (const put_t[]){__VA_ARGS__, {0}})

/*
 * Offers each count under its name in counts_t (`accesses` also as l1_accesses), and cpi, mem_pct,
 * branch_pct, uncond_pct, l1_miss_pct, l2_miss_pct and misprediction_pct.
 */
void table_offer_counts(table_t *table, const counts_t *counts);

/* Offers an object's numbers to the columns of numbers, and its strings to those of text. */
void table_offer_json(table_t *table, const json_t *object);

/* Offers the cells of another table's row. The second first adds a row, with that one's source and
 * data. */
void table_offer_row(table_t *table, const table_t *from, size_t row);
void table_copy_row(table_t *table, const table_t *from, size_t row);

/* Say what data all rows so far are from, where that is not the study's own. */
void table_label_data(table_t *table, const char *kind);

/* Take out all but the first rows. */
void table_truncate(table_t *table, size_t rows);

size_t table_rows(const table_t *table);
cell_t table_cell(const table_t *table, size_t row, size_t column);

/* The index of a column, or `column_count` if there is none of that name. */
size_t table_find_column(const table_t *table, const char *name);
bool table_has_column(const table_t *table, const char *name);

/* Whether any row has a known number there. */
bool table_has_values(const table_t *table, const char *column);

/* By column name. Text is "" for a number. */
double table_number(const table_t *table, size_t row, const char *column);
const char *table_text(const table_t *table, size_t row, const char *column);

/* Of all rows together. */
source_t table_source(const table_t *table);

/* A cell as people see it, not yet escaped; "n/a" if unknown. */
typedef struct {
    const char *text;
    bool is_words; /* those are aligned left */
    bool is_code;
} shown_cell_t;

/*
 * The lines of a page or screen, each a GArray of shown_cell_t: the headings, then rows `first` up
 * to `first + count`. Each ends with the source, unless no row has one.
 */
GPtrArray *table_show(arena_t *arena, const table_t *table, size_t first, size_t count);
