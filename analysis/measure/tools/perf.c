/* Runs `perf stat`. */
#include "analysis/measure/tools/hardware.h"

#include <sys/stat.h>

/* In the scratch folder. perf is given relative names, because it would cut one at a comma. */
#define FIFO_FOLDER "perf-fifos"
#define CONTROL_FIFO FIFO_FOLDER "/control"
#define ACK_FIFO FIFO_FOLDER "/ack"
#define CONTROL_OPTION "--control", "fifo:" CONTROL_FIFO "," ACK_FIFO

enum { PROBE_TIMEOUT_S = 60 };

const char *perf_pmu_folder(const perf_t *perf)
{
    const char *const sysfs = g_getenv("SYSFS_PATH");
    return arena_path(perf->collector->arena, sysfs ? sysfs : "/sys", "bus/event_source/devices");
}

static const char *in_user_mode(const perf_t *perf, const char *event)
{
    arena_t *const arena = perf->collector->arena;
    if (perf->pmu &&
        g_file_test(arena_path(arena, perf_pmu_folder(perf), perf->pmu, "events", event),
                    G_FILE_TEST_IS_REGULAR))
        return arena_format(arena, "%s/%s/u", perf->pmu, event);
    return arena_format(arena, "%s%s", event, g_str_has_suffix(event, "/") ? "u" : ":u");
}

/* The start of a command that writes these events as CSV to `output`, which it removes. */
static const char *const *stat_command(const perf_t *perf, const char *const *events,
                                       const char *output)
{
    arena_t *const arena = perf->collector->arena;
    unlink(output);
    const char *const *options = NULL;
    EACH (const char, event, events)
        options = ARGS_JOINED(arena, options, ARGS("-e", in_user_mode(perf, event)));
    return ARGS_JOINED(arena, ARGS(perf->program, "stat", "-x", ";", "-o", output), options);
}

static bool make_fifos(collector_t *collector, GError **error)
{
    if (!folder_make(collector_scratch_path(collector, FIFO_FOLDER), error))
        return false;
    EACH (const char, name, ARGS(CONTROL_FIFO, ACK_FIFO)) {
        const char *const path = collector_scratch_path(collector, "%s", name);
        unlink(path);
        if (mkfifo(path, 0600) != 0)
            return fail_machine(error, "cannot make the FIFO %s: %s; set TMPDIR to a local folder",
                                path, g_strerror(errno));
    }
    return true;
}

bool perf_probe(const perf_t *perf, const char *event, bool with_control, double *count,
                process_result_t *result, GError **error)
{
    collector_t *const collector = perf->collector;
    g_autoptr(arena_t) arena = arena_new();
    const char *const output = collector_scratch_path(collector, "perf-probe.csv");
    const process_t process = {
        .argv = ARGS_JOINED(arena, stat_command(perf, ARGS(event), output),
                            with_control ? ARGS(CONTROL_OPTION) : NULL, ARGS("--", "true")),
        .cwd = collector->scratch.path,
        .timeout_s = PROBE_TIMEOUT_S,
        .pin = true,
        .cpu = machine_timing_cpu(),
        .may_fail = true,
    };
    if ((with_control && !make_fifos(collector, error)) ||
        !collector_run(collector, &process, result, error))
        return false;
    const perf_stat_t *const stat =
        result->exit_status == 0 ? perf_stat_read(arena, output, NULL) : NULL;
    *count = stat ? perf_whole_count(stat, event) : NAN;
    return true;
}

static const char *const *environment(const launch_t *launch)
{
    arena_t *const arena = launch->arena;
    const char *const scratch = launch->collector->scratch.path;
    const char *const *const fifos =
        ARGS(arena_format(arena, "PLAB_PERF_CONTROL=%s/" CONTROL_FIFO, scratch),
             arena_format(arena, "PLAB_PERF_ACK=%s/" ACK_FIFO, scratch));
    /* The user's locale, which can change a program's work, but no decimal commas from perf. */
    const char *const all = g_getenv("LC_ALL");
    const char *const *const locale =
        ARGS("LC_ALL=", "LC_NUMERIC=C", all && *all ? arena_format(arena, "LANG=%s", all) : NULL);
    return ARGS_JOINED(arena, launch->is_region ? fifos : NULL,
                       launch->process.keep_locale ? locale : NULL, launch->process.env);
}

