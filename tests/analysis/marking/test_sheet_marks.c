/* What is right, what is wrong, and what each mistake is called. */
#include "tests/support/sheets.h"

#define PROJECTED "W6 Optimized: Projected speedup vs unoptimized"
#define ACTUAL "W6 Optimized: Actual speedup vs unoptimized"

static void right_sheets_score_full_marks(void **state G_GNUC_UNUSED)
{
    const grade_t *const course = graded(course_sheet());
    assert_string_equal(faults(course), "");
    assert_string_equal(notices(course),
                        "the readings were taken on trust: no results folder shows them\n");
    /* 24 + 24 + 8 + 4 measured cells at 1 point, and 8 + 6 + 8 derived ones at 2. */
    assert_near(grade_tally(course, NULL).score, 104, 0);
    assert_near(grade_tally(course, NULL).max_score, 104, 0);
    assert_string_equal(faults(graded(full_sheet())), "");
    assert_string_equal(graded(full_sheet())->contents->str, "sheet");
}

static void a_blank_sheet_scores_nothing(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(sheet_text(NULL));
    assert_int_equal(grade_tally(grade, NULL).verdicts[VERDICT_MISSING],
                     grade_tally(grade, NULL).count);
    assert_near(grade_tally(grade, NULL).max_score,
                grade_tally(graded(full_sheet()), NULL).max_score, 0);
    const char *const template = "dataset | measured ET | ET rel. to mnist | Big-O estimate\n"
                                 "mnist | | 1 | 1\n";
    assert_near(grade_tally(graded(template), NULL).score, 0, 0);
}

static void rounding_passes_and_a_slip_does_not(void **state G_GNUC_UNUSED)
{
    /* 1.0586 / 0.026 = 40.715 */
    static const struct {
        const char *typed;
        verdict_t verdict;
    } answers[] = {{"41", VERDICT_RIGHT},    {"40", VERDICT_RIGHT},    {"4e1", VERDICT_RIGHT},
                   {"41.50", VERDICT_RIGHT}, {"39.91", VERDICT_RIGHT}, {"41.54", VERDICT_WRONG},
                   {"39.89", VERDICT_WRONG}, {"42", VERDICT_WRONG},    {"47.01", VERDICT_WRONG},
                   {"inf", VERDICT_WRONG},   {"1e2", VERDICT_WRONG},   {"TODO", VERDICT_MISSING}};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        const grade_t *const grade = graded(edited(course_sheet(), "40.71x", answers[i].typed));
        assert_int_equal(mark_named(grade, ACTUAL)->verdict, answers[i].verdict);
    }
}

static void k_is_not_read_two_ways_to_excuse_a_slip(void **state G_GNUC_UNUSED)
{
    assert_string_equal(faults(graded(edited(course_sheet(), "12300K", "13000K"))),
                        "wrong: W5 -O0 cifar100: total data processed\n");
    assert_string_equal(faults(graded(edited(course_sheet(), "14800K", "15.16M"))), "");
}

static void a_wrong_cell_shows_the_expected_value_and_the_working(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(edited(course_sheet(), "40.71x", "47.01"));
    assert_string_equal(
        mark_named(grade, ACTUAL)->detail,
        "line 48, \"47.01\": expected 40.72, from Actual execution time [Unoptimized] / "
        "Actual execution time [Optimized] = 1.059 s / 0.026 s");
}

static void an_error_carried_forward_costs_once(void **state G_GNUC_UNUSED)
{
    const char *const slipped = edited(full_sheet(), "0.041637 s", "0.0516 s");
    const char *const carried = edited(edited(slipped, "42.83", "34.6"), "95.05%", "85.0%");
    const char *const once = "wrong: W6 Optimized: Projected execution time\n";
    assert_string_equal(faults(graded(slipped)), once);
    assert_string_equal(faults(graded(carried)), once);
}

static void a_cell_without_its_inputs_is_not_passed(void **state G_GNUC_UNUSED)
{
    assert_string_equal(faults(graded(edited(course_sheet(), "26 ms", ""))),
                        "missing: W6 Optimized: Actual execution time\nnot checkable: " ACTUAL
                        "\n");
}

static void the_reciprocal_is_accepted_for_cpi_alone(void **state G_GNUC_UNUSED)
{
    const char *const reciprocal = edited(full_sheet(), "1.214", "0.823");
    assert_string_equal(faults(graded(reciprocal)), "");
    assert_string_equal(faults(graded(edited(reciprocal, "| 42.9 |", "| 29.1 |"))),
                        "wrong: W6: Their product\n");
}

