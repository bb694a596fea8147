#include "perceptron/tuned/slice.h"

#include <math.h>

#include "perceptron/tuned/aligned.h"
#include "perceptron/tuned/isa.h"

enum { GRAM_SPAN = 32768 }; /* so many products of two bytes cannot overflow 31 bits */

static const double pixel_unit = 1.0 / 255.0;

bool slice_init(slice_t *slice, const tuned_model_t *model, method_t method, size_t first,
                size_t count)
{
    const size_t lanes = method.isa->lanes;
    const size_t padded = round_up(count, lanes);
    const size_t stride = round_up(model->inputs, method.isa->pixel_step);
    *slice = (slice_t){
        .model = model,
        .method = method,
        .first = first,
        .count = count,
        .padded = padded,
        .scale = 1.0,
        .velocity = aligned_zeros(padded, sizeof(double)),
        .partial = aligned_zeros(padded, BLOCK * lanes * sizeof(double)),
        .sums = aligned_zeros(padded, BLOCK * sizeof(double)),
        .history = aligned_zeros(padded, BLOCK * sizeof(double)),
        .steps = aligned_zeros(padded, BLOCK * sizeof(double)),
        .values = aligned_array(stride + LIVE_PADDING, BLOCK * sizeof(double)),
        .transposed = aligned_zeros(stride + 1, BLOCK),
        .live = aligned_array(stride + LIVE_PADDING, sizeof(uint32_t)),
        .inked = aligned_array(stride, 1),
        .block = {.inputs = model->inputs,
                  .stride = stride,
                  .padded = aligned_zeros(stride, BLOCK)},
    };
    if (!slice->block.padded)
        return false;
    /* Left for its own thread to touch first, which shares out the page faults. */
    slice->weights = aligned_array(method.kernel->size(slice), sizeof(double));
    return slice->weights && slice->velocity && slice->partial && slice->sums && slice->history &&
           slice->steps && slice->values && slice->transposed && slice->inked && slice->live;
}

void slice_release(slice_t *slice)
{
    free(slice->weights);
    free(slice->velocity);
    free(slice->partial);
    free(slice->sums);
    free(slice->history);
    free(slice->steps);
    free(slice->values);
    free(slice->transposed);
    free(slice->inked);
    free(slice->live);
    free(slice->block.padded);
}

void slice_read_model(slice_t *slice)
{
    const kernel_t *const kernel = slice->method.kernel;
    memset(slice->weights, 0, kernel->size(slice) * sizeof(double));
    kernel->copy(slice, FROM_MODEL);
    memcpy(slice->velocity, slice->model->velocity + slice->first, slice->count * sizeof(double));
}

void slice_write_model(slice_t *slice)
{
    slice->block.count = 0;
    slice->method.kernel->pass(slice); /* the last block's steps */
    slice->method.kernel->copy(slice, TO_MODEL);
    memcpy(slice->model->velocity + slice->first, slice->velocity, slice->count * sizeof(double));
}

/* Take the first BLOCK of the `available` samples, or all if they are fewer. They stay borrowed. */
static void block_load(block_t *block, const uint8_t *pixels, const uint16_t *labels,
                       size_t available)
{
    block->count = smaller(available, BLOCK);
    block->labels = labels;
    block->next = pixels + block->count * block->inputs;
    const bool fits = block->count == BLOCK && block->inputs == block->stride;
    block->pixels = fits ? pixels : block->padded;
    if (fits)
        return;
    for (size_t b = 0; b < block->count; b++)
        memcpy(block->padded + b * block->stride, pixels + b * block->inputs, block->inputs);
    memset(block->padded + block->count * block->stride, 0, (BLOCK - block->count) * block->stride);
}

static void find_gram(const isa_t *isa, block_t *block)
{
    memset(block->gram, 0, sizeof block->gram);
    for (size_t first = 0; first < block->stride; first += GRAM_SPAN)
        isa->add_gram(block, first, smaller(GRAM_SPAN, block->stride - first));
}

/* Steps are divided by the scale, so it is folded into V long before it nears 0 or infinity. */
static void decay_weights(slice_t *slice, double kept)
{
    slice->scale *= kept;
    if (fabs(slice->scale) > 0x1p-64 && fabs(slice->scale) < 0x1p64)
        return;
    const size_t size = slice->method.kernel->size(slice);
    for (size_t i = 0; i < size; i++)
        slice->weights[i] *= slice->scale;
    slice->scale = 1.0;
}

void slice_train(slice_t *slice, const uint8_t *pixels, const uint16_t *labels, size_t available)
{
    const tuned_model_t *const model = slice->model;
    block_t *const block = &slice->block;
    block_load(block, pixels, labels, available);
    find_gram(slice->method.isa, block);
    slice->method.kernel->pass(slice);

    double kept[BLOCK + 1] = {1.0}; /* k^b */
    for (size_t b = 0; b < BLOCK; b++)
        kept[b + 1] = kept[b] * (1.0 - model->rate * model->decay);

    const double push = -model->rate * pixel_unit;
    recurrence_t recurrence = {.momentum = model->momentum};
    for (size_t b = 0; b < block->count; b++) {
        recurrence.of_sum[b] = kept[b] * slice->scale * pixel_unit;
        for (size_t a = 0; a < b; a++)
            recurrence.of_velocity[b][a] =
                kept[b - 1 - a] * push * pixel_unit * (double)block->gram[b][a];
    }
    decay_weights(slice, kept[block->count]);
    for (size_t b = 0; b < block->count; b++)
        recurrence.to_step[b] = kept[block->count - 1 - b] * (push / slice->scale);

    slice->method.isa->learn(slice, &recurrence);
    slice->has_steps = true;
}

size_t slice_test(slice_t *slice, const uint8_t *pixels, const uint16_t *labels, size_t available)
{
    block_load(&slice->block, pixels, labels, available);
    slice->method.kernel->pass(slice);

    size_t correct = 0;
    for (size_t b = 0; b < slice->block.count; b++) {
        const double *const sums = slice->sums + b * slice->padded;
        size_t best = 0;
        for (size_t n = 1; n < slice->count; n++) {
            if (sums[n] > sums[best])
                best = n;
        }
        correct += slice->first + best == labels[b];
    }
    return correct;
}
