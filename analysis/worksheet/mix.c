/* mix: what the trainer's instructions are, and how many it spends on a byte (W3 to W5). */
#include <math.h>

#include "analysis/worksheet/trainer.h"

/* One build over all its workloads. */
typedef struct {
    mix_row_t sum;
    double total_bytes;
    size_t count;
} level_t;

static level_t level_of(build_t build, const mix_row_t *rows, size_t count)
{
    level_t level = {.sum = {.build = build, .dataset = "all"}};
    for (const mix_row_t *row = rows; row < rows + count; row++) {
        if (row->build != build)
            continue;
        level.count++;
        level.sum.instructions += row->instructions;
        level.sum.mem_ops += row->mem_ops;
        level.sum.branches += row->branches;
        level.sum.uncond_branches += row->uncond_branches;
        level.sum.source |= row->source;
        level.total_bytes += processed_bytes(row->model_bytes, row->training_inputs);
    }
    return level;
}

static void add_mix_row(table_t *table, const mix_row_t *row)
{
    TABLE_ROW(table, row->source, PUT("build", build_names[row->build]),
              PUT("dataset", row->dataset), PUT("instructions", row->instructions),
              PUT("mem_ops", row->mem_ops), PUT("branches", row->branches),
              PUT("uncond_branches", row->uncond_branches),
              PUT("mem_pct", percent(row->mem_ops, row->instructions)),
              PUT("branch_pct", percent(row->branches, row->instructions)),
              PUT("uncond_pct", percent(row->uncond_branches, row->instructions)));
}

static const char *share(report_t *report, double part, double whole)
{
    const double pct = percent(part, whole);
    return isnan(pct) ? "n/a" : report_format(report, "%.*f%%", pct < 1.0 ? 2 : 1, pct);
}

static void answer_mix(section_t *section, const level_t levels[LEVEL_COUNT])
{
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const mix_row_t *const sum = &levels[i].sum;
        if (!(sum->instructions > 0.0))
            continue;
        const char *const memory = share(section->report, sum->mem_ops, sum->instructions);
        const char *const branches = share(section->report, sum->branches, sum->instructions);
        const char *const uncond = share(section->report, sum->uncond_branches, sum->instructions);
        list_append(answer, " ",
                    "At -%s, of %s instructions, memory operations are **%s**, "
                    "branches **%s** and unconditional branches **%s**.",
                    build_names[sum->build], GROUPED(sum->instructions), memory, branches, uncond);
        list_append(brief, "; ", "%s / %s / %s at -%s", memory, branches, uncond,
                    build_names[sum->build]);
    }
    if (answer->len == 0) {
        section_headline(section, "No instruction counts.");
        return;
    }
    section_answer(section, "%s", answer->str);
    section_headline(section, "Memory / branches / unconditional: %s.", brief->str);
}

/* Whether any row of `build` (NULL: of any build) has a value to draw in either column. */
static bool can_plot(const table_t *table, const char *build, const char *first, const char *second)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        if ((!build || g_str_equal(table_text(table, row, "build"), build)) &&
            (table_number(table, row, first) > 0.0 || table_number(table, row, second) > 0.0))
            return true;
    }
    return false;
}

section_t *mix_present_mix(report_t *report, const mix_row_t *rows, size_t count)
{
    table_t *const table = report_add_table(report, "instruction_mix");
    level_t levels[LEVEL_COUNT];
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        for (size_t r = 0; r < count; r++) {
            if (rows[r].build == plain_builds[i])
                add_mix_row(table, &rows[r]);
        }
        levels[i] = level_of(plain_builds[i], rows, count);
        if (levels[i].count > 0)
            add_mix_row(table, &levels[i].sum);
    }

    section_t *const section = report_section(report, "W4", "Instruction mix");
    section_text(section, "Memory operations are the instructions that load or store. Branches are "
                          "all control transfers; the unconditional ones among them are jumps, "
                          "calls and returns. Each is shown as a share of all instructions.");
    section_table(section, table);
    if (can_plot(table, NULL, "mem_pct", "branch_pct"))
        section_plot(section, (plot_t){.name = "instruction_mix",
                                       .table = table,
                                       .caption = "The instruction mix of each workload"});
    answer_mix(section, levels);
    if (percent(levels[0].sum.uncond_branches, levels[0].sum.instructions) >
        2.0 * percent(levels[1].sum.uncond_branches, levels[1].sum.instructions))
        section_text(
            section,
            "Unconditional branches have over twice the share at -O0. There a compiler "
            "inlines nothing, so each call of a small function costs a call and a return.");
    return section;
}

