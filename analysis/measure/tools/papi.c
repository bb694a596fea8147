#include "analysis/measure/tools/hardware.h"

#include <math.h>
#include <string.h>

#include "analysis/core/ini.h"
#include "analysis/core/machine.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/metrics/rounds.h"
#include "analysis/probe/counters.h"

typedef struct {
    collector_t *collector;
    const config_t *config;
    count_set_t wanted;
    GStrv names[COUNT_HARDWARE_KINDS]; /* as [papi] lists them; NULL where not wanted */
    json_t *outputs[ROUTINES];         /* NULL where it was not run */
    papi_events_t *events;
    arena_t *arena; /* theirs */
} trial_t;

static bool list_events(trial_t *trial, GError **error)
{
    size_t count = 0;
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(trial->wanted & COUNT_BIT(kind)))
            continue;
        const char *const text = config_text(trial->config, "papi", count_names[kind]);
        trial->names[kind] =
            arena_keep(trial->arena, ini_split(text, ",; \t"), (GDestroyNotify)g_strfreev);
        for (char **name = trial->names[kind]; *name; name++) {
            if (!g_regex_match_simple("^[A-Za-z0-9_:.=/+@-]*$", *name, 0, 0))
                return fail_input(error,
                                  "[papi] %s: \"%s\" is not an event's name; list names such as "
                                  "PAPI_TOT_CYC, with spaces between them",
                                  count_names[kind], *name);
            if (++count > COUNTER_LIMIT)
                return fail_input(error, "[papi] lists more than %d events; remove some",
                                  COUNTER_LIMIT);
        }
    }
    return true;
}

/* Every event has the first routine. Those that counted there go on to the others that they need.
 */
static bool is_tried_on(const trial_t *trial, count_kind_t kind, const char *name,
                        routine_t routine)
{
    if (routine == ROUTINE_DOUBLES)
        return true;
    return routine != ROUTINE_SINGLES && proof_uses(kind, routine) &&
           !isnan(rounds_event(trial->outputs[ROUTINE_DOUBLES], name));
}

/* The caller owns it; "" if there are none. */
static char *events_for(const trial_t *trial, routine_t routine)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        for (char **name = trial->names[kind]; name && *name; name++) {
            if (is_tried_on(trial, kind, *name, routine) &&
                !g_ptr_array_find_with_equal_func(chosen, *name, g_str_equal, NULL))
                g_ptr_array_add(chosen, *name);
        }
    }
    return texts_join(chosen, ",", ",");
}

/* A PAPI that crashes on this CPU costs only its own route. */
static bool run_routine(trial_t *trial, routine_t routine, GError **error)
{
    g_autofree char *list = events_for(trial, routine);
    if (!*list)
        return true;
    g_autoptr(GPtrArray) argv = proof_argv(routine);
    args_add(argv, ARGS("--events", list));
    g_ptr_array_add(argv, NULL);
    const process_t process = {.argv = (const char *const *)argv->pdata,
                               .pin = true,
                               .cpu = machine_timing_cpu(),
                               .may_fail = true};
    g_auto(process_result_t) result = {0};
    if (!collector_run(trial->collector, &process, &result, error))
        return false;
    trial->outputs[routine] = json_keep(trial->arena, rounds_parse(result.out, NULL));
    if (!trial->outputs[routine])
        trial->events->problem =
            arena_format(trial->arena, "a trial run failed (%.200s). Fix: `make clean all`",
                         *result.err ? g_strstrip(result.err) : "no message");
    return true;
}

static readings_t readings_of(const trial_t *trial, const char *name)
{
    readings_t readings = readings_unknown();
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (trial->outputs[routine])
            readings.count[routine] = rounds_event(trial->outputs[routine], name);
    }
    return readings;
}

/* Some hypervisors offer counters that always read 0. */
static bool has_counted(const readings_t *readings)
{
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (readings->count[routine] > 0.0)
            return true;
    }
    return false;
}

