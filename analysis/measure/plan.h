/*
 * plan.h: what a study wants measured, as a list of steps that measure_plan carries out in order.
 *
 *     step_t *const timing = plan_step(plan, (step_t){STEP_TIME, .timing.rounds = 21});
 *     step_add(timing, plan_trainer(plan, BUILD_O3, plan_workload(plan, 0), NULL));
 *
 * A workload that cannot be loaded sets `error`, and the plan is then not carried out; so a study
 * need not check each call. The collector owns the plan, and all that these functions return.
 */
#pragma once

#include "analysis/core/command_line.h"
#include "analysis/measure/collector.h"

typedef struct plan plan_t;

typedef enum {
    STEP_BUILD, /* each subject's `build` or `make`, side by side */
    STEP_PLAIN, /* one run under no tool, to learn how it ends */
    STEP_TIME,
    STEP_PEAK_MEMORY,
    STEP_COUNT,
    STEP_PROFILE,
    STEP_MODEL, /* the cycle model; after STEP_PROFILE it uses those samples */
    STEP_MEMCHECK,
    STEP_HEAP,
    STEP_CALL,  /* see plan_call */
    STEP_PAUSE, /* see plan_pause */
} step_kind_t;

/* `context` is the step's. */
typedef bool (*step_function_t)(plan_t *plan, void *context, GError **error);

typedef struct {
    step_kind_t kind;

    /*
     * A subject that fails in an optional step costs only itself: the reason goes under this name,
     * for measurement_problem. One that fails to build or to be timed takes no later step. The
     * error of any other step starts with the name that it was given.
     */
    bool is_optional;
    const char *name; /* NULL: its kind's: build, plain, time, memory, counts, functions... */

    /*
     * Of a step under valgrind, for subjects that were timed or run plainly. One is not started if
     * `slowdown` times its CPU time is over `limit_s`; counters are still read. As that is a rough
     * guess, a run that did start, and has no `timeout_s` of its own, is stopped only at one to
     * three times the limit. Either way it is a failure, which ends with the `remedy`.
     */
    double limit_s; /* 0: none */
    double slowdown;
    const char *remedy;

    timing_t timing;
    counting_t counting;
    size_t samples; /* of a profile, over all of its subjects */
    step_function_t call;
    void *context;
    GArray *subjects; /* of subject_t */
} step_t;

struct plan {
    collector_t *collector;
    const config_t *config;
    const void *request; /* what the command asks of its study, which says of what type; or NULL */
    json_t *notes;       /* the study's own, for measured_notes */
    GPtrArray *steps;    /* of step_t */
    guint taken;         /* how many of them are behind us */
    guint to_come;       /* while a step adds more: how many were waiting before it did */
    arena_t *arena;
    GError *error;
};

plan_t *plan_new(collector_t *collector);

step_t *plan_step(plan_t *plan, step_t step);
void step_add(step_t *step, subject_t subject);

/* A step for the same subjects as an earlier one. */
step_t *plan_step_for(plan_t *plan, step_t step, const step_t *earlier);

/*
 * A step of the study's own: work that no other kind does, or a choice that rests on what has been
 * measured so far. The steps that it adds are taken next. To make it optional, set that in the
 * result, and add the subjects under which a failure is to be recorded.
 */
step_t *plan_call(plan_t *plan, step_function_t function, void *context);

/*
 * What is measured up to here is a first result, which the command can show (see pipeline_start).
 * An interrupt after this point costs only the steps that it cuts off.
 */
void plan_pause(plan_t *plan);

/* Take the steps up to the next pause, or to the end. */
bool measure_plan(plan_t *plan, GError **error);

/* Whether steps remain; and giving them up, each with this reason as its subjects' failure. */
bool plan_is_paused(const plan_t *plan);
void plan_abandon(plan_t *plan, const char *reason);

/* For a STEP_CALL: a subject's entry so far, as analysis/metrics/measurement.h lays it out. */
json_t *plan_entry(const plan_t *plan, const char *subject);

/* Record why a subject has no result of that step, as the engine does for an optional one. */
void plan_fail(const plan_t *plan, const char *subject, const char *step, const char *reason);

#define plan_format(plan, ...) arena_format((plan)->arena, __VA_ARGS__)
#define plan_list(plan, ...) ARGS_JOINED((plan)->arena, __VA_ARGS__)

/* Anybody's program, as in their shell: in its folder, and on any CPU. It borrows the command. */
subject_t plan_command(const char *name, const command_line_t *command);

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
