/* The one chooser among PAPI, perf, the tracer and callgrind. */
#include <math.h>
#include <string.h>

#include "analysis/core/machine.h"
#include "analysis/measure/measure.h"
#include "analysis/measure/tools/hardware.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/measure/tools/valgrind.h"
#include "analysis/metrics/rounds.h"

#define NEEDS_OPCODES                                                                              \
    (COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_UNCOND_BRANCHES) |                                \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_VECTOR_FLOPS))
#define NEEDS_CACHE                                                                                \
    (COUNT_BIT(COUNT_MEM_OPS) | COUNTS_OF_L1 | COUNTS_OF_L2 | COUNT_BIT(COUNT_LL_MISSES) |         \
     COUNT_BIT(COUNT_LL_WRITE_BACKS))

/* With opcodes, a `rep` counts once in these, as it does in hardware. */
#define GAINS_FROM_OPCODES (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_MEM_OPS))

typedef struct {
    const task_t *task;
    collector_t *collector;
    const counting_t *counting;
    count_set_t left; /* wanted, and with no route so far */
    count_set_t taken[ROUTE_NONE + 1];

    /* What the jobs of each route work with. */
    papi_events_t papi;
    perf_t *perf;
    callgrind_job_t models;
} choice_t;

/* What makes a subject mark its region for a tool outside it; or NULL. */
static const char *const *region_options(const subject_t *subject)
{
    static const char *const region[] = {"--region", NULL};
    return subject->kind == SUBJECT_COMPANION ? region : NULL;
}

static bool route_is(const choice_t *choice, const char *setting)
{
    return strcmp(config_text(collector_config(choice->collector), "counters", "route"), setting) ==
           0;
}

static void note_problem(const choice_t *choice, route_t route, const char *problem)
{
    json_object_set_new(collector_measured(choice->collector, "problems"), route_names[route],
                        json_text(problem));
}

/* Misses from one route over accesses from another would not be a rate of anything. */
static void take(choice_t *choice, route_t route, count_set_t offered)
{
    const count_set_t pairs[] = {COUNTS_OF_L1, COUNTS_OF_L2};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        if (choice->left & pairs[i] & ~offered)
            offered &= ~pairs[i];
    }
    choice->taken[route] = choice->left & offered;
    choice->left &= ~offered;
}

/* A tool that is not there only passes the counts on; any other failure ends the study. */
static bool pass_over(const choice_t *choice, route_t route, const GError *cause, GError **error)
{
    if (error_is(cause, PLAB_ERROR_UNAVAILABLE)) {
        note_problem(choice, route, cause->message);
        return true;
    }
    g_propagate_error(error, g_error_copy(cause));
    return false;
}

/* Two kinds may share an event, which is then counted once. */
static char *papi_event_list(const papi_events_t *papi, count_set_t kinds)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (kinds & COUNT_BIT(kind) &&
            !g_ptr_array_find_with_equal_func(events, papi->event[kind], g_str_equal, NULL))
            g_ptr_array_add(events, (void *)papi->event[kind]);
    }
    g_ptr_array_add(events, NULL);
    return g_strjoinv(",", (char **)events->pdata);
}

static bool count_by_papi(const task_t *task G_GNUC_UNUSED, const subject_t *subject, void *context,
                          GError **error)
{
    const choice_t *const choice = context;
    const papi_events_t *const papi = &choice->papi;
    g_autofree char *list = papi_event_list(papi, choice->taken[ROUTE_PAPI]);
    g_auto(launch_t) launch = launch_of(choice->collector, subject, subject->work.counted,
                                        ARGS("--rounds=3", "--seconds=0.1", "--events", list));
    launch.process.pin = true;
    launch.process.cpu = machine_timing_cpu();
    g_auto(process_result_t) result = {0};
    if (!collector_run(choice->collector, &launch.process, &result, error))
        return false;
    g_autoptr(json_t) output = launch_output(subject, result.out, error);
    if (!output)
        return false;
    json_t *const events = json_member(
        subject_part(choice->collector, subject, "papi", output, launch.units), "events");
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (choice->taken[ROUTE_PAPI] & COUNT_BIT(kind))
            json_object_set_new(events, count_names[kind], json_text(papi->event[kind]));
    }
    return true;
}

static bool try_papi(choice_t *choice, GError **error)
{
    if (choice->task->subjects->kind != SUBJECT_COMPANION)
        return true;
    if (!route_is(choice, "auto")) {
        note_problem(choice, ROUTE_PAPI, "[counters] route is not auto");
        return true;
    }
    g_auto(papi_events_t) papi = {0};
    if (!papi_probe(choice->collector, choice->left, &papi, error))
        return false;
    count_set_t offered = 0;
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++)
        offered |= papi.event[kind] ? COUNT_BIT(kind) : 0;
    take(choice, ROUTE_PAPI, offered);
    if (choice->left && papi.problem)
        note_problem(choice, ROUTE_PAPI, papi.problem);
    choice->papi = papi;
    return !choice->taken[ROUTE_PAPI] ||
           task_each(choice->task, JOB_ALONE, count_by_papi, choice, error);
}

