/* A cell in the tables of a results folder, which anybody may have made. */
#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/marking/ledger.h"

enum { PLOT_POINT_LIMIT = 500 };

typedef struct {
    size_t index;
    double order;
} row_t;

typedef struct {
    const ledger_t *ledger;
    const lab_cell_t *cell;
    const table_t *table;
    size_t column;
} search_t;

static bool find_column(const table_t *table, const char *name, size_t *index)
{
    *index = table ? table_find_column(table, name) : 0;
    return table && *index < table->column_count;
}

GPtrArray *lookup_texts(const ledger_t *ledger, const lab_reading_t *reading)
{
    GPtrArray *const texts = arena_pointers(ledger->arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const report_t, run, reading ? ledger->runs : NULL) {
        const table_t *const table = report_find_table(run, reading->table->name);
        size_t column;
        const size_t rows =
            find_column(table, reading->column->name, &column) ? table_rows(table) : 0;
        for (size_t row = 0; row < rows; row++) {
            const char *const text = table_cell(table, row, column).text;
            if (text && *text && g_hash_table_add(seen, (void *)text))
                g_ptr_array_add(texts, (void *)text);
        }
    }
    return texts;
}

/* In the base unit, or as a name's value. NAN if the cell is empty. */
static double value_at(const ledger_t *ledger, const lab_answer_t *answer,
                       const lab_column_t *column, cell_t cell)
{
    if (!column->is_text)
        return cell.number * column->scale;
    return cell.text && *cell.text ? lab_text_value(ledger_table_name(ledger, answer, cell.text))
                                   : NAN;
}

static bool is_typed_as(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    if (cell->answer->kind != ANSWER_NUMBER || isnan(ledger_fact(ledger, cell)->written.value))
        return ledger_fact(ledger, cell)->written.value == value;
    return derive_is_rounded_from(ledger_typed(ledger, cell)->quantity, value,
                                  cell->answer->dimension);
}

static bool is_same_text(const char *text, const char *wanted)
{
    if (!text || strcmp(text, wanted) == 0)
        return text != NULL;
    g_autofree char *valid = naming_function(text);
    g_autofree char *one = naming_key(valid);
    g_autofree char *other = naming_key(wanted);
    return strcmp(one, other) == 0;
}

static bool passes(const ledger_t *ledger, const lab_filter_t *filter, const char *wanted,
                   cell_t cell, bool is_as_typed)
{
    if (!filter->cell && filter->column->is_text)
        return is_same_text(cell.text, wanted) == (filter->comparison == '=');
    double own = cell.number;
    double other = NAN;
    if (filter->cell) {
        const fact_t *const fact = ledger_fact(ledger, filter->cell);
        own = value_at(ledger, filter->cell->answer, filter->column, cell);
        other = is_as_typed ? fact->written.value : fact->measured.value;
    } else if (!number_parse(wanted, &other)) {
        return false;
    }
    if (strchr("<>", filter->comparison))
        return filter->comparison == '<' ? own < other : own > other;
    const bool is_equal =
        filter->cell && is_as_typed ? is_typed_as(ledger, filter->cell, own) : own == other;
    return !isnan(other) && is_equal == (filter->comparison == '=');
}

