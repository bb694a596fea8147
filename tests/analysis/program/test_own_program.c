/* `plab profile` on tests/subjects/subject.c, which calls `step` 50,000 times and holds 1 MB. */
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/studies/valgrind_view.h"
#include "tests/support/tables.h"

typedef struct {
    const char *folder;
    const char *printed;
    const char *page;
} profiled_t;

static const char *subject(const char *variant)
{
    g_autofree char *name = g_strconcat("stand_ins/subject-", variant, NULL);
    return built_file(name);
}

/* `machine` is the one that the stand-in perf plays. */
static profiled_t profile(const char *machine, const char *const *words)
{
    skip_without_program("valgrind");
    const char *const out = path_in(scratch_dir(), "100% results");
    g_autofree char *settings = g_strdup_printf("[counters]\nperf = %s\n[program]\nsampled_s = 0\n",
                                                built_file("stand_ins/perf"));
    g_autofree char *choice = g_strconcat("PLAB_STAND_IN_PERF=", machine, NULL);
    g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func(g_free);
    args_add(args, STRINGS(plab_program(), "profile", "--out", out, "--config",
                           write_text(scratch_dir(), "perf.ini", settings)));
    args_add(args, words);
    g_ptr_array_add(args, NULL);
    const outcome_t outcome =
        run_program(STRINGS(choice, "PLAB_STAND_IN_NS=1e6"), (const char *const *)args->pdata);
    assert_status(outcome, 0);
    return (profiled_t){out, outcome.out, read_text(out, "report.md")};
}

static void a_program_gets_every_table_by_both_routes(void **state)
{
    (void)state;
    const char *const input = write_text(scratch_dir(), "input", "0");
    const profiled_t run = profile(
        "skylake", STRINGS("--only", "all", "--input", input, "--", subject("plain"), "reads"));
    assert_contains(run.printed, "subject-plain finished with exit status 0.\n");
    assert_contains(run.printed, "Most called: step, by work.");
    assert_contains(run.printed, "0 distinct errors; bytes lost: 0.");
    assert_lacks(run.printed, "gprof");
    assert_contains(run.printed, "Where the time goes\n");

    g_autoptr(report_t) report = rendered(run.folder);
    const table_t *const mix = table_named(report, "program_mix");
    assert_int_equal(table_source(mix), SOURCE_COUNTED | SOURCE_HARDWARE);
    assert_near(table_number(mix, 0, "flops"), 20 * 50000, 100);
    require(isnan(table_number(mix, 0, "cycles")));
    assert_near(table_number(mix, 1, "cpi"), 0.5, 1e-9);
    assert_near(table_number(table_named(report, "program_misses"), 1, "l1_miss_pct"), 5.0, 1e-9);
    assert_near(CELL(table_named(report, "program_functions"), "calls", "function", "step"), 50000,
                0);
    assert_near(CELL(table_named(report, "program_heap_sites"), "bytes", "function", "main"), 1e6,
                0);
}

static void a_crash_is_reported_with_its_place(void **state)
{
    (void)state;
    const profiled_t run =
        profile("skylake", STRINGS("--only", "counts,errors", "--", subject("plain"), "crashes"));
    assert_contains(run.printed, "crashed with signal 11");
    assert_contains(run.printed, "SIGSEGV came in main (subject.c:");
    assert_contains(run.printed, "bytes lost: unknown");
    assert_contains(run.page, "up to the crash");
    assert_contains(run.page, "does not run to its end");
}

static void failure_and_missing_symbols_are_reported(void **state)
{
    (void)state;
    const profiled_t run =
        profile("vm", STRINGS("--only", "counts", "--", subject("stripped"), "fails"));
    assert_contains(run.printed, "failed with exit status 7. It has no symbols.");
    assert_contains(run.printed, "Most executed: subject-stripped+0x");
    assert_contains(run.page, "no hardware counters");
    assert_contains(read_text(run.folder, "report.html"), "&lt;b&gt;no such *file*&lt;/b&gt;");
}

static void the_time_limit_is_reported(void **state)
{
    (void)state;
    const profiled_t run = profile(
        "vm", STRINGS("--only", "all", "--timeout", "0,3", "--", subject("plain"), "hangs"));
    assert_contains(run.printed, "was stopped at the time limit of 0.3 s");
    assert_contains(run.printed, "ask for the start of its run with --only errors");
    g_autoptr(report_t) report = rendered(run.folder);
    const table_t *const runs = table_named(report, "program_runs");
    assert_near(CELL(runs, "timed_out", "run", "sampled"), 1, 0);
    require(isnan(CELL(runs, "elapsed_s", "run", "memcheck")));
    require(isnan(CELL(runs, "signal", "run", "plain")) &&
            isnan(CELL(runs, "exit_status", "run", "plain")));
}

