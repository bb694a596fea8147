/* The `sweep` study: W10 from runs of the trainer at each clock speed. */

#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"
#include "analysis/sweep/sweep.h"
#include "analysis/worksheet/worksheet.h"

static const double clock_reading_s = 0.02;

typedef struct {
    collector_t *collector;
    subject_t subject;
} trainer_t;

static bool calibrate(void *context, double seconds, size_t *passes, GError **error)
{
    const trainer_t *const trainer = context;
    size_t units = 0;
    if (!measure_units(trainer->collector, &trainer->subject, seconds, &units, error))
        return false;
    *passes = MAX(units / trainer->subject.work.whole, 1);
    return true;
}

static bool train(void *context, size_t passes, rapl_t *meter, double *seconds, GError **error)
{
    const trainer_t *const trainer = context;
    g_autoptr(json_t) output = measure_turn(trainer->collector, &trainer->subject,
                                            passes * trainer->subject.work.whole, meter, error);
    *seconds = json_get_number(output, "region", "elapsed_s");
    return output != NULL;
}

static double clock_hz(void *context G_GNUC_UNUSED)
{
    return clock_measure_hz(machine_timing_cpu(), clock_reading_s);
}

static bool sweep_step(plan_t *plan, void *trainer, GError **error)
{
    const sweep_request_t *const request = plan->request;
    const sweep_load_t load = {
        .calibrate = calibrate, .train = train, .clock_hz = clock_hz, .context = trainer};
    collector_record_program(plan->collector, ((const trainer_t *)trainer)->subject.argv[0]);
    g_autoptr(json_t) record = sweep_measure(plan->collector, &request->sysfs,
                                             request->load ? request->load : &load, error);
    return record && collector_save_json(plan->collector, "sweep.json", record, error);
}

/* Planning loads the data, so that no sweep starts and then lacks it. */
static void plan_sweep(plan_t *plan)
{
    plan_call(plan, sweep_step,
              ARENA_MAKE(plan->arena, trainer_t, plan->collector, dvfs_work_subject(plan)));
}

/* Over the runs that have it. `per` is the member to divide by, or NULL. */
static estimate_t median_of(const json_t *runs, const char *key, const char *per)
{
    g_autofree double *values = g_new(double, json_array_size(runs));
    size_t count = 0;
    EACH (const json_t, run, runs) {
        values[count] = ratio(json_get_number(run, key), per ? json_get_number(run, per) : 1.0);
        if (!isnan(values[count]))
            count++;
    }
    return stats_median(values, count);
}

/* The meter also sees the trainer start up, so energy is its mean power times the training time. */
static dvfs_point_t point_from(const json_t *runs, double passes)
{
    const estimate_t train_s = median_of(runs, "train_s", NULL);
    const double time_s = ratio(train_s.value, passes);
    dvfs_point_t point = {
        .mhz = json_get_number(json_array_get(runs, 0), "mhz"),
        .achieved_mhz = median_of(runs, "achieved_mhz", NULL).value,
        .time_s = time_s,
        .power_w = median_of(runs, "package_j", "metered_s").value,
        .dram_j = energy_j(median_of(runs, "dram_j", "metered_s").value, time_s),
        .idle_w = median_of(runs, "idle_j", "idle_s").value,
        .time_low_s = ratio(train_s.low, passes),
        .time_high_s = ratio(train_s.high, passes),
    };
    EACH (const json_t, run, runs)
        point.was_overridden |= json_get_flag(run, "was_overridden");
    return point;
}

static GArray *points_from(arena_t *arena, const json_t *record)
{
    g_autoptr(json_t) by_clock = json_object();
    EACH (json_t, run, json_object_get(record, "runs"))
        json_push(by_clock, number_exact(json_get_number(run, "mhz")).text, json_incref(run));
    GArray *const points = arena_array(arena, sizeof(dvfs_point_t));
    for (members_t clock = {.object = by_clock}; members_next(&clock);) {
        const dvfs_point_t point = point_from(clock.value, json_get_number(record, "passes"));
        g_array_append_val(points, point);
    }
    return points;
}

static bool is_simulated(const json_t *record)
{
    return !json_is_false(json_object_get(record, "is_simulated"));
}

static const char *describe_method(const raw_t *raw, const json_t *record)
{
    const char *const driver = json_get_text(record, "driver");
    const char *const zones = json_get_text(record, "zones");
    const size_t repeats = config_size(raw->config, "sweep", "repeats");
    return phrase(
        "%sTime and energy are for one pass over %s, %s. Each is the median of %zu run%s of %s "
        "passes. The achieved clock is estimated from a chain of dependent additions, before and "
        "after each run.%s",
        is_simulated(record) ? "**Simulated: this sweep ran on a folder that stands for /sys**, so "
                               "it set no real clock and read no real energy. "
                             : "",
        dvfs_work_describe(raw),
        *driver ? phrase("with every CPU pinned through %s, without turbo", phrase_code(driver))
                : "at the clock that the machine chose",
        repeats, plural(repeats), number_grouped(json_get_number(record, "passes")).text,
        *zones ? phrase(" Energy and power are RAPL's for whole packages, idle power and "
                        "other programs included; DRAM is apart. Zones read: %s.",
                        phrase_text(zones))
               : "");
}

static void explain_gaps(section_t *section, const json_t *record, const GArray *points)
{
    const char *const no_cpufreq = json_get_text(record, "cpufreq_problem");
    const char *const no_rapl = json_get_text(record, "rapl_problem");
    guint unmetered = 0;
    bool has_dram = false;
    EACH (const dvfs_point_t, point, points) {
        unmetered += isnan(point->power_w) ? 1 : 0;
        has_dram |= !isnan(point->dram_j);
    }
    if (*no_cpufreq)
        section_warning(section,
                        "Only the present clock was measured: %s. To see the modelled curves "
                        "instead, remove `raw/sweep` from this folder and run `make report`.",
                        phrase_message(no_cpufreq));
    if (*no_rapl)
        section_warning(section, "Energy and power are unknown, and have no graph: %s.",
                        phrase_message(no_rapl));
    else if (unmetered > 0)
        section_warning(
            section,
            "Energy and power are unknown at %u of %u clocks: the RAPL counters did not "
            "advance, as in some virtual machines, or could not be read. `sudo plab "
            "doctor` checks them.",
            unmetered, points->len);
    else if (!has_dram)
        section_text(section, "DRAM energy is unknown: this machine has no readable `dram` zone.");
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(json_t) record = raw_json(raw, "sweep.json", raw_error(raw));
    const GArray *const points = points_from(raw->arena, record);
    if (points->len == 0) {
        raw_fail(raw, "raw/sweep/sweep.json has no runs; sweep again, or remove raw/sweep");
        return;
    }
    const dvfs_sweep_t sweep = {
        .points = &g_array_index(points, dvfs_point_t, 0),
        .count = points->len,
        .source = (is_simulated(record) ? SOURCE_SIMULATED : SOURCE_HARDWARE) | SOURCE_TIMED |
                  SOURCE_ESTIMATED,
        .dataset = dvfs_work_dataset(raw),
        .method = describe_method(raw, record),
        .tolerance_pct = config_number(raw->config, "sweep", "tolerance_pct"),
    };
    explain_gaps(dvfs_present(report, &sweep), record, points);
}

const study_t study_sweep = {
    .name = "sweep",
    .question = "W10",
    .title = "Clock rate",
    .group = STUDY_COMMAND,
    .plan = plan_sweep,
    .present = present,
};
