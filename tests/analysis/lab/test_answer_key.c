/* Properties of the answer key, over seeded random measurements. */
#include <string.h>

#include "analysis/core/subject.h"
#include "analysis/metrics/formulas.h"
#include "analysis/worksheet/worksheet.h"
#include "datasets/catalogue.h"
#include "tests/support/sheets.h"

enum {
    ROUNDING_SEEDS = 20,
    SLIP_SEEDS = 1,
    MIX_ROWS = LEVEL_COUNT * WORKLOAD_COUNT,
};

static double workload_inputs(size_t row)
{
    return (double)catalogue_find(workload_names[row % WORKLOAD_COUNT], NULL)->inputs;
}

static double workload_outputs(size_t row)
{
    return (double)catalogue_find(workload_names[row % WORKLOAD_COUNT], NULL)->outputs;
}

static double between(GRand *random, double low, double high)
{
    return exp(g_rand_double_range(random, log(low), log(high)));
}

static void add_profile(report_t *report, GRand *random)
{
    table_t *const table = report_add_table(report, "profile");
    TABLE_ROW(table, SOURCE_SAMPLED, PUT("build", "O0-pg"), PUT("dataset", "all"),
              PUT("function", "tensor_get"), PUT("self_pct", between(random, 20, 95)));
    double left_pct = 100;
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        const double share_pct = left_pct * between(random, 0.5, 0.9);
        TABLE_ROW(table, SOURCE_SAMPLED, PUT("build", "O3-pg"), PUT("dataset", "all"),
                  PUT("function", phase_names[i]), PUT("self_pct", share_pct));
        left_pct -= share_pct;
    }
}

static void add_counts(report_t *report, GRand *random)
{
    mix_row_t rows[MIX_ROWS];
    equation_row_t totals[BUILD_COUNT] = {0};
    for (size_t slot = 0; slot < MIX_ROWS; slot++) {
        const bool is_o3 = slot >= WORKLOAD_COUNT;
        const double count =
            round(is_o3 ? rows[slot - WORKLOAD_COUNT].instructions / between(random, 10, 60)
                        : between(random, 1e7, 1e10));
        const double branches = round(count * between(random, 0.05, 0.15));
        rows[slot] = (mix_row_t){
            .build = plain_builds[is_o3],
            .dataset = workload_names[slot % WORKLOAD_COUNT],
            .instructions = count,
            .mem_ops =
                round(count * (is_o3 ? between(random, 0.2, 0.5) : between(random, 0.6, 0.8))),
            .branches = branches,
            .uncond_branches = round(branches * between(random, 0.001, 0.99)),
            .model_bytes = model_bytes(workload_inputs(slot), workload_outputs(slot)),
            .training_inputs = round(between(random, 1, 5000)),
            .source = SOURCE_COUNTED};
        totals[plain_builds[is_o3]].instructions += count;
    }
    for (size_t level = 0; level < LEVEL_COUNT; level++) {
        equation_row_t *const plain = &totals[plain_builds[level]];
        plain->source = SOURCE_TIMED;
        plain->cycles = round(plain->instructions * between(random, 0.25, 1));
        plain->cycle_time_s = between(random, 2e-10, 1e-9);
        plain->actual_s = plain->cycles * plain->cycle_time_s * between(random, 0.6, 1.5);
        const double more = between(random, 1.001, 4);
        totals[profiled_builds[level]] =
            (equation_row_t){plain->instructions * more, plain->cycles * more, plain->cycle_time_s,
                             plain->actual_s * more, .source = SOURCE_TIMED};
    }
    mix_present_mix(report, rows, MIX_ROWS);
    mix_present_data(report, rows, MIX_ROWS);
    equation_present(report, totals);
    equation_present_overhead(report, totals);

    table_t *const calls = report_add_table(report, "function_instructions");
    TABLE_ROW(calls, SOURCE_COUNTED, PUT("build", "O0"), PUT("function", "point_make"),
              PUT("instructions_per_call", 23));
    TABLE_ROW(calls, SOURCE_COUNTED, PUT("build", "O0-pg"), PUT("function", "point_make"),
              PUT("instructions_per_call", 24));
}

static void add_timings(report_t *report, GRand *random)
{
    g_autoptr(config_t) config = config_load(NULL, NULL);
    scaling_point_t points[WORKLOAD_COUNT];
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        points[i] = (scaling_point_t){phase_names[0],
                                      workload_names[i],
                                      workload_inputs(i),
                                      workload_outputs(i),
                                      1,
                                      .time_per_call_s = between(random, 1e-6, 1e-2)};
    scaling_present(report, points, WORKLOAD_COUNT, config, SOURCE_TIMED);

    table_t *const clocks = report_add_table(report, "dvfs");
    for (int mhz = 2000; mhz >= 900; mhz -= 100) {
        const double time_s = between(random, 0.01, 10);
        const double power_w = between(random, 2, 200);
        TABLE_ROW(clocks, SOURCE_MODELLED, PUT("mhz", mhz), PUT("time_s", time_s),
                  PUT("energy_j", time_s * power_w), PUT("power_w", power_w), PUT("status", "ok"));
    }
}

static report_t *random_report(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    report_t *const report = report_new();
    add_profile(report, random);
    add_counts(report, random);
    add_timings(report, random);
    return report;
}

static answer_key_t *key_of(const report_t *report)
{
    const givens_t givens = {default_lab(), NULL};
    return answer_key_new(&givens, report, default_rubric());
}

