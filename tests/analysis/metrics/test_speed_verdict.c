/* Verdicts, and the interval behind them that allows for stopping early. */
#include "analysis/core/subject.h"
#include "analysis/metrics/statistics.h"
#include "tests/support/testing.h"

static const char *word(speed_evidence_t evidence)
{
    return speed_verdict_names[speed_verdict(evidence)];
}

static void a_verdict_claims_no_more_than_its_interval(void **state)
{
    (void)state;
    const figure_t gain = {1.2, 1.1, 1.3, 20};
    assert_string_equal(word((speed_evidence_t){.speedup = gain}), "faster");
    assert_string_equal(word((speed_evidence_t){.speedup = {0.8, 0.7, 0.9, 20}}), "slower");
    assert_string_equal(word((speed_evidence_t){.speedup = {1.2, 1.0, 1.3, 20}}), "unclear");
    assert_string_equal(word((speed_evidence_t){.speedup = figure_alone(9.0)}), "unclear");
    assert_string_equal(word((speed_evidence_t){.is_baseline = true}), "baseline");
    assert_string_equal(word((speed_evidence_t){.is_wrong = true, .speedup = gain}), "wrong");
    assert_string_equal(word((speed_evidence_t){.has_failed = true, .is_baseline = true}),
                        "failed");
}

static void the_interval_is_that_worked_by_hand(void **state)
{
    (void)state;
    const double values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    /* 2^7 / 8 = 16 falls short of 20, and 2^8 / 9 = 28 does not. */
    assert_false(
        figure_has_interval(series_median_anytime((series_t){values, ROUNDS_FOR_VERDICT - 1})));
    assert_near(series_median_anytime((series_t){values, ROUNDS_FOR_VERDICT}).high, 8, 0);
    /* One value may be dropped from each end once 2^n / ((n + 1) n) is 20: 15.5, then 26.3. */
    assert_near(series_median_anytime((series_t){values, 11}).low, 1, 0);
    assert_near(series_median_anytime((series_t){values, 12}).low, 2, 0);
    assert_near(series_median_anytime((series_t){values, 12}).high, 11, 0);
    require(isnan(series_median_anytime((series_t){0}).value));
}

/* Of 200 comparisons that stop at the first verdict, with 5% noise and some long stalls. */
static int verdicts_when_peeking(double factor, speed_verdict_t wanted)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    int found = 0;
    for (int trial = 0; trial < 200; trial++) {
        double times[2][120];
        speed_verdict_t verdict = SPEED_UNCLEAR;
        for (size_t n = 1; n <= G_N_ELEMENTS(times[0]) && verdict == SPEED_UNCLEAR; n++) {
            for (size_t side = 0; side < 2; side++) {
                const double stall = g_rand_double(random) < 0.1 ? 3.0 : 1.0;
                times[side][n - 1] = stall * g_rand_double_range(random, 0.95, 1.05);
            }
            times[1][n - 1] *= factor;
            verdict = speed_verdict((speed_evidence_t){
                .speedup = series_speedup((series_t){times[0], n}, (series_t){times[1], n})});
        }
        found += verdict == wanted;
    }
    return found;
}

static void looking_after_every_round_does_not_make_verdicts(void **state)
{
    (void)state;
    assert_in_range(verdicts_when_peeking(1.0, SPEED_UNCLEAR), 190, 200);
    assert_in_range(verdicts_when_peeking(1.05, SPEED_SLOWER), 190, 200);
}

static counts_t counted(double instructions, source_t source, double cycles, source_t cycles_source)
{
    counts_t counts = counts_unknown();
    counts_set(&counts, COUNT_INSTRUCTIONS, instructions, source);
    counts_set(&counts, COUNT_CYCLES, cycles, cycles_source);
    return counts;
}

static void a_speedup_splits_by_counters_or_else_by_the_clock(void **state)
{
    (void)state;
    const figure_t timed = {6.0, 5.0, 7.0, 20};
    const counts_t hardware[] = {counted(800, SOURCE_HARDWARE, 1600, SOURCE_HARDWARE),
                                 counted(400, SOURCE_HARDWARE, 200, SOURCE_HARDWARE)};
    const speedup_split_t by_counters = speedup_split(&hardware[0], &hardware[1], timed);
    assert_near(by_counters.ic, 2.0, 1e-12);
    assert_near(by_counters.cpi.value, 4.0, 1e-12);

    const counts_t traced[] = {counted(800, SOURCE_COUNTED, 1600, SOURCE_ESTIMATED),
                               counted(400, SOURCE_COUNTED, 200, SOURCE_ESTIMATED)};
    const speedup_split_t by_clock = speedup_split(&traced[0], &traced[1], timed);
    assert_near(by_clock.cpi.value, 3.0, 1e-12);
    assert_near(by_clock.cpi.low, 2.5, 1e-12);
    require(isnan(speedup_split(&hardware[0], &traced[1], timed).ic));
}

static void a_difference_takes_the_opposite_ends_of_its_terms(void **state)
{
    (void)state;
    const estimate_t change = estimate_difference((estimate_t){10, 7, 15}, (estimate_t){20, 8, 24});
    assert_near(change.low, -10 - 5, 1e-12);
    assert_near(change.high, -10 + 13, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_verdict_claims_no_more_than_its_interval),
        cmocka_unit_test(the_interval_is_that_worked_by_hand),
        cmocka_unit_test(looking_after_every_round_does_not_make_verdicts),
        cmocka_unit_test(a_speedup_splits_by_counters_or_else_by_the_clock),
        cmocka_unit_test(a_difference_takes_the_opposite_ends_of_its_terms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
