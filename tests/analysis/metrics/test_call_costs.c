/* Counts that add up: over processes, through `rep`, and around recursion. */
#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/metrics/counts.h"
#include "tests/support/testing.h"

static callgrind_t *parsed(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GError) error = NULL;
    callgrind_t *const profile = callgrind_parse(test_arena(), copy, &error);
    assert_no_error(error);
    return profile;
}

static const callgrind_function_t *function(const callgrind_t *profile, const char *name)
{
    const callgrind_function_t *const found = callgrind_find(profile, name);
    require(found);
    return found;
}

static void functions_that_call_each_other_stay_under_their_caller(void **state G_GNUC_UNUSED)
{
    callgrind_t *const profile = parsed("events: Ir\n"
                                        "fn=main\n1 50\ncfn=even\ncalls=1 1\n1 50\n"
                                        "fn=even\n1 20\ncfn=odd\ncalls=9 1\n1 900\n"
                                        "fn=odd\n1 20\ncfn=even\ncalls=9 1\n1 800\n"
                                        "cfn=leaf\ncalls=1 1\n1 10\n"
                                        "fn=leaf\n1 10\ntotals: 100\n");
    call_costs_settle(profile, NULL);
    assert_near(function(profile, "main")->inclusive[0], 100, 0);
    assert_near(function(profile, "even")->inclusive[0], 50, 0);
    assert_near(function(profile, "odd")->inclusive[0], 50, 0);
    assert_near(function(profile, "leaf")->inclusive[0], 10, 0);
    for (guint i = 0; i < profile->calls->len; i++)
        require(((const callgrind_call_t *)profile->calls->pdata[i])->inclusive[0] <= 50);
}

static void a_rep_counts_once_in_its_function_and_its_callers(void **state G_GNUC_UNUSED)
{
    callgrind_t *const profile =
        parsed("positions: instr\nevents: Ir\nob=/a\n"
               "fn=main\n0x10 96\n0x14 2\ncfn=fill\ncalls=2 0x20\n0x14 2002\n"
               "fn=fill\n0x20 2000\n0x22 2\ntotals: 2100\n");
    g_autofree char *text =
        g_strdup("/a:     file format elf64-x86-64\n  10:\tnop\n  14:\tcall 20\n"
                 "  20:\trep stos %al,%es:(%rdi)\n  22:\tret\n");
    disassembly_t *const disassembly = objdump_parse(test_arena(), text, NULL);
    call_costs_settle(profile, disassembly);
    assert_ptr_equal(profile->functions->pdata[0], function(profile, "main"));
    assert_near(function(profile, "fill")->self[0], 4, 0);
    assert_near(function(profile, "main")->inclusive[0], 102, 1e-9);
    assert_near(profile->totals[0], 102, 0);
    assert_near(counts_of(profile, disassembly, NULL).instructions, 102, 0);
}

static void processes_join_into_one_part_whatever_their_numbering(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts,
                    g_strdup("cmd: parent\npart: 1\nevents: Ir Dr\nsummary: 0\n"
                             "fn=(1) prepare\n1 40 4\ntotals: 40 4\n\n"
                             "part: 2\nevents: Ir Dr\nfn=(2) (below main)\n1 1\nfn=(1)\n1 2\n"
                             "totals: 3\n"));
    g_ptr_array_add(texts, g_strdup("cmd: child\npart: 1\nevents: Ir Dr\n"
                                    "fn=(1) work\n1 50 5\nfn=(7) prepare\n1 7\ntotals: 57 5\n"));
    g_ptr_array_add(texts, g_strdup("cmd: killed\npart: 1\nevents: Ir Dr\nfn=(1) work\n1 9"));
    g_autofree char *joined = callgrind_join(texts);
    assert_contains(joined, "summary: 100 9\n");
    assert_lacks(joined, "part: 2");
    assert_true(g_str_has_prefix(joined, "cmd: child\n"));
    callgrind_t *const profile = parsed(joined);
    assert_near(function(profile, "prepare")->self[0], 49, 0);
    assert_near(function(profile, "work")->self[0], 50, 0);
    assert_near(function(profile, "(below main)")->self[0], 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_that_call_each_other_stay_under_their_caller),
        cmocka_unit_test(a_rep_counts_once_in_its_function_and_its_callers),
        cmocka_unit_test(processes_join_into_one_part_whatever_their_numbering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
