/* Which perf works, which family the CPU is of, which events count, and which count right. */
#include "analysis/measure/tools/hardware.h"

#include <glob.h>

#include "analysis/core/ini.h"

#define FAMILY_PREFIX "events."
#define GENERIC_FAMILY "generic"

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
    perf->program =
        arena_take(perf->collector->arena,
                   strchr(name, '/') ? g_canonicalize_filename(name, NULL) : g_strdup(name));
}

static int compare_newest_first(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)b, *(const char *const *)a);
}

/* Ubuntu's wrapper wants the running kernel's own perf, but another kernel's counts as well. */
static bool use_other_binary(perf_t *perf)
{
    const char *const pattern = config_text(perf->collector->config, "counters", "other_perfs");
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_newest_first);
    bool is_found = false;
    for (size_t i = 0; i < found.gl_pathc && !is_found; i++) {
        const process_t version = {.argv = ARGS(found.gl_pathv[i], "--version"), .timeout_s = 60};
        is_found = process_run(&version, NULL, NULL);
        if (is_found)
            use_program(perf, found.gl_pathv[i]);
    }
    globfree(&found);
    return is_found;
}

/* It works if it can count task-clock under control. */
static bool try_program(perf_t *perf, bool may_change, GError **error)
{
    g_auto(process_result_t) result = {0};
    double count = NAN;
    if (!perf_probe(perf, "task-clock", true, &count, &result, error))
        return false;
    if (isnan(count) && may_change && is_empty_wrapper(&result) && use_other_binary(perf))
        return try_program(perf, false, error);
    return !isnan(count) || explain_refusal(&result, error);
}

static bool find_program(perf_t *perf, GError **error)
{
    const char *const name = config_text(perf->collector->config, "counters", "perf");
    use_program(perf, name);
    if ((*name && process_require(name, NULL)) ||
        (g_str_equal(name, "perf") && use_other_binary(perf)))
        return try_program(perf, true, error);
    return fail_unavailable(error,
                            "there is no program `%s`. Fix: install perf (linux-perf on Debian, "
                            "linux-tools-generic on Ubuntu), or set [counters] perf to its path",
                            name);
}

/* The events that stand for a quantity */

/* NAN if it does not count. */
static double count_over_true(perf_t *perf, const char *event)
{
    if (!json_at(perf->readings, event)) {
        g_auto(process_result_t) result = {0};
        double count = NAN;
        perf_probe(perf, event, false, &count, &result, NULL);
        json_set_number(perf->readings, event, count);
    }
    return json_get_number(perf->readings, event);
}

/* "a + 2*b - c?" as [{event, weight, optional}]; NULL if it is not such a sum. */
static json_t *parse_sum(arena_t *arena, const char *sum)
{
    json_t *const terms = json_keep(arena, json_array());
    GStrv words = arena_split(arena, sum, " \t");
    const guint count = g_strv_length(words);
    for (guint i = 0; i < count; i += 2) {
        char *const star = strchr(words[i], '*');
        char *const event = star ? star + 1 : words[i];
        const bool is_optional = g_str_has_suffix(event, "?");
        double weight = 1.0;
        g_strdelimit(words[i], "*", '\0');
        if ((star && !number_parse(words[i], &weight)) || count % 2 == 0 ||
            !g_ascii_isalpha(*event) || (i > 0 && !IS_ONE_OF(words[i - 1], "+", "-")))
            return NULL;
        event[strlen(event) - is_optional] = '\0';
        json_array_append_new(terms, json_pack("{s:s, s:f, s:b}", "event", event, "weight",
                                               i > 0 && *words[i - 1] == '-' ? -weight : weight,
                                               "optional", is_optional));
    }
    return terms;
}

static bool check_sums(const perf_t *perf, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    for (members_t group = {.object = perf->settings}; members_next(&group);) {
        for (members_t sum = {.object = group.value}; members_next(&sum);) {
            if (g_str_has_prefix(group.key, FAMILY_PREFIX) &&
                !parse_sum(arena, json_as_text(sum.value)))
                return fail_input(error,
                                  "[%s] %s is not a sum of events; write it as `a + 2*b - c`, with "
                                  "spaces around each sign",
                                  group.key, sum.key);
        }
    }
    return true;
}

/* For an event that perf does not know, the newer name from [counters] renamed, if it has one. */
static const char *follow_rename(perf_t *perf, const char *event)
{
    arena_t *const arena = perf->collector->arena;
    const char *const renamed = config_text(perf->collector->config, "counters", "renamed");
    EACH (const char, pair, arena_split(arena, renamed, " \t")) {
        const size_t length = strcspn(pair, ">");
        if (pair[length] && strncmp(event, pair, length) == 0 &&
            isnan(count_over_true(perf, event)))
            return arena_format(arena, "%s%s", pair + length + 1, event + length);
    }
    return event;
}

