/* A time profile that is accepted adds up, and can be shown. */
#include "analysis/program/time_present.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    samples_t *const samples = samples_parse(text, &error);
    g_assert(!samples != !error);
    if (!samples)
        return 0;
    g_autoptr(time_profile_t) profile = time_profile_new(samples);
    for (guint i = 0; i < profile->functions->len; i++) {
        const time_share_t *const share = &g_array_index(profile->functions, time_share_t, i);
        g_assert(share->self_s <= share->inclusive_s && share->inclusive_s <= profile->total_s);
    }
    g_free(time_screen(profile));
    return 0;
}