static bool count_by_perf(const task_t *task G_GNUC_UNUSED, const subject_t *subject, void *context,
                          GError **error)
{
    const choice_t *const choice = context;
    collector_progress(choice->collector, "reading counters: %s", subject->name);
    g_auto(launch_t) launch =
        launch_of(choice->collector, subject, subject->work.counted, region_options(subject));
    const bool is_command = subject->kind == SUBJECT_COMMAND;
    const perf_job_t job = {
        .name = subject->name,
        .process = launch.process,
        /* Cycles over the task clock of the same run give the clock rate. */
        .wanted = choice->taken[ROUTE_PERF] |
                  (choice->taken[ROUTE_PERF] & COUNTS_OF_TIME ? COUNTS_OF_TIME : 0),
        .proof = is_command ? NULL : "\"region\"",
        .whole_program = is_command,
        .has_region = subject->has_region,
    };
    g_autofree char *out = NULL;
    if (!perf_count(choice->perf, &job, &out, error))
        return false;
    g_autoptr(json_t) output = launch_output(subject, out, error);
    return output && subject_part(choice->collector, subject, "perf", output, launch.units);
}

static bool try_perf(choice_t *choice, GError **error)
{
    if (!choice->left)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(perf_t) perf = perf_open(choice->collector, &cause);
    if (!perf)
        return pass_over(choice, ROUTE_PERF, cause, error);
    count_set_t offered = 0;
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        if (choice->left & COUNT_BIT(kind) && perf_can_count(perf, COUNT_BIT(kind)))
            offered |= COUNT_BIT(kind);
    }
    take(choice, ROUTE_PERF, offered);
    if (choice->left) {
        g_autofree char *lack = perf_lack(perf, choice->left);
        note_problem(choice, ROUTE_PERF, lack);
    }
    choice->perf = perf;
    return !choice->taken[ROUTE_PERF] ||
           task_each(choice->task, JOB_ALONE, count_by_perf, choice, error);
}

static bool is_of_region(const counting_t *counting, const subject_t *subject)
{
    return (subject->kind != SUBJECT_COMMAND || subject->has_region) && !counting->is_whole;
}

static bool count_by_tracer(const task_t *task, const subject_t *subject,
                            void *context G_GNUC_UNUSED, GError **error)
{
    collector_progress(task->collector, "counting instructions: %s", subject->name);
    g_auto(launch_t) launch =
        launch_of(task->collector, subject, subject->work.simulated, region_options(subject));
    g_auto(process_result_t) result = {0};
    double instructions = NAN;
    if (!tracer_count(task->collector, &launch.process,
                      is_of_region(&task->step->counting, subject), &instructions, &result, error))
        return false;
    g_autoptr(json_t) output = launch_output(subject, result.out, error);
    if (output)
        json_object_set_new(subject_part(task->collector, subject, "tracer", output, launch.units),
                            "instructions", json_measure(instructions));
    return output != NULL;
}

static callgrind_job_t models_for(const config_t *config, const counting_t *counting)
{
    const count_set_t wanted = counting->wanted;
    return (callgrind_job_t){
        .opcodes = wanted & NEEDS_OPCODES ||
                   (wanted & GAINS_FROM_OPCODES && process_require("objdump", NULL)),
        .cache = wanted & NEEDS_CACHE,
        .write_backs = wanted & COUNT_BIT(COUNT_LL_WRITE_BACKS),
        .branch = wanted & (COUNT_BIT(COUNT_BRANCH_MISSES) | COUNT_BIT(COUNT_PREDICTIONS)),
        .d1 = counting->d1,
        /* The model has two levels, so its last one plays L2 where that is wanted. */
        .ll = counting->ll.bytes ? counting->ll
                                 : cache_geometry(config, wanted & COUNTS_OF_L2 ? "l2" : "ll"),
    };
}

static json_t *terms_of(const callgrind_job_t *models)
{
    g_autofree char *cache =
        g_strdup_printf("%zu %zu %zu %zu %d", models->d1.bytes, models->d1.ways, models->ll.bytes,
                        models->ll.ways, models->write_backs);
    return json_pack("{s:o*, s:o*, s:s*}", "opcodes", models->opcodes ? json_true() : NULL,
                     "branch", models->branch ? json_true() : NULL, "cache",
                     models->cache ? cache : NULL);
}

/* An earlier run of this command's studies serves if it had at least the same models. */
static bool recall(collector_t *collector, const subject_t *subject, const char *key, json_t *terms)
{
    const json_t *const earlier = subject_remembered(collector, key);
    const char *name;
    json_t *term;
    json_object_foreach (terms, name, term) {
        if (!json_equal(term, json_object_get(earlier, name)))
            return false;
    }
    return earlier && subject_recall(collector, subject, "callgrind", key,
                                     ARGS(".callgrind",
                                          json_object_get(earlier, "opcodes") ? ".objdump" : NULL));
}

