/*
 * The three phases as a student might optimise them: plain C, the same work and the same data
 * layout. Rows are walked in order through `restrict` pointers, which lets the compiler keep
 * values in registers and use vectors.
 */
#include "perceptron/fc_layer.h"

#include <math.h>
#include <string.h>

enum {
    PARTIAL_SUMS = 8,
    ROWS_AT_ONCE = 4,
};

static double *row_of(const fc_layer_t *layer, int neuron)
{
    return tensor_at(&layer->weights, 0, neuron, 0, 0);
}

/* Several partial sums, so that an addition need not wait for the one before it. */
static double dot(const double *restrict a, const double *restrict b, size_t count)
{
    double partial[PARTIAL_SUMS] = {0};
    size_t i = 0;
    for (; i + PARTIAL_SUMS <= count; i += PARTIAL_SUMS) {
        for (size_t k = 0; k < PARTIAL_SUMS; k++)
            partial[k] += a[i + k] * b[i + k];
    }
    double sum = 0.0;
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (size_t k = 0; k < PARTIAL_SUMS; k++)
        sum += partial[k];
    return sum;
}

/* Neurons outside: the weights are read in the order that they are stored. */
void fc_activate_optimised(const fc_layer_t *layer)
{
    for (int n = 0; n < layer->outputs; n++) {
        layer->sums.data[n] = dot(row_of(layer, n), layer->in.data, (size_t)layer->inputs);
        layer->out.data[n] = 1.0 / (1.0 + exp(-layer->sums.data[n]));
    }
}

/* Four neurons a pass: a quarter of the loads and stores of the input gradient. */
void fc_calc_grads_optimised(const fc_layer_t *layer)
{
    double *restrict const g = layer->grads.data;
    for (int n = 0; n < layer->outputs; n++) {
        const double y = layer->out.data[n];
        g[n] = y * (1.0 - y) * (y - layer->target.data[n]);
    }

    double *restrict const sum = layer->grads_in.data;
    memset(sum, 0, (size_t)layer->inputs * sizeof *sum);
    int n = 0;
    for (; n + ROWS_AT_ONCE <= layer->outputs; n += ROWS_AT_ONCE) {
        const double *const w[] = {row_of(layer, n), row_of(layer, n + 1), row_of(layer, n + 2),
                                   row_of(layer, n + 3)};
        const double k[] = {g[n], g[n + 1], g[n + 2], g[n + 3]};
        for (int i = 0; i < layer->inputs; i++)
            sum[i] += (k[0] * w[0][i] + k[1] * w[1][i]) + (k[2] * w[2][i] + k[3] * w[3][i]);
    }
    for (; n < layer->outputs; n++) {
        const double *const w = row_of(layer, n);
        const double k = g[n];
        for (int i = 0; i < layer->inputs; i++)
            sum[i] += k * w[i];
    }
}

/* W = (1 - rate decay) W - (rate v) x: both factors are worked out before the inner loop. */
void fc_fix_weights_optimised(const fc_layer_t *layer)
{
    const double *restrict const x = layer->in.data;
    const double keep = 1.0 - layer->rate * FC_DECAY;
    for (int n = 0; n < layer->outputs; n++) {
        layer->velocity.data[n] = layer->grads.data[n] + FC_MOMENTUM * layer->velocity.data[n];
        const double step = layer->rate * layer->velocity.data[n];
        double *restrict const w = row_of(layer, n);
#pragma GCC unroll 4
        for (int i = 0; i < layer->inputs; i++)
            w[i] = keep * w[i] - step * x[i];
    }
}
