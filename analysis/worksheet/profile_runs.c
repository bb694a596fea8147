#include "analysis/worksheet/profile_runs.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/formulas.h"

void profile_plan_workloads(plan_t *plan, build_t build, size_t samples)
{
    step_t *const step = plan_step(plan, (step_t){STEP_PROFILE, .samples = samples});
    for (size_t w = 0; w < WORKLOAD_COUNT; w++)
        step_add(step, plan_trainer(plan, build, plan_workload(plan, w), NULL));
}

bool profile_load(const raw_t *raw, build_t build, const char *dataset, GArray *runs,
                  GError **error)
{
    const measurement_t *const measured =
        measurement_load(raw, error, "%s-%s", build_names[build], dataset);
    if (!measured)
        return false;
    if (!measured->gprof)
        return fail_input(error, "raw/%s has no profile of %s", raw->study, dataset);
    const gprof_run_t run = {
        .build = build_names[build],
        .dataset = dataset,
        .profile = measured->gprof,
        .passes = ratio(measurement_units(measured, "gprof"), measurement_whole(measured, "gprof")),
        .cpu_s = measured->profiled_cpu_s,
    };
    g_array_append_val(runs, run);
    return true;
}

bool profile_load_workloads(const raw_t *raw, build_t build, GArray *runs, GError **error)
{
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        if (!profile_load(raw, build, workload_names[w], runs, error))
            return false;
    }
    return true;
}

static bool has_calls(const gprof_t *profile)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        if (!isnan(g_array_index(profile->functions, gprof_function_t, i).calls))
            return true;
    }
    return false;
}

gprof_run_t gprof_runs_sum(const GArray *runs, const char *build)
{
    gprof_run_t sum = {.build = build, .dataset = "all", .passes = NAN};
    g_autoptr(GPtrArray) profiles = g_ptr_array_new();
    bool all_have_calls = true;
    for (guint i = 0; i < runs->len; i++) {
        const gprof_run_t *const run = &g_array_index(runs, gprof_run_t, i);
        if (strcmp(run->build, build) != 0)
            continue;
        g_ptr_array_add(profiles, run->profile);
        sum.passes = run->passes;
        sum.cpu_s += run->cpu_s;
        all_have_calls &= has_calls(run->profile);
    }
    sum.profile = gprof_sum((const gprof_t *const *)profiles->pdata, profiles->len);
    for (guint i = 0; !all_have_calls && i < sum.profile->functions->len; i++)
        g_array_index(sum.profile->functions, gprof_function_t, i).calls = NAN;
    return sum;
}
