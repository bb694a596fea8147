/* What cannot be earns nothing, what is clear is read, and nothing is skipped in silence. */
#include "analysis/lab/sheet.h"
#include "tests/support/sheets.h"

static const char *sample(const char *name)
{
    return read_text(source_file("tests/analysis/marking/sheets"), name);
}

static void assert_verdicts(const grade_t *grade, verdict_t verdict, const char *const *names)
{
    for (; *names; names++) {
        const mark_t *const mark = mark_named(grade, *names);
        if (mark->verdict != verdict)
            test_fail(__FILE__, __LINE__, "%s is %s: %s", *names, verdict_name(mark->verdict),
                      mark->detail);
    }
}

static void what_cannot_be_earns_nothing_nor_does_what_follows(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(sample("nonsense.md"));
    for (const char *const *part = STRINGS("w1", "w7", "w10"); *part; part++)
        assert_near(grade_tally(grade, *part).score, 0, 0);
    assert_contains(mark_named(grade, "W1: Function")->slip, "no such function");
    assert_contains(mark_named(grade, "W1: Speedup bound")->detail, "rests on W1: Function");
    assert_contains(mark_named(grade, "W10 Middle clock: Clock")->slip, "must differ");
    assert_verdicts(grade, VERDICT_WRONG, STRINGS("W2: Program speedup", "W9: Its complexity"));
    assert_contains(faults(graded(edited(full_sheet(), "| 60% | 2.50", "| 0% | 1"))),
                    "wrong: W1: Share of time\nwrong: W1: Speedup bound\n");
}

static void tables_that_only_disagree_keep_their_points(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(sample("contradictions.md"));
    assert_verdicts(grade, VERDICT_WRONG,
                    STRINGS("W5 -O0 mnist: Memory ops", "W7 Hottest at -O3: Share of time",
                            "W7 Second at -O3: Speedup bound"));
    assert_verdicts(grade, VERDICT_PLAUSIBLE,
                    STRINGS("W2: Share of time", "W8 Unoptimized: Time ratio"));
    assert_contains(notices(grade), "W2's share is not W1's");
    assert_contains(notices(grade), "-pg adds instructions");
}

static void the_last_digit_excuses_five_percent_at_most(void **state G_GNUC_UNUSED)
{
    const char *const sheet = edited(sample("one-digit.md"), "lookup", "tensor_get");
    assert_verdicts(graded(sheet), VERDICT_WRONG,
                    STRINGS("W1: Speedup bound", "W2: Program speedup", "W10 Lowest clock: Power"));
    assert_verdicts(graded(edited(sheet, "48% | 1", "48% | 2")), VERDICT_RIGHT,
                    STRINGS("W1: Speedup bound"));
    assert_verdicts(graded(edited(sheet, "4 | 1", "4 | 2")), VERDICT_NOT_CHECKABLE,
                    STRINGS("W2: Program speedup"));
}

static void clear_answers_are_read_however_they_come(void **state G_GNUC_UNUSED)
{
    assert_verdicts(graded(sample("remarks.md")), VERDICT_RIGHT,
                    STRINGS("W1: Speedup bound", "W9: Its complexity",
                            "W6 Unoptimized: Actual speedup vs unoptimized",
                            "W6 Optimized: Actual speedup vs unoptimized"));
    assert_verdicts(graded(sample("one-row.md")), VERDICT_RIGHT, STRINGS("W9: Its complexity"));
    assert_verdicts(graded(sample("from-pandoc.md")), VERDICT_RIGHT, STRINGS("W1: Speedup bound"));
}

static void a_handouts_example_is_no_answer(void **state G_GNUC_UNUSED)
{
    g_autoptr(sheet_t) sheet = sheet_parse(default_lab(), sample("handout.md"), NULL);
    require(!sheet_has_forms(sheet));
    /* A student's own columns beside all of the table's are another matter. */
    const grade_t *const grade =
        graded("| a | b | c | d | Dataset | Memory insts | Branches | uncond. branches |\n"
               "| 1 | 2 | 3 | 4 | mnist | 70 | 7 | 6 |\n");
    assert_verdicts(grade, VERDICT_PLAUSIBLE, STRINGS("W4 -O0 mnist: Branches"));
}

