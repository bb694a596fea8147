/* fc_layer.h: one fully connected layer with m inputs and n outputs, and no bias. */
#pragma once

#include <stdint.h>

#include "perceptron/tensor.h"

/* So that a race takes the three phases in C++ too. */
#ifdef __cplusplus
extern "C" {
#endif

#define FC_MOMENTUM 0.01
#define FC_DECAY 1e-4

typedef struct {
    int inputs;  /* m */
    int outputs; /* n */
    double rate;
    tensor_t weights;  /* W: x is the input and y the neuron, so a neuron is a row */
    tensor_t in;       /* x (m) */
    tensor_t target;   /* t (n) */
    tensor_t sums;     /* W x (n) */
    tensor_t out;      /* y (n) */
    tensor_t grads;    /* g (n) */
    tensor_t grads_in; /* W^T g (m): what a layer before this one would learn from */
    tensor_t velocity; /* v (n) */
} fc_layer_t;

/*
 * Weights start at U(0,1) * 2.19722 / m, the same for a seed on every machine. Each row is
 * followed by `row_padding` unused doubles. False if memory runs out; release it either way.
 */
bool fc_layer_init(fc_layer_t *layer, int inputs, int outputs, int row_padding, double rate,
                   uint64_t seed);
void fc_layer_release(fc_layer_t *layer);

/* The three phases of learning from one sample. */
void fc_activate(const fc_layer_t *layer);    /* y = sigmoid(W x) */
void fc_calc_grads(const fc_layer_t *layer);  /* g = y (1 - y) (y - t), and W^T g */
void fc_fix_weights(const fc_layer_t *layer); /* v = g + momentum v; W -= rate (v x^T + decay W) */

/* The same work, each rewritten for speed: what the Amdahl experiment swaps in. */
void fc_activate_optimised(const fc_layer_t *layer);
void fc_calc_grads_optimised(const fc_layer_t *layer);
void fc_fix_weights_optimised(const fc_layer_t *layer);

#ifdef __cplusplus
}
#endif
