/* Which CPU family the counters belong to, which events count, and which of those count right. */
#include "analysis/measure/tools/perf_events.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/core/files.h"
#include "analysis/core/machine.h"
#include "common/number.h"
#include "common/text.h"

#define FAMILY_PREFIX "events."
#define GENERIC_FAMILY "generic"
enum { PROBE_TIMEOUT_S = 60 };

GPtrArray *perf_stat_argv(const perf_t *perf, const char *output)
{
    GPtrArray *const argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, ARGS(perf->program, "stat", "-x", ";", "-o", output));
    return argv;
}

/* Under $SYSFS_PATH if that is set, which is where perf then looks too. The caller owns it. */
static char *pmu_path(const char *pmu, const char *name)
{
    const char *const sysfs = g_getenv("SYSFS_PATH");
    return g_build_filename(sysfs ? sysfs : "/sys", "bus/event_source/devices", pmu, name, NULL);
}

static bool pmu_has(const char *pmu, const char *event)
{
    g_autofree char *name = g_build_filename("events", event, NULL);
    g_autofree char *path = pmu_path(pmu, name);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

void perf_add_event(const perf_t *perf, GPtrArray *argv, const char *event)
{
    args_add(argv, ARGS("-e"));
    if (perf->pmu && pmu_has(perf->pmu, event))
        g_ptr_array_add(argv, g_strdup_printf("%s/%s/u", perf->pmu, event));
    else
        g_ptr_array_add(argv, g_strconcat(event, g_str_has_suffix(event, "/") ? "u" : ":u", NULL));
}

bool perf_add_control(const perf_t *perf, GPtrArray *argv, GError **error)
{
    if (!folder_make(collector_scratch_path(perf->collector, PERF_FIFO_FOLDER), error))
        return false;
    for (const char *const *name = ARGS(PERF_CONTROL_FIFO, PERF_ACK_FIFO); *name; name++) {
        const char *const path = collector_scratch_path(perf->collector, "%s", *name);
        unlink(path);
        if (mkfifo(path, 0600) != 0)
            return fail_machine(error, "cannot make the FIFO %s: %s; set TMPDIR to a local folder",
                                path, g_strerror(errno));
    }
    /* Relative, because perf would cut a folder's name at a comma. */
    args_add(argv, ARGS("--control", "fifo:" PERF_CONTROL_FIFO "," PERF_ACK_FIFO));
    return true;
}

/* One event alone, over `true`: an unknown name would end a whole run. *count is NAN if none. */
static bool probe(const perf_t *perf, const char *event, bool with_control, double *count,
                  process_result_t *result, GError **error)
{
    const char *const output = collector_scratch_path(perf->collector, "perf-probe.csv");
    unlink(output);
    g_autoptr(GPtrArray) argv = perf_stat_argv(perf, output);
    perf_add_event(perf, argv, event);
    if (with_control && !perf_add_control(perf, argv, error))
        return false;
    args_add(argv, ARGS("--", "true"));
    g_ptr_array_add(argv, NULL);
    const process_t process = {
        .argv = (const char *const *)argv->pdata,
        .cwd = collector_scratch_path(perf->collector, "."),
        .timeout_s = PROBE_TIMEOUT_S,
        .pin = true,
        .cpu = machine_timing_cpu(),
        .may_fail = true,
    };
    if (!collector_run(perf->collector, &process, result, error))
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const perf_stat_t *const stat =
        result->exit_status == 0 ? perf_stat_read(arena, output, NULL) : NULL;
    *count = stat ? perf_whole_count(stat, event) : NAN;
    return true;
}

bool perf_try(const perf_t *perf, bool *works, process_result_t *result, GError **error)
{
    double count = NAN;
    const bool ran = probe(perf, "task-clock", true, &count, result, error);
    *works = !isnan(count);
    return ran;
}

static double probed_count(perf_t *perf, const char *event)
{
    if (!json_object_get(perf->probed, event)) {
        g_auto(process_result_t) result = {0};
        double count = NAN;
        probe(perf, event, false, &count, &result, NULL);
        json_object_set_new(perf->probed, event, json_measure(count));
    }
    return json_get_number(perf->probed, event);
}

/* "a + 2*b - c?" as [{event, weight, optional}]; NULL if it is not such a sum. */
static json_t *parse_sum(const char *sum)
{
    g_autoptr(json_t) terms = json_array();
    g_auto(GStrv) words = g_regex_split_simple("\\s+", sum, 0, 0);
    const guint count = *sum ? g_strv_length(words) : 0;
    for (guint i = 0; i < count; i += 2) {
        char *const star = strchr(words[i], '*');
        char *const event = star ? star + 1 : words[i];
        const bool is_optional = g_str_has_suffix(event, "?");
        double weight = 1.0;
        g_strdelimit(words[i], "*", '\0');
        if ((star && !number_parse(words[i], &weight)) || count % 2 == 0 ||
            !g_ascii_isalpha(*event) || (i > 0 && !g_strv_contains(ARGS("+", "-"), words[i - 1])))
            return NULL;
        event[strlen(event) - is_optional] = '\0';
        json_array_append_new(terms, json_pack("{s:s, s:f, s:b}", "event", event, "weight",
                                               i > 0 && *words[i - 1] == '-' ? -weight : weight,
                                               "optional", is_optional));
    }
    return g_steal_pointer(&terms);
}

/* Gives a term whose event perf does not know the newer name from [counters] renamed, if any. */
static void follow_rename(perf_t *perf, json_t *term)
{
    const char *const event = json_get_text(term, "event");
    g_auto(GStrv) pairs = g_strsplit_set(
        config_text(collector_config(perf->collector), "counters", "renamed"), " \t", -1);
    for (char **pair = pairs; *pair && isnan(probed_count(perf, event)); pair++) {
        g_auto(GStrv) names = g_strsplit(*pair, ">", 2);
        if (g_strv_length(names) < 2 || !g_str_has_prefix(event, names[0]))
            continue;
        g_autofree char *newer = g_strconcat(names[1], event + strlen(names[0]), NULL);
        json_object_set_new(term, "event", json_text(newer));
        return;
    }
}

/*
 * The terms of `sum` that count, or NULL if one that is needed does not. A hypervisor can let
 * events open and then keep them at zero, so zero is believed only where `true` may cause none.
 */
static json_t *counting_terms(perf_t *perf, const char *sum, bool may_be_zero)
{
    g_autoptr(json_t) terms = parse_sum(sum);
    g_autoptr(json_t) counting = json_array();
    for (size_t i = 0; i < json_array_size(terms); i++) {
        json_t *const term = json_array_get(terms, i);
        follow_rename(perf, term);
        const double count = probed_count(perf, json_get_text(term, "event"));
        if (count > 0.0 || (may_be_zero && count == 0.0))
            json_array_append(counting, term);
        else if (!json_is_true(json_object_get(term, "optional")))
            return NULL;
        json_object_del(term, "optional");
    }
    return json_array_size(counting) ? g_steal_pointer(&counting) : NULL;
}

/* [{event, weight}], or NULL if no event counts. They are not yet proved. The caller owns it. */
static json_t *perf_candidates(perf_t *perf, count_kind_t quantity)
{
    const char *const key = count_names[quantity];
    g_autofree char *own_name = g_strconcat(FAMILY_PREFIX, perf->family, NULL);
    const json_t *const own = json_object_get(perf->settings, own_name);
    const json_t *const generic = json_object_get(perf->settings, FAMILY_PREFIX GENERIC_FAMILY);
    const count_set_t arithmetic =
        COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_VECTOR_FLOPS);
    return counting_terms(perf, json_get_text(json_object_get(own, key) ? own : generic, key),
                          arithmetic & COUNT_BIT(quantity));
}

