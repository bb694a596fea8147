#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/studies/intensity.h"

static const column_t columns[] = {
    {"kernel", "Kernel", SHOW_TEXT},
    {"repeats", "r", SHOW_NEVER},
    {"dataset", "Dataset", SHOW_TEXT},
    {"intensity", "FLOPs a byte", SHOW_NUMBER},
    {"gflops", "GFLOP/s", SHOW_NUMBER},
    {"roof_gflops", "Roof (GFLOP/s)", SHOW_NUMBER},
    {"roof_pct", "Of the roof (%)", SHOW_NUMBER},
    {"bandwidth_gb_s", "Bandwidth (GB/s)", SHOW_NEVER},
    {"peak_gflops", "Peak (GFLOP/s)", SHOW_NEVER},
};

typedef struct {
    table_t *table;
    double bandwidth_gb_s;
    double peak_gflops;
    const char *tuned_isa;
} roof_t;

static bool find_roof(roof_t *roof, const raw_t *raw, GError **error)
{
    const measurement_t *const peak = measurement_load(raw, error, "peak");
    if (!peak)
        return false;
    roof->peak_gflops =
        ratio(2e-9 * companion_checksum(peak), series_least(companion_time_s(peak)));
    const double elements = (double)config_size(raw->config, "intensity", "elements");
    roof->bandwidth_gb_s = NAN;
    for (size_t i = 0; i < BANDWIDTH_LOOP_COUNT; i++) {
        const bandwidth_loop_t *const loop = &intensity_bandwidth_loops[i];
        const measurement_t *const timed = measurement_load(raw, error, "%s", loop->name);
        if (!timed)
            return false;
        roof->bandwidth_gb_s =
            fmax(roof->bandwidth_gb_s, ratio(loop->bytes_per_element * elements / 1e9,
                                             series_least(companion_time_s(timed))));
    }
    return true;
}

static void add_point(const roof_t *roof, const char *kernel, double repeats, const char *dataset,
                      double intensity, double gflops)
{
    const double bound = roofline_bound(intensity, roof->bandwidth_gb_s, roof->peak_gflops);
    TABLE_ADD(roof->table, SOURCE_TIMED | SOURCE_COUNTED | SOURCE_SIMULATED, TEXT(kernel),
              NUMBER(repeats), TEXT(dataset), NUMBER(intensity), NUMBER(gflops), NUMBER(bound),
              NUMBER(percent(gflops, bound)), NUMBER(roof->bandwidth_gb_s),
              NUMBER(roof->peak_gflops));
}

static bool add_trainer(roof_t *roof, const raw_t *raw, const char *kernel, GError **error)
{
    const measurement_t *const run = measurement_load(raw, error, "%s", kernel);
    if (!run)
        return false;
    const double flops = run->simulated.flops;
    add_point(roof, kernel, NAN, json_get_text(measured_notes(raw), "dataset"),
              ratio(flops, intensity_volume_bytes(raw, &run->simulated)),
              ratio(flops / 1e9, series_median(companion_time_s(run)).value));
    roof->tuned_isa = json_get_text(measurement_output(run, "timed"), "isa");
    return true;
}

static const char *describe_trainer(report_t *report, const roof_t *roof, size_t row)
{
    const table_t *const table = roof->table;
    const double intensity = table_number(table, row, "intensity");
    if (isnan(table_number(table, row, "roof_pct")))
        return report_format(report, "The %s trainer could not be placed; measure it again.",
                             table_text(table, row, "kernel"));
    return report_format(
        report,
        "The %s trainer, at %s FLOPs a byte, is under the %s roof and reaches %.0f%% of it.",
        table_text(table, row, "kernel"), number_rounded(intensity).text,
        intensity < roofline_ridge(roof->bandwidth_gb_s, roof->peak_gflops) ? "memory"
                                                                            : "arithmetic",
        table_number(table, row, "roof_pct"));
}

static void present(section_t *section, const roof_t *roof, const json_t *notes)
{
    report_t *const report = section->report;
    const size_t first = table_rows(roof->table) - TRAINER_KERNEL_COUNT;
    section_text(
        section,
        "**The roofline** bounds one core's speed by min(peak, intensity x bandwidth). The "
        "bandwidth is the best run of two loops that only read, or only update, the same "
        "arrays. The peak is of fused multiply-adds on registers, in %s. Each trainer runs "
        "one epoch at -O3, with its volume from the full-size simulated cache, starting "
        "empty. The tuned one is counted and timed in %s, the widest that valgrind runs; "
        "its integer work is not in its FLOPs.",
        report_code(report, json_get_text(notes, "peak_isa")),
        report_code(report, roof->tuned_isa));
    section_plot(section, (plot_t){.name = "roofline",
                                   .table = roof->table,
                                   .caption = "The loops and the two trainers under the roofline"});
    section_rows(section, roof->table, first, TRAINER_KERNEL_COUNT);
    section_answer(
        section,
        "One core moves **%s GB/s** and peaks at **%s GFLOP/s**, so memory is the limit "
        "below %s FLOPs a byte. %s %s A point far below its roof is held back by "
        "something that the roofline leaves out: scalar code, a chain of dependent "
        "operations, or the inner caches.",
        number_rounded(roof->bandwidth_gb_s).text, number_rounded(roof->peak_gflops).text,
        number_rounded(roofline_ridge(roof->bandwidth_gb_s, roof->peak_gflops)).text,
        describe_trainer(report, roof, first), describe_trainer(report, roof, first + 1));
}

bool intensity_roofline(section_t *section, const raw_t *raw, const table_t *kernels,
                        GError **error)
{
    roof_t roof = {.table = REPORT_TABLE(section->report, "roofline", columns)};
    if (!find_roof(&roof, raw, error))
        return false;
    for (size_t row = 0; row < table_rows(kernels); row++) {
        add_point(&roof, table_text(kernels, row, "loop"), table_number(kernels, row, "repeats"),
                  "", table_number(kernels, row, "intensity"),
                  table_number(kernels, row, "mflops") / 1e3);
        g_ptr_array_add(roof.table->data, kernels->data->pdata[row]);
    }
    for (size_t i = 0; i < TRAINER_KERNEL_COUNT; i++) {
        if (!add_trainer(&roof, raw, intensity_trainers[i], error))
            return false;
    }
    present(section, &roof, measured_notes(raw));
    return true;
}
