/* profile_runs.h: gprof's profiles of the trainer, a build and a workload each. */
#pragma once

#include "analysis/measure/study.h"

typedef struct {
    const char *build;
    const char *dataset;
    gprof_t *profile;
    double passes; /* over the workload's samples; NAN if unknown */
    double cpu_s;  /* of the profiled region by the clock; NAN if unknown */
} gprof_run_t;

/* All four workloads for as many passes, so weighted as the lab's inputs are. */
void profile_plan_workloads(plan_t *plan, build_t build, size_t samples);

/* Adds to an array of gprof_run_t. The study owns the profiles, and `dataset` must outlive it. */
bool profile_load(const raw_t *raw, build_t build, const char *dataset, GArray *runs,
                  GError **error);
bool profile_load_workloads(const raw_t *raw, build_t build, GArray *runs, GError **error);

/* All runs of one build as one, with the dataset `all`. The caller owns its profile. */
gprof_run_t gprof_runs_sum(const GArray *runs, const char *build);
