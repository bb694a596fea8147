/*
 * intensity: operational intensity and the roofline (S5).
 *
 * Volumes are always simulated, even where there are counters: a memory controller's count
 * includes every other process. Its notes are {peak_isa, shrink, simulated_elements, dataset}.
 */
#include "analysis/studies/companion.h"
#include "perceptron/tuned/tuned.h"

#define INTENSITY_NAME "%s-%zu" /* a loop and its repeats */

enum { TRAINER_KERNEL_COUNT = 2 };

static const char *const loops[STREAM_LOOP_COUNT] = {"inner", "outer", "hoisted"};
static const char *const trainers[TRAINER_KERNEL_COUNT] = {"reference", "tuned"};

typedef struct {
    const char *name;
    double bytes_per_element;
} bandwidth_loop_t;
static const bandwidth_loop_t bandwidth_loops[] = {{"read", 24.0}, {"update", 48.0}};

/* A timed run does about this many passes' worth of work on the full arrays. */
enum { TIMED_PASSES = 2 };

/* Some milliseconds of them. */
#define PEAK_ROUNDS "2000000"

static step_t *traffic_step(plan_t *plan, cache_geometry_t last_cache)
{
    const counting_t counting = {
        .wanted =
            COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_LL_MISSES) | COUNT_BIT(COUNT_LL_WRITE_BACKS),
        .is_simulated = true,
        .is_required = true,
        .ll = last_cache,
    };
    return plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
}

static subject_t loop_subject(plan_t *plan, stream_loop_t loop, size_t elements, size_t repeats)
{
    subject_t subject = plan_companion(
        plan, "stream",
        ARGS(loops[loop], plan_format(plan, "%zu", elements), plan_format(plan, "%zu", repeats)));
    subject.name = plan_format(plan, INTENSITY_NAME, loops[loop], repeats);
    return subject;
}

static void plan_times(plan_t *plan, const GArray *repeats)
{
    const size_t elements = config_size(plan->config, "intensity", "elements");
    step_t *const step = companion_timing_together(plan);
    EACH (const size_t, r, repeats) {
        for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
            subject_t subject = loop_subject(plan, loop, elements, *r);
            const size_t turns = loop == STREAM_OUTER ? *r : elements;
            subject.work = (work_t){.flag = "--turns",
                                    .whole = turns,
                                    .timed = CLAMP(turns * TIMED_PASSES / *r, 1, turns)};
            step_add(step, subject);
        }
    }
    EACH (const bandwidth_loop_t, loop, ROWS(bandwidth_loops))
        step_add(step, plan_companion(plan, "stream",
                                      ARGS(loop->name, plan_format(plan, "%zu", elements))));
    subject_t peak = plan_companion(plan, "peak", ARGS("fma", PEAK_ROUNDS));
    peak.name = "peak";
    step_add(companion_timing(plan, 1), peak);
}

static void plan_traffic(plan_t *plan, const GArray *repeats)
{
    const config_t *const config = plan->config;
    cache_geometry_t cache = cache_geometry(config, "ll");
    size_t shrink = 1;
    for (; shrink < config_size(config, "intensity", "shrink") &&
           cache.bytes / 2 > cache_geometry(config, "d1").bytes;
         shrink *= 2)
        cache.bytes /= 2;
    const size_t elements = config_size(config, "intensity", "elements") / shrink;
    json_object_set_new(plan->notes, "shrink", json_integer((json_int_t)shrink));
    json_object_set_new(plan->notes, "simulated_elements", json_integer((json_int_t)elements));

    /* The longest come first, so that the CPUs finish together. */
    step_t *const step = traffic_step(plan, cache);
    for (guint i = repeats->len; i-- > 0;) {
        for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++)
            step_add(step, loop_subject(plan, loop, elements, g_array_index(repeats, size_t, i)));
    }
}

