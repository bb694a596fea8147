/*
 * plan.h: what a study wants measured, as data. The study starts nothing itself.
 *
 *     step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 21});
 *     step_add(timing, plan_trainer(plan, BUILD_O3, plan_workload(plan, 0), NULL));
 *
 * A workload that cannot be loaded sets `error`, and the plan is then not carried out; so a study
 * need not check each call. The plan owns everything that these functions return.
 */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/measure/collector.h"

typedef enum {
    STEP_TIME,
    STEP_COUNT,
    STEP_PROFILE,
    STEP_MEMCHECK,
    STEP_HEAP,
    STEP_ADDRESSES, /* of the trainer's accesses to its weights */
} step_kind_t;

typedef struct {
    step_kind_t kind;
    timing_t timing;
    counting_t counting;
    size_t samples;   /* of a profile, over all of its subjects */
    GArray *subjects; /* of subject_t */
} step_t;

typedef struct {
    collector_t *collector;
    const config_t *config;
    GPtrArray *steps; /* of step_t, in the order that they are taken */
    GPtrArray *kept;
    GError *error;
} plan_t;

plan_t *plan_new(collector_t *collector);
void plan_free(plan_t *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_t, plan_free)

step_t *plan_step(plan_t *plan, step_t step);
void step_add(step_t *step, subject_t subject);

const char *plan_format(plan_t *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *const *plan_list(plan_t *plan, const char *const *words); /* a copy */

/* One of the four workloads, by its place in workload_names; or any dataset. Never NULL. */
const workload_t *plan_workload(plan_t *plan, size_t index);
const workload_t *plan_dataset(plan_t *plan, const char *name, size_t samples);

/* A synthetic shape that does not count among the study's data. */
const workload_t *plan_shape(plan_t *plan, size_t inputs, size_t outputs, size_t samples);

/* The trainer, named BUILD-DATASET. A unit is a sample, and the whole one pass over them. */
subject_t plan_trainer(plan_t *plan, build_t build, const workload_t *workload,
                       const char *const *options);

/* A program of companions/ with its arguments, named after its variant. */
subject_t plan_companion(plan_t *plan, const char *program, const char *const *arguments);