static void a_named_lab_has_one_maximum(void **state G_GNUC_UNUSED)
{
    const marking_t named = {.lab = default_lab(), .rubric = default_rubric(), .is_named = true};
    assert_near(grade_tally(graded_by(course_sheet(), named), NULL).max_score, 210, 0);
    g_autoptr(arena_t) arena = arena_new();
    grade_t *const nothing = grade_new(arena);
    marking_judge(&named, NULL, NULL, nothing);
    assert_near(grade_tally(nothing, NULL).max_score, 210, 0);
    assert_near(grade_tally(nothing, NULL).score, 0, 0);
}

static void an_optional_question_counts_only_on_request(void **state G_GNUC_UNUSED)
{
    g_autofree char *sheet =
        g_strconcat(full_sheet(), "\nKernel | L1 hit rate\nTextbook code | 94%\n", NULL);
    assert_near(mark_named(graded(sheet), "W11: L1 hit rate")->points, 0, 0);
    g_autoptr(config_t) rubric = config_load(NULL, NULL);
    require(config_set(rubric, "rubric", "optional_questions", "W11", NULL));
    assert_near(grade_tally(graded_by(sheet, (marking_t){.rubric = rubric}), NULL).score, 211, 0);
}

static const char short_answers[] =
    "#### P1 (1pt) Which function accounts for the most time?\n\n"
    "A: `tensor_t<double>::get(int, int, int, int)`\n\n"
    "#### P2 (1pt) What percentage of time does it account for?\n\nIt takes 40% of the time.\n\n"
    "#### P3 (1pt) How much speedup could you possibly achieve?\n\n"
    "```\nx = 0.4\n1 / (1 - x) = 1.667\n```\n\n"
    "#### P4 (1pt) How much speedup do you expect due to change in IC?\n\n**0.0283**\n\n"
    "#### P5 (1pt) How much speedup do you expect due to change in CPI?\n\nYour answer here\n\n"
    "#### P6 (1pt) And from the combination of IC and CPI?\n\n35 is IC's. With CPI it is 43.\n\n"
    "#### P8 (4pt) How accurately did the PE model the performance?\n\nVery closely.\n\n"
    "#### P2 (1pt) What's the O() complexity of that function?\n\nO(mn), as it has two loops.\n";

static void the_courses_short_answers_are_marked_apart(void **state G_GNUC_UNUSED)
{
    g_autofree char *sheet = g_strconcat(course_sheet(), short_answers, NULL);
    const grade_t *const grade = graded(sheet);
    assert_near(grade_tally(grade, NULL).score, 104, 0);
    assert_near(grade_tally(grade, NULL).max_score, 104, 0);
    assert_near(grade_tally_kind(grade, MARK_SHORT).score, 4, 0);
    assert_verdicts(grade, VERDICT_RIGHT, STRINGS("W1: Its speedup bound", "W9: Its complexity"));
    assert_contains(mark_named(grade, "W6: Speedup due to IC")->slip, "speedup inverted");
    assert_verdicts(grade, VERDICT_MISSING, STRINGS("W6: Speedup due to CPI"));
    assert_verdicts(
        grade, VERDICT_NOT_CHECKABLE,
        STRINGS("W6: Speedup due to both", "W6: Accuracy", "W9: Hottest function at -O3"));
    /* All that the course gives outside its tables is on one list or the other. */
    assert_near(grade_tally_kind(grade, MARK_SHORT).max_score +
                    grade_tally_kind(grade, MARK_FOR_PERSON).max_score,
                47, 0);
}

static void the_courses_own_key_scores_in_full(void **state G_GNUC_UNUSED)
{
    const grade_t *const grade = graded(read_text(real_file("samples/lab"), "course-key.md"));
    assert_near(grade_tally(grade, NULL).score, 104, 0);
    assert_contains(notices(grade), "are not W4's share");
    const tally_t short_ones = grade_tally_kind(grade, MARK_SHORT);
    assert_near(short_ones.score, short_ones.max_score, 0);
    assert_verdicts(grade, VERDICT_RIGHT,
                    STRINGS("W2: Speedup if activate were 3 times faster", "W6: Accuracy"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_cannot_be_earns_nothing_nor_does_what_follows),
        cmocka_unit_test(tables_that_only_disagree_keep_their_points),
        cmocka_unit_test(the_last_digit_excuses_five_percent_at_most),
        cmocka_unit_test(clear_answers_are_read_however_they_come),
        cmocka_unit_test(a_handouts_example_is_no_answer),
        cmocka_unit_test(a_named_lab_has_one_maximum),
        cmocka_unit_test(an_optional_question_counts_only_on_request),
        cmocka_unit_test(the_courses_short_answers_are_marked_apart),
        cmocka_unit_test(the_courses_own_key_scores_in_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
