#include "analysis/report/table.h"

#include "analysis/metrics/formulas.h"

static const cell_t unknown = {NULL, NAN};

static const char *kept(table_t *table, const char *text)
{
    return text ? arena_intern(table->arena, text) : NULL;
}

table_t *table_new(const char *name, const column_t *columns, size_t count)
{
    arena_t *const arena = arena_new();
    table_t *const table = ARENA_MAKE(arena, table_t, .name = arena_text(arena, name),
                                      .cells = arena_array(arena, sizeof(cell_t)),
                                      .sources = arena_array(arena, sizeof(source_t)),
                                      .data = arena_pointers(arena), .arena = arena);
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
    return table;
}

void table_free(table_t *table)
{
    if (!table)
        return;
    g_free(table->columns);
    arena_free(table->arena);
}

size_t table_find_column(const table_t *table, const char *name)
{
    size_t i = 0;
    while (i < table->column_count && g_strcmp0(table->columns[i].name, name) != 0)
        i++;
    return i;
}

bool table_has_column(const table_t *table, const char *name)
{
    return table_find_column(table, name) < table->column_count;
}

static bool locate(const table_t *table, const char *name, size_t *column)
{
    *column = table_find_column(table, name);
    if (*column == table->column_count)
        g_critical("the table %s has no column %s", table->name, name);
    return *column < table->column_count;
}

/* 3 for a column that its interval follows, and 1 for any other. */
static size_t span_of(const table_t *table, size_t column)
{
    return column + 2 < table->column_count && table->columns[column + 1].low_of ? 3 : 1;
}

void table_add_column(table_t *table, column_t column)
{
    g_return_if_fail(table_rows(table) == 0);
    column.name = kept(table, column.name);
    column.heading = kept(table, column.heading);
    column.is_text |= column.show == SHOW_TEXT || column.show == SHOW_CODE;
    column.has_fractions = false;
    column.least = column.most = NAN;
    table->columns = g_renew(column_t, table->columns, table->column_count + 1);
    table->columns[table->column_count++] = column;
}

void table_drop_column(table_t *table, const char *name)
{
    g_return_if_fail(table_rows(table) == 0);
    size_t column;
    if (!locate(table, name, &column))
        return;
    const size_t span = span_of(table, column);
    table->column_count -= span;
    memmove(table->columns + column, table->columns + column + span,
            (table->column_count - column) * sizeof(column_t));
}

void table_hide_column(table_t *table, const char *name)
{
    size_t column;
    if (!locate(table, name, &column))
        return;
    for (size_t i = 0; i < span_of(table, column); i++)
        table->columns[column + i].show = SHOW_NEVER;
}

bool table_has_values(const table_t *table, const char *column)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        if (!isnan(table_number(table, row, column)))
            return true;
    }
    return false;
}

void table_hide_unknown(table_t *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].is_text && !table_has_values(table, table->columns[i].name))
            table_hide_column(table, table->columns[i].name);
    }
}

void table_set_heading(table_t *table, const char *name, const char *heading)
{
    size_t column;
    if (locate(table, name, &column))
        table->columns[column].heading = kept(table, heading);
}

put_t put_text(const char *column, const char *text)
{
    return (put_t){.column = column, .cell = {text, NAN}};
}

put_t put_number(const char *column, long double number)
{
    return (put_t){.column = column, .cell = {NULL, (double)number}};
}

put_t put_estimate(const char *column, estimate_t estimate)
{
    return (put_t){column, {NULL, estimate.value}, true, estimate.low, estimate.high};
}

put_t put_figure(const char *column, figure_t figure)
{
    return put_estimate(column, (estimate_t){figure.value, figure.low, figure.high});
}

void table_row(table_t *table, source_t source)
{
    if (table->needs_source && !source)
        g_critical("a row of the table %s has no source", table->name);
    for (size_t i = 0; i < table->column_count; i++)
        APPEND(table->cells, cell_t, table->columns[i].is_text ? "" : NULL, NAN);
    g_array_append_val(table->sources, source);
    g_ptr_array_add(table->data, NULL);
}

