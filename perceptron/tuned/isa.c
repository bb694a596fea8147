#include "perceptron/tuned/isa.h"

#include <math.h>
#include <time.h>

#include "perceptron/tuned/aligned.h"

enum {
    PROBED_BLOCKS = 4,
    /*
     * With more pixels live than this, listing them costs more than skipping the others saves. The
     * two kernels were timed to tie at 82% with 10 neurons, and above 95% with 62.
     */
    MAX_LIVE_PCT_FEW_NEURONS = 80,
    MAX_LIVE_PCT_MANY_NEURONS = 90,
    MANY_NEURONS = 32,
};

static const isa_t *const isas[] = {
#ifdef __x86_64__
    &isa_avx512,
    &isa_avx2,
#endif
    &isa_portable,
};

const isa_t *isa_at(size_t index)
{
    for (size_t i = 0; i < sizeof isas / sizeof isas[0]; i++) {
        if (isas[i]->is_supported() && index-- == 0)
            return isas[i];
    }
    return NULL;
}

const isa_t *isa_find(const char *name)
{
    for (size_t i = 0; isa_at(i); i++) {
        if (!name || strcmp(isa_at(i)->name, name) == 0)
            return isa_at(i);
    }
    return NULL;
}

static size_t count_live(const uint8_t *pixels, size_t inputs)
{
    size_t live = 0;
    for (size_t i = 0; i < inputs; i++) {
        uint8_t any = 0;
        for (size_t b = 0; b < BLOCK; b++)
            any |= pixels[b * inputs + i];
        live += any != 0;
    }
    return live;
}

method_t method_choose(const isa_t *isa, const tuned_model_t *model, const uint8_t *pixels,
                       size_t count)
{
    const size_t inputs = model->inputs;
    const size_t max_live_pct =
        model->outputs < MANY_NEURONS ? MAX_LIVE_PCT_FEW_NEURONS : MAX_LIVE_PCT_MANY_NEURONS;
    const size_t blocks = count / BLOCK;
    const size_t probes = smaller(blocks, PROBED_BLOCKS);
    size_t live = 0;
    for (size_t probe = 0; probe < probes; probe++)
        live += count_live(pixels + probe * blocks / probes * BLOCK * inputs, inputs);
    return (method_t){isa, 100 * live < max_live_pct * probes * inputs ? isa->sparse : isa->dense};
}

enum { BURST_ROUNDS = 200000 }; /* about half a millisecond: most bursts escape interruption */

static double thread_cpu_s(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double peak_fma_gflops(const char *isa, double seconds)
{
    const isa_t *const found = isa_find(isa);
    if (!found)
        return NAN;

    double best = NAN;
    double spent_s = 0.0;
    do {
        const double start_s = thread_cpu_s();
        const double multiply_adds = found->count_by_fma(BURST_ROUNDS, 1.0);
        const double burst_s = thread_cpu_s() - start_s;
        if (burst_s > 0.0)
            best = fmax(best, 2e-9 * multiply_adds / burst_s);
        spent_s += burst_s;
    } while (spent_s < seconds);
    return best;
}
