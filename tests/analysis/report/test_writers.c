#include <string.h>

#include "analysis/report/writers.h"
#include "tests/support/tables.h"

static const column_t columns[] = {{.name = "name", .heading = "Name", .show = SHOW_CODE},
                                   {.name = "note", .heading = "Note", .show = SHOW_TEXT},
                                   {.name = "time_s", .heading = "Time (s)", .show = SHOW_NUMBER}};

static void add_row(table_t *table, source_t source, const char *name, const char *note,
                    double time_s)
{
    TABLE_ROW(table, source, PUT("name", name), PUT("note", note), PUT("time_s", time_s));
}

static void csv_has_plain_numbers_empty_unknowns_and_a_source(void **state G_GNUC_UNUSED)
{
    g_autoptr(table_t) table = table_new("t", columns, G_N_ELEMENTS(columns));
    add_row(table, SOURCE_TIMED | SOURCE_COUNTED, "f(a, \"b\")", "=1+1", -1e-7);
    add_row(table, SOURCE_MODELLED, "g", "", NAN);
    g_autofree char *csv = csv_from_table(table);
    assert_string_equal(csv, "name,note,time_s,source\r\n"
                             "\"f(a, \"\"b\"\")\",'=1+1,-1e-07,timed+counted\r\n"
                             "g,,,modelled\r\n");
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static char *html_with(const char *text)
{
    g_autoptr(report_t) report = report_new();
    section_t *const section = report_section(report, "W1", "Title");
    g_autoptr(table_t) table = table_new("t", columns, G_N_ELEMENTS(columns));
    add_row(table, SOURCE_IMPORTED, text, text, 1);
    section_table(section, table);
    section_text(section, "A %s and %s.", phrase_text(text), phrase_code(text));
    section_listing(section, text);
    g_autofree char *markdown = page_of(report);
    return html_from_markdown(markdown, ".");
}

static void no_text_can_become_markup(void **state G_GNUC_UNUSED)
{
    const char *const pieces[] = {
        "<script>", "`",     "```",    "|",       "\\",
        "*",        "_",     "[x](y)", "![x](y)", "\n",
        "# ",       "&amp;", " ",      "x",       "<img src=\"plots/a.png\""};
    const char *const tags[] = {"<script", "<a ", "<img",    "<h1", "<td",
                                "<tr",     "<em", "<strong", "<pre"};
    g_autofree char *plain = html_with("x");
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 300; trial++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 6; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *html = html_with(text->str);
        for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
            if (count_of(html, tags[i]) != count_of(plain, tags[i]))
                test_fail(__FILE__, __LINE__, "\"%s\" made a %s", text->str, tags[i]);
        }
    }
}

static void images_go_inside_the_page_and_links_find_their_headings(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "plots/a.png", "PNG");
    g_autofree char *html = html_from_markdown("## W9. O(mn)\n\n![graph](plots/a.png)\n", folder);
    assert_contains(html, "<img src=\"data:image/png;base64,UE5H\" alt=\"graph\"");
    assert_contains(html, "<h2 id=\"w9-omn\">");
}

static void a_terminal_gets_no_control_characters(void **state G_GNUC_UNUSED)
{
    g_autoptr(table_t) table = table_new("t", columns, G_N_ELEMENTS(columns));
    add_row(table, 0, "a\033[2Jb", "c\nd", NAN);
    g_autofree char *text = terminal_from_table(table);
    assert_string_equal(text, "Name    Note  Time (s)\na [2Jb  c d        n/a\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_has_plain_numbers_empty_unknowns_and_a_source),
        cmocka_unit_test(no_text_can_become_markup),
        cmocka_unit_test(images_go_inside_the_page_and_links_find_their_headings),
        cmocka_unit_test(a_terminal_gets_no_control_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
