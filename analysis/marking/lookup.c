/* A cell in the tables of a results folder, which anybody may have made. */
#include "analysis/formats/sheet/words.h"
#include "analysis/marking/ledger.h"

enum { PLOT_POINT_LIMIT = 500 };

typedef struct {
    size_t index;
    double order;
} row_t;

/* 0 if there is no table, or it lacks the column. */
static size_t rows_with(const table_t *table, const char *column)
{
    return table && table_has_column(table, column) ? table_rows(table) : 0;
}

GPtrArray *lookup_texts(const fact_t *fact)
{
    const lab_reading_t *const reading = fact->cell->reading;
    GPtrArray *const texts = arena_pointers(fact->ledger->arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const report_t, run, reading ? fact->ledger->runs : NULL) {
        const table_t *const table = report_find_table(run, reading->table->name);
        for (size_t row = 0; row < rows_with(table, reading->column->name); row++) {
            const char *const text = table_text(table, row, reading->column->name);
            if (*text && g_hash_table_add(seen, (void *)text))
                g_ptr_array_add(texts, (void *)text);
        }
    }
    return texts;
}

static cell_t cell_in(const table_t *table, size_t row, const lab_column_t *column)
{
    return table_cell(table, row, table_find_column(table, column->name));
}

/* In the base unit, or as the value of one of the fact's names. NAN if the cell is empty. */
static double value_in(const table_t *table, size_t row, const lab_column_t *column,
                       const fact_t *fact)
{
    const cell_t cell = cell_in(table, row, column);
    if (!column->is_text)
        return cell.number * column->scale;
    return cell.text && *cell.text ? lab_text_value(fact_name_for(fact, cell.text)) : NAN;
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

/* A filter on another cell goes by what was typed there, or by what was measured. */
static bool passes(const ledger_t *ledger, const lab_filter_t *filter, const table_t *table,
                   size_t row, bool is_as_typed)
{
    if (!rows_with(table, filter->column->name))
        return false;
    const fact_t *const fact = ledger_fact(ledger, filter->cell);
    const cell_t cell = cell_in(table, row, filter->column);
    g_autofree char *wanted = fact ? NULL : givens_expand(ledger->givens, filter->text);
    if (!fact && filter->column->is_text)
        return is_same_text(cell.text, wanted) == (filter->comparison == '=');
    const double own = fact ? value_in(table, row, filter->column, fact) : cell.number;
    double other = NAN;
    if (fact)
        other = is_as_typed ? fact->written : fact->measured.value;
    else if (!number_parse(wanted, &other))
        return false;
    if (strchr("<>", filter->comparison))
        return filter->comparison == '<' ? own < other : own > other;
    const bool is_equal = fact && is_as_typed ? derive_is_copy_of(fact, own) : own == other;
    return !isnan(other) && is_equal == (filter->comparison == '=');
}

/* Of row_t, in the reading's order. */
static GArray *matching_rows(const fact_t *fact, const table_t *table, bool is_as_typed)
{
    const lab_reading_t *const reading = fact->cell->reading;
    GArray *const rows = g_array_new(false, false, sizeof(row_t));
    const size_t count = reading->sort ? rows_with(table, reading->sort->name) : table_rows(table);
    for (size_t i = 0; i < count; i++) {
        const double order = reading->sort ? cell_in(table, i, reading->sort).number : (double)i;
        bool is_kept = !isnan(order);
        EACH (const lab_filter_t, filter, reading->filters)
            is_kept = is_kept && passes(fact->ledger, filter, table, i, is_as_typed);
        if (is_kept)
            APPEND(rows, row_t, i, reading->is_descending ? -order : order);
    }
    SORT_BY(rows, row_t, order, SORT_RISING);
    return rows;
}

/* The row for the key first, and then the others that will do: its ties, or all in the middle. */
static void add_picked(const fact_t *fact, const table_t *table, bool is_as_typed, GArray *picked)
{
    g_autoptr(GArray) rows = matching_rows(fact, table, is_as_typed);
    const int wanted = fact->cell->reading->row;
    const guint least = wanted == ROW_MIDDLE ? 3 : (guint)MAX(wanted, 1);
    if (rows->len < least)
        return;
    guint place = least - 1;
    if (wanted < 0)
        place = wanted == ROW_LAST ? rows->len - 1 : (rows->len - 1) / 2;
    const row_t *const first = &g_array_index(rows, row_t, place);
    g_array_append_val(picked, first->index);
    EACH (const row_t, row, rows) {
        const bool is_inner = wanted == ROW_MIDDLE && row_index > 0 && row_index + 1 < rows->len;
        if (row != first && (wanted == ROW_ANY || is_inner || row->order == first->order))
            g_array_append_val(picked, row->index);
    }
}

static measured_t lookup_in_run(const fact_t *fact, const report_t *run)
{
    const lab_reading_t *const reading = fact->cell->reading;
    const table_t *const table = report_find_table(run, reading->table->name);
    const size_t rows = rows_with(table, reading->column->name);
    measured_t found = {.value = NAN};
    if (rows == 0)
        return found;
    bool follows_cell = false;
    EACH (const lab_filter_t, filter, reading->filters)
        follows_cell |= filter->cell != NULL;
    g_autoptr(GArray) picked = g_array_new(false, false, sizeof(size_t));
    add_picked(fact, table, true, picked);
    if (follows_cell)
        add_picked(fact, table, false, picked);
    EACH (const size_t, row, picked) {
        const double value = value_in(table, *row, reading->column, fact);
        const bool agrees = derive_is_copy_of(fact, value);
        if (isnan(value) || (found.run && !agrees))
            continue;
        const char *const text = cell_in(table, *row, reading->column).text;
        found = (measured_t){agrees ? TABLES_AGREE : TABLES_DIFFER, value,
                             text ? fact_name_for(fact, text) : NULL, run,
                             .source = g_array_index(table->sources, source_t, *row)};
        if (agrees)
            return found;
    }
    /* Among many rows, one would match by chance. */
    for (size_t row = 0; found.run && rows <= VALUE_LIMIT && row < rows; row++)
        found.is_from_other_row |=
            derive_is_copy_of(fact, value_in(table, row, reading->column, fact));
    return found;
}

measured_t lookup_cell(const fact_t *fact)
{
    measured_t first = {.value = NAN};
    EACH (const report_t, run, fact->cell->reading ? fact->ledger->runs : NULL) {
        const measured_t found = lookup_in_run(fact, run);
        if (found.agreement == TABLES_AGREE)
            return found;
        first = first.run ? first : found;
    }
    return first;
}

/* The speedup in the row that has the time which `operand` was read as; false if none has. */
static bool find_speedup(const ledger_t *ledger, const table_t *table, const lab_operand_t *operand,
                         double *speedup)
{
    const double time = ledger_fact(ledger, operand->cell)->measured.value;
    for (size_t row = 0; row < rows_with(table, "speedup"); row++) {
        *speedup = table_number(table, row, "speedup");
        if (table_number(table, row, "time_s") == time)
            return true;
    }
    return false;
}

/* A serial fraction; or the speedup over a time that is the first variant's or one thread's. */
static double printed_value(const fact_t *fact, const table_t *table)
{
    if (fact->answer->dimension == DIMENSION_PERCENT && rows_with(table, "serial_pct") == 1)
        return table_number(table, 0, "serial_pct");
    const lab_rule_t *const formula = fact->cell->formulas->pdata[0];
    double before;
    double after;
    if (formula->operands->len != 2 ||
        !IS_ONE_OF(formula->expression->text, "speedup", "ratio", "/") ||
        !find_speedup(fact->ledger, table, formula->operands->pdata[0], &before) ||
        !find_speedup(fact->ledger, table, formula->operands->pdata[1], &after))
        return NAN;
    return before == 1 || isnan(before) ? after : NAN;
}

/* A report's speedup is the median of the rounds' ratios, which is not the ratio of the medians. */
bool lookup_is_printed(const fact_t *fact)
{
    const fact_t *input = NULL;
    EACH (const lab_operand_t, operand, derive_inputs(fact->cell)) {
        input = ledger_fact(fact->ledger, operand->cell);
        if (!input || !input->measured.run || !input->cell->reading->table->program ||
            input->cell->reading->column->dimension != DIMENSION_SECONDS)
            return false;
    }
    if (!input)
        return false;
    EACH (const lab_table_t, declared, fact->ledger->lab->tables) {
        const table_t *const table = report_find_table(input->measured.run, declared->name);
        if (declared->program == input->cell->reading->table->program &&
            derive_is_copy_of(fact, printed_value(fact, table)))
            return true;
    }
    return false;
}

/* To the series of that name, which it starts if need be. Takes over `x`, which may be null. */
static void add_point(json_t *by_name, const char *name, json_t *x, double y)
{
    g_autoptr(json_t) own = x;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    if (json_is_null(own) || !isfinite(y))
        return;
    json_t *const series = json_member(by_name, valid);
    json_set_text(series, "name", valid);
    json_push(series, "x", json_incref(own));
    json_push(series, "y", json_real(y));
}

/* In the answer's unit: by the results, or else as typed, or else as recomputed. */
static double plotted_value(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (!fact)
        return NAN;
    double value = isnan(fact->actual) ? fact->written : fact->actual;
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

json_t *lookup_plot(const fact_t *fact)
{
    const lab_plot_t *const plot = fact->cell->plot;
    if (!plot)
        return NULL;
    g_autoptr(json_t) by_name = json_object();
    EACH (const lab_answer_t, answer, plot->answers) {
        EACH (const lab_cell_t, point, answer->cells)
            plot_cell(fact->ledger, fact->cell, point, by_name);
    }
    if (plot->answers->len == 0 && fact->ledger->runs)
        plot_data(fact->ledger->runs->pdata[0], fact->cell, by_name);
    g_autoptr(json_t) series = json_array();
    for (members_t at = {.object = by_name}; members_next(&at);)
        json_array_append(series, at.value);
    if (json_array_size(series) == 0)
        return NULL;
    return json_pack("{s:s, s:o, s:o, s:O}", "kind", plot->kind, "x", json_text(plot->x_label), "y",
                     json_text(plot->y_label), "series", series);
}
