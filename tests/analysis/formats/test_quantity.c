#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/quantity.h"
#include "analysis/formats/sheet/words.h"
#include "tests/support/testing.h"

typedef struct {
    const char *markdown;
    dimension_t dimension;
    double value; /* NAN: it must be refused */
} example_t;

static void check_examples(const example_t *examples, size_t count, unsigned marks)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = markdown_inline_text(examples[i].markdown);
        const quantity_context_t context = {.dimension = examples[i].dimension, .signs = marks};
        quantity_t read;
        const char *const problem = quantity_read(text, context, &read);
        const double wanted = examples[i].value;
        if (problem ? !isnan(wanted) : !(fabs(read.value - wanted) <= 1e-12 * fabs(wanted)))
            test_fail(__FILE__, __LINE__, "%s gave %g (%s)", examples[i].markdown,
                      problem ? NAN : read.value, problem ? problem : "no problem");
    }
}

static void numbers_are_read_as_people_type_them(void **state G_GNUC_UNUSED)
{
    static const example_t examples[] = {
        {"61K", DIMENSION_BYTES, 61e3},
        {"61 KiB", DIMENSION_BYTES, 62464},
        {"62,720 B", DIMENSION_BYTES, 62720},
        {"61K (62720)", DIMENSION_BYTES, 61e3},
        {"74K\\*200 = 14.8 MB", DIMENSION_BYTES, 14.8e6},
        {"7.1e + 08", DIMENSION_COUNT, 7.1e8},
        {"7.1E+08", DIMENSION_COUNT, 7.1e8},
        {"7,1e8", DIMENSION_COUNT, 7.1e8},
        {"7.1 x 10^8", DIMENSION_COUNT, 7.1e8},
        {"7.1*10**8", DIMENSION_COUNT, 7.1e8},
        {"7.1×10⁸", DIMENSION_COUNT, 7.1e8},
        {"7.1 &times; 10<sup>8</sup>", DIMENSION_COUNT, 7.1e8},
        {"$7.1 \\times 10^{8}$", DIMENSION_COUNT, 7.1e8},
        {"1,234,567", DIMENSION_COUNT, 1234567},
        {"1.234.567", DIMENSION_COUNT, 1234567},
        {"1\u202F234\u00A0567", DIMENSION_COUNT, 1234567},
        {"1_234_567", DIMENSION_COUNT, 1234567},
        {"8.02B instructions", DIMENSION_COUNT, 8.02e9},
        {"227 million", DIMENSION_COUNT, 227e6},
        {"36.2%", DIMENSION_PERCENT, 36.2},
        {"36,2 %", DIMENSION_PERCENT, 36.2},
        {"**36.2**%", DIMENSION_PERCENT, 36.2},
        {"0.4ns", DIMENSION_SECONDS, 0.4e-9},
        {".5 ns/cycle", DIMENSION_SECONDS, 0.5e-9},
        {"0.5ns (1 / 2GHz)", DIMENSION_SECONDS, 0.5e-9},
        {"5 x 10^(-10)", DIMENSION_SECONDS, 5e-10},
        {"5e−10 s", DIMENSION_SECONDS, 5e-10},
        {"39.7 µs", DIMENSION_SECONDS, 39.7e-6},
        {"26 (ms)", DIMENSION_SECONDS, 0.026},
        {"1,058.6 ms", DIMENSION_SECONDS, 1.0586},
        {"`cycles x CT = 1.2s`", DIMENSION_SECONDS, 1.2},
        {"3e9*0.4*1e-9<br>= 1.2 sec.", DIMENSION_SECONDS, 1.2},
        {"38.5x", DIMENSION_RATIO, 38.5},
        {"*~38.5 times faster*", DIMENSION_RATIO, 38.5},
        {"1.785/0.0416 ≈ 42.9", DIMENSION_RATIO, 42.9},
        {"42.9 (1.785 / 0.0416)", DIMENSION_RATIO, 42.9},
        {"~~40.1~~ 42.9", DIMENSION_RATIO, 42.9},
        {"<b>42.9</b>", DIMENSION_RATIO, 42.9},
        {"at most 1.667", DIMENSION_RATIO, 1.667},
        {"20 (much faster)", DIMENSION_RATIO, 20},
        {"1.667 (1/(1-0.4))", DIMENSION_RATIO, 1.667},
        {"1.667, since x = 0.4", DIMENSION_RATIO, 1.667},
        {"about 40.7x faster than -O0", DIMENSION_RATIO, 40.7},
        {"The bound is 2.5.", DIMENSION_RATIO, 2.5},
        {"1.06/0.026 = 40.7, a big win", DIMENSION_RATIO, 40.7},
        {"44.5% of the time", DIMENSION_PERCENT, 44.5},
        {"26 ms for cifar10", DIMENSION_SECONDS, 0.026},
        {"roughly 8.02e9 instructions in total", DIMENSION_COUNT, 8.02e9},
        {"1.42x, so not much", DIMENSION_RATIO, 1.42},
        {"1 by definition", DIMENSION_RATIO, 1},
        {"31.6x vs -O0", DIMENSION_RATIO, 31.6},
        {"no more than 1.25", DIMENSION_RATIO, 1.25},
        {"6.56 ms measured", DIMENSION_SECONDS, 6.56e-3},
        {"33.6% self", DIMENSION_PERCENT, 33.6},
        {"-3", DIMENSION_RATIO, -3},
    };
    check_examples(examples, G_N_ELEMENTS(examples), 0);
}

