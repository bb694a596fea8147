/* Runs a job under perf, a few events at a time. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/core/machine.h"
#include "analysis/measure/tools/perf_events.h"

typedef struct {
    perf_t *perf;
    const perf_job_t *job;
    GPtrArray *events; /* each once, in the order of the quantities */
    size_t runs;       /* kept so far */
    char *first_out;
} counting_t;

static bool check_finished(const perf_job_t *job, const process_result_t *result, GError **error)
{
    if (!job->proof || strstr(result->out, job->proof))
        return true;
    return fail_machine(error,
                        "%s did not finish under perf, so its counts were dropped; it may have "
                        "been killed, for instance for lack of memory",
                        job->argv[0]);
}

/* The user's locale, which can change a program's work, but with no decimal commas from perf. */
static void add_plain_numbers(GPtrArray *env)
{
    const char *const all = g_getenv("LC_ALL");
    if (all && *all)
        g_ptr_array_add(env, g_strconcat("LANG=", all, NULL));
    args_add(env, ARGS("LC_ALL=", "LC_NUMERIC=C"));
}

bool perf_run(const perf_t *perf, const perf_job_t *job, const char *const *events,
              const char *output, char **out, GError **error)
{
    collector_t *const collector = perf->collector;
    g_autoptr(GPtrArray) argv = perf_stat_argv(perf, output);
    g_autoptr(GPtrArray) env = g_ptr_array_new_with_free_func(g_free);
    for (; *events; events++)
        perf_add_event(perf, argv, *events);
    if (!job->whole_program || job->has_region) {
        args_add(argv, ARGS("-D", "-1"));
        if (!perf_add_control(perf, argv, error))
            return false;
        g_ptr_array_add(env,
                        g_strconcat("PLAB_PERF_CONTROL=",
                                    collector_scratch_path(collector, PERF_CONTROL_FIFO), NULL));
        g_ptr_array_add(env, g_strconcat("PLAB_PERF_ACK=",
                                         collector_scratch_path(collector, PERF_ACK_FIFO), NULL));
    }
    args_add(argv, ARGS("--"));
    /* The names of perf's FIFOs are relative to the scratch folder, so only its child may leave. */
    if (job->has_region && job->cwd)
        args_add(argv, ARGS("env", "-C", job->cwd));
    args_add(argv, job->argv);
    if (job->launched.keep_locale)
        add_plain_numbers(env);
    args_add(env, job->env);
    g_ptr_array_add(argv, NULL);
    g_ptr_array_add(env, NULL);
    const process_t process = {
        .argv = (const char *const *)argv->pdata,
        .env = (const char *const *)env->pdata,
        .cwd = job->whole_program && !job->has_region && job->cwd
                   ? job->cwd
                   : collector_scratch_path(collector, "."),
        .timeout_s = job->timeout_s,
        .pin = true,
        .cpu = machine_timing_cpu(),
        .may_fail = job->whole_program,
        .input = job->input,
        .before = job->launched.before,
        .wrapper = job->launched.wrapper,
        .writes = output,
        .awaits_all = job->launched.awaits_all,
        .keep_locale = job->launched.keep_locale,
    };
    g_auto(process_result_t) result = {0};
    if (!collector_run(collector, &process, &result, error) || !check_finished(job, &result, error))
        return false;
    if (result.timed_out)
        return fail_machine(error, "%s ran past its time limit under perf", job->argv[0]);
    *out = g_steal_pointer(&result.out);
    return true;
}

static bool run_batch(counting_t *counting, guint first, guint count, const char *output,
                      GError **error)
{
    g_autofree const char **events = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        events[i] = counting->events->pdata[first + i];
    g_autofree char *out = NULL;
    if (!perf_run(counting->perf, counting->job, events, output, &out, error))
        return false;
    if (!counting->first_out)
        counting->first_out = g_steal_pointer(&out);
    return true;
}

