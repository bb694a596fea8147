/* launch.h: inside measure/. A subject as a process, and its entry in the study's record. */
#pragma once

#include "analysis/core/parallel.h"
#include "analysis/measure/measure.h"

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

/* The subject's entry in RAW_MEASURED. */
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

/* With counting_t's `drops_failures`: why it has no counts, as an optional step records that. */
void subject_fail_counts(collector_t *collector, const subject_t *subject, const GError *cause);

/* Record why the subject has no result of that step. */
void subject_fail(collector_t *collector, const char *subject, const char *step,
                  const char *reason);

/* A job for each subject: side by side, unless one is a command, which may not bear that. */
bool subjects_run(const subject_t *subjects, size_t count, parallel_job_t job, void *context,
                  GError **error);