/* valgrind hides AVX-512, and the timed runs must be of the code that it counts. */
static void plan_trainers(plan_t *plan, const workload_t *workload)
{
    const char *const isa = tuned_isa_name(g_str_equal(tuned_isa_name(0), "avx512") ? 1 : 0);
    const char *const *const options[TRAINER_KERNEL_COUNT] = {NULL,
                                                              ARGS("--kernel=tuned", "--isa", isa)};
    step_t *const counted = traffic_step(plan, cache_geometry(plan->config, "ll"));
    step_t *const timed = companion_timing(plan, TRAINER_KERNEL_COUNT);
    for (size_t i = 0; i < TRAINER_KERNEL_COUNT; i++) {
        subject_t subject = plan_trainer(plan, BUILD_O3, workload, options[i]);
        subject.name = trainers[i];
        step_add(counted, subject);
        step_add(timed, subject);
    }
}

static void plan(plan_t *plan)
{
    const config_t *const config = plan->config;
    g_autoptr(GArray) repeats = config_rising_sizes(config, "intensity", "repeats");
    const workload_t *const workload =
        plan_dataset(plan, config_text(config, "intensity", "dataset"),
                     config_size(config, "intensity", "samples"));
    json_set_text(plan->notes, "peak_isa", tuned_isa_name(0));
    json_set_text(plan->notes, "dataset", workload->name);
    /* Timing comes first: arrays that do not fit in memory take minutes to simulate. */
    plan_times(plan, repeats);
    plan_traffic(plan, repeats);
    plan_trainers(plan, workload);
}

/* A run's bytes to and from memory, by the model in [callgrind]. */
static double volume_bytes(const raw_t *raw, const counts_t *counts)
{
    return roofline_volume_bytes(counts->ll_misses, counts->ll_write_backs,
                                 (double)cache_geometry(raw->config, "ll").line_bytes);
}

static void add_row(table_t *table, const raw_t *raw, stream_loop_t loop, size_t repeats)
{
    const measurement_t *const run = measurement_of(raw, INTENSITY_NAME, loops[loop], repeats);
    const double elements = (double)config_size(raw->config, "intensity", "elements");
    const double scale =
        ratio(elements, json_get_number(measured_notes(raw), "simulated_elements"));
    const double flops = round(scale * run->simulated.flops);
    const double volume = round(scale * volume_bytes(raw, &run->simulated));
    const figure_t time = companion_time_s(run);
    const double analytic_volume = stream_volume_bytes(loop, elements, (double)repeats);
    TABLE_ROW(table, SOURCE_TIMED | SOURCE_COUNTED | SOURCE_SIMULATED, PUT("loop", loops[loop]),
              PUT("repeats", repeats), PUT("mflop", flops / 1e6),
              PUT("mflops", ratio(flops / 1e6, time.value)), PUT("volume_bytes", volume),
              PUT("intensity", ratio(flops, volume)),
              PUT("vector_pct", percent(run->simulated.vector_flops, run->simulated.flops)),
              PUT("time_s", time), PUT("analytic_volume_bytes", analytic_volume),
              PUT("analytic_intensity",
                  ratio(stream_flops(loop, elements, (double)repeats), analytic_volume)),
              PUT("timed_pct", companion_share_pct(run, "timed")));
}

