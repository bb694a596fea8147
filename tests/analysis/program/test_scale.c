/* `plab scale`, end to end. Where a fit is asserted, the times in raw/ are made up. */
#include "tests/support/golden.h"
#include "tests/support/timed_runs.h"

static void assert_says(timed_run_t run, const char *study, const double *times_s, const char *part)
{
    timed_run_set(run, study, times_s);
    g_autoptr(report_t) report = rendered(run.folder);
    g_autofree char *page = page_of(report);
    assert_contains(page, part);
}

static void each_size_is_run_and_the_law_is_named(void **state)
{
    (void)state;
    const char *const folder = scratch_dir();
    const char *const script = write_script(folder, "note", "echo >\"$0-$1\"");
    const timed_run_t run =
        TIMED_RUN("scale", "--values", "1e3, 2000,4000;8000 4000,16000", "--", script, "n={}");
    assert_status(run.outcome, 0);
    require(file_exists(folder, "note-n=1000") && file_exists(folder, "note-n=16000"));

    /* 20 ms + 1 ns n^2 */
    assert_says(run, "scale", (const double[]){0.021, 0.024, 0.036, 0.084, 0.276},
                "The time grows as **n^2**.");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_int_equal(table_rows(table_named(report, "growth")), 5);
    assert_near(CELL(table_named(report, "growth_fit"), "exponent", "law", "n^2"), 2.0, 0.02);
    assert_near(CELL(table_named(report, "growth_fit"), "start_up_s", "law", "n^2"), 0.02, 3e-4);
    assert_says(run, "scale", (const double[]){0.101, 0.102, 0.104, 0.108, 0.116},
                "The data cannot tell whether");
    assert_says(run, "scale", (const double[]){0.1, 0.1, 0.1, 0.1, 0.1},
                "a constant cannot be ruled out");
}

static void a_size_that_fails_is_left_out(void **state)
{
    (void)state;
    const char *const folder = scratch_dir();
    write_text(folder, "in-1", "yes\n");
    write_text(folder, "in-2", "no\n");
    write_text(folder, "in-3", "yes\n");
    const timed_run_t run = TIMED_RUN("scale", "--values", "1,2,3", "--input",
                                      path_in(folder, "in-{}"), "--", "grep", "yes");
    assert_status(run.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(run.outcome.out, "has no time: grep failed");
    assert_contains(run.outcome.out, "no law was fitted");
    g_autoptr(report_t) report = rendered(run.folder);
    require(isnan(CELL(table_named(report, "growth"), "time_s", "status", "failed")));

    const timed_run_t none = TIMED_RUN("scale", "--threads", "--values", "2", "--", "false");
    assert_status(none.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(none.outcome.out, "There is no serial fraction");
}

static void threads_give_the_serial_fraction(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("scale", "--threads", "--values", "8,2,4", "--cores", "4",
                                      "--", "sh", "-c", "[ $OMP_NUM_THREADS = {} ]");
    assert_status(run.outcome, 0);
    assert_says(run, "threads", (const double[]){1.2, 0.8, 0.6, 0.9},
                "Counts above 4 are left out of the fit");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(table_number(table_named(report, "thread_fit"), 0, "serial_pct"), 33.3, 0.5);
    assert_near(table_number(table_named(report, "thread_fit"), 0, "amdahl_max"), 3.0, 0.05);
    assert_near(CELL(table_named(report, "thread_scaling"), "threads", "in_fit", "no"), 8, 0);

    assert_says(run, "threads", (const double[]){1, 1, 1, 1}, "**no clear gain**");
    assert_says(run, "threads", (const double[]){1, 2, 3, 4}, "make it **slower**");
    assert_says(run, "threads", (const double[]){1, 0.4, 0.2, 0.2}, "**more than** the number");
    assert_says(run, "threads", (const double[]){1, 0.5, 0.9, 1}, "fits poorly: with 2 threads");
}

static void both_pages_are_written_with_their_graphs(void **state)
{
    (void)state;
    skip_without_program("gnuplot");
    const timed_run_t sizes =
        TIMED_RUN("scale", "--values", "1e3,2e3,4e3,8e3,16e3", "--", "echo {}");
    timed_run_set(sizes, "scale", (const double[]){0.021, 0.024, 0.036, 0.084, 0.276});
    assert_status(PLAB("render", sizes.folder), 0);
    require(file_exists(sizes.folder, "plots/growth.png"));
    g_autoptr(report_t) grown = rendered(sizes.folder);
    assert_golden_report("program/scale", grown, "scale");

    const timed_run_t threads = TIMED_RUN("scale", "--threads", "--values", "2,4,16", "--", "true");
    timed_run_set(threads, "threads", (const double[]){1.2, 0.8, 0.6, 0.9});
    assert_status(PLAB("render", threads.folder), 0);
    require(file_exists(threads.folder, "plots/thread_scaling.png"));
    g_autoptr(report_t) shared = rendered(threads.folder);
    assert_golden_report("program/threads", shared, "threads");
}

static void no_law_is_fitted_after_a_far_slower_first_run(void **state)
{
    (void)state;
    const char *const sorter = write_script(scratch_dir(), "sort-in-place",
                                            "[ -e \"$0.sorted\" ] || sleep 2; : >\"$0.sorted\"");
    const timed_run_t run = TIMED_RUN("scale", "--values", "1,2,3,4", "--", sorter, "{}");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(CELL(table_named(report, "growth"), "value", "status", "unsteady"), 1, 0);
    require(isnan(CELL(table_named(report, "growth_fit"), "exponent", "law", "unclear")));
}

static void the_value_may_reach_the_command_through_what_is_prepared(void **state)
{
    (void)state;
    const char *const input = path_in(scratch_dir(), "in");
    g_autofree char *prepare = g_strdup_printf("sh -c 'seq {} >%s'", input);
    const timed_run_t run = TIMED_RUN("scale", "--values", "1,2,3", "--prepare", prepare, "--input",
                                      input, "--", "A=1", "grep", "2");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(CELL(table_named(report, "growth"), "value", "status", "failed"), 1, 0);
    assert_string_equal(table_text(table_named(report, "growth"), 2, "status"), "timed");
}

static void bad_values_are_refused(void **state)
{
    (void)state;
    const char *const lists[] = {"1,000,2,000,4,000", "1,024,2,048,4,096", "1.000,2.000,4.000",
                                 "1k,2k,4k",          "1,2.5,4",           "-1,2,4",
                                 "1,2,1e99"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const outcome_t outcome = PLAB("scale", "--values", lists[i], "--", "echo", "{}");
        assert_status(outcome, EXIT_BAD_INPUT);
        assert_contains(outcome.err, "is not a whole number");
    }
    assert_contains(PLAB("scale", "--values", "1,2,2", "--", "echo", "{}").err, "at least 3");
    assert_contains(PLAB("scale", "--values", "1,2,3", "--", "echo").err, "put {} where");
    assert_contains(PLAB("scale", "--values", "1,2,3", "--", "echo {} | wc").err, "no shell");
    assert_contains(PLAB("scale", "--", "echo", "{}").err, "say which values");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_is_run_and_the_law_is_named),
        cmocka_unit_test(a_size_that_fails_is_left_out),
        cmocka_unit_test(threads_give_the_serial_fraction),
        cmocka_unit_test(both_pages_are_written_with_their_graphs),
        cmocka_unit_test(no_law_is_fitted_after_a_far_slower_first_run),
        cmocka_unit_test(the_value_may_reach_the_command_through_what_is_prepared),
        cmocka_unit_test(bad_values_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
