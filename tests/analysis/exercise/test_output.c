/* An entry's output against the baseline's. */
#include "analysis/formats/outputs.h"
#include "tests/support/testing.h"

static void outputs_agree_or_name_their_first_difference(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *expected;
        const char *got;
        const char *element; /* NULL: they agree; "": they differ in no one element */
    } cases[] = {
        {"sum=1.5, 2\n", "sum=1.5000000001, 2\r\n\n", NULL},
        {"2e9\n", "2000000001\n", NULL},
        {"1.5\n", "1.50000001\n", "word 1 of line 1"},
        {"a\nsum 12345678901234\n", "a\nsum 12345678901235\n", "word 2 of line 2"},
        {"1.0\n", "nan\n", "word 1 of line 1"},
        {"1 2\n", "1\n", "word 2 of line 1"},
        {"1\n", "hello\n1\n", "word 1 of line 1"},
        {"1\n2\n", "1\n", ""},
        {"1\n", "1\n2\n", ""},
        {"1\n@time own 0.5\n", "1\n@time own 0.1\n", NULL},
        {"\n@result c 3 1 1 2 3\n", "hello\n@result c 3 1 1 2 3\nbye", NULL},
        {"\n@result c 3 1 1 2 3\n", "\n@result c 3 1 1 2 4\n", "c[2]"},
        {"\n@result sum 1 1 7\n", "\n@result sum 1 1 8\n", "sum"},
        {"\n@result c 150 100 5 6\n", "\n@result c 150 100 5 7\n", "a digest of c[100 to 149]"},
        {"\n@result c 1 1 1\n", "@result \n", "c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) said = json_object();
        assert_int_equal(output_agrees(cases[i].expected, cases[i].got, 1e-9, said),
                         !cases[i].element);
        assert_string_equal(json_get_text(said, "element"),
                            cases[i].element ? cases[i].element : "");
    }
}

static void any_output_agrees_with_itself_and_is_survived(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"\n@result ", "@time ", "@note ", "c",    " ", "\n",
                                         "1e3",        "-",      "7",      "\xff", ","};
    g_autoptr(GRand) random = g_rand_new_with_seed(25);
    for (int trial = 0; trial < 2000; trial++) {
        g_autoptr(GString) one = g_string_new(NULL);
        g_autoptr(GString) other = g_string_new(NULL);
        for (int i = 0; i < 24; i++)
            g_string_append(i % 2 ? one : other,
                            pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(json_t) said = output_tagged(one->str, "note");
        require(output_agrees(one->str, one->str, 0.0, said));
        output_agrees(one->str, other->str, 0.0, said);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_agree_or_name_their_first_difference),
        cmocka_unit_test(any_output_agrees_with_itself_and_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
