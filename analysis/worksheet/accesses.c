/* accesses: which weight the training loop touches when, with both versions of activate (W11). */
#include <math.h>

#include "analysis/worksheet/trainer.h"

enum {
    KERNEL_COUNT = 2
};
static const struct {
    const char *name;
    const char *activate;
    const char *options[2];
} kernels[KERNEL_COUNT] = {
    {"reference", "fc_activate", {NULL}},
    {"optimised", "fc_activate_optimised", {"--optimise=fc_activate"}},
};

static void plan(plan_t *plan)
{
    const workload_t *const workload =
        plan_dataset(plan, config_text(plan->config, "accesses", "dataset"),
                     config_size(plan->config, "accesses", "samples"));
    const counting_t misses = {.wanted = COUNTS_OF_L1, .is_simulated = true, .is_required = true};
    step_t *const simulation = plan_step(plan, (step_t){STEP_COUNT, .counting = misses});
    step_t *const trace = plan_step(plan, (step_t){.kind = STEP_ADDRESSES});
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        subject_t subject = plan_trainer(plan, BUILD_O3, workload, kernels[i].options);
        subject.name = kernels[i].name;
        step_add(simulation, subject);
        step_add(trace, subject);
    }
}

static double hit_pct(const counts_t *counts)
{
    return 100.0 - percent(counts->l1_misses, counts->accesses);
}

static bool add_kernel(const raw_t *raw, size_t kernel, table_t *table, table_t *points,
                       GError **error)
{
    const char *const name = kernels[kernel].name;
    g_autofree char *trace_name = g_strconcat(name, ".json", NULL);
    g_autoptr(json_t) trace = raw_json(raw, trace_name, error);
    if (!trace)
        return false;
    const callgrind_t *const profile = callgrind_load(raw, name, error);
    if (!profile)
        return false;
    const callgrind_function_t *const function = callgrind_find(profile, kernels[kernel].activate);
    const counts_t activate = function ? counts_of(profile, NULL, function) : counts_unknown();
    const counts_t whole = counts_of(profile, NULL, NULL);
    const char *const dataset = json_get_text(trace, "dataset");
    TABLE_ROW(table, SOURCE_COUNTED | SOURCE_SIMULATED, PUT("kernel", name),
              PUT("dataset", dataset), PUT("accesses", json_get_number(trace, "accesses")),
              PUT("hit_rate_pct", hit_pct(&whole)),
              PUT("activate_hit_rate_pct", hit_pct(&activate)),
              PUT("activate_l1_misses", activate.l1_misses),
              PUT("row_change_pct", json_get_number(trace, "row_change_pct")));

    size_t i;
    json_t *point;
    json_array_foreach (json_object_get(trace, "points"), i, point) {
        g_autoptr(GArray) fields = json_numbers(point);
        if (fields->len != 3)
            return fail_input(error, "%s: point %zu is not one", trace_name, i + 1);
        TABLE_ROW(points, SOURCE_COUNTED | SOURCE_SIMULATED, PUT("kernel", name),
                  PUT("dataset", dataset), PUT("instructions", g_array_index(fields, double, 0)),
                  PUT("offset_bytes", g_array_index(fields, double, 1)),
                  PUT("access", g_array_index(fields, double, 2) == 1.0 ? "store" : "load"),
                  PUT("hit_rate_pct", round(10.0 * hit_pct(&whole)) / 10.0));
    }
    return true;
}

static const char *describe(report_t *report, const table_t *table, size_t row)
{
    const double changes_pct = table_number(table, row, "row_change_pct");
    const char *walk = "";
    if (changes_pct >= 50.0)
        walk = "steps from row to row, which shows as a line a neuron, all advancing together; it ";
    else if (changes_pct <= 5.0)
        walk = "walks along each row in turn, which shows as one ramp through memory; it ";
    else if (!isnan(changes_pct))
        walk = report_format(report, "changes row on %.0f%% of its steps; it ", changes_pct);
    return report_format(report, "`%s` %smisses L1 %s times, and %s%% of its accesses hit.",
                         kernels[row].activate, walk,
                         GROUPED(table_number(table, row, "activate_l1_misses")),
                         ROUNDED(table_number(table, row, "activate_hit_rate_pct")));
}

static void answer(section_t *section, const table_t *table)
{
    report_t *const report = section->report;
    const double gain = ratio(table_number(table, 0, "activate_l1_misses"),
                              table_number(table, 1, "activate_l1_misses"));
    const char *verdict = "";
    if (gain > 1.1 || gain < 1 / 1.1)
        verdict = report_format(report, " The first has %s times the misses of the second.",
                                ROUNDED(gain));
    else if (!isnan(gain))
        verdict = " The two miss about equally often. A version that makes fewer, wider accesses "
                  "has a lower hit rate for the same misses.";
    section_answer(section,
                   "%s %s%s Over the whole loop the hit rate is **%s%%** with the first and "
                   "**%s%%** with the second.",
                   describe(report, table, 0), describe(report, table, 1), verdict,
                   ROUNDED(table_number(table, 0, "hit_rate_pct")),
                   ROUNDED(table_number(table, 1, "hit_rate_pct")));
    section_headline(section, "L1 hit rate on %s: %.1f%% as written, %.1f%% with `%s`.",
                     report_escape(report, table_text(table, 0, "dataset")),
                     table_number(table, 0, "hit_rate_pct"), table_number(table, 1, "hit_rate_pct"),
                     kernels[1].activate);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    table_t *const table = report_add_table(report, "weight_accesses");
    table_t *const points = report_add_table(report, "weight_access_trace");
    for (size_t kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        if (!add_kernel(raw, kernel, table, points, error))
            return false;
    }

    const size_t samples = config_size(raw->config, "accesses", "samples");
    const cache_geometry_t l1 = cache_geometry(raw->config, "d1");
    section_t *const section = report_section(report, "W11", study_accesses.title);
    section_text(section,
                 "Every load and store of %zu training sample%s at -O3 was traced under valgrind; "
                 "the graph shows an even selection of those that fall in the weights. A vector "
                 "access counts once. The hit rates are of all data accesses, in a model of a %zu "
                 "KiB, %zu-way L1 cache that starts empty.",
                 samples, samples == 1 ? "" : "s", l1.bytes / 1024, l1.ways);
    section_table(section, table);
    section_plot(section, (plot_t){.name = "weight_accesses",
                                   .table = points,
                                   .caption = "Addresses of the weight accesses against time"});
    answer(section, table);
    return true;
}

const study_t study_accesses = {
    .name = "accesses",
    .question = "W11",
    .title = "Weight accesses",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
