/*
 * dense.h: the pass over the weights for photographs. Part of kernels.h, which says what it needs.
 *
 * A group is as many neighbouring pixels as a vector has lanes. V is cut into chunks of groups, and
 * each chunk into patches of a few neurons. The patches lie in the order of their use, each as
 * (groups, neurons, lanes), so a pass reads memory from start to end. So do a chunk's values, as
 * (BLOCK / TILE_SAMPLES, groups, TILE_SAMPLES, lanes): a tile that strides over them is slower,
 * even within L1.
 */
#pragma once

#include "perceptron/tuned/aligned.h"
#include "perceptron/tuned/codegen.h"
#include "perceptron/tuned/isa.h"

enum {
    /* Groups whose values, 16 KiB of them, stay in L1 while every neuron passes by. */
    CHUNK = 16384 / (BLOCK * sizeof(vec_t)),
    TILE_SAMPLES = 4,
    PATCH_NEURONS = SUMS / TILE_SAMPLES,
};

typedef struct {
    size_t group;
    size_t groups;
    size_t neuron;
    size_t neurons; /* 0 after the chunk's last patch */
} patch_t;

KERNEL patch_t first_patch(const slice_t *slice, size_t group)
{
    return (patch_t){.group = group,
                     .groups = smaller(CHUNK, slice->block.stride / LANES - group),
                     .neurons = first_share(slice->count, PATCH_NEURONS)};
}

KERNEL patch_t next_patch(const slice_t *slice, patch_t patch)
{
    patch.neuron += patch.neurons;
    patch.neurons = first_share(slice->count - patch.neuron, PATCH_NEURONS);
    return patch;
}

KERNEL vec_t *patch_weights(const slice_t *slice, patch_t patch)
{
    return (vec_t *)slice->weights + patch.group * slice->count + patch.neuron * patch.groups;
}

KERNEL size_t dense_size(const slice_t *slice)
{
    return slice->count * slice->block.stride;
}

KERNEL void copy_weights(const slice_t *slice, double *restrict own, double *restrict in_model,
                         size_t count, direction_t direction)
{
    for (size_t i = 0; i < count; i++)
        slice_copy_weight(slice, &own[i], &in_model[i], direction);
}

KERNEL void dense_copy(const slice_t *slice, direction_t direction)
{
    const size_t inputs = slice->model->inputs;
    for (size_t group = 0; group * LANES < inputs; group += CHUNK) {
        for (patch_t p = first_patch(slice, group); p.neurons > 0; p = next_patch(slice, p)) {
            const size_t length = smaller(p.groups * LANES, inputs - group * LANES);
            for (size_t n = 0; n < p.neurons; n++) {
                double *const own = (double *)(patch_weights(slice, p) + n);
                double *const row = slice_model_row(slice, p.neuron + n) + group * LANES;
                size_t i = 0;
                for (; i + LANES <= length; i += LANES)
                    copy_weights(slice, own + i * p.neurons, row + i, LANES, direction);
                copy_weights(slice, own + i * p.neurons, row + i, length - i, direction);
            }
        }
    }
}

/* The values of TILE_SAMPLES samples from `sample`, for all of the patch's groups. */
KERNEL vec_t *patch_values(const slice_t *slice, patch_t patch, size_t sample)
{
    return (vec_t *)slice->values + patch.group * BLOCK + sample * patch.groups;
}

/*
 * The patch's neurons, times TILE_SAMPLES samples. The sums stay in registers, so 7 loads feed 12
 * multiply-adds, or 10 feed 24. The first patch to need the values `converts` them on the way, and
 * asks for as many pixels of the next block.
 */
KERNEL void forward_tile(const slice_t *slice, patch_t patch, size_t sample, bool converts)
{
    const size_t stride = slice->block.stride;
    const uint8_t *const pixels = slice->block.pixels + sample * stride + patch.group * LANES;
    const uint8_t *const next_pixels =
        slice->block.next + (patch.group * BLOCK + sample * patch.groups) * LANES;
    const vec_t *weights = patch_weights(slice, patch);
    vec_t *values = patch_values(slice, patch, sample);
    vec_t *const partial = (vec_t *)slice->partial + patch.neuron * BLOCK + sample;

    vec_t sums[PATCH_NEURONS][TILE_SAMPLES];
    UNROLLED
    for (size_t n = 0; n < patch.neurons; n++) {
        UNROLLED
        for (size_t b = 0; b < TILE_SAMPLES; b++)
            sums[n][b] = partial[n * BLOCK + b];
    }
    for (size_t g = 0; g < patch.groups; g++, weights += patch.neurons, values += TILE_SAMPLES) {
        if (converts)
            __builtin_prefetch(next_pixels + g * LANES * TILE_SAMPLES, 0, 2);
        vec_t w[PATCH_NEURONS];
        UNROLLED
        for (size_t n = 0; n < patch.neurons; n++)
            w[n] = vec_in_register(weights[n]);
        UNROLLED
        for (size_t b = 0; b < TILE_SAMPLES; b++) {
            if (converts)
                values[b] = vec_pixels(pixels + b * stride + g * LANES);
            const vec_t x = vec_in_register(values[b]);
            UNROLLED
            for (size_t n = 0; n < patch.neurons; n++)
                sums[n][b] = vec_fma(w[n], x, sums[n][b]);
        }
    }
    UNROLLED
    for (size_t n = 0; n < patch.neurons; n++) {
        UNROLLED
        for (size_t b = 0; b < TILE_SAMPLES; b++)
            partial[n * BLOCK + b] = sums[n][b];
    }
}

