#include "analysis/metrics/formulas.h"
#include "bench/bench.h"

enum { CIFAR10 = 2, CIFAR100 }; /* in workload_names */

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

size_t targets_judge(const contest_t contests[WORKLOAD_COUNT], const char *isa,
                     target_t targets[TARGET_COUNT])
{
    /* Of each figure, the worst over the workloads. */
    double speedups[WORKLOAD_COUNT];
    double speedup = INFINITY;
    double threads = INFINITY;
    double time = 0.0;
    double memory = 0.0;
    double difference = 0.0;
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const contest_t *const contest = &contests[w];
        speedups[w] = series_ratio(contest->blas_s, contest->tuned_s[0]).value;
        speedup = least(speedup, speedups[w]);
        threads = least(threads, contest_thread_gain(contest));
        time = most(time, contest_time_growth(contest));
        memory = most(memory, ratio(contest->full_mib, contest->tenth_mib));
        difference = most(difference, contest->blas_difference);
        for (size_t i = 0; i < CONTEST_MAX_ISAS; i++)
            difference = most(difference, contest->tuned_difference[i]);
    }
    const double mean = stats_geometric_mean(speedups, WORKLOAD_COUNT);
    /* Each floor is about a tenth below what the shipped kernels reach, for noise and other CPUs.
     */
    const target_t judged[TARGET_COUNT] = {
        at_least("geometric mean at least 3.15 times OpenBLAS", mean, 3.15),
        at_least("each workload at least 2.6 times OpenBLAS", speedup, 2.6),
        at_least("cifar100 at least 73% of the FMA peak", peak_pct(&contests[CIFAR100]), 73.0),
        at_least("cifar10 at least 63% of the FMA peak", peak_pct(&contests[CIFAR10]), 63.0),
        at_least("cifar100 gains 0.8 of bare FMAs on two threads",
                 second_core_share(&contests[CIFAR100]), 0.8),
        at_least("two threads at worst 5% slower than one", threads, 1 / 1.05),
        at_most("time at most 11-fold on 10 times the samples", time, 11.0),
        at_most("memory at most 10-fold on 10 times the samples", memory, 10.0),
        at_most("weights within 1e-9 of the reference's", difference, 1e-9),
    };
    const bool lacks_cores =
        series_median(contests[CIFAR100].two_core_gain).value < least_two_core_gain;
    size_t missed = 0;
    for (size_t i = 0; i < TARGET_COUNT; i++) {
        targets[i] = judged[i];
        if (i <= TARGET_CIFAR10_PEAK && !g_str_equal(isa, "avx2"))
            targets[i].outcome = TARGET_NO_FLOOR;
        if ((i == TARGET_SECOND_CORE || i == TARGET_NO_SLOWER) && lacks_cores)
            targets[i].outcome = TARGET_NOT_JUDGED;
        missed += targets[i].outcome == TARGET_MISSED;
    }
    return missed;
}
