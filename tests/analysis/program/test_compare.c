/* `plab compare`, end to end. Where a verdict is asserted, the times in raw/ are made up. */
#include <signal.h>
#include <string.h>

#include "analysis/core/command_line.h"
#include "analysis/report/writers.h"
#include "tests/support/golden.h"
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

/* The report with these times in place of the real ones. The caller owns it. */
static report_t *timed_as(timed_run_t run, const double *times_s)
{
    timed_run_set(run, "compare", times_s);
    return rendered(run.folder);
}

static void assert_column(const report_t *report, const char *column, const char *const *texts)
{
    assert_int_equal(table_rows(table_named(report, "comparison")), g_strv_length((char **)texts));
    for (size_t row = 0; texts[row]; row++)
        assert_string_equal(cell_text(report, row, column), texts[row]);
}

static void verdicts_follow_the_rounds(void **state)
{
    (void)state;
    const char *const counter =
        write_script(scratch_dir(), "count", "echo >>\"$0.runs\"; wc -l <\"$0.runs\"");
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "echo 'a, \"b\"'",
                                      "printf 'a, \"b\"\\n'", "echo c", counter);
    assert_status(run.outcome, 0);
    g_autoptr(report_t) report = timed_as(run, (const double[]){0.2, 0.1, 0.25, 0.2});
    assert_column(report, "verdict", STRINGS("baseline", "faster", "slower", "unclear"));
    assert_column(report, "same_output", STRINGS("yes", "yes", "no", "varies"));
    assert_near(cell(report, 1, "speedup"), 2.0, 0.03);
    assert_near(cell(report, 2, "previous_speedup"), 0.4, 0.01);
    assert_near(cell(report, 3, "previous_speedup"), 1.25, 0.02);
    require(isnan(cell(report, 1, "ic_speedup")) && isnan(cell(report, 1, "peak_bytes")));
}

static void the_page_and_the_screen_say_all_of_it(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "echo 1", "printf '1\\n'",
                                      "echo 2", "echo 1", "false");
    g_autoptr(report_t) report = timed_as(run, (const double[]){0.2, 0.1, 0.25, 0.2, 0});
    assert_golden_report("program/compare", report, "compare");
}

static void the_graphs_are_drawn(void **state)
{
    (void)state;
    skip_without_program("gnuplot");
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "echo 'a, \"b\"'", "true");
    timed_run_set(run, "compare", (const double[]){0.2, 0.1});
    assert_status(PLAB("render", run.folder), 0);
    require(file_exists(run.folder, "plots/comparison.png"));
    require(file_exists(run.folder, "plots/comparison_rounds.png"));
}

static void work_left_running_is_in_the_time(void **state)
{
    (void)state;
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "time", "sh -c '(sleep 0.1; echo ok) & wait'",
                  "sh -c '(sleep 0.1; echo ok) &'", "sh -c 'sleep 600 &'");
    g_autoptr(report_t) report = rendered(run.folder);
    require(cell(report, 1, "time_s") >= 0.1);
    assert_string_equal(cell_text(report, 1, "same_output"), "yes");
    assert_contains(run.outcome.out, "B leaves work running");
    assert_string_equal(cell_text(report, 2, "verdict"), "failed");
}

static void a_first_run_that_does_the_work_for_all_leaves_no_verdict(void **state)
{
    (void)state;
    const char *const sorter = write_script(scratch_dir(), "sort-in-place",
                                            "[ -e \"$0.sorted\" ] || sleep 2; : >\"$0.sorted\"");
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "sleep 0.02", sorter);
    g_autoptr(report_t) report = rendered(run.folder);
    assert_string_equal(cell_text(report, 1, "verdict"), "unclear");
    require(isnan(cell(report, 1, "speedup")) && isnan(cell(report, 1, "time_s")));
    assert_contains(run.outcome.out, "--prepare");
}

static void every_run_is_prepared_and_that_is_not_timed(void **state)
{
    (void)state;
    const char *const folder = scratch_dir();
    const char *const fresh = path_in(folder, "fresh");
    g_autofree char *prepare = g_strdup_printf("sh -c ': >%s; echo >>%s.made'", fresh, fresh);
    g_autofree char *consume = g_strdup_printf("rm %s", fresh);
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "memory", "--prepare", prepare, consume, consume);
    assert_status(run.outcome, 0);
    /* A warm-up, eight rounds and the run for the peak of memory. */
    assert_int_equal(strlen(read_text(folder, "fresh.made")), 2 * (1 + 8 + 1));

    const timed_run_t broken = TIMED_RUN("compare", "--prepare", "false", "true", "true");
    assert_status(broken.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(broken.outcome.out, "preparing a run: false failed");

    const char *const hasty = write_text(folder, "hasty.ini", "[program]\ntimeout_s = 0.2\n");
    const timed_run_t hung = TIMED_RUN("compare", "--config", hasty, "--timeout", "0.1",
                                       "--prepare", "sleep 600", "true", "true");
    assert_status(hung.outcome, EXIT_WRONG_ANSWERS);
    assert_contains(hung.outcome.out, "preparing a run: sleep was stopped after 0.2 s");
}

