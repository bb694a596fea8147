/*
 * Make these three phases faster, then race them: plab race THIS_FILE
 *
 * - Keep their names and their results, to within 1e-9. Sums may be reordered.
 *       fc_activate writes sums and out, fc_calc_grads writes grads and grads_in, and
 *       fc_fix_weights updates velocity and weights. Each leaves the other arrays as they are.
 * - Any shape must work, from 1 x 1 to 3072 inputs x 100 outputs, odd ones too.
 * - Each array is `layer->NAME.data`, and starts on a 64-byte boundary. The weight from input i to
 *       neuron n is `layer->weights.data[n * layer->inputs + i]`. Stay inside the arrays.
 * - Keep no results from one sample to the next: the arrays may change between them.
 * - Helpers, intrinsics and pragmas are welcome. The race runs on one core, at -O3 unless --flags
 *       says otherwise.
 */
#include "perceptron/fc_layer.h"

#include <math.h>

void fc_activate(const fc_layer_t *layer)
{
    for (int n = 0; n < layer->outputs; n++)
        *tensor_at(&layer->sums, n, 0, 0, 0) = 0.0;

    /* Inputs outside, neurons inside: each step jumps a whole row of the weights. */
    for (int i = 0; i < layer->inputs; i++) {
        for (int n = 0; n < layer->outputs; n++)
            *tensor_at(&layer->sums, n, 0, 0, 0) +=
                *tensor_at(&layer->in, i, 0, 0, 0) * *tensor_at(&layer->weights, i, n, 0, 0);
    }

    for (int n = 0; n < layer->outputs; n++)
        *tensor_at(&layer->out, n, 0, 0, 0) =
            1.0 / (1.0 + exp(-*tensor_at(&layer->sums, n, 0, 0, 0)));
}

void fc_calc_grads(const fc_layer_t *layer)
{
    for (int i = 0; i < layer->inputs; i++)
        *tensor_at(&layer->grads_in, i, 0, 0, 0) = 0.0;

    for (int n = 0; n < layer->outputs; n++) {
        const double y = *tensor_at(&layer->out, n, 0, 0, 0);
        *tensor_at(&layer->grads, n, 0, 0, 0) =
            y * (1.0 - y) * (y - *tensor_at(&layer->target, n, 0, 0, 0));
        for (int i = 0; i < layer->inputs; i++)
            *tensor_at(&layer->grads_in, i, 0, 0, 0) +=
                *tensor_at(&layer->grads, n, 0, 0, 0) * *tensor_at(&layer->weights, i, n, 0, 0);
    }
}

void fc_fix_weights(const fc_layer_t *layer)
{
    for (int n = 0; n < layer->outputs; n++) {
        double *const velocity = tensor_at(&layer->velocity, n, 0, 0, 0);
        *velocity = *tensor_at(&layer->grads, n, 0, 0, 0) + FC_MOMENTUM * *velocity;
        for (int i = 0; i < layer->inputs; i++) {
            double *const weight = tensor_at(&layer->weights, i, n, 0, 0);
            *weight -=
                layer->rate * (*velocity * *tensor_at(&layer->in, i, 0, 0, 0) + FC_DECAY * *weight);
        }
    }
}
