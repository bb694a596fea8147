/*
 * sparse.h: the pass over the weights for strokes on a blank page. Part of kernels.h, which says
 * what it needs.
 *
 * No vector holds two pixels, so any pixel can be skipped: it is live unless it is zero in all of
 * the block's samples. V is cut into panels of a few vectors of neurons, each (pixels, neurons).
 */
#pragma once

#include "perceptron/tuned/aligned.h"
#include "perceptron/tuned/codegen.h"
#include "perceptron/tuned/isa.h"

enum {
    PANEL_VECTORS = 3,
    PIXEL_VECTORS = BLOCK / LANES, /* hold one pixel of every sample */
    /* Twelve sums keep the FMA units busy, and each further number of neurons is more code. */
    TILE_NEURONS = SUMS / PIXEL_VECTORS < 12 ? SUMS / PIXEL_VECTORS : 12,
    /* Weights in an update's registers. With sixteen of those, nine run faster than twelve. */
    UPDATED = SUMS == 12 ? 9 : SUMS,
};
_Static_assert((int)SUMS <= (int)LIVE_PADDING, "the last tile's blank pixels must fit");

/* One panel's weights, and the live pixels. */
typedef struct {
    size_t first; /* neuron */
    size_t end;
    size_t vectors;
    double *weights; /* (stride + 1, vectors): the last pixel is always blank */
    size_t pitch;    /* bytes from one pixel's weights to the next's */
    size_t count;
    const uint32_t *live;
    double *values; /* (count, BLOCK) */
} panel_t;

KERNEL size_t panel_count(const slice_t *slice)
{
    return divide_up(slice->padded / LANES, PANEL_VECTORS);
}

/* The panels are as nearly equal as whole vectors allow. */
KERNEL panel_t panel_at(const slice_t *slice, size_t index)
{
    const size_t vectors = slice->padded / LANES;
    const size_t first = vectors * index / panel_count(slice);
    const size_t end = vectors * (index + 1) / panel_count(slice);
    size_t pitch = (end - first) * sizeof(vec_t);
    FORGET(pitch);
    return (panel_t){.first = first * LANES,
                     .end = smaller(end * LANES, slice->count),
                     .vectors = end - first,
                     .weights = slice->weights + first * LANES * (slice->block.stride + 1),
                     .pitch = pitch,
                     .count = slice->live_count,
                     .live = slice->live,
                     .values = slice->values};
}

KERNEL size_t sparse_size(const slice_t *slice)
{
    return slice->padded * (slice->block.stride + 1);
}

KERNEL void sparse_copy(const slice_t *slice, direction_t direction)
{
    for (size_t index = 0; index < panel_count(slice); index++) {
        const panel_t panel = panel_at(slice, index);
        for (size_t n = panel.first; n < panel.end; n++) {
            double *const own = panel.weights + (n - panel.first);
            double *const row = slice_model_row(slice, n);
            for (size_t i = 0; i < slice->model->inputs; i++)
                slice_copy_weight(slice, &own[i * panel.vectors * LANES], &row[i], direction);
        }
    }
}

KERNEL void *pixel_weights(panel_t panel, size_t index)
{
    char *weights = (char *)panel.weights + panel.live[index] * panel.pitch;
    FORGET(weights);
    return weights;
}

KERNEL void transpose(uint8_t *restrict transposed, uint8_t *restrict inked,
                      const uint8_t *restrict pixels, size_t stride)
{
    for (size_t i = 0; i < stride; i++) {
        uint8_t any = 0;
        UNROLLED
        for (size_t b = 0; b < BLOCK; b++) {
            transposed[i * BLOCK + b] = pixels[b * stride + i];
            any |= pixels[b * stride + i];
        }
        inked[i] = any != 0;
    }
}

/* Four pixels at a time, from a table: a branch on each would often be mispredicted. */
STAGE void find_live_pixels(slice_t *slice)
{
    typedef uint32_t four_t __attribute__((vector_size(4 * sizeof(uint32_t))));
    static const four_t set_bits[16] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
    };
    static const size_t set_count[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

    const uint32_t stride = (uint32_t)slice->block.stride;
    const uint8_t *const next_pixels = slice->block.next;
    const uint8_t *const inked = slice->inked;
    uint32_t *const live = slice->live;
    transpose(slice->transposed, slice->inked, slice->block.pixels, stride);

    size_t count = 0;
    four_t first = {0};
    for (size_t i = 0; i < stride; i += 4, first += 4) {
        __builtin_prefetch(next_pixels + i * BLOCK, 0, 2);
        uint32_t bytes = 0;
        memcpy(&bytes, inked + i, sizeof bytes);
        const uint32_t bits = bytes * 0x10204080U >> 28; /* byte k's 1 becomes bit k */
        const four_t places = first + set_bits[bits];
        memcpy(live + count, &places, sizeof places);
        count += set_count[bits];
    }
    while (count % SUMS != 0) /* whole tiles */
        live[count++] = stride;
    slice->live_count = count;
}

