/* The one timing loop. */
#include "analysis/formats/outputs.h"
#include "analysis/measure/measure.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"
#include "analysis/probe/region.h"

static const double clock_reading_s = 0.002;
static const double unit_limit = 1e9;

/* Of a timed command's output. Storing more would slow down a command that prints a lot. */
static const size_t timed_output_bytes = (size_t)256 * 1024;

static json_t *run_turn(launch_t *launch, rapl_t *meter, GError **error)
{
    const subject_t *const subject = launch->subject;
    const process_result_t *const result = &launch->result;
    const bool is_command = subject->kind == SUBJECT_COMMAND;
    if (!subject->is_unpinned)
        launch_pin(launch);
    launch->process.tick = rapl_tick;
    launch->process.context = meter;
    launch->process.kept_bytes = is_command ? timed_output_bytes : 0;
    json_t *const output =
        launch_run(launch, error) ? launch_output(subject, result->out, error) : NULL;
    if (output && is_command)
        json_object_set_new(output, "region",
                            json_pack("{s:f, s:f, s:f, s:f, s:f}", "elapsed_s", result->elapsed_s,
                                      "cpu_s", result->cpu_s, "user_s", result->user_s, "system_s",
                                      result->system_s, "left_s", result->left_s));
    if (output && subject->referee)
        json_object_update_new(json_member(output, "region"),
                               json_pack("{s:f, s:f}", "outside_s", result->elapsed_s,
                                         "outside_cpu_s", result->cpu_s));
    return output;
}

json_t *measure_turn(collector_t *collector, const subject_t *subject, size_t units, rapl_t *meter,
                     GError **error)
{
    g_auto(launch_t) launch = launch_of(collector, subject, units, NULL);
    return run_turn(&launch, meter, error);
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
        const double taken_s = fmax(json_get_number(output, "region", "cpu_s"), 1e-9);
        if (taken_s >= fmin(seconds / 8, 0.01) || done >= unit_limit / 8) {
            *units = (size_t)CLAMP(round(done * seconds / taken_s), 1.0, unit_limit);
            return true;
        }
    }
}

typedef struct {
    const subject_t *subject;
    size_t units;
    json_t *timed; /* its part of the study's record, from the first timed run on */
    json_t *first; /* the readings of its very first run */
    double place;  /* in this round */
    bool has_failed;

    GBytes *output; /* of its first timed run */
    size_t printed_bytes;
    size_t checks;
} runner_t;

typedef struct {
    const task_t *task;
    collector_t *collector;
    const timing_t *timing;
    rapl_t *meter;
    GArray *runners; /* of runner_t */
} session_t;

static void runner_clear(void *data)
{
    runner_t *const runner = data;
    json_decref(runner->first);
    g_clear_pointer(&runner->output, g_bytes_unref);
}

/* A group's members stay together: each place is its group's lot plus a fraction. */
static void shuffle(GArray *runners)
{
    const guint32 seed = g_random_int();
    EACH (runner_t, runner, runners) {
        g_autoptr(GRand) of_group = g_rand_new_with_seed(seed + (guint32)runner->subject->group);
        runner->place = g_rand_int(of_group) + g_random_double();
    }
    SORT_BY(runners, runner_t, place, SORT_RISING);
}

/* Add this round's value of each reading to its list under `part`. */
static void add_readings(const runner_t *runner, const char *part, const json_t *readings)
{
    json_t *const lists = json_member(runner->timed, part);
    for (members_t reading = {.object = readings}; members_next(&reading);)
        json_push(lists, reading.key, json_measure(json_as_number(reading.value)));
}

/* The times of one that fails go too: those before the failure may not be of the whole work. */
static bool drop(const session_t *session, runner_t *runner, const GError *cause, GError **error)
{
    json_object_del(subject_entry(session->collector, runner->subject), "timed");
    runner->timed = NULL;
    runner->has_failed = true;
    return task_excuse(session->task, runner->subject, cause, error);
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

static bool warm_up(const session_t *session, runner_t *runner, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) output =
        measure_turn(session->collector, runner->subject, runner->units, NULL, &cause);
    if (output && !runner->first)
        runner->first = json_incref(json_at(output, "region"));
    return output || drop(session, runner, cause, error);
}

static void note_output(const runner_t *runner, const char *finding, json_t *value)
{
    json_t *const findings = json_member(runner->timed, "stdout");
    if (value && !json_at(findings, finding))
        json_object_set(findings, finding, value);
    json_decref(value);
}

