/* A report as one page, in Markdown and from that in HTML. */
#include <md4c-html.h>

#include "analysis/report/writers.h"

static source_t section_source(const section_t *section)
{
    source_t source = section->source;
    EACH (const block_t, block, section->blocks)
        source |= block->table ? table_source(block->table) : 0;
    return source;
}

static const char *section_heading(const section_t *section)
{
    return phrase("%s%s%s", section->question, *section->question ? ". " : "",
                  phrase_text(section->title));
}

/* The name that links to a heading, formed as Markdown viewers form it. */
static void append_anchor(GString *page, const char *heading)
{
    for (; *heading; heading++) {
        if (g_ascii_isalnum(*heading) || strchr("-_ ", *heading))
            g_string_append_c(page, *heading == ' ' ? '-' : g_ascii_tolower(*heading));
    }
}

static const char *section_link(const section_t *section, const char *text)
{
    g_autoptr(GString) anchor = g_string_new(NULL);
    append_anchor(anchor, section_heading(section));
    return phrase("[%s](#%s)", text, anchor->str);
}

static const char *describe_machine(const json_t *machine)
{
    return phrase_text(phrase(
        "%s, %s CPU%s, %s, Linux %s; %s", json_get_text(machine, "cpu"),
        GROUPED(json_get_number(machine, "cpus")), json_get_number(machine, "cpus") == 1 ? "" : "s",
        json_get_text(machine, "architecture"), json_get_text(machine, "kernel"),
        json_get_text(machine, "compiler")));
}

static void append_machines(GString *page, const json_t *manifest)
{
    const json_t *const usual = json_object_get(manifest, "machine");
    if (json_is_object(usual))
        g_string_append_printf(page, "- **Machine:** %s.\n", describe_machine(usual));
    for (members_t study = {.object = json_at(manifest, "studies")}; members_next(&study);) {
        const json_t *const machine = json_at(study.value, "machine");
        if (machine && !g_str_equal(describe_machine(machine), describe_machine(usual)))
            g_string_append_printf(page, "- **Machine for %s:** %s.\n", phrase_code(study.key),
                                   describe_machine(machine));
    }
}

static void append_data(GString *page, const json_t *manifest)
{
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (members_t data = {.object = json_at(manifest, "data")}; members_next(&data);)
        list_append(kinds, ", ", "%s %s", phrase_text(data.key), json_as_text(data.value));
    if (kinds->len)
        g_string_append_printf(page, "- **Input data:** %s.%s\n", kinds->str,
                               strstr(kinds->str, "synthetic")
                                   ? " Synthetic data has the real shape, and so does the same "
                                     "work; `make data` (or `plab data`) fetches the real files."
                                   : "");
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

    EACH (const char, alert, report->alerts)
        g_string_append_printf(page, "- **Caution:** %s\n", phrase_message(alert));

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
    static const char *const openings[] = {
        [BLOCK_TEXT] = "", [BLOCK_ANSWER] = "**Answer.** ", [BLOCK_WARNING] = "> **Note.** "};
    if (block->is_off_page)
        return;
    if (block->kind == BLOCK_LISTING)
        markdown_append_listing(page, block->text);
    else if (block->kind == BLOCK_TABLE)
        markdown_append_table(page, block->table, block->first_row, block->row_count);
    else if (block->kind == BLOCK_PLOT)
        g_string_append_printf(page, "![%s](plots/%s.%s)\n\n", phrase_text(block->plot.caption),
                               block->plot.name, block->plot.svg ? "svg" : "png");
    else
        g_string_append_printf(page, "%s%s\n\n", openings[block->kind], block->text);
}

void page_append_section(GString *page, const section_t *section)
{
    g_string_append_printf(page, "## %s\n\n", section_heading(section));
    if (section_source(section))
        g_string_append_printf(page, "*Source: %s.%s*\n\n", source_name(section_source(section)),
                               section->data ? phrase(" Input data: %s.", section->data) : "");
    EACH (const block_t, block, section->blocks)
        append_block(page, block);
}

char *page_markdown(report_t *report, const json_t *manifest)
{
    GString *const page = g_string_new(NULL);
    append_summary(page, report, manifest);
    EACH (const section_t, section, report->sections) {
        page_append_section(page, section);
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

/* A drawing goes in as markup, so that pointing at a part shows its title. It is ours: a study has
 * just made it. */
static gboolean embed_picture(const GMatchInfo *match, GString *page, void *folder)
{
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_autofree char *path = g_build_filename(folder, groups[1], NULL);
    g_file_get_contents(path, &bytes, &size, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
    if (g_str_has_suffix(groups[1], ".png"))
        g_string_append_printf(page, "<img src=\"data:image/png;base64,%s\"%s", encoded, groups[2]);
    else if (bytes)
        g_string_append(page, bytes);
    return false;
}

static gboolean name_heading(const GMatchInfo *match, GString *page, void *unused G_GNUC_UNUSED)
{
    g_autofree char *heading = g_match_info_fetch(match, 1);
    g_string_append(page, "<h2 id=\"");
    append_anchor(page, heading);
    g_string_append_printf(page, "\">%s", heading);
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
    return rewritten(wrapped, "<img src=\"(plots/[\\w-]+\\.(?:png|svg))\"([^>]*>)", embed_picture,
                     folder);
}
