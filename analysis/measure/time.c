/* The one timing loop. */
#include <math.h>

#include "analysis/core/cpu_load.h"
#include "analysis/core/machine.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/tools/clock.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/series.h"
#include "analysis/probe/region.h"

static const double clock_reading_s = 0.002;
static const double unit_limit = 1e9;
static const size_t stdout_kept_bytes = 16384;

/* A command is timed from outside. */
static void add_outside_readings(json_t *output, const process_result_t *result)
{
    g_autofree char *hash = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)result->out, result->out_bytes);
    json_object_set_new(output, "stdout_sha256", json_string(hash));
    json_object_set_new(output, "stdout_bytes", json_integer((json_int_t)result->out_bytes));
    g_autofree char *start =
        g_utf8_make_valid(result->out, (gssize)MIN(result->out_bytes, stdout_kept_bytes));
    json_object_set_new(output, "stdout_start", json_text(start));
    json_object_set_new(output, "region",
                        json_pack("{s:f, s:f, s:f, s:f}", "elapsed_s", result->elapsed_s, "cpu_s",
                                  result->cpu_s, "user_s", result->user_s, "system_s",
                                  result->system_s));
}

json_t *measure_turn(collector_t *collector, const subject_t *subject, size_t units, rapl_t *meter,
                     GError **error)
{
    g_auto(launch_t) launch = launch_of(collector, subject, units, NULL);
    launch.process.pin = !subject->is_unpinned;
    launch.process.cpu = machine_timing_cpu();
    launch.process.tick = rapl_tick;
    launch.process.context = meter;
    g_auto(process_result_t) result = {0};
    if (!collector_run(collector, &launch.process, &result, error))
        return NULL;
    json_t *const output = launch_output(subject, result.out, error);
    if (output && subject->kind == SUBJECT_COMMAND)
        add_outside_readings(output, &result);
    if (output && subject->referee)
        json_object_update_new(
            json_member(output, "region"),
            json_pack("{s:f, s:f}", "outside_s", result.elapsed_s, "outside_cpu_s", result.cpu_s));
    return output;
}

bool measure_units(collector_t *collector, const subject_t *subject, double seconds, size_t *units,
                   GError **error)
{
    /* A very short run is mostly cold caches and page faults: lengthen it until it is not. */
    for (*units = 1;; *units *= 8) {
        g_autoptr(json_t) output = measure_turn(collector, subject, *units, NULL, error);
        if (!output)
            return false;
        const double done = launch_units(output, *units);
        const double taken_s =
            fmax(json_get_number(json_object_get(output, "region"), "cpu_s"), 1e-9);
        if (taken_s >= fmin(seconds / 8, 0.01) || done >= unit_limit / 8) {
            *units = (size_t)CLAMP(round(done * seconds / taken_s), 1.0, unit_limit);
            return true;
        }
    }
}

typedef struct {
    const subject_t *subject;
    size_t units;
    json_t *timed; /* its part of the study's record, from the first turn on */
    guint64 place; /* in this round: its group's lot, then its own */
    bool has_failed;
} runner_t;

typedef struct {
    collector_t *collector;
    const timing_t *timing;
    rapl_t *meter;
    runner_t *runners;
    size_t count;
} session_t;

static int compare_places(const void *a, const void *b)
{
    const guint64 left = ((const runner_t *)a)->place;
    const guint64 right = ((const runner_t *)b)->place;
    return (left > right) - (left < right);
}

static void shuffle(runner_t *runners, size_t count)
{
    g_autoptr(GHashTable) lots = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(lots, GSIZE_TO_POINTER(runners[i].subject->group),
                            GUINT_TO_POINTER(g_random_int()));
    for (size_t i = 0; i < count; i++) {
        const guint64 lot = GPOINTER_TO_UINT(
            g_hash_table_lookup(lots, GSIZE_TO_POINTER(runners[i].subject->group)));
        runners[i].place = lot << 32 | g_random_int();
    }
    qsort(runners, count, sizeof *runners, compare_places);
}

static void add_reading(const runner_t *runner, const char *name, double value)
{
    json_t *const rounds = json_member(runner->timed, "rounds");
    if (!json_object_get(rounds, name))
        json_object_set_new(rounds, name, json_array());
    json_array_append_new(json_object_get(rounds, name), json_measure(value));
}

/* The times of one that fails go too: those before the failure may not be of the whole work. */
static bool drop(const session_t *session, runner_t *runner, const GError *cause, GError **error)
{
    if (!session->timing->drops_failures || error_is(cause, PLAB_ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    json_t *const entry = subject_entry(session->collector, runner->subject);
    json_object_del(entry, "timed");
    json_object_set_new(json_member(entry, "failures"), "time", json_text(cause->message));
    runner->timed = NULL;
    runner->has_failed = true;
    return true;
}

static bool choose_units(const session_t *session, runner_t *runner, GError **error)
{
    const work_t *const work = &runner->subject->work;
    const double run_s = session->timing->run_s;
    runner->units = work->flag && work->timed ? work->timed : MAX(work->whole, 1);
    if (!work->flag || work->timed || run_s <= 0.0)
        return true;
    g_autoptr(GError) cause = NULL;
    return measure_units(session->collector, runner->subject, run_s, &runner->units, &cause) ||
           drop(session, runner, cause, error);
}

static bool warm_up(const session_t *session, GError **error)
{
    for (size_t i = 0; i < session->count; i++) {
        runner_t *const runner = &session->runners[i];
        if (runner->has_failed)
            continue;
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) output =
            measure_turn(session->collector, runner->subject, runner->units, NULL, &cause);
        if (!output && !drop(session, runner, cause, error))
            return false;
    }
    return true;
}

static void keep_output(const session_t *session, runner_t *runner, json_t *output)
{
    if (!runner->timed)
        runner->timed =
            subject_part(session->collector, runner->subject, "timed", output, runner->units);
    json_t *const first = json_object_get(runner->timed, "output");
    if (!g_str_equal(json_get_text(first, "stdout_sha256"), json_get_text(output, "stdout_sha256")))
        json_object_set_new(first, "stdout_varies", json_true());
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(output, "region"), name, value) {
        if (!g_str_equal(name, "units"))
            add_reading(runner, name, json_is_number(value) ? json_number_value(value) : NAN);
    }
}

