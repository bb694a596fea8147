/*
 * kernels.h: the vector loops, written once. Each instruction set's file includes this after it
 * has defined
 *
 *     TARGET              the attribute of a function that may use its instructions
 *     KERNEL              how to declare such a function that is always inlined
 *     LANES, vec_t        a vector of doubles
 *     SUMS                how many registers can hold sums, 12 or 24: an FMA unit needs four or
 *                         five to stay busy, and a core has two or four units
 *     vec_all(x)          x in every lane
 *     vec_fma(a, b, c)    a b + c
 *     vec_in_register(a)  a, loaded once: gcc would load it again for every FMA that uses it
 *     vec_pixels(p)       LANES bytes as doubles
 *     vec_totals(v)       lane i is the sum of v[i]'s lanes, added in the same order for every i
 */
#pragma once

#include "perceptron/tuned/dense.h"
#include "perceptron/tuned/sigmoid.h"
#include "perceptron/tuned/sparse.h"

/* 1 in the lane of the neuron `label`, where lane 0 is the neuron `first`. */
KERNEL vec_t one_hot(size_t label, size_t first)
{
    static const _Alignas(vec_t) double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vec_t wanted = vec_all((double)label - (double)first);
    return vec_select(*(const vec_t *)lane_numbers == wanted, vec_all(1.0), vec_all(0.0));
}

/* The only part that must go a sample at a time. Here each lane is a neuron. */
KERNEL void learn(const slice_t *slice, const recurrence_t *recurrence)
{
    const block_t *const block = &slice->block;
    const size_t vectors = slice->padded / LANES;
    vec_t *const sums = (vec_t *)slice->sums;
    vec_t *const velocity = (vec_t *)slice->velocity;
    vec_t *const history = (vec_t *)slice->history;
    vec_t *const steps = (vec_t *)slice->steps;
    for (size_t b = 0; b < block->count; b++) {
        for (size_t j = 0; j < vectors; j++) {
            vec_t sum = recurrence->of_sum[b] * sums[b * vectors + j];
            for (size_t a = 0; a < b; a++)
                sum =
                    vec_fma(vec_all(recurrence->of_velocity[b][a]), history[a * vectors + j], sum);
            sums[b * vectors + j] = sum;
        }
        /* A loop of its own: the CPU overlaps more turns of a shorter one. */
        for (size_t j = 0; j < vectors; j++) {
            const vec_t y = vec_sigmoid(sums[b * vectors + j]);
            const vec_t target = one_hot(block->labels[b], slice->first + j * LANES);
            velocity[j] = vec_fma(y * (1.0 - y), y - target, recurrence->momentum * velocity[j]);
            history[b * vectors + j] = velocity[j];
            steps[b * vectors + j] = recurrence->to_step[b] * velocity[j];
        }
    }
    memset(steps + block->count * vectors, 0, (BLOCK - block->count) * vectors * sizeof(vec_t));
}

KERNEL double count_by_fma(size_t rounds, double one)
{
    /* Different starts, or the compiler would see that one chain does for all. */
    vec_t chains[SUMS];
    for (size_t c = 0; c < SUMS; c++)
        chains[c] = vec_all((double)c);
    for (size_t round = 0; round < rounds; round++) {
        UNROLLED
        for (size_t c = 0; c < SUMS; c++)
            chains[c] = vec_fma(chains[c], vec_all(one), vec_all(one));
    }

    vec_t counts = vec_all(0.0);
    UNROLLED
    for (size_t c = 0; c < SUMS; c++)
        counts += chains[c] - (double)c;
    return counts[0] * LANES;
}
