/* tuned.h: the same per-sample SGD as the textbook trainer, as fast as this CPU allows. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t inputs;    /* m */
    size_t outputs;   /* n */
    double *weights;  /* (n, m), a neuron to a row, no padding; read, then updated */
    double *velocity; /* (n); read, then updated */
    double rate;
    double momentum;
    double decay;
    unsigned threads; /* at most so many; any number gives the same bits */
    const char *isa;  /* a name from tuned_isa_name, or NULL for the best that this CPU has */
} tuned_model_t;

/* The instruction sets that this CPU can run, best first ("avx512", "avx2", "portable"),
 * then NULL. */
const char *tuned_isa_name(size_t index);

/*
 * Train for `epochs` passes over pixels (count, m) and labels (count). `progress` may be NULL;
 * it is called now and then, on the calling thread, with the samples done over all epochs.
 * False, with the model unchanged, if memory runs out or `isa` is not available.
 */
bool tuned_train(const tuned_model_t *model, const uint8_t *pixels, const uint16_t *labels,
                 size_t count, size_t epochs, void (*progress)(size_t done, void *context),
                 void *context);

/*
 * Count the samples whose label has the largest W x (the first, in a tie), on the calling thread.
 * False as above.
 */
bool tuned_test(const tuned_model_t *model, const uint8_t *pixels, const uint16_t *labels,
                size_t count, size_t *correct);

/* How many of the model's threads pay off in training on so many samples, over all epochs. */
size_t tuned_thread_count(const tuned_model_t *model, size_t samples);

/*
 * Double-precision multiply-adds on registers, at two operations each, in GFLOP/s: the best of
 * many short bursts that together take about `seconds` of this thread's CPU time. `isa` is a name
 * from tuned_isa_name, or NULL for the best. NAN if this CPU lacks it.
 */
double peak_fma_gflops(const char *isa, double seconds);

/*
 * Like pthread_create, but on another of the allowed CPUs, and free to move afterwards. Left to
 * itself, Linux may queue it behind its maker, and let the two share a core for milliseconds.
 */
bool thread_start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument);