static void what_has_no_single_reading_is_refused(void **state G_GNUC_UNUSED)
{
    static const example_t examples[] = {
        {"at most 1.667, or 2", DIMENSION_RATIO, NAN},
        {"40.7, close to 42.8", DIMENSION_RATIO, NAN},
        {"more than 20", DIMENSION_RATIO, NAN},
        {"half of 20", DIMENSION_RATIO, NAN},
        {"not 20", DIMENSION_RATIO, NAN},
        {"20 k faster", DIMENSION_RATIO, NAN},
        {"20 percent faster", DIMENSION_RATIO, NAN},
        {"227 mill", DIMENSION_COUNT, NAN},
        {"26 millisec", DIMENSION_SECONDS, NAN},
        {"26 (milliseconds a run)", DIMENSION_SECONDS, NAN},
        {"in ms it is 26", DIMENSION_SECONDS, NAN},
        {"2*3*4", DIMENSION_RATIO, NAN},
        {"1.785/0.0416", DIMENSION_RATIO, NAN},
        {"40 or 43", DIMENSION_RATIO, NAN},
        {"a = 40 or b = 43", DIMENSION_RATIO, NAN},
        {"40 (43)", DIMENSION_RATIO, NAN},
        {"25-40", DIMENSION_RATIO, NAN},
        {"25~40", DIMENSION_RATIO, NAN},
        {"4 2", DIMENSION_RATIO, NAN},
        {"4<br>200", DIMENSION_COUNT, NAN},
        {">= 40", DIMENSION_RATIO, NAN},
        {"42?", DIMENSION_RATIO, NAN},
        {"42%", DIMENSION_RATIO, NAN},
        {"0x10", DIMENSION_RATIO, NAN},
        {"nan", DIMENSION_RATIO, NAN},
        {"1e999", DIMENSION_RATIO, NAN},
        {"1e", DIMENSION_RATIO, NAN},
        {"42 =", DIMENSION_RATIO, NAN},
        {"![42](a.png)", DIMENSION_RATIO, NAN},
        {"42²", DIMENSION_RATIO, NAN},
        {"1.2.3", DIMENSION_RATIO, NAN},
        {"2 GHz", DIMENSION_SECONDS, NAN},
        {"1,785 s", DIMENSION_SECONDS, NAN},
        {"2,500K", DIMENSION_BYTES, NAN},
        {"62.720", DIMENSION_BYTES, NAN},
        {"8.02", DIMENSION_COUNT, NAN},
        {"12,34,56", DIMENSION_COUNT, NAN},
        {"5 (thousands of them)", DIMENSION_COUNT, NAN},
        {"<0.1%", DIMENSION_PERCENT, NAN},
    };
    check_examples(examples, G_N_ELEMENTS(examples), 0);
}

