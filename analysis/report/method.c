#include "analysis/report/method.h"

#include <math.h>

const char *method_figure(report_t *report, figure_t figure)
{
    const number_text_t value = number_rounded(figure.value);
    if (figure_has_interval(figure))
        return report_format(report, "%s (95%% interval %s to %s)", value.text,
                             number_rounded(figure.low).text, number_rounded(figure.high).text);
    return report_format(report, "%s%s", value.text,
                         figure.rounds && !isnan(figure.value) ? " (too few rounds for an interval)"
                                                               : "");
}

const char *method_remedy(report_t *report, const char *group)
{
    return report_format(report, "measure again on an idle machine, or raise `rounds` under `[%s]`",
                         group);
}

const char *method_compare(report_t *report, const char *one, const char *other, figure_t ratio,
                           const char *group)
{
    if (ratio.rounds == 0)
        return report_format(report,
                             "%s took %s times as long as %s, in runs that give no interval.", one,
                             method_figure(report, ratio), other);
    if (figure_is_above(ratio, 1.0) || figure_is_below(ratio, 1.0))
        return report_format(report, "%s takes %s times as long as %s.", one,
                             method_figure(report, ratio), other);
    return report_format(
        report, "%s could not be told from %s by time: their ratio is %s. To narrow it, %s.", one,
        other, method_figure(report, ratio), method_remedy(report, group));
}

const char *method_rounds(report_t *report, size_t rounds)
{
    return rounds == 1 ? "from one run" : report_format(report, "the median of %zu runs", rounds);
}

static const char *const phrases[COUNT_KINDS] = {
    [COUNT_INSTRUCTIONS] = "instructions",
    [COUNT_CYCLES] = "cycles",
    [COUNT_TASK_CLOCK_S] = "the task clock",
    [COUNT_MEM_OPS] = "loads and stores",
    [COUNT_BRANCHES] = "branches",
    [COUNT_UNCOND_BRANCHES] = "unconditional branches",
    [COUNT_BRANCH_MISSES] = "mispredictions",
    [COUNT_L1_ACCESSES] = "L1 accesses",
    [COUNT_L1_MISSES] = "L1 misses",
    [COUNT_L2_ACCESSES] = "L2 accesses",
    [COUNT_L2_MISSES] = "L2 misses",
    [COUNT_FP_INSTRUCTIONS] = "FP instructions",
    [COUNT_FLOPS] = "FLOPs",
};

static const char *const tools[] = {
    [ROUTE_PAPI] = "PAPI", [ROUTE_PERF] = "perf", [ROUTE_CALLGRIND] = "callgrind"};

/* "cycles, FLOPs"; "" if the route has none. */
static const char *list_kinds(report_t *report, const measurement_t *measurement, route_t route)
{
    const char *list = "";
    for (count_kind_t kind = 0; kind < COUNT_KINDS; kind++) {
        if (!phrases[kind] || !measurement_wanted(measurement, kind) ||
            measurement_route(measurement, kind) != route)
            continue;
        list = report_format(report, "%s%s%s", list, *list ? ", " : "", phrases[kind]);
        if (route == ROUTE_PAPI)
            list = report_format(report, "%s (%s)", list,
                                 report_code(report, measurement_papi_event(measurement, kind)));
    }
    return list;
}

static void describe_cache(GString *text, const char *name, cache_geometry_t cache)
{
    g_string_append_printf(text, " The simulated %s has %s KiB in %zu ways, and no prefetcher.",
                           name, number_grouped((double)cache.bytes / 1024).text, cache.ways);
}

static void describe_models(GString *text, const measurement_t *measurement)
{
    const config_t *const config = measurement->raw->config;
    if (measurement_route(measurement, COUNT_L1_MISSES) == ROUTE_CALLGRIND)
        describe_cache(text, "L1", cache_geometry(config, "d1"));
    if (measurement_route(measurement, COUNT_L2_MISSES) == ROUTE_CALLGRIND)
        describe_cache(text, "L2", cache_geometry(config, "l2"));
    if (measurement_route(measurement, COUNT_BRANCH_MISSES) == ROUTE_CALLGRIND)
        g_string_append(text, " The simulated predictor is far simpler than a real core's.");
    if (measurement_route(measurement, COUNT_L1_MISSES) == ROUTE_PERF)
        g_string_append(text, " perf's cache events are of loads alone, and leave out the lines "
                              "that a prefetcher brought in time.");
}

void method_counts(section_t *section, const measurement_t *measurement)
{
    report_t *const report = section->report;
    g_autoptr(GString) text = g_string_new(NULL);
    const char *problems = "";
    for (route_t route = 0; route < G_N_ELEMENTS(tools); route++) {
        const char *const list = list_kinds(report, measurement, route);
        const char *const problem = measured_problem(measurement->raw, route);
        if (*list)
            g_string_append_printf(text, " By %s: %s.", tools[route], list);
        if (*list && route == ROUTE_PERF)
            g_string_append_printf(text,
                                   " Its events, of the family %s, are of user mode, and none "
                                   "was multiplexed.",
                                   report_code(report, measurement->family));
        if (*problem)
            problems = report_format(report, "%s Not by %s: %s.", problems, tools[route],
                                     report_message(report, problem));
    }
    if (measurement_route(measurement, COUNT_CYCLES) == ROUTE_CLOCK)
        g_string_append(
            text, " Estimated, as CPU time x the clock rate measured beside each run: cycles.");
    describe_models(text, measurement);
    if (text->len)
        section_text(section, "**How it was counted.**%s", text->str);

    const char *const unknown = list_kinds(report, measurement, ROUTE_NONE);
    if (*unknown)
        section_warning(section, "Unknown: %s.%s", unknown, problems);
    else if (*problems)
        section_text(section, "%s", problems + 1);
}
