#include "analysis/report/profile_view.h"
#include "analysis/report/writers.h"
#include "tests/support/testing.h"

static void a_box_is_as_wide_as_its_stacks_and_sits_on_its_caller(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    GArray *const folds = arena_array(arena, sizeof(fold_t));
    APPEND(folds, fold_t, arena_text(arena, "main"), 10);
    APPEND(folds, fold_t, arena_text(arena, "main;read"), 15);
    APPEND(folds, fold_t, arena_text(arena, "main;solve"), 25);
    APPEND(folds, fold_t, arena_text(arena, "main;solve;step"), 50);
    g_autofree char *svg = flame_svg(folds, "");
    assert_contains(svg, "main: 100.0%</title><rect x=\"0.0\" y=\"-19\" width=\"1120.0\"");
    assert_contains(svg, "solve: 75.0%</title><rect x=\"280.0\" y=\"-38\" width=\"840.0\"");
    assert_contains(svg, "step: 50.0%</title><rect x=\"560.0\" y=\"-57\" width=\"560.0\"");
    assert_contains(svg, "viewBox=\"0 -57 1120 57\"");
}

static void a_name_stays_text_inside_the_page(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_new();
    GArray *const folds = arena_array(report->arena, sizeof(fold_t));
    APPEND(folds, fold_t, arena_text(report->arena, "</title><script>\"\033&\xff"), 1);
    g_autofree char *svg = flame_svg(folds, "\"><b>");
    section_plot(report_section(report, "P2", "Time"), (plot_t){.name = "flame", .svg = svg});
    const char *const folder = scratch_dir();
    write_text(folder, "plots/flame.svg", g_hash_table_lookup(report->files, "plots/flame.svg"));
    g_autofree char *markdown = page_markdown(report, NULL);
    g_autofree char *html = html_from_markdown(markdown, folder);
    assert_contains(html, "<title>&lt;/title&gt;&lt;script&gt;&quot; &amp;\uFFFD: 100.0%");
    assert_lacks(html, "<script");
    assert_lacks(html, "<b>");
    assert_lacks(html, "<img");
}

static void a_terminal_gets_a_paragraph_without_its_markup(void **state G_GNUC_UNUSED)
{
    g_autofree char *plain = terminal_from_markdown("**`a<b>`** has 5 \\* 2\033");
    assert_string_equal(plain, "a<b> has 5 * 2 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_as_wide_as_its_stacks_and_sits_on_its_caller),
        cmocka_unit_test(a_name_stays_text_inside_the_page),
        cmocka_unit_test(a_terminal_gets_a_paragraph_without_its_markup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
