/* PAPI, else perf, else callgrind: on stand-ins for machines that have counters. */
#include <unistd.h>

#include "analysis/core/config.h"
#include "tests/support/companions.h"

static const char no_perf[] = "[counters]\nperf = /nonexistent/perf\n";
static const char no_papi[] = "[papi]\ninstructions =\ncycles =\ntask_clock_s =\nmem_ops =\n"
                              "l1_misses =\nl2_misses =\nfp_instructions =\nflops =\n";

/* PLAB_HOME for a plab whose workloads are linked with the PAPI stand-in. */
static const char *papi_home(void)
{
    static char setting[4096];
    if (!g_file_test(built_file("stand_ins/papi"), G_FILE_TEST_EXISTS))
        skip_for_missing_tool("PAPI is not installed");
    const char *const home = scratch_dir();
    require(symlink(built_file("stand_ins/papi"), path_in(home, "companions")) == 0);
    require(symlink(built_file("configs"), path_in(home, "configs")) == 0);
    require(symlink(built_file("plots"), path_in(home, "plots")) == 0);
    g_snprintf(setting, sizeof setting, "PLAB_HOME=%s", home);
    return setting;
}

static const char *with_perf(const char *settings)
{
    static char text[4096];
    g_snprintf(text, sizeof text, "%s[counters]\nperf = %s\n", settings,
               built_file("stand_ins/perf"));
    return text;
}

static const char *measure(const char *const *env, const char *studies, const char *settings)
{
    const char *const out = scratch_dir();
    assert_status(companions_run(env, studies, settings, out), 0);
    return out;
}

static void papi_comes_first(void **state G_GNUC_UNUSED)
{
    const char *const out = measure(STRINGS(papi_home()), "flops,branches,matmul", with_perf(""));
    const table_t *table = companions_table(out, "matmul");
    assert_string_equal(row_source(table, 0), "hardware+timed");
    assert_near(table_number(table, 0, "cycles"), 4500.0, 0.0);
    assert_near(table_number(table, 0, "mem_ops"), 3000.0, 0.0);
    assert_near(table_number(table, 0, "l1_miss_pct"), 100.0 * 600 / 4000, 1e-9);
    assert_near(table_number(table, 0, "l2_miss_pct"), 100.0 * 200 / 800, 1e-9);
    assert_near(table_number(table, 0, "counter_s"), 1.5e-6, 1e-15);
    require(isnan(table_number(table, 0, "simulated_pct")));
    table = companions_table(out, "flops");
    assert_near(table_number(table, 0, "flops"), 2000.0, 0.0);
    table = companions_table(out, "branches");
    assert_near(table_number(table, 0, "mispredictions"), 70.0, 0.0);
    assert_contains(read_text(out, "report.md"), "FLOPs (`PAPI_DP_OPS`)");
    assert_lacks(read_text(out, "report.md"), "By callgrind");
    assert_lacks(read_text(out, "report.md"), "By perf");
}

static void perf_comes_next(void **state G_GNUC_UNUSED)
{
    const char *const out =
        measure(STRINGS("PLAB_STAND_IN_NS=1000000"), "matmul", with_perf(no_papi));
    const table_t *const table = companions_table(out, "matmul");
    assert_string_equal(row_source(table, 5), "hardware+timed");
    assert_near(table_number(table, 5, "cycles"), 3e6, 0.0);
    assert_near(table_number(table, 5, "instructions"), 6e6, 0.0);
    assert_near(table_number(table, 5, "counter_s"), 1e-3, 1e-9);
    require(table_number(table, 5, "l2_miss_pct") > 0.0);
    assert_contains(read_text(out, "report.md"), "By perf: instructions, cycles");
}

/* As on Zen, where neither tool has loads and stores, nor L1 accesses. */
static void each_quantity_takes_its_own_route(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const out = measure(
        STRINGS(papi_home(), "PLAB_STAND_IN_PERF=zen", "PLAB_STAND_IN_NS=1000000",
                "PLAB_STAND_IN_PAPI_LACKS=PAPI_LST_INS,PAPI_L1_DCA,PAPI_L2_DCR,PAPI_TOT_CYC"),
        "matmul", with_perf(""));
    const table_t *const table = companions_table(out, "matmul");
    assert_string_equal(row_source(table, 0), "hardware+timed+counted+simulated");
    assert_near(table_number(table, 0, "instructions"), 9000.0, 0.0);
    assert_near(table_number(table, 0, "cycles"), 3e6, 0.0);
    assert_near(table_number(table, 0, "mem_ops"), 2 * 16 * 16 * 16 + 2 * 16 * 16, 200.0);
    /* PAPI's 600 misses are not set over callgrind's accesses: the matrices fit in L1. */
    assert_near(table_number(table, 0, "l1_miss_pct"), 0.0, 0.5);
    /* The second event listed for L2's accesses. */
    assert_near(table_number(table, 0, "l2_miss_pct"), 100.0 * 200 / 600, 1e-9);
    assert_contains(read_text(out, "tables/matmul_l1_miss.csv"), ",simulated\r\n");
    assert_contains(read_text(out, "tables/matmul_l2_miss.csv"), ",hardware\r\n");
}

