/* The one chooser among PAPI, perf, the tracer and callgrind. */
#include <string.h>

#include "analysis/core/machine.h"
#include "analysis/formats/rounds.h"
#include "analysis/measure/launch.h"
#include "analysis/measure/simulate.h"
#include "analysis/measure/tools/papi.h"
#include "analysis/measure/tools/tracer.h"

typedef struct {
    collector_t *collector;
    const subject_t *subjects;
    size_t count;
    const counting_t *counting;
    count_set_t left; /* wanted, and with no route so far */
    count_set_t taken[ROUTE_NONE + 1];
} choice_t;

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

static bool count_by_papi(const choice_t *choice, const subject_t *subject,
                          const papi_events_t *papi, GError **error)
{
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
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->subjects[i].kind != SUBJECT_COMPANION)
            return true;
    }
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
    for (size_t i = 0; i < choice->count && choice->taken[ROUTE_PAPI]; i++) {
        if (!count_by_papi(choice, &choice->subjects[i], &papi, error))
            return false;
    }
    return true;
}

static bool count_by_perf(const choice_t *choice, const subject_t *subject, perf_t *perf,
                          GError **error)
{
    collector_progress(choice->collector, "reading counters: %s", subject->name);
    g_auto(launch_t) launch = launch_of(choice->collector, subject, subject->work.counted,
                                        counted_region_options(subject));
    const bool is_command = subject->kind == SUBJECT_COMMAND;
    const perf_job_t job = {
        .name = subject->name,
        .argv = launch.process.argv,
        .env = subject->env,
        /* Cycles over the task clock of the same run give the clock rate. */
        .wanted = choice->taken[ROUTE_PERF] |
                  (choice->taken[ROUTE_PERF] & COUNTS_OF_TIME ? COUNTS_OF_TIME : 0),
        .proof = is_command ? NULL : "\"region\"",
        .whole_program = is_command,
        .has_region = subject->has_region,
        .cwd = subject->cwd,
        .input = subject->input,
        .timeout_s = subject->timeout_s,
        .launched = launch.process,
    };
    g_autofree char *out = NULL;
    if (!perf_count(perf, &job, &out, error))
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
    for (size_t i = 0; i < choice->count && choice->taken[ROUTE_PERF]; i++) {
        g_autoptr(GError) failure = NULL;
        if (count_by_perf(choice, &choice->subjects[i], perf, &failure))
            continue;
        if (!choice->counting->drops_failures || error_is(failure, PLAB_ERROR_INTERRUPTED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        subject_fail_counts(choice->collector, &choice->subjects[i], failure);
    }
    return true;
}

typedef struct {
    const choice_t *choice;
    const subject_t *subject;
    size_t units;
    double instructions;
    json_t *output;
    GError *failure;
} traced_t;

static bool trace_one(size_t index, void *context, GError **error)
{
    traced_t *const run = (traced_t *)context + index;
    const subject_t *const subject = run->subject;
    collector_t *const collector = run->choice->collector;
    collector_progress(collector, "counting instructions: %s", subject->name);
    g_auto(launch_t) launch =
        launch_of(collector, subject, subject->work.simulated, counted_region_options(subject));
    const bool is_region = (subject->kind != SUBJECT_COMMAND || subject->has_region) &&
                           !run->choice->counting->is_whole;
    g_auto(process_result_t) result = {0};
    run->units = launch.units;
    if (tracer_count(collector, &launch.process, is_region, &run->instructions, &result,
                     &run->failure))
        run->output = launch_output(subject, result.out, &run->failure);
    if (run->output ||
        (run->choice->counting->drops_failures && !error_is(run->failure, PLAB_ERROR_INTERRUPTED)))
        return true;
    g_propagate_error(error, g_error_copy(run->failure));
    return false;
}

static bool count_by_tracer(choice_t *choice, GError **error)
{
    g_autofree traced_t *runs = g_new0(traced_t, choice->count);
    for (size_t i = 0; i < choice->count; i++)
        runs[i] = (traced_t){choice, .subject = &choice->subjects[i]};
    const bool is_done = subjects_run(choice->subjects, choice->count, trace_one, runs, error);
    for (traced_t *run = runs; run < runs + choice->count; run++) {
        if (is_done && run->failure)
            subject_fail(choice->collector, run->subject->name, "counts", run->failure->message);
        else if (is_done)
            json_object_set_new(
                subject_part(choice->collector, run->subject, "tracer", run->output, run->units),
                "instructions", json_measure(run->instructions));
        json_decref(run->output);
        g_clear_error(&run->failure);
    }
    take(choice, ROUTE_TRACER, COUNT_BIT(COUNT_INSTRUCTIONS));
    return is_done;
}

static bool try_valgrind(choice_t *choice, GError **error)
{
    counting_t asked = *choice->counting;
    const count_set_t askable = asked.is_quick ? COUNT_BIT(COUNT_INSTRUCTIONS) : ~COUNTS_OF_TIME;
    const bool is_needed = choice->left & askable;
    const bool is_check = asked.is_cross_checked && !route_is(choice, "perf");
    if (!is_needed && !is_check)
        return true;
    if (asked.is_quick && tracer_require(NULL))
        return count_by_tracer(choice, error);
    if (!is_check && !asked.is_one_route)
        asked.wanted = choice->left & askable;
    g_autoptr(GError) cause = NULL;
    if (!simulate(choice->collector, choice->subjects, choice->count, &asked, &cause))
        return pass_over(choice, ROUTE_CALLGRIND, cause, error);
    if (is_needed && asked.is_one_route) {
        choice->left = asked.wanted;
        choice->taken[ROUTE_PAPI] = choice->taken[ROUTE_PERF] = 0;
    }
    take(choice, ROUTE_CALLGRIND, askable);
    return true;
}

static void record_routes(const choice_t *choice, const subject_t *subject)
{
    if (json_object_get(json_object_get(subject_entry(choice->collector, subject), "failures"),
                        "counts"))
        return;
    json_t *const routes = json_member(subject_entry(choice->collector, subject), "routes");
    for (route_t route = 0; route <= ROUTE_NONE; route++) {
        for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
            if (choice->taken[route] & COUNT_BIT(kind))
                json_object_set_new(routes, count_names[kind], json_string(route_names[route]));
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

bool measure_counts(collector_t *collector, const subject_t *subjects, size_t count,
                    const counting_t *counting, GError **error)
{
    choice_t choice = {.collector = collector,
                       .subjects = subjects,
                       .count = count,
                       .counting = counting,
                       .left = counting->wanted};
    if (!counting->is_simulated && !(try_papi(&choice, error) && try_perf(&choice, error)))
        return false;
    if (!counting->is_hardware && !try_valgrind(&choice, error))
        return false;
    if (counting->is_required && choice.left == counting->wanted)
        return refuse_without_route(&choice, error);
    /* A command is timed as a whole, which says nothing of the cycles in its region. */
    if (!subjects->has_region)
        take(&choice, ROUTE_CLOCK, COUNT_BIT(COUNT_CYCLES));
    take(&choice, ROUTE_NONE, choice.left);
    for (size_t i = 0; i < count; i++)
        record_routes(&choice, &subjects[i]);
    return true;
}
