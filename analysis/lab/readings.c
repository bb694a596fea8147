#include "analysis/lab/readings.h"

#include <math.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"
#include "analysis/report/writers.h"

static void add_reading(GHashTable *columns, const lab_reading_t *reading)
{
    g_hash_table_add(columns, (void *)reading->column->name);
    if (reading->sort)
        g_hash_table_add(columns, (void *)reading->sort->name);
    EACH (const lab_filter_t, filter, reading->filters)
        g_hash_table_add(columns, (void *)filter->column->name);
}

/* The names of those that some cell reads, or picks its row by. The caller owns the set. */
static GHashTable *columns_read(const lab_t *lab, const lab_table_t *table)
{
    GHashTable *const columns = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const lab_cell_t, cell, lab->cells) {
        EACH (const lab_reading_t, reading, cell->handed) {
            if (reading->table == table)
                add_reading(columns, reading);
        }
    }
    return columns;
}

/* Without these a row would not say what it is of. */
static bool tells_rows_apart(const table_t *table, size_t column)
{
    const cell_t first = table_rows(table) ? table_cell(table, 0, column) : (cell_t){.text = ""};
    return g_strv_contains(ARGS("build", "dataset", "kernel", "variant", "size", "threads"),
                           table->columns[column].name) &&
           (first.text ? *first.text != '\0' : first.number > 0);
}

/* Six digits are more than a sheet needs, and easier to copy than seventeen. */
static cell_t shortened(cell_t cell)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (cell.text || !(fabs(cell.number) < 1e6))
        return cell;
    cell.number = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", cell.number), NULL);
    return cell;
}

static char *csv_of(const table_t *whole, GHashTable *wanted)
{
    g_autoptr(table_t) part = table_new(whole->name, NULL, 0);
    for (size_t i = 0; i < whole->column_count; i++) {
        if (g_hash_table_contains(wanted, whole->columns[i].name) || tells_rows_apart(whole, i))
            table_add_column(part, whole->columns[i]);
    }
    for (size_t row = 0; row < table_rows(whole); row++) {
        table_copy_row(part, whole, row);
        for (size_t i = 0; i < part->column_count; i++)
            TABLE_SET(part, {.column = part->columns[i].name,
                             .cell = shortened(table_cell(part, row, i))});
    }
    g_ptr_array_extend(part->data, whole->data, NULL, NULL);
    return csv_from_table(part);
}

bool readings_write(const lab_t *lab, const report_t *report, const char *folder, GError **error)
{
    if (!folder_make(folder, error))
        return false;
    EACH (const lab_table_t, table, lab->tables) {
        const table_t *const whole = report_find_table(report, table->name);
        g_autoptr(GHashTable) wanted = columns_read(lab, table);
        if (!whole || g_hash_table_size(wanted) == 0)
            continue;
        g_autofree char *csv = csv_of(whole, wanted);
        g_autofree char *path = g_strdup_printf("%s/%s.csv", folder, table->name);
        if (!file_write(path, csv, strlen(csv), error))
            return false;
    }
    return true;
}