static void a_run_that_valgrind_changes_is_not_passed_off_as_clean(void **state)
{
    (void)state;
    const char *const script =
        write_script(scratch_dir(), "run", "case $LD_PRELOAD in *vgpreload*) exit 1; esac\n");
    const profiled_t run = profile("vm", STRINGS("--only", "errors", "--", script));
    assert_contains(run.printed, "exit status 0. Under valgrind it ended differently");
    assert_contains(run.printed, "(of a run that ended differently)");
}

static void a_pg_program_behind_a_script_gets_gprofs_profile(void **state)
{
    (void)state;
    skip_without_program("gprof");
    const char *const folder = scratch_dir();
    const char *const script = write_script(folder, "run", "cd \"$1\" && \"$2\" leaks; exit $?\n");
    const profiled_t run =
        profile("vm", STRINGS("--only", "counts,errors", "--", script, folder, subject("pg")));
    assert_contains(run.printed, "Most called: step, by work.");
    assert_contains(run.printed, "1 distinct error; bytes lost: 1,000,000.");
    assert_lacks(run.printed, "ended differently");
    assert_false(file_exists(folder, "gmon.out"));
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(CELL(table_named(report, "program_gprof"), "calls", "function", "step"), 50000, 0);

    rewrite_raw(run.folder, "program/program.gprof", "");
    assert_contains(PLAB("render", run.folder).err, "raw/program/program.gprof: ");

    /* A record of any shape renders. */
    rewrite_raw(run.folder, "program/measured.json",
                "{\"notes\": {\"command\": [7], \"parts\": 1}, "
                "\"subjects\": {\"program\": {\"runs\": {\"plain\": []}}}}");
    assert_status(PLAB("render", run.folder), 0);
}

/* The model may decline on this machine, but then it says so. */
static void the_default_is_time_and_cause(void **state G_GNUC_UNUSED)
{
    const profiled_t run = profile("vm", STRINGS("--", built_file("stand_ins/busy-plain")));
    require(strstr(run.printed, "Why it is slow\n") < strstr(run.printed, "Where the time goes\n"));
    require(file_exists(run.folder, "tables/program_limits.csv") ==
            !strstr(run.printed, "No cause is named"));
    assert_true(file_exists(run.folder, "raw/program/program.model.json"));
    assert_false(file_exists(run.folder, "raw/program/program.callgrind"));
    assert_false(file_exists(run.folder, "raw/program/program.massif"));
}

static void variables_and_preparing_reach_every_run(void **state G_GNUC_UNUSED)
{
    const char *const token = path_in(scratch_dir(), "token");
    g_autofree char *prepare = g_strdup_printf("touch '%s'", token);
    const profiled_t run =
        profile("vm", STRINGS("--only", "time,errors", "--prepare", prepare, "--", "CODE=3", "sh",
                              "-c", "rm \"$0\" && exit $CODE", token));
    g_autoptr(report_t) report = rendered(run.folder);
    for (const char *const *name = STRINGS("sampled", "plain", "memcheck"); *name; name++)
        assert_near(CELL(table_named(report, "program_runs"), "exit_status", "run", *name), 3, 0);
}

static void time_alone_gives_lines_and_a_flame_graph(void **state G_GNUC_UNUSED)
{
    const profiled_t run = profile("vm", STRINGS("--only", "Time", "--input", "/dev/null", "--",
                                                 built_file("stand_ins/busy-plain")));
    assert_contains(run.printed, "heavy has ");
    assert_contains(run.printed, "SPIN(120);");
    assert_false(file_exists(run.folder, "raw/program/program.callgrind"));
    assert_contains(read_text(run.folder, "plots/program_flame.folded"), ";main;heavy ");
    const char *const html = read_text(run.folder, "report.html");
    assert_contains(html, "<title>heavy: ");
    assert_contains(html, "&lt;script&gt;alert(1)");
    assert_lacks(html, "<script");
}

static void a_region_limits_the_counts_and_the_time(void **state G_GNUC_UNUSED)
{
    const profiled_t run =
        profile("skylake", STRINGS("--only", "time,counts", "--", subject("plain"), "marks"));
    assert_contains(run.page, "It marks a region");
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(CELL(table_named(report, "program_functions"), "calls", "function", "step"), 30000,
                0);
    assert_near(table_number(table_named(report, "program_mix"), 1, "cpi"), 0.5, 1e-9);
}

