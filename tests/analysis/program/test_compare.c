/* `plab compare`, end to end. Where a verdict is asserted, the times in raw/ are made up. */
#include <string.h>

#include "analysis/core/command_line.h"
#include "tests/support/timed_runs.h"

static const char *subject(void)
{
    return built_file("stand_ins/subject-plain");
}

static const char *cell_text(const report_t *report, size_t row, const char *column)
{
    return table_text(table_named(report, "comparison"), row, column);
}

static double cell(const report_t *report, size_t row, const char *column)
{
    return table_number(table_named(report, "comparison"), row, column);
}

static void verdicts_follow_the_rounds(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "echo 'a, \"b\"'",
                                      "printf 'a, \"b\"\\n'", "echo c", "sh -c 'echo $$'");
    assert_status(run.outcome, 0);
    assert_contains(run.outcome.out, "The same standard output as A, in every run: B.");
    assert_contains(run.outcome.out, "on line 1 it has c where A has a, \"b\"");
    assert_contains(run.outcome.out, "D's output changes from run to run");
    assert_lacks(read_text(run.folder, "report.md"), "Unknown");

    timed_run_set(run, "compare", (const double[]){0.2, 0.1, 0.25, 0.2});
    g_autoptr(report_t) report = rendered(run.folder);
    const char *const verdicts[] = {"baseline", "faster", "slower", "unclear"};
    const char *const outputs[] = {"yes", "yes", "no", "varies"};
    for (size_t row = 0; row < 4; row++) {
        assert_string_equal(cell_text(report, row, "verdict"), verdicts[row]);
        assert_string_equal(cell_text(report, row, "same_output"), outputs[row]);
    }
    assert_near(cell(report, 1, "speedup"), 2.0, 0.03);
    require(isnan(cell(report, 1, "ic_speedup")) && isnan(cell(report, 1, "peak_bytes")));
    g_autofree char *page = page_of(report);
    assert_contains(page, "C is **slower**: it takes 1.2");
    skip_without_program("gnuplot");
    require(file_exists(run.folder, "plots/comparison.png"));
    require(file_exists(run.folder, "plots/comparison_rounds.png"));
}

static void a_command_that_fails_once_has_no_time(void **state)
{
    (void)state;
    const char *const late = write_script(
        scratch_dir(), "late",
        "echo >>\"$0.runs\"; [ $(wc -l <\"$0.runs\") != 4 ] || { echo oops >&2; exit 7; }");
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "--timeout", "1.5", "true", late,
                                      "sh -c 'kill -SEGV $$'", "sleep 60", "true");
    assert_status(run.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(run.outcome.out, "exit status 7: oops");
    assert_contains(run.outcome.out, "Segmentation fault");
    assert_contains(run.outcome.out, "stopped after 1.5 s");
    g_autoptr(report_t) report = rendered(run.folder);
    for (size_t row = 1; row <= 3; row++) {
        assert_string_equal(cell_text(report, row, "verdict"), "failed");
        require(isnan(cell(report, row, "time_s")) && isnan(cell(report, row, "speedup")));
    }
    assert_near(cell(report, 4, "rounds"), 8, 0);

    const timed_run_t baseless = TIMED_RUN("compare", "--only", "time", "false", "true");
    assert_status(baseless.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(baseless.outcome.out, "B has no speedup, because the baseline failed.");
}

static void options_turn_slower_and_other_output_into_failure(void **state)
{
    (void)state;
    const timed_run_t slower =
        TIMED_RUN("compare", "--only", "time", "--fail-if-slower", "true", "sleep 0.1");
    /* On a machine so busy that `true` once took longer, the verdict is unclear. */
    g_autoptr(report_t) timed = rendered(slower.folder);
    assert_status(slower.outcome, g_str_equal(cell_text(timed, 1, "verdict"), "slower"));
    require(cell(timed, 1, "speedup") < 1.0);

    const char *const input = write_text(scratch_dir(), "input", "b\na\n");
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "--same-output", "--input",
                                      input, "sort", "FIRST=a sh -c 'echo $FIRST; echo b'", "cat");
    assert_status(run.outcome, EXIT_WRONG_ANSWERS);
    g_autoptr(report_t) report = rendered(run.folder);
    assert_string_equal(cell_text(report, 1, "same_output"), "yes");
    assert_string_equal(cell_text(report, 2, "verdict"), "wrong");
    require(isnan(cell(report, 2, "speedup")));
}

static void rounds_stop_when_tight_and_follow_the_warm_ups(void **state)
{
    (void)state;
    const char *const folder = scratch_dir();
    const char *const counter = write_script(folder, "counter", "echo >>\"$0.runs\"");
    const char *const loose = write_text(folder, "loose.ini", "[compare]\ntight_pct = 100\n");
    const char *const out = path_in(folder, "out");
    assert_status(PLAB("compare", "--out", out, "--config", loose, "--only", "time", "--warm-ups",
                       "3", "--time-limit", "600", counter, counter),
                  0);
    g_autoptr(report_t) report = rendered(out);
    const double rounds = cell(report, 0, "rounds");
    require(rounds >= 8 && rounds < 1000);
    assert_near((double)strlen(read_text(folder, "counter.runs")), 2 * (rounds + 3), 0);
}

static void peak_memory_is_the_commands_own(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("compare", "--only", "memory", "true",
                                      "dd if=/dev/zero of=/dev/null bs=16M count=1");
    g_autoptr(report_t) report = rendered(run.folder);
    require(cell(report, 0, "peak_bytes") < 2.5e6);
    assert_near(cell(report, 1, "peak_bytes"), 16 * 1048576 + 1.5e6, 1.5e6);
}