static proof_t prove(const trial_t *trial, count_kind_t kind, const readings_t *readings)
{
    const count_kind_t partner = proof_partner(kind);
    if (partner == COUNT_KINDS || !trial->events->event[partner])
        return proof_of_event(trial->config, kind, readings);
    const readings_t misses = readings_of(trial, trial->events->event[partner]);
    return proof_of_rate(trial->config, kind, readings, &misses);
}

static void choose_event(const trial_t *trial, count_kind_t kind)
{
    papi_events_t *const events = trial->events;
    for (char **name = trial->names[kind]; name && *name && !events->event[kind]; name++) {
        const readings_t readings = readings_of(trial, *name);
        if (!has_counted(&readings))
            continue;
        const proof_t proof = prove(trial, kind, &readings);
        if (proof.passed)
            events->event[kind] = *name;
        else if (events->verdict[kind])
            continue;
        events->verdict[kind] =
            arena_format(trial->arena, "%s: %s %s", count_names[kind], *name, proof.text);
    }
}

/* Why a kind had no event to put to the proof. */
static const char *explain_absence(const trial_t *trial, count_kind_t kind)
{
    const char *const event = trial->names[kind][0];
    if (!event)
        return arena_format(trial->arena, "[papi] %s lists no event", count_names[kind]);
    const char *const problem = rounds_problem(trial->outputs[ROUTINE_DOUBLES], event);
    if (strcmp(problem, COUNTERS_NO_PAPI) == 0)
        return "it was not installed when this was built. Fix: `make setup all`";
    return arena_format(
        trial->arena,
        "%s does not count here (%s). Fix: use a machine that exposes its counters, with "
        "kernel.perf_event_paranoid at 2 or less; if perf counts there, install a newer PAPI or "
        "name this CPU's own event in [papi] %s",
        event, *problem ? problem : "it reads 0", count_names[kind]);
}

static void explain(const trial_t *trial)
{
    papi_events_t *const events = trial->events;
    GString *const problem = arena_string(trial->arena);
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!trial->names[kind] || events->event[kind])
            continue;
        if (events->verdict[kind])
            list_append(problem, "; ", "%s", events->verdict[kind]);
        else if (!events->absence)
            events->absence = explain_absence(trial, kind);
    }
    if (events->absence)
        list_append(problem, "; ", "%s", events->absence);
    events->problem = problem->len ? problem->str : NULL;
}

bool papi_probe(collector_t *collector, count_set_t wanted, papi_events_t *events, GError **error)
{
    events->arena = arena_new();
    trial_t trial = {.collector = collector,
                     .config = collector_config(collector),
                     .wanted = wanted & PAPI_QUANTITIES,
                     .events = events,
                     .arena = events->arena};
    if (!list_events(&trial, error))
        return false;
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (!run_routine(&trial, routine, error))
            return false;
        if (events->problem) {
            events->absence = events->problem;
            return true;
        }
    }
    /* A cache's accesses are chosen last, to suit its misses. */
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (proof_partner(kind) == COUNT_KINDS)
            choose_event(&trial, kind);
    }
    choose_event(&trial, COUNT_L1_ACCESSES);
    choose_event(&trial, COUNT_L2_ACCESSES);
    explain(&trial);
    return true;
}

void papi_events_clear(papi_events_t *events)
{
    arena_free(events->arena);
}

void papi_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = doctor->config}, &error);
    g_auto(papi_events_t) events = {0};
    if (!collector || !papi_probe(collector, PAPI_QUANTITIES, &events, &error)) {
        doctor_say(doctor, "PAPI", false, "%s", error->message);
        return;
    }
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (events.verdict[kind])
            doctor_say(doctor, "PAPI", events.event[kind] != NULL, "%s%s", events.verdict[kind],
                       events.event[kind] ? "" : ". So it is not used");
    }
    if (events.absence)
        doctor_say(doctor, "PAPI", false, "%s. Until then, perf or valgrind counts instead",
                   events.absence);
}
