#include <string.h>

#include "analysis/formats/outputs.h"
#include "tests/support/testing.h"

static json_t *difference(const char *own, const char *reference, output_rule_t rule)
{
    g_autoptr(GBytes) one = g_bytes_new(own, strlen(own));
    g_autoptr(GBytes) other = g_bytes_new(reference, strlen(reference));
    return outputs_difference(one, other, &rule);
}

static void numbers_agree_within_the_tolerance_and_nothing_else_does(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *own;
        const char *reference;
        bool agree;
    } cases[] = {
        {"sum=15.779020458984672\n", "sum=15.779020458985201\n", true},
        {"1e3 ms", "  1000.0000001ms\r\n", true},
        {"-0.000 3e-17", "0 -1e-16", true},
        {"1.00001", "1", false},
        {"0.001", "0.0010001", false},
        {"-1", "1", false},
        {"1 2", "12", false},
        {"1 2", "1", false},
        {"1\n2\n", "1\n", false},
        {"nan", "1", false},
        {"1e999", "1e998", false},
        {"hash a1000000000001", "hash a1000000000002", false},
        {"right 1", "wrong 1", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const output_rule_t rule = {.tolerance = 1e-6};
        g_autoptr(json_t) forth = difference(cases[i].own, cases[i].reference, rule);
        g_autoptr(json_t) back = difference(cases[i].reference, cases[i].own, rule);
        if ((forth == NULL) != cases[i].agree || (back == NULL) != cases[i].agree)
            test_fail(__FILE__, __LINE__, "%s against %s", cases[i].own, cases[i].reference);
        g_autoptr(json_t) exact = difference(cases[i].own, cases[i].reference, (output_rule_t){0});
        require(exact);
    }
}

static void the_place_is_counted_with_the_ignored_lines(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRegex) times = g_regex_new("ms$", G_REGEX_RAW, 0, NULL);
    const output_rule_t rule = {.ignored = times};
    assert_null(difference("3 ms\na\n", "a\n4 ms\n5 ms", rule));
    g_autoptr(json_t) found = difference("3 ms\na\nb\xff\n", "a\n", rule);
    assert_near(json_get_number(found, "line"), 3, 0);
    assert_string_equal(json_get_text(found, "own"), "b\xef\xbf\xbd");
    require(json_is_null(json_object_get(found, "reference")));
}

static void any_changed_byte_is_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 500; trial++) {
        char bytes[200];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = "1.e-\n \0\xff"[g_rand_int_range(random, 0, 8)];
        g_autoptr(GBytes) before = g_bytes_new(bytes, sizeof bytes);
        bytes[g_rand_int_range(random, 0, sizeof bytes)] = 'x';
        g_autoptr(GBytes) after = g_bytes_new(bytes, sizeof bytes);
        g_autoptr(json_t) found =
            outputs_difference(before, after, &(output_rule_t){.tolerance = trial % 2 ? 1e-9 : 0});
        require(found);
    }
}

static void printed_numbers_are_named_by_the_words_before_them(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) numbers = output_numbers("L1 hits:4 misses = 5\r\n"
                                               "took 1.5e-3 s, rate -2.5 GB/s.\n"
                                               "42\n"
                                               "Misses: 7. Total 1,234,567.5 of 8, all\n");
    g_autoptr(json_t) expected =
        json_parse("{\"l1_hits\": 4.0, \"misses\": 5.0, \"took\": 0.0015, \"rate\": -2.5, "
                   "\"line_3\": 42.0, \"misses_2\": 7.0, \"total\": null, \"of\": 8.0}",
                   NULL);
    g_autofree char *text = json_print(numbers);
    if (!json_equal(numbers, expected))
        test_fail(__FILE__, __LINE__, "%s", text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_agree_within_the_tolerance_and_nothing_else_does),
        cmocka_unit_test(the_place_is_counted_with_the_ignored_lines),
        cmocka_unit_test(any_changed_byte_is_found),
        cmocka_unit_test(printed_numbers_are_named_by_the_words_before_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
