/* A few hundred inputs of tests/fuzz/fuzz_results.c, which aborts on anything that it finds. */
#include "tests/support/testing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void a_damaged_folder_renders_or_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(22);
    const char *const wanted = g_getenv("PLAB_TEST_TRIALS");
    for (guint64 trial = wanted ? g_ascii_strtoull(wanted, NULL, 10) : 300; trial > 0; trial--) {
        uint8_t input[40];
        for (size_t i = 0; i < sizeof input; i++)
            input[i] = (uint8_t)g_rand_int(random);
        const size_t size = (size_t)g_rand_int_range(random, 8, sizeof input);
        assert_int_equal(LLVMFuzzerTestOneInput(input, size), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_damaged_folder_renders_or_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
