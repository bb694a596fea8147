/* The one chooser among PAPI, perf, the tracer and callgrind. */
#include "analysis/measure/tools/hardware.h"
#include "analysis/measure/tools/sampler.h"
#include "analysis/measure/tools/tracer.h"
#include "analysis/measure/tools/valgrind.h"

#define NEEDS_OPCODES                                                                              \
    (COUNT_BIT(COUNT_BRANCHES) | COUNT_BIT(COUNT_UNCOND_BRANCHES) |                                \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_VECTOR_FLOPS))
#define NEEDS_CACHE                                                                                \
    (COUNT_BIT(COUNT_MEM_OPS) | COUNTS_OF_L1 | COUNTS_OF_L2 | COUNT_BIT(COUNT_LL_MISSES) |         \
     COUNT_BIT(COUNT_LL_WRITE_BACKS))

/* With opcodes, a `rep` counts once in these, as it does in hardware. */
#define GAINS_FROM_OPCODES (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_MEM_OPS))

typedef struct {
    task_t task;       /* whose context is this choice */
    const char *route; /* [counters] route */
    count_set_t left;  /* wanted, and with no route so far */
    count_set_t taken[ROUTE_NONE + 1];

    /* What the jobs of each route work with. */
    const papi_t *papi;
    const perf_t *perf;
    callgrind_models_t models;
} choice_t;

/* A companion marks its region for a tool outside it only when it is told to. */
static launch_t launch_for_tool(const task_t *task, const subject_t *subject, size_t units)
{
    return launch_of(task->collector, subject, units,
                     subject->kind == SUBJECT_COMPANION ? ARGS("--region") : NULL);
}

static void note_problem(const choice_t *choice, route_t route, const char *problem)
{
    json_set_text(collector_measured(choice->task.collector, "problems"), route_names[route],
                  problem);
}

/* A tool that is not there only passes the counts on; any other failure ends the study. */
static bool pass_over(const choice_t *choice, route_t route, const GError *cause, GError **error)
{
    if (!error_is(cause, PLAB_ERROR_UNAVAILABLE))
        return fail_from(error, cause);
    note_problem(choice, route, cause->message);
    return true;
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

/* Two kinds may share an event, which is then counted once. */
static bool count_by_papi(const task_t *task, const subject_t *subject, GError **error)
{
    const choice_t *const choice = task->context;
    g_autoptr(json_t) by_kind = json_object();
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++) {
        const char *const event = choice->papi->event[kind];
        if (!(choice->taken[ROUTE_PAPI] & COUNT_BIT(kind)))
            continue;
        json_set_text(by_kind, count_names[kind], event);
        if (!texts_contain(events, event))
            g_ptr_array_add(events, (void *)event);
    }
    g_autofree char *list = texts_join(events, ",", ",");
    g_auto(launch_t) launch = launch_of(task->collector, subject, subject->work.counted,
                                        ARGS("--rounds=3", "--seconds=0.1", "--events", list));
    launch_pin(&launch);
    json_t *const part = launch_run(&launch, error) ? launch_record(&launch, "papi", error) : NULL;
    return part && json_object_set(part, "events", by_kind) == 0;
}

static bool try_papi(choice_t *choice, GError **error)
{
    if (choice->task.subjects->kind != SUBJECT_COMPANION)
        return true;
    if (!g_str_equal(choice->route, "auto")) {
        note_problem(choice, ROUTE_PAPI, "[counters] route is not auto");
        return true;
    }
    choice->papi = papi_probe(choice->task.collector, choice->left, error);
    if (!choice->papi)
        return false;
    take(choice, ROUTE_PAPI, choice->papi->proofs.passed);
    if (choice->left && choice->papi->problem)
        note_problem(choice, ROUTE_PAPI, choice->papi->problem);
    return !choice->taken[ROUTE_PAPI] || task_each(&choice->task, JOB_ALONE, count_by_papi, error);
}

static bool count_by_perf(const task_t *task, const subject_t *subject, GError **error)
{
    const choice_t *const choice = task->context;
    collector_progress(task->collector, "reading counters: %s", subject->name);
    g_auto(launch_t) launch = launch_for_tool(task, subject, subject->work.counted);
    /* Cycles over the task clock of the same run give the clock rate. */
    const count_set_t taken = choice->taken[ROUTE_PERF];
    const count_set_t wanted = taken & COUNTS_OF_TIME ? taken | COUNTS_OF_TIME : taken;
    return perf_count(choice->perf, &launch, wanted, error) &&
           launch_record(&launch, "perf", error);
}

static bool try_perf(choice_t *choice, GError **error)
{
    if (!choice->left)
        return true;
    g_autoptr(GError) cause = NULL;
    choice->perf = perf_open(choice->task.collector, choice->left, &cause);
    if (!choice->perf)
        return pass_over(choice, ROUTE_PERF, cause, error);
    take(choice, ROUTE_PERF, choice->perf->proofs.passed);
    if (choice->left)
        note_problem(choice, ROUTE_PERF, perf_lack(choice->perf, choice->left));
    return !choice->taken[ROUTE_PERF] || task_each(&choice->task, JOB_ALONE, count_by_perf, error);
}

static bool count_by_tracer(const task_t *task, const subject_t *subject, GError **error)
{
    collector_progress(task->collector, "counting instructions: %s", subject->name);
    g_auto(launch_t) launch = launch_for_tool(task, subject, subject->work.simulated);
    launch.is_region &= !task->step->counting.is_whole;
    double instructions = NAN;
    json_t *const part = tracer_count(&launch, &instructions, error)
                             ? launch_record(&launch, "tracer", error)
                             : NULL;
    if (part)
        json_set_number(part, "instructions", instructions);
    return part != NULL;
}

