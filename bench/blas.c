#include <cblas.h>

#include "bench/bench.h"
#include "perceptron/tuned/aligned.h"

/* The peer gets what the tuned kernel has: vector code for the pixels, and aligned arrays. */
#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
convert_pixels(double *restrict values, const uint8_t *restrict pixels, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = pixels[i];
}

static double *aligned_doubles(size_t count)
{
    double *const memory = aligned_array(count, sizeof *memory);
    if (!memory)
        g_error("not enough memory for %zu doubles", count);
    return memory;
}

void blas_train(const fc_layer_t *layer, const samples_t *samples)
{
    const int m = layer->inputs;
    const int n = layer->outputs;
    const size_t size = (size_t)m * (size_t)n;
    double *const weights = aligned_doubles(size);
    double *const x = aligned_doubles((size_t)m);
    double *const sums = aligned_doubles((size_t)n);
    double *const velocity = layer->velocity.data;
    memcpy(weights, layer->weights.data, size * sizeof *weights);
    memset(sums, 0, (size_t)n * sizeof *sums);

    double scale = 1.0;
    for (size_t sample = 0; sample < samples->count; sample++) {
        convert_pixels(x, samples->pixels + sample * (size_t)m, (size_t)m);
        cblas_dgemv(CblasRowMajor, CblasNoTrans, n, m, scale / 255, weights, m, x, 1, 0.0, sums, 1);
        for (int j = 0; j < n; j++) {
            const double y = 1.0 / (1.0 + exp(-sums[j]));
            const double target = j == samples->labels[sample] ? 1.0 : 0.0;
            velocity[j] = y * (1.0 - y) * (y - target) + FC_MOMENTUM * velocity[j];
        }
        scale *= 1.0 - layer->rate * FC_DECAY;
        cblas_dger(CblasRowMajor, n, m, -layer->rate / (255 * scale), velocity, 1, x, 1, weights,
                   m);
    }

    for (size_t i = 0; i < size; i++)
        layer->weights.data[i] = scale * weights[i];
    free(weights);
    free(x);
    free(sums);
}
