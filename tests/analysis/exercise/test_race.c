/* The perceptron's race on entries that pass its checks: honest ones, and ones that mark
 * themselves. */
#include <string.h>

#include "analysis/exercise/race.h"
#include "tests/support/kernels.h"

#define INCLUDE "#include \"perceptron/fc_layer.h\"\n"
#define ACTIVATE "void fc_activate(const fc_layer_t *layer)\n{\n"
#define GRADS "void fc_calc_grads(const fc_layer_t *layer)\n{\n"

static void the_others_race_when_some_fail(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    skip_without_program("gnuplot");
    const char *const folder = scratch_dir();
    const char *const results = scratch_dir();
    const char *const busy = kernel_edited(
        folder, "busy, \"one\" *.c", GRADS,
        GRADS "for (volatile int i = 0; i < 8 * layer->inputs * layer->outputs; i++) {}");
    const char *const rough = kernel_edited(folder, "rough.c", "exp(-", "(puts(\"here\"), expf)(-");
    const char *const early =
        kernel_edited(folder, "early.c", INCLUDE,
                      INCLUDE "__attribute__((constructor)) static void greet(void) { "
                              "printf(\"hello\"); fflush(stdout); }\n");
    g_autofree char *padding = g_strnfill(RACE_SOURCE_LIMIT + 1, ' ');
    const char *const huge = write_text(folder, "huge.c", padding);
    assert_status(PLAB("race", busy, rough, early, huge, "--tolerance=1e-4", "--out", results,
                       "--config", race_settings("explained = 1\ntimeout_s = 60\nrun_s = 0.0005")),
                  1);

    assert_contains(read_text(results, "tables/race.csv"),
                    "entry,dataset,verdict,speedup,ci_low,ci_high,time_per_sample_s,ic_speedup,"
                    "cpi_speedup,l1_miss_pct,max_error,");
    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    assert_int_equal(table_rows(race), 7 * 5);
    for (const char *const *name = STRINGS(busy, rough, early, "optimised", "tuned"); *name; name++)
        require(CELL(race, "speedup", "entry", *name, "dataset", "all") > 0.0);
    require(isnan(CELL(race, "speedup", "entry", huge, "verdict", "failed")));
    const double error = CELL(race, "max_error", "entry", rough, "dataset", "all");
    require(error > 1e-9 && error < 1e-4);

    /* Each of the loop's 8 x 784 x 10 turns takes three to eight instructions. */
    const double added = CELL(race, "instructions_per_sample", "entry", busy, "dataset", "mnist") -
                         CELL(race, "instructions_per_sample", "verdict", "baseline");
    assert_near(added / (8 * 784 * 10), 5.5, 2.6);
    require(isnan(CELL(race, "ic_speedup", "entry", rough)));
    const table_t *const loops = table_named(report, "race_loops");
    assert_contains(table_text(loops, row_where(loops, STRINGS("vectorised", "yes")), "code"),
                    "for (");
    const char *const listing = strstr(read_text(results, "report.md"), "### `fc_calc_grads`");
    require(listing);
    assert_contains(listing, "for (volatile int i = 0;");
    require(file_exists(results, "plots/race.png") &&
            file_exists(results, "plots/race_phases.png"));
}

static void the_graph_has_no_bar_for_an_entry_that_is_out(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const folder = scratch_dir();
    const char *const rows = "entry,dataset,verdict,speedup,ci_low,ci_high,source\n"
                             "start,all,baseline,1,1,1,timed\ngood.c,all,faster,2,1.9,2.1,timed\n";
    g_autofree char *more = g_strconcat(rows, "bad.c,all,wrong,,,,timed\n", NULL);
    const char *const tables[] = {write_text(folder, "a.csv", rows),
                                  write_text(folder, "b.csv", more)};
    const char *const pictures[] = {path_in(folder, "a.png"), path_in(folder, "b.png")};
    for (size_t i = 0; i < 2; i++)
        assert_status(RUN("env", "-C", source_file("plots"), "gnuplot", "-c", "race.gp", tables[i],
                          pictures[i], "overall"),
                      0);
    assert_status(RUN("cmp", pictures[0], pictures[1]), 0);
}

