/* Whatever is accepted is safe for root to write, and survives being saved again. */
#include <stdint.h>
#include <string.h>

#include "analysis/sweep/cpufreq.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) settings = cpufreq_settings_parse(text ? text : "", &error);
    g_assert(!settings != !error);
    if (!settings)
        return 0;
    for (guint i = 0; i < settings->len; i++) {
        const setting_t *const setting = &g_array_index(settings, setting_t, i);
        g_assert(setting->kind < SETTING_KINDS && setting->policy < POLICY_LIMIT);
        g_assert(*setting->value && !strpbrk(setting->value, "/. \n"));
        g_assert(!strpbrk(setting->governor, "/.") && !strpbrk(setting->tunable, "/."));
    }
    g_autofree char *printed = cpufreq_settings_print(settings);
    g_autoptr(GArray) again = cpufreq_settings_parse(printed, NULL);
    g_assert(again && again->len == settings->len);
    return 0;
}
