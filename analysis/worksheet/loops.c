/* loops: the three phases at -O3, line by line, and each one's hottest loop as machine code. */
#include "analysis/measure/study.h"
#include "analysis/report/profile_view.h"

#define SUBJECT "phases"

static void plan(plan_t *plan)
{
    const char *const dataset = config_text(plan->config, "loops", "dataset");
    const workload_t *const workload =
        plan_dataset(plan, dataset, config_size(plan->config, "workloads", dataset));
    subject_t subject = plan_trainer(plan, BUILD_O3, workload, NULL);
    subject.name = SUBJECT;
    subject.sampled_s = config_number(plan->config, "loops", "sampled_s");
    subject.work.simulated = config_size(plan->config, "loops", "counted_samples");
    subject.listed = plan_list(plan, ARGS(phase_names[0], phase_names[1], phase_names[2]));
    step_add(plan_step(plan, (step_t){STEP_PROFILE, .samples = 1}), subject);

    const counting_t counting = {.wanted = COUNT_BIT(COUNT_INSTRUCTIONS) | COUNTS_OF_L1 |
                                           COUNT_BIT(COUNT_BRANCH_MISSES),
                                 .is_simulated = true};
    step_add(plan_step(plan, (step_t){STEP_COUNT, .counting = counting}), subject);
}

static const char *describe_phase(const profile_t *profile, const char *phase)
{
    const profile_row_t *const row = profile_find(profile, BY_LOOP, phase);
    if (!row)
        return phrase("`%s` had no sample", phase);
    if (row->loop.count == 0)
        return phrase("no loop of `%s` was seen", phase);
    return phrase("the hottest loop of `%s` %s", phase, phrase_vectors(row->loop));
}

static void present(const raw_t *raw, report_t *report)
{
    const callgrind_t *const counts = measurement_of(raw, SUBJECT)->callgrind;
    const profile_t *const profile = profile_sampled(raw, SUBJECT, counts);
    if (!profile)
        return;

    section_t *const section = study_section(report);
    section_text(section,
                 "The -O3 build, without `-pg`, training on %s: %s samples. `plab profile` gives "
                 "this view of any program.",
                 config_text(raw->config, "loops", "dataset"), GROUPED(profile->samples));
    const char *const problem = measured_problem(raw, ROUTE_CALLGRIND);
    if (!profile->most_executed)
        section_warning(section, "The lines have no counts: %s.",
                        phrase_message(*problem ? problem : "callgrind's could not be placed"));
    section_headline(section, "At -O3 %s; %s; %s.", describe_phase(profile, phase_names[0]),
                     describe_phase(profile, phase_names[1]),
                     describe_phase(profile, phase_names[2]));
    section_answer(section, "%s", section->headline);
    table_t *const loops = report_add_table_as(report, "program_loops", "phase_loops");
    section_table(section, profile_tabulate(loops, profile, BY_LOOP, SIZE_MAX));
    profile_show_legend(section, profile);
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        const profile_row_t *const row = profile_find(profile, BY_LOOP, phase_names[i]);
        if (row)
            profile_show_code(section, profile, row);
    }
}

const study_t study_loops = {
    .name = "loops",
    .question = "L1",
    .title = "The hot loops at -O3",
    .group = STUDY_WORKSHEET,
    .typical_s = 1,
    .is_optional = true,
    .plan = plan,
    .present = present,
};