/*
 * The terms of `sum` that count, or NULL if one that is needed does not. A hypervisor can let
 * events open and then keep them at zero, so zero is believed only where `true` may cause none.
 */
static json_t *counting_terms(perf_t *perf, const char *sum, bool may_be_zero)
{
    json_t *const counting = json_keep(perf->collector->arena, json_array());
    EACH (const json_t, term, parse_sum(perf->collector->arena, sum)) {
        const char *const event = follow_rename(perf, json_get_text(term, "event"));
        const double count = count_over_true(perf, event);
        if (count > 0.0 || (may_be_zero && count == 0.0))
            json_array_append_new(counting, json_pack("{s:s, s:O}", "event", event, "weight",
                                                      json_at(term, "weight")));
        else if (!json_get_flag(term, "optional"))
            return NULL;
    }
    return json_array_size(counting) ? counting : NULL;
}

/*
 * Each of Arm's clusters has a PMU, and on older kernels an event that names none goes to the first
 * and never counts on the others. Intel's two, cpu_core and cpu_atom, perf sorts out itself.
 */
static const char *find_pmu(const perf_t *perf)
{
    arena_t *const arena = perf->collector->arena;
    const char *const folder = perf_pmu_folder(perf);
    EACH (const char, name, arena_strv(arena, folder_list(folder, NULL))) {
        g_autofree char *cpus = text_read(arena_path(arena, folder, name, "cpus"), MIB, NULL);
        if (cpus && !g_str_has_prefix(name, "cpu") &&
            machine_list_has_cpu(cpus, machine_timing_cpu()))
            return name;
    }
    return NULL;
}

/* perf knows only the names that fit the CPU, so no table of CPU models has to be kept here. */
static const char *find_family(perf_t *perf)
{
    const char *const chosen = config_text(perf->collector->config, "counters", "family");
    if (!g_str_equal(chosen, "auto"))
        return chosen;
    /* With no PMU of its own and no instructions, as in a VM, no family is worth probing for. */
    if (!perf->pmu && !(count_over_true(perf, "instructions") > 0.0))
        return GENERIC_FAMILY;
    for (members_t group = {.object = perf->settings}; members_next(&group);) {
        if (g_str_has_prefix(group.key, FAMILY_PREFIX) &&
            counting_terms(perf, json_get_text(group.value, "signature"), false))
            return group.key + strlen(FAMILY_PREFIX);
    }
    return GENERIC_FAMILY;
}

/* The proof: each event alone over the known routines */

static double count_over_routine(perf_t *perf, const char *event, routine_t routine)
{
    collector_t *const collector = perf->collector;
    const char *const key = collector_format(collector, "%d %s", (int)routine, event);
    if (!json_at(perf->readings, key)) {
        const subject_t subject = proof_subject(collector, routine);
        g_auto(launch_t) launch = launch_of(collector, &subject, 0, ARGS("--region"));
        const char *const output = collector_scratch_path(collector, "perf-proof.csv");
        const perf_stat_t *const stat = perf_run(perf, &launch, ARGS(event), output, NULL);
        json_set_number(perf->readings, key, stat ? perf_whole_count(stat, event) : NAN);
    }
    return json_get_number(perf->readings, key);
}

/* A kind for which no event counts gets no verdict. */
static bool prove(perf_t *perf, count_kind_t kind)
{
    const char *const own = collector_format(perf->collector, FAMILY_PREFIX "%s", perf->family);
    const char *const key = count_names[kind];
    const char *const group =
        json_at(perf->settings, own, key) ? own : FAMILY_PREFIX GENERIC_FAMILY;
    const bool is_arithmetic =
        kind == COUNT_FP_INSTRUCTIONS || kind == COUNT_FLOPS || kind == COUNT_VECTOR_FLOPS;
    const json_t *const terms = perf->terms[kind] =
        counting_terms(perf, json_get_text(perf->settings, group, key), is_arithmetic);
    if (!terms)
        return false;
    double counts[ROUTINES] = {0};
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        EACH (const json_t, term, terms) {
            const char *const event = json_get_text(term, "event");
            counts[routine] +=
                json_get_number(term, "weight") *
                (proof_uses(kind, routine) ? count_over_routine(perf, event, routine) : NAN);
        }
    }
    const char *name = json_get_text(json_array_get(terms, 0), "event");
    if (json_array_size(terms) > 1)
        name =
            collector_format(perf->collector, "%s with %zu more", name, json_array_size(terms) - 1);
    return proofs_try(&perf->proofs, kind, name, counts);
}