bool perf_check_sums(const perf_t *perf, GError **error)
{
    const char *group, *key;
    json_t *keys, *sum;
    json_object_foreach (perf->settings, group, keys) {
        if (!g_str_has_prefix(group, FAMILY_PREFIX))
            continue;
        json_object_foreach (keys, key, sum) {
            g_autoptr(json_t) terms = parse_sum(json_string_value(sum));
            if (!terms)
                return fail_input(error,
                                  "[%s] %s is not a sum of events; write it as `a + 2*b - c`, with "
                                  "spaces around each sign",
                                  group, key);
        }
    }
    return true;
}

/* perf knows only the names that fit the CPU, so no table of CPU models has to be kept here. */
static const char *detect_family(perf_t *perf)
{
    const char *group;
    json_t *keys;
    json_object_foreach (perf->settings, group, keys) {
        g_autoptr(json_t) terms =
            g_str_has_prefix(group, FAMILY_PREFIX)
                ? counting_terms(perf, json_get_text(keys, "signature"), false)
                : NULL;
        if (terms)
            return group + strlen(FAMILY_PREFIX);
    }
    return GENERIC_FAMILY;
}

/*
 * Each of Arm's clusters has a PMU, and on older kernels an event that names none goes to the first
 * and never counts on the others. Intel's two, cpu_core and cpu_atom, perf sorts out itself.
 */
