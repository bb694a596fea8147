/* The file in which a person gives points. */
#include <math.h>
#include <stdint.h>

#include "analysis/class/class.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_from_bytes(data, size, NULL);
    g_autoptr(arena_t) arena = arena_new();
    marks_file_t file = {0};
    if (!text || !marks_parse(arena, text, &file, NULL))
        return 0;
    EACH (const marks_row_t, row, file.rows)
        g_assert(row->cells[COLUMN_STUDENT] && row->cells[COLUMN_ITEM] && !isinf(row->points));
    return 0;
}
