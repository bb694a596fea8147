/* trainer_counts.h: the trainer's counts on the four workloads, for `mix` and `equation`. */
#pragma once

#include "analysis/measure/study.h"

/* Adds a build on each workload to a counting step, the slowest first. */
void trainer_counts_plan(plan_t *plan, step_t *step, build_t build);

typedef struct {
    const measurement_t *workloads[WORKLOAD_COUNT];
    counts_t hardware; /* added up over them */
    counts_t simulated;
    double samples;
    double simulated_samples;
} trainer_counts_t;

bool trainer_counts_load(const raw_t *raw, build_t build, trainer_counts_t *counts, GError **error);

/* Which route the counts took, what was scaled, and why not the other route. */
void trainer_counts_explain(section_t *section, const trainer_counts_t *slow,
                            const trainer_counts_t *fast);
