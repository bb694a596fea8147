/* A worked answer: every loop walks along a row of the weights, through pointers that cannot alias. */
#include "perceptron/fc_layer.h"

#include <math.h>

/* The compiler builds each of these twice, and the program picks the wider where the CPU has it. */
#ifdef __x86_64__
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

enum {
    LANES = 8
};

/* Separate sums do not wait for each other, and the compiler may keep them in vectors. */
WIDE static double dot(const double *restrict a, const double *restrict b, int count)
{
    double sums[LANES] = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    }
    double sum = 0.0;
    for (; i < count; i++)
        sum += a[i] * b[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

/* to += factor x from */
WIDE static void add(double *restrict to, const double *restrict from, double factor, int count)
{
    for (int i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* to = keep x to + factor x from */
WIDE static void blend(double *restrict to, double keep, const double *restrict from, double factor,
                  int count)
{
    for (int i = 0; i < count; i++)
        to[i] = keep * to[i] + factor * from[i];
}

void fc_activate(const fc_layer_t *layer)
{
    for (int n = 0; n < layer->outputs; n++) {
        const double *const row = layer->weights.data + n * layer->inputs;
        layer->sums.data[n] = dot(row, layer->in.data, layer->inputs);
        layer->out.data[n] = 1.0 / (1.0 + exp(-layer->sums.data[n]));
    }
}

void fc_calc_grads(const fc_layer_t *layer)
{
    for (int i = 0; i < layer->inputs; i++)
        layer->grads_in.data[i] = 0.0;
    for (int n = 0; n < layer->outputs; n++) {
        const double y = layer->out.data[n];
        layer->grads.data[n] = y * (1.0 - y) * (y - layer->target.data[n]);
        add(layer->grads_in.data, layer->weights.data + n * layer->inputs,
              layer->grads.data[n], layer->inputs);
    }
}

void fc_fix_weights(const fc_layer_t *layer)
{
    for (int n = 0; n < layer->outputs; n++) {
        layer->velocity.data[n] = layer->grads.data[n] + FC_MOMENTUM * layer->velocity.data[n];
        blend(layer->weights.data + n * layer->inputs, 1.0 - layer->rate * FC_DECAY, layer->in.data,
              -layer->rate * layer->velocity.data[n], layer->inputs);
    }
}
