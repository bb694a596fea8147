/* isa.h: the kernels of one instruction set, and the choice among them at run time. */
#pragma once

#include "perceptron/tuned/slice.h"

/* A way to lay out V, and to pass over it. */
struct kernel {
    size_t (*size)(const slice_t *slice); /* of V, in doubles */
    void (*copy)(const slice_t *slice, direction_t direction);
    /*
     * V += steps^T P for the block before, if it has steps; then sums = V P^T for this block,
     * unless it is empty. It keeps the block's values for the next pass.
     */
    void (*pass)(slice_t *slice);
};

struct isa {
    const char *name;
    size_t lanes;      /* doubles in a vector */
    size_t pixel_step; /* the kernels read so many pixels at once; rows are padded to it */
    bool (*is_supported)(void);

    /* Add the dot products of the block's samples, over `length` pixels from `first`, to gram. */
    void (*add_gram)(block_t *block, size_t first, size_t length);
    const kernel_t *dense;
    const kernel_t *sparse;
    /* From sums to steps and velocity, a sample at a time. */
    void (*learn)(const slice_t *slice, const recurrence_t *recurrence);

    /* Add one^2 in independent chains of multiply-adds; the total is how many were done. */
    double (*count_by_fma)(size_t rounds, double one);
};

extern const isa_t isa_avx512, isa_avx2, isa_portable;

/* AVX-512 uses this too, on a CPU without VNNI. */
void avx2_add_gram(block_t *block, size_t first, size_t length);

/* Those that this CPU can run, best first, then NULL. */
const isa_t *isa_at(size_t index);

/* NULL if this CPU cannot run it. A NULL name finds the best. */
const isa_t *isa_find(const char *name);

/* The set's kernel that suits pixels (count, inputs), judged by a few blocks spread over them. */
method_t method_choose(const isa_t *isa, const tuned_model_t *model, const uint8_t *pixels,
                       size_t count);
