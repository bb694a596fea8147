/* A table of a submitted results folder, against the one that raw/ gives. */
#include <stdint.h>

#include "analysis/marking/marking.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const column_t columns[] = {{.name = "dataset"},
                                       {.name = "time_s", .show = SHOW_NUMBER}};
    g_autoptr(table_t) table = table_new("times", columns, G_N_ELEMENTS(columns));
    TABLE_ROW(table, SOURCE_TIMED, PUT("dataset", "mnist"), PUT("time_s", 0.25));
    g_autofree char *csv = text_from_bytes(data, size, NULL);
    if (csv)
        g_free(table_diff(table, csv, 1, 1e-9));
    return 0;
}
