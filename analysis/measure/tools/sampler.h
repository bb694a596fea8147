/*
 * sampler.h: samples any dynamically linked command by time, with no permission and no counters.
 * A program that marks a region, with either header of analysis/probe/, is sampled only in it.
 */
#pragma once

#include "analysis/measure/measure.h"
#include "analysis/measure/tools/places.h"
#include "analysis/probe/sampler/log.h"

/*
 * Runs it until there are so many samples, unless that would take it past its subject's
 * `sampled_s`; raw/ gets NAME.samples.json, and the launch the first run's result. If the subject
 * may fail, a run that crashes or times out still counts, and is the last. A program that cannot be
 * sampled is PLAB_ERROR_UNAVAILABLE, with the reason.
 */
bool sampler_run(launch_t *launch, size_t samples, GError **error);

/* While still measuring: what this study has recorded under that name, or NULL. */
const recording_t *sampler_recording(arena_t *arena, collector_t *collector, const char *name);

/* plab's end of the sampler's log, and the sum of what its runs wrote (sampler_log.c). */

typedef struct {
    const char *path;
    int file;
    sampler_log_t *copy;            /* as it was last read: the program may still change the file */
    int held[SAMPLER_OBJECT_LIMIT]; /* each object's file, open in case it is replaced; or -1 */
    size_t held_count;
} log_file_t;

/* A new, empty log at that path, which goes with the arena. */
log_file_t *log_file_new(arena_t *arena, const char *path, GError **error);

/* Before a run, with copy->options. Objects keep their slots, so that equal stacks stay equal. */
bool log_file_reset(log_file_t *log, GError **error);

/* During a run, as process_t's `tick` with the log as its `data`; and after it. */
void log_file_hold_objects(void *data);
void log_file_read(log_file_t *log);

/* The name in `places` of each slot's object; NULL for that of `hidden`. The arena owns them. */
const char *const *log_file_objects(arena_t *arena, log_file_t *log, const char *hidden,
                                    places_t *places);

/* Some runs, added up. */
typedef struct {
    arena_t *arena;
    GHashTable *stacks; /* frames, to their weight */
    sampled_run_t run;  /* all but `serial_s`, `is_first_alone` and `trouble` */
    double samples;
    double seconds;
    double rounding_s;     /* what the threads' own clocks add to `seconds` */
    double least_serial_s; /* while no other thread or process was at work */
    double most_serial_s;
    double own_s; /* the sampler's */
    double bursts;
} run_sum_t;

run_sum_t run_sum_new(arena_t *arena);

/* Adds one run: all its samples, or if it marked a region, those inside. */
void run_sum_add(run_sum_t *sum, const sampler_log_t *log, const process_result_t *result);

/* The `stacks` of formats/recording.h. The arena owns them. */
json_t *run_sum_stacks(const run_sum_t *sum, const char *const *objects, places_t *places);