/* Straight after the run, while the files that it wrote are still its own. */
static bool check_run(const session_t *session, runner_t *runner, const process_result_t *result,
                      GError **error)
{
    if (!session->timing->check || runner->checks == ROUNDS_FOR_VERDICT)
        return true;
    runner->checks++;
    process_t check = *session->timing->check;
    check.input = collector_scratch_path(session->collector, "output-to-check");
    g_autoptr(GError) cause = NULL;
    if (!file_write(check.input, result->out, result->out_bytes, error))
        return false;
    if (!collector_run(session->collector, &check, NULL, &cause)) {
        note_output(runner, "rejection", json_text(cause->message));
        runner->checks = ROUNDS_FOR_VERDICT;
    }
    return interrupt_check(error);
}

/* Does this run print what its first did? Of a long output, only the start is here to compare. */
static bool watch_output(const session_t *session, runner_t *runner, const process_result_t *result,
                         GError **error)
{
    const output_rule_t *const rule = session->timing->outputs;
    const bool is_whole = result->out_bytes == result->printed_bytes;
    const bool is_exact = rule->tolerance == 0.0 && !rule->ignored;
    /* A line that was cut cannot be held to a pattern or a tolerance. */
    size_t size = result->out_bytes;
    while (!is_whole && !is_exact && size > 0 && result->out[size - 1] != '\n')
        size--;
    g_autoptr(GBytes) output = g_bytes_new(result->out, size);
    if (!runner->output) {
        runner->output = g_bytes_ref(output);
        runner->printed_bytes = result->printed_bytes;
    }
    g_autoptr(json_t) difference = outputs_difference(output, runner->output, rule);
    const bool is_only_shorter =
        json_is_null(json_at(difference, "own")) || json_is_null(json_at(difference, "reference"));
    if (difference && (is_whole || !is_only_shorter))
        note_output(runner, "varies", json_incref(difference));
    if (is_exact && result->printed_bytes != runner->printed_bytes)
        note_output(runner, "varies", json_object());
    return !is_whole || check_run(session, runner, result, error);
}

static bool take_turn(const session_t *session, runner_t *runner, double clock_hz, GError **error)
{
    const timing_t *const timing = session->timing;
    g_autoptr(GError) cause = NULL;
    g_auto(launch_t) launch = launch_of(session->collector, runner->subject, runner->units, NULL);
    rapl_start(session->meter);
    g_autoptr(json_t) output = run_turn(&launch, session->meter, &cause);
    const rapl_energy_t energy = rapl_stop(session->meter);
    if (!output)
        return drop(session, runner, cause, error);
    g_autoptr(json_t) readings = json_copy(json_at(output, "region"));
    json_object_del(readings, "units");
    if (!runner->timed) {
        runner->timed =
            subject_part(session->collector, runner->subject, "timed", output, runner->units);
        if (runner->subject->kind == SUBJECT_COMMAND)
            json_object_set(runner->timed, "first", runner->first ? runner->first : readings);
    }
    /* The meter runs for the whole process, so it gives a power, not the region's energy. */
    if (session->meter)
        json_set_number(readings, "package_w", ratio(energy.package_j, energy.elapsed_s));
    if (timing->with_clock)
        json_set_number(readings, "clock_hz", clock_hz);
    add_readings(runner, "rounds", readings);
    g_autoptr(json_t) printed = timing->with_printed ? output_numbers(launch.result.out) : NULL;
    if (printed)
        add_readings(runner, "printed", printed);
    return !timing->outputs || watch_output(session, runner, &launch.result, error);
}

static bool run_round(const session_t *session, GError **error)
{
    shuffle(session->runners);
    double clock_hz = NAN;
    EACH (runner_t, runner, session->runners) {
        const bool opens_group =
            runner_index == 0 || runner->subject->group != runner[-1].subject->group;
        if (session->timing->with_clock && opens_group)
            clock_hz = clock_measure_hz(machine_timing_cpu(), clock_reading_s);
        if (!runner->has_failed && !take_turn(session, runner, clock_hz, error))
            return false;
    }
    return true;
}

