/* The tuned trainer on CPUs that this machine is not: under qemu, and through SIMDe. */
#include <glob.h>

#include "analysis/core/process.h"
#include "tests/support/testing.h"

static void add_sources(GPtrArray *args, const char *pattern)
{
    g_autofree char *quoted = g_regex_escape_string(source_file("."), -1);
    glob_t found;
    require(glob(path_in(quoted, pattern), 0, NULL, &found) == 0);
    args_add(args, (const char *const *)found.gl_pathv);
    globfree(&found);
}

/* emulated.c, with the whole trainer. */
static const char *built_by(const char *const *compiler)
{
    const char *const program = path_in(scratch_dir(), "emulated");
    g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func(g_free);
    args_add(args, compiler);
    args_add(args, STRINGS("-std=c11", "-D_GNU_SOURCE", "-pthread", "-I", source_file("."), "-o",
                           program, source_file("tests/cross/emulated.c"),
                           source_file("tests/support/tuned_cases.c")));
    add_sources(args, "perceptron/*.c");
    add_sources(args, "perceptron/tuned/*.c");
    args_add(args, STRINGS("-lm"));
    g_ptr_array_add(args, NULL);
    assert_status(run_program(NULL, (const char *const *)args->pdata), 0);
    return program;
}

static void the_avx512_kernels_agree_with_and_without_vnni(void **state G_GNUC_UNUSED)
{
#ifndef __x86_64__
    skip_because("this build is not for x86-64");
#endif
    if (RUN("cc", "-E", "-include", "simde/simde-common.h", "-xc", "/dev/null").status != 0)
        skip_because("SIMDe is not installed");
    const char *const program =
        built_by(STRINGS("cc", "-O0", "-w", "-I", source_file("tests/cross/simde")));
    static const char agrees[] =
        "avx512 agrees; two threads give the same bits; the peak is known\n";
    assert_string_equal(RUN(program).out, agrees);
    assert_string_equal(run_program(STRINGS("EMULATED_VNNI=1"), STRINGS(program)).out, agrees);
}

static void the_portable_kernels_agree_on_aarch64(void **state G_GNUC_UNUSED)
{
    skip_without_program("aarch64-linux-gnu-gcc");
    skip_without_program("qemu-aarch64");
    const char *const program =
        built_by(STRINGS("aarch64-linux-gnu-gcc", "-O3", "-ffp-contract=fast", "-static"));
    const outcome_t outcome = RUN("qemu-aarch64", program);
    assert_string_equal(outcome.out,
                        "portable agrees; two threads give the same bits; the peak is known\n");
    assert_status(outcome, 0);
}

/* qemu stops at any instruction that the model lacks, so none may leak out of its kernel. */
static void check_x86_model(const char *model, const char *offered)
{
#ifndef __x86_64__
    skip_because("this build is not for x86-64");
#endif
    skip_without_program("qemu-x86_64");
    const char *const program = built_file("O3/perceptron");
    assert_status(RUN("qemu-x86_64", "-cpu", model, program, "--kernel=tuned",
                      "--dataset=synthetic-70x5", "--samples=20", "--test-samples=20"),
                  0);
    const outcome_t refused = RUN("qemu-x86_64", "-cpu", model, program, "--kernel=tuned",
                                  "--dataset=synthetic-70x5", "--isa=avx512");
    assert_status(refused, 2);
    assert_contains(refused.err, offered);
}

static void a_cpu_without_avx512_still_trains(void **state)
{
    (void)state;
    check_x86_model("Haswell", "portable\n");
}

static void a_cpu_without_avx_gets_the_portable_kernels(void **state)
{
    (void)state;
    check_x86_model("Nehalem", "offers: portable\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_avx512_kernels_agree_with_and_without_vnni),
        cmocka_unit_test(the_portable_kernels_agree_on_aarch64),
        cmocka_unit_test(a_cpu_without_avx512_still_trains),
        cmocka_unit_test(a_cpu_without_avx_gets_the_portable_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
