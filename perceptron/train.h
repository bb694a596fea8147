/* train.h: the training loop: stochastic gradient descent, a sample at a time, in file order. */
#pragma once

#include <stddef.h>

#include "perceptron/fc_layer.h"

enum { TRAIN_PHASES = 3 };

typedef void (*train_phase_t)(const fc_layer_t *layer);

/* The phases in the order that they run. */
extern const struct train_phase_row {
    const char *name;
    train_phase_t reference;
    train_phase_t optimised;
} train_phases[TRAIN_PHASES];

/* Told of each operation as it starts and ends. Operations nest; names are static strings. */
typedef struct {
    void (*enter)(const char *operation, void *context);
    void (*leave)(const char *operation, void *context);
    void *context;
} train_observer_t;

typedef struct {
    const uint8_t *pixels;  /* (count, m) */
    const uint16_t *labels; /* (count) */
    size_t count;
    size_t epochs;
    bool is_optimised[TRAIN_PHASES];
    void (*progress)(size_t done, void *context); /* after each sample; may be NULL */
    void *context;
} train_plan_t;

void train_run(const fc_layer_t *layer, const train_plan_t *plan);

/* The same training in a loop of its own, so that observing costs train_run nothing. */
void train_run_observed(const fc_layer_t *layer, const train_plan_t *plan,
                        const train_observer_t *observer);

/* How many of the plan's samples have the largest W x at their label. */
size_t train_count_correct(const fc_layer_t *layer, const train_plan_t *plan);
