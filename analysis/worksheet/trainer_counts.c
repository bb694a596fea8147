#include "analysis/worksheet/trainer_counts.h"

#include "analysis/core/builds.h"
#include "analysis/report/method.h"

/* An -O3 input is cheap to count, and so short that entering the loop would show in just one. */
enum {
    FAST_SAMPLE_FACTOR = 20
};

void trainer_counts_plan(plan_t *plan, step_t *step, build_t build)
{
    const bool is_fast = build_is_optimised(build);
    const size_t asked = config_size(plan->config, "counting", "samples");
    for (size_t w = WORKLOAD_COUNT; w-- > 0;) {
        subject_t subject = plan_trainer(plan, build, plan_workload(plan, w), NULL);
        work_t *const work = &subject.work;
        work->simulated = MIN(asked * (is_fast ? FAST_SAMPLE_FACTOR : 1), work->whole);
        if (is_fast)
            work->counted = work->whole * config_size(plan->config, "equation", "fast_epochs");
        step_add(step, subject);
    }
}

bool trainer_counts_load(const raw_t *raw, build_t build, trainer_counts_t *counts, GError **error)
{
    *counts = (trainer_counts_t){0};
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const measurement_t *const measured =
            measurement_load(raw, error, "%s-%s", build_names[build], workload_names[w]);
        if (!measured)
            return false;
        counts->workloads[w] = measured;
        counts_add(&counts->hardware, &measured->hardware);
        counts_add(&counts->simulated, &measured->simulated);
        counts->samples += json_get_number(raw_workload(raw, workload_names[w]), "samples");
        counts->simulated_samples += measurement_units(measured, "callgrind");
    }
    return true;
}

void trainer_counts_explain(section_t *section, const trainer_counts_t *slow,
                            const trainer_counts_t *fast)
{
    const measurement_t *const first = slow->workloads[0];
    const bool is_by_callgrind = measurement_route(first, COUNT_INSTRUCTIONS) == ROUTE_CALLGRIND;
    method_counts(section, first);
    if (first->has_hardware && is_by_callgrind)
        section_text(section,
                     "This CPU (event family %s) has no counter of retired events for some of "
                     "these columns, so the whole table comes from counting.",
                     report_code(section->report, first->family));
    if (!first->callgrind)
        return;
    const char *const opening = is_by_callgrind ? "" : "For comparison, ";
    if (slow->simulated_samples >= slow->samples) {
        section_text(section, "%scallgrind counted the training loop on all %s inputs.", opening,
                     number_grouped(slow->samples).text);
        return;
    }
    section_text(section,
                 "%scallgrind counted the training loop on %s of the %s inputs at -O0 and on %s at "
                 "-O3, and each workload's counts are **scaled** to all of its inputs, on the "
                 "assumption that each does the same work. `samples = 0` under `[counting]` counts "
                 "every one.",
                 opening, number_grouped(slow->simulated_samples).text,
                 number_grouped(slow->samples).text, number_grouped(fast->simulated_samples).text);
}