static void set_last(table_t *table, size_t column, cell_t cell)
{
    g_array_index(table->cells, cell_t, table->cells->len - table->column_count + column) =
        (cell_t){kept(table, cell.text), cell.number};
    column_t *const range = &table->columns[column];
    if (!isfinite(cell.number) || cell.number == 0.0)
        return;
    range->has_fractions |= cell.number != round(cell.number);
    range->least = fmin(range->least, fabs(cell.number));
    range->most = fmax(range->most, fabs(cell.number));
}

void table_set(table_t *table, const put_t *puts)
{
    g_return_if_fail(table_rows(table) > 0);
    for (const put_t *put = puts; put->column; put++) {
        size_t column;
        if (!locate(table, put->column, &column))
            continue;
        set_last(table, column, put->cell);
        if (put->has_interval && span_of(table, column) > 1) {
            set_last(table, column + 1, (cell_t){NULL, put->low});
            set_last(table, column + 2, (cell_t){NULL, put->high});
        }
    }
}

void table_offer(table_t *table, const put_t *puts)
{
    for (const put_t *put = puts; put->column; put++) {
        if (table_has_column(table, put->column))
            TABLE_SET(table, *put);
    }
}

void table_offer_counts(table_t *table, const counts_t *counts)
{
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++)
        TABLE_OFFER(table, PUT(count_names[kind], counts->value[kind]));
    TABLE_OFFER(table, PUT("accesses", counts->accesses),
                PUT("mispredictions", counts->mispredictions),
                PUT("cpi", equation_cpi(counts->cycles, counts->instructions)),
                PUT("mem_pct", percent(counts->mem_ops, counts->instructions)),
                PUT("branch_pct", percent(counts->branches, counts->instructions)),
                PUT("uncond_pct", percent(counts->uncond_branches, counts->instructions)),
                PUT("l1_miss_pct", percent(counts->l1_misses, counts->accesses)),
                PUT("l2_miss_pct", percent(counts->l2_misses, counts->l2_accesses)),
                PUT("misprediction_pct", percent(counts->mispredictions, counts->predictions)));
}

void table_offer_json(table_t *table, const json_t *object)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const char *const name = table->columns[i].name;
        const json_t *const value = json_object_get(object, name);
        if (table->columns[i].is_text && json_is_string(value))
            TABLE_SET(table, PUT(name, json_string_value(value)));
        else if (!table->columns[i].is_text && json_is_number(value))
            TABLE_SET(table, PUT(name, json_number_value(value)));
    }
}

void table_offer_row(table_t *table, const table_t *from, size_t row)
{
    EACH (const column_t, column, FIRST_ROWS(from->columns, from->column_count))
        TABLE_OFFER(table, {column->name, .cell = table_cell(from, row, column_index)});
}

void table_copy_row(table_t *table, const table_t *from, size_t row)
{
    g_return_if_fail(row < table_rows(from));
    table_row(table, g_array_index(from->sources, source_t, row));
    table->data->pdata[table_rows(table) - 1] = (void *)kept(table, from->data->pdata[row]);
    table_offer_row(table, from, row);
}

void table_label_data(table_t *table, const char *kind)
{
    for (size_t row = 0; row < table_rows(table); row++)
        table->data->pdata[row] = (void *)kept(table, kind);
}

void table_truncate(table_t *table, size_t rows)
{
    g_array_set_size(table->cells, (guint)(rows * table->column_count));
    g_array_set_size(table->sources, (guint)rows);
    g_ptr_array_set_size(table->data, (int)rows);
}

size_t table_rows(const table_t *table)
{
    return table->sources->len;
}

cell_t table_cell(const table_t *table, size_t row, size_t column)
{
    g_return_val_if_fail(row < table_rows(table) && column < table->column_count, unknown);
    return g_array_index(table->cells, cell_t, row * table->column_count + column);
}

static cell_t named_cell(const table_t *table, size_t row, const char *name)
{
    size_t column;
    return locate(table, name, &column) ? table_cell(table, row, column) : unknown;
}