static bool take_turn(const session_t *session, runner_t *runner, double clock_hz, GError **error)
{
    g_autoptr(GError) cause = NULL;
    rapl_start(session->meter);
    g_autoptr(json_t) output =
        measure_turn(session->collector, runner->subject, runner->units, session->meter, &cause);
    const rapl_energy_t energy = rapl_stop(session->meter);
    if (!output)
        return drop(session, runner, cause, error);
    keep_output(session, runner, output);
    /* The meter runs for the whole process, so it gives a power, not the region's energy. */
    if (session->meter)
        add_reading(runner, "package_w", ratio(energy.package_j, energy.elapsed_s));
    if (session->timing->with_clock)
        add_reading(runner, "clock_hz", clock_hz);
    return true;
}

static bool run_round(const session_t *session, GError **error)
{
    runner_t *const runners = session->runners;
    shuffle(runners, session->count);
    double clock_hz = NAN;
    for (size_t i = 0; i < session->count; i++) {
        const bool opens_group =
            i == 0 || runners[i].subject->group != runners[i - 1].subject->group;
        if (session->timing->with_clock && opens_group)
            clock_hz = clock_measure_hz(machine_timing_cpu(), clock_reading_s);
        if (!runners[i].has_failed && !take_turn(session, &runners[i], clock_hz, error))
            return false;
    }
    return true;
}

/* Of its group's subjects that still run, the one that was given first. */
static const runner_t *baseline_of(const session_t *session, const runner_t *runner)
{
    const runner_t *first = runner;
    for (size_t i = 0; i < session->count; i++) {
        const runner_t *const other = &session->runners[i];
        if (!other->has_failed && other->subject->group == runner->subject->group &&
            other->subject < first->subject)
            first = other;
    }
    return first;
}

static GArray *elapsed_so_far(const runner_t *runner)
{
    return json_numbers(json_object_get(json_object_get(runner->timed, "rounds"), "elapsed_s"));
}

static bool is_tight(const session_t *session)
{
    for (size_t i = 0; i < session->count; i++) {
        const runner_t *const runner = &session->runners[i];
        if (runner->has_failed)
            continue;
        g_autoptr(GArray) baseline = elapsed_so_far(baseline_of(session, runner));
        g_autoptr(GArray) own = elapsed_so_far(runner);
        const figure_t speedup =
            series_speedup((series_t){(const double *)(void *)baseline->data, baseline->len},
                           (series_t){(const double *)(void *)own->data, own->len});
        if (!(figure_spread(speedup) <= session->timing->tight))
            return false;
    }
    return true;
}

static bool run_rounds(const session_t *session, GError **error)
{
    const timing_t *const timing = session->timing;
    const bool may_stop_early = timing->tight > 0.0;
    const size_t least = may_stop_early ? ROUNDS_FOR_VERDICT : ROUNDS_FOR_INTERVAL;
    const double end_s = timing->limit_s > 0.0 ? region_now_s() + timing->limit_s : INFINITY;
    for (size_t round = 0; round < timing->rounds; round++) {
        if (round >= least && (region_now_s() > end_s || (may_stop_early && is_tight(session))))
            break;
        if (!run_round(session, error))
            return false;
    }
    return true;
}

bool measure_time(collector_t *collector, const subject_t *subjects, size_t count,
                  const timing_t *timing, GError **error)
{
    collector_progress(collector, "timing %zu kind%s of run, in up to %zu rounds", count,
                       count == 1 ? "" : "s", timing->rounds);
    g_autofree runner_t *runners = g_new0(runner_t, count);
    const sysfs_t sysfs = {.root = timing->energy_sysfs};
    g_autoptr(rapl_t) meter = sysfs.root ? rapl_open(&sysfs, NULL) : NULL;
    const session_t session = {.collector = collector,
                               .timing = timing,
                               .meter = meter,
                               .runners = runners,
                               .count = count};
    const cpu_load_t start = cpu_load_read();
    for (size_t i = 0; i < count; i++) {
        runners[i].subject = &subjects[i];
        if (!choose_units(&session, &runners[i], error))
            return false;
    }
    for (size_t i = 0; i < timing->warm_ups; i++) {
        if (!warm_up(&session, error))
            return false;
    }
    if (!run_rounds(&session, error))
        return false;
    g_autoptr(json_t) load = cpu_load_since(start);
    for (size_t i = 0; i < count; i++)
        json_object_set(runners[i].timed, "load", load);
    return true;
}
