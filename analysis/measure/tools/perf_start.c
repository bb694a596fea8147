/* Finds a perf that works, and says why there is none, or no counters. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/measure/tools/perf_events.h"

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
    g_free(perf->program);
    perf->program = strchr(name, '/') ? g_canonicalize_filename(name, NULL) : g_strdup(name);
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
    g_autoptr(perf_t) perf = g_new(perf_t, 1);
    *perf = (perf_t){.collector = collector,

                     .settings = config_to_json(collector_config(collector)),
                     .probed = json_object(),
                     .proved = json_object()};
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
    if (!perf)
        return;
    g_free(perf->program);
    g_free(perf->family);
    g_free(perf->pmu);
    json_decref(perf->settings);
    json_decref(perf->probed);
    json_decref(perf->proved);
    g_free(perf);
}

const char *perf_family(const perf_t *perf)
{
    return perf->family;
}
