/* The input is numbers, five to a point. Any of them must make a table with no infinity in it. */
#include <math.h>
#include <stdint.h>

#include "analysis/worksheet/worksheet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(dvfs_point_t));
    for (char *at = text; at && *at; at += *at != '\0') {
        dvfs_point_t point = {0};
        double *const fields[] = {&point.mhz, &point.achieved_mhz, &point.time_s, &point.energy_j,
                                  &point.power_w};
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            *fields[i] = g_ascii_strtod(at, &at);
        g_array_append_val(points, point);
    }
    g_autoptr(report_t) report = report_new();
    dvfs_present(report, &(dvfs_sweep_t){(const void *)points->data, points->len,
                                         .source = SOURCE_IMPORTED});
    const table_t *const table = report_find_table(report, "dvfs");
    for (guint i = 0; i < table->cells->len; i++)
        g_assert(!isinf(g_array_index(table->cells, cell_t, i).number));
    return 0;
}
