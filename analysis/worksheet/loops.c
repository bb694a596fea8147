/* loops: the three phases at -O3, line by line, with the machine code of each one's hottest loop.
 */
#include "analysis/measure/studies.h"
#include "analysis/program/code_view.h"

#define SUBJECT "phases"

static void plan(plan_t *plan)
{
    static const char *const phases[] = {"fc_activate", "fc_calc_grads", "fc_fix_weights", NULL};
    const char *const dataset = config_text(plan->config, "loops", "dataset");
    const workload_t *const workload =
        plan_dataset(plan, dataset, config_size(plan->config, "workloads", dataset));
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, NULL);
    subject.name = SUBJECT;
    subject.sampled_s = config_number(plan->config, "loops", "sampled_s");
    subject.work.simulated = config_size(plan->config, "loops", "counted_samples");
    subject.listed = phases;
    step_add(plan_step(plan, (step_t){STEP_PROFILE, .samples = 1}), subject);

    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_L1 |
                                           COUNT_BIT(COUNT_BRANCH_MISSES),
                                 .is_simulated = true};
    step_add(plan_step(plan, (step_t){STEP_COUNT, .counting = counting}), subject);
}

static const char *phase_text(report_t *report, const time_profile_t *profile, const char *phase)
{
    const listing_t *const listing = time_profile_listing(profile, phase);
    if (!listing)
        return report_format(report, "`%s` had no sample", phase);
    g_autoptr(hot_code_t) hot = hot_code_of(profile->samples, listing->holder);
    const hot_loop_t loop = hot_loop_of(hot, listing);
    if (loop.count == 0)
        return report_format(report, "no loop of `%s` was seen", phase);
    return report_format(report, "the hottest loop of `%s` %s", phase,
                         code_view_vectors(report, loop));
}

static void present(section_t *section, const time_profile_t *profile,
                    const placed_counts_t *counts)
{
    report_t *const report = section->report;
    section_headline(section, "At -O3 %s; %s; %s.", phase_text(report, profile, phase_names[0]),
                     phase_text(report, profile, phase_names[1]),
                     phase_text(report, profile, phase_names[2]));
    section_answer(section, "%s", section->headline);
    section_table(section, code_view_loop_table(report, "phase_loops", profile));
    code_view_add_legend(section, counts);
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        const listing_t *const listing = time_profile_listing(profile, phase_names[i]);
        if (listing)
            code_view_add(section, profile, listing, counts);
    }
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const measurement_t *const measured = measurement_load(raw, error, SUBJECT);
    if (!measured)
        return false;
    const time_profile_t *const profile = time_profile_load(raw, SUBJECT, error);
    const placed_counts_t *counts = NULL;
    if (!profile || !placed_counts_load(raw, SUBJECT, measured->callgrind, &counts, error))
        return false;

    section_t *const section = report_section(report, study_loops.question, study_loops.title);
    section_text(section,
                 "The -O3 build, without `-pg`, training on %s: %s samples. `plab profile` gives "
                 "this view of any program.",
                 config_text(raw->config, "loops", "dataset"),
                 number_grouped(profile->sample_count).text);
    if (!counts)
        section_warning(section, "The lines have no counts: %s.",
                        report_message(report, *measured_problem(raw, ROUTE_CALLGRIND)
                                                   ? measured_problem(raw, ROUTE_CALLGRIND)
                                                   : "callgrind's could not be placed"));
    present(section, profile, counts);
    return true;
}

const study_t study_loops = {
    .name = "loops",
    .question = "L1",
    .title = "The hot loops at -O3",
    .group = STUDY_WORKSHEET,
    .is_optional = true,
    .plan = plan,
    .render = render,
};
