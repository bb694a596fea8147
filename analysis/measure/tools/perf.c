/* Hardware counters through `perf stat`. */
#include "analysis/measure/tools/perf_events.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"

/* Finding a perf that works, and saying why there is none, or no counters */

static bool is_empty_wrapper(const process_result_t *result)
{
    return strstr(result->err, "perf not found for kernel") != NULL;
}

static bool explain_refusal(const process_result_t *result, GError **error)
{
    if (is_empty_wrapper(result))
        return fail_unavailable(
            error, "this perf is Ubuntu's wrapper, with no binary for the running kernel. Fix: "
                   "`sudo apt install linux-tools-$(uname -r)`; or, under WSL or a custom kernel, "
                   "install linux-tools-generic, whose binary is then found");
    const char *const setting = strstr(result->err, "perf_event_paranoid setting is ");
    const gint64 level =
        setting ? g_ascii_strtoll(setting + strlen("perf_event_paranoid setting is "), NULL, 10)
                : 3;
    if (strstr(result->err, "perf_event_paranoid") && level > 2)
        return fail_unavailable(error, "the kernel refuses counters to ordinary users, because "
                                       "perf_event_paranoid is above 2. Fix: "
                                       "`sudo sysctl kernel.perf_event_paranoid=2`");
    if (setting || strstr(result->err, "No permission"))
        return fail_unavailable(
            error, "perf is refused although perf_event_paranoid allows it, as a "
                   "container's seccomp profile or a security module does. Fix: run on "
                   "the host, or start the container with `--cap-add PERFMON`");
    if (strstr(result->err, "unknown option") || strstr(result->err, "--control"))
        return fail_unavailable(error, "this perf cannot count a marked region (it lacks --control "
                                       "fifo:). Fix: install perf 5.10 or later");
    const char *const start = result->err + strspn(result->err, " \n");
    g_autofree char *said = g_utf8_make_valid(start, (gssize)MIN(strlen(start), 300));
    return fail_unavailable(error,
                            "perf cannot count even task-clock (%s). Fix: check that `perf stat "
                            "true` works, or set [counters] perf to another binary",
                            *said ? g_strchomp(g_strdelimit(said, "\n", ' ')) : "it says nothing");
}

/* Runs happen in another folder, so a relative path would not do. */
static void use_program(perf_t *perf, const char *name)
{
    perf->program = arena_take(perf->arena, strchr(name, '/') ? g_canonicalize_filename(name, NULL)
                                                              : g_strdup(name));
}

static int compare_newest_first(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)b, *(const char *const *)a);
}

/* Ubuntu's wrapper wants the running kernel's own perf, but another kernel's counts as well. */
static bool use_other_binary(perf_t *perf)
{
    const char *const pattern =
        config_text(collector_config(perf->collector), "counters", "other_perfs");
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_newest_first);
    bool is_found = false;
    for (size_t i = 0; i < found.gl_pathc && !is_found; i++) {
        is_found = process_run(
            &(const process_t){.argv = ARGS(found.gl_pathv[i], "--version"), .timeout_s = 60}, NULL,
            NULL);
        if (is_found)
            use_program(perf, found.gl_pathv[i]);
    }
    globfree(&found);
    return is_found;
}

static bool find_program(perf_t *perf, GError **error)
{
    const char *const name = config_text(collector_config(perf->collector), "counters", "perf");
    use_program(perf, name);
    if (!(*name && process_require(name, NULL)) &&
        !(strcmp(name, "perf") == 0 && use_other_binary(perf)))
        return fail_unavailable(
            error,
            "there is no program `%s`. Fix: install perf (linux-perf on Debian, "
            "linux-tools-generic on Ubuntu), or set [counters] perf to its path",
            name);

    g_auto(process_result_t) result = {0};
    bool works = false;
    if (!perf_try(perf, &works, &result, error))
        return false;
    if (!works && is_empty_wrapper(&result) && use_other_binary(perf)) {
        process_result_clear(&result);
        if (!perf_try(perf, &works, &result, error))
            return false;
    }
    return works || explain_refusal(&result, error);
}

