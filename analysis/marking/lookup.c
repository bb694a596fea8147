#include "analysis/marking/lookup.h"

#include <math.h>
#include <string.h>

#include "analysis/formats/sheet/words.h"
#include "analysis/marking/derive.h"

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

bool lookup_column(const table_t *table, const char *name, size_t *index)
{
    for (*index = 0; table && *index < table->column_count; ++*index) {
        if (strcmp(table->columns[*index].name, name) == 0)
            return true;
    }
    return false;
}

static const table_t *table_of(const ledger_t *ledger, const lab_reading_t *reading)
{
    return ledger->report ? report_find_table(ledger->report, reading->table->name) : NULL;
}

GPtrArray *lookup_texts(const ledger_t *ledger, const lab_reading_t *reading)
{
    const table_t *const table = table_of(ledger, reading);
    size_t column;
    if (!lookup_column(table, reading->column->name, &column))
        return NULL;
    GPtrArray *const texts = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < table_rows(table); row++) {
        const char *const text = table_cell(table, row, column).text;
        if (text && *text && g_hash_table_add(seen, (void *)text))
            g_ptr_array_add(texts, (void *)text);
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

static bool is_typed_as(const ledger_t *ledger, const lab_cell_t *cell, double truth)
{
    if (cell->answer->kind != ANSWER_NUMBER || isnan(ledger_fact(ledger, cell)->value))
        return ledger_fact(ledger, cell)->value == truth;
    return derive_is_rounded_from(ledger_entry(ledger, cell)->quantity, truth,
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
        other = is_as_typed ? fact->value : fact->truth;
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
    const bool has_column = lookup_column(search->table, filter->column->name, &column);
    guint kept = 0;
    for (guint i = 0; has_column && i < rows->len; i++) {
        const row_t row = g_array_index(rows, row_t, i);
        if (passes(search->ledger, filter, wanted, table_cell(search->table, row.index, column),
                   is_as_typed))
            g_array_index(rows, row_t, kept++) = row;
    }
    g_array_set_size(rows, kept);
}

static int compare_rows(const void *a, const void *b)
{
    const double left = ((const row_t *)a)->order;
    const double right = ((const row_t *)b)->order;
    return (left > right) - (left < right);
}

/* In the reading's order. A filter on another cell goes by what was typed there, or is true. */
static GArray *matching_rows(const search_t *search, bool is_as_typed)
{
    const lab_reading_t *const reading = search->cell->reading;
    GArray *const rows = g_array_new(false, false, sizeof(row_t));
    size_t sort = 0;
    if (reading->sort && !lookup_column(search->table, reading->sort->name, &sort))
        return rows;
    for (size_t i = 0; i < table_rows(search->table); i++) {
        const double order = reading->sort ? table_cell(search->table, i, sort).number : (double)i;
        if (!isnan(order))
            g_array_append_val(rows, ((row_t){i, reading->is_descending ? -order : order}));
    }
    LAB_EACH (const lab_filter_t, filter, reading->filters)
        apply_filter(search, filter, is_as_typed, rows);
    g_array_sort(rows, compare_rows);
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

static double truth_at(const search_t *search, size_t row)
{
    return value_at(search->ledger, search->cell->answer, search->cell->reading->column,
                    table_cell(search->table, row, search->column));
}

static void set_truth(const search_t *search, size_t row, agreement_t agreement)
{
    fact_t *const fact = ledger_fact(search->ledger, search->cell);
    const char *const text = table_cell(search->table, row, search->column).text;
    fact->agreement = agreement;
    fact->truth = truth_at(search, row);
    fact->true_name = text ? ledger_table_name(search->ledger, search->cell->answer, text) : NULL;
    fact->source = g_array_index(search->table->sources, source_t, row);
}

void lookup_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    search_t search = {ledger, cell, cell->reading ? table_of(ledger, cell->reading) : NULL, 0};
    if (!search.table || !lookup_column(search.table, cell->reading->column->name, &search.column))
        return;
    bool follows_cell = false;
    LAB_EACH (const lab_filter_t, filter, cell->reading->filters)
        follows_cell |= filter->cell != NULL;
    g_autoptr(GArray) picked = g_array_new(false, false, sizeof(size_t));
    fact_t *const fact = ledger_fact(ledger, cell);
    add_picked(&search, true, picked);
    fact->row_count = picked->len;
    if (follows_cell)
        add_picked(&search, false, picked);

    for (guint i = 0; i < picked->len && fact->agreement != EVIDENCE_AGREES; i++) {
        const size_t row = g_array_index(picked, size_t, i);
        const double truth = truth_at(&search, row);
        if (!isnan(truth) && is_typed_as(ledger, cell, truth))
            set_truth(&search, row, EVIDENCE_AGREES);
        else if (!isnan(truth) && fact->agreement == EVIDENCE_NONE)
            set_truth(&search, row, EVIDENCE_DIFFERS);
    }
    /* Among many rows, one would match by chance. */
    const size_t rows = table_rows(search.table) <= VALUE_LIMIT ? table_rows(search.table) : 0;
    for (size_t row = 0; fact->agreement == EVIDENCE_DIFFERS && row < rows; row++)
        fact->is_from_other_row |= is_typed_as(ledger, cell, truth_at(&search, row));
}