/* With no report, on trust. */
static const grade_t *grade_of(const answer_key_t *key, report_t *report)
{
    const evidence_t evidence = {key->sheet->arena, "/nonexistent", "", report,
                                 .is_readings = true};
    return graded_with(sheet_text(key), (marking_t){0}, report ? &evidence : NULL);
}

static void retype(sheet_t *sheet, const lab_cell_t *cell, const char *format, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *text = g_strconcat(g_ascii_formatd(number, sizeof number, format, value),
                                        unit_symbol(cell->answer->dimension), NULL);
    sheet->typed[cell->index].text = arena_text(sheet->arena, text);
}

static void the_key_scores_full_marks_also_in_three_digits(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < ROUNDING_SEEDS; seed++) {
        g_autoptr(report_t) report = random_report(seed);
        g_autoptr(answer_key_t) key = key_of(report);
        assert_int_equal(key->empty_cells, 0);
        assert_string_equal(faults(grade_of(key, NULL)), "");
        EACH (const lab_cell_t, cell, default_lab()->cells) {
            if (!isnan(sheet_number(key->sheet, cell)))
                retype(key->sheet, cell, "%.3g", sheet_number(key->sheet, cell));
        }
        assert_string_equal(faults(grade_of(key, NULL)), "");
        const grade_t *const checked = grade_of(key, report);
        assert_string_equal(faults(checked), "");
        assert_lacks(notices(checked), "on trust");
        /* The factor of W2 is the student's own. */
        assert_int_equal(grade_tally(checked, NULL).verdicts[VERDICT_PLAUSIBLE], 1);
    }
}

static void check_slip(const answer_key_t *key, report_t *report, const lab_cell_t *cell,
                       double factor)
{
    const typed_t before = key->sheet->typed[cell->index];
    const double value = before.quantity.value;
    /* Near 1, a slip can land on the reciprocal, which is accepted for CPI. */
    if (cell->answer->may_be_reciprocal && fabs(value * factor * value - 1) < 0.03)
        return;
    retype(key->sheet, cell, "%.3e", value * factor);
    g_autofree char *expected = g_strdup_printf("wrong: %s\n", cell->name);
    assert_string_equal(faults(grade_of(key, report)), expected);
    key->sheet->typed[cell->index] = before;
}

static void a_slip_of_a_fifth_is_caught_at_its_cell_alone(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < SLIP_SEEDS; seed++) {
        g_autoptr(report_t) report = random_report(seed);
        g_autoptr(answer_key_t) key = key_of(report);
        size_t derived = 0;
        EACH (const lab_cell_t, cell, default_lab()->cells) {
            if (isnan(sheet_number(key->sheet, cell)) || cell->formulas->len == 0)
                continue;
            check_slip(key, NULL, cell, 1.2);
            check_slip(key, NULL, cell, 0.8);
            derived++;
        }
        assert_int_equal(derived, 60);
    }
}

static void a_miscopied_reading_is_caught_at_its_cell_alone(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = random_report(3);
    g_autoptr(answer_key_t) key = key_of(report);
    size_t readings = 0;
    EACH (const lab_cell_t, cell, default_lab()->cells) {
        if (isnan(sheet_number(key->sheet, cell)) || cell->formulas->len > 0 || !cell->reading)
            continue;
        const double value = sheet_number(key->sheet, cell);
        const bool is_whole = cell->answer->dimension == DIMENSION_COUNT;
        check_slip(key, report, cell, is_whole ? ceil(value * 1.027) / value : 0.973);
        readings++;
    }
    assert_int_equal(readings, 82);
}

static void the_key_agrees_with_the_report(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *id;
        const char *table;
        size_t row;
        const char *column;
    } pairs[] = {
        {"total_bytes.o0.emnist", "data_processed", 1, "total_bytes"},
        {"branches_per_byte.o3.cifar10", "data_processed", 6, "branches_per_byte"},
        {"projected_speedup.o3", "performance_equation", 1, "projected_speedup"},
        {"cpi_speedup", "performance_equation", 1, "cpi_speedup"},
        {"accuracy", "performance_equation", 1, "accuracy_pct"},
        {"relative_time.cifar100", "scaling", 3, "relative_time"},
        {"relative_mn.emnist", "scaling", 1, "relative_mn"},
        {"power.low", "dvfs", 11, "power_w"},
    };
    g_autoptr(report_t) report = random_report(7);
    g_autoptr(answer_key_t) key = key_of(report);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const double reported =
            table_number(report_find_table(report, pairs[i].table), pairs[i].row, pairs[i].column);
        assert_near(sheet_number(key->sheet, lab_cell_named(default_lab(), pairs[i].id)), reported,
                    1e-12 * reported);
    }
}

static void missing_studies_leave_their_cells_empty(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(report_t) report = report_new();
    add_profile(report, random);
    g_autoptr(answer_key_t) key = key_of(report);
    const grade_t *const grade = grade_of(key, NULL);
    assert_int_equal(grade_tally(grade, NULL).verdicts[VERDICT_MISSING], key->empty_cells);
    assert_int_equal(grade_tally(grade, NULL).count - key->empty_cells, 3 + 3 + 9);
    assert_contains(key->remarks->pdata[0], "Source: sampled");
    assert_contains(key->remarks->pdata[3], "no numbers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_key_scores_full_marks_also_in_three_digits),
        cmocka_unit_test(a_slip_of_a_fifth_is_caught_at_its_cell_alone),
        cmocka_unit_test(a_miscopied_reading_is_caught_at_its_cell_alone),
        cmocka_unit_test(the_key_agrees_with_the_report),
        cmocka_unit_test(missing_studies_leave_their_cells_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
