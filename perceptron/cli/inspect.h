/*
 * inspect.h: looking into training: whether the textbook, optimised and tuned code learn the same,
 * the time of each phase, and a trace of every operation.
 */
#pragma once

#include "common/common.h"
#include "perceptron/train.h"
#include "perceptron/tuned/tuned.h"

/* The largest difference in any element; NAN if one is not a number. */
typedef struct {
    double optimised;       /* its weights against the textbook's */
    double tuned;           /* likewise */
    double optimised_tuned; /* the two against each other */
    double input_gradient;  /* the optimised code's against the textbook's, on the last sample */
} agreement_t;

/* Trains the other two as `textbook` was, from the same first weights. False without memory. */
bool agreement_check(const fc_layer_t *textbook, const train_plan_t *plan, uint64_t seed,
                     agreement_t *agreement);

/* A layer with no padding, as the tuned kernel takes it, for one thread. */
tuned_model_t tuned_view(const fc_layer_t *layer);

/* Over the first `count` elements; NAN if one is not a number. */
double largest_difference(const tensor_t *one, const tensor_t *other, size_t count);

typedef struct {
    double total_s[TRAIN_PHASES]; /* less the cost of reading the clock */
    double clock_cost_s;
    double entered_s;
} phase_timer_t;

train_observer_t phase_timer_start(phase_timer_t *timer);

/* A trace holds five events a sample, in memory until it is saved. */
enum { TRACE_SAMPLE_LIMIT = 100000 };

typedef struct {
    GArray *events;
    guint open[4]; /* the events that have begun and not ended, the innermost last */
    size_t depth;
} timeline_t;

train_observer_t timeline_start(timeline_t *trace, arena_t *arena, size_t samples);

/* In Chrome's trace format: complete events, with wall time and thread CPU time. */
bool timeline_save(const timeline_t *trace, const char *path, GError **error);
