/* A table of a submitted results folder, against the one that raw/ gives. */
#include <stdint.h>

#include "analysis/marking/marking.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const column_t columns[] = {{"dataset", "", SHOW_TEXT}, {"time_s", "", SHOW_NUMBER}};
    g_autoptr(table_t) table = table_new("times", columns, G_N_ELEMENTS(columns));
    TABLE_ADD(table, SOURCE_TIMED, TEXT("mnist"), NUMBER(0.25));
    g_autofree char *csv = text_from_bytes(data, size, NULL);
    if (csv)
        g_free(table_diff(table, csv, 1, 1e-9));
    return 0;
}
