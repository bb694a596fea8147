/* trace: the trainer's operations by self CPU time, and their timeline (S8). */
#include <string.h>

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

/* NULL past the limit. */
static operation_t *find_or_add(arena_t *arena, GPtrArray *operations, const char *name)
{
    EACH (operation_t, operation, operations) {
        if (g_str_equal(operation->name, name))
            return operation;
    }
    if (operations->len == OPERATION_LIMIT)
        return NULL;
    operation_t *const added = ARENA_NEW(arena, operation_t, 1);
    added->name = name;
    g_ptr_array_add(operations, added);
    return added;
}

/* Events are in order of their start. One that starts before another ends is its child. */
static bool tally_events(arena_t *arena, GPtrArray *operations, const json_t *events,
                         GError **error)
{
    operation_t *open[DEPTH_LIMIT];
    double end_us[DEPTH_LIMIT];
    size_t depth = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *const event = json_array_get(events, i);
        const double start_us = json_get_number(event, "ts");
        const double cpu_us = json_get_number(event, "tdur");
        while (depth > 0 && start_us >= end_us[depth - 1])
            depth--;
        operation_t *const operation = find_or_add(arena, operations, json_get_text(event, "name"));
        if (!operation || depth == DEPTH_LIMIT || !(cpu_us >= 0.0))
            return fail_input(error, "%s: event %zu is not the trainer's", trace_name, i + 1);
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

static table_t *make_table(report_t *report, GPtrArray *operations, const char *dataset)
{
    SORT_BY(operations, operation_t, self_us, SORT_FALLING);
    double all_us = 0.0;
    EACH (const operation_t, at, operations)
        all_us += at->self_us;
    table_t *const table = report_add_table(report, "trace");
    EACH (const operation_t, at, operations)
        TABLE_ROW(table, SOURCE_TIMED, PUT("operation", at->name), PUT("dataset", dataset),
                  PUT("self_cpu_pct", percent(at->self_us, all_us)),
                  PUT("self_cpu_s", at->self_us / 1e6), PUT("total_cpu_s", at->total_us / 1e6),
                  PUT("calls", at->calls), PUT("cpu_per_call_s", at->total_us / 1e6 / at->calls));
    return table;
}

/* The last few samples: the first ones meet cold caches and page faults. */
static table_t *make_timeline(report_t *report, const json_t *events, const char *dataset)
{
    table_t *const table = report_add_table(report, "trace_timeline");
    const size_t count = json_array_size(events);
    for (size_t i = count - MIN(count, TIMELINE_EVENTS); i < count; i++) {
        const json_t *const event = json_array_get(events, i);
        TABLE_ROW(table, SOURCE_TIMED, PUT("operation", json_get_text(event, "name")),
                  PUT("dataset", dataset), PUT("start_us", json_get_number(event, "ts")),
                  PUT("duration_us", json_get_number(event, "dur")));
    }
    return table;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(json_t) trace = raw_json(raw, trace_name, error);
    if (!trace)
        return false;
    g_autofree char *text = raw_text(raw, trace_name, error);
    const json_t *const events = json_object_get(trace, "traceEvents");
    GPtrArray *const operations = arena_pointers(raw->arena);
    if (!text || !tally_events(raw->arena, operations, events, error))
        return false;
    report_file(report, trace_name, text);

    const char *const dataset = config_text(raw->config, "trace", "workload");
    const table_t *const table = make_table(report, operations, dataset);
    section_t *const section = study_section(report);
    section_text(section,
                 "The thread's CPU clock was read around every operation of one pass over %s at "
                 "-O3. An operation's self time leaves out those inside it, so that of "
                 "`train_sample` is mostly the cost of reading the clocks. With tracing off the "
                 "trainer runs another loop, which has no such calls.",
                 dataset);
    section_table(section, table);
    section_plot(section, (plot_t){.name = "trace",
                                   .table = make_timeline(report, events, dataset),
                                   .caption = "A timeline of the last samples' operations"});
    const bool are_clocks_first = strcmp(table_text(table, 0, "operation"), "train_sample") == 0;
    const size_t row = are_clocks_first && table_rows(table) > 1 ? 1 : 0;
    const char *const top = report_code(report, table_text(table, row, "operation"));
    section_answer(section,
                   "The clocks aside, %s has the most self CPU time: %s s in %s calls, **%.1f%%** "
                   "of the loop. Open "
                   "`%s`, beside this report, in Perfetto or at `chrome://tracing` for all of the "
                   "timeline.",
                   top, ROUNDED(table_number(table, row, "self_cpu_s")),
                   GROUPED(table_number(table, row, "calls")),
                   table_number(table, row, "self_cpu_pct"), trace_name);
    section_headline(section, "%s has %.1f%% of the CPU time on %s.", top,
                     table_number(table, row, "self_cpu_pct"), dataset);
    return true;
}

const study_t study_trace = {
    .name = "trace",
    .question = "S8",
    .title = "Operator profile",
    .group = STUDY_COMPANION,
    .plan = plan,
    .render = render,
};