static void a_long_output_is_compared_to_its_end(void **state)
{
    (void)state;
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "time", "seq 100000", "seq 1 100000", "seq 99999");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_column(report, "same_output", STRINGS("yes", "yes", "no"));
    assert_contains(run.outcome.out, "on line 100000 it has nothing where A has 100000");
}

static void redirected_input_and_the_commands_own_path_are_used(void **state)
{
    (void)state;
    const char *const folder = scratch_dir();
    write_script(folder, "new/sort", "echo other");
    g_autofree char *line = g_strdup_printf(
        "cd %s && printf '10\\n9\\n' >in && exec %s compare --only time --time-limit 0.01 sort "
        "'sort -n' 'PATH=new:/usr/bin sort' <in",
        folder, plab_program());
    const outcome_t outcome = RUN("sh", "-c", line);
    assert_contains(outcome.out, "B's output is not A's: on line 1 it has 9 where A has 10");
    assert_contains(outcome.out, "C's output is not A's: on line 1 it has other where A has 10");
}

static void numbers_may_differ_and_lines_may_be_ignored(void **state)
{
    (void)state;
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "time", "--tolerance", "1e-9", "--ignore", "^took",
                  "--ignore", "^at ", "sh -c 'echo took $$; echo 15.779020458984672'",
                  "sh -c 'echo 15.779020458985201; echo at $$'",
                  "sh -c 'echo took $$; echo 8.2360838822733413'");
    assert_status(run.outcome, EXIT_WRONG_ANSWERS);
    g_autoptr(report_t) report = timed_as(run, (const double[]){0.2, 0.1, 0.1});
    assert_column(report, "verdict", STRINGS("baseline", "faster", "wrong"));
    const timed_run_t blind =
        TIMED_RUN("compare", "--only", "time", "--ignore", ".", "echo a", "echo b");
    assert_contains(blind.outcome.out, "their results were not compared");
}

static void a_check_decides_who_is_right(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("compare", "--only", "time", "--check", "grep -q '^sum 6 '",
                                      "sh -c 'echo sum 6 $$'", "sh -c 'seq 99999; echo sum 6 $$'",
                                      "sh -c 'echo sum 5 $$'");
    assert_status(run.outcome, EXIT_WRONG_ANSWERS);
    g_autoptr(report_t) report = timed_as(run, (const double[]){0.2, 0.1, 0.1});
    assert_column(report, "verdict", STRINGS("baseline", "faster", "wrong"));

    const timed_run_t baseless =
        TIMED_RUN("compare", "--only", "time", "--check", "grep -q b", "echo a", "echo b");
    g_autoptr(report_t) unfounded = timed_as(baseless, (const double[]){0.2, 0.1});
    assert_column(unfounded, "verdict", STRINGS("wrong", "unclear"));
}

static void the_verdict_outlasts_an_interrupt(void **state)
{
    (void)state;
    /* Its tenth run is the first after the timing, under a launcher that is plab's child. */
    const char *const stopper =
        write_script(scratch_dir(), "stop",
                     "echo >>\"$0.runs\"; [ $(wc -l <\"$0.runs\") != 10 ] || "
                     "{ kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat); sleep 60; }");
    const timed_run_t run = TIMED_RUN("compare", "--only", "memory,functions", "true", stopper);
    assert_status(run.outcome, 128 + SIGTERM);
    assert_contains(run.outcome.out, "baseline");
    assert_contains(run.outcome.out, "No peak of memory for B: the run was interrupted");
    assert_contains(run.outcome.out, "No functions for A, B: the run was interrupted");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(cell(report, 1, "rounds"), 8, 0);
    require(cell(report, 0, "peak_bytes") > 0 && isnan(cell(report, 1, "peak_bytes")));
}

static void the_verdict_outlasts_an_interrupt_while_graphs_are_drawn(void **state)
{
    (void)state;
    const char *const tools = scratch_dir();
    write_script(tools, "gnuplot", "mkdir \"$0.once\" && kill -TERM $PPID; exit 1");
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const outcome_t outcome = run_program(
        STRINGS(path), STRINGS(plab_program(), "compare", "--out", path_in(tools, "out"), "--only",
                               "time", "--time-limit", "0.01", "true", "true"));
    assert_status(outcome, 128 + SIGTERM);
    require(file_exists(tools, "out/tables/comparison.csv"));
}

