/* A profile that is accepted adds up, and can be counted. */
#include <math.h>

#include "analysis/metrics/counts.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    const callgrind_t *const profile = callgrind_parse(arena, text, &error);
    g_assert(!profile != !error);
    if (!profile)
        return 0;

    double sum = 0.0;
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
        g_assert(function->inclusive[0] >= function->self[0]);
        sum += function->self[0];
    }
    g_assert(fabs(sum - profile->totals[0]) <= 1e-9 * sum);
    const counts_t counts = counts_of(profile, NULL, NULL);
    g_assert(!(counts.mem_ops > counts.accesses * (1 + 1e-9)));
    return 0;
}