static void the_rest_of_a_sheet_can_settle_a_mark(void **state G_GNUC_UNUSED)
{
    assert_int_equal(quantity_decimal_signs("36.2%"), DECIMAL_POINT);
    assert_int_equal(quantity_decimal_signs("1,234,567"), DECIMAL_POINT);
    assert_int_equal(quantity_decimal_signs("0,456 s"), DECIMAL_COMMA);
    assert_int_equal(quantity_decimal_signs("1,785 or 1.785"), 0);
    static const example_t with_points[] = {{"2,500K", DIMENSION_BYTES, 2.5e6},
                                            {"5,262", DIMENSION_RATIO, NAN}};
    check_examples(with_points, G_N_ELEMENTS(with_points), DECIMAL_POINT);
    static const example_t with_commas[] = {{"5,262", DIMENSION_RATIO, 5.262},
                                            {"62.720", DIMENSION_BYTES, 62720},
                                            {"1.785 s", DIMENSION_SECONDS, NAN}};
    check_examples(with_commas, G_N_ELEMENTS(with_commas), DECIMAL_COMMA);
}

static void the_step_is_one_unit_of_the_last_digit(void **state G_GNUC_UNUSED)
{
    quantity_t read;
    require(!quantity_read("7.10e8", (quantity_context_t){.dimension = DIMENSION_COUNT}, &read));
    assert_near(read.step, 1e6, 1e-3);
    require(!quantity_read("12300K", (quantity_context_t){.dimension = DIMENSION_BYTES}, &read));
    assert_near(read.step, 1e3, 0);
    assert_near(read.binary, 1.024, 0);
}

static void a_heading_gives_its_unit_only_to_bare_numbers(void **state G_GNUC_UNUSED)
{
    const quantity_context_t context = {DIMENSION_SECONDS,
                                        quantity_heading_unit("in ms", DIMENSION_SECONDS), 0};
    quantity_t read;
    require(!quantity_read("26", context, &read));
    assert_near(read.value, 0.026, 1e-15);
    require(!quantity_read("2 s", context, &read));
    assert_near(read.value, 2, 0);
    assert_near(quantity_heading_unit("×10⁶", DIMENSION_COUNT).scale, 1e6, 0);
    assert_near(quantity_heading_unit("total", DIMENSION_COUNT).scale, 0, 0);
}

static void a_complexity_has_one_spelling(void **state G_GNUC_UNUSED)
{
    static const char *const examples[][2] = {
        {"O(m*n), two nested loops", "mn"},
        {"Θ(2nm + n)", "mn"},
        {"m x n", "mn"},
        {"O(n²)", "n^2"},
        {"O(n * n)", "n^2"},
        {"O(n log(n))", "n log n"},
        {"n log n", "n log n"},
        {"O(n + m)", "m + n"},
        {"O(1)", "1"},
        {"O(mn log n)", "mn log n"},
        {"O(m) * O(n) = O(mn)", "?"},
        {"O(n) or O(mn)", "?"},
        {"not O(mn)", "?"},
        {"linear", "?"},
        {"O(m(n + 1))", "?"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autofree char *read = complexity_read(examples[i][0]);
        assert_string_equal(read ? read : "?", examples[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_people_type_them),
        cmocka_unit_test(what_has_no_single_reading_is_refused),
        cmocka_unit_test(the_rest_of_a_sheet_can_settle_a_mark),
        cmocka_unit_test(a_complexity_has_one_spelling),
        cmocka_unit_test(the_step_is_one_unit_of_the_last_digit),
        cmocka_unit_test(a_heading_gives_its_unit_only_to_bare_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