/* valgrind starts it in a third of the time, and its loops are the same code: see companions.mk. */
static void prefer_static_twin(const subject_t *subject, launch_t *launch)
{
    char **const program = (char **)launch->argv->pdata;
    g_autofree char *twin = g_strconcat(*program, "-static", NULL);
    if (subject->kind == SUBJECT_COMPANION && g_file_test(twin, G_FILE_TEST_IS_EXECUTABLE)) {
        g_free(*program);
        *program = g_steal_pointer(&twin);
    }
}

static bool count_by_callgrind(const task_t *task, const subject_t *subject, void *context,
                               GError **error)
{
    collector_t *const collector = task->collector;
    callgrind_job_t job = ((const choice_t *)context)->models;
    g_autoptr(json_t) terms = terms_of(&job);
    g_auto(launch_t) launch =
        launch_of(collector, subject, subject->work.simulated, region_options(subject));
    prefer_static_twin(subject, &launch);
    g_autofree char *key = launch_key(&launch);
    g_autoptr(arena_t) arena = arena_new();
    {
        COLLECTOR_LOCKED(collector);
        job.sampled = sampler_recording(arena, collector, subject->name);
    }
    if (!job.sampled && recall(collector, subject, key, terms))
        return true;

    collector_progress(collector, "counting under callgrind: %s", subject->name);
    job.name = subject->name;
    job.process = launch.process;
    job.scope = is_of_region(&task->step->counting, subject) ? CALLGRIND_REGION : CALLGRIND_WHOLE;
    g_auto(process_result_t) result = {0};
    const bool is_counted = callgrind_run(collector, &job, &result, error);
    subject_note_run(collector, subject, "callgrind", &result);
    g_autoptr(json_t) output = is_counted ? launch_output(subject, result.out, error) : NULL;
    if (!output)
        return false;
    subject_part(collector, subject, "callgrind", output, launch.units);
    subject_remember(collector, subject, "callgrind", key, terms);
    return true;
}

static bool try_valgrind(choice_t *choice, GError **error)
{
    counting_t asked = *choice->counting;
    const count_set_t askable = asked.is_quick ? COUNT_BIT(COUNT_INSTRUCTIONS) : ~COUNTS_OF_TIME;
    const bool is_needed = choice->left & askable;
    const bool is_check = asked.is_cross_checked && !route_is(choice, "perf");
    if (!is_needed && !is_check)
        return true;
    if (asked.is_quick && tracer_require(NULL)) {
        take(choice, ROUTE_TRACER, askable);
        return task_each(choice->task, JOB_SLOWED, count_by_tracer, NULL, error);
    }
    if (!is_check && !asked.is_one_route)
        asked.wanted = choice->left & askable;
    g_autoptr(GError) cause = NULL;
    choice->models = models_for(collector_config(choice->collector), &asked);
    if (!collector_require(choice->collector, "valgrind", &cause) ||
        !task_each(choice->task, JOB_SLOWED, count_by_callgrind, choice, &cause))
        return pass_over(choice, ROUTE_CALLGRIND, cause, error);
    if (is_needed && asked.is_one_route) {
        choice->left = asked.wanted;
        choice->taken[ROUTE_PAPI] = choice->taken[ROUTE_PERF] = 0;
    }
    take(choice, ROUTE_CALLGRIND, askable);
    return true;
}

/* A tool's part has the name of its route. What a tool failed to count for this subject has none.
 */
static void record_routes(const choice_t *choice, const subject_t *subject)
{
    json_t *const entry = subject_entry(choice->collector, subject);
    for (route_t route = 0; route <= ROUTE_NONE; route++) {
        const bool is_given = route >= ROUTE_CLOCK || json_object_get(entry, route_names[route]);
        for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
            if (choice->taken[route] & COUNT_BIT(kind))
                json_object_set_new(json_member(entry, "routes"), count_names[kind],
                                    json_string(route_names[is_given ? route : ROUTE_NONE]));
        }
    }
}

static bool refuse_without_route(const choice_t *choice, GError **error)
{
    const json_t *const problems = collector_measured(choice->collector, "problems");
    const char *const no_callgrind = json_get_text(problems, route_names[ROUTE_CALLGRIND]);
    if (choice->counting->is_simulated)
        return fail_unavailable(error, "%s", no_callgrind);
    return fail_unavailable(error, "%s. Hardware counters would do instead, but: %s", no_callgrind,
                            json_get_text(problems, route_names[ROUTE_PERF]));
}

bool measure_counts(const task_t *task, GError **error)
{
    const counting_t *const counting = &task->step->counting;
    choice_t choice = {task, task->collector, counting, .left = counting->wanted};
    if (!counting->is_simulated && !(try_papi(&choice, error) && try_perf(&choice, error)))
        return false;
    if (!counting->is_hardware && !try_valgrind(&choice, error))
        return false;
    if (counting->is_required && choice.left == counting->wanted)
        return refuse_without_route(&choice, error);
    /* A command is timed as a whole, which says nothing of the cycles in its region. */
    if (!task->subjects->has_region)
        take(&choice, ROUTE_CLOCK, COUNT_BIT(COUNT_CYCLES));
    take(&choice, ROUTE_NONE, choice.left);
    for (size_t i = 0; i < task->count; i++)
        record_routes(&choice, &task->subjects[i]);
    return true;
}
