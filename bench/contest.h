/* contest.h: every trainer on one workload, timed in turns by the measuring layer. */
#pragma once

#include "analysis/measure/plan.h"
#include "analysis/metrics/series.h"

enum {
    CONTEST_ROUNDS = 21,
    CONTEST_MAX_ISAS = 3,
    CONTEST_CHECKED_SAMPLES = 1000,
};

/* Times are seconds a sample. */
typedef struct {
    const char *name;
    const char *data; /* "real" or "synthetic" */
    const char *isa;  /* the best instruction set */
    size_t samples;
    double flops; /* a sample: a multiply and an add for each weight, forward and in the update */

    /* The thread's CPU time. */
    series_t reference_s;
    series_t blas_s;
    series_t tuned_s[CONTEST_MAX_ISAS]; /* in the order of tuned_isa_name */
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

/*
 * OpenBLAS's fastest kernel here, since one older than the CPU falls back to SSE3. Its own choice
 * and each kernel for this CPU's vectors are timed, into `log`. The caller owns the name.
 */
char *blas_core_choose(collector_t *collector, const workload_t *const workloads[WORKLOAD_COUNT],
                       GString *log, GError **error);

void contest_plan(plan_t *plan, const workload_t *workload, const char *blas_core);

/* The study owns the series. */
bool contest_load(const raw_t *raw, const workload_t *workload, contest_t *contest, GError **error);
