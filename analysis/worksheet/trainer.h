/* trainer.h: the runs of the trainer that several of the worksheet's studies make. */
#pragma once

#include "analysis/cycles/diagnosis.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/companion.h"
#include "analysis/worksheet/worksheet.h"

/* Adds a build on each workload to a counting step, the slowest first. */
void trainer_counts_plan(plan_t *plan, step_t *step, build_t build);

typedef struct {
    const measurement_t *workloads[WORKLOAD_COUNT];
    counts_t hardware; /* added up over them */
    counts_t simulated;
    double samples;
    double simulated_samples;
} trainer_counts_t;

trainer_counts_t trainer_counts_of(const raw_t *raw, build_t build);

/* Which route the counts took, what was scaled, and why not the other route. */
void trainer_counts_explain(section_t *section, const trainer_counts_t *slow,
                            const trainer_counts_t *fast);

/*
 * Adds the trainer to a STEP_MODEL, unless [model] in_worksheet says no. `name` may be NULL for
 * its usual one. It takes no samples, so the study must hold the model to its own timings.
 */
void trainer_model_plan(plan_t *plan, step_t *step, const char *name, build_t build,
                        const workload_t *workload);

/* Why a timed subject's model names nothing: it declined, or is far from the clock. Or NULL. */
const char *trainer_model_refusal(const diagnosis_t *model, const measurement_t *run);

/* gprof on all four workloads for as many passes, so weighted as the lab's inputs are. */
void profile_plan_workloads(plan_t *plan, build_t build, size_t samples);

/* Each adds to an array of gprof_run_t. The study owns the profiles; `dataset` must outlive it. */
void profile_load(const raw_t *raw, build_t build, const char *dataset, GArray *runs);
void profile_load_workloads(const raw_t *raw, build_t build, GArray *runs);

/* All runs of one build as one, with the dataset `all`. The arena owns its profile. */
gprof_run_t gprof_runs_sum(arena_t *arena, const GArray *runs, const char *build);

/* Its functions, hottest first, each share with its 95% interval. */
const profile_t *gprof_run_profile(arena_t *arena, const gprof_run_t *run, source_t source);

/* The percentage of the run's CPU time that gprof did not see; NAN if that time is unknown. */
double profile_unseen_pct(const gprof_run_t *run);

/* The -O3 trainer with --check-kernels, on a workload's first few samples. */
subject_t kernels_check_subject(plan_t *plan, const workload_t *workload);

/* From its output. NULL if all agree within 1e-9; else plain sentences. */
const char *kernels_disagreement(arena_t *arena, const json_t *output);