static char *find_pmu(void)
{
    g_autofree char *folder = pmu_path("", NULL);
    g_auto(GStrv) names = folder_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = pmu_path(*name, "cpus");
        g_autofree char *cpus = text_read(path, MIB, NULL);
        if (cpus && !g_str_has_prefix(*name, "cpu") &&
            machine_list_has_cpu(cpus, machine_timing_cpu()))
            return g_strdup(*name);
    }
    return NULL;
}

/* With no PMU of its own and no instructions, as in a VM, no family is worth probing for. */
void perf_choose_family(perf_t *perf)
{
    const char *family = config_text(collector_config(perf->collector), "counters", "family");
    perf->pmu = arena_take(perf->arena, find_pmu());
    if (strcmp(family, "auto") == 0)
        family = perf->pmu || probed_count(perf, "instructions") > 0.0 ? detect_family(perf)
                                                                       : GENERIC_FAMILY;
    perf->family = family;
}

/* The proof: each event alone over the known routines */

static double count_routine(const perf_t *perf, const char *event, routine_t routine)
{
    g_autoptr(GPtrArray) argv = proof_argv(routine);
    args_add(argv, ARGS("--region"));
    g_ptr_array_add(argv, NULL);
    const perf_job_t job = {.process.argv = (const char *const *)argv->pdata,
                            .proof = "\"checksum\""};
    const char *const output = collector_scratch_path(perf->collector, "perf-proof.csv");
    unlink(output);
    g_autofree char *out = NULL;
    if (!perf_run(perf, &job, ARGS(event), output, &out, NULL))
        return NAN;
    g_autoptr(arena_t) arena = arena_new();
    const perf_stat_t *const stat = perf_stat_read(arena, output, NULL);
    return stat ? perf_whole_count(stat, event) : NAN;
}

static double remembered_count(perf_t *perf, const char *event, routine_t routine)
{
    g_autofree char *key = g_strdup_printf("%d %s", (int)routine, event);
    if (!json_object_get(perf->proved, key))
        json_object_set_new(perf->proved, key, json_measure(count_routine(perf, event, routine)));
    return json_get_number(perf->proved, key);
}

static readings_t read_terms(perf_t *perf, count_kind_t kind, const json_t *terms)
{
    readings_t readings = readings_unknown();
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (!proof_uses(kind, routine))
            continue;
        readings.count[routine] = 0.0;
        for (size_t i = 0; i < json_array_size(terms); i++) {
            const json_t *const term = json_array_get(terms, i);
            readings.count[routine] +=
                json_get_number(term, "weight") *
                remembered_count(perf, json_get_text(term, "event"), routine);
        }
    }
    return readings;
}

static proof_t prove(perf_t *perf, count_kind_t kind, const json_t *terms)
{
    const config_t *const config = collector_config(perf->collector);
    const readings_t readings = read_terms(perf, kind, terms);
    const count_kind_t partner = proof_partner(kind);
    g_autoptr(json_t) miss_terms = partner == COUNT_KINDS ? NULL : perf_terms(perf, partner);
    if (!miss_terms)
        return proof_of_event(config, kind, &readings);
    const readings_t misses = read_terms(perf, partner, miss_terms);
    return proof_of_rate(config, kind, &readings, &misses);
}

json_t *perf_terms(perf_t *perf, count_kind_t quantity)
{
    g_autoptr(json_t) terms = perf_candidates(perf, quantity);
    return terms && prove(perf, quantity, terms).passed ? g_steal_pointer(&terms) : NULL;
}

bool perf_can_count(perf_t *perf, count_set_t wanted)
{
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(wanted & COUNT_BIT(kind)))
            continue;
        g_autoptr(json_t) terms = perf_terms(perf, kind);
        if (!terms)
            return false;
    }
    return true;
}

char *perf_verdict(perf_t *perf, count_kind_t kind)
{
    g_autoptr(json_t) terms = perf_candidates(perf, kind);
    if (!terms)
        return NULL;
    const size_t others = json_array_size(terms) - 1;
    g_autofree char *more = g_strdup_printf(" with %zu more", others);
    return g_strdup_printf("%s: %s%s %s", count_names[kind],
                           json_get_text(json_array_get(terms, 0), "event"), others ? more : "",
                           prove(perf, kind, terms).text);
}

char *perf_lack(perf_t *perf, count_set_t kinds)
{
    GString *const text = g_string_new("this CPU has no usable event for the rest");
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(kinds & COUNT_BIT(kind)) || perf_can_count(perf, COUNT_BIT(kind)))
            continue;
        g_autofree char *verdict = perf_verdict(perf, kind);
        if (verdict)
            g_string_append_printf(text, "; %s", verdict);
    }
    g_string_append(text, "; `plab doctor` says more");
    return g_string_free(text, false);
}
