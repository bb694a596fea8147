#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/studies/intensity.h"

static const column_t columns[] = {
    {"loop", "Loop", SHOW_TEXT},
    {"repeats", "r", SHOW_COUNT},
    {"mflop", "MFLOP", SHOW_COUNT},
    {"mflops", "MFLOP/s", SHOW_COUNT},
    {"volume_bytes", "Volume (B)", SHOW_COUNT},
    {"intensity", "FLOPs a byte", SHOW_NUMBER},
    {"vector_pct", "Vectorised (%)", SHOW_COUNT},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"analytic_volume_bytes", "Volume on paper (B)", SHOW_COUNT},
    {"analytic_intensity", "FLOPs a byte on paper", SHOW_NUMBER},
    {"time_low_s", "Time from", SHOW_NUMBER},
    {"time_high_s", "to", SHOW_NUMBER},
    {"timed_pct", "", SHOW_NEVER},
};

double intensity_volume_bytes(const raw_t *raw, const counts_t *counts)
{
    return roofline_volume_bytes(counts->ll_misses, counts->ll_write_backs,
                                 (double)cache_geometry(raw->config, "ll").line_bytes);
}

static bool add_row(table_t *table, const raw_t *raw, const json_t *notes, stream_loop_t loop,
                    size_t repeats, GError **error)
{
    const measurement_t *const run =
        measurement_load(raw, error, INTENSITY_NAME, intensity_loops[loop], repeats);
    if (!run)
        return false;
    const double elements = (double)config_size(raw->config, "intensity", "elements");
    const double scale = ratio(elements, json_get_number(notes, "simulated_elements"));
    const double flops = round(scale * run->simulated.flops);
    const double volume = round(scale * intensity_volume_bytes(raw, &run->simulated));
    const figure_t time = series_median(companion_time_s(run));
    const double analytic_volume = stream_volume_bytes(loop, elements, (double)repeats);
    TABLE_ADD(table, SOURCE_TIMED | SOURCE_COUNTED | SOURCE_SIMULATED, TEXT(intensity_loops[loop]),
              NUMBER(repeats), NUMBER(flops / 1e6), NUMBER(ratio(flops / 1e6, time.value)),
              NUMBER(volume), NUMBER(ratio(flops, volume)),
              NUMBER(percent(run->simulated.vector_flops, run->simulated.flops)),
              NUMBER(time.value), NUMBER(analytic_volume),
              NUMBER(ratio(stream_flops(loop, elements, (double)repeats), analytic_volume)),
              NUMBER(time.low), NUMBER(time.high),
              NUMBER(percent(measurement_units(run, "timed"), measurement_whole(run, "timed"))));
    /* The arrays are made up, whatever the trainers are given. */
    g_ptr_array_add(table->data, (void *)"synthetic");
    return true;
}

static void introduce(section_t *section, const raw_t *raw, const json_t *notes)
{
    const double shrink = json_get_number(notes, "shrink");
    const double cache_kib = (double)cache_geometry(raw->config, "ll").bytes / 1024;
    section_text(section,
                 "`A[i] += B[i] * C[i]` is repeated r times on arrays of %s doubles. The repeats "
                 "stand inside the loop over i (`inner`), around it (`outer`), or inside with the "
                 "product taken once (`hoisted`). Operational intensity is FLOPs over the bytes "
                 "that move between the last cache and memory.",
                 number_grouped((double)config_size(raw->config, "intensity", "elements")).text);
    section_text(
        section,
        "Times are on the full arrays; with many repeats, only the first turns of the outermost "
        "loop are timed, and **scaled** (`timed_pct` in the table's file). FLOPs and volume come "
        "from callgrind, on arrays %s "
        "times smaller against a last cache as much smaller (%s KiB for %s KiB), scaled "
        "back up. The volume is that model's misses and write-backs, so it belongs to this "
        "process alone. A memory controller's counters see the whole machine, whose "
        "background traffic lowers the measured intensity of long runs.",
        number_grouped(shrink).text, number_grouped(ratio(cache_kib, shrink)).text,
        number_grouped(cache_kib).text);
}

/* The table has `per_loop` rows for each loop, in rising repeats. */
static void answer(section_t *section, const table_t *table, size_t per_loop)
{
    double worst_pct = 0.0;
    for (size_t row = 0; row < table_rows(table); row++) {
        const double off_pct = fabs(error_pct(table_number(table, row, "intensity"),
                                              table_number(table, row, "analytic_intensity")));
        worst_pct = isnan(off_pct) ? INFINITY : fmax(worst_pct, off_pct);
    }
    number_text_t low[STREAM_LOOP_COUNT];
    number_text_t high[STREAM_LOOP_COUNT];
    number_text_t vector[STREAM_LOOP_COUNT];
    for (size_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
        const size_t last = (loop + 1) * per_loop - 1;
        low[loop] = number_rounded(table_number(table, loop * per_loop, "intensity"));
        high[loop] = number_rounded(table_number(table, last, "intensity"));
        vector[loop] = number_grouped(table_number(table, last, "vector_pct"));
    }
    const double most = table_number(table, per_loop - 1, "repeats");
    section_answer(
        section,
        "From r = %.0f to %.0f, the intensity goes from **%s to %s** FLOPs a byte with "
        "the repeats inside, with %s%% of the FLOPs in vectors. With the repeats outside it goes "
        "from **%s to %s**, with %s%% in vectors. "
        "With the product hoisted it goes from %s to %s. On paper these are 2 r / 32 = "
        "0.0625 r, if the data is fetched once and reused; a flat 0.0625, if every pass fetches it "
        "again; and (r + 1) / 32.",
        table_number(table, 0, "repeats"), most, low[STREAM_INNER].text, high[STREAM_INNER].text,
        vector[STREAM_INNER].text, low[STREAM_OUTER].text, high[STREAM_OUTER].text,
        vector[STREAM_OUTER].text, low[STREAM_HOISTED].text, high[STREAM_HOISTED].text);
    if (worst_pct <= 10.0)
        section_text(section, "Every intensity is within %.2g%% of its value on paper.", worst_pct);
    else
        section_warning(section,
                        "Some intensities are unknown or over 10%% from their values on paper, "
                        "which hold only for arrays far larger than the cache. Raise `elements` "
                        "under `[intensity]`.");
    section_headline(section, "At r = %.0f: %s FLOPs a byte with the repeats inside, %s outside.",
                     most, high[STREAM_INNER].text, high[STREAM_OUTER].text);
}

bool intensity_render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(GArray) repeats = config_rising_sizes(raw->config, "intensity", "repeats");
    const json_t *const notes = measured_notes(raw);
    table_t *const table = REPORT_TABLE(report, "intensity", columns);
    for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
        for (guint r = 0; r < repeats->len; r++) {
            if (!add_row(table, raw, notes, loop, g_array_index(repeats, size_t, r), error))
                return false;
        }
    }
    section_t *const section =
        report_section(report, study_intensity.question, study_intensity.title);
    introduce(section, raw, notes);
    section_table(section, table);
    section_plot(section, (plot_t){.name = "intensity",
                                   .table = table,
                                   .caption = "Intensity against repeats, simulated and on paper"});
    answer(section, table, repeats->len);
    return intensity_roofline(section, raw, table, error);
}
