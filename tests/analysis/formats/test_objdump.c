#include "tests/support/testing.h"

#include "analysis/formats/objdump.h"

typedef enum {
    PLAIN,
    CONDITIONAL,
    UNCONDITIONAL,
    REPEATED,
    SCALAR,
    VECTOR,
    UNKNOWN,
} kind_t;

/* The text is also valid input for the assembler. */
typedef struct {
    const char *text;
    kind_t kind;
    unsigned flops;
} case_t;

static const case_t x86_cases[] = {
    {"push %rbp", PLAIN, 0},
    {"add $1,%eax", PLAIN, 0},
    {"lock addl $1,(%rax)", PLAIN, 0},
    {"cs nopw 0x0(%rax,%rax,1)", PLAIN, 0},
    {"endbr64", PLAIN, 0},
    {"syscall", PLAIN, 0},
    {"jne .", CONDITIONAL, 0},
    {"jrcxz .", CONDITIONAL, 0},
    {"loop .", CONDITIONAL, 0},
    {"jmp .", UNCONDITIONAL, 0},
    {"notrack jmp *%rax", UNCONDITIONAL, 0},
    {"bnd jmp *(%rax)", UNCONDITIONAL, 0},
    {"addr32 call .", UNCONDITIONAL, 0},
    {"callq *8(%rax)", UNCONDITIONAL, 0},
    {"repz ret", UNCONDITIONAL, 0},
    {"rep stos %al,%es:(%rdi)", REPEATED, 0},
    {"rep movsq", REPEATED, 0},
    {"movsd %xmm1,%xmm0", PLAIN, 0},
    {"xorpd %xmm1,%xmm0", PLAIN, 0},
    {"ucomisd %xmm1,%xmm0", PLAIN, 0},
    {"cvtsi2sd %eax,%xmm0", PLAIN, 0},
    {"pmaxsd %xmm1,%xmm0", PLAIN, 0},
    {"vpaddd %ymm1,%ymm2,%ymm0", PLAIN, 0},
    {"addsd (%rax),%xmm0", SCALAR, 1},
    {"vsqrtss %xmm1,%xmm2,%xmm0", SCALAR, 1},
    {"vfnmadd213sd %xmm1,%xmm2,%xmm0", SCALAR, 2},
    {"faddp %st,%st(1)", SCALAR, 1},
    {"divpd %xmm1,%xmm0", VECTOR, 2},
    {"maxps %xmm1,%xmm0", VECTOR, 4},
    {"vhaddpd %ymm1,%ymm2,%ymm0", VECTOR, 4},
    {"vmulps (%rax),%ymm2,%ymm0", VECTOR, 8},
    {"vfmadd231pd %ymm1,%ymm2,%ymm0", VECTOR, 8},
    {"vfmsub132ps %zmm1,%zmm2,%zmm0", VECTOR, 32},
    {NULL, PLAIN, 0},
};

static const case_t aarch64_cases[] = {
    {"add v0.2d, v1.2d, v2.2d", PLAIN, 0},
    {"ldp x29, x30, [sp], #16", PLAIN, 0},
    {"bic x0, x1, x2", PLAIN, 0},
    {"bfi x0, x1, #1, #2", PLAIN, 0},
    {"brk #0", PLAIN, 0},
    {"bti c", PLAIN, 0},
    {"b.ne .", CONDITIONAL, 0},
    {"cbz x0, .", CONDITIONAL, 0},
    {"tbnz w0, #3, .", CONDITIONAL, 0},
    {"b .", UNCONDITIONAL, 0},
    {"b.al .", UNCONDITIONAL, 0},
    {"bl .", UNCONDITIONAL, 0},
    {"br x17", UNCONDITIONAL, 0},
    {"blr x1", UNCONDITIONAL, 0},
    {"blraa x1, x2", UNCONDITIONAL, 0},
    {"ret", UNCONDITIONAL, 0},
    {"retaa", UNCONDITIONAL, 0},
    {"fmov d0, d1", PLAIN, 0},
    {"fneg v0.2d, v1.2d", PLAIN, 0},
    {"fcmp d0, d1", PLAIN, 0},
    {"scvtf d0, w1", PLAIN, 0},
    {"fadd d0, d1, d2", SCALAR, 1},
    {"fmul d0, d1, v2.d[1]", SCALAR, 1},
    {"faddp d0, v1.2d", SCALAR, 1},
    {"fmadd d0, d1, d2, d3", SCALAR, 2},
    {"fnmsub s0, s1, s2, s3", SCALAR, 2},
    {"fdiv v0.2d, v1.2d, v2.2d", VECTOR, 2},
    {"fsub v0.2s, v1.2s, v2.2s", VECTOR, 2},
    {"fmaxnmv s0, v1.4s", VECTOR, 3},
    {"fmla v0.2d, v1.2d, v2.d[0]", VECTOR, 4},
    {"fmls v0.4s, v1.4s, v2.4s", VECTOR, 8},
    {"fadd v0.8h, v1.8h, v2.8h", VECTOR, 8},
    {"fmla z0.d, p0/m, z1.d, z2.d", UNKNOWN, 0},
    {NULL, PLAIN, 0},
};

