/* S1: the FLOPs of y = a x + b, counted in several builds of the same loop. */
#include "analysis/studies/companion.h"

enum { PLAIN_O0, PLAIN_O3, FUSED_O3, UNUSED_O3, KERNEL_COUNT };

static const struct {
    const char *name;
    const char *program;
    const char *variant;
} kernels[KERNEL_COUNT] = {
    [PLAIN_O0] = {.name = "O0", .program = "axpy-O0", .variant = "plain"},
    [PLAIN_O3] = {.name = "O3", .program = "axpy-O3", .variant = "plain"},
    [FUSED_O3] = {.name = "O3-fused", .program = "axpy-O3", .variant = "fused"},
    [UNUSED_O3] = {.name = "O3-unused", .program = "axpy-O3", .variant = "unused"},
};

static void plan(plan_t *plan)
{
    const char *const size =
        plan_format(plan, "%zu", config_size(plan->config, "flops", "elements"));
    step_t *const timed = companion_timing(plan, KERNEL_COUNT);
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        subject_t subject =
            plan_companion(plan, kernels[i].program, ARGS(kernels[i].variant, size));
        subject.name = kernels[i].name;
        step_add(timed, subject);
    }
    const count_set_t wanted =
        COUNT_BIT(COUNT_FLOPS) | COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_INSTRUCTIONS);
    plan_step_for(plan, (step_t){STEP_COUNT, .counting.wanted = wanted}, timed);
}

static void answer(section_t *section, const double *flops, const double *width)
{
    if (isnan(flops[PLAIN_O0])) {
        section_headline(section, "Timed, but not counted.");
        return;
    }
    section_answer(section,
                   "The count is **%s** FLOPs at -O0, **%s** at -O3 and %s with fused "
                   "multiply-adds, at %s, %s and %s FLOPs an FP instruction. When nothing reads y "
                   "the count is %s: %s; so a benchmark must use its result.",
                   GROUPED(flops[PLAIN_O0]), GROUPED(flops[PLAIN_O3]), GROUPED(flops[FUSED_O3]),
                   ROUNDED(width[PLAIN_O0]), ROUNDED(width[PLAIN_O3]), ROUNDED(width[FUSED_O3]),
                   GROUPED(flops[UNUSED_O3]),
                   flops[UNUSED_O3] < 0.5 * flops[PLAIN_O3]
                       ? "the optimiser deleted the loop"
                       : "this compiler kept the loop, but another may delete it");
    section_headline(section, "%s FLOPs at -O0 and %s at -O3.", GROUPED(flops[PLAIN_O0]),
                     GROUPED(flops[PLAIN_O3]));
}

static void present(const raw_t *raw, report_t *report)
{
    section_t *const section = study_section(report);
    section_text(section,
                 "y = a x + b takes a multiply and an add for each of %s elements. The FLOPs below "
                 "are counted from what ran: a vector instruction counts once for each lane, and a "
                 "fused multiply-add twice. `O3-fused` asks for those, where the CPU has them; "
                 "`O3-unused` never reads y.",
                 GROUPED((double)config_size(raw->config, "flops", "elements")));
    table_t *const table = section_add_table(section, "flops");
    const measurement_t *runs[KERNEL_COUNT];
    double flops[KERNEL_COUNT];
    double width[KERNEL_COUNT];
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        runs[i] = measurement_of(raw, "%s", kernels[i].name);
        flops[i] = runs[i]->counts.flops;
        width[i] = ratio(flops[i], runs[i]->counts.fp_instructions);
        companion_add_row(table, runs[i]);
        TABLE_SET(table, PUT("kernel", kernels[i].name), PUT("flops_per_instruction", width[i]));
    }
    SECTION_PLOT(section, table, "FLOPs and FP instructions of each build of the loop");
    answer(section, flops, width);
    section_text(section, "%s",
                 phrase_compare("The -O0 build", "the -O3 build",
                                companion_time_ratio(runs[PLAIN_O0], runs[PLAIN_O3]),
                                "companions"));
    method_counts(section, runs[0]);
}

const study_t study_flops = {
    .name = "flops",
    .question = "S1",
    .title = "Counting FLOPs",
    .group = STUDY_COMPANION,
    .typical_s = 1,
    .plan = plan,
    .present = present,
};
