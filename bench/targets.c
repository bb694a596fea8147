#include "bench/targets.h"

#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/metrics/statistics.h"

/* Below this gain of bare FMAs, there were not two free cores to judge two threads on. */
static const double least_two_core_gain = 1.5;

double contest_gflops(const contest_t *contest, series_t times_s)
{
    return 1e-9 * ratio(contest->flops, series_median(times_s).value);
}

double contest_thread_gain(const contest_t *contest)
{
    return series_ratio(contest->one_thread_s, contest->two_threads_s).value;
}

double contest_time_growth(const contest_t *contest)
{
    return 10.0 * series_ratio(contest->tuned_s[0], contest->tenth_s).value;
}

static double peak_pct(const contest_t *contest)
{
    return 100.0 * ratio(contest_gflops(contest, contest->tuned_s[0]),
                         series_median(contest->peak_gflops[0]).value);
}

/* The trainer's gain from a second thread over that of bare FMAs, round by round. */
static double second_core_share(const contest_t *contest)
{
    double gains[CONTEST_ROUNDS];
    const size_t rounds =
        MIN(MIN(contest->one_thread_s.count, contest->two_threads_s.count), CONTEST_ROUNDS);
    for (size_t i = 0; i < rounds; i++)
        gains[i] = ratio(contest->one_thread_s.values[i], contest->two_threads_s.values[i]);
    return series_ratio((series_t){gains, rounds}, contest->two_core_gain).value;
}

/* Unlike fmin and fmax, these keep a NAN: what is unknown must not pass for met. */
static double least(double a, double b)
{
    return isnan(a) || a < b ? a : b;
}

static double most(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static target_t at_least(const char *text, double value, double limit)
{
    return (target_t){text, value, value >= limit ? TARGET_MET : TARGET_MISSED};
}

static target_t at_most(const char *text, double value, double limit)
{
    return (target_t){text, value, value <= limit ? TARGET_MET : TARGET_MISSED};
}

static const contest_t *named(const contest_t contests[WORKLOAD_COUNT], const char *name)
{
    size_t i = 0;
    while (i + 1 < WORKLOAD_COUNT && !g_str_equal(contests[i].name, name))
        i++;
    return &contests[i];
}

static void judge_speed(const contest_t contests[WORKLOAD_COUNT], target_t targets[TARGET_COUNT])
{
    double gains[WORKLOAD_COUNT];
    double worst = INFINITY;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        gains[i] = series_ratio(contests[i].blas_s, contests[i].tuned_s[0]).value;
        worst = least(worst, gains[i]);
    }
    const double mean = stats_geometric_mean(gains, WORKLOAD_COUNT);
    /* Each floor is about a tenth below what the shipped kernels reach, for noise and other CPUs.
     */
    targets[TARGET_MEAN_SPEEDUP] =
        at_least("geometric mean at least 3.15 times OpenBLAS", mean, 3.15);
    targets[TARGET_LEAST_SPEEDUP] =
        at_least("each workload at least 2.6 times OpenBLAS", worst, 2.6);
    targets[TARGET_CIFAR100_PEAK] = at_least("cifar100 at least 73% of the FMA peak",
                                             peak_pct(named(contests, "cifar100")), 73.0);
    targets[TARGET_CIFAR10_PEAK] = at_least("cifar10 at least 63% of the FMA peak",
                                            peak_pct(named(contests, "cifar10")), 63.0);
    for (size_t i = 0; i <= TARGET_CIFAR10_PEAK && !g_str_equal(contests->isa, "avx2"); i++)
        targets[i].outcome = TARGET_NO_FLOOR;
}

static void judge_threads(const contest_t contests[WORKLOAD_COUNT], target_t targets[TARGET_COUNT])
{
    const contest_t *const cifar100 = named(contests, "cifar100");
    double worst = INFINITY;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        worst = least(worst, contest_thread_gain(&contests[i]));
    targets[TARGET_SECOND_CORE] = at_least("cifar100 gains 0.8 of bare FMAs on two threads",
                                           second_core_share(cifar100), 0.8);
    targets[TARGET_NO_SLOWER] =
        at_least("two threads at worst 5% slower than one", worst, 1 / 1.05);
    if (series_median(cifar100->two_core_gain).value < least_two_core_gain) {
        targets[TARGET_SECOND_CORE].outcome = TARGET_NOT_JUDGED;
        targets[TARGET_NO_SLOWER].outcome = TARGET_NOT_JUDGED;
    }
}

static void judge_growth(const contest_t contests[WORKLOAD_COUNT], target_t targets[TARGET_COUNT])
{
    double time = 0.0;
    double memory = 0.0;
    for (const contest_t *contest = contests; contest < contests + WORKLOAD_COUNT; contest++) {
        time = most(time, contest_time_growth(contest));
        memory = most(memory, ratio(contest->full_mib, contest->tenth_mib));
    }
    targets[TARGET_TIME_GROWTH] =
        at_most("time at most 11-fold on 10 times the samples", time, 11.0);
    targets[TARGET_MEMORY_GROWTH] =
        at_most("memory at most 10-fold on 10 times the samples", memory, 10.0);
}

static target_t judge_agreement(const contest_t contests[WORKLOAD_COUNT])
{
    double difference = 0.0;
    for (const contest_t *contest = contests; contest < contests + WORKLOAD_COUNT; contest++) {
        difference = most(difference, contest->blas_difference);
        for (size_t i = 0; i < CONTEST_MAX_ISAS; i++)
            difference = most(difference, contest->tuned_difference[i]);
    }
    return at_most("weights within 1e-9 of the reference's", difference, 1e-9);
}

size_t targets_judge(const contest_t contests[WORKLOAD_COUNT], target_t targets[TARGET_COUNT])
{
    judge_speed(contests, targets);
    judge_threads(contests, targets);
    judge_growth(contests, targets);
    targets[TARGET_AGREEMENT] = judge_agreement(contests);

    size_t missed = 0;
    for (size_t i = 0; i < TARGET_COUNT; i++)
        missed += targets[i].outcome == TARGET_MISSED;
    return missed;
}