/* Whether an event that counted when it was probed alone now lacks a counter, or never started. */
static bool is_any_incomplete(const counting_t *counting, const perf_stat_t *stat, guint first,
                              guint count)
{
    for (guint i = first; i < first + count; i++) {
        if (isnan(perf_whole_count(stat, counting->events->pdata[i])))
            return true;
    }
    return false;
}

static bool has_run(const perf_stat_t *stat)
{
    for (guint i = 0; i < stat->events->len; i++) {
        const perf_event_t *const event = stat->events->pdata[i];
        if (!isnan(event->running_pct))
            return true;
    }
    return false;
}

/* How many events from `first` on, of which at most `room` need a hardware counter. */
static guint batch_size(const GPtrArray *events, guint first, size_t room)
{
    guint end = first;
    for (size_t used = 0; end < events->len; end++) {
        used += strcmp(events->pdata[end], "task-clock") != 0;
        if (used > room)
            break;
    }
    return end - first;
}

static bool count_events(counting_t *counting, GError **error)
{
    collector_t *const collector = counting->perf->collector;
    size_t room = config_size(collector_config(collector), "counters", "events_per_run");
    for (guint first = 0; first < counting->events->len;) {
        const guint count = batch_size(counting->events, first, room);
        const char *const output =
            collector_raw_path(collector, PERF_RUN_FILE, counting->job->name, counting->runs + 1);
        unlink(output);
        if (!run_batch(counting, first, count, output, error))
            return false;
        g_autoptr(GError) cause = NULL;
        g_autoptr(perf_stat_t) stat = perf_stat_read(output, NULL, &cause);
        if (!stat)
            return fail_machine(error, "perf left no usable counts: %s", cause->message);
        if (!has_run(stat))
            return fail_machine(error,
                                "%s never started perf's counters; it must call "
                                "region_begin and region_end",
                                counting->job->argv[0]);
        if (!is_any_incomplete(counting, stat, first, count)) {
            first += count;
            counting->runs++;
        } else if (room > 1) {
            /* Something else, such as the NMI watchdog, holds a counter. */
            room--;
        } else {
            return fail_machine(error,
                                "%s had no counter to itself even when counted alone; stop other "
                                "profilers, or set [counters] route = callgrind",
                                (const char *)counting->events->pdata[first]);
        }
    }
    return true;
}

static void add_events(GPtrArray *events, const json_t *terms)
{
    for (size_t i = 0; i < json_array_size(terms); i++) {
        const char *const event = json_get_text(json_array_get(terms, i), "event");
        if (!g_ptr_array_find_with_equal_func(events, event, g_str_equal, NULL))
            g_ptr_array_add(events, (void *)event);
    }
}

bool perf_count(perf_t *perf, const perf_job_t *job, char **out, GError **error)
{
    g_assert(job->proof || job->whole_program);
    g_autoptr(json_t) quantities = json_object();
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (count_kind_t quantity = 0; quantity < COUNT_HARDWARE_KINDS; quantity++) {
        json_t *const terms = job->wanted & COUNT_BIT(quantity) ? perf_terms(perf, quantity) : NULL;
        add_events(events, terms);
        if (terms)
            json_object_set_new(quantities, count_names[quantity], terms);
    }
    counting_t counting = {.perf = perf, .job = job, .events = events};
    const bool is_counted = count_events(&counting, error);
    g_autofree char *first_out = counting.first_out ? counting.first_out : g_strdup("");
    g_autofree char *plan_name = g_strdup_printf(PERF_PLAN_FILE, job->name);
    g_autoptr(json_t) plan = json_pack("{s:s, s:I, s:O}", "family", perf->family, "runs",
                                       (json_int_t)counting.runs, "quantities", quantities);
    if (!is_counted || !collector_save_json(perf->collector, plan_name, plan, error))
        return false;
    if (out)
        *out = g_steal_pointer(&first_out);
    return true;
}
