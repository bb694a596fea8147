/* The benchmark's arithmetic, on fixed timings. */
#include "bench/bench.h"
#include "tests/support/testing.h"

#define ROUNDS(...) ((series_t){(const double[]){__VA_ARGS__}, 3})

typedef struct {
    contest_t contests[WORKLOAD_COUNT];
    target_t targets[TARGET_COUNT];
} match_t;

/* Each is 4 times OpenBLAS, at 45 of 50 GFLOP/s, and gains 1.9 of a possible 2 from two threads. */
static match_t good_match(void)
{
    static const double blas_s[] = {8e-6, 8e-6, 8e-6};
    static const double tuned_s[] = {2e-6, 2e-6, 2e-6};
    static const double tenth_s[] = {2.5e-6, 2.5e-6, 2.5e-6};
    static const double peak[] = {50, 50, 50};
    static const double one_s[] = {1.9, 1.9, 1.9};
    static const double two_s[] = {1, 1, 1};
    static const double bare[] = {2, 2, 2};
    match_t match = {0};
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        match.contests[i] = (contest_t){.flops = 90000,
                                        .blas_s = {blas_s, 3},
                                        .tuned_s = {{tuned_s, 3}},
                                        .tenth_s = {tenth_s, 3},
                                        .peak_gflops = {{peak, 3}},
                                        .one_thread_s = {one_s, 3},
                                        .two_threads_s = {two_s, 3},
                                        .two_core_gain = {bare, 3},
                                        .tenth_mib = 10,
                                        .full_mib = 25};
    return match;
}

static void figures_follow_from_the_timings(void **state)
{
    (void)state;
    match_t match = good_match();
    assert_int_equal(targets_judge(match.contests, "avx2", match.targets), 0);
    assert_near(match.targets[TARGET_MEAN_SPEEDUP].value, 4.0, 1e-12);
    assert_near(match.targets[TARGET_CIFAR100_PEAK].value, 90.0, 1e-9);
    assert_near(match.targets[TARGET_SECOND_CORE].value, 0.95, 1e-12);
    assert_near(match.targets[TARGET_TIME_GROWTH].value, 8.0, 1e-12);
    assert_near(match.targets[TARGET_MEMORY_GROWTH].value, 2.5, 1e-12);
}

static void one_slow_workload_misses_its_own_targets(void **state)
{
    (void)state;
    match_t match = good_match();
    match.contests[2].tuned_s[0] = match.contests[2].tenth_s = ROUNDS(4e-6, 4e-6, 4e-6);
    assert_int_equal(targets_judge(match.contests, "avx2", match.targets), 2);
    assert_near(match.targets[TARGET_MEAN_SPEEDUP].value, 3.3636, 1e-4); /* (4^3 2)^(1/4) */
    assert_near(match.targets[TARGET_LEAST_SPEEDUP].value, 2.0, 1e-12);
    assert_int_equal(match.targets[TARGET_LEAST_SPEEDUP].outcome, TARGET_MISSED);
    assert_near(match.targets[TARGET_CIFAR10_PEAK].value, 45.0, 1e-9);
    assert_int_equal(match.targets[TARGET_CIFAR10_PEAK].outcome, TARGET_MISSED);

    assert_int_equal(targets_judge(match.contests, "portable", match.targets), 0);
    assert_int_equal(match.targets[TARGET_CIFAR10_PEAK].outcome, TARGET_NO_FLOOR);
}

static void threads_are_held_to_the_same_round_s_bare_gain(void **state)
{
    (void)state;
    match_t match = good_match();
    /* The rounds' shares are 0.7, 1 and 0.75, although the medians' ratio is 0.83. */
    match.contests[3].one_thread_s = ROUNDS(1.05, 1.8, 1.5);
    match.contests[3].two_core_gain = ROUNDS(1.5, 1.8, 2.0);
    assert_int_equal(targets_judge(match.contests, "avx2", match.targets), 1);
    assert_near(match.targets[TARGET_SECOND_CORE].value, 0.75, 1e-12);
}

static void threads_are_not_judged_on_one_free_core(void **state)
{
    (void)state;
    match_t match = good_match();
    match.contests[3].one_thread_s = match.contests[3].two_core_gain = ROUNDS(1, 1, 1);
    assert_int_equal(targets_judge(match.contests, "avx2", match.targets), 0);
    assert_int_equal(match.targets[TARGET_SECOND_CORE].outcome, TARGET_NOT_JUDGED);
}

static void what_is_unknown_is_missed(void **state)
{
    (void)state;
    match_t match = good_match();
    match.contests[0].tuned_difference[1] = NAN;
    match.contests[0].blas_s = (series_t){0};
    assert_int_equal(targets_judge(match.contests, "avx2", match.targets), 3);
    assert_int_equal(match.targets[TARGET_AGREEMENT].outcome, TARGET_MISSED);
    assert_int_equal(match.targets[TARGET_MEAN_SPEEDUP].outcome, TARGET_MISSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_follow_from_the_timings),
        cmocka_unit_test(one_slow_workload_misses_its_own_targets),
        cmocka_unit_test(threads_are_held_to_the_same_round_s_bare_gain),
        cmocka_unit_test(threads_are_not_judged_on_one_free_core),
        cmocka_unit_test(what_is_unknown_is_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
