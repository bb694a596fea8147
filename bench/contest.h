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

/* A run of this program as one trial: `trainer` is reference, blas or an instruction set. */
typedef struct {
    const workload_t *workload;
    const char *trainer;
    const char *suffix; /* its name is WORKLOAD-TRAINER and this; may be NULL */
    size_t samples;
    const char *option;    /* may be NULL */
    const char *blas_core; /* NULL: OpenBLAS's own choice */
} entrant_t;
subject_t contest_subject(plan_t *plan, entrant_t entrant);

void contest_plan(plan_t *plan, const workload_t *workload, const char *blas_core);

/* The study owns the series. */
bool contest_load(const raw_t *raw, const workload_t *workload, contest_t *contest, GError **error);
