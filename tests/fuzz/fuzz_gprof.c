/* gprof's text, through the parser and into the report's sections. */
#include <stdint.h>

#include "analysis/worksheet/worksheet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena_t) arena = arena_new();
    static config_t *config;
    if (!config)
        config = config_load(NULL, NULL);
    g_autofree char *pasted = text_from_bytes(data, size, NULL);
    g_autofree char *text = pasted ? text_unpaste(pasted) : NULL;
    const gprof_run_t run = {"O0-pg", "all", text ? gprof_parse(arena, text, NULL) : NULL, 1.0,
                             1.0};
    if (!run.profile)
        return 0;
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    g_array_append_val(runs, run);
    g_autoptr(report_t) report = report_new();
    profile_present(report, runs, config, SOURCE_IMPORTED);
    return 0;
}
