/* A recording that is accepted adds up, and can be shown. */
#include "analysis/program/program.h"
#include "analysis/report/writers.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(json_t) json = json_parse(text, NULL);
    g_autoptr(report_t) report = report_new();
    g_autoptr(GError) error = NULL;
    const recording_t *const recording = recording_read(report->arena, json, &error);
    g_assert(!recording != !error);
    if (!recording)
        return 0;
    const profile_t *const profile = profile_of_recording(report->arena, recording);
    for (profile_grouping_t grouping = 0; grouping < GROUPINGS; grouping++) {
        EACH (const profile_row_t, row, profile->rows[grouping])
            g_assert(row->self <= row->inclusive && row->inclusive <= profile->total);
    }
    program_present_time(&(program_t){.sampled = profile}, report_section(report, "", ""));
    program_present_lines(&(program_t){.sampled = profile}, report_section(report, "", ""));
    g_free(terminal_from_report(report, NULL, 0));
    return 0;
}
