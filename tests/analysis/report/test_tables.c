#include "analysis/report/method.h"
#include "analysis/report/writers.h"
#include "tests/support/golden.h"
#include "tests/support/timed_runs.h"

static void cells_go_by_name_and_an_interval_with_its_value(void **state G_GNUC_UNUSED)
{
    g_autoptr(table_t) table = table_declared("actual_times");
    const figure_t time = {2.0, 1.5, 3.0, 15};
    TABLE_ROW(table, SOURCE_TIMED, PUT("median_s", time), PUT("build", "O0"));
    TABLE_ROW(table, SOURCE_TIMED, PUT("waited_pct", (size_t)7));
    g_autofree char *csv = csv_from_table(table);
    assert_string_equal(csv, "build,median_s,ci_low_s,ci_high_s,waited_pct,source\r\n"
                             "O0,2,1.5,3,,timed\r\n,,,,7,timed\r\n");

    g_autoptr(table_t) part = table_declared("actual_times");
    table_drop_column(part, "median_s");
    table_copy_row(part, table, 0);
    g_autofree char *less = csv_from_table(part);
    assert_string_equal(less, "build,waited_pct,source\r\nO0,,timed\r\n");
}

static void a_rewind_takes_back_the_rows_of_an_earlier_table(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_new();
    table_t *const table = report_add_table(report, "memcheck_summary");
    TABLE_ROW(table, SOURCE_COUNTED, PUT("program", "first"));
    table_label_data(table, "real");
    const report_mark_t mark = report_mark(report);
    TABLE_ROW(table, SOURCE_TIMED, PUT("program", "taken back"));
    report_rewind(report, mark);
    TABLE_ROW(table, SOURCE_COUNTED, PUT("program", "last"));
    g_autofree char *csv = csv_from_table(table);
    assert_string_equal(csv, "program,errors,leaked_bytes,source,data\r\n"
                             "first,,,counted,real\r\nlast,,,counted,\r\n");
}

static void count_critical(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                           const char *message G_GNUC_UNUSED, void *count)
{
    ++*(int *)count;
}

static void a_bad_row_is_logged_and_ends_nothing(void **state G_GNUC_UNUSED)
{
    int criticals = 0;
    const GLogLevelFlags fatal = g_log_set_always_fatal(G_LOG_LEVEL_ERROR);
    const guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_CRITICAL, count_critical, &criticals);
    g_autoptr(report_t) report = report_new();
    table_t *const table = report_add_table(report, "actual_times");
    TABLE_ROW(table, 0, PUT("no_such", 1.0), PUT("waited_pct", 2.0));
    assert_int_equal(criticals, 2);
    assert_near(table_number(table, 0, "waited_pct"), 2.0, 0);
    require(isnan(table_number(table, 1, "waited_pct")));
    assert_string_equal(table_text(report_add_table(report, "no_such"), 0, "build"), "");
    assert_int_equal(criticals, 5);
    g_log_remove_handler(NULL, handler);
    g_log_set_always_fatal(fatal);
}

static void a_column_has_even_digits_and_at_least_three(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *column;
        double values[3];
        const char *shown;
    } cases[] = {
        {"median_s", {1, 35.5, 0}, "1.00 35.50 0.00"},
        {"median_s", {1.0586, 0.026, NAN}, "1.0586 0.0260 n/a"},
        {"median_s", {12.5, 0.00012346, INFINITY}, "12.500 0.0001235 unbounded"},
        {"median_s", {2.5e-5, 1e-6, 3e-5}, "2.500e-05 1.000e-06 3.000e-05"},
        {"median_s", {900, 2000, 3e9}, "900 2000 3e+09"},
        {"waited_pct", {100, 0.55, 0.004}, "100.00 0.55 0.004"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(table_t) table = table_declared("actual_times");
        for (size_t row = 0; row < 3; row++)
            TABLE_ROW(table, SOURCE_TIMED, PUT(cases[i].column, cases[i].values[row]));
        table_hide_unknown(table);
        g_autoptr(GString) shown = g_string_new(NULL);
        EACH (const GArray, line, table_show(table->arena, table, 0, 3)) {
            if (line_index > 0)
                list_append(shown, " ", "%s", g_array_index(line, shown_cell_t, 1).text);
        }
        assert_string_equal(shown->str, cases[i].shown);
    }
}

