/* A report as one page, in Markdown and from that in HTML. */
#include <md4c-html.h>
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/report/writers.h"
#include "common/text.h"

static source_t section_source(const section_t *section)
{
    source_t source = section->source;
    for (guint i = 0; i < section->blocks->len; i++) {
        const table_t *const table = g_array_index(section->blocks, block_t, i).table;
        source |= table ? table_source(table) : 0;
    }
    return source;
}

static const char *section_heading(const section_t *section)
{
    return phrase("%s%s%s", section->question, *section->question ? ". " : "",
                  phrase_text(section->title));
}

static const char *section_link(const section_t *section, const char *text)
{
    g_autofree char *anchor = markdown_anchor(section_heading(section));
    return phrase("[%s](#%s)", text, anchor);
}

static const char *describe_machine(const json_t *machine)
{
    return phrase_text(phrase(
        "%s, %s CPU%s, %s, Linux %s; %s", json_get_text(machine, "cpu"),
        number_grouped(json_get_number(machine, "cpus")).text,
        json_get_number(machine, "cpus") == 1 ? "" : "s", json_get_text(machine, "architecture"),
        json_get_text(machine, "kernel"), json_get_text(machine, "compiler")));
}

static void append_machines(GString *page, const json_t *manifest)
{
    const json_t *const usual = json_object_get(manifest, "machine");
    if (json_is_object(usual))
        g_string_append_printf(page, "- **Machine:** %s.\n", describe_machine(usual));
    const char *name;
    json_t *study;
    json_object_foreach (json_object_get(manifest, "studies"), name, study) {
        const json_t *const machine = json_object_get(study, "machine");
        if (machine && strcmp(describe_machine(machine), describe_machine(usual)) != 0)
            g_string_append_printf(page, "- **Machine for `%s`:** %s.\n", name,
                                   describe_machine(machine));
    }
}

static void append_data(GString *page, const json_t *manifest)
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
        g_string_append_printf(page, "%s%s %s", separator, phrase_text(name),
                               json_string_value(kind));
        has_stand_in |= strstr(json_string_value(kind), "synthetic") != NULL;
        separator = ", ";
    }
    g_string_append(page, has_stand_in
                              ? ". Synthetic data has the real shape, and so does the same work; "
                                "`make data` (or `plab data`) fetches the real files.\n"
                              : ".\n");
}

/* The summary's row for the section at *next and those after it on the same question. */
static source_t append_question(GString *page, const report_t *report, guint *next)
{
    const section_t *const first = report->sections->pdata[*next];
    g_autoptr(GString) answer = g_string_new(NULL);
    source_t source = 0;
    for (; *next < report->sections->len; ++*next) {
        const section_t *const section = report->sections->pdata[*next];
        if (section != first &&
            (!*first->question || !g_str_equal(section->question, first->question)))
            break;
        source |= section_source(section);
        if (section != first)
            g_string_append_printf(answer,
                                   " %s: ", section_link(section, phrase_text(section->title)));
        g_string_append(answer, section->headline ? section->headline : "See the section.");
    }
    g_string_append_printf(page, "| %s | %s | %s |\n", section_link(first, section_heading(first)),
                           answer->str, source_name(source));
    return source;
}

static void append_summary(GString *page, report_t *report, const json_t *manifest)
{
    g_string_append_printf(page, "# %s\n\n## Summary\n\n",
                           report->title ? phrase_text(report->title) : "Performance report");
    append_machines(page, manifest);
    append_data(page, manifest);

    for (guint i = 0; i < report->alerts->len; i++)
        g_string_append_printf(page, "- **Caution:** %s\n",
                               phrase_message(report->alerts->pdata[i]));

    source_t used = 0;
    g_string_append(page, "\n| Question | Answer | Source |\n|---|---|---|\n");
    for (guint next = 0; next < report->sections->len;)
        used |= append_question(page, report, &next);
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

static void append_block(GString *page, const block_t *block)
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
        g_string_append_printf(page, "![%s](plots/%s.%s)\n\n", phrase_text(block->plot.caption),
                               block->plot.name, block->plot.svg ? "svg" : "png");
        break;
    }
}

void page_append_section(GString *page, const section_t *section)
{
    g_string_append_printf(page, "## %s\n\n", section_heading(section));
    if (section_source(section))
        g_string_append_printf(page, "*Source: %s.%s*\n\n", source_name(section_source(section)),
                               section->data ? phrase(" Input data: %s.", section->data) : "");
    for (guint b = 0; b < section->blocks->len; b++)
        append_block(page, &g_array_index(section->blocks, block_t, b));
}

