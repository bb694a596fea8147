/* S1: the FLOPs of y = a x + b, counted in several builds of the same loop. */
#include <math.h>

#include "analysis/studies/companion.h"

enum {
    PLAIN_O0,
    PLAIN_O3,
    FUSED_O3,
    UNUSED_O3,
    KERNEL_COUNT,
};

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
    const counting_t counting = {.wanted = COUNT_BIT(COUNT_FLOPS) |
                                           COUNT_BIT(COUNT_FP_INSTRUCTIONS) |
                                           COUNT_BIT(COUNT_INSTRUCTIONS)};
    step_t *const timed = companion_timing(plan, KERNEL_COUNT);
    step_t *const counted = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    const char *const size =
        plan_format(plan, "%zu", config_size(plan->config, "flops", "elements"));
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        subject_t subject =
            plan_companion(plan, kernels[i].program, ARGS(kernels[i].variant, size));
        subject.name = kernels[i].name;
        step_add(timed, subject);
        step_add(counted, subject);
    }
}

static void answer(section_t *section, const table_t *table)
{
    if (isnan(table_number(table, PLAIN_O0, "flops"))) {
        section_headline(section, "Timed, but not counted.");
        return;
    }
    number_text_t flops[KERNEL_COUNT];
    number_text_t width[KERNEL_COUNT];
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        flops[i] = number_grouped(table_number(table, i, "flops"));
        width[i] = number_rounded(table_number(table, i, "flops_per_instruction"));
    }
    const bool was_deleted =
        table_number(table, UNUSED_O3, "flops") < 0.5 * table_number(table, PLAIN_O3, "flops");
    section_answer(section,
                   "The count is **%s** FLOPs at -O0, **%s** at -O3 and %s with fused "
                   "multiply-adds, at %s, %s and %s FLOPs an FP instruction. When nothing reads y "
                   "the count is %s: %s; so a benchmark must use its result.",
                   flops[PLAIN_O0].text, flops[PLAIN_O3].text, flops[FUSED_O3].text,
                   width[PLAIN_O0].text, width[PLAIN_O3].text, width[FUSED_O3].text,
                   flops[UNUSED_O3].text,
                   was_deleted ? "the optimiser deleted the loop"
                               : "this compiler kept the loop, but another may delete it");
    section_headline(section, "%s FLOPs at -O0 and %s at -O3.", flops[PLAIN_O0].text,
                     flops[PLAIN_O3].text);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    table_t *const table = report_add_table(report, "flops");
    const measurement_t *runs[KERNEL_COUNT];
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        if (!(runs[i] = measurement_load(raw, error, "%s", kernels[i].name)))
            return false;
        const counts_t *const counts = &runs[i]->counts;
        const figure_t time = series_median(companion_time_s(runs[i]));
        TABLE_ROW(table, SOURCE_TIMED | counts_source(counts), PUT("kernel", kernels[i].name),
                  PUT("flops", counts->flops), PUT("fp_instructions", counts->fp_instructions),
                  PUT("flops_per_instruction", ratio(counts->flops, counts->fp_instructions)),
                  PUT("instructions", counts->instructions), PUT("time_s", time));
    }
    section_t *const section = study_section(report);
    section_text(section,
                 "y = a x + b takes a multiply and an add for each of %s elements. The FLOPs below "
                 "are counted from what ran: a vector instruction counts once for each lane, and a "
                 "fused multiply-add twice. `O3-fused` asks for those, where the CPU has them; "
                 "`O3-unused` never reads y.",
                 GROUPED((double)config_size(raw->config, "flops", "elements")));
    section_table(section, table);
    section_plot(section,
                 (plot_t){.name = "flops",
                          .table = table,
                          .caption = "FLOPs and FP instructions of each build of the loop"});
    answer(section, table);
    section_text(section, "%s",
                 method_compare(report, "The -O0 build", "the -O3 build",
                                companion_time_ratio(runs[PLAIN_O0], runs[PLAIN_O3]),
                                "companions"));
    method_counts(section, runs[0]);
    return true;
}

const study_t study_flops = {
    .name = "flops",
    .question = "S1",
    .title = "Counting FLOPs",
    .group = STUDY_COMPANION,
    .plan = plan,
    .render = render,
};