static void the_speedup_splits_into_instructions_and_cpi(void **state)
{
    (void)state;
    skip_without_program("valgrind");
    const char *const settings =
        write_text(scratch_dir(), "simulated.ini", "[counters]\nroute = callgrind\n");
    g_autofree char *baseline = g_shell_quote(subject());
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "counts", "--config", settings, baseline, "true");
    assert_status(run.outcome, 0);
    timed_run_set(run, "compare", (const double[]){0.2, 0.1});
    g_autoptr(report_t) report = rendered(run.folder);
    require(cell(report, 1, "ic_speedup") > 5.0 && cell(report, 1, "l1_miss_pct") > 0.0);
    assert_near(cell(report, 1, "ic_speedup") * cell(report, 1, "cpi_speedup"),
                cell(report, 1, "speedup"), 1e-9);
    require(table_source(table_named(report, "comparison")) & SOURCE_ESTIMATED);
}

static void the_function_whose_time_changed_is_named(void **state)
{
    (void)state;
    const char *const settings = write_text(scratch_dir(), "few.ini", "[compare]\nsamples = 10\n");
    g_autofree char *baseline = command_line_join(STRINGS(subject(), "plain", "600000"));
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "functions", "--config", settings, baseline,
                  "sh -c 'i=0; while [ $i != 5000 ]; do i=$((i+1)); done'");
    assert_status(run.outcome, 0);
    timed_run_set(run, "compare", (const double[]){0.2, 0.01});
    g_autoptr(report_t) report = rendered(run.folder);
    const table_t *const table = table_named(report, "comparison_functions");
    require(CELL(table, "change_s", "function", "step") < 0.0);
    assert_near(CELL(table, "self_s", "function", "step"), 0, 0);
    g_autofree char *page = page_of(report);
    assert_contains(page, "B's largest clear saving is in `step`");
}

static void counting_that_would_take_too_long_is_skipped(void **state)
{
    (void)state;
    const char *const settings =
        write_text(scratch_dir(), "simulated.ini", "[counters]\nroute = callgrind\n");
    const char *const busy = "sh -c 'i=0; while [ $i != 10000 ]; do i=$((i+1)); done'";
    const timed_run_t run = TIMED_RUN("compare", "--only", "counts", "--config", settings,
                                      "--count-limit", "0.1", busy, busy);
    assert_status(run.outcome, 0);
    assert_contains(run.outcome.out, "B was not counted");
    require(!file_exists(run.folder, "raw/compare/command-1.callgrind"));
}

static void counters_give_the_cpi_where_there_are_any(void **state)
{
    (void)state;
    g_autofree char *settings =
        g_strdup_printf("[counters]\nperf = %s\n", built_file("stand_ins/perf"));
    const char *const out = path_in(scratch_dir(), "out");
    assert_status(
        run_program(STRINGS("PLAB_STAND_IN_PERF=skylake", "PLAB_STAND_IN_NS=1e6"),
                    STRINGS(plab_program(), "compare", "--out", out, "--only", "counts",
                            "--time-limit", "0.01", "--config",
                            write_text(scratch_dir(), "perf.ini", settings), "true", "true")),
        0);
    g_autoptr(report_t) report = rendered(out);
    assert_near(cell(report, 1, "cpi"), 0.5, 1e-9);
    assert_near(cell(report, 1, "cpi_speedup"), 1.0, 1e-9);
    assert_near(cell(report, 1, "l1_miss_pct"), 5.0, 1e-9);
    assert_int_equal(table_source(table_named(report, "comparison")),
                     SOURCE_TIMED | SOURCE_HARDWARE);
}

static void bad_commands_are_refused_before_anything_runs(void **state)
{
    (void)state;
    const struct {
        const char *command;
        const char *message;
    } cases[] = {
        {"sort < words", "Use --input FILE"},
        {"echo a|wc", "the | in"},
        {"cat *.c", "the * in"},
        {"echo 'a", "ends inside a quotation"},
        {" ", "is empty"},
        {"./nowhere 1", "command 2 of 2: there is no program \"./nowhere\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const timed_run_t run = TIMED_RUN("compare", "true", cases[i].command);
        assert_status(run.outcome, EXIT_BAD_INPUT);
        assert_contains(run.outcome.err, cases[i].message);
        require(!file_exists(run.folder, "raw"));
    }
    assert_status(PLAB("compare", "true"), EXIT_BAD_INPUT);
    assert_contains(PLAB("compare", "--only", "heap", "true", "true").err, "not \"heap\"");
    assert_contains(PLAB("compare", "--time-limit", "0", "true", "true").err, "--time-limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_follow_the_rounds),
        cmocka_unit_test(a_command_that_fails_once_has_no_time),
        cmocka_unit_test(options_turn_slower_and_other_output_into_failure),
        cmocka_unit_test(rounds_stop_when_tight_and_follow_the_warm_ups),
        cmocka_unit_test(peak_memory_is_the_commands_own),
        cmocka_unit_test(the_speedup_splits_into_instructions_and_cpi),
        cmocka_unit_test(the_function_whose_time_changed_is_named),
        cmocka_unit_test(counting_that_would_take_too_long_is_skipped),
        cmocka_unit_test(counters_give_the_cpi_where_there_are_any),
        cmocka_unit_test(bad_commands_are_refused_before_anything_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
