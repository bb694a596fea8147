#include "tests/support/testing.h"

#include "analysis/metrics/counts.h"

/* Ten turns of a loop that calls a library through aarch64's PLT stub of four instructions. */
static const char profile_text[] = "positions: instr\nevents: Ir Dr Dw\nob=/demo\nfn=main\n"
                                   "0x10 10 10\n0x14 10\n0x18 10\n0x18 40 10\n"
                                   "cob=/lib\ncfn=exp\ncalls=10 0x10\n0x18 10\n0x1c 10\n"
                                   "ob=/lib\nfn=exp\n0x10 10\ntotals: 90 20\n";
static const char demo_code[] = "/demo:     file format elf64-littleaarch64\n"
                                "  10:\tldr\tq1, [x0], #16\n"
                                "  14:\tfmla\tv0.2d, v1.2d, v2.2d\n"
                                "  18:\tbl\t400 <exp@plt>\n"
                                "  1c:\tb.ne\t10 <main>\n";
static const char library_code[] = "/lib:     file format elf64-littleaarch64\n  10:\tret\n";

static counts_t count(const char *more_code, const char *function)
{
    g_autofree char *text = g_strdup(profile_text);
    g_autofree char *code = g_strconcat(demo_code, more_code, NULL);
    callgrind_t *const profile = callgrind_parse(test_arena(), text, NULL);
    disassembly_t *const disassembly = objdump_parse(test_arena(), code, NULL);
    require(profile && disassembly);
    return counts_of(profile, disassembly, function ? callgrind_find(profile, function) : NULL);
}

static void a_stub_is_one_branch(void **state)
{
    (void)state;
    const counts_t counts = count(library_code, NULL);
    assert_near(counts.instructions, 90, 0);
    assert_near(counts.stub_instructions, 40, 0);
    assert_near(counts.mem_ops, 20, 0);
    assert_near(counts.uncond_branches, 30, 0); /* bl, the stub's br, ret */
    assert_near(counts.branches, 40, 0);
    assert_near(counts.vector_flops, 40, 0);
    assert_near(counts.unclassified, 0, 0);
    assert_true(isnan(counts.l1_misses) && isnan(counts.mispredictions));
}

static void unknown_code_is_not_taken_for_no_branches(void **state)
{
    (void)state;
    const counts_t counts = count("", NULL);
    assert_near(counts.instructions, 90, 0);
    assert_near(counts.unclassified, 10, 0);
    assert_true(isnan(counts.branches) && isnan(counts.flops));
    assert_near(count("", "main").branches, 30, 0);
}

/* As callgrind on aarch64 reports five calls of a function that calls a library. */
static void a_missed_return_does_not_move_instructions(void **state)
{
    (void)state;
    char text[] = "positions: instr\nevents: Ir\nob=/demo\nfn=get\n0x400010 5\n"
                  "cob=/lib\ncfn=count\ncalls=5 0x10\n0x400010 20\n"
                  "ob=/lib\nfn=count\n0x10 5\n0x400014 5\n0x400018 5\n0x400024 5\ntotals: 25\n";
    char code[] = "/demo:     file format elf64-littleaarch64\n0000000000400010 <get>:\n"
                  "  400010:\tbl\t400000 <count@plt>\n"
                  "/lib:     file format elf64-littleaarch64\n0000000000000010 <count>:\n"
                  "  10:\tret\n"
                  "/lib:     file format elf64-littleaarch64\n0000000000400014 <get+0x4>:\n"
                  "  400014:\tldp\tx29, x30, [sp], #16\n  400018:\tret\n"
                  "0000000000400020 <get_all>:\n  400024:\tret\n";
    callgrind_t *const profile = callgrind_parse(test_arena(), text, NULL);
    disassembly_t *const disassembly = objdump_parse(test_arena(), code, NULL);
    require(profile && disassembly);
    assert_near(own_instructions(profile, disassembly, "get"), 15, 0);
    assert_near(own_instructions(profile, disassembly, "count"), 5, 0);
    assert_true(isnan(own_instructions(profile, disassembly, "absent")));
    assert_true(isnan(own_instructions(profile, NULL, "get")));
    assert_near(counts_of(profile, disassembly, NULL).uncond_branches, 20, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stub_is_one_branch),
        cmocka_unit_test(unknown_code_is_not_taken_for_no_branches),
        cmocka_unit_test(a_missed_return_does_not_move_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
