#include <stdint.h>

#include "analysis/exercise/standings.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = text_from_bytes(data, size, NULL);
    if (!text)
        return 0;
    g_autoptr(arena_t) arena = arena_new();
    const GArray *const loops = remarks_parse(arena, text, "mine.c");
    for (guint i = 1; i < loops->len; i++)
        g_assert(g_array_index(loops, loop_remark_t, i - 1).line <
                 g_array_index(loops, loop_remark_t, i).line);
    return 0;
}