/* A lane is a sample. The first neurons to need the values convert them, as in dense.h. */
KERNEL void forward_neurons(const slice_t *slice, panel_t panel, size_t neuron, size_t neurons,
                            bool converts)
{
    const uint8_t *const transposed = slice->transposed;
    vec_t *const partial = (vec_t *)slice->partial + neuron * PIXEL_VECTORS;
    vec_t sums[TILE_NEURONS][PIXEL_VECTORS];
    UNROLLED
    for (size_t n = 0; n < neurons; n++) {
        UNROLLED
        for (size_t v = 0; v < PIXEL_VECTORS; v++)
            sums[n][v] = vec_all(0.0);
    }
    for (size_t i = 0; i < panel.count; i++) {
        const uint8_t *const pixels = transposed + (size_t)panel.live[i] * BLOCK;
        const double *const weights = pixel_weights(panel, i);
        vec_t *const values = (vec_t *)panel.values + i * PIXEL_VECTORS;
        vec_t x[PIXEL_VECTORS];
        UNROLLED
        for (size_t v = 0; v < PIXEL_VECTORS; v++) {
            if (converts)
                values[v] = vec_pixels(pixels + v * LANES);
            x[v] = vec_in_register(values[v]);
        }
        UNROLLED
        for (size_t n = 0; n < neurons; n++) {
            UNROLLED
            for (size_t v = 0; v < PIXEL_VECTORS; v++)
                sums[n][v] = vec_fma(vec_all(weights[n]), x[v], sums[n][v]);
        }
    }
    UNROLLED
    for (size_t n = 0; n < neurons; n++) {
        UNROLLED
        for (size_t v = 0; v < PIXEL_VECTORS; v++)
            partial[n * PIXEL_VECTORS + v] = sums[n][v];
    }
}

/* A lane is a neuron. The weights of `pixels` stay in registers while they take every step. */
KERNEL void update_pixels(panel_t panel, size_t first, size_t pixels, const vec_t *steps,
                          size_t vectors)
{
    vec_t *at[SUMS / 2];
    vec_t w[SUMS / 2][PANEL_VECTORS];
    UNROLLED
    for (size_t i = 0; i < pixels; i++) {
        at[i] = pixel_weights(panel, first + i);
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            w[i][j] = at[i][j];
    }
    UNROLLED
    for (size_t b = 0; b < BLOCK; b++) {
        UNROLLED
        for (size_t i = 0; i < pixels; i++) {
            const vec_t x = vec_all(panel.values[(first + i) * BLOCK + b]);
            UNROLLED
            for (size_t j = 0; j < vectors; j++)
                w[i][j] = vec_fma(steps[b * vectors + j], x, w[i][j]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < pixels; i++) {
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            at[i][j] = w[i][j];
    }
}

KERNEL void update_vectors(const slice_t *slice, panel_t panel, size_t vectors)
{
    vec_t steps[BLOCK * PANEL_VECTORS];
    UNROLLED
    for (size_t b = 0; b < BLOCK; b++) {
        UNROLLED
        for (size_t j = 0; j < vectors; j++)
            steps[b * vectors + j] =
                ((const vec_t *)(slice->steps + b * slice->padded + panel.first))[j];
    }
    const size_t pixels = (size_t)UPDATED / (vectors == PANEL_VECTORS ? PANEL_VECTORS : 2U);
    for (size_t first = 0; first < panel.count; first += pixels) {
        const vec_t *in_memory = steps;
        FORGET(in_memory);
        update_pixels(panel, first, pixels, in_memory, vectors);
    }
}

STAGE void update_panel(const slice_t *slice, size_t index)
{
    const panel_t panel = panel_at(slice, index);
    WITH_KNOWN(panel.vectors, PANEL_VECTORS, update_vectors(slice, panel, known));
}

STAGE void forward_panel(const slice_t *slice, size_t index)
{
    panel_t panel = panel_at(slice, index);
    for (size_t neuron = panel.first; neuron < panel.end;) {
        const size_t neurons = first_share(panel.end - neuron, TILE_NEURONS);
        if (neuron == 0)
            WITH_KNOWN(neurons, TILE_NEURONS, forward_neurons(slice, panel, neuron, known, true));
        else
            WITH_KNOWN(neurons, TILE_NEURONS, forward_neurons(slice, panel, neuron, known, false));
        neuron += neurons;
        panel.weights += neurons;
    }
}

KERNEL void sparse_pass(slice_t *slice)
{
    /* The last panel first: it is the one that the last pass left in the cache. */
    for (size_t left = slice->has_steps ? panel_count(slice) : 0; left > 0; left--)
        update_panel(slice, left - 1);
    if (slice->block.count == 0)
        return;

    find_live_pixels(slice);
    for (size_t index = 0; index < panel_count(slice); index++)
        forward_panel(slice, index);
    for (size_t n = 0; n < slice->count; n++) {
        UNROLLED
        for (size_t b = 0; b < BLOCK; b++)
            slice->sums[b * slice->padded + n] = slice->partial[n * BLOCK + b];
    }
}

static const kernel_t sparse = {.size = sparse_size, .copy = sparse_copy, .pass = sparse_pass};
