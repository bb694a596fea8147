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
    const void *context; /* for the jobs of task_each */
} task_t;

/* In an optional step, record why the subject has no result. Otherwise that is the error. */
bool task_excuse(const task_t *task, const subject_t *subject, const GError *cause, GError **error);

typedef enum {
    JOB_ALONE,  /* one subject at a time, as it reads a clock or a counter */
    JOB_BESIDE, /* one a CPU, unless they are commands, which may not bear running twice at once */
    JOB_SLOWED, /* the same, under valgrind, and so within the step's `limit_s` */
} job_kind_t;
typedef bool (*subject_job_t)(const task_t *task, const subject_t *subject, GError **error);

/* Do the job for each subject that has not failed in this step so far, and excuse its failure. */
bool task_each(const task_t *task, job_kind_t kind, subject_job_t job, GError **error);

/* Many short runs: each round gives every subject one turn, in a newly shuffled order. */
bool measure_time(const task_t *task, GError **error);

/*
 * Each wanted kind by the best route that has it: PAPI, perf, valgrind, and for cycles the clock.
 * All the subjects take the same routes, and a cache's misses and accesses share one.
 */
bool measure_counts(const task_t *task, GError **error);

/*
 * Where the time goes. Subjects for gprof all run equally often, until they have `samples` between
 * them. Any other is sampled by measure_samples.
 */
bool measure_profile(const task_t *task, GError **error);

/*
 * So many samples, as far as the subject's `sampled_s` allows, for profile_sampled to read back. A
 * later measure_counts puts callgrind's counts under the same lines.
 */
bool measure_samples(collector_t *collector, const subject_t *subject, size_t samples,
                     GError **error);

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

/* One run of a subject. The drivers in tools/ each take one, and run it under their tool. */
typedef struct {
    collector_t *collector;
    const subject_t *subject;
    arena_t *arena;    /* for all that is made for this run */
    process_t process; /* not pinned */
    size_t units;
    bool is_region; /* a tool measures only between its marks */
    process_result_t result;
} launch_t;

/* `units` 0 is the whole of the work. `options` follow the subject's own, and may be NULL. */
launch_t launch_of(collector_t *collector, const subject_t *subject, size_t units,
                   const char *const *options);
void launch_clear(launch_t *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch_t, launch_clear)

/* Keep it to machine_timing_cpu(); run it under no tool. */
void launch_pin(launch_t *launch);
bool launch_run(launch_t *launch, GError **error);

/* Equal for two launches of a shipped subject that would do the same. The collector owns it. */
const char *launch_key(const launch_t *launch);

/* What the subject printed, which is the proof that it finished; {} for a command. */
json_t *launch_output(const subject_t *subject, const char *out, GError **error);

/* The units that the run says it did; or, if it does not say, those that it was asked for. */
double launch_units(const json_t *output, size_t asked);

/* For a subject that may fail, note in its entry how the run of that name ended, if it began. */
void launch_note_ending(const launch_t *launch, const char *name);

/* After the run: subject_part with its output, or NULL if it did not finish. */
json_t *launch_record(const launch_t *launch, const char *part, GError **error);

/* The subject's entry in RAW_MEASURED. Jobs that run side by side may call this and all below. */
json_t *subject_entry(collector_t *collector, const subject_t *subject);

/* A new part of it: {units, whole, output}. */
json_t *subject_part(collector_t *collector, const subject_t *subject, const char *name,
                     json_t *output, size_t asked_units);

/*
 * Whether it is one of plab's own programs, whose work follows from its arguments. Nothing that is
 * measured of any other is used twice: that may read what was prepared, or what a run has left.
 */
bool subject_is_shipped(const subject_t *subject);

/* A part that a later study of this run need not measure again. */
typedef struct {
    const char *part;
    const char *key;
    json_t *terms;              /* on which it is taken; of a number, more serves as well */
    const char *const *endings; /* of its files */
} reusable_t;

void subject_remember(collector_t *collector, const subject_t *subject, const reusable_t *reusable);

/* Give the subject a copy of the part and its files, if one was taken on at least those terms. */
bool subject_recall(collector_t *collector, const subject_t *subject, const reusable_t *reusable);
