/* The file in which a person gives points. */
#include <math.h>
#include <stdint.h>

#include "analysis/class/marks_csv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_from_bytes(data, size, NULL);
    g_autoptr(GArray) rows = text ? marks_csv_parse(text, NULL) : NULL;
    for (guint i = 0; rows && i < rows->len; i++) {
        const marks_row_t *const row = &g_array_index(rows, marks_row_t, i);
        g_assert(row->student && row->item && !isinf(row->points));
    }
    return 0;
}