static void the_verdict_outlasts_damage_and_failures_replace_nothing(void **state)
{
    (void)state;
    const timed_run_t run = TIMED_RUN("scale", "--values", "1,2,3", "--", "echo", "{}");
    write_text(run.folder, "raw/scale/measured.json", "{}");
    const char *const tools = scratch_dir();
    write_script(tools, "gnuplot", "exit 1");
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const outcome_t outcome =
        run_program(STRINGS(path), STRINGS(plab_program(), "compare", "--out", run.folder, "--only",
                                           "time", "--time-limit", "0.01", "true", "true"));
    assert_status(outcome, 0);
    assert_contains(outcome.out, "baseline");
    assert_contains(outcome.err, "the scale study is damaged");

    const char *const before = read_text(run.folder, "raw/compare/measured.json");
    assert_status(PLAB("compare", "--out", run.folder, "false", "false"), EXIT_WRONG_ANSWERS);
    assert_string_equal(read_text(run.folder, "raw/compare/measured.json"), before);
    require(!file_exists(run.folder, "earlier/compare"));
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
        TIMED_RUN("compare", "--only", "time", "--fail-if-slower", "true", "sleep 0.4");
    assert_status(slower.outcome, EXIT_WRONG_ANSWERS);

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
    /* It sleeps, so that waiting for a CPU is a small part of its time. */
    const char *const counter = write_script(folder, "counter", "echo >>\"$0.runs\"; sleep 0.05");
    const char *const loose = write_text(folder, "loose.ini", "[compare]\ntight_pct = 100\n");
    const char *const out = path_in(folder, "out");
    assert_status(PLAB("compare", "--out", out, "--config", loose, "--only", "time", "--warm-ups",
                       "3", "--time-limit", "600", counter, counter),
                  0);
    g_autoptr(report_t) report = rendered(out);
    const double rounds = cell(report, 0, "rounds");
    /* A few more only where the machine is so busy that a ratio is off by a factor of e. */
    assert_in_range(rounds, 8, 60);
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
    /* The screen comes in two parts, before and after the memory is read, and reads as one. */
    g_autofree char *screen = terminal_from_report(report, "compare", 0);
    assert_contains(run.outcome.out, screen);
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
    require(cell(report, 1, "l1_misses") > 0.0);
    assert_contains(run.outcome.out, "L1 misses");
    assert_near(cell(report, 1, "ic_speedup") * cell(report, 1, "cpi_speedup"),
                cell(report, 1, "speedup"), 1e-9);
    require(table_source(table_named(report, "comparison")) & SOURCE_ESTIMATED);
}

/* `name` takes `steps` dependent divisions. */
static char *divider(const char *name, const char *steps)
{
    const char *const folder = scratch_dir();
    const char *const source =
        write_text(folder, "divide.c",
                   "__attribute__((noinline)) double NAME(int n)\n"
                   "{ volatile double x = 1.5; while (n--) x = 3 / x; return x; }\n"
                   "int main(void) { return NAME(STEPS) < 0; }\n");
    g_autofree char *named = g_strconcat("-DNAME=", name, NULL);
    g_autofree char *sized = g_strconcat("-DSTEPS=", steps, NULL);
    assert_status(RUN("cc", "-O1", "-g", named, sized, "-o", path_in(folder, name), source), 0);
    return g_shell_quote(path_in(folder, name));
}

static void a_renamed_function_saves_only_the_difference(void **state)
{
    (void)state;
    skip_without_program("cc");
    g_autofree char *old = divider("solve_v1", "5000000");
    g_autofree char *new = divider("solve_v2", "4000000");
    g_autofree char *less = divider("solve_v1", "2000000");
    const char *const settings = write_text(scratch_dir(), "few.ini", "[compare]\nsamples = 100\n");
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "functions", "--config", settings, old, new, less);
    assert_status(run.outcome, 0);
    g_autoptr(report_t) report = timed_as(run, (const double[]){0.061, 0.049, 0.025});
    const table_t *const table = table_named(report, "comparison_functions");
    assert_near(CELL(table, "change_s", "function", "solve_v1 -> solve_v2"), -0.012, 0.006);
    g_autofree char *page = page_of(report);
    assert_contains(page, "C's largest clear saving is in `solve_v1`");
}

/* Made-up findings: a loop of 1e9 instructions at 1 GHz, with its CPI without each of two limits.
 */