static void answer_data(section_t *section, const mix_row_t *rows, size_t count)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    g_autoptr(GString) brief = g_string_new(NULL);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const level_t level = level_of(plain_builds[i], rows, count);
        const double mem_ops = ratio(level.sum.mem_ops, level.total_bytes);
        const double branches = ratio(level.sum.branches, level.total_bytes);
        if (isnan(mem_ops) && isnan(branches))
            continue;
        list_append(answer, " ",
                    "At -%s, over %s bytes in all, memory operations per byte are "
                    "**%s** and branches per byte **%s**.",
                    build_names[plain_builds[i]], GROUPED(level.total_bytes), ROUNDED(mem_ops),
                    ROUNDED(branches));
        list_append(brief, ", ", "%s at -%s", ROUNDED(mem_ops), build_names[plain_builds[i]]);
    }
    if (answer->len == 0) {
        section_headline(section, "No counts to set against the data.");
        return;
    }
    section_answer(section, "%s", answer->str);
    section_headline(section, "Memory operations per byte: %s.", brief->str);
}

section_t *mix_present_data(report_t *report, const mix_row_t *rows, size_t count)
{
    table_t *const table = report_add_table(report, "data_processed");
    for (const mix_row_t *row = rows; row < rows + count; row++) {
        const double bytes = processed_bytes(row->model_bytes, row->training_inputs);
        TABLE_ROW(table, row->source, PUT("build", build_names[row->build]),
                  PUT("dataset", row->dataset), PUT("model_bytes", row->model_bytes),
                  PUT("training_inputs_count", row->training_inputs), PUT("total_bytes", bytes),
                  PUT("mem_ops_per_byte", ratio(row->mem_ops, bytes)),
                  PUT("branches_per_byte", ratio(row->branches, bytes)),
                  PUT("mem_ops", row->mem_ops));
    }

    section_t *const section = report_section(report, "W5", "Data processed");
    section_text(
        section,
        "The data processed is taken as the model's size times the number of inputs. Dividing by "
        "it makes workloads of different sizes comparable.");
    section_table(section, table);
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        const char *const build = build_names[plain_builds[i]];
        const plot_t plot = {
            .name = report_format(report, "per_byte_%s", build),
            .script = "per_byte",
            .table = table,
            .argument = build,
            .caption =
                report_format(report, "Memory operations and branches per byte at -%s", build),
        };
        if (can_plot(table, build, "mem_ops_per_byte", "branches_per_byte"))
            section_plot(section, plot);
    }
    answer_data(section, rows, count);
    return section;
}

static const count_kind_t quantities[] = {COUNT_INSTRUCTIONS, COUNT_MEM_OPS, COUNT_BRANCHES,
                                          COUNT_UNCOND_BRANCHES};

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
    table_t *const table = report_add_table(section->report, "mix_routes");
    for (size_t i = 0; i < LEVEL_COUNT; i++) {
        for (size_t q = 0; q < G_N_ELEMENTS(quantities); q++) {
            const double hardware = counts[i].hardware.value[quantities[q]];
            const double counted = counts[i].simulated.value[quantities[q]];
            if (!isnan(hardware))
                TABLE_ROW(table, SOURCE_HARDWARE | SOURCE_COUNTED,
                          PUT("build", build_names[plain_builds[i]]),
                          PUT("quantity", count_names[quantities[q]]), PUT("hardware", hardware),
                          PUT("counted", counted),
                          PUT("difference_pct", error_pct(counted, hardware)));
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
