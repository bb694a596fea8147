#include "analysis/measure/tools/clock.h"

#include <glib.h>
#include <math.h>
#include <sched.h>

#include "analysis/metrics/statistics.h"
#include "analysis/probe/region.h"

/* A slice is far shorter than a scheduler's turn, so the median one was never interrupted. */
enum {
    CYCLES_PER_TURN = 128,
    TURNS_PER_SLICE = 4096,
    FEWEST_SLICES = 9,
};

/* Each adds two registers: recent Intel cores fold a chain of `add $1` into no cycles at all. */
#if defined(__x86_64__)
#define TWO_CYCLES "add %1, %0\n add %0, %1\n"
#elif defined(__aarch64__)
#define TWO_CYCLES "add %0, %0, %1\n add %1, %1, %0\n"
#endif

#ifdef TWO_CYCLES
static double slice_hz(void)
{
    register guint64 a = 1;
    register guint64 b = 1;
    const double start_s = region_now_s();
    for (int turn = 0; turn < TURNS_PER_SLICE; turn++)
        __asm__ volatile(".rept %c2\n" TWO_CYCLES ".endr"
                         : "+r"(a), "+r"(b)
                         : "i"(CYCLES_PER_TURN / 2)
                         : "cc");
    return (double)CYCLES_PER_TURN * TURNS_PER_SLICE / (region_now_s() - start_s);
}
#else
static double slice_hz(void)
{
    return NAN;
}
#endif

typedef struct {
    unsigned cpu;
    double seconds;
    double hz;
} measurement_t;

static void *measure(void *data)
{
    measurement_t *const measurement = data;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(measurement->cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only) != 0 || isnan(slice_hz()))
        return NULL;

    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
    const double end_s = region_now_s() + measurement->seconds;
    while (rates->len < FEWEST_SLICES || region_now_s() < end_s) {
        const double hz = slice_hz();
        g_array_append_val(rates, hz);
    }
    measurement->hz = stats_median(&g_array_index(rates, double, 0), rates->len).value;
    return NULL;
}

double clock_measure_hz(unsigned cpu, double seconds)
{
    measurement_t measurement = {.cpu = cpu, .seconds = seconds, .hz = NAN};
    GThread *const thread = g_thread_try_new("clock", measure, &measurement, NULL);
    if (thread)
        g_thread_join(thread);
    return isfinite(measurement.hz) ? measurement.hz : NAN;
}