double table_number(const table_t *table, size_t row, const char *column)
{
    return named_cell(table, row, column).number;
}

const char *table_text(const table_t *table, size_t row, const char *column)
{
    const char *const text = named_cell(table, row, column).text;
    return text ? text : "";
}

source_t table_source(const table_t *table)
{
    source_t all = 0;
    for (size_t row = 0; row < table_rows(table); row++)
        all |= g_array_index(table->sources, source_t, row);
    return all;
}

/* The decimals that show a number of this size to so many significant digits. */
static int decimals_for(double size, int digits)
{
    return MAX(digits - 1 - (int)floor(log10(size)), 0);
}

/*
 * A column's numbers all get the same decimals: a percentage two; any other four digits of the
 * largest, or five if the least would have under three. One that this leaves too few digits to
 * calculate with has four of its own, and a column too small for decimals is in powers of ten.
 */
static number_text_t show_number(const column_t *column, double value)
{
    enum { MOST_DECIMALS = 6 };
    if (isnan(value))
        return (number_text_t){"n/a"};
    if (column->show == SHOW_COUNT)
        return number_grouped(value);
    number_text_t shown;
    if (column->decimals && fabs(value) < 1e6) {
        g_snprintf(shown.text, sizeof shown.text, "%.*f", column->decimals, value);
        return shown;
    }
    if (isinf(value) || fabs(value) >= 1e6 || !column->has_fractions)
        return number_rounded(value);
    const bool is_percentage = g_str_has_suffix(column->name, "_pct");
    const int usual = decimals_for(column->most, 4);
    const int decimals = is_percentage ? 2 : usual + (decimals_for(column->least, 3) > usual);
    if (value != 0.0 && decimals > MOST_DECIMALS)
        g_snprintf(shown.text, sizeof shown.text, "%.3e", value);
    else if (value != 0.0 && decimals < decimals_for(fabs(value), is_percentage ? 1 : 3))
        shown = number_rounded(value);
    else
        g_snprintf(shown.text, sizeof shown.text, "%.*f", MIN(decimals, MOST_DECIMALS), value);
    return shown;
}

static shown_cell_t show_cell(arena_t *arena, const table_t *table, size_t row, size_t column)
{
    const cell_t cell = table_cell(table, row, column);
    const column_t *const own = &table->columns[column];
    if (cell.text)
        return (shown_cell_t){cell.text, own->is_text, own->show == SHOW_CODE};
    if (own->show != SHOW_INTERVAL || isnan(cell.number))
        return (shown_cell_t){arena_text(arena, show_number(own, cell.number).text), own->is_text,
                              false};
    /* With the digits of its value, which stands before it. */
    const column_t *const style = own[-1].has_fractions ? &own[-1] : own;
    return (shown_cell_t){
        .text = arena_format(arena, "%s to %s", show_number(style, cell.number).text,
                             show_number(style, table_cell(table, row, column + 1).number).text)};
}

GPtrArray *table_show(arena_t *arena, const table_t *table, size_t first, size_t count)
{
    const size_t rows = first < table_rows(table) ? MIN(count, table_rows(table) - first) : 0;
    const bool has_source = table_source(table) != 0;
    GPtrArray *const lines = arena_pointers(arena);
    for (size_t line = 0; line <= rows; line++) {
        GArray *const cells = arena_array(arena, sizeof(shown_cell_t));
        const size_t row = first + line - 1;
        EACH (const column_t, column, FIRST_ROWS(table->columns, table->column_count)) {
            const shown_cell_t cell = line
                                          ? show_cell(arena, table, row, column_index)
                                          : (shown_cell_t){column->heading, column->is_text, false};
            if (column->show != SHOW_NEVER)
                g_array_append_val(cells, cell);
        }
        if (has_source)
            APPEND(cells, shown_cell_t,
                   line ? source_name(g_array_index(table->sources, source_t, row)) : "Source",
                   .is_words = true);
        g_ptr_array_add(lines, cells);
    }
    return lines;
}