static void introduce(section_t *section, const raw_t *raw)
{
    const double shrink = json_get_number(measured_notes(raw), "shrink");
    const double cache_kib = (double)cache_geometry(raw->config, "ll").bytes / 1024;
    section_text(section,
                 "`A[i] += B[i] * C[i]` is repeated r times on arrays of %s doubles. The repeats "
                 "stand inside the loop over i (`inner`), around it (`outer`), or inside with the "
                 "product taken once (`hoisted`). Operational intensity is FLOPs over the bytes "
                 "that move between the last cache and memory.",
                 GROUPED((double)config_size(raw->config, "intensity", "elements")));
    section_text(
        section,
        "Times are on the full arrays; with many repeats, only the first turns of the outermost "
        "loop are timed, and **scaled** (`timed_pct` in the table's file). FLOPs and volume come "
        "from callgrind, on arrays %s times smaller against a last cache as much smaller (%s KiB "
        "for %s KiB), scaled back up. The volume is that model's misses and write-backs, so it "
        "belongs to this process alone. A memory controller's counters see the whole machine, "
        "whose background traffic lowers the measured intensity of long runs.",
        GROUPED(shrink), GROUPED(ratio(cache_kib, shrink)), GROUPED(cache_kib));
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
    double low[STREAM_LOOP_COUNT];
    double high[STREAM_LOOP_COUNT];
    double vector_pct[STREAM_LOOP_COUNT];
    for (size_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
        const size_t last = (loop + 1) * per_loop - 1;
        low[loop] = table_number(table, loop * per_loop, "intensity");
        high[loop] = table_number(table, last, "intensity");
        vector_pct[loop] = table_number(table, last, "vector_pct");
    }
    const double most = table_number(table, per_loop - 1, "repeats");
    section_answer(
        section,
        "From r = %.0f to %.0f, the intensity goes from **%s to %s** FLOPs a byte with the repeats "
        "inside, with %s%% of the FLOPs in vectors. With the repeats outside it goes from **%s to "
        "%s**, with %s%% in vectors. With the product hoisted it goes from %s to %s. On paper "
        "these are 2 r / 32 = 0.0625 r, if the data is fetched once and reused; a flat 0.0625, if "
        "every pass fetches it again; and (r + 1) / 32.",
        table_number(table, 0, "repeats"), most, ROUNDED(low[STREAM_INNER]),
        ROUNDED(high[STREAM_INNER]), GROUPED(vector_pct[STREAM_INNER]), ROUNDED(low[STREAM_OUTER]),
        ROUNDED(high[STREAM_OUTER]), GROUPED(vector_pct[STREAM_OUTER]),
        ROUNDED(low[STREAM_HOISTED]), ROUNDED(high[STREAM_HOISTED]));
    if (worst_pct <= 10.0)
        section_text(section, "Every intensity is within %.2g%% of its value on paper.", worst_pct);
    else
        section_warning(
            section,
            "Some intensities are unknown or over 10%% from their values on paper, which hold only "
            "for arrays far larger than the cache. Raise `elements` under `[intensity]`.");
    section_headline(section, "At r = %.0f: %s FLOPs a byte with the repeats inside, %s outside.",
                     most, ROUNDED(high[STREAM_INNER]), ROUNDED(high[STREAM_OUTER]));
}

typedef struct {
    table_t *table;
    double bandwidth_gb_s;
    double peak_gflops;
} roof_t;

static roof_t find_roof(report_t *report, const raw_t *raw)
{
    const measurement_t *const peak = measurement_of(raw, "peak");
    roof_t roof = {
        report_add_table(report, "roofline"), NAN,
        ratio(2e-9 * companion_checksum(peak), series_least(measurement_series(peak, "cpu_s")))};
    const double elements = (double)config_size(raw->config, "intensity", "elements");
    EACH (const bandwidth_loop_t, loop, ROWS(bandwidth_loops)) {
        const double least_s =
            series_least(measurement_series(measurement_of(raw, "%s", loop->name), "cpu_s"));
        roof.bandwidth_gb_s =
            fmax(roof.bandwidth_gb_s, ratio(loop->bytes_per_element * elements / 1e9, least_s));
    }
    return roof;
}

static void add_point(const roof_t *roof, const char *kernel, double repeats, const char *dataset,
                      double intensity, double gflops)
{
    const double bound = roofline_bound(intensity, roof->bandwidth_gb_s, roof->peak_gflops);
    TABLE_ROW(roof->table, SOURCE_TIMED | SOURCE_COUNTED | SOURCE_SIMULATED, PUT("kernel", kernel),
              PUT("repeats", repeats), PUT("dataset", dataset), PUT("intensity", intensity),
              PUT("gflops", gflops), PUT("roof_gflops", bound),
              PUT("roof_pct", percent(gflops, bound)), PUT("bandwidth_gb_s", roof->bandwidth_gb_s),
              PUT("peak_gflops", roof->peak_gflops));
}

