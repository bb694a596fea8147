/* mix: what the trainer's instructions are, and how many it spends on a byte (W3 to W5). */
#include <math.h>

#include "analysis/core/builds.h"
#include "analysis/measure/studies.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/mix_functions.h"
#include "analysis/worksheet/mix_present.h"
#include "analysis/worksheet/trainer_counts.h"

static const count_kind_t quantities[] = {COUNT_INSTRUCTIONS, COUNT_MEM_OPS, COUNT_BRANCHES,
                                          COUNT_UNCOND_BRANCHES};

static const column_t route_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"quantity", "Count", SHOW_CODE},
    {"hardware", "Counters", SHOW_COUNT},
    {"counted", "callgrind", SHOW_COUNT},
    {"difference_pct", "callgrind differs by (%)", SHOW_NUMBER},
};

static void plan(plan_t *plan)
{
    counting_t counting = {.is_one_route = true, .is_cross_checked = true, .is_required = true};
    for (size_t q = 0; q < G_N_ELEMENTS(quantities); q++)
        counting.wanted |= COUNT_BIT(quantities[q]);
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (size_t level = 0; level < LEVEL_COUNT; level++)
        trainer_counts_plan(plan, step, plain_builds[level]);
    functions_plan(plan);
}

static mix_row_t row_of(const measurement_t *measured, build_t build, const char *dataset)
{
    const counts_t *const counts = &measured->counts;
    const json_t *const shape = raw_workload(measured->raw, dataset);
    return (mix_row_t){
        .build = build,
        .dataset = dataset,
        .instructions = counts->instructions,
        .mem_ops = counts->mem_ops,
        .branches = counts->branches,
        .uncond_branches = counts->uncond_branches,
        .model_bytes =
            model_bytes(json_get_number(shape, "inputs"), json_get_number(shape, "outputs")),
        .training_inputs = json_get_number(shape, "samples"),
        .source = counts_source(counts),
    };
}

static void compare_routes(section_t *section, const trainer_counts_t counts[LEVEL_COUNT])
{
    table_t *const table = REPORT_TABLE(section->report, "mix_routes", route_columns);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        for (size_t q = 0; q < G_N_ELEMENTS(quantities); q++) {
            const double hardware = counts[i].hardware.value[quantities[q]];
            const double counted = counts[i].simulated.value[quantities[q]];
            if (!isnan(hardware))
                TABLE_ADD(table, SOURCE_HARDWARE | SOURCE_COUNTED,
                          TEXT(build_names[plain_builds[i]]), TEXT(count_names[quantities[q]]),
                          NUMBER(hardware), NUMBER(counted), NUMBER(error_pct(counted, hardware)));
        }
    }
    section_text(section,
                 "The two routes, over all workloads. Under valgrind the C library may choose "
                 "other versions of its functions, so small differences are expected.");
    section_table(section, table);
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    trainer_counts_t counts[LEVEL_COUNT];
    mix_row_t rows[LEVEL_COUNT * WORKLOAD_COUNT];
    mix_row_t *row = rows;
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        if (!trainer_counts_load(raw, plain_builds[level], &counts[level], error))
            return false;
        for (size_t w = 0; w < WORKLOAD_COUNT; w++)
            *row++ = row_of(counts[level].workloads[w], plain_builds[level], workload_names[w]);
    }
    if (!functions_render(raw, report, error))
        return false;

    section_t *const mix = mix_present_mix(report, rows, G_N_ELEMENTS(rows));
    trainer_counts_explain(mix, &counts[0], &counts[1]);
    const measurement_t *const first = counts[0].workloads[0];
    const bool uses_hardware = rows[0].source & SOURCE_HARDWARE;
    if (!uses_hardware && isnan(rows[0].branches))
        section_warning(mix, "Branches need each instruction's opcode, which is known for x86-64 "
                             "and aarch64 alone. On those, check that `objdump -d` can read the "
                             "trainer.");
    if (uses_hardware && !isnan(rows[0].mem_ops))
        section_text(mix, "The counters add loads to stores, so an instruction that does both "
                          "counts twice; callgrind counts it once.");
    if (first->has_hardware && first->callgrind)
        compare_routes(mix, counts);
    section_text(mix_present_data(report, rows, G_N_ELEMENTS(rows)),
                 "The model is the weights alone, 8 m n bytes. The counts are those of W4.");
    return true;
}

const study_t study_mix = {
    .name = "mix",
    .question = "W3",
    .title = "Instruction mix",
    .group = STUDY_WORKSHEET,
    .plan = plan,
    .render = render,
};
