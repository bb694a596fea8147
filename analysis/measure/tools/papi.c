#include "analysis/measure/tools/hardware.h"

#include "analysis/core/ini.h"
#include "analysis/metrics/counters.h"
#include "analysis/probe/counters.h"

/* The quantities that [papi] has a key for. */
#define PAPI_QUANTITIES                                                                            \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_TIME | COUNT_BIT(COUNT_MEM_OPS) |                   \
     COUNT_BIT(COUNT_BRANCH_MISSES) | COUNTS_OF_L1 | COUNTS_OF_L2 |                                \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS))

typedef struct {
    collector_t *collector;
    papi_t *papi;
    GStrv names[COUNT_HARDWARE_KINDS]; /* as [papi] lists them; NULL where not wanted */
    json_t *outputs[ROUTINES];         /* NULL where it was not run */
} trial_t;

static bool list_events(trial_t *trial, count_set_t wanted, GError **error)
{
    static pattern_t event_name = {.source = "^[A-Za-z0-9_:.=/+@-]*$"};
    size_t count = 0;
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (!(wanted & PAPI_QUANTITIES & COUNT_BIT(kind)))
            continue;
        const char *const text = config_text(trial->collector->config, "papi", count_names[kind]);
        trial->names[kind] = arena_split(trial->collector->arena, text, ",; \t");
        EACH (const char, name, trial->names[kind]) {
            if (!pattern_matches(&event_name, name))
                return fail_input(error,
                                  "[papi] %s: \"%s\" is not an event's name; list names such as "
                                  "PAPI_TOT_CYC, with spaces between them",
                                  count_names[kind], name);
            if (++count > COUNTER_LIMIT)
                return fail_input(error, "[papi] lists more than %d events; remove some",
                                  COUNTER_LIMIT);
        }
    }
    return true;
}

/* Every event has the first routine. Those that counted there go on to the others they need. */
static char *events_for(const trial_t *trial, routine_t routine)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        const bool is_needed = routine != ROUTINE_SINGLES && proof_uses(kind, routine);
        EACH (char, name, trial->names[kind]) {
            const bool is_tried =
                routine == ROUTINE_DOUBLES ||
                (is_needed && !isnan(rounds_event(trial->outputs[ROUTINE_DOUBLES], name)));
            if (is_tried && !texts_contain(chosen, name))
                g_ptr_array_add(chosen, name);
        }
    }
    return texts_join(chosen, ",", ",");
}

/* A PAPI that crashes on this CPU costs only its own route. */
static bool run_routine(trial_t *trial, routine_t routine, GError **error)
{
    collector_t *const collector = trial->collector;
    g_autofree char *list = events_for(trial, routine);
    if (!*list)
        return true;
    const subject_t subject = proof_subject(collector, routine);
    g_auto(launch_t) launch = launch_of(collector, &subject, 0, ARGS("--events", list));
    launch.process.may_fail = true;
    launch_pin(&launch);
    if (!launch_run(&launch, error))
        return false;
    trial->outputs[routine] = json_keep(collector->arena, rounds_parse(launch.result.out, NULL));
    if (!trial->outputs[routine])
        trial->papi->problem = trial->papi->absence =
            collector_format(collector, "a trial run failed (%.200s). Fix: `make clean all`",
                             *launch.result.err ? g_strstrip(launch.result.err) : "no message");
    return true;
}

static void choose_event(const trial_t *trial, count_kind_t kind)
{
    EACH (const char, name, trial->names[kind]) {
        double counts[ROUTINES];
        bool has_counted = false; /* some hypervisors offer counters that always read 0 */
        for (routine_t routine = 0; routine < ROUTINES; routine++) {
            const json_t *const output = trial->outputs[routine];
            counts[routine] = output ? rounds_event(output, name) : NAN;
            has_counted |= counts[routine] > 0.0;
        }
        if (has_counted && proofs_try(&trial->papi->proofs, kind, name, counts)) {
            trial->papi->event[kind] = name;
            return;
        }
    }
}

/* Why a kind had no event to put to the proof. */
static const char *explain_absence(const trial_t *trial, count_kind_t kind)
{
    const char *const event = trial->names[kind][0];
    if (!event)
        return collector_format(trial->collector, "[papi] %s lists no event", count_names[kind]);
    const char *const problem = rounds_problem(trial->outputs[ROUTINE_DOUBLES], event);
    if (g_str_equal(problem, COUNTERS_NO_PAPI))
        return "it was not installed when this was built. Fix: `make setup all`";
    return collector_format(
        trial->collector,
        "%s does not count here (%s). Fix: use a machine that exposes its counters, with "
        "kernel.perf_event_paranoid at 2 or less; if perf counts there, install a newer PAPI or "
        "name this CPU's own event in [papi] %s",
        event, *problem ? problem : "it reads 0", count_names[kind]);
}

const papi_t *papi_probe(collector_t *collector, count_set_t wanted, GError **error)
{
    papi_t *const papi = ARENA_MAKE(collector->arena, papi_t, .proofs.collector = collector);
    trial_t trial = {.collector = collector, .papi = papi};
    if (!list_events(&trial, wanted, error))
        return NULL;
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        if (!run_routine(&trial, routine, error))
            return NULL;
        if (papi->problem)
            return papi;
    }
    /* Backwards, so that a cache's misses come before its accesses. */
    for (count_kind_t kind = COUNT_HARDWARE_KINDS; kind-- > 0;) {
        choose_event(&trial, kind);
        if (trial.names[kind] && !papi->proofs.verdict[kind])
            papi->absence = explain_absence(&trial, kind);
    }
    GString *const problem = arena_string(collector->arena);
    proofs_list_failures(&papi->proofs, wanted, problem);
    if (papi->absence)
        list_append(problem, "; ", "%s", papi->absence);
    papi->problem = problem->len ? problem->str : NULL;
    return papi;
}

void papi_doctor(const doctor_t *doctor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(collector_t) collector =
        collector_new(&(collector_options_t){.config = doctor->config}, &error);
    const papi_t *const papi = collector ? papi_probe(collector, PAPI_QUANTITIES, &error) : NULL;
    if (!papi) {
        doctor_say(doctor, "PAPI", false, "%s", error->message);
        return;
    }
    proofs_doctor(&papi->proofs, doctor, "PAPI");
    if (papi->absence)
        doctor_say(doctor, "PAPI", false, "%s. Until then, perf or valgrind counts instead",
                   papi->absence);
}
