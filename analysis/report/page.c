#include "analysis/report/page.h"

#include <string.h>

#include "analysis/core/json.h"
#include "analysis/report/markdown.h"

static source_t section_source(const section_t *section)
{
    source_t source = 0;
    for (guint i = 0; i < section->blocks->len; i++) {
        const table_t *const table = g_array_index(section->blocks, block_t, i).table;
        source |= table ? table_source(table) : 0;
    }
    return source;
}

static const char *section_heading(const section_t *section)
{
    return report_format(section->report, "%s%s%s", section->question,
                         *section->question ? ". " : "",
                         report_escape(section->report, section->title));
}

static const char *describe_machine(report_t *report, const json_t *machine)
{
    return report_escape(
        report,
        report_format(report, "%s, %s CPU%s, %s, Linux %s; %s", json_get_text(machine, "cpu"),
                      number_grouped(json_get_number(machine, "cpus")).text,
                      json_get_number(machine, "cpus") == 1 ? "" : "s",
                      json_get_text(machine, "architecture"), json_get_text(machine, "kernel"),
                      json_get_text(machine, "compiler")));
}

static void append_machines(GString *page, report_t *report, const json_t *manifest)
{
    const json_t *const usual = json_object_get(manifest, "machine");
    if (json_is_object(usual))
        g_string_append_printf(page, "- **Machine:** %s.\n", describe_machine(report, usual));
    const char *name;
    json_t *study;
    json_object_foreach (json_object_get(manifest, "studies"), name, study) {
        const json_t *const machine = json_object_get(study, "machine");
        if (machine &&
            strcmp(describe_machine(report, machine), describe_machine(report, usual)) != 0)
            g_string_append_printf(page, "- **Machine for `%s`:** %s.\n", name,
                                   describe_machine(report, machine));
    }
}

static void append_data(GString *page, report_t *report, const json_t *manifest)
{
    json_t *const kinds = json_object_get(manifest, "data");
    if (json_object_size(kinds) == 0)
        return;
    g_string_append(page, "- **Input data:**");
    const char *name;
    json_t *kind;
    bool has_stand_in = false;
    const char *separator = " ";
    json_object_foreach (kinds, name, kind) {
        g_string_append_printf(page, "%s%s %s", separator, report_escape(report, name),
                               json_string_value(kind));
        has_stand_in |= strstr(json_string_value(kind), "synthetic") != NULL;
        separator = ", ";
    }
    g_string_append(page, has_stand_in
                              ? ". Synthetic data has the real shape, and so does the same work; "
                                "`make data` (or `plab data`) fetches the real files.\n"
                              : ".\n");
}

static void append_summary(GString *page, report_t *report, const json_t *manifest)
{
    g_string_append(page, "# Characterizing a perceptron\n\n## Summary\n\n");
    append_machines(page, report, manifest);
    append_data(page, report, manifest);

    for (guint i = 0; i < report->alerts->len; i++)
        g_string_append_printf(page, "- **Caution:** %s\n",
                               report_message(report, report->alerts->pdata[i]));

    source_t used = 0;
    g_string_append(page, "\n| Question | Answer | Source |\n|---|---|---|\n");
    for (guint i = 0; i < report->sections->len; i++) {
        const section_t *const section = report->sections->pdata[i];
        const char *const heading = section_heading(section);
        g_autofree char *anchor = markdown_anchor(heading);
        used |= section_source(section);
        g_string_append_printf(page, "| [%s](#%s) | %s | %s |\n", heading, anchor,
                               section->headline ? section->headline : "See the section.",
                               source_name(section_source(section)));
    }
    g_string_append(page, used ? "\nWhere the numbers come from:\n\n" : "");
    for (source_t one = 1; one <= used; one <<= 1) {
        if (used & one)
            g_string_append_printf(page, "- **%s**: %s.\n", source_name(one), source_meaning(one));
    }
    g_string_append(
        page,
        "\nThe unrounded values are in `tables/`, the tools' own output in `raw/`, and every "
        "command that was run in `manifest.json`. A value that is not known is shown as n/a.\n\n");
}

static void append_block(GString *page, report_t *report, const block_t *block)
{
    if (block->is_off_page)
        return;
    switch (block->kind) {
    case BLOCK_TEXT:
        g_string_append_printf(page, "%s\n\n", block->text);
        break;
    case BLOCK_ANSWER:
        g_string_append_printf(page, "**Answer.** %s\n\n", block->text);
        break;
    case BLOCK_WARNING:
        g_string_append_printf(page, "> **Note.** %s\n\n", block->text);
        break;
    case BLOCK_LISTING:
        markdown_append_listing(page, block->text);
        break;
    case BLOCK_TABLE:
        markdown_append_table(page, block->table, block->first_row, block->row_count);
        break;
    case BLOCK_PLOT:
        g_string_append_printf(page, "![%s](plots/%s.%s)\n\n",
                               report_escape(report, block->plot.caption), block->plot.name,
                               block->plot.svg ? "svg" : "png");
        break;
    }
}

void page_append_section(GString *page, const section_t *section)
{
    report_t *const report = section->report;
    g_string_append_printf(page, "## %s\n\n", section_heading(section));
    if (section_source(section))
        g_string_append_printf(
            page, "*Source: %s.%s*\n\n", source_name(section_source(section)),
            section->data ? report_format(report, " Input data: %s.", section->data) : "");
    for (guint b = 0; b < section->blocks->len; b++)
        append_block(page, report, &g_array_index(section->blocks, block_t, b));
}

char *page_markdown(report_t *report, const json_t *manifest)
{
    GString *const page = g_string_new(NULL);
    append_summary(page, report, manifest);
    for (guint s = 0; s < report->sections->len; s++)
        page_append_section(page, report->sections->pdata[s]);
    return g_string_free(page, false);
}