static void the_page_and_the_screen_show_what_was_chosen(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = report_new();
    report->title = "A <small> report";
    section_t *const first = report_section(report, "W2", "What if");
    section_headline(first, "`f` gains **1.5**.");
    section_text(first, "On the page alone.");
    section_screen(first, SCREEN_HEADLINE | SCREEN_FINDINGS);
    table_t *const table = report_add_table(report, "actual_times");
    const figure_t time = {2.25, 2.0, 2.5, 15};
    TABLE_ROW(table, SOURCE_TIMED, PUT("build", "O0"), PUT("median_s", time));
    section_table(first, table);
    section_warning(first, "This note is long enough to be wrapped on a screen of forty columns.");
    section_screen(first, SCREEN_ALL | SCREEN_ONLY);
    section_listing(first, "On the screen alone.");
    section_headline(report_section(report, "W2", "Tested"), "It held.");

    g_autofree char *page = page_of(report);
    g_autofree char *screen = terminal_from_report(report, NULL, 40);
    g_autofree char *html = html_from_markdown(page, ".");
    assert_golden("report/page.md", page);
    assert_golden("report/screen.txt", screen);
    assert_contains(html, "<title>A &lt;small&gt; report</title>");
}

static bool owns_new_phrases(const report_t *report)
{
    return phrase("%d apples", 3) == arena_intern(report->arena, "3 apples");
}

static void *open_a_report(void *is_owner)
{
    g_autoptr(report_t) report = report_new();
    *(bool *)is_owner = owns_new_phrases(report);
    return NULL;
}

/* Or else the phrases of a whole class would stay until its last student is graded. */
static void a_phrase_is_freed_with_the_newest_report_of_its_thread(void **state G_GNUC_UNUSED)
{
    report_t *const first = report_new();
    g_autoptr(report_t) second = report_new();
    bool is_owner = false;
    g_thread_join(g_thread_new("student", open_a_report, &is_owner));
    require(is_owner && owns_new_phrases(second));
    report_t *const third = report_new();
    report_free(first);
    require(owns_new_phrases(third));
    report_free(third);
    require(owns_new_phrases(second));
}

static bool is_told_as_busy(const char *timed)
{
    g_autofree char *text = g_strdup_printf("{\"subjects\": {\"a\": {\"timed\": {%s}}}}", timed);
    g_autoptr(json_t) measured = json_parse(g_strdelimit(text, "'", '"'), NULL);
    require(measured);
    g_autofree char *study = g_strdup("equation");
    g_autoptr(report_t) report = report_new();
    report->study = study;
    method_caveats(report, &(raw_t){.study = study, .measured = measured});
    method_compare_studies(report, NULL);
    return report->alerts->len == 1;
}

static void a_busy_machine_is_told_and_a_sleeping_command_is_not(void **state G_GNUC_UNUSED)
{
#define WAITS "'rounds': {'elapsed_s': [1, 1], 'cpu_s': [0.5, 0.5]}"
#define COMMAND "'rounds': {'elapsed_s': [1, 1], 'cpu_s': [0.5, 0.5], 'user_s': [0.5, 0.5]}"
    require(is_told_as_busy(WAITS));
    require(!is_told_as_busy("'rounds': {'elapsed_s': [1, 1], 'cpu_s': [0.95, 0.95]}"));
    require(!is_told_as_busy(COMMAND ", 'load': {'cpus': 4, 'others': 0.9}"));
    require(is_told_as_busy(COMMAND ", 'load': {'cpus': 4, 'others': 1.1}"));

    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "sleep 0.01", "sleep 0.011");
    assert_status(run.outcome, 0);
    assert_lacks(read_text(run.folder, "report.md"), "its runs waited for a CPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_go_by_name_and_an_interval_with_its_value),
        cmocka_unit_test(a_rewind_takes_back_the_rows_of_an_earlier_table),
        cmocka_unit_test(a_bad_row_is_logged_and_ends_nothing),
        cmocka_unit_test(a_column_has_even_digits_and_at_least_three),
        cmocka_unit_test(the_page_and_the_screen_show_what_was_chosen),
        cmocka_unit_test(a_phrase_is_freed_with_the_newest_report_of_its_thread),
        cmocka_unit_test(a_busy_machine_is_told_and_a_sleeping_command_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
