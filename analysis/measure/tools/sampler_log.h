/* sampler_log.h: plab's end of the sampler's log, and the sum of what its runs wrote. */
#pragma once

#include "analysis/measure/tools/places.h"
#include "analysis/probe/sampler/log.h"

typedef struct {
    int file;
    sampler_log_t *copy;            /* as it was last read: the program may still change the file */
    int held[SAMPLER_OBJECT_LIMIT]; /* each object's file, kept open in case it is replaced; or -1
                                     */
    size_t held_count;
} log_file_t;

/* A new, empty log at that path. */
log_file_t *log_file_new(const char *path, GError **error);
void log_file_free(log_file_t *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(log_file_t, log_file_free)

/* Before a run, with copy->options. Objects keep their slots, so that equal stacks stay equal. */
bool log_file_reset(log_file_t *log, GError **error);

/* During a run, as process_t's `tick` with the log as its `data`; and after it. */
void log_file_hold_objects(void *data);
void log_file_read(log_file_t *log);

typedef struct {
    GHashTable *stacks; /* frames, to their weight */
    double samples;
    double seconds;
    double rounding_s;     /* what the threads' own clocks add to `seconds` */
    double least_serial_s; /* while no other thread or process was at work */
    double most_serial_s;
    size_t workers; /* the most threads and processes that one run's samples came from */
} stack_tally_t;

/* Adds one run: all its samples, or if it marked a region, those inside. */
void stack_tally_add(stack_tally_t *tally, const sampler_log_t *log);
void stack_tally_clear(stack_tally_t *tally);

/* The name in `places` of each slot's object; NULL for that of `hidden`. The arena owns them. */
const char *const *log_file_objects(arena_t *arena, log_file_t *log, const char *hidden,
                                    places_t *places);

/* The `stacks` of formats/recording.h. The caller owns them. */
json_t *stack_tally_json(const stack_tally_t *tally, const char *const *objects, places_t *places);
