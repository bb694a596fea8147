/* Instructions as objdump prints them, against the architectures' manuals. */
#include "analysis/cycles/model.h"
#include "tests/support/testing.h"

/* `flow` is "results <- sources [pointers]", by number: v for a vector, f for the flags. */
typedef struct {
    const char *text;
    kind_t kind;
    const char *flow;
} example_t;

static void append_set(GString *text, const registers_t *set)
{
    for (int id = 0; id < REGISTERS; id++) {
        if (!memchr(set->id, id, set->count))
            continue;
        if (id == FLAGS_REGISTER)
            g_string_append(text, "f ");
        else
            g_string_append_printf(text, "%s%d ", id >= FIRST_VECTOR_REGISTER ? "v" : "", id % 32);
    }
}

static void check(arch_t arch, const example_t *examples, size_t count)
{
    for (const example_t *example = examples; example < examples + count; example++) {
        const operation_t operation = decode_operation(arch, example->text);
        g_autoptr(GString) flow = g_string_new(NULL);
        append_set(flow, &operation.results);
        g_string_append(flow, "<- ");
        append_set(flow, &operation.sources);
        if (operation.pointers.count) {
            g_string_append(flow, operation.moves_pointer ? "[+" : "[");
            append_set(flow, &operation.pointers);
            flow->str[flow->len - 1] = ']';
        }
        if (operation.kind != example->kind || strcmp(g_strchomp(flow->str), example->flow) != 0)
            test_fail(__FILE__, __LINE__, "%s is of kind %d: %s", example->text, operation.kind,
                      flow->str);
    }
}

/* rax 0, rcx 1, rdx 2, rbx 3, rsp 4, rbp 5, rsi 6, rdi 7. */
static void x86_reads_and_writes(void **state)
{
    (void)state;
    static const example_t examples[] = {
        {"mov    %rsi,%rdi", KIND_MOVE, "7 <- 6"},
        {"mov    -0x8(%rbp,%r12,4),%r9d", KIND_MOVE, "9 <- [5 12]"},
        {"mov    %sil,%ah", KIND_MOVE, "0 <- 0 6"},
        {"movl   $0x1,%fs:0x28", KIND_MOVE, "<-"},
        {"movzbl (%rdi),%eax", KIND_MOVE, "0 <- [7]"},
        {"movslq %edx,%rcx", KIND_ALU, "1 <- 2"},
        {"addq   $0x1,0x8(%rsp)", KIND_ALU, "f <- [4]"},
        {"cmp    %dl,%bl", KIND_ALU, "f <- 2 3"},
        {"xor    %eax,%eax", KIND_NOP, "0 f <-"},
        {"lea    0x10(%rip),%rsi        # 0x27", KIND_ALU, "6 <-"},
        {"lea    (%rax,%rbx,1),%rcx", KIND_ALU, "1 <- 0 3"},
        {"lea    0x0(,%rbx,8),%rcx", KIND_SCALED_ADD, "1 <- 3"},
        {"imul   $0x64,%rdx,%rsi", KIND_MULTIPLY, "6 f <- 2"},
        {"imul   %rcx", KIND_MULTIPLY, "0 2 f <- 0 1"},
        {"idiv   %esi", KIND_DIVIDE_32, "0 2 f <- 0 2 6"},
        {"divq   (%rbx)", KIND_DIVIDE_64, "0 2 f <- 0 2 [3]"},
        {"cqto", KIND_ALU, "2 <- 0"},
        {"shl    %cl,%r8", KIND_SHIFT, "8 f <- 1 8"},
        {"shlx   %rcx,%rbx,%rax", KIND_SHIFT, "0 <- 1 3"},
        {"cmovle %rbx,%rax", KIND_SELECT, "0 <- 0 3 f"},
        {"popcnt %rbx,%rax", KIND_BIT_COUNT, "0 f <- 3"},
        {"lock xadd %eax,(%rdi)", KIND_ATOMIC, "0 <- 0 [7]"},
        {"leave", KIND_MOVE, "5 <- [5]"},
        {"jne    0x1c", KIND_BRANCH, "<- f"},
        {"notrack jmp *%rax", KIND_BRANCH, "<- 0"},
        {"call   *0x8(%rbx)", KIND_BRANCH, "<- [3]"},
        {"data16 cs nopw 0x0(%rax,%rax,1)", KIND_NOP, "<-"},
        {"rep stos %rax,%es:(%rdi)", KIND_MOVE, "<-"},
        {"prefetcht0 0x40(%rsi)", KIND_NOP, "<- [6]"},
        {"movsd  (%rax),%xmm1", KIND_VECTOR_MOVE, "v1 <- [0]"},
        {"movsd  %xmm2,%xmm1", KIND_VECTOR_MOVE, "v1 <- v1 v2"},
        {"movq   %xmm0,%rax", KIND_CROSS, "0 <- v0"},
        {"addsd  %xmm1,%xmm0", KIND_FLOAT_ADD, "v0 <- v0 v1"},
        {"vaddpd (%rax),%ymm1,%ymm10", KIND_FLOAT_ADD, "v10 <- v1 [0]"},
        {"vfmadd231ps %ymm1,%ymm2,%ymm0", KIND_FMA, "v0 <- v0 v1 v2"},
        {"vpxor  %xmm1,%xmm1,%xmm0", KIND_NOP, "v0 <-"},
        {"cvtsi2sd %eax,%xmm0", KIND_CONVERT, "v0 <- 0 v0"},
        {"cvttsd2si %xmm0,%eax", KIND_CONVERT, "0 <- v0"},
        {"comisd %xmm1,%xmm0", KIND_CROSS, "f <- v0 v1"},
        {"vpmovzxwd %xmm1,%ymm0", KIND_PERMUTE, "v0 <- v1"},
        {"vgatherdpd %ymm2,(%rax,%xmm1,8),%ymm0", KIND_SHUFFLE, "v0 <- v0 v2 [0 v1]"},
    };
    check(ARCH_X86_64, examples, G_N_ELEMENTS(examples));
    assert_true(decode_operation(ARCH_X86_64, "call   *%rax").is_indirect);
    assert_true(decode_operation(ARCH_X86_64, "fmulp  %st,%st(1)").is_unknown);
    assert_true(decode_operation(ARCH_X86_64, "paddd  %xmm1,%xmm0").is_packed);
}