static void apply_filter(const search_t *search, const lab_filter_t *filter, bool is_as_typed,
                         GArray *rows)
{
    g_autofree char *wanted = givens_expand(search->ledger->givens, filter->text);
    size_t column;
    const bool has_column = find_column(search->table, filter->column->name, &column);
    guint kept = 0;
    for (guint i = 0; has_column && i < rows->len; i++) {
        const row_t row = g_array_index(rows, row_t, i);
        if (passes(search->ledger, filter, wanted, table_cell(search->table, row.index, column),
                   is_as_typed))
            g_array_index(rows, row_t, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

/* In the reading's order. A filter on another cell goes by what was typed there, or measured. */
static GArray *matching_rows(const search_t *search, bool is_as_typed)
{
    const lab_reading_t *const reading = search->cell->reading;
    GArray *const rows = g_array_new(false, false, sizeof(row_t));
    size_t sort = 0;
    if (reading->sort && !find_column(search->table, reading->sort->name, &sort))
        return rows;
    for (size_t i = 0; i < table_rows(search->table); i++) {
        const double order = reading->sort ? table_cell(search->table, i, sort).number : (double)i;
        if (!isnan(order))
            g_array_append_val(rows, ((row_t){i, reading->is_descending ? -order : order}));
    }
    EACH (const lab_filter_t, filter, reading->filters)
        apply_filter(search, filter, is_as_typed, rows);
    SORT_BY(rows, row_t, order, SORT_RISING);
    return rows;
}

/* The row for the key first, and then the others that will do: its ties, or all in the middle. */
static void add_picked(const search_t *search, bool is_as_typed, GArray *picked)
{
    g_autoptr(GArray) rows = matching_rows(search, is_as_typed);
    const int wanted = search->cell->reading->row;
    const guint least = wanted == ROW_MIDDLE ? 3 : (guint)MAX(wanted, 1);
    if (rows->len < least)
        return;
    guint first = least - 1;
    if (wanted < 0)
        first = wanted == ROW_LAST ? rows->len - 1 : (rows->len - 1) / 2;
    const row_t *const all = &g_array_index(rows, row_t, 0);
    g_array_append_val(picked, all[first].index);
    for (guint i = 0; i < rows->len; i++) {
        const bool is_inner = wanted == ROW_MIDDLE && i > 0 && i + 1 < rows->len;
        if (i != first && (wanted == ROW_ANY || is_inner || all[i].order == all[first].order))
            g_array_append_val(picked, all[i].index);
    }
}

static double value_in_row(const search_t *search, size_t row)
{
    return value_at(search->ledger, search->cell->answer, search->cell->reading->column,
                    table_cell(search->table, row, search->column));
}

static measured_t lookup_in_run(const ledger_t *ledger, const lab_cell_t *cell, const report_t *run)
{
    search_t search = {ledger, cell, report_find_table(run, cell->reading->table->name), 0};
    measured_t found = {.value = NAN};
    if (!find_column(search.table, cell->reading->column->name, &search.column))
        return found;
    bool follows_cell = false;
    EACH (const lab_filter_t, filter, cell->reading->filters)
        follows_cell |= filter->cell != NULL;
    g_autoptr(GArray) picked = g_array_new(false, false, sizeof(size_t));
    add_picked(&search, true, picked);
    if (follows_cell)
        add_picked(&search, false, picked);
    EACH (const size_t, row, picked) {
        const double value = value_in_row(&search, *row);
        const bool agrees = is_typed_as(ledger, cell, value);
        if (isnan(value) || (found.run && !agrees))
            continue;
        const char *const text = table_cell(search.table, *row, search.column).text;
        found = (measured_t){agrees ? TABLES_AGREE : TABLES_DIFFER, value,
                             text ? ledger_table_name(ledger, cell->answer, text) : NULL, run,
                             .source = g_array_index(search.table->sources, source_t, *row)};
        if (agrees)
            return found;
    }
    /* Among many rows, one would match by chance. */
    const size_t rows = table_rows(search.table) <= VALUE_LIMIT ? table_rows(search.table) : 0;
    for (size_t row = 0; found.run && row < rows; row++)
        found.is_from_other_row |= is_typed_as(ledger, cell, value_in_row(&search, row));
    return found;
}

measured_t lookup_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    measured_t first = {.value = NAN};
    EACH (const report_t, run, cell->reading ? ledger->runs : NULL) {
        const measured_t found = lookup_in_run(ledger, cell, run);
        if (found.agreement == TABLES_AGREE)
            return found;
        first = first.run ? first : found;
    }
    return first;
}

/* The row of a program's table that has the time which `operand` was read as. */
static bool find_time(const ledger_t *ledger, const table_t *table, const lab_operand_t *operand,
                      size_t *row)
{
    for (*row = 0; *row < table_rows(table); ++*row) {
        if (table_number(table, *row, "time_s") ==
            ledger_fact(ledger, operand->cell)->measured.value)
            return true;
    }
    return false;
}

/* The speedup of one time over another, which is the first variant's or one thread's. */
static double printed_speedup(const ledger_t *ledger, const table_t *table,
                              const lab_rule_t *formula)
{
    size_t column;
    size_t before;
    size_t after;
    if (!find_column(table, "speedup", &column) || formula->operands->len != 2 ||
        !g_strv_contains(ARGS("speedup", "ratio", "/"), formula->expression->text) ||
        !find_time(ledger, table, formula->operands->pdata[0], &before) ||
        !find_time(ledger, table, formula->operands->pdata[1], &after))
        return NAN;
    const double own = table_cell(table, before, column).number;
    return own == 1 || isnan(own) ? table_cell(table, after, column).number : NAN;
}

/* A report's speedup is the median of the rounds' ratios, which is not the ratio of the medians. */
bool lookup_is_printed(const ledger_t *ledger, const lab_cell_t *cell)
{
    const lab_rule_t *const formula = cell->formulas->len > 0 ? cell->formulas->pdata[0] : NULL;
    const lab_cell_t *input = NULL;
    EACH (const lab_operand_t, operand, formula ? formula->operands : NULL) {
        input = operand->cell;
        if (!input || !ledger_fact(ledger, input)->measured.run ||
            !input->reading->table->program ||
            input->reading->column->dimension != DIMENSION_SECONDS)
            return false;
    }
    EACH (const lab_table_t, declared, input ? ledger->lab->tables : NULL) {
        const table_t *const table =
            report_find_table(ledger_fact(ledger, input)->measured.run, declared->name);
        size_t column;
        if (!table || declared->program != input->reading->table->program)
            continue;
        const bool is_serial_fraction = cell->answer->dimension == DIMENSION_PERCENT &&
                                        find_column(table, "serial_pct", &column) &&
                                        table_rows(table) == 1;
        if (is_typed_as(ledger, cell,
                        is_serial_fraction ? table_cell(table, 0, column).number
                                           : printed_speedup(ledger, table, formula)))
            return true;
    }
    return false;
}

/* To the series of that name, which it starts if need be. Takes over `x`, which may be null. */
static void add_point(json_t *all, const char *name, json_t *x, double y)
{
    g_autoptr(json_t) own = x;
    if (json_is_null(own) || !isfinite(y))
        return;
    size_t at = 0;
    while (at < json_array_size(all) &&
           strcmp(json_get_text(json_array_get(all, at), "name"), name) != 0)
        at++;
    if (at == json_array_size(all))
        json_array_append_new(all,
                              json_pack("{s:o, s:[], s:[]}", "name", json_text(name), "x", "y"));
    json_array_append(json_object_get(json_array_get(all, at), "x"), own);
    json_array_append_new(json_object_get(json_array_get(all, at), "y"), json_real(y));
}

/* In the answer's unit: by the results, or else as typed, or else as recomputed. */
static double plotted_value(const ledger_t *ledger, const lab_cell_t *cell)
{
    if (!cell)
        return NAN;
    const fact_t *const fact = ledger_fact(ledger, cell);
    double value = isnan(fact->actual) ? fact->written.value : fact->actual;
    if (isnan(value) && fact->expected[K_DECIMAL].count > 0)
        value = fact->expected[K_DECIMAL].at[0];
    return value / cell->answer->scale;
}

/* A table of one answer has a series for each row. */
static void plot_cell(const ledger_t *ledger, const lab_cell_t *graph, const lab_cell_t *cell,
                      json_t *series)
{
    const lab_form_t *const form = cell->answer->form;
    const lab_answer_t *const across = graph->plot->across;
    const bool is_matrix = form->columns->len > 0;
    if (cell->copy != graph->copy && g_ptr_array_find(form->copies, graph->copy, NULL))
        return;
    json_t *const x =
        across ? json_measure(plotted_value(ledger, lab_cell_at(across, cell->copy, cell->row)))
               : json_text(is_matrix ? cell->copy->label : cell->row->label);
    add_point(series, is_matrix ? cell->row->label : cell->answer->label, x,
              plotted_value(ledger, cell));
}

/* Its `data` has the column across, the column up, and perhaps one whose texts name the series. */
static void plot_data(const report_t *run, const lab_cell_t *graph, json_t *series)
{
    const lab_reading_t *const *const data = (const lab_reading_t *const *)graph->handed->pdata;
    const lab_column_t *const across = data[0]->column;
    const char *const up = data[1]->column->name;
    const table_t *const table = report_find_table(run, data[0]->table->name);
    const size_t rows = table ? table_rows(table) : 0;
    for (size_t row = 0; row < rows; row += 1 + rows / PLOT_POINT_LIMIT)
        add_point(series,
                  graph->handed->len > 2 ? table_text(table, row, data[2]->column->name) : up,
                  across->is_text ? json_text(table_text(table, row, across->name))
                                  : json_measure(table_number(table, row, across->name)),
                  table_number(table, row, up));
}

json_t *lookup_plot(const ledger_t *ledger, const lab_cell_t *cell)
{
    const lab_plot_t *const plot = cell->plot;
    if (!plot)
        return NULL;
    g_autoptr(json_t) series = json_array();
    EACH (const lab_answer_t, answer, plot->answers) {
        EACH (const lab_cell_t, point, answer->cells)
            plot_cell(ledger, cell, point, series);
    }
    if (plot->answers->len == 0 && ledger->runs->len > 0)
        plot_data(ledger->runs->pdata[0], cell, series);
    if (json_array_size(series) == 0)
        return NULL;
    return json_pack("{s:s, s:o, s:o, s:O}", "kind", plot->kind, "x", json_text(plot->x_label), "y",
                     json_text(plot->y_label), "series", series);
}
