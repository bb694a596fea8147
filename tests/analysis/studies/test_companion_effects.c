/*
 * S1 to S5 from real runs under callgrind. The counts also show that the compiler kept each
 * workload's point: the branch, the order of the loops, the place of the repeats.
 */
#include <string.h>

#include "analysis/core/results.h"
#include "tests/support/companions.h"
#include "tests/support/tables.h"

/* Caches so small that 72 x 72 matrices overflow them as large ones overflow the defaults. */
static const char settings[] = "[counters]\nroute = callgrind\n"
                               "[callgrind]\nd1_kib = 2\nd1_ways = 8\nl2_kib = 16\n"
                               "[matmul]\nsizes = 72, 8, 8\nsimulated_steps = 45000\n"
                               "check_size = 72\n";

/* Measured once, for all the cases. */
static const char *results(void)
{
    static const char *out;
    skip_without_program("valgrind");
    if (!out) {
        const char *const folder = scratch_dir();
        assert_status(
            companions_run(NULL, "flops,layout,branches,matmul,intensity", settings, folder), 0);
        out = folder;
    }
    return out;
}

static void flops_do_not_depend_on_the_build(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "flops");
    for (size_t row = 0; row < 3; row++)
        assert_near(table_number(table, row, "flops"), 200000.0, 0.0);
    assert_string_equal(table_text(table, 1, "kernel"), "O3");
    require(table_number(table, 1, "fp_instructions") <=
            table_number(table, 0, "fp_instructions") / 2);
    assert_near(table_number(table, 3, "flops"), 0.0, 0.0); /* the loop that nothing reads */
    assert_string_equal(row_source(table, 0), "timed+counted");
}

static void structs_miss_eight_times_as_often(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "layout");
    assert_string_equal(table_text(table, 0, "variant"), "aos");
    assert_near(table_number(table, 0, "l1_misses"), 20000.0, 20.0);
    assert_near(table_number(table, 1, "l1_misses"), 2500.0, 20.0);
    assert_string_equal(row_source(table, 0), "timed+counted+simulated");
}

static void the_branch_is_still_a_branch(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "branches");
    assert_string_equal(table_text(table, 1, "variant"), "random");
    require(table_number(table, 0, "mispredictions") < 200.0);
    assert_near(table_number(table, 1, "mispredictions"), 20000.0, 1000.0);
    assert_near(table_number(table, 1, "instructions"), table_number(table, 0, "instructions"), 20);
}

static void loop_orders_fall_into_three_pairs(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "matmul");
    assert_int_equal(table_rows(table), 12);
    /* A turn of the innermost loop: 1 1/8 misses in 2 accesses, 1/8 or 1/4 in 3, and 2 in 3. */
    const struct {
        const char *order;
        double accesses, low_pct, high_pct;
    } expected[] = {{"ijk", 2, 49, 58}, {"jik", 2, 49, 58}, {"ikj", 3, 4, 9},
                    {"kij", 3, 4, 9},   {"jki", 3, 65, 68}, {"kji", 3, 65, 68}};
    const double steps = 72.0 * 72.0 * 72.0;
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const size_t row = 6 + i;
        assert_string_equal(table_text(table, row, "order"), expected[i].order);
        assert_near(table_number(table, row, "mem_ops") / steps, expected[i].accesses, 0.1);
        require(table_number(table, row, "l1_miss_pct") > expected[i].low_pct);
        require(table_number(table, row, "l1_miss_pct") < expected[i].high_pct);
        require(table_number(table, row, "cycles") > 0.0);
        assert_near(table_number(table, row, "simulated_pct"), 100.0 * 8 / 72, 1e-9);
        assert_near(table_number(table, i, "simulated_pct"), 100.0, 0.0);
        assert_string_equal(row_source(table, row), "timed+counted+simulated+estimated");
    }
    /* B overflows the 16 KiB L2, though the last level would hold it. */
    require(table_number(table, 6 + 2, "l2_miss_pct") > 90.0);
    assert_contains(read_text(results(), "report.md"), "**three pairs**");
    assert_contains(read_text(results(), "report.md"), "the same checksum");
}

static void a_slice_is_close_to_the_whole(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "matmul_slice_check");
    assert_int_equal(table_rows(table), 6);
    for (size_t row = 0; row < 6; row++) {
        assert_near(table_number(table, row, "instructions_error_pct"), 0.0, 0.5);
        assert_near(table_number(table, row, "slice_l1_miss_pct"),
                    table_number(table, row, "whole_l1_miss_pct"), 0.5);
        assert_near(table_number(table, row, "slice_l2_miss_pct"),
                    table_number(table, row, "whole_l2_miss_pct"), 2.0);
    }
}

