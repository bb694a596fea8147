/*
 * What commit 571e9cb stored opens, whole. format3.tar.xz holds its output on synthetic data,
 * without the pages and graphs:
 *
 *     results/    every study, and a profile, compare, scale and race, with small.ini's settings
 *     entries/, raced/, code.csv    two students' code for an exercise, its race and its points
 *     marks.csv, gradebook.csv      format 2's class, marked again
 */
#include "analysis/report/writers.h"
#include "tests/support/classes.h"
#include "tests/support/releases.h"

static const char *const folders[] = {"results", "raced", NULL};

enum { STORED_TABLES = 85 };

/* That release wrote stray bytes there, in the rows of a profile that shares a race's folder. */
static const char *const stray[] = {"program_limits.data", "cycle_stack.data", NULL};

static void every_table_is_rebuilt_as_it_was(void **state G_GNUC_UNUSED)
{
    const char *const root = release_unpacked("format3.tar.xz");
    /* Some are line ends, which would be read as more rows. */
    static pattern_t bytes = {.source = "(?s)(?<=,sampled\\+modelled,).*?\r\n"};
    const char *const name = "results/tables/cycle_stack.csv";
    g_autofree char *csv = pattern_replace(&bytes, read_text(root, name), "\r\n");
    write_text(root, name, csv);
    assert_int_equal(assert_same_tables(root, root, folders, stray), STORED_TABLES);
}

static void each_row_of_a_shared_table_has_its_own_studys_data(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = rendered(path_in(release_unpacked("format3.tar.xz"), "results"));
    EACH (const char, name, STRINGS("program_limits", "cycle_stack")) {
        g_autofree char *csv = csv_from_table(table_named(report, name));
        g_autoptr(json_t) rows = csv_rows(csv);
        size_t raced = 0;
        EACH (const json_t, row, rows) {
            const bool is_raced = *json_get_text(row, "subject") != '\0';
            assert_string_equal(json_get_text(row, "data"), is_raced ? "synthetic" : "");
            raced += is_raced;
        }
        assert_in_range(raced, 1, json_array_size(rows) - 1);
    }
}

static void every_table_passes_the_audit(void **state G_GNUC_UNUSED)
{
    const char *const root = release_unpacked("format3.tar.xz");
    assert_contains(PLAB_IN(root, "check", "results").out,
                    "(76 right, 0 plausible, 0 wrong, 43 missing, 0 not checkable)");
    /* The rest of such a row is audited. */
    const char *const name = "results/tables/cycle_stack.csv";
    g_autoptr(GString) csv = g_string_new(read_text(root, name));
    require(g_string_replace(csv, ",,sampled+modelled,", ",x,sampled+modelled,", 0) > 0);
    write_text(root, name, csv->str);
    assert_contains(PLAB_IN(root, "check", "results").out, "(75 right, 0 plausible, 1 wrong,");
}

static void a_class_keeps_its_marks(void **state G_GNUC_UNUSED)
{
    const char *const root = release_unpacked("format3.tar.xz");
    const outcome_t run = PLAB_IN(release_unpacked("format2.tar.xz"), "check", "--lab", "mylab",
                                  "class", "--marks", path_in(root, "marks.csv"));
    assert_same_rows("gradebook", run.out, read_text(root, "gradebook.csv"), STRINGS(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_rebuilt_as_it_was),
        cmocka_unit_test(each_row_of_a_shared_table_has_its_own_studys_data),
        cmocka_unit_test(every_table_passes_the_audit),
        cmocka_unit_test(a_class_keeps_its_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
