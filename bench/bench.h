/* bench.h: between the files of `make bench`. */
#pragma once

#include "analysis/measure/plan.h"
#include "analysis/metrics/statistics.h"

/* ---- trial.c: one run of one trainer, always from the same weights, as a marked subject ---- */

#define TRIAL_RATE 0.003

typedef struct {
    const char *trainer; /* reference, blas, or an instruction set of the tuned kernel */
    const char *pack;
    int steps; /* the pack's first so many samples, or all that it has */
    int threads;
    gboolean check; /* also give the weights' largest difference from the reference's */
} trial_t;

/* Prints its readings. The time includes the trainer's own setting up, and no reading of files. */
bool trial_run(const trial_t *trial, GError **error);

/* ---- contest.c: every trainer on every workload, timed in turns by the measuring layer ---- */

enum {
    CONTEST_ROUNDS = 21,
    CONTEST_MAX_ISAS = 3,
    CONTEST_CHECKED_SAMPLES = 1000,
};

/* Of one workload. Times are seconds a sample. */
typedef struct {
    const workload_t *workload;
    size_t samples;
    double flops; /* a sample: a multiply and an add for each weight, forward and in the update */

    /* The thread's CPU time. */
    series_t reference_s;
    series_t blas_s;
    series_t tuned_s[CONTEST_MAX_ISAS]; /* in the order of tuned_isa_name, the best first */
    series_t tenth_s;                   /* the best set, on a tenth of the samples */
    series_t peak_gflops[CONTEST_MAX_ISAS];

    /* The wall clock. */
    series_t one_thread_s;
    series_t two_threads_s;
    series_t two_core_gain; /* of bare FMAs on two threads: 2 on two free cores */

    double tenth_mib;
    double full_mib;
    double blas_difference; /* from the reference's weights, after CONTEST_CHECKED_SAMPLES */
    double tuned_difference[CONTEST_MAX_ISAS];
} contest_t;

/* The plan owns all of it. */
typedef struct {
    contest_t contests[WORKLOAD_COUNT];
    const char *blas_core; /* the kernel that OpenBLAS ran with, such as "Haswell" */
    GString *blas_trials;  /* the time of each that was tried */
} tournament_t;

bool tournament_run(plan_t *plan, tournament_t *tournament, GError **error);

/* ---- targets.c: the figures that come from the contests, and whether any has got worse ---- */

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

/* For the best instruction set, `isa`. Returns how many are missed. */
size_t targets_judge(const contest_t contests[WORKLOAD_COUNT], const char *isa,
                     target_t targets[TARGET_COUNT]);