static bool prove_basic(perf_t *perf, count_kind_t kind, GError **error)
{
    if (prove(perf, kind))
        return true;
    if (perf->proofs.verdict[kind])
        return fail_unavailable(error,
                                "this machine's counters cannot be trusted: %s. Fix: use real "
                                "hardware, or name the right event under [events.%s]",
                                perf->proofs.verdict[kind], perf->family);
    return fail_unavailable(error, "perf runs, but this machine has no hardware counters, as in "
                                   "most virtual machines and under WSL. Fix: use real hardware, "
                                   "or turn on the hypervisor's virtual PMU");
}

static bool start(perf_t *perf, count_set_t wanted, GError **error)
{
    if (!check_sums(perf, error) || !find_program(perf, error))
        return false;
    perf->pmu = find_pmu(perf);
    perf->family = find_family(perf);
    if (!prove_basic(perf, COUNT_INSTRUCTIONS, error) || !prove_basic(perf, COUNT_CYCLES, error) ||
        !collector_require(perf->collector, perf->program, error))
        return false;
    /* Cycles come with the task clock. A cache's accesses are held to its misses, so go backwards.
     */
    wanted |= (wanted & COUNTS_OF_TIME ? COUNTS_OF_TIME : 0) |
              (wanted & COUNT_BIT(COUNT_L1_ACCESSES) ? COUNTS_OF_L1 : 0) |
              (wanted & COUNT_BIT(COUNT_L2_ACCESSES) ? COUNTS_OF_L2 : 0);
    for (count_kind_t kind = COUNT_HARDWARE_KINDS - 1; kind > COUNT_CYCLES; kind--) {
        if (wanted & COUNT_BIT(kind))
            prove(perf, kind);
    }
    return true;
}

const perf_t *perf_open(collector_t *collector, count_set_t wanted, GError **error)
{
    const char *const route = config_text(collector->config, "counters", "route");
    if (g_str_equal(route, "callgrind"))
        return null_unavailable(
            error, "[counters] route is callgrind. Fix: set it to auto to use hardware counters");
    arena_t *const arena = collector->arena;
    perf_t *const perf = ARENA_MAKE(
        arena, perf_t, collector, .settings = json_keep(arena, config_to_json(collector->config)),
        .readings = json_keep(arena, json_object()), .proofs.collector = collector);
    g_autoptr(GError) cause = NULL;
    if (start(perf, wanted, &cause))
        return perf;
    if (g_str_equal(route, "perf") && error_is(cause, PLAB_ERROR_UNAVAILABLE))
        return null_machine(error, "[counters] route is perf, but %s", cause->message);
    return null_from(error, cause);
}

const char *perf_lack(const perf_t *perf, count_set_t kinds)
{
    g_autoptr(GString) text = g_string_new("this CPU has no usable event for the rest");
    proofs_list_failures(&perf->proofs, kinds, text);
    return collector_format(perf->collector, "%s; `plab doctor` says more", text->str);
}

void perf_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(collector_t) collector =
        collector_new(&(const collector_options_t){.config = doctor->config}, &error);
    const perf_t *const perf =
        collector ? perf_open(collector, COUNT_BIT(COUNT_HARDWARE_KINDS) - 1, &error) : NULL;
    if (!perf) {
        doctor_say(doctor, "perf", false, "%s%s", error->message,
                   error_is(error, PLAB_ERROR_UNAVAILABLE) ? ". Until then callgrind counts" : "");
        return;
    }
    const bool is_hybrid = folder_has(doctor->sysfs, "bus/event_source/devices/cpu_atom");
    doctor_say(doctor, "perf", true, "hardware counters work on CPU %u, with the %s events%s%s%s",
               machine_timing_cpu(), perf->family, perf->pmu ? " of " : "",
               perf->pmu ? perf->pmu : "",
               is_hybrid ? "; the CPU is hybrid, and runs stay on that one core" : "");
    proofs_doctor(&perf->proofs, doctor, "perf");
    g_autoptr(GString) missing = g_string_new(NULL);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!perf->proofs.verdict[kind])
            list_append(missing, ", ", "%s", count_names[kind]);
    }
    if (missing->len)
        doctor_say(doctor, "perf", false,
                   "no retired event is known here for %s, so callgrind counts or simulates "
                   "those. Fix, if the CPU has one: a newer perf, or name it under [events.*]",
                   missing->str);
}
