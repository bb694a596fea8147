#include "analysis/worksheet/mix_present.h"

#include <math.h>

#include "analysis/core/builds.h"
#include "analysis/metrics/formulas.h"

static const column_t mix_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"dataset", "Dataset", SHOW_TEXT},
    {"instructions", "Instructions", SHOW_COUNT},
    {"mem_ops", "Memory ops", SHOW_COUNT},
    {"branches", "Branches", SHOW_COUNT},
    {"uncond_branches", "Unconditional", SHOW_COUNT},
    {"mem_pct", "Memory (%)", SHOW_NUMBER},
    {"branch_pct", "Branches (%)", SHOW_NUMBER},
    {"uncond_pct", "Unconditional (%)", SHOW_NUMBER},
};

static const column_t data_columns[] = {
    {"build", "Build", SHOW_TEXT},
    {"dataset", "Dataset", SHOW_TEXT},
    {"model_bytes", "Model (B)", SHOW_COUNT},
    {"training_inputs_count", "Inputs", SHOW_COUNT},
    {"total_bytes", "Processed (B)", SHOW_COUNT},
    {"mem_ops_per_byte", "Memory ops per byte", SHOW_NUMBER},
    {"branches_per_byte", "Branches per byte", SHOW_NUMBER},
    {"mem_ops", "Memory ops", SHOW_COUNT},
};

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
    TABLE_ADD(table, row->source, TEXT(build_names[row->build]), TEXT(row->dataset),
              NUMBER(row->instructions), NUMBER(row->mem_ops), NUMBER(row->branches),
              NUMBER(row->uncond_branches), NUMBER(percent(row->mem_ops, row->instructions)),
              NUMBER(percent(row->branches, row->instructions)),
              NUMBER(percent(row->uncond_branches, row->instructions)));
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
        g_string_append_printf(answer,
                               "%sAt -%s, of %s instructions, memory operations are **%s**, "
                               "branches **%s** and unconditional branches **%s**.",
                               answer->len ? " " : "", build_names[sum->build],
                               number_grouped(sum->instructions).text, memory, branches, uncond);
        g_string_append_printf(brief, "%s%s / %s / %s at -%s", brief->len ? "; " : "", memory,
                               branches, uncond, build_names[sum->build]);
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
    table_t *const table = REPORT_TABLE(report, "instruction_mix", mix_columns);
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
        g_string_append_printf(answer,
                               "%sAt -%s, over %s bytes in all, memory operations per byte are "
                               "**%s** and branches per byte **%s**.",
                               answer->len ? " " : "", build_names[plain_builds[i]],
                               number_grouped(level.total_bytes).text, number_rounded(mem_ops).text,
                               number_rounded(branches).text);
        g_string_append_printf(brief, "%s%s at -%s", brief->len ? ", " : "",
                               number_rounded(mem_ops).text, build_names[plain_builds[i]]);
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
    table_t *const table = REPORT_TABLE(report, "data_processed", data_columns);
    for (const mix_row_t *row = rows; row < rows + count; row++) {
        const double bytes = processed_bytes(row->model_bytes, row->training_inputs);
        TABLE_ADD(table, row->source, TEXT(build_names[row->build]), TEXT(row->dataset),
                  NUMBER(row->model_bytes), NUMBER(row->training_inputs), NUMBER(bytes),
                  NUMBER(ratio(row->mem_ops, bytes)), NUMBER(ratio(row->branches, bytes)),
                  NUMBER(row->mem_ops));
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