/* The launch's process with perf around it: outside a sandbox, which cannot reach the counts. */
static process_t under_perf(const launch_t *launch, const char *const *stat)
{
    process_t process = launch->process;
    process.env = environment(launch);
    process.writes = collector_scratch_path(launch->collector, FIFO_FOLDER);
    g_auto(GStrv) wrapped =
        process.wrapper ? process.wrapper->command(process.wrapper, &process) : NULL;
    /* perf must stay where its FIFOs are, so only its child goes to the subject's folder. */
    process.argv = ARGS_JOINED(
        launch->arena, stat, launch->is_region ? ARGS("-D", "-1", CONTROL_OPTION) : NULL,
        ARGS("--"), launch->subject->has_region ? ARGS("env", "-C", process.cwd) : NULL,
        wrapped ? (const char *const *)wrapped : process.argv);
    if (launch->is_region)
        process.cwd = launch->collector->scratch.path;
    process.wrapper = NULL;
    process.may_fail = launch->subject->kind == SUBJECT_COMMAND;
    return process;
}

const perf_stat_t *perf_run(const perf_t *perf, launch_t *launch, const char *const *events,
                            const char *output, GError **error)
{
    const char *const program = launch->process.argv[0];
    if (launch->is_region && !make_fifos(perf->collector, error))
        return NULL;
    launch_pin(launch);
    const process_t process = under_perf(launch, stat_command(perf, events, output));
    g_auto(process_result_t) later = {0};
    process_result_t *const result = launch->result.out ? &later : &launch->result;
    if (!collector_run(perf->collector, &process, result, error))
        return NULL;
    /* perf's exit status is no proof that its child finished. A wrapped run has a referee. */
    if (!process.may_fail && !launch->process.wrapper && !strstr(result->out, "\"region\""))
        return null_machine(error,
                            "%s did not finish under perf, so its counts were dropped; it may have "
                            "been killed, for instance for lack of memory",
                            program);
    if (result->timed_out)
        return null_machine(error, "%s ran past its time limit under perf", program);
    g_autoptr(GError) cause = NULL;
    const perf_stat_t *const stat = perf_stat_read(launch->arena, output, &cause);
    if (!stat)
        return null_machine(error, "perf left no usable counts: %s", cause->message);
    EACH (const perf_event_t, event, stat->events) {
        if (!isnan(event->running_pct))
            return stat;
    }
    return null_machine(
        error, "%s never started perf's counters; it must call region_begin and region_end",
        program);
}

/* The first events, of which at most `room` need a hardware counter. */
static GPtrArray *first_batch(arena_t *arena, const GPtrArray *events, size_t room)
{
    GPtrArray *const batch = arena_pointers(arena);
    size_t used = 0;
    EACH (char, event, events) {
        used += !g_str_equal(event, "task-clock");
        if (used <= room)
            g_ptr_array_add(batch, event);
    }
    return batch;
}

/* Takes `events` out as they are counted, a few in each of *runs. */
static bool count_events(const perf_t *perf, launch_t *launch, GPtrArray *events, size_t *runs,
                         GError **error)
{
    size_t room = config_size(perf->collector->config, "counters", "events_per_run");
    while (events->len > 0) {
        GPtrArray *const batch = first_batch(launch->arena, events, room);
        const char *const output =
            collector_raw_path(perf->collector, PERF_RUN_FILE, launch->subject->name, *runs + 1);
        const perf_stat_t *const stat = perf_run(perf, launch, texts_ended(batch), output, error);
        if (!stat)
            return false;
        bool is_whole = true;
        EACH (const char, event, batch)
            is_whole &= !isnan(perf_whole_count(stat, event));
        if (is_whole) {
            g_ptr_array_remove_range(events, 0, batch->len);
            ++*runs;
        } else if (room > 1) {
            room--; /* something else, such as the NMI watchdog, holds a counter */
        } else {
            return fail_machine(error,
                                "%s had no counter to itself even when counted alone; stop other "
                                "profilers, or set [counters] route = callgrind",
                                (const char *)batch->pdata[0]);
        }
    }
    return true;
}

bool perf_count(const perf_t *perf, launch_t *launch, count_set_t wanted, GError **error)
{
    g_autoptr(json_t) quantities = json_object();
    GPtrArray *const events = arena_pointers(launch->arena);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(wanted & perf->proofs.passed & COUNT_BIT(kind)))
            continue;
        json_object_set(quantities, count_names[kind], perf->terms[kind]);
        EACH (const json_t, term, perf->terms[kind]) {
            if (!texts_contain(events, json_get_text(term, "event")))
                g_ptr_array_add(events, (void *)json_get_text(term, "event"));
        }
    }
    size_t runs = 0;
    if (!count_events(perf, launch, events, &runs, error))
        return false;
    g_autoptr(json_t) plan = json_pack("{s:s, s:I, s:O}", "family", perf->family, "runs",
                                       (json_int_t)runs, "quantities", quantities);
    return collector_save_json(perf->collector,
                               arena_format(launch->arena, PERF_PLAN_FILE, launch->subject->name),
                               plan, error);
}
