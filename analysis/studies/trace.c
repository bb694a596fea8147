/* trace: the trainer's operations by self CPU time, and their timeline (S8). */
#include "analysis/measure/study.h"
#include "analysis/metrics/formulas.h"

enum {
    TRACED_SAMPLE_LIMIT = 2000,
    OPERATION_LIMIT = 16,
    DEPTH_LIMIT = 8,
    TIMELINE_EVENTS = 15,
};
static const char trace_name[] = "trace.json";

typedef struct {
    const char *name;
    double calls;
    double self_us;
    double total_us;
} operation_t;

static void plan(plan_t *plan)
{
    const char *const name = config_text(plan->config, "trace", "workload");
    const workload_t *const workload =
        plan_dataset(plan, name, config_size(plan->config, "workloads", name));
    subject_t subject = plan_trainer(
        plan, BUILD_O3, workload, ARGS("--trace", collector_raw_path(plan->collector, trace_name)));
    subject.work.timed = MIN(workload->samples, TRACED_SAMPLE_LIMIT);
    step_add(plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 1}), subject);
}

/* Events are in order of their start. One that starts before another ends is its child. */
static bool tally_events(arena_t *arena, GPtrArray *operations, const json_t *events,
                         GError **error)
{
    operation_t *open[DEPTH_LIMIT];
    double end_us[DEPTH_LIMIT];
    size_t depth = 0;
    EACH (const json_t, event, events) {
        const char *const name = json_get_text(event, "name");
        const double start_us = json_get_number(event, "ts");
        const double cpu_us = json_get_number(event, "tdur");
        while (depth > 0 && start_us >= end_us[depth - 1])
            depth--;
        if (!FIND_BY(operations, operation_t, name, name))
            g_ptr_array_add(operations, ARENA_MAKE(arena, operation_t, .name = name));
        if (operations->len > OPERATION_LIMIT || depth == DEPTH_LIMIT || !(cpu_us >= 0.0))
            return fail_input(error, "%s: event %u is not the trainer's", trace_name,
                              event_index + 1);
        operation_t *const operation = FIND_BY(operations, operation_t, name, name);
        operation->calls++;
        operation->self_us += cpu_us;
        operation->total_us += cpu_us;
        if (depth > 0)
            open[depth - 1]->self_us -= cpu_us;
        open[depth] = operation;
        end_us[depth++] = start_us + json_get_number(event, "dur");
    }
    return operations->len > 0 || fail_input(error, "%s has no events", trace_name);
}

/* Gives the self time of all. */
static double show_operations(section_t *section, const GPtrArray *operations, const char *dataset)
{
    double all_us = 0.0;
    EACH (const operation_t, at, operations)
        all_us += at->self_us;
    table_t *const table = section_add_table(section, "trace");
    EACH (const operation_t, at, operations)
        TABLE_ROW(table, SOURCE_TIMED, PUT("operation", at->name), PUT("dataset", dataset),
                  PUT("self_cpu_pct", percent(at->self_us, all_us)),
                  PUT("self_cpu_s", at->self_us / 1e6), PUT("total_cpu_s", at->total_us / 1e6),
                  PUT("calls", at->calls), PUT("cpu_per_call_s", at->total_us / 1e6 / at->calls));
    return all_us;
}

/* The last few samples: the first ones meet cold caches and page faults. */
static void plot_timeline(section_t *section, const json_t *events, const char *dataset)
{
    table_t *const table = report_add_table(section->report, "trace_timeline");
    const size_t count = json_array_size(events);
    for (size_t i = count - MIN(count, TIMELINE_EVENTS); i < count; i++) {
        const json_t *const event = json_array_get(events, i);
        TABLE_ROW(table, SOURCE_TIMED, PUT("operation", json_get_text(event, "name")),
                  PUT("dataset", dataset), PUT("start_us", json_get_number(event, "ts")),
                  PUT("duration_us", json_get_number(event, "dur")));
    }
    SECTION_PLOT(section, table, "A timeline of the last samples' operations", .name = "trace");
}

static void present(const raw_t *raw, report_t *report)
{
    g_autoptr(json_t) trace = raw_json(raw, trace_name, raw_error(raw));
    g_autofree char *text = raw_text(raw, trace_name, raw_error(raw));
    const json_t *const events = json_at(trace, "traceEvents");
    GPtrArray *const operations = arena_pointers(raw->arena);
    if (!text || !tally_events(raw->arena, operations, events, raw_error(raw)))
        return;
    SORT_BY(operations, operation_t, self_us, SORT_FALLING);
    report_file(report, trace_name, text);

    const char *const dataset = config_text(raw->config, "trace", "workload");
    section_t *const section = study_section(report);
    section_text(section,
                 "The thread's CPU clock was read around every operation of one pass over %s at "
                 "-O3. An operation's self time leaves out those inside it, so that of "
                 "`train_sample` is mostly the cost of reading the clocks. With tracing off the "
                 "trainer runs another loop, which has no such calls.",
                 dataset);
    const double all_us = show_operations(section, operations, dataset);
    plot_timeline(section, events, dataset);
    const operation_t *top = operations->pdata[0];
    if (g_str_equal(top->name, "train_sample") && operations->len > 1)
        top = operations->pdata[1];
    section_answer(section,
                   "The clocks aside, %s has the most self CPU time: %s s in %s calls, **%.1f%%** "
                   "of the loop. Open `%s`, beside this report, in Perfetto or at "
                   "`chrome://tracing` for all of the timeline.",
                   phrase_code(top->name), ROUNDED(top->self_us / 1e6), GROUPED(top->calls),
                   percent(top->self_us, all_us), trace_name);
    section_headline(section, "%s has %.1f%% of the CPU time on %s.", phrase_code(top->name),
                     percent(top->self_us, all_us), dataset);
}

const study_t study_trace = {
    .name = "trace",
    .question = "S8",
    .title = "Operator profile",
    .group = STUDY_COMPANION,
    .typical_s = 1,
    .plan = plan,
    .present = present,
};