static void set_findings(timed_run_t run, int command, double cpi, double without_memory,
                         double without_instructions)
{
    g_autofree char *stack = g_strdup_printf(
        "{'full': %g, 'branches': %g, 'dependencies': %g, 'tlb': %g, 'half_clock': %g, 'memory': "
        "%g, "
        "'memory_branches': %g, 'memory_branches_dependencies': %g, 'instructions': %g}",
        cpi, cpi, cpi, cpi, cpi, without_memory, without_memory, without_memory,
        without_instructions);
    g_autofree char *findings = g_strdup_printf(
        "{'instructions': 1e9, 'clock_hz': 1e9, 'width': 4, 'threads': 1, 'system_s': 0, "
        "'sampled_s': %g, 'cpi': %s, 'loops': [{'function': 'walk', 'file': 'a.c', 'line': 7, "
        "'instructions': 1e9, 'seconds': %g, 'own_seconds': %g, 'samples': 2000, "
        "'iteration_instructions': 10, 'cpi': %s, 'mix': {'divider': 0.9}, "
        "'access': {'file': 'a.c', 'line': 8, 'level': 3, 'miss_share': 0.9}}]}",
        cpi, stack, cpi, cpi, stack);
    g_autofree char *name = g_strdup_printf("compare/command-%d.model.json", command);
    rewrite_raw(run.folder, name, g_strdelimit(findings, "'", '"'));
}

static void only_a_faster_command_is_said_to_have_eased_a_limit(void **state)
{
    (void)state;
    const timed_run_t run =
        TIMED_RUN("compare", "--only", "time", "true 1", "true 2", "true 3", "true 4");
    set_findings(run, 1, 2.0, 0.5, 2.0);
    set_findings(run, 2, 0.5, 0.5, 0.1);
    set_findings(run, 3, 2.0, 0.5, 2.0);
    rewrite_raw(run.folder, "compare/command-4.model.json", "{\"declined\": \"it uses AVX-512\"}");
    g_autoptr(report_t) report = timed_as(run, (const double[]){2.0, 0.5, 2.0, 1.0});
    const table_t *const limits = table_named(report, "comparison_limits");
    assert_int_equal(table_rows(limits), 3);
    assert_string_equal(table_text(limits, 0, "limit"), "memory");
    assert_string_equal(table_text(limits, 1, "limit"), "instructions");
    g_autofree char *page = page_of(report);
    assert_contains(page, "B against A: The limit was memory");
    assert_lacks(page, "C against A");
    assert_contains(page, "No cause for D: it uses AVX-512");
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
    assert_contains(run.outcome.out, "No misses for A, B");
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
        {"sort < words", "--input FILE"},
        {"echo a|wc", "the | in"},
        {"echo \"$N\"", "the $ in"},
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
    assert_contains(PLAB("compare", "--only", "heap", "true", "true").err, "heap");
    assert_contains(PLAB("compare", "--ignore", "(", "true", "true").err, "--ignore");
    assert_contains(PLAB("compare", "--tolerance", "5%", "true", "true").err, "--tolerance");
    assert_contains(PLAB("compare", "--check", "./none", "true", "true").err, "--check");
    assert_contains(PLAB("compare", "--time-limit", "0", "true", "true").err, "--time-limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_follow_the_rounds),
        cmocka_unit_test(the_page_and_the_screen_say_all_of_it),
        cmocka_unit_test(the_graphs_are_drawn),
        cmocka_unit_test(work_left_running_is_in_the_time),
        cmocka_unit_test(a_first_run_that_does_the_work_for_all_leaves_no_verdict),
        cmocka_unit_test(every_run_is_prepared_and_that_is_not_timed),
        cmocka_unit_test(a_long_output_is_compared_to_its_end),
        cmocka_unit_test(redirected_input_and_the_commands_own_path_are_used),
        cmocka_unit_test(numbers_may_differ_and_lines_may_be_ignored),
        cmocka_unit_test(a_check_decides_who_is_right),
        cmocka_unit_test(the_verdict_outlasts_an_interrupt),
        cmocka_unit_test(the_verdict_outlasts_an_interrupt_while_graphs_are_drawn),
        cmocka_unit_test(the_verdict_outlasts_damage_and_failures_replace_nothing),
        cmocka_unit_test(a_command_that_fails_once_has_no_time),
        cmocka_unit_test(options_turn_slower_and_other_output_into_failure),
        cmocka_unit_test(rounds_stop_when_tight_and_follow_the_warm_ups),
        cmocka_unit_test(peak_memory_is_the_commands_own),
        cmocka_unit_test(the_speedup_splits_into_instructions_and_cpi),
        cmocka_unit_test(a_renamed_function_saves_only_the_difference),
        cmocka_unit_test(only_a_faster_command_is_said_to_have_eased_a_limit),
        cmocka_unit_test(counting_that_would_take_too_long_is_skipped),
        cmocka_unit_test(counters_give_the_cpi_where_there_are_any),
        cmocka_unit_test(bad_commands_are_refused_before_anything_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
