/*
 * slice.h: some of the layer's neurons, with all that one thread needs to train them.
 *
 * With x = p / 255 and k = 1 - rate decay, a step of SGD is W <- k W - rate v x^T. So after b
 * samples of a block, the next sample's sums are
 *
 *     W_b x_b = k^b W_0 x_b - rate SUM(a < b) k^(b-1-a) v_a (x_a . x_b)
 *
 * which needs only the weights from before the block, and the dot products of its samples. The
 * weights are therefore passed over once a block, not once a sample, and yet every
 * sample sees what all those before it taught. Decay touches no weight at all: W = scale V.
 */
#pragma once

#include "perceptron/tuned/tuned.h"

typedef struct isa isa_t;
typedef struct kernel kernel_t;

enum { BLOCK = 8 }; /* samples */

/* A few consecutive samples, laid out for the kernels. */
typedef struct {
    size_t inputs;
    size_t stride;
    size_t count;               /* of samples; the rows after them are zero */
    const uint16_t *labels;     /* (count), borrowed */
    const uint8_t *next;        /* where the next block's pixels start, to prefetch them */
    const uint8_t *pixels;      /* P: (BLOCK, stride): the caller's own if they need no padding */
    uint8_t *padded;            /* (BLOCK, stride): where they are copied otherwise */
    int64_t gram[BLOCK][BLOCK]; /* P P^T, below the diagonal */
} block_t;

enum { LIVE_PADDING = 24 }; /* blank pixels after the live ones, at most */

/* Every slice of a run has the same. */
typedef struct {
    const isa_t *isa;
    const kernel_t *kernel;
} method_t;

typedef struct {
    const tuned_model_t *model;
    method_t method;
    size_t first; /* the model's neuron that is this slice's neuron 0 */
    size_t count;
    size_t padded; /* count, rounded up to whole vectors */
    double scale;
    double *weights;  /* V, as its kernel lays it out */
    double *velocity; /* (padded) */
    double *partial;  /* (padded, BLOCK, lanes) at most: the sums as the kernel makes them */
    double *sums;     /* (BLOCK, padded) */
    double *history;  /* (BLOCK, padded): the velocity after each sample */
    double *steps;    /* (BLOCK, padded): how much of each sample's pixels to add to V */
    bool has_steps;   /* which V still lacks: the next pass adds them */
    block_t block;
    double *values; /* its pixels as doubles, as the kernel lays them out */

    /* For the sparse kernel. */
    uint8_t *transposed; /* (stride + 1, BLOCK): P^T, and a blank pixel */
    uint8_t *inked;      /* (stride): 1 where a pixel is not zero in every sample, else 0 */
    uint32_t *live;      /* (live_count): those pixels */
    size_t live_count;
} slice_t;

/* The factors of the formula above, which are the same for every neuron. */
typedef struct {
    double of_sum[BLOCK];             /* of V p_b, in sample b's sum */
    double of_velocity[BLOCK][BLOCK]; /* [b][a]: of v_a, in sample b's sum */
    double to_step[BLOCK];            /* from v_b to its step */
    double momentum;
} recurrence_t;

/* For `count` neurons from `first`. False if memory runs out; release it either way. */
bool slice_init(slice_t *slice, const tuned_model_t *model, method_t method, size_t first,
                size_t count);
void slice_release(slice_t *slice);

typedef enum {
    FROM_MODEL,
    TO_MODEL,
} direction_t;

static inline double *slice_model_row(const slice_t *slice, size_t neuron)
{
    return slice->model->weights + (slice->first + neuron) * slice->model->inputs;
}

static inline void slice_copy_weight(const slice_t *slice, double *own, double *in_model,
                                     direction_t direction)
{
    if (direction == TO_MODEL)
        *in_model = slice->scale * *own;
    else
        *own = *in_model;
}

/* Copy its neurons' weights and velocity from the model, and back. Each is done once. */
void slice_read_model(slice_t *slice);
void slice_write_model(slice_t *slice);

/* Each takes one block from the `available` samples. The second counts its right answers. */
void slice_train(slice_t *slice, const uint8_t *pixels, const uint16_t *labels, size_t available);
size_t slice_test(slice_t *slice, const uint8_t *pixels, const uint16_t *labels, size_t available);