char *page_markdown(report_t *report, const json_t *manifest)
{
    GString *const page = g_string_new(NULL);
    append_summary(page, report, manifest);
    for (guint s = 0; s < report->sections->len; s++) {
        page_append_section(page, report->sections->pdata[s]);
        g_string_append(page, "[Back to the summary](#summary)\n\n");
    }
    return g_string_free(page, false);
}

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;\n"
    "       max-width: 72rem; margin: 0 auto; padding: 1rem; overflow-wrap: break-word; }\n"
    "h2 { margin-top: 2.5rem; padding-bottom: .2rem; border-bottom: 2px solid #0072b2; }\n"
    "a { color: #005a8e; }\n"
    "img { max-width: 100%; height: auto; }\n"
    "table { display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0;\n"
    "        font-size: .9rem; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: .3rem .45rem; border-bottom: 1px solid #ddd; }\n"
    "th { background: #f1f4f6; vertical-align: bottom; }\n"
    "th:not([align]) { text-align: left; }\n"
    "td[align] { white-space: nowrap; }\n"
    "code { font-size: .9em; background: #f1f4f6; padding: 0 .2em; }\n"
    "pre { background: #f1f4f6; padding: .7rem; overflow-x: auto; }\n"
    "pre code { padding: 0; }\n"
    "blockquote { margin: 1rem 0; padding: .1rem 1rem; background: #fff6e0;\n"
    "             border-left: 4px solid #e69f00; }\n"
    "@media (max-width: 40rem) {\n"
    "  #summary + ul + table thead { display: none; }\n"
    "  #summary + ul + table td { display: block; padding: 0; border: 0; }\n"
    "  #summary + ul + table td:last-child { padding-bottom: .7rem; font-style: italic; }\n"
    "}\n"
    "</style>\n";

static void append_html(const MD_CHAR *text, MD_SIZE size, void *page)
{
    g_string_append_len(page, text, size);
}

static gboolean embed_image(const GMatchInfo *match, GString *page, void *folder)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
    g_string_append_printf(page, "<img src=\"data:image/png;base64,%s\"", encoded);
    return false;
}

/* As markup, so that pointing at a part shows its title. It is ours: a study has just made it. */
static gboolean embed_drawing(const GMatchInfo *match, GString *page, void *folder)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *svg = NULL;
    if (g_file_get_contents(path, &svg, NULL, NULL))
        g_string_append(page, svg);
    return false;
}

static gboolean name_heading(const GMatchInfo *match, GString *page, void *unused G_GNUC_UNUSED)
{
    g_autofree char *heading = g_match_info_fetch(match, 1);
    g_autofree char *anchor = markdown_anchor(heading);
    g_string_append_printf(page, "<h2 id=\"%s\">%s", anchor, heading);
    return false;
}

/* Lets a cell such as timed+counted+estimated wrap, so that a wide table keeps it in view. */
static gboolean wrap_sources(const GMatchInfo *match, GString *page, void *unused G_GNUC_UNUSED)
{
    g_autofree char *text = g_match_info_fetch(match, 0);
    g_autoptr(GString) cell = g_string_new(text);
    g_string_replace(cell, "+", "+<wbr>", 0);
    g_string_append(page, cell->str);
    return false;
}

static char *rewritten(const char *html, const char *pattern, GRegexEvalCallback rewrite,
                       const void *context)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(regex, html, -1, 0, 0, rewrite, (void *)context, NULL);
}

char *html_from_markdown(const char *markdown, const char *folder)
{
    static pattern_t first_heading = {.source = "^<h1>([^<]*)"};
    g_autoptr(GString) body = g_string_new(NULL);
    md_html(markdown, (MD_SIZE)strlen(markdown), append_html, body, MD_FLAG_TABLES | MD_FLAG_NOHTML,
            0);
    g_auto(GStrv) title = pattern_groups(&first_heading, body->str);
    g_autofree char *page =
        g_strdup_printf("%s<title>%s</title>\n</head>\n<body>\n%s</body>\n</html>\n", head,
                        title ? title[1] : "", body->str);
    g_autofree char *linked = rewritten(page, "<h2>([^<]*)", name_heading, NULL);
    g_autofree char *wrapped = rewritten(linked, "<td>[a-z+]+</td>\n</tr>", wrap_sources, NULL);
    g_autofree char *pictured =
        rewritten(wrapped, "<img src=\"(plots/[\\w-]+\\.png)\"", embed_image, folder);
    return rewritten(pictured, "<img src=\"(plots/[\\w-]+\\.svg)\"[^>]*>", embed_drawing, folder);
}