static void the_counts_of_forked_and_spawned_children_are_added_once(void **state G_GNUC_UNUSED)
{
    const profiled_t run =
        profile("vm", STRINGS("--only", "time,counts", "--", subject("plain"), "forks", "200000"));
    g_autoptr(report_t) report = rendered(run.folder);
    assert_near(CELL(table_named(report, "program_functions"), "calls", "function", "step"), 202001,
                0);
    const table_t *const lines = table_named(report, "program_lines");
    require(CELL(lines, "instructions", "function", "step") >= 20 * 202000);
}

/* The stand-in fails as valgrind does where the limit is a billion. */
static void a_huge_limit_of_open_files_is_lowered_for_valgrind(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const tools = scratch_dir();
    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    g_autofree char *code = g_strdup_printf(
        "[ $1 = --version ] || [ $(ulimit -n) -le 16384 ] || exit 1\nexec '%s' \"$@\"\n", valgrind);
    write_script(tools, "valgrind", code);
    const outcome_t outcome =
        RUN("sh", "-c",
            "ulimit -n $(ulimit -H -n); PATH=$1:$PATH exec \"$2\" profile --only errors -- true",
            "sh", tools, plab_program());
    assert_contains(outcome.out, "0 distinct errors");
}

static void a_large_stack_frame_is_no_error(void **state G_GNUC_UNUSED)
{
    const profiled_t run =
        profile("vm", STRINGS("--only", "errors", "--", subject("plain"), "stack"));
    assert_contains(run.printed, "0 distinct errors");
}

static void redirected_input_reaches_every_run(void **state G_GNUC_UNUSED)
{
    const char *const input = write_text(scratch_dir(), "input", "5");
    const char *const once = write_text(scratch_dir(), "once.ini", "[program]\nsampled_s = 0\n");
    const char *const *const words = STRINGS(plab_program(), "profile", "--only=time", "--config",
                                             once, "--", subject("plain"), "reads");
    g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(g_free);
    args_add(argv, STRINGS("sh", "-c", "exec \"$@\" <\"$0\"", input));
    args_add(argv, words);
    g_ptr_array_add(argv, NULL);
    assert_contains(run_program(NULL, (const char *const *)argv->pdata).out,
                    "failed with exit status 5.\n");
    g_free(argv->pdata[2]);
    argv->pdata[2] = g_strdup("cat \"$0\" | \"$@\"");
    assert_contains(run_program(NULL, (const char *const *)argv->pdata).err, "--input");
}

static void a_pass_that_cannot_finish_is_not_started(void **state G_GNUC_UNUSED)
{
    const profiled_t run = profile("vm", STRINGS("--only", "all", "--timeout", "0.5", "--",
                                                 built_file("stand_ins/busy-plain")));
    assert_contains(run.printed, "Not measured: ");
    assert_contains(run.printed, " --only ");
    assert_false(file_exists(run.folder, "raw/program/program.callgrind"));
}

