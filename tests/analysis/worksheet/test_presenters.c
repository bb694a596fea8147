/* The answers to W1, W2, W7 and W9, from the lab's own reference figures. */
#include "analysis/worksheet/worksheet.h"
#include "tests/support/tables.h"

static void add_run(GArray *runs, const char *build, const char *dataset, const char *rows,
                    double cpu_s)
{
    g_autofree char *text =
        g_strconcat("Each sample counts as 0.01 seconds.\ntime seconds seconds\n", rows, NULL);
    const gprof_run_t run = {build, dataset, gprof_parse(test_arena(), text, NULL), 1.0, cpu_s};
    require(run.profile);
    g_array_append_val(runs, run);
}

static void workloads_add_up_by_time_and_each_share_has_its_own_bound(void **state G_GNUC_UNUSED)
{
    GArray *const runs = arena_array(test_arena(), sizeof(gprof_run_t));
    add_run(runs, "O0-pg", "mnist",
            "60.00 4.00 4.00 get\n30.00 6.00 2.00 at\n10.00 6.67 0.67 get\n", 15.0);
    add_run(runs, "O0-pg", "emnist", "99.00 3.33 3.33 fix\n", 10.0);
    add_run(runs, "O3-pg", "mnist",
            "65.00 0.65 0.65 activate\n30.00 0.95 0.30 fix\n5.00 1.00 0.05 main\n", NAN);
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(report_t) report = report_new();
    profile_present(report, runs, config, SOURCE_SAMPLED);

    const table_t *const table = table_named(report, "profile");
    assert_near(CELL(table, "self_pct", "dataset", "all", "function", "get"), 46.7, 1e-9);
    assert_near(CELL(table, "ci_low_pct", "dataset", "all", "function", "get"), 43.63, 0.01);
    g_autofree char *page = page_of(report);
    assert_contains(page, "1 / (1 - 0.4670) = **1.876**");
    assert_contains(page, "1 / (1 - 0.4670 + 0.4670 / 3) = **1.452**");
    assert_contains(page, "did not see **60%**");
    assert_contains(page, "`activate` 65.0% (at most 2.857x), `fix` 30.0% (at most 1.429x).");
}

static void a_profile_with_no_time_gives_no_answer(void **state G_GNUC_UNUSED)
{
    GArray *const runs = arena_array(test_arena(), sizeof(gprof_run_t));
    add_run(runs, "O0-pg", "all", "0.00 0.00 0.00 3 0.00 0.00 get\n", NAN);
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(report_t) report = report_new();
    profile_present(report, runs, config, SOURCE_IMPORTED);
    assert_true(isnan(CELL(table_named(report, "profile"), "amdahl_max", "function", "get")));
    g_autofree char *page = page_of(report);
    assert_lacks(page, "**Answer.**");
    assert_contains(page, "no profile with any time in it at -O3");
}

static void outliers_are_named_for_the_hottest_function(void **state G_GNUC_UNUSED)
{
    const scaling_point_t points[] = {
        {"rare", "mnist", 784, 10, 1, .time_per_call_s = 1e-3},
        {"activate", "cifar100", 3072, 100, 5, .time_per_call_s = 50.32 * 3.96775e-5},
        {"activate", "mnist", 784, 10, 200, .time_per_call_s = 3.96775e-5},
        {"activate", "emnist", 784, 62, 150, .time_per_call_s = 2.08805e-4},
        {"activate", "cifar10", 3072, 10, 100, .time_per_call_s = 1.198 * 3.96775e-5},
    };
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(report_t) report = report_new();
    const scaling_shown_t shown =
        scaling_present(report, points, G_N_ELEMENTS(points), config, SOURCE_IMPORTED);
    assert_string_equal(shown.hottest, "activate");
    assert_near(CELL(shown.table, "relative_time", "dataset", "emnist"), 5.262, 1e-3);
    assert_contains(shown.section->headline, "estimate: cifar10 at 0.31 times the estimate.");
}

static void without_mnist_nothing_is_relative(void **state G_GNUC_UNUSED)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    g_autoptr(report_t) report = report_new();
    const scaling_shown_t shown = scaling_present(
        report, &(scaling_point_t){"f", "emnist", 784, 62, 1, .time_per_call_s = 1e-4}, 1, config,
        SOURCE_IMPORTED);
    assert_true(isnan(table_number(shown.table, 0, "relative_time")));
    assert_string_equal(shown.section->headline, "Not known.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workloads_add_up_by_time_and_each_share_has_its_own_bound),
        cmocka_unit_test(a_profile_with_no_time_gives_no_answer),
        cmocka_unit_test(outliers_are_named_for_the_hottest_function),
        cmocka_unit_test(without_mnist_nothing_is_relative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
