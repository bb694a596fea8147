/* One table, parsed and then taken through every section that it feeds. */
#include <math.h>
#include <stdint.h>

#include "analysis/course/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static config_t *config;
    config = config ? config : config_load(NULL, NULL);
    g_autofree char *text = text_from_bytes(data, size, NULL);
    g_autoptr(arena_t) arena = arena_new();
    import_t *const import = import_new(arena, NULL);
    g_autoptr(GError) error = NULL;
    course_table_t *const table = text ? course_csv_parse(import, "pe.csv", text, &error) : NULL;
    g_assert(!text || !table != !error);
    if (!table || table->rows->len == 0)
        return 0;

    for (guint i = 0; i < table->rows->len; i++) {
        for (field_t field = 0; field < FIELD_NUMBERS; field++) {
            const double number = g_array_index(table->rows, course_row_t, i).numbers[field];
            g_assert(isnan(number) || (isfinite(number) && number >= 0));
        }
    }
    g_ptr_array_add(import->tables, table);
    g_autoptr(report_t) report = report_new();
    import_show(import, report, config);
    return 0;
}