KERNEL void forward_patch(const slice_t *slice, patch_t patch, bool converts)
{
    UNROLLED
    for (size_t sample = 0; sample < BLOCK; sample += TILE_SAMPLES)
        forward_tile(slice, patch, sample, converts);
}

/* The same tile the other way round: the steps stay in registers, and the weights pass by. */
KERNEL void update_tile(const slice_t *slice, patch_t patch, size_t sample)
{
    vec_t *weights = patch_weights(slice, patch);
    const vec_t *values = patch_values(slice, patch, sample);
    vec_t steps[PATCH_NEURONS][TILE_SAMPLES];
    UNROLLED
    for (size_t n = 0; n < patch.neurons; n++) {
        UNROLLED
        for (size_t b = 0; b < TILE_SAMPLES; b++)
            steps[n][b] = vec_all(slice->steps[(sample + b) * slice->padded + patch.neuron + n]);
    }
    for (size_t g = 0; g < patch.groups; g++, weights += patch.neurons, values += TILE_SAMPLES) {
        vec_t w[PATCH_NEURONS];
        UNROLLED
        for (size_t n = 0; n < patch.neurons; n++)
            w[n] = weights[n];
        UNROLLED
        for (size_t b = 0; b < TILE_SAMPLES; b++) {
            const vec_t x = vec_in_register(values[b]);
            UNROLLED
            for (size_t n = 0; n < patch.neurons; n++)
                w[n] = vec_fma(steps[n][b], x, w[n]);
        }
        UNROLLED
        for (size_t n = 0; n < patch.neurons; n++)
            weights[n] = w[n];
    }
}

KERNEL void update_patch(const slice_t *slice, patch_t patch)
{
    UNROLLED
    for (size_t sample = 0; sample < BLOCK; sample += TILE_SAMPLES)
        update_tile(slice, patch, sample);
}

KERNEL patch_t with_neurons(patch_t patch, size_t neurons)
{
    patch.neurons = neurons;
    return patch;
}

STAGE void update_chunk(const slice_t *slice, size_t group)
{
    for (patch_t p = first_patch(slice, group); p.neurons > 0; p = next_patch(slice, p))
        WITH_KNOWN(p.neurons, PATCH_NEURONS, update_patch(slice, with_neurons(p, known)));
}

STAGE void forward_chunk(const slice_t *slice, size_t group)
{
    patch_t p = first_patch(slice, group);
    WITH_KNOWN(p.neurons, PATCH_NEURONS, forward_patch(slice, with_neurons(p, known), true));
    for (p = next_patch(slice, p); p.neurons > 0; p = next_patch(slice, p))
        WITH_KNOWN(p.neurons, PATCH_NEURONS, forward_patch(slice, with_neurons(p, known), false));
}

/* Move the partial sums to `sums`, which has a neuron to a lane, leaving zeros. */
KERNEL void total_partial_sums(const slice_t *slice)
{
    const size_t padded = slice->padded;
    vec_t *const partial = (vec_t *)slice->partial;
    for (size_t n = 0; n < padded; n += LANES) {
        UNROLLED
        for (size_t b = 0; b < BLOCK; b++) {
            vec_t neurons[LANES];
            UNROLLED
            for (size_t lane = 0; lane < LANES; lane++) {
                neurons[lane] = partial[(n + lane) * BLOCK + b];
                partial[(n + lane) * BLOCK + b] = vec_all(0.0);
            }
            *(vec_t *)(slice->sums + b * padded + n) = vec_totals(neurons);
        }
    }
}

/* A chunk that has just been updated is still in the cache when the new block needs it. */
KERNEL void dense_pass(slice_t *slice)
{
    for (size_t group = 0; group * LANES < slice->block.stride; group += CHUNK) {
        if (slice->has_steps)
            update_chunk(slice, group);
        if (slice->block.count > 0)
            forward_chunk(slice, group);
    }
    total_partial_sums(slice);
}

static const kernel_t dense = {.size = dense_size, .copy = dense_copy, .pass = dense_pass};