static void bad_requests_are_refused_before_anything_runs(void **state)
{
    (void)state;
    const char *const out = path_in(scratch_dir(), "results");
    const char *const source = write_text(scratch_dir(), "a.c", "");
    const struct {
        outcome_t outcome;
        const char *message;
    } cases[] = {
        {PLAB("profile", "--out", out), "too few"},
        {PLAB("profile", "--out", out, "--", "true | cat"), "sh -c"},
        {PLAB("profile", "--out", out, "--", source), "not executable"},
        {PLAB("profile", "--out", out, "--timeout", "0", "--", "true"), "--timeout"},
        {PLAB("profile", "--out", out, "--only", "time,cache", "--", "true"), "\"cache\" is none"},
        {PLAB("profile", "--out", out, "--input", "/", "--", "true"), "not a regular file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_status(cases[i].outcome, 2);
        assert_contains(cases[i].outcome.err, cases[i].message);
    }
    assert_false(file_exists(out, "."));
}

static void names_stay_text_in_the_call_graph(void **state)
{
    (void)state;
    g_autofree char *text = g_strdup("events: Ir\nfn=a\"];x[image=\"\\N&lt;\n1 5\ntotals: 5\n");
    callgrind_t *const parsed = callgrind_parse(test_arena(), text, NULL);
    require(parsed);
    g_autoptr(report_t) report = report_new();
    section_t *const section = report_section(report, "P4", "Calls");
    calls_present(section, "", parsed, "\"", CLAIM_BOTTLENECK);
    const char *const dot = g_array_index(section->blocks, block_t, 1).plot.dot;
    assert_contains(dot, "[label=\"a\\\"];x[image=\\\"\\\\N&amp;lt;\\n");
    assert_contains(dot, "Call graph of \\\"\\n");
}

static void a_static_programs_heap_is_unknown_not_empty(void **state G_GNUC_UNUSED)
{
    const profiled_t run =
        profile("vm", STRINGS("--only", "time,heap,errors", "--", built_file("stand_ins/static")));
    assert_contains(run.printed, "did not load the sampler");
    assert_contains(run.printed, "Not measured: valgrind cannot follow");
    assert_false(file_exists(run.folder, "tables/program_heap.csv"));
    assert_false(file_exists(run.folder, "tables/program_memcheck.csv"));
}

static void a_relative_tmpdir_serves_valgrind_too(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const folder = scratch_dir();
    const char *const script = write_script(folder, "run", "cd / && exec env true\n");
    write_text(folder, "temporary/kept", "");
    const outcome_t outcome =
        RUN("sh", "-c", "cd \"$1\" && TMPDIR=temporary exec \"$2\" profile --only counts -- \"$3\"",
            "sh", folder, plab_program(), script);
    assert_status(outcome, 0);
    assert_lacks(outcome.out, "ended differently");
    assert_lacks(outcome.out, "Not measured");
}

static void long_cpp_names_keep_their_method_in_the_call_graph(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = g_strdup("events: Ir\nfn=std::map<std::basic_string<char>, "
                                     "std::vector<int> >::operator<<(int)\n1 5\ntotals: 5\n");
    callgrind_t *const parsed = callgrind_parse(test_arena(), text, NULL);
    require(parsed);
    g_autoptr(report_t) report = report_new();
    section_t *const section = report_section(report, "P4", "Calls");
    calls_present(section, "", parsed, "a.out", CLAIM_BOTTLENECK);
    const char *const dot = g_array_index(section->blocks, block_t, 1).plot.dot;
    assert_contains(dot, "[label=\"std::map<>::operator<<(int)\\n");
}

static void a_missing_tool_costs_only_its_findings(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const tools = scratch_dir();
    g_autofree char *path = g_strconcat("PATH=", tools, NULL);
    const char *const *const argv =
        STRINGS(plab_program(), "profile", "--only", "counts", "--", subject("plain"), "fails");
    const outcome_t bare = run_program(STRINGS(path), argv);
    assert_status(bare, 0);
    assert_contains(bare.out, "failed with exit status 7");
    assert_contains(bare.out, "Not measured: valgrind is not installed");

    g_autofree char *valgrind = g_find_program_in_path("valgrind");
    g_autofree char *code = g_strdup_printf("exec '%s' \"$@\"\n", valgrind);
    write_script(tools, "valgrind", code);
    assert_contains(run_program(STRINGS(path), argv).out, "Most called: step, by work.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_every_table_by_both_routes),
        cmocka_unit_test(a_crash_is_reported_with_its_place),
        cmocka_unit_test(failure_and_missing_symbols_are_reported),
        cmocka_unit_test(the_time_limit_is_reported),
        cmocka_unit_test(a_run_that_valgrind_changes_is_not_passed_off_as_clean),
        cmocka_unit_test(a_pg_program_behind_a_script_gets_gprofs_profile),
        cmocka_unit_test(the_default_is_time_and_cause),
        cmocka_unit_test(variables_and_preparing_reach_every_run),
        cmocka_unit_test(time_alone_gives_lines_and_a_flame_graph),
        cmocka_unit_test(a_region_limits_the_counts_and_the_time),
        cmocka_unit_test(the_counts_of_forked_and_spawned_children_are_added_once),
        cmocka_unit_test(a_huge_limit_of_open_files_is_lowered_for_valgrind),
        cmocka_unit_test(a_large_stack_frame_is_no_error),
        cmocka_unit_test(redirected_input_reaches_every_run),
        cmocka_unit_test(a_pass_that_cannot_finish_is_not_started),
        cmocka_unit_test(bad_requests_are_refused_before_anything_runs),
        cmocka_unit_test(names_stay_text_in_the_call_graph),
        cmocka_unit_test(a_static_programs_heap_is_unknown_not_empty),
        cmocka_unit_test(a_relative_tmpdir_serves_valgrind_too),
        cmocka_unit_test(long_cpp_names_keep_their_method_in_the_call_graph),
        cmocka_unit_test(a_missing_tool_costs_only_its_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