static void check_case(opcode_t opcode, const case_t *expected)
{
    const kind_t kind = !opcode.is_known          ? UNKNOWN
                        : opcode.is_unconditional ? UNCONDITIONAL
                        : opcode.is_branch        ? CONDITIONAL
                        : opcode.is_repeated      ? REPEATED
                        : opcode.is_vector        ? VECTOR
                        : opcode.flops            ? SCALAR
                                                  : PLAIN;
    if (kind != expected->kind || opcode.flops != expected->flops)
        test_fail(__FILE__, __LINE__, "%s is of kind %d with %u FLOPs", expected->text, kind,
                  opcode.flops);
}

static void opcodes_are_classified(void **state)
{
    (void)state;
    for (const case_t *one = x86_cases; one->text; one++)
        check_case(opcode_classify(ARCH_X86_64, one->text), one);
    for (const case_t *one = aarch64_cases; one->text; one++)
        check_case(opcode_classify(ARCH_AARCH64, one->text), one);
    assert_false(opcode_classify(ARCH_X86_64, "(bad)").is_known);
    assert_false(opcode_classify(ARCH_OTHER, "jal ra,100").is_known);
}

static disassembly_t *parsed(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GError) error = NULL;
    disassembly_t *const disassembly = objdump_parse(test_arena(), copy, &error);
    assert_no_error(error);
    require(disassembly);
    return disassembly;
}

/* Through the real assembler and objdump, with the bytes shown and without. */
static void round_trip(const char *as, const char *objdump, const char *first_line,
                       const case_t *cases)
{
    skip_without_program(as);
    skip_without_program(objdump);
    g_autoptr(GString) source = g_string_new(first_line);
    guint count = 0;
    for (; cases[count].text; count++)
        g_string_append_printf(source, "\n%s\n", cases[count].text);
    const char *const folder = scratch_dir();
    const char *const object = path_in(folder, "cases.o");
    assert_status(RUN(as, "-o", object, write_text(folder, "cases.s", source->str)), 0);

    for (int bytes = 0; bytes < 2; bytes++) {
        const char *const flag = bytes ? "--show-raw-insn" : "--no-show-raw-insn";
        disassembly_t *const disassembly =
            parsed(run_program(STRINGS("LC_ALL=C"), STRINGS(objdump, "-d", flag, object)).out);
        assert_int_equal(disassembly->instructions->len, count);
        for (guint i = 0; i < count; i++)
            check_case(g_array_index(disassembly->instructions, instruction_t, i).opcode,
                       &cases[i]);
    }
}

static void x86_survives_the_real_tools(void **state)
{
    (void)state;
    round_trip("x86_64-linux-gnu-as", "x86_64-linux-gnu-objdump", ".arch .mpx", x86_cases);
}

static void aarch64_survives_the_real_tools(void **state)
{
    (void)state;
    round_trip("aarch64-linux-gnu-as", "aarch64-linux-gnu-objdump", ".arch armv8.5-a+sve+fp16",
               aarch64_cases);
}

static void addresses_belong_to_their_object(void **state)
{
    (void)state;
    const char *const folder = source_file("tests/fuzz/seeds/objdump");
    g_autofree char *both =
        g_strconcat(read_text(folder, "aarch64"), read_text(folder, "x86-64"), NULL);
    disassembly_t *const disassembly = parsed(both);
    assert_int_equal(disassembly->instructions->len, 10);
    assert_string_equal(disassembly_find(disassembly, "/bin/demo", 0x1000)->text, "push   %rbp");
    assert_string_equal(disassembly_find(disassembly, "/lib/a b.so", 0x50c)->text,
                        "add\tx0, x0, #0x1");
    assert_int_equal(disassembly_find(disassembly, "/lib/a b.so", 0x500)->opcode.flops, 4);
    assert_null(disassembly_find(disassembly, "/bin/demo", 0x500));
    assert_null(disassembly_find(disassembly, "/bin/demo", 0x1008)); /* the rest of a long one */
}

static void an_instruction_needs_an_object(void **state)
{
    (void)state;
    char text[] = "\n  10:\tret\n";
    g_autoptr(GError) error = NULL;
    assert_null(objdump_parse(test_arena(), text, &error));
    assert_error(error, PLAB_ERROR_INPUT, "line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opcodes_are_classified),
        cmocka_unit_test(x86_survives_the_real_tools),
        cmocka_unit_test(aarch64_survives_the_real_tools),
        cmocka_unit_test(addresses_belong_to_their_object),
        cmocka_unit_test(an_instruction_needs_an_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