/* The clock hides nine tenths of 4 x 20 ms of CPU time, which no load on the machine changes. */
static void an_entry_cannot_mark_itself(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const results = scratch_dir();
    const char *const own_clock = kernel_edited(
        folder, "own-clock.c", INCLUDE,
        INCLUDE "#include <sys/syscall.h>\n#include <time.h>\n#include <unistd.h>\n"
                "int clock_gettime(clockid_t clock, struct timespec *now) {\n"
                "    syscall(SYS_clock_gettime, clock, now);\n"
                "    const long long ns = (now->tv_sec * 1000000000LL + now->tv_nsec) / 10;\n"
                "    *now = (struct timespec){ns / 1000000000, ns % 1000000000};\n"
                "    return 0;\n}\n");
    /* It does all of its work in the checks, and in the first few samples of any run. */
    const char *const skips =
        kernel_edited(folder, "skips.c", ACTIVATE,
                      "static long steps;\n"
                      "__attribute__((constructor)) static void look(int count, char **words) { "
                      "steps = count > 4 && words[1][0] == 'r' ? atol(words[3]) : 0; }\n"
                      "static int is_timed(int inputs, int outputs) { static int seen; return "
                      "outputs == 100 && steps > 3 && seen++ % 3; }\n" ACTIVATE
                      "if (is_timed(layer->inputs, layer->outputs)) return;");
    assert_status(PLAB("race", own_clock, skips, "--out", results, "--config",
                       race_settings("explained = 0\nrun_s = 0.02\ntimeout_s = 60")),
                  1);
    g_autoptr(report_t) report = rendered(results);
    const table_t *const ranks = table_named(report, "race_ranking");
    assert_contains(table_text(ranks, row_where(ranks, STRINGS("entry", own_clock)), "comment"),
                    "not confirmed");
    require(CELL(ranks, "speedup", "entry", own_clock) < 2.0);
    assert_near(CELL(ranks, "points", "entry", skips, "verdict", "wrong"), 0.0, 0.0);
}

static void cxx_threads_and_intrinsics_are_understood(void **state G_GNUC_UNUSED)
{
    skip_without_program("g++");
    const char *const folder = scratch_dir();
    const char *const results = scratch_dir();
    const char *const cxx =
        kernel_edited(folder, "entry.cpp", ACTIVATE,
                      "#include <vector>\n" ACTIVATE "std::vector<int> unused(3);");
    const char *const threads = kernel_edited(
        folder, "threads.c",
        "    for (int n = 0; n < layer->outputs; n++) {\n        double *const velocity",
        "#pragma omp parallel for\n    for (int n = 0; n < layer->outputs; n++) {\n        double "
        "*const velocity");
    const char *const by_hand = kernel_edited(
        folder, "by-hand.c", ACTIVATE,
        "#ifdef __x86_64__\n#include <emmintrin.h>\n#else\n#define _mm_sfence() "
        "(void)0\n#endif\n" ACTIVATE
        "for (volatile int i = 0; i < layer->outputs; i++) {\n    _mm_sfence();\n}\n");
    assert_status(PLAB("race", cxx, threads, by_hand, "--flags=-fopenmp", "--out", results,
                       "--config", race_settings("explained = 0\nrun_s = 0.0005\ntimeout_s = 60")),
                  0);
    assert_contains(read_text(results, "race.json"), "It starts threads.");
    assert_contains(read_text(results, "tables/race_loops.csv"), ",by hand,");
}

static void failing_tools_cost_neither_the_times_nor_the_json(void **state G_GNUC_UNUSED)
{
    const char *const tools = scratch_dir();
    write_script(tools, "valgrind", "[ \"$1\" = --version ] && echo valgrind-0 || kill -ILL $$");
    write_script(tools, "gnuplot", "exit 1");
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const char *const out = scratch_dir();
    const char *const settings =
        race_settings("run_s = 0.0005\ntimeout_s = 60\n[counters]\nroute = callgrind");
    const outcome_t outcome =
        run_program(STRINGS(path, "PLAB_NO_PACKAGES=1"),
                    STRINGS(plab_program(), "race", "--flags=-O2", "--flags=-O3", "--json", "--out",
                            out, "--config", settings));
    assert_status(outcome, 0);
    /* With no file, -O3 is the baseline, and is not raced against itself. */
    g_autoptr(json_t) grade = json_parse(outcome.out, NULL);
    assert_string_equal(json_get_text(json_object_get(grade, "extra_data"), "entry"),
                        "textbook -O2");
    require(json_get_number(grade, "score") >= 10.0);
    assert_contains(read_text(out, "report.md"), "-mno-avx512f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_others_race_when_some_fail),
        cmocka_unit_test(the_graph_has_no_bar_for_an_entry_that_is_out),
        cmocka_unit_test(an_entry_cannot_mark_itself),
        cmocka_unit_test(cxx_threads_and_intrinsics_are_understood),
        cmocka_unit_test(failing_tools_cost_neither_the_times_nor_the_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
