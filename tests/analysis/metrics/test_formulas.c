#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"
#include "tests/support/testing.h"

static void amdahl_gives_the_labs_figures(void **state G_GNUC_UNUSED)
{
    assert_near(amdahl_speedup(0.467, 3.0), 1.452, 5e-4);
    assert_near(amdahl_bound(0.30), 1.43, 5e-3);
    assert_near(amdahl_bound(0.65), 2.86, 5e-3);
    assert_true(isinf(amdahl_bound(1.0)));
    /* Of 9 s, 3 s are serial; two threads leave 6 s, and four 4.5 s. */
    assert_near(amdahl_serial_fraction(1.5, 2), 1.0 / 3, 1e-12);
    assert_near(amdahl_serial_fraction(2.0, 4), 1.0 / 3, 1e-12);
    assert_true(isnan(amdahl_serial_fraction(1.0, 1)));
    assert_true(isnan(amdahl_speedup(46.7, 3.0)));
    assert_true(isnan(amdahl_speedup(0.5, 0.0)));
}

static void a_speedup_stays_below_both_the_factor_and_the_bound(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 1000; trial++) {
        const double share = g_rand_double_range(random, 0.01, 0.99);
        const double factor = g_rand_double_range(random, 1.01, 100.0);
        const double gain = amdahl_speedup(share, factor);
        assert_true(gain > 1.0 && gain < factor && gain < amdahl_bound(share));
    }
}

static void the_equation_gives_the_labs_figures(void **state G_GNUC_UNUSED)
{
    assert_near(equation_time_s(3.57e9, 0.5e-9), 1.785, 1e-12);
    const double cpi_speedup = speedup(equation_cpi(3.57e9, 8.02e9), equation_cpi(8.32e7, 2.27e8));
    assert_near(equation_speedup(speedup(8.02e9, 2.27e8), cpi_speedup), 42.9, 0.05);
    assert_near(accuracy_pct(42.83, 40.71), 95.05, 0.005);
    assert_near(accuracy_pct(40.71, 42.83), 95.05, 0.005);
    assert_near(model_bytes(3072, 100), 2457600, 0.0);
    assert_near(relative_mn(3072, 100, 784, 10), 39.18, 0.005);
}

static void unknown_never_becomes_a_number(void **state G_GNUC_UNUSED)
{
    assert_true(isnan(ratio(1.0, 0.0)));
    assert_true(isnan(accuracy_pct(NAN, 40.0)));
    assert_true(isnan(stats_share(0, 0).low));
    assert_true(isnan(stats_median((const double[]){1, NAN, 3}, 3).value));
    assert_true(isnan(stats_fit_line((const double[]){2, 2}, (const double[]){1, 3}, 2).slope));
}

static void shares_have_wilsons_interval(void **state G_GNUC_UNUSED)
{
    const estimate_t half = stats_share(200, 400);
    assert_near(half.low, 0.4512, 1e-4);
    assert_near(half.high, 0.5488, 1e-4);
    const estimate_t none = stats_share(0, 10);
    assert_near(none.low, 0.0, 1e-15);
    assert_near(none.high, 0.2775, 1e-4);
}

static void the_medians_interval_is_the_binomial_one(void **state G_GNUC_UNUSED)
{
    /* Of nine values, the second and the eighth hold the median with 96%. */
    const estimate_t nine = stats_median((const double[]){9, 1, 8, 2, 7, 3, 6, 4, 5}, 9);
    assert_near(nine.value, 5, 0.0);
    assert_near(nine.low, 2, 0.0);
    assert_near(nine.high, 8, 0.0);
    assert_near(
        series_ratio((series_t){(double[]){2, 40}, 2}, (series_t){(double[]){1, 10}, 2}).value, 3,
        0.0);
}

static void a_line_is_recovered(void **state G_GNUC_UNUSED)
{
    const line_t line = stats_fit_line((const double[]){1, 2, 4}, (const double[]){5, 7, 11}, 3);
    assert_near(line.slope, 2, 1e-12);
    assert_near(line.intercept, 3, 1e-12);
    assert_near(line.r_squared, 1, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amdahl_gives_the_labs_figures),
        cmocka_unit_test(a_speedup_stays_below_both_the_factor_and_the_bound),
        cmocka_unit_test(the_equation_gives_the_labs_figures),
        cmocka_unit_test(unknown_never_becomes_a_number),
        cmocka_unit_test(shares_have_wilsons_interval),
        cmocka_unit_test(the_medians_interval_is_the_binomial_one),
        cmocka_unit_test(a_line_is_recovered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