static void intensity_grows_inside_and_is_flat_outside(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "intensity");
    const struct {
        const char *loop;
        double mflop, intensity, vector_pct;
    } expected[] = {{"inner", 4, 0.0625, 0},   {"inner", 16, 0.25, 0},
                    {"outer", 4, 0.0625, 100}, {"outer", 16, 0.0625, 100},
                    {"hoisted", 4, 0.0625, 0}, {"hoisted", 10, 0.15625, 0}};
    assert_int_equal(table_rows(table), G_N_ELEMENTS(expected));
    for (size_t row = 0; row < G_N_ELEMENTS(expected); row++) {
        assert_string_equal(table_text(table, row, "loop"), expected[row].loop);
        assert_near(table_number(table, row, "mflop"), expected[row].mflop, 1e-9);
        assert_near(table_number(table, row, "intensity") / expected[row].intensity, 1.0, 0.01);
        assert_near(table_number(table, row, "analytic_intensity"), expected[row].intensity, 1e-12);
        assert_near(table_number(table, row, "vector_pct"), expected[row].vector_pct, 0.1);
    }
}

static void both_trainers_are_on_the_roofline(void **state G_GNUC_UNUSED)
{
    const table_t *const table = companions_table(results(), "roofline");
    assert_int_equal(table_rows(table), 8);
    assert_string_equal(table_text(table, 6, "kernel"), "reference");
    assert_string_equal(table_text(table, 7, "kernel"), "tuned");
    for (size_t row = 0; row < 8; row++)
        require(table_number(table, row, "roof_pct") > 0.0);
    assert_contains(read_text(results(), "raw/intensity/study.json"), "--isa");
}

static void every_graph_is_drawn(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    g_auto(GStrv) graphs = folder_list(path_in(results(), "plots"), NULL);
    assert_int_equal(g_strv_length(graphs), 12);
    assert_lacks(read_text(results(), "report.md"), "was not drawn");
}

/* One number in `text` becomes something else. */
static char *damage(const char *text, GRand *random)
{
    const char *const values[] = {"0", "-1", "1e308", "null", "\"x\"", "[]", "1e-320", ""};
    const size_t length = strlen(text);
    size_t start = (size_t)g_rand_int_range(random, 0, (int)length + 1);
    start += strcspn(text + start, "0123456789");
    return g_strdup_printf("%.*s%s%s", (int)start, text,
                           values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
                           text + start + strspn(text + start, "0123456789.e-"));
}

static void damaged_raw_files_render_or_give_an_error(void **state G_GNUC_UNUSED)
{
    const char *const studies[] = {"raw/flops", "raw/layout", "raw/branches", "raw/matmul",
                                   "raw/intensity"};
    const char *const measured = results();
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    size_t rendered = 0;
    for (size_t s = 0; s < G_N_ELEMENTS(studies); s++) {
        const char *const copy = scratch_dir();
        const char *const folder = path_in(copy, studies[s]);
        require(folder_copy(path_in(measured, studies[s]), folder, NULL));
        g_auto(GStrv) names = folder_list(folder, NULL);
        for (size_t trial = 0; trial < 60; trial++) {
            const char *const name =
                trial % 2 ? "measured.json"
                          : names[g_rand_int_range(random, 0, (int)g_strv_length(names))];
            const char *const original = read_text(folder, name);
            g_autofree char *damaged = trial % 6 ? damage(original, random) : g_strdup("{}");
            /* With a new checksum, so that the damage reaches the renderers. */
            const char *const file = path_in(studies[s] + strlen("raw/"), name);
            if (strcmp(name, RAW_RECORD) == 0)
                write_text(folder, name, damaged);
            else
                rewrite_raw(copy, file, damaged);
            g_autoptr(GError) error = NULL;
            g_autoptr(report_t) report = companions_render(copy, &error);
            require(report || error_is(error, PLAB_ERROR_INPUT));
            rendered += report != NULL;
            rewrite_raw(copy, file, original);
        }
    }
    require(rendered > 0);
}

static void orders_that_disagree_are_reported(void **state G_GNUC_UNUSED)
{
    const char *const copy = scratch_dir();
    require(folder_copy(results(), copy, NULL));
    g_autoptr(json_t) measured = json_parse(read_text(copy, "raw/matmul/measured.json"), NULL);
    json_t *const timed =
        json_member(json_member(json_member(measured, "subjects"), "kij-8"), "timed");
    json_object_set_new(json_member(timed, "output"), "checksum", json_integer(1));
    g_autofree char *text = json_print(measured);
    rewrite_raw(copy, "matmul/measured.json", text);
    assert_status(PLAB("render", copy), 0);
    assert_contains(read_text(copy, "report.md"), "At n = 8, `ijk` and `kij` gave different");
    assert_lacks(read_text(copy, "report.md"), "the same checksum");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flops_do_not_depend_on_the_build),
        cmocka_unit_test(structs_miss_eight_times_as_often),
        cmocka_unit_test(the_branch_is_still_a_branch),
        cmocka_unit_test(loop_orders_fall_into_three_pairs),
        cmocka_unit_test(a_slice_is_close_to_the_whole),
        cmocka_unit_test(intensity_grows_inside_and_is_flat_outside),
        cmocka_unit_test(both_trainers_are_on_the_roofline),
        cmocka_unit_test(every_graph_is_drawn),
        cmocka_unit_test(damaged_raw_files_render_or_give_an_error),
        cmocka_unit_test(orders_that_disagree_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