/* Gives a sentence on where it lies. */
static const char *add_trainer(const roof_t *roof, const measurement_t *run, const char *kernel)
{
    const double flops = run->simulated.flops;
    const double intensity = ratio(flops, volume_bytes(run->raw, &run->simulated));
    add_point(roof, kernel, NAN, json_get_text(measured_notes(run->raw), "dataset"), intensity,
              ratio(flops / 1e9, companion_time_s(run).value));
    const double roof_pct = table_number(roof->table, table_rows(roof->table) - 1, "roof_pct");
    if (isnan(roof_pct))
        return phrase("The %s trainer could not be placed; measure it again.", kernel);
    const bool is_by_memory = intensity < roofline_ridge(roof->bandwidth_gb_s, roof->peak_gflops);
    return phrase(
        "The %s trainer, at %s FLOPs a byte, is under the %s roof and reaches %.0f%% of it.",
        kernel, ROUNDED(intensity), is_by_memory ? "memory" : "arithmetic", roof_pct);
}

static void show_roofline(section_t *section, const raw_t *raw, const table_t *kernels)
{
    const roof_t roof = find_roof(section->report, raw);
    for (size_t row = 0; row < table_rows(kernels); row++)
        add_point(&roof, table_text(kernels, row, "loop"), table_number(kernels, row, "repeats"),
                  "", table_number(kernels, row, "intensity"),
                  table_number(kernels, row, "mflops") / 1e3);
    table_label_data(roof.table, "synthetic");
    const measurement_t *const reference = measurement_of(raw, "%s", trainers[0]);
    const measurement_t *const tuned = measurement_of(raw, "%s", trainers[1]);
    const char *const of_reference = add_trainer(&roof, reference, trainers[0]);
    const char *const of_tuned = add_trainer(&roof, tuned, trainers[1]);
    section_text(section,
                 "**The roofline** bounds one core's speed by min(peak, intensity x bandwidth). "
                 "The bandwidth is the best run of two loops that only read, or only update, the "
                 "same arrays. The peak is of fused multiply-adds on registers, in %s. Each "
                 "trainer runs one epoch at -O3, with its volume from the full-size simulated "
                 "cache, starting empty. The tuned one is counted and timed in %s, the widest that "
                 "valgrind runs; its integer work is not in its FLOPs.",
                 phrase_code(json_get_text(measured_notes(raw), "peak_isa")),
                 phrase_code(json_get_text(measurement_output(tuned, "timed"), "isa")));
    SECTION_PLOT(section, roof.table, "The loops and the two trainers under the roofline");
    section_rows(section, roof.table, table_rows(kernels), TRAINER_KERNEL_COUNT);
    section_answer(
        section,
        "One core moves **%s GB/s** and peaks at **%s GFLOP/s**, so memory is the limit below %s "
        "FLOPs a byte. %s %s A point far below its roof is held back by something that the "
        "roofline leaves out: scalar code, a chain of dependent operations, or the inner caches.",
        ROUNDED(roof.bandwidth_gb_s), ROUNDED(roof.peak_gflops),
        ROUNDED(roofline_ridge(roof.bandwidth_gb_s, roof.peak_gflops)), of_reference, of_tuned);
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(GArray) repeats = config_rising_sizes(raw->config, "intensity", "repeats");
    section_t *const section = study_section(report);
    introduce(section, raw);
    table_t *const table = section_add_table(section, "intensity");
    for (stream_loop_t loop = 0; loop < STREAM_LOOP_COUNT; loop++) {
        EACH (const size_t, r, repeats)
            add_row(table, raw, loop, *r);
    }
    /* The arrays are made up, whatever the trainers are given. */
    table_label_data(table, "synthetic");
    SECTION_PLOT(section, table, "Intensity against repeats, simulated and on paper");
    answer(section, table, repeats->len);
    show_roofline(section, raw, table);
}

const study_t study_intensity = {
    .name = "intensity",
    .question = "S5",
    .title = "Operational intensity and the roofline",
    .group = STUDY_COMPANION,
    .typical_s = 7,
    .plan = plan,
    .present = present,
};
