#include <cblas.h>

#include "analysis/probe/region.h"
#include "bench/bench.h"
#include "datasets/dataset.h"
#include "perceptron/cli/inspect.h"
#include "perceptron/tuned/aligned.h"
#include "perceptron/tuned/isa.h"

enum {
    SPIN_ROUNDS = 10000000, /* about as long as a trial */
    WARM_UP_SAMPLES = 16,
};

/* On Zen 3, vector code runs up to three times slower in its first 4 ms. */
static const double waking_s = 0.005;

/* ---- The peer: the same per-sample SGD on OpenBLAS's dgemv and dger ---- */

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

/* One epoch, with the decay in a scale factor. For short runs: that is never renormalised. */
static void blas_train(const fc_layer_t *layer, const samples_t *samples)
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

/* ---- A trial ---- */

static void train(const trial_t *trial, const fc_layer_t *layer, const samples_t *samples)
{
    if (g_str_equal(trial->trainer, "reference")) {
        train_run(layer, &(const train_plan_t){samples->pixels, samples->labels, samples->count,
                                               .epochs = 1});
    } else if (g_str_equal(trial->trainer, "blas")) {
        blas_train(layer, samples);
    } else {
        tuned_model_t model = tuned_view(layer);
        model.threads = (unsigned)trial->threads;
        model.isa = trial->trainer;
        if (!tuned_train(&model, samples->pixels, samples->labels, samples->count, 1, NULL, NULL))
            g_error("the tuned kernel cannot run as %s, or has too little memory", trial->trainer);
    }
}

/* Leaves the trained weights in `layer`, for the caller to release. */
static region_time_t run(const trial_t *trial, const dataset_t *dataset, size_t count,
                         fc_layer_t *layer)
{
    if (!fc_layer_init(layer, (int)dataset->inputs, (int)dataset->outputs, 0, TRIAL_RATE, 1))
        g_error("not enough memory for the layer");
    samples_t samples = dataset->train;
    samples.count = MIN(samples.count, count);
    region_time_t time;
    region_begin();
    train(trial, layer, &samples);
    region_end(&time);
    return time;
}

static double difference_from_reference(const dataset_t *dataset, const fc_layer_t *layer)
{
    fc_layer_t reference;
    run(&(const trial_t){.trainer = "reference"}, dataset, DATASET_ALL, &reference);
    const double difference =
        largest_difference(&layer->weights, &reference.weights, dataset->inputs * dataset->outputs);
    fc_layer_release(&reference);
    return difference;
}

static void *spin(void *unused)
{
    isa_find(NULL)->count_by_fma(SPIN_ROUNDS, 1.0);
    return unused;
}

/* What a second thread can give at this moment: nothing on a shared core or a busy machine. */
static double two_core_gain(void)
{
    const double start_s = region_now_s();
    spin(NULL);
    const double middle_s = region_now_s();
    pthread_t other;
    if (!thread_start_elsewhere(&other, spin, NULL))
        return NAN;
    spin(NULL);
    pthread_join(other, NULL);
    return 2.0 * (middle_s - start_s) / (region_now_s() - middle_s);
}

/* VmHWM starts anew at exec; getrusage would report the parent's size. */
static double peak_bytes(void)
{
    g_autofree char *status = text_read("/proc/self/status", MIB, NULL);
    const char *const line = status ? strstr(status, "VmHWM:") : NULL;
    return line ? 1024 * g_ascii_strtod(line + strlen("VmHWM:"), NULL) : NAN;
}

bool trial_run(const trial_t *trial, GError **error)
{
    g_autoptr(dataset_t) dataset = dataset_load_pack(trial->pack, (size_t)trial->steps, error);
    if (!dataset)
        return false;
    /* So that no trainer is charged for binding its library, or for waking the vector units. */
    fc_layer_t layer;
    run(trial, dataset, WARM_UP_SAMPLES, &layer);
    fc_layer_release(&layer);
    peak_fma_gflops(NULL, waking_s);

    const region_time_t time = run(trial, dataset, DATASET_ALL, &layer);
    json_t *const region =
        json_pack("{s:f, s:f, s:I, s:o}", "elapsed_s", time.elapsed_s, "cpu_s", time.cpu_s, "units",
                  (json_int_t)dataset->train.count, "peak_bytes", json_measure(peak_bytes()));
    if (trial->check)
        json_object_set_new(region, "difference",
                            json_measure(difference_from_reference(dataset, &layer)));
    else if (trial->threads > 1)
        json_object_set_new(region, "two_core_gain", json_measure(two_core_gain()));
    else if (isa_find(trial->trainer))
        json_object_set_new(region, "peak_gflops",
                            json_measure(peak_fma_gflops(trial->trainer, 0.003)));
    fc_layer_release(&layer);

    g_autoptr(json_t) output =
        json_pack("{s:o, s:s}", "region", region, "blas_core", openblas_get_corename());
    g_autofree char *text = json_print(output);
    fputs(text, stdout);
    return true;
}
