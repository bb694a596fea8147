/* Laws and serial fractions, from times that are made up to follow them. */
#include "analysis/metrics/growth.h"
#include "tests/support/testing.h"

enum {
    ROUNDS = 15,
    MOST_POINTS = 8,
};

typedef struct {
    double (*time_s)(double size);
    double first;
    double step; /* each size is this many times the last */
    size_t count;
    double noise;
} made_up_t;

static growth_t fit(made_up_t made, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    double times[MOST_POINTS][ROUNDS];
    scale_point_t points[MOST_POINTS];
    for (size_t i = 0; i < made.count; i++) {
        const double size = round(made.first * pow(made.step, (double)i));
        for (size_t r = 0; r < ROUNDS; r++)
            times[i][r] = made.time_s(size) * (1 + made.noise * g_rand_double_range(random, -1, 1));
        points[i] = (scale_point_t){size, {times[i], ROUNDS}};
    }
    return scale_fit_growth(points, made.count);
}

static void assert_law(growth_t growth, const char *expected)
{
    g_autofree char *law = growth_law_text(&growth);
    assert_string_equal(law, expected);
}

static double linear(double n)
{
    return 0.002 + 1e-6 * n;
}

static double sorting(double n)
{
    return 0.002 + 1e-7 * n * log2(n);
}

static double slow_to_start(double n)
{
    return 0.05 + 1e-9 * n * n;
}

static double between_laws(double n)
{
    return 1e-9 * pow(n, 2.5);
}

static double fibonacci(double n)
{
    return 0.001 + 1e-8 * pow(1.618, n);
}

static double flat(double n G_GNUC_UNUSED)
{
    return 0.01;
}

static double cliff(double n)
{
    return 1e-6 * n * (n > 20000 ? 6 : 1);
}

static void each_law_is_named_in_spite_of_start_up_time(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < 5; seed++) {
        assert_law(fit((made_up_t){linear, 1000, 3, 7, 0.03}, seed), "n");
        assert_law(fit((made_up_t){sorting, 1000, 3, 7, 0.03}, seed), "n log n");
        /* Start-up is 98% of the first time; a line through the logarithms has a slope near 1. */
        const growth_t square = fit((made_up_t){slow_to_start, 1000, 2, 6, 0.03}, seed);
        assert_law(square, "n^2");
        require(square.exponent.low < 2.0 && 2.0 < square.exponent.high && !square.is_poor);
        assert_near(square.exponent.high - square.exponent.low, 0.1, 0.1);
        assert_near(square.best.start_s, 0.05, 0.002);
    }
    const growth_t tree = fit((made_up_t){fibonacci, 22, 1.1, 6, 0.02}, 1);
    assert_law(tree, "c^n");
    assert_near(tree.best.parameter, 1.618, 0.02);
    require(isnan(tree.exponent.value));
}

static void what_the_data_cannot_tell_is_not_claimed(void **state)
{
    (void)state;
    const growth_t narrow = fit((made_up_t){sorting, 100000, 1.3, 4, 0.03}, 1);
    require(narrow.allowed[LAW_LINEAR] && narrow.allowed[LAW_N_LOG_N]);
    assert_law(fit((made_up_t){flat, 10, 10, 5, 0.03}, 1), "unclear");
    assert_law(fit((made_up_t){linear, 1000, 10, 2, 0.03}, 1), "unclear");
    const growth_t odd = fit((made_up_t){between_laws, 100, 2, 6, 0.03}, 1);
    assert_law(odd, "none");
    assert_near(odd.exponent.value, 2.5, 0.03);
    require(fit((made_up_t){cliff, 1000, 2, 8, 0.03}, 1).is_poor);
}

static void the_serial_fraction_leaves_out_counts_above_the_cores(void **state)
{
    (void)state;
    /* Of 12 s, 4 are serial. Eight threads on four cores gain nothing over four. */
    const scale_point_t points[] = {{2, {(double[]){8}, 1}},
                                    {1, {(double[]){12}, 1}},
                                    {3, {NULL, 0}},
                                    {4, {(double[]){6}, 1}},
                                    {8, {(double[]){6}, 1}}};
    assert_near(scale_fit_serial(points, 5, 4).value, 1.0 / 3, 1e-12);
    require(scale_fit_serial(points, 5, 8).value > 0.36);
    require(isnan(scale_fit_serial(points, 5, 1).value));
    require(isnan(scale_fit_serial(points + 2, 3, 8).value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_law_is_named_in_spite_of_start_up_time),
        cmocka_unit_test(what_the_data_cannot_tell_is_not_claimed),
        cmocka_unit_test(the_serial_fraction_leaves_out_counts_above_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
