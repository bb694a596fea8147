/* profile: where the training loop's time goes, at -O0 and at -O3 (W1, W2, W7). */
#include "analysis/measure/studies.h"
#include "analysis/worksheet/profile_present.h"

static void plan(plan_t *plan)
{
    const size_t samples = config_size(plan->config, "profile", "samples");
    profile_plan_workloads(plan, BUILD_O0_PG, samples);
    profile_plan_workloads(plan, BUILD_O3_PG, samples);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(gprof_run_t));
    if (!profile_load_workloads(raw, BUILD_O0_PG, runs, error) ||
        !profile_load_workloads(raw, BUILD_O3_PG, runs, error))
        return false;
    profile_present(report, runs, raw->config, SOURCE_SAMPLED);
    return true;
}

const study_t study_profile = {
    .name = "profile",
    .question = "W1",
    .title = "Where the time goes",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
