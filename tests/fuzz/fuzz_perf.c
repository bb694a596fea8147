#include <math.h>
#include <stdint.h>

#include "analysis/metrics/counters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *pasted = text_from_bytes(data, size, NULL);
    g_autofree char *text = pasted ? text_unpaste(pasted) : NULL;
    g_autoptr(GError) error = NULL;
    const perf_stat_t *const stat = text ? perf_stat_parse(arena, text, NULL, &error) : NULL;
    g_assert(!text || !stat != !error);
    for (guint i = 0; stat && i < stat->events->len; i++) {
        const perf_event_t *const event = stat->events->pdata[i];
        g_assert(event->status >= PERF_NOT_COUNTED ? isnan(event->value) : event->value >= 0.0);
        g_assert(!(event->running_pct > 100.0) && g_utf8_validate(event->name, -1, NULL));
    }
    if (stat)
        perf_rates(arena, stat);
    return 0;
}
