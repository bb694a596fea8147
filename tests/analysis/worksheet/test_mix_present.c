/* W4 to W6 and W8 from figures worked by hand. */
#include "tests/support/testing.h"

#include "analysis/worksheet/worksheet.h"

#define UNKNOWN_ROW                                                                                \
    {                                                                                              \
        NAN, NAN, NAN, NAN, .source = SOURCE_IMPORTED                                              \
    }

static size_t count_blocks(const section_t *section, block_kind_t kind)
{
    size_t count = 0;
    for (guint i = 0; i < section->blocks->len; i++)
        count += g_array_index(section->blocks, block_t, i).kind == kind;
    return count;
}

static void shares_of_all_are_weighted(void **state)
{
    (void)state;
    const mix_row_t rows[] = {
        {BUILD_O0, SOURCE_COUNTED, "mnist", 1000, 700, 60, 50, 10, 5},
        {BUILD_O3, SOURCE_HARDWARE, "mnist", 100, NAN, 10, 1, 10, 5},
        {BUILD_O0, SOURCE_COUNTED, "emnist", 3000, 1500, 140, 110, 50, 3},
    };
    g_autoptr(report_t) report = report_new();
    assert_contains(mix_present_mix(report, rows, 3)->headline,
                    "55.0% / 5.0% / 4.0% at -O0; n/a / 10.0% / 1.0% at -O3");
    const table_t *const mix = report_find_table(report, "instruction_mix");
    assert_string_equal(table_text(mix, 2, "dataset"), "all");
    assert_near(table_number(mix, 2, "mem_pct"), 55, 1e-12);
    assert_true(isnan(table_number(mix, 4, "mem_ops")));

    assert_contains(mix_present_data(report, rows, 3)->headline, "11 at -O0");
    const table_t *const data = report_find_table(report, "data_processed");
    assert_near(table_number(data, 0, "total_bytes"), 50, 0);
    assert_near(table_number(data, 0, "mem_ops_per_byte"), 14, 0);
    assert_near(table_number(data, 0, "branches_per_byte"), 1.2, 1e-12);
}

static void the_labs_reference_figures_come_out(void **state)
{
    (void)state;
    const equation_row_t rows[BUILD_COUNT] = {
        [BUILD_O0] = {8.02e9, 3.57e9, 0.5e-9, 1.0586, .source = SOURCE_IMPORTED},
        [BUILD_O0_PG] = {16.04e9, 10.71e9, 0.5e-9, 4 * 1.0586, .source = SOURCE_IMPORTED},
        [BUILD_O3] = {2.27e8, 8.32e7, 0.5e-9, 0.026, .source = SOURCE_IMPORTED},
        [BUILD_O3_PG] = UNKNOWN_ROW,
    };
    g_autoptr(report_t) report = report_new();
    equation_present(report, rows);
    const table_t *const table = report_find_table(report, "performance_equation");
    assert_near(table_number(table, 0, "projected_s"), 1.785, 1e-9);
    assert_near(table_number(table, 0, "projected_speedup"), 1, 0);
    assert_near(table_number(table, 0, "actual_speedup"), 1, 0);
    assert_near(table_number(table, 1, "cycle_time_ns"), 0.5, 1e-12);
    assert_near(table_number(table, 1, "ic_speedup"), 35.33, 0.005);
    assert_near(table_number(table, 1, "cpi_speedup"), 1.2145, 0.0005);
    assert_near(table_number(table, 1, "projected_speedup"), 42.91, 0.005);
    assert_near(table_number(table, 1, "actual_speedup"), 40.715, 0.005);
    assert_near(table_number(table, 1, "accuracy_pct"), 94.89, 0.005);

    equation_present_overhead(report, rows);
    const table_t *const overhead = report_find_table(report, "gprof_overhead");
    assert_near(table_number(overhead, 0, "instructions_ratio"), 2, 1e-12);
    assert_near(table_number(overhead, 0, "cycles_ratio"), 3, 1e-12);
    assert_near(table_number(overhead, 0, "time_ratio"), 4, 1e-12);
    assert_true(isnan(table_number(overhead, 1, "time_ratio")));
}

static void another_clock_is_part_of_the_projection(void **state)
{
    (void)state;
    const equation_row_t rows[BUILD_COUNT] = {
        [BUILD_O0] = {100, 100, 1.0, 100, .source = SOURCE_IMPORTED},
        [BUILD_O3] = {10, 5, 0.5, 2.5, .source = SOURCE_IMPORTED},
    };
    g_autoptr(report_t) report = report_new();
    assert_contains(equation_present(report, rows)->headline,
                    "other runs: 40x (IC 10, CPI 2), 100.0%");
}

static void nothing_known_is_neither_answered_nor_drawn(void **state)
{
    (void)state;
    const equation_row_t rows[BUILD_COUNT] = {UNKNOWN_ROW, UNKNOWN_ROW, UNKNOWN_ROW, UNKNOWN_ROW};
    const mix_row_t row = {BUILD_O0, .source = SOURCE_IMPORTED, "mnist", NAN, NAN, NAN, NAN, 62720,
                           200};
    g_autoptr(report_t) report = report_new();
    const section_t *const sections[] = {
        mix_present_mix(report, &row, 1), mix_present_data(report, &row, 1),
        equation_present(report, rows), equation_present_overhead(report, rows)};
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        assert_int_equal(count_blocks(sections[i], BLOCK_ANSWER), 0);
        assert_int_equal(count_blocks(sections[i], BLOCK_PLOT), 0);
        assert_lacks(sections[i]->headline, "nan");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_of_all_are_weighted),
        cmocka_unit_test(the_labs_reference_figures_come_out),
        cmocka_unit_test(another_clock_is_part_of_the_projection),
        cmocka_unit_test(nothing_known_is_neither_answered_nor_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
