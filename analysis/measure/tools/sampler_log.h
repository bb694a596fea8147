/* sampler_log.h: plab's end of the sampler's log, and the sum of what its runs wrote. */
#pragma once

#include "analysis/measure/tools/places.h"
#include "analysis/probe/sampler/log.h"

/* A new, empty log at that path, mapped. */
sampler_log_t *sampler_log_new(const char *path, GError **error);
void sampler_log_free(sampler_log_t *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sampler_log_t, sampler_log_free)

/* Ready for the next run. Objects keep their slots, so that equal stacks stay equal. */
void sampler_log_reset(sampler_log_t *log);

typedef struct {
    GHashTable *stacks;
    double samples;
    double seconds;
    double serial_s; /* while no other thread or process was at work */
    size_t workers;  /* the most threads and processes that one run's samples came from */
} stack_tally_t;

stack_tally_t stack_tally_start(void);
void stack_tally_clear(stack_tally_t *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stack_tally_t, stack_tally_clear)

/* Adds one run: all its samples, or if it marked a region, those inside. */
void stack_tally_add(stack_tally_t *tally, const sampler_log_t *log);

/* The `stacks` of formats/recording.h, without the frames of `sampler_path`. The caller owns them.
 */
json_t *stack_tally_json(const stack_tally_t *tally, const sampler_log_t *log,
                         const char *sampler_path, places_t *places);
