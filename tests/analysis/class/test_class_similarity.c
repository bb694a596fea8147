/* Copies are flagged, and honest students who share a machine are not. */
#include <string.h>

#include "analysis/class/similarity.h"
#include "analysis/marking/check_sheet.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

static const double default_spread = 0.02;

static GPtrArray *class_of_none(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)student_free);
}

static student_t *enrol(GPtrArray *students, const char *markdown)
{
    static config_t *rubric;
    rubric = rubric ? rubric : config_load(NULL, NULL);
    g_autofree char *name = g_strdup_printf("student-%02u", students->len);
    student_t *const student = student_new(ORIGIN_PATH, name);
    student->grade = grade_new(name);
    g_autoptr(sheet_t) sheet = sheet_parse(default_lab(), markdown, NULL);
    check_sheet(sheet, &(marking_t){.lab = default_lab(), .rubric = rubric}, student->grade);
    g_ptr_array_add(students, student);
    return student;
}

/* "03-07 " for each pair. */
static const char *flagged(const GPtrArray *students)
{
    g_autoptr(GPtrArray) pairs = similarity_flag(students, default_spread);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < pairs->len; i++) {
        const similar_pair_t *const pair = pairs->pdata[i];
        g_string_append_printf(list, "%s-%s ", pair->one->submission + strlen("student-"),
                               pair->other->submission + strlen("student-"));
    }
    return g_intern_string(list->str);
}

static void honest_runs_on_one_quiet_machine_are_not_flagged(void **state G_GNUC_UNUSED)
{
    /* The second is twice as quiet as the settings assume. */
    static const double spreads[] = {0.02, 0.01};
    for (size_t i = 0; i < G_N_ELEMENTS(spreads); i++) {
        g_autoptr(GPtrArray) students = class_of_none();
        for (unsigned seed = 0; seed < 90; seed++)
            enrol(students, invented_sheet(seed, spreads[i], 2 + (int)(seed % 3)));
        assert_string_equal(flagged(students), "");
    }
}

static void the_same_counts_and_common_mistakes_prove_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) students = class_of_none();
    for (unsigned seed = 0; seed < 2; seed++)
        enrol(students,
              with_cell(with_cell(invented_sheet(seed, 0.05, 4), "Speedup due to IC", 1, "0.03004"),
                        "Its complexity", 1, "O(n^3)"));
    assert_string_equal(flagged(students), "");
}

static void copies_are_flagged_though_rounded_or_retouched(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) students = class_of_none();
    for (unsigned seed = 0; seed < 30; seed++)
        enrol(students, invented_sheet(seed, 0.1, 6));
    const student_t *const exact = enrol(students, invented_sheet(3, 0.1, 6));
    enrol(students, invented_sheet(5, 0.1, 4));
    enrol(students, with_cell(with_cell(invented_sheet(7, 0.1, 6), "Actual execution", 1, "0.21 s"),
                              "Hottest at -O0", 2, "41.9%"));
    assert_string_equal(flagged(students), "03-30 05-31 07-32 ");
    assert_contains(exact->flags->pdata[0], "similar to student-03");
    assert_contains(exact->flags->pdata[0], "timed readings agree, such as W1");
    assert_near(grade_tally(exact->grade, NULL).score, 210, 0);
}

static void a_sheet_that_half_the_class_shares_is_still_flagged(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) students = class_of_none();
    for (unsigned i = 0; i < 20; i++)
        enrol(students, invented_sheet(i % 2 ? i : 0, 0.1, 4));
    flagged(students);
    for (guint i = 0; i < students->len; i++) {
        const GPtrArray *const flags = ((student_t *)students->pdata[i])->flags;
        assert_int_equal(flags->len, i % 2 ? 0 : SIMILARITY_PARTNER_LIMIT + 1);
        if (flags->len)
            assert_string_equal(flags->pdata[SIMILARITY_PARTNER_LIMIT], "similar to 6 more");
    }
}

static void the_same_odd_slips_are_flagged_with_no_timed_reading(void **state G_GNUC_UNUSED)
{
    static const char slips[] =
        "| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n"
        "| Hottest at -O0 | tensor_get | 40% | 1.876 |\n\n"
        "| What if | Share of time | Times faster | Program speedup |\n|-|-|-|-|\n"
        "| One function is sped up | 40% | 3 | 1.634 |\n\n"
        "| dataset | measured ET | ET rel. to mnist | Big-O estimate rel. to mnist |\n|-|-|-|-|\n"
        "| cifar10 | | | 9.318 |\n";
    g_autoptr(GPtrArray) students = class_of_none();
    const student_t *const first = enrol(students, slips);
    enrol(students, slips);
    assert_string_equal(flagged(students), "00-01 ");
    assert_contains(first->flags->pdata[0], "3 wrong answers are the same");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_runs_on_one_quiet_machine_are_not_flagged),
        cmocka_unit_test(the_same_counts_and_common_mistakes_prove_nothing),
        cmocka_unit_test(copies_are_flagged_though_rounded_or_retouched),
        cmocka_unit_test(a_sheet_that_half_the_class_shares_is_still_flagged),
        cmocka_unit_test(the_same_odd_slips_are_flagged_with_no_timed_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
