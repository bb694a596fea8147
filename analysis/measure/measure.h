/*
 * measure.h: inside the engine: how a step is taken. Each adds to the study that the collector has
 * open, and analysis/metrics/measurement.h reads it back.
 */
#pragma once

#include "analysis/measure/plan.h"
#include "analysis/measure/tools/sysfs.h"

/* A step that is being taken, for those of its subjects that are still in the run. */
typedef struct {
    plan_t *plan;
    collector_t *collector;
    const step_t *step;
    const char *name;
    const subject_t *subjects;
    size_t count;
} task_t;

/* In an optional step, record why the subject has no result. Otherwise that is the error. */
bool task_excuse(const task_t *task, const subject_t *subject, const GError *cause, GError **error);

typedef enum {
    JOB_ALONE,  /* one subject at a time, as it reads a clock or a counter */
    JOB_BESIDE, /* one a CPU, unless they are commands, which may not bear running twice at once */
    JOB_SLOWED, /* the same, under valgrind, and so within the step's `limit_s` */
} job_kind_t;
typedef bool (*subject_job_t)(const task_t *task, const subject_t *subject, void *context,
                              GError **error);

/* Do the job for each subject that has not failed in this step so far, and excuse its failure. */
bool task_each(const task_t *task, job_kind_t kind, subject_job_t job, void *context,
               GError **error);

/* Many short runs: each round gives every subject one turn, in a newly shuffled order. */
bool measure_time(const task_t *task, GError **error);

/*
 * Each wanted kind by the best route that has it: PAPI, perf, valgrind, and for cycles the clock.
 * All the subjects take the same routes, and a cache's misses and accesses share one.
 */
bool measure_counts(const task_t *task, GError **error);

/*
 * Where the time goes. Subjects for gprof all run equally often, until they have `samples` between
 * them. Any other gets that many of its own, as far as its `sampled_s` allows, and is read back by
 * profile_sampled; a later measure_counts puts callgrind's counts under the same lines.
 */
bool measure_profile(collector_t *collector, const subject_t *subjects, size_t count,
                     size_t samples, GError **error);

/* gprof's text for `program`, over every gmon file in `folder` added up. The caller owns it. */
char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error);

/* The parts of measure_time, for the sweep, whose order is that of the clocks. */

/* How many units of work take about `seconds`. */
bool measure_units(collector_t *collector, const subject_t *subject, double seconds, size_t *units,
                   GError **error);

/* One run: the subject's output, with its readings under "region". `meter` may be NULL. */
json_t *measure_turn(collector_t *collector, const subject_t *subject, size_t units, rapl_t *meter,
                     GError **error);

/* ---- launch.c: a subject as a process, and its entry in the study's record ---- */

typedef struct {
    process_t process; /* not pinned */
    size_t units;
    GPtrArray *argv;
} launch_t;

/* `units` 0 is the whole of the work. `options` follow the subject's own, and may be NULL. */
launch_t launch_of(collector_t *collector, const subject_t *subject, size_t units,
                   const char *const *options);
void launch_clear(launch_t *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch_t, launch_clear)

/* Equal for two launches that would do the same. The caller owns it. */
char *launch_key(const launch_t *launch);

/* What the subject printed, which is the proof that it finished; {} for a command. */
json_t *launch_output(const subject_t *subject, const char *out, GError **error);

/* The units that the run says it did; or, if it does not say, those that it was asked for. */
double launch_units(const json_t *output, size_t asked);

/* The subject's entry in RAW_MEASURED. Jobs that run side by side may call this and all below. */
json_t *subject_entry(collector_t *collector, const subject_t *subject);

/* For a subject that may fail, note in its entry how the run of that name ended, if it began. */
void subject_note_run(collector_t *collector, const subject_t *subject, const char *name,
                      const process_result_t *result);

/* A new part of it: {units, whole, output}. */
json_t *subject_part(collector_t *collector, const subject_t *subject, const char *name,
                     json_t *output, size_t asked_units);

/* Note a part and its files for the later studies of this run, with the terms it was taken on. */
void subject_remember(collector_t *collector, const subject_t *subject, const char *part,
                      const char *key, json_t *terms);

/* The terms of the part remembered under `key`, or NULL. */
const json_t *subject_remembered(collector_t *collector, const char *key);

/* Make that part, and its files with these endings, this subject's too. False if they are gone. */
bool subject_recall(collector_t *collector, const subject_t *subject, const char *part,
                    const char *key, const char *const *endings);