static bool check_basic_events(perf_t *perf, GError **error)
{
    for (count_kind_t kind = COUNT_INSTRUCTIONS; kind <= COUNT_CYCLES; kind++) {
        if (perf_can_count(perf, COUNT_BIT(kind)))
            continue;
        g_autofree char *verdict = perf_verdict(perf, kind);
        if (verdict)
            return fail_unavailable(
                error,
                "this machine's counters cannot be trusted: %s. Fix: use real hardware, or name "
                "the right event under [events.%s]",
                verdict, perf->family);
        return fail_unavailable(
            error, "perf runs, but this machine has no hardware counters, as in most "
                   "virtual machines and under WSL. Fix: use real hardware, or turn on "
                   "the hypervisor's virtual PMU");
    }
    return true;
}

static bool start(perf_t *perf, GError **error)
{
    if (!perf_check_sums(perf, error) || !find_program(perf, error))
        return false;
    perf_choose_family(perf);
    return check_basic_events(perf, error) &&
           collector_require(perf->collector, perf->program, error);
}

perf_t *perf_open(collector_t *collector, GError **error)
{
    const char *const route = config_text(collector_config(collector), "counters", "route");
    if (strcmp(route, "callgrind") == 0) {
        g_set_error(error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
                    "[counters] route is callgrind. Fix: set it to auto to use hardware counters");
        return NULL;
    }
    arena_t *const arena = arena_new();
    g_autoptr(perf_t) perf = ARENA_NEW(arena, perf_t, 1);
    *perf = (perf_t){.arena = arena,
                     .collector = collector,
                     .settings = json_keep(arena, config_to_json(collector_config(collector))),
                     .probed = json_keep(arena, json_object()),
                     .proved = json_keep(arena, json_object())};
    g_autoptr(GError) cause = NULL;
    if (start(perf, &cause))
        return g_steal_pointer(&perf);
    if (strcmp(route, "perf") == 0 && error_is(cause, PLAB_ERROR_UNAVAILABLE))
        set_machine_error(error, "[counters] route is perf, but %s", cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

void perf_free(perf_t *perf)
{
    if (perf)
        arena_free(perf->arena);
}

const char *perf_family(const perf_t *perf)
{
    return perf->family;
}

/* Running a job, a few events at a time */

typedef struct {
    perf_t *perf;
    const perf_job_t *job;
    GPtrArray *events; /* each once, in the order of the quantities */
    size_t runs;       /* kept so far */
    char *first_out;
} tally_t;

static bool check_finished(const perf_job_t *job, const process_result_t *result, GError **error)
{
    /* A wrapped run has a referee instead. */
    if (!job->proof || job->process.wrapper || strstr(result->out, job->proof))
        return true;
    return fail_machine(error,
                        "%s did not finish under perf, so its counts were dropped; it may have "
                        "been killed, for instance for lack of memory",
                        job->process.argv[0]);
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
    if (job->has_region && job->process.cwd)
        args_add(argv, ARGS("env", "-C", job->process.cwd));
    if (job->process.keep_locale)
        add_plain_numbers(env);
    args_add(env, job->process.env);
    g_ptr_array_add(env, NULL);
    process_t process = job->process;
    process.env = (const char *const *)env->pdata;
    /* perf stays outside a sandbox, so that what runs there cannot reach its counts. */
    process.writes = collector_scratch_path(collector, PERF_FIFO_FOLDER);
    g_auto(GStrv) wrapped =
        process.wrapper ? process.wrapper->command(process.wrapper, &process) : NULL;
    args_add(argv, wrapped ? (const char *const *)wrapped : job->process.argv);
    g_ptr_array_add(argv, NULL);
    process.wrapper = NULL;
    process.argv = (const char *const *)argv->pdata;
    if (!job->whole_program || job->has_region || !process.cwd)
        process.cwd = collector_scratch_path(collector, ".");
    process.pin = true;
    process.cpu = machine_timing_cpu();
    process.may_fail = job->whole_program;
    g_auto(process_result_t) result = {0};
    if (!collector_run(collector, &process, &result, error) || !check_finished(job, &result, error))
        return false;
    if (result.timed_out)
        return fail_machine(error, "%s ran past its time limit under perf", job->process.argv[0]);
    *out = g_steal_pointer(&result.out);
    return true;
}

static bool run_batch(tally_t *tally, guint first, guint count, const char *output, GError **error)
{
    g_autofree const char **events = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        events[i] = tally->events->pdata[first + i];
    g_autofree char *out = NULL;
    if (!perf_run(tally->perf, tally->job, events, output, &out, error))
        return false;
    if (!tally->first_out)
        tally->first_out = g_steal_pointer(&out);
    return true;
}

/* Whether an event that counted when it was probed alone now lacks a counter, or never started. */
static bool is_any_incomplete(const tally_t *tally, const perf_stat_t *stat, guint first,
                              guint count)
{
    for (guint i = first; i < first + count; i++) {
        if (isnan(perf_whole_count(stat, tally->events->pdata[i])))
            return true;
    }
    return false;
}

static bool has_run(const perf_stat_t *stat)
{
    EACH (const perf_event_t, event, stat->events) {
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

static bool count_events(tally_t *tally, GError **error)
{
    collector_t *const collector = tally->perf->collector;
    size_t room = config_size(collector_config(collector), "counters", "events_per_run");
    for (guint first = 0; first < tally->events->len;) {
        const guint count = batch_size(tally->events, first, room);
        const char *const output =
            collector_raw_path(collector, PERF_RUN_FILE, tally->job->name, tally->runs + 1);
        unlink(output);
        if (!run_batch(tally, first, count, output, error))
            return false;
        g_autoptr(GError) cause = NULL;
        g_autoptr(arena_t) arena = arena_new();
        const perf_stat_t *const stat = perf_stat_read(arena, output, &cause);
        if (!stat)
            return fail_machine(error, "perf left no usable counts: %s", cause->message);
        if (!has_run(stat))
            return fail_machine(error,
                                "%s never started perf's counters; it must call "
                                "region_begin and region_end",
                                tally->job->process.argv[0]);
        if (!is_any_incomplete(tally, stat, first, count)) {
            first += count;
            tally->runs++;
        } else if (room > 1) {
            /* Something else, such as the NMI watchdog, holds a counter. */
            room--;
        } else {
            return fail_machine(error,
                                "%s had no counter to itself even when counted alone; stop other "
                                "profilers, or set [counters] route = callgrind",
                                (const char *)tally->events->pdata[first]);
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
    tally_t tally = {.perf = perf, .job = job, .events = events};
    const bool is_counted = count_events(&tally, error);
    g_autofree char *first_out = tally.first_out ? tally.first_out : g_strdup("");
    g_autofree char *plan_name = g_strdup_printf(PERF_PLAN_FILE, job->name);
    g_autoptr(json_t) plan = json_pack("{s:s, s:I, s:O}", "family", perf->family, "runs",
                                       (json_int_t)tally.runs, "quantities", quantities);
    if (!is_counted || !collector_save_json(perf->collector, plan_name, plan, error))
        return false;
    if (out)
        *out = g_steal_pointer(&first_out);
    return true;
}

/* For `plab doctor` */

static void describe_events(perf_t *perf, const doctor_t *doctor)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        g_autofree char *verdict = perf_verdict(perf, kind);
        const bool is_used = perf_can_count(perf, COUNT_BIT(kind));
        if (verdict)
            doctor_say(doctor, "perf", is_used, "%s%s", verdict,
                       is_used ? "" : ". So it is not used");
        else
            list_append(missing, ", ", "%s", count_names[kind]);
    }
    if (missing->len)
        doctor_say(doctor, "perf", false,
                   "no retired event is known here for %s, so callgrind counts or simulates "
                   "those. Fix, if the CPU has one: a newer perf, or name it under [events.*]",
                   missing->str);
}

static void describe_counters(perf_t *perf, const doctor_t *doctor)
{
    g_autofree char *atom =
        g_build_filename(doctor->sysfs, "bus/event_source/devices/cpu_atom", NULL);
    doctor_say(doctor, "perf", true, "hardware counters work on CPU %u, with the %s events%s%s%s",
               machine_timing_cpu(), perf_family(perf), perf->pmu ? " of " : "",
               perf->pmu ? perf->pmu : "",
               g_file_test(atom, G_FILE_TEST_EXISTS)
                   ? "; the CPU is hybrid, and runs stay on that one core"
                   : "");
    describe_events(perf, doctor);
}

void perf_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(collector_t) collector =
        collector_new(&(const collector_options_t){.config = doctor->config}, &error);
    g_autoptr(perf_t) perf = collector ? perf_open(collector, &error) : NULL;
    if (perf)
        describe_counters(perf, doctor);
    else
        doctor_say(doctor, "perf", false, "%s%s", error->message,
                   error_is(error, PLAB_ERROR_UNAVAILABLE) ? ". Until then callgrind counts" : "");
}
