#include "analysis/studies/heap_present.h"

#include <math.h>

#include "analysis/metrics/formulas.h"

enum {
    SHOWN_SITES = 6
};

static const column_t curve_columns[] = {
    {"run", "", SHOW_TEXT},
    {"instructions", "", SHOW_COUNT},
    {"heap_bytes", "", SHOW_COUNT},
    {"extra_bytes", "", SHOW_COUNT},
    {"expected_bytes", "", SHOW_COUNT},
};

static const column_t site_columns[] = {
    {"function", "Allocated by", SHOW_CODE},
    {"place", "Where", SHOW_TEXT},
    {"bytes", "Bytes at the peak", SHOW_COUNT},
    {"share_pct", "Share (%)", SHOW_NUMBER},
};

static const table_t *site_table(report_t *report, const char *prefix, const massif_t *profile,
                                 double peak_bytes)
{
    table_t *const table =
        REPORT_TABLE(report, report_format(report, "%sheap_sites", prefix), site_columns);
    for (guint i = 0; i < profile->peak_sites->len; i++) {
        const massif_site_t *const site = &g_array_index(profile->peak_sites, massif_site_t, i);
        if (site->bytes > 0.0)
            TABLE_ADD(table, SOURCE_COUNTED,
                      TEXT(*site->function ? site->function : "(small ones)"), TEXT(site->place),
                      NUMBER(site->bytes), NUMBER(percent(site->bytes, peak_bytes)));
    }
    return table;
}

double heap_present(section_t *section, const char *prefix, const massif_t *profile,
                    const char *subject, double expected_bytes)
{
    report_t *const report = section->report;
    const char *const name = report_format(report, "%sheap", prefix);
    table_t *const curve = REPORT_TABLE(report, name, curve_columns);
    for (guint i = 0; i < profile->snapshots->len; i++) {
        const massif_snapshot_t *const at =
            &g_array_index(profile->snapshots, massif_snapshot_t, i);
        TABLE_ADD(curve, SOURCE_COUNTED, TEXT(subject), NUMBER(at->time), NUMBER(at->heap_bytes),
                  NUMBER(at->extra_bytes), NUMBER(expected_bytes));
    }
    const double peak_bytes = table_number(curve, profile->peak, "heap_bytes");
    const table_t *const sites = site_table(report, prefix, profile, peak_bytes);
    if (peak_bytes == 0.0)
        return peak_bytes;

    section_plot(section, (plot_t){.name = name,
                                   .script = "heap",
                                   .table = curve,
                                   .caption = "Bytes on the heap against instructions executed"});
    section_rows(section, sites, 0, MIN(table_rows(sites), SHOWN_SITES));
    if (!profile->is_peak_exact)
        section_text(section,
                     "Nothing was freed after the largest snapshot, and massif fixes a peak "
                     "only then, so the last allocations may be missing from it.");
    return peak_bytes;
}
