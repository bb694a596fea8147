/* Copies are flagged, and honest students who share a machine are not. */
#include <string.h>

#include "analysis/class/class.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

static const double default_spread = 0.02;

static class_t *class_of_none(arena_t *arena)
{
    return class_new(&(marking_t){.lab = default_lab(), .rubric = default_rubric()},
                     inbox_new(arena));
}

static student_t *enrol(class_t *class, const char *markdown)
{
    g_autofree char *name = g_strdup_printf("student-%02u", class->students->len);
    return class_add_student(class, inbox_add(class->inbox, ORIGIN_PATH, name), graded(markdown));
}

/* "03-07 " for each pair. */
static const char *flagged(class_t *class)
{
    class_flag_similar(class, default_spread);
    g_autoptr(GString) list = g_string_new(NULL);
    EACH (const similar_pair_t, pair, class->pairs)
        g_string_append_printf(list, "%s-%s ", pair->one->label + strlen("student-"),
                               pair->other->label + strlen("student-"));
    return g_intern_string(list->str);
}

static void honest_runs_on_one_quiet_machine_are_not_flagged(void **state G_GNUC_UNUSED)
{
    /* The second is twice as quiet as the settings assume. */
    static const double spreads[] = {0.02, 0.01};
    for (size_t i = 0; i < G_N_ELEMENTS(spreads); i++) {
        g_autoptr(arena_t) arena = arena_new();
        class_t *const class = class_of_none(arena);
        for (unsigned seed = 0; seed < 90; seed++)
            enrol(class, invented_sheet(seed, spreads[i], 2 + (int)(seed % 3)));
        assert_string_equal(flagged(class), "");
    }
}

static void the_same_counts_and_common_mistakes_prove_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    class_t *const class = class_of_none(arena);
    for (unsigned seed = 0; seed < 2; seed++)
        enrol(class,
              with_cell(with_cell(invented_sheet(seed, 0.05, 4), "Speedup due to IC", 1, "0.03004"),
                        "Its complexity", 1, "O(n^3)"));
    assert_string_equal(flagged(class), "");
}

static void copies_are_flagged_though_rounded_or_retouched(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    class_t *const class = class_of_none(arena);
    for (unsigned seed = 0; seed < 30; seed++)
        enrol(class, invented_sheet(seed, 0.1, 6));
    const student_t *const exact = enrol(class, invented_sheet(3, 0.1, 6));
    enrol(class, invented_sheet(5, 0.1, 4));
    enrol(class, with_cell(with_cell(invented_sheet(7, 0.1, 6), "Actual execution", 1, "0.21 s"),
                           "Hottest at -O0", 2, "41.9%"));
    assert_string_equal(flagged(class), "03-30 05-31 07-32 ");
    assert_contains(exact->flags->pdata[0], "similar to student-03");
    assert_contains(exact->flags->pdata[0], "timed readings agree, such as W1");
    assert_near(grade_tally(exact->grade, NULL).score, 210, 0);
}

static void a_sheet_that_half_the_class_shares_is_still_flagged(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    class_t *const class = class_of_none(arena);
    for (unsigned i = 0; i < 20; i++)
        enrol(class, invented_sheet(i % 2 ? i : 0, 0.1, 4));
    flagged(class);
    for (guint i = 0; i < class->students->len; i++) {
        const GPtrArray *const flags = ((student_t *)class->students->pdata[i])->flags;
        assert_int_equal(flags->len, i % 2 ? 0 : PARTNER_LIMIT + 1);
        if (flags->len)
            assert_string_equal(flags->pdata[PARTNER_LIMIT], "similar to 6 more");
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
    g_autoptr(arena_t) arena = arena_new();
    class_t *const class = class_of_none(arena);
    const student_t *const first = enrol(class, slips);
    enrol(class, slips);
    assert_string_equal(flagged(class), "00-01 ");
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