/* Of its group's subjects that still run, the one that was given first. */
static const runner_t *baseline_of(const session_t *session, const runner_t *runner)
{
    const runner_t *first = runner;
    EACH (const runner_t, other, session->runners) {
        if (!other->has_failed && other->subject->group == runner->subject->group &&
            other->subject < first->subject)
            first = other;
    }
    return first;
}

static GArray *elapsed_so_far(const runner_t *runner)
{
    return json_numbers(json_at(runner->timed, "rounds", "elapsed_s"));
}

static bool is_tight(const session_t *session)
{
    EACH (const runner_t, runner, session->runners) {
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
    const double start_s = region_now_s();
    const double end_s = timing->limit_s > 0.0 ? start_s + timing->limit_s : INFINITY;
    for (size_t round = 0; round < timing->rounds; round++) {
        if (round >= least && (region_now_s() > end_s || (may_stop_early && is_tight(session))))
            break;
        if (!run_round(session, error))
            return false;
        const double round_s = (region_now_s() - start_s) / (double)(round + 1);
        const double last_s = fmin(start_s + round_s * (double)timing->rounds,
                                   fmax(end_s, start_s + round_s * (double)least));
        collector_expect(session->collector, last_s - region_now_s());
    }
    return true;
}

/* An output that was too long to keep while it was timed is taken from one more run. */
static bool complete_output(const session_t *session, runner_t *runner, GError **error)
{
    if (runner->printed_bytes == g_bytes_get_size(runner->output))
        return true;
    g_auto(launch_t) launch = launch_of(session->collector, runner->subject, runner->units, NULL);
    process_result_t *const result = &launch.result;
    g_autoptr(GError) cause = NULL;
    if (!launch_run(&launch, &cause))
        return drop(session, runner, cause, error);
    if (result->out_bytes < result->printed_bytes)
        note_output(runner, "is_cut", json_true());
    const bool is_done = check_run(session, runner, result, error);
    g_bytes_unref(runner->output);
    runner->output = g_bytes_new_take(g_steal_pointer(&result->out), result->out_bytes);
    return is_done;
}

/* In the order that they were given, so that only two long outputs are held at a time. */
static bool compare_outputs(const session_t *session, GError **error)
{
    const output_rule_t *const rule = session->timing->outputs;
    EACH (runner_t, runner, session->runners)
        runner->place = (double)(runner->subject - session->task->subjects);
    SORT_BY(session->runners, runner_t, place, SORT_RISING);
    EACH (runner_t, runner, session->runners) {
        if (runner->timed && !complete_output(session, runner, error))
            return false;
        if (!runner->timed)
            continue;
        const runner_t *const baseline = baseline_of(session, runner);
        note_output(runner, "has_lines", json_boolean(output_has_lines(runner->output, rule)));
        note_output(runner, "difference",
                    outputs_difference(runner->output, baseline->output, rule));
        if (runner != baseline)
            g_clear_pointer(&runner->output, g_bytes_unref);
    }
    return true;
}

static bool prepare_runners(const session_t *session, GError **error)
{
    EACH (runner_t, runner, session->runners) {
        if (!choose_units(session, runner, error))
            return false;
    }
    for (size_t round = 0; round < session->timing->warm_ups; round++) {
        EACH (runner_t, runner, session->runners) {
            if (!runner->has_failed && !warm_up(session, runner, error))
                return false;
        }
    }
    return true;
}

bool measure_time(const task_t *task, GError **error)
{
    collector_t *const collector = task->collector;
    const timing_t *const timing = &task->step->timing;
    const size_t count = task->count;
    collector_progress(collector, "timing %zu program%s", count, plural(count));
    g_autoptr(GArray) runners = g_array_new(false, false, sizeof(runner_t));
    g_array_set_clear_func(runners, runner_clear);
    for (size_t i = 0; i < count; i++)
        APPEND(runners, runner_t, .subject = &task->subjects[i]);
    const sysfs_t sysfs = {.root = timing->energy_sysfs};
    rapl_t *const meter = sysfs.root ? rapl_open(collector->arena, &sysfs, NULL) : NULL;
    const session_t session = {task, collector, timing, meter, runners};
    const cpu_load_t start = cpu_load_read();
    if (!prepare_runners(&session, error) || !run_rounds(&session, error))
        return false;
    g_autoptr(json_t) load = cpu_load_since(start);
    EACH (const runner_t, runner, runners)
        json_object_set(runner->timed, "load", load);
    return !timing->outputs || compare_outputs(&session, error);
}
