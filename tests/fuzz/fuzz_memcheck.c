#include <stdint.h>

#include "analysis/studies/valgrind_view.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *text = text_from_bytes(data, size, NULL);
    const memcheck_t *const log = text ? memcheck_parse(arena, text, NULL) : NULL;
    if (!log)
        return 0;
    g_autoptr(report_t) report = report_new();
    memcheck_add_rows(report_add_table(report, "memcheck"), "", log);
    g_assert(*phrase_place(&log->signal_place) && !(memcheck_leaked_bytes(log) < 0.0));
    return 0;
}
