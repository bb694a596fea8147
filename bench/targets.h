/* targets.h: the figures that come from the contests, and whether any has got worse. */
#pragma once

#include "analysis/core/subject.h"
#include "bench/contest.h"

double contest_gflops(const contest_t *contest, series_t times_s);
double contest_thread_gain(const contest_t *contest);
double contest_time_growth(const contest_t *contest);

enum {
    TARGET_MEAN_SPEEDUP,
    TARGET_LEAST_SPEEDUP,
    TARGET_CIFAR100_PEAK,
    TARGET_CIFAR10_PEAK,
    TARGET_SECOND_CORE,
    TARGET_NO_SLOWER,
    TARGET_TIME_GROWTH,
    TARGET_MEMORY_GROWTH,
    TARGET_AGREEMENT,
    TARGET_COUNT,
};

typedef struct {
    const char *text;
    double value;
    enum {
        TARGET_MET,
        TARGET_MISSED,   /* as is any whose value is unknown */
        TARGET_NO_FLOOR, /* none has been measured for this instruction set */
        TARGET_NOT_JUDGED,
    } outcome;
} target_t;

/* For the best instruction set. Returns how many are missed. */
size_t targets_judge(const contest_t contests[WORKLOAD_COUNT], target_t targets[TARGET_COUNT]);