static void a_broken_papi_costs_only_its_route(void **state G_GNUC_UNUSED)
{
    const char *const out =
        measure(STRINGS(papi_home(), "PLAB_STAND_IN_PAPI_FAILS=crash"), "layout", with_perf(""));
    assert_string_equal(row_source(companions_table(out, "layout"), 0), "hardware+timed");
    assert_contains(read_text(out, "report.md"), "Not by PAPI: a trial run failed");
}

static void counters_that_read_zero_are_not_believed(void **state G_GNUC_UNUSED)
{
    const char *const out =
        measure(STRINGS(papi_home(), "PLAB_STAND_IN_PAPI_FAILS=zeros"), "layout", with_perf(""));
    require(table_number(companions_table(out, "layout"), 0, "l1_misses") > 0.0);
    assert_contains(read_text(out, "report.md"), "does not count here (it reads 0)");
}

static void with_no_tool_counts_are_unknown(void **state G_GNUC_UNUSED)
{
    const char *const bin = scratch_dir();
    g_autofree char *gnuplot = g_find_program_in_path("gnuplot");
    require(!gnuplot || symlink(gnuplot, path_in(bin, "gnuplot")) == 0);
    g_autofree char *path = g_strconcat("PATH=", bin, NULL);
    g_autofree char *settings = g_strconcat(no_papi, no_perf, NULL);
    const char *const out = measure(STRINGS(path), "flops,layout,matmul,intensity", settings);
    assert_contains(read_text(out, "tables/layout.csv"), "\r\naos,,");
    assert_contains(read_text(out, "tables/flops.csv"), "\r\nO0,,");
    assert_contains(read_text(out, "tables/matmul.csv"), ",,,,,,");
    const char *const page = read_text(out, "report.md");
    assert_contains(page, "Unknown: instructions, L1 misses.");
    assert_contains(page, "Not by callgrind: valgrind");
    assert_contains(page, "The `intensity` study did not run");
    assert_contains(page, "no order could be shown to be fastest");
    assert_lacks(page, "nan");
}

static void the_perf_route_can_be_demanded(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome =
        companions_run(STRINGS("PLAB_STAND_IN_PERF=vm"), "layout",
                       with_perf("[counters]\nroute = perf\n"), scratch_dir());
    assert_status(outcome, 3);
    assert_contains(outcome.err, "no hardware counters");
}

static void bad_settings_name_their_key(void **state G_GNUC_UNUSED)
{
    const char *const cases[][3] = {
        {"flops", "[papi]\nflops = x!\n", "[papi] flops"},
        {"matmul", "[matmul]\nsizes =\n", "[matmul] sizes =  is not allowed"},
        {"intensity", "[intensity]\nrepeats =\n", "[intensity] repeats =  is not allowed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t outcome = companions_run(NULL, cases[i][0], cases[i][1], scratch_dir());
        assert_status(outcome, 2);
        assert_contains(outcome.err, cases[i][2]);
    }
}

static void the_doctor_says_what_papi_counts(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome =
        run_program(STRINGS(papi_home(), "PLAB_STAND_IN_PAPI_LACKS=PAPI_DP_OPS"),
                    STRINGS(plab_program(), "doctor"));
    assert_status(outcome, 0);
    assert_contains(outcome.out, "ok   PAPI       mem_ops: PAPI_LST_INS counts 6.000 a turn");
    assert_contains(outcome.out, "PAPI_DP_OPS does not count here");
}

static void only_the_example_has_all_eight_sizes(void **state G_GNUC_UNUSED)
{
    g_autoptr(config_t) defaults = config_load(NULL, NULL);
    g_autoptr(config_t) example =
        config_load(source_file("configs/examples/matmul-all-sizes.ini"), NULL);
    require(defaults && example);
    assert_string_equal(config_text(example, "matmul", "sizes"),
                        "50 100 200 400 800 1200 1600 2000");
    assert_lacks(config_text(defaults, "matmul", "sizes"), "2000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(papi_comes_first),
        cmocka_unit_test(perf_comes_next),
        cmocka_unit_test(each_quantity_takes_its_own_route),
        cmocka_unit_test(a_broken_papi_costs_only_its_route),
        cmocka_unit_test(counters_that_read_zero_are_not_believed),
        cmocka_unit_test(with_no_tool_counts_are_unknown),
        cmocka_unit_test(the_perf_route_can_be_demanded),
        cmocka_unit_test(bad_settings_name_their_key),
        cmocka_unit_test(the_doctor_says_what_papi_counts),
        cmocka_unit_test(only_the_example_has_all_eight_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
