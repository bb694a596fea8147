#include <stdint.h>

#include "analysis/studies/valgrind_view.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *text = text_from_bytes(data, size, NULL);
    const massif_t *const profile = text ? massif_parse(arena, text, NULL) : NULL;
    g_autoptr(report_t) report = report_new();
    if (profile)
        g_assert(heap_present(report_section(report, "S7", ""), "", profile, "", 1.0) >= 0.0);
    return 0;
}