static void known_mistakes_are_named(void **state G_GNUC_UNUSED)
{
    static const char *const mistakes[][4] = {
        {"| 65% | 2.86", "| 65% | ∞", "W7 Hottest at -O3: Speedup bound", "added up"},
        {"| 60% | 2.50", "| 100% | infinite", "W1: Speedup bound", "added up"},
        {"| 30% | 1.43", "| 30% | 20.0", "W7 Second at -O3: Speedup bound", "added up"},
        {"| 30% | 1.43", "| 95% | 20.0", "W7 Second at -O3: Share of time", "over 100%"},
        {"42.83", "0.0233", PROJECTED, "speedup inverted"},
        {"| 35.3 |", "| 0.0283 |", "W6: Speedup due to IC", "speedup inverted"},
        {"9.1e6", "6.4e8", "W5 -O3 mnist: Memory ops", "-O0 counts in the -O3 table"},
        {"2.4e7", "2.4e8", "W5 -O3 emnist: Memory ops", "-O0 counts in the -O3 table"},
        {"2.27e8", "8.02e9", "W6 Optimized: Instruction count", "-O0 counts"},
        {"35 | 11.3 | 0.9", "70.5 | 6.5 | 6.1", "W4 -O3 emnist: Branches", "-O0 counts"},
        {"95.05%", "1.05", "W6: Accuracy", "bare ratio"},
        {"95.05%", "1.3x", "W6: Accuracy", "bare ratio"},
        {"95.05%", "105.2%", "W6: Accuracy", "accuracy inverted"},
        {"| 52.9 |", "| 1.3e9 |", "W5 -O0 cifar10: Memory ops per byte", "a total where"},
        {"calc_grads", "tensor_t<double>::get", "W7 Second at -O3: Function", "accessor"},
        {"| activate |", "| tensor_get |", "W9: Function timed", "accessor"},
        {"O(m*n)", "O(m² n)", "W9: Its complexity", "O(m^2 n)"},
        {"O(m*n)", "O(n^3)", "W9: Its complexity", "O(n^3)"},
        {"3.918", "15.35", "W9 cifar10: Big-O estimate rel. to mnist", "O(m^2 n)"},
        {"39.18", "1000", "W9 cifar100: Big-O estimate rel. to mnist", "O(n^3)"},
        {"70.6%", "170.6%", "W4 -O0 mnist: Memory insts", "over 100%"},
        {"6.55%", "36.55%", "W4 -O0 mnist: Memory insts", "over 100%"},
        {"6.12%", "7.12%", "W4 -O0 mnist: uncond. branches", "more unconditional"},
        {"0.041637 s", "41.6", "W6 Optimized: Projected execution time", "units"},
        {"0.5ns", "0.5 s", "W6 Unoptimized: Cycle time", "unit"},
        {"| 1x |", "| 2 |", "W6 Unoptimized: Actual speedup vs unoptimized", "baseline"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        const grade_t *const grade = graded(edited(full_sheet(), mistakes[i][0], mistakes[i][1]));
        assert_contains(mark_named(grade, mistakes[i][2])->detail, mistakes[i][3]);
        assert_int_equal(mark_named(grade, mistakes[i][2])->verdict, VERDICT_WRONG);
    }
}

static void the_sampling_period_is_no_measurement(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded("dataset | measured ET | ET rel. to mnist\n"
                                        "mnist | 0.01 | 1\nemnist | 0.01s | 1\n"
                                        "cifar10 | 10 ms | 1\ncifar100 | 0.01 | 1\n");
    assert_contains(mark_named(grade, "W9 cifar10: measured ET")->detail, "sampling period");
    assert_int_equal(mark_named(grade, "W9 cifar10: ET rel. to mnist")->verdict, VERDICT_WRONG);
}

static void a_supplied_unit_is_stated(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(edited(course_sheet(), "0.5ns", "0.5"));
    assert_string_equal(faults(grade), "");
    assert_contains(mark_named(grade, "W6 Unoptimized: Cycle time")->detail, "read as nanoseconds");
}

static void an_extra_row_is_checked_but_earns_nothing(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade =
        graded(edited(course_sheet(), "| Cycle time |", "| CPI | 0.445 | 2.73 |\n| Cycle time |"));
    assert_string_equal(faults(grade), "wrong: W6 Optimized: CPI\n");
    assert_near(grade_tally(grade, NULL).max_score, 104, 0);
}

static void a_slip_copied_into_the_second_table_costs_once(void **state G_GNUC_UNUSED)
{
    const char *const slipped = edited(course_sheet(), "14800K", "1480K");
    const char *const once = "wrong: W5 -O0 mnist: total data processed\n";
    const char *const second = "61K | 200 | 12544000";
    assert_string_equal(faults(graded(edited(slipped, second, "74K | 200 | 1480K"))), once);
    const char *const other_inputs = edited(slipped, second, "61K | 200 | 1480K");
    assert_contains(faults(graded(other_inputs)), "wrong: W5 -O3 mnist: total data processed");
}

static void a_small_share_is_in_the_unit_of_the_hottest(void **state G_GNUC_UNUSED)
{
    const char *const small = edited(full_sheet(), "| 5% | 1.05", "| 0.5 | 1.005");
    assert_string_equal(faults(graded(edited(small, "| 65% |", "| 65 |"))), "");
    const char *const fraction = edited(full_sheet(), "| 30% |", "| 0.3 |");
    assert_string_equal(faults(graded(edited(fraction, "| 65% |", "| 0.65 |"))), "");
}

static void a_complexity_may_be_in_latex(void **state G_GNUC_UNUSED)
{
    const char *const latex = edited(full_sheet(), "O(m*n)", "$\\mathcal{O}(m \\cdot n)$");
    assert_string_equal(faults(graded(latex)), "");
}

static void a_function_cell_must_name_one_function(void **state G_GNUC_UNUSED)
{
    static const char *const answers[][2] = {
        {"get + operator()", "not checkable: W1: Function\n"},
        {"tensor_get and tensor_at", "not checkable: W1: Function\n"},
        {"tensor_get, which tensor_at calls", ""},
        {"It is the accessor `get`, by far.", ""},
        {"not tensor_get", "not checkable: W1: Function\n"},
        {"std::vector<int>::size() const", "not checkable: W1: Function\n"},
        {"No idea", "missing: W1: Function\n"},
        {"tensor_t<double>::operator()(int, int, int, int)", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        assert_string_equal(faults(graded(edited(full_sheet(), "tensor_get", answers[i][0]))),
                            answers[i][1]);
    const char *const twice =
        edited(edited(full_sheet(), "calc_grads", "exp"), "`fc_fix_weights`", "exp");
    assert_string_equal(faults(graded(twice)), "wrong: W7 Third at -O3: Function\n"
                                               "wrong: W7 Third at -O3: Share of time\n"
                                               "wrong: W7 Third at -O3: Speedup bound\n");
}

static void a_count_that_lost_its_unit_is_the_one_at_fault(void **state G_GNUC_UNUSED)
{
    assert_string_equal(faults(graded(edited(course_sheet(), "6.4e + 08", "640"))),
                        "wrong: W5 -O0 mnist: Memory ops\n");
    assert_string_equal(faults(graded(edited(course_sheet(), "2.27e8", "227"))),
                        "wrong: W6 Optimized: Instruction count\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_sheets_score_full_marks),
        cmocka_unit_test(a_blank_sheet_scores_nothing),
        cmocka_unit_test(rounding_passes_and_a_slip_does_not),
        cmocka_unit_test(k_is_not_read_two_ways_to_excuse_a_slip),
        cmocka_unit_test(a_wrong_cell_shows_the_expected_value_and_the_working),
        cmocka_unit_test(an_error_carried_forward_costs_once),
        cmocka_unit_test(a_cell_without_its_inputs_is_not_passed),
        cmocka_unit_test(the_reciprocal_is_accepted_for_cpi_alone),
        cmocka_unit_test(known_mistakes_are_named),
        cmocka_unit_test(the_sampling_period_is_no_measurement),
        cmocka_unit_test(a_supplied_unit_is_stated),
        cmocka_unit_test(an_extra_row_is_checked_but_earns_nothing),
        cmocka_unit_test(a_slip_copied_into_the_second_table_costs_once),
        cmocka_unit_test(a_small_share_is_in_the_unit_of_the_hottest),
        cmocka_unit_test(a_complexity_may_be_in_latex),
        cmocka_unit_test(a_function_cell_must_name_one_function),
        cmocka_unit_test(a_count_that_lost_its_unit_is_the_one_at_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