static void aarch64_reads_and_writes(void **state)
{
    (void)state;
    static const example_t examples[] = {
        {"add\tx0, x1, w2, sxtw #3", KIND_ALU, "0 <- 1 2"},
        {"eor\tx0, x0, x0, lsr #7", KIND_SCALED_ADD, "0 <- 0"},
        {"subs\tw3, w3, #0x1", KIND_ALU, "3 f <- 3"},
        {"cmp\tx0, x19", KIND_ALU, "f <- 0 19"},
        {"mov\tw0, #0x0                   \t// #0", KIND_MOVE, "0 <-"},
        {"movk\tx1, #0x4c95, lsl #16", KIND_SHIFT, "1 <- 1"},
        {"adrp\tx0, d000 <table>", KIND_MOVE, "0 <-"},
        {"csel\tx0, x1, xzr, ne\t// ne = any", KIND_SELECT, "0 <- 1 f"},
        {"madd\tx0, x1, x2, x3", KIND_MULTIPLY, "0 <- 1 2 3"},
        {"udiv\tx0, x1, x2", KIND_DIVIDE_64, "0 <- 1 2"},
        {"ldr\tx0, [x1, x2, lsl #3]", KIND_MOVE, "0 <- [1 2]"},
        {"ldr\td0, [x1], #8", KIND_VECTOR_MOVE, "v0 <- [+1]"},
        {"ldp\tx29, x30, [sp], #16", KIND_MOVE, "29 30 <- [+31]"},
        {"stp\tx29, x30, [sp, #-32]!", KIND_MOVE, "<- 29 30 [+31]"},
        {"ld4\t{v0.4s-v3.4s}, [x0]", KIND_VECTOR_MOVE, "v0 v1 v2 v3 <- [0]"},
        {"ld1\t{v0.s}[1], [x0]", KIND_VECTOR_MOVE, "v0 <- v0 [0]"},
        {"b.ne\t0x10  // b.any", KIND_BRANCH, "<- f"},
        {"b\tb10 <f+0x10>", KIND_BRANCH, "<-"},
        {"tbz\tw0, #3, d10 <f>", KIND_BRANCH, "<- 0"},
        {"blr\tx2", KIND_BRANCH, "30 <- 2"},
        {"fmla\tv0.2d, v1.2d, v2.d[0]", KIND_FMA, "v0 <- v0 v1 v2"},
        {"fmadd\td0, d1, d2, d3", KIND_FMA, "v0 <- v1 v2 v3"},
        {"fdiv\ts0, s1, s2", KIND_FLOAT_DIVIDE_32, "v0 <- v1 v2"},
        {"fsqrt\tv0.2d, v1.2d", KIND_ROOT_64, "v0 <- v1"},
        {"fmov\tx0, d1", KIND_CROSS, "0 <- v1"},
        {"mov\tv0.d[1], x1", KIND_CROSS, "v0 <- 1 v0"},
        {"fcmpe\td0, #0.0", KIND_CROSS, "f <- v0"},
        {"add\tv0.4s, v1.4s, v2.4s", KIND_VECTOR_ALU, "v0 <- v1 v2"},
        {"prfm\tpldl1keep, [x0, #64]", KIND_NOP, "<- [0]"},
    };
    check(ARCH_AARCH64, examples, G_N_ELEMENTS(examples));
    assert_true(decode_operation(ARCH_AARCH64, "br\tx17").is_indirect);
    assert_true(decode_operation(ARCH_AARCH64, "fmla\tz0.d, p0/m, z1.d, z2.d").is_unknown);
}

static void any_text_decodes_within_bounds(void **state)
{
    (void)state;
    static const char *const pieces[] = {"mov", "v", "ld4", " ",     "\t", "%",   "r",  "x", "mm",
                                         "99",  "1", "(",   ")",     ",",  ", [", "]",  "{", "}",
                                         "-",   "*", "$",   "lock ", "!",  ".",   "div"};
    g_autoptr(GRand) random = g_rand_new_with_seed(24);
    for (int i = 0; i < 5000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 0, 12); n > 0; n--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *exact = g_strdup(text->str);
        const operation_t operation = decode_operation(i % 2 ? ARCH_X86_64 : ARCH_AARCH64, exact);
        assert_true(operation.kind < KIND_LOAD);
        for (size_t r = 0; r < operation.sources.count; r++)
            assert_true(operation.sources.id[r] < REGISTERS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_reads_and_writes),
        cmocka_unit_test(aarch64_reads_and_writes),
        cmocka_unit_test(any_text_decodes_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
