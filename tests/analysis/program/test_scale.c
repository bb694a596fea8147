/* `plab scale`, end to end. Where a fit is asserted, the times in raw/ are made up. */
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
    skip_without_program("gnuplot");
    require(file_exists(run.folder, "plots/growth.png"));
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
    assert_contains(run.outcome.out, "2 has no time and is not in the fit: grep failed");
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
    skip_without_program("gnuplot");
    require(file_exists(run.folder, "plots/thread_scaling.png"));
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
    assert_contains(PLAB("scale", "--values", "1,2,3", "--", "echo {}").err, "separate words");
    assert_contains(PLAB("scale", "--", "echo", "{}").err, "say which values");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_size_is_run_and_the_law_is_named),
        cmocka_unit_test(a_size_that_fails_is_left_out),
        cmocka_unit_test(threads_give_the_serial_fraction),
        cmocka_unit_test(bad_values_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
