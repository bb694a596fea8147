/* Compilers' remarks on loops. */
#include "analysis/exercise/standings.h"
#include "tests/support/testing.h"

static void assert_loops(const char *remarks, const char *expected)
{
    g_autofree char *text = g_strdup(remarks);
    g_autoptr(arena_t) arena = arena_new();
    const GArray *const loops = remarks_parse(arena, text, "a b:c.c");
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < loops->len; i++) {
        const loop_remark_t *const loop = &g_array_index(loops, loop_remark_t, i);
        g_string_append_printf(found, "%.0f %s %s\n", loop->line,
                               loop->is_vectorised ? "yes" : "no", loop->remark);
    }
    assert_string_equal(found->str, expected);
}

static void gcc_gives_the_reason_after_the_loop(void **state G_GNUC_UNUSED)
{
    assert_loops("a b:c.c:3:1: warning: unused variable 'x'\n"
                 "a b:c.c:21:23: missed: couldn't vectorize loop\n"
                 "tensor.h:35:9: missed: not vectorized: complicated access pattern.\n"
                 "a b:c.c:23:26: missed: statement clobbers memory: _9 = exp (_8);\n"
                 "a b:c.c:16:27: optimized: loop vectorized using 32 byte vectors\n"
                 "a b:c.c:16:27: optimized:  loop versioned for vectorization because of aliasing\n"
                 "a b:c.c:16:27: optimized: loop vectorized using 16 byte vectors\n"
                 "a b:c.c:30:5: optimized: basic block part vectorized using 16 byte vectors\n"
                 "other.h:7:1: missed: couldn't vectorize loop\n"
                 "other.h:7:1: missed: not vectorized: control flow in loop.\n",
                 "16 yes loop vectorized using 32 byte vectors\n"
                 "21 no complicated access pattern.\n");
}

static void clang_gives_it_before(void **state G_GNUC_UNUSED)
{
    assert_loops("./a b:c.c:23:26: remark: loop not vectorized: call instruction cannot be "
                 "vectorized [-Rpass-analysis=loop-vectorize]\n"
                 "a b:c.c:21:5: remark: loop not vectorized: a second reason [-Rpass-analysis=x]\n"
                 "a b:c.c:21:5: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n"
                 "a b:c.c:25:5: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n"
                 "a b:c.c:27:5: remark: the cost-model indicates that vectorization is not "
                 "beneficial [-Rpass-missed=loop-vectorize]\n"
                 "a b:c.c:31:5: remark: vectorized loop (width: 2) [-Rpass=loop-vectorize]\n",
                 "21 no call instruction cannot be vectorized\n25 no \n"
                 "27 no the cost-model indicates that vectorization is not beneficial\n"
                 "31 yes vectorized loop (width: 2)\n");
}

static void a_loop_that_is_inlined_twice_is_vectorised_if_either_is(void **state G_GNUC_UNUSED)
{
    assert_loops("a b:c.c:5:1: missed: couldn't vectorize loop\n"
                 "a b:c.c:5:1: missed: not vectorized: first\n"
                 "a b:c.c:5:1: optimized: loop vectorized here\n"
                 "a b:c.c:5:1: missed: couldn't vectorize loop\n"
                 "a b:c.c:5:1: missed: not vectorized: third\n",
                 "5 yes loop vectorized here\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_gives_the_reason_after_the_loop),
        cmocka_unit_test(clang_gives_it_before),
        cmocka_unit_test(a_loop_that_is_inlined_twice_is_vectorised_if_either_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
