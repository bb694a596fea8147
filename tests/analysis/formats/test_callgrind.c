#include "tests/support/testing.h"

#include <string.h>

#include "analysis/formats/valgrind/callgrind.h"

static const char *sample(const char *name)
{
    return read_text(source_file("tests/fuzz/seeds/callgrind"), name);
}

static callgrind_t *parse(const char *text, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    return callgrind_parse(test_arena(), copy, error);
}

static callgrind_t *parsed(const char *text)
{
    g_autoptr(GError) error = NULL;
    callgrind_t *const profile = parse(text, &error);
    assert_no_error(error);
    require(profile);
    return profile;
}

static void a_call_is_not_the_callers_own_cost(void **state)
{
    (void)state;
    callgrind_t *const profile = parsed(sample("calls"));
    assert_near(callgrind_cost(profile, profile->totals, "Ir"), 377, 0);
    assert_near(callgrind_cost(profile, profile->totals, "Dw"), 13, 0);
    assert_true(isnan(callgrind_cost(profile, profile->totals, "D1mr")));

    const callgrind_function_t *const top = profile->functions->pdata[0];
    assert_string_equal(top->name, "exp");
    assert_string_equal(top->object, "/lib/libm.so");
    assert_string_equal(top->file, "exp.c");
    assert_near(top->calls, 10, 0);
    assert_near(callgrind_find(profile, "main")->self[0], 27, 0);
    assert_near(callgrind_find(profile, "main")->inclusive[0], 377, 0);

    const callgrind_call_t *const call = profile->calls->pdata[0];
    assert_ptr_equal(call->caller, callgrind_find(profile, "main"));
    assert_ptr_equal(call->callee, top);
    assert_near(callgrind_cost(profile, call->inclusive, "Dr"), 40, 0);
}

static void recursion_is_counted_once(void **state)
{
    (void)state;
    callgrind_t *const profile = parsed(sample("calls"));
    const callgrind_function_t *const walk = callgrind_find(profile, "(below main)::walk(int)");
    require(walk);
    assert_string_equal(walk->object, "/bin/demo"); /* cob= holds for one call only */
    assert_near(walk->calls, 10, 0);
    assert_near(walk->inclusive[0], 50, 0);
}

static void sites_are_merged_and_ordered(void **state)
{
    (void)state;
    static const double expected[][4] = {
        {0x1000, 5, 1, 0},  {0x1004, 20, 20, 10}, {0x1009, 2, 2, 2},
        {0x1100, 50, 0, 8}, {0x500, 300, 40, 0},
    };
    callgrind_t *const profile = parsed(sample("calls"));
    assert_int_equal(profile->sites->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < profile->sites->len; i++) {
        const callgrind_site_t *const site = &g_array_index(profile->sites, callgrind_site_t, i);
        assert_near((double)site->address, expected[i][0], 0);
        assert_near(site->executions, expected[i][1], 0);
        assert_near(site->data_accesses, expected[i][2], 0);
        assert_near(site->calls, expected[i][3], 0);
    }
}

static void cachegrind_has_its_own_order(void **state)
{
    (void)state;
    callgrind_t *const profile = parsed(sample("cachegrind"));
    assert_near(callgrind_cost(profile, callgrind_find(profile, "sum")->self, "Dr"), 55, 0);
    assert_int_equal(profile->sites->len, 0);
}

static void parts_add_up(void **state)
{
    (void)state;
    g_autofree char *twice = g_strconcat(sample("calls"), sample("calls"), NULL);
    callgrind_t *const profile = parsed(twice);
    assert_near(profile->totals[0], 754, 0);
    assert_near(callgrind_find(profile, "exp")->calls, 20, 0);
}

static void no_cut_gives_other_totals(void **state)
{
    (void)state;
    const char *const whole = sample("calls");
    for (size_t length = 0; length < strlen(whole); length++) {
        g_autofree char *text = g_strndup(whole, length);
        callgrind_t *const profile = callgrind_parse(test_arena(), text, NULL);
        assert_true(!profile || profile->totals[0] == 377);
    }
}

static void damage_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "not a callgrind profile"},
        {"Flat profile:\n", "line 1: this is not a line"},
        {"fn=main\n", "no events: line"},
        {"events: Ir\n1 2\n", "line 2: a cost comes before any fn="},
        {"events: Ir\nfn=(4)\n", "(4) was never defined"},
        {"events: Ir\nfn=f\n1 2 3\n", "more counts than events"},
        {"events: Ir\nfn=f\n1 2,5\n", "\"2,5\" stands where"},
        {"events: Ir\nfn=f\n1 99999999999999999999\n", "whole number"},
        {"events: Ir\nfn=f\ncalls=1 2\n", "before any cfn="},
        {"events: Ir\nfn=f\ncfn=g\ncalls=1 2\nfn=g\n", "not followed by its cost"},
        {"events: Ir\nfn=f\n1 2\n", "cut short"},
        {"events: Ir\nfn=f\n1 2\ntotals: 3\n", "add up to 2"},
        {"events: Ir\ntotals: 0\nevents: Ir Dr\n", "other events"},
        {"positions: a b c d\n", "one to three"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static void too_many_functions_are_refused(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new("events: Ir\n");
    for (int i = 0; i <= CALLGRIND_FUNCTION_LIMIT; i++)
        g_string_append_printf(text, "fn=f%d\n", i);
    g_autoptr(GError) error = NULL;
    assert_null(callgrind_parse(test_arena(), text->str, &error));
    assert_error(error, PLAB_ERROR_INPUT, "over the limit of 250000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_is_not_the_callers_own_cost),
        cmocka_unit_test(recursion_is_counted_once),
        cmocka_unit_test(sites_are_merged_and_ordered),
        cmocka_unit_test(cachegrind_has_its_own_order),
        cmocka_unit_test(parts_add_up),
        cmocka_unit_test(no_cut_gives_other_totals),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(too_many_functions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