static callgrind_models_t models_for(const config_t *config, const counting_t *counting,
                                     count_set_t wanted)
{
    return (callgrind_models_t){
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

/* An earlier run of this command's studies serves if it had at least the same models. */
static json_t *terms_of(const callgrind_models_t *models)
{
    g_autofree char *cache =
        g_strdup_printf("%zu %zu %zu %zu %d", models->d1.bytes, models->d1.ways, models->ll.bytes,
                        models->ll.ways, models->write_backs);
    return json_pack("{s:i, s:i, s:s*}", "opcodes", models->opcodes, "branch", models->branch,
                     "cache", models->cache ? cache : NULL);
}

static bool count_by_callgrind(const task_t *task, const subject_t *subject, GError **error)
{
    collector_t *const collector = task->collector;
    const callgrind_models_t *const models = &((const choice_t *)task->context)->models;
    g_auto(launch_t) launch = launch_for_tool(task, subject, subject->work.simulated);
    launch.is_region &= !task->step->counting.is_whole;
    /* valgrind starts it in a third of the time, and its loops are the same: see companions.mk. */
    const char *const twin = arena_format(launch.arena, "%s-static", launch.process.argv[0]);
    if (subject->kind == SUBJECT_COMPANION && g_file_test(twin, G_FILE_TEST_IS_EXECUTABLE))
        launch.process.argv = ARGS_JOINED(launch.arena, ARGS(twin), launch.process.argv + 1);

    const reusable_t reusable = {"callgrind", launch_key(&launch),
                                 json_keep(launch.arena, terms_of(models)),
                                 ARGS(".callgrind", models->opcodes ? ".objdump" : NULL)};
    const recording_t *const sampled = sampler_recording(launch.arena, collector, subject->name);
    if (!sampled && subject_recall(collector, subject, &reusable))
        return true;

    collector_progress(collector, "counting under callgrind: %s", subject->name);
    const bool is_counted = callgrind_run(&launch, models, sampled, error);
    launch_note_ending(&launch, "callgrind");
    if (!is_counted || !launch_record(&launch, "callgrind", error))
        return false;
    subject_remember(collector, subject, &reusable);
    return true;
}

static bool try_valgrind(choice_t *choice, GError **error)
{
    const task_t *const task = &choice->task;
    const counting_t *const asked = &task->step->counting;
    const count_set_t askable = asked->is_quick ? COUNT_BIT(COUNT_INSTRUCTIONS) : ~COUNTS_OF_TIME;
    const count_set_t needed = choice->left & askable;
    const bool is_check = asked->is_cross_checked && !g_str_equal(choice->route, "perf");
    if (!needed && !is_check)
        return true;
    if (asked->is_quick && tracer_require(NULL)) {
        take(choice, ROUTE_TRACER, askable);
        return task_each(task, JOB_SLOWED, count_by_tracer, error);
    }
    choice->models = models_for(task->collector->config, asked,
                                is_check || asked->is_one_route ? asked->wanted : needed);
    g_autoptr(GError) cause = NULL;
    if (!collector_require(task->collector, "valgrind", &cause) ||
        !task_each(task, JOB_SLOWED, count_by_callgrind, &cause))
        return pass_over(choice, ROUTE_CALLGRIND, cause, error);
    if (needed && asked->is_one_route) {
        choice->left = asked->wanted;
        choice->taken[ROUTE_PAPI] = choice->taken[ROUTE_PERF] = 0;
    }
    take(choice, ROUTE_CALLGRIND, askable);
    return true;
}

/* A tool's part has the name of its route. What a tool failed to count for the subject has none. */
static void record_routes(const choice_t *choice, const subject_t *subject)
{
    json_t *const entry = subject_entry(choice->task.collector, subject);
    for (route_t route = 0; route <= ROUTE_NONE; route++) {
        const bool is_given = route >= ROUTE_CLOCK || json_at(entry, route_names[route]);
        for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
            if (choice->taken[route] & COUNT_BIT(kind))
                json_set_text(json_member(entry, "routes"), count_names[kind],
                              route_names[is_given ? route : ROUTE_NONE]);
        }
    }
}

static bool refuse_without_route(const task_t *task, GError **error)
{
    const json_t *const problems = json_at(task->collector->measured, "problems");
    const char *const no_callgrind = json_get_text(problems, route_names[ROUTE_CALLGRIND]);
    if (task->step->counting.is_simulated)
        return fail_unavailable(error, "%s", no_callgrind);
    return fail_unavailable(error, "%s. Hardware counters would do instead, but: %s", no_callgrind,
                            json_get_text(problems, route_names[ROUTE_PERF]));
}

bool measure_counts(const task_t *task, GError **error)
{
    const counting_t *const counting = &task->step->counting;
    choice_t choice = {*task, config_text(task->collector->config, "counters", "route"),
                       .left = counting->wanted};
    choice.task.context = &choice;
    if (!counting->is_simulated && !(try_papi(&choice, error) && try_perf(&choice, error)))
        return false;
    if (!counting->is_hardware && !try_valgrind(&choice, error))
        return false;
    if (counting->is_required && choice.left == counting->wanted)
        return refuse_without_route(task, error);
    /* A command is timed as a whole, which says nothing of the cycles in its region. */
    if (!task->subjects->has_region)
        take(&choice, ROUTE_CLOCK, COUNT_BIT(COUNT_CYCLES));
    take(&choice, ROUTE_NONE, choice.left);
    for (size_t i = 0; i < task->count; i++)
        record_routes(&choice, &task->subjects[i]);
    return true;
}
