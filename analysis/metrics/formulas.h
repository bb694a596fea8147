/* formulas.h: the studies' arithmetic, for reports and for grading. NAN outside a domain. */
#pragma once

#include <math.h>

/* part / whole; NAN unless the whole is positive. */
static inline double ratio(double part, double whole)
{
    return whole > 0.0 ? part / whole : NAN;
}

static inline double percent(double part, double whole)
{
    return 100.0 * ratio(part, whole);
}

/* How many times less `after` is than `before`: time, instruction count or CPI. */
static inline double speedup(double before, double after)
{
    return ratio(before, after);
}

/* 100 (value - reference) / reference. */
static inline double error_pct(double value, double reference)
{
    return percent(value - reference, reference);
}

/* W5. The weights alone, as doubles: 8 m n; and that times the inputs trained on. */
static inline double model_bytes(double inputs, double outputs)
{
    return sizeof(double) * inputs * outputs;
}

static inline double processed_bytes(double model_size_bytes, double training_inputs)
{
    return model_size_bytes * training_inputs;
}

/* W6. time = IC x CPI x cycle time = cycles x cycle time. */
static inline double equation_cpi(double cycles, double instructions)
{
    return ratio(cycles, instructions);
}

static inline double equation_time_s(double cycles, double cycle_time_s)
{
    return cycles * cycle_time_s;
}

static inline double equation_speedup(double ic_speedup, double cpi_speedup)
{
    return ic_speedup * cpi_speedup;
}

/* The smaller of the two over the larger, as a percentage. */
static inline double accuracy_pct(double projected_speedup, double actual_speedup)
{
    if (!(projected_speedup > 0.0 && actual_speedup > 0.0))
        return NAN;
    return percent(fmin(projected_speedup, actual_speedup),
                   fmax(projected_speedup, actual_speedup));
}

/* W9. The O(mn) estimate of one shape's time, relative to another's. */
static inline double relative_mn(double inputs, double outputs, double base_inputs,
                                 double base_outputs)
{
    return ratio(inputs * outputs, base_inputs * base_outputs);
}

/* W10. */
static inline double energy_j(double power_w, double time_s)
{
    return power_w * time_s;
}

static inline double mean_power_w(double joules, double time_s)
{
    return ratio(joules, time_s);
}

static inline double energy_delay_js(double joules, double time_s)
{
    return joules * time_s;
}

/* Amdahl's law: 1 / (1 - x + x / s), when `fraction` x of the time runs `factor` s times faster. */
static inline double amdahl_speedup(double fraction, double factor)
{
    if (!(fraction >= 0.0 && fraction <= 1.0 && factor > 0.0))
        return NAN;
    const double time_left = (1.0 - fraction) + fraction / factor;
    return time_left > 0.0 ? 1.0 / time_left : INFINITY;
}

/* 1 / (1 - x): the most that optimising that part alone could give. Infinite at x = 1. */
static inline double amdahl_bound(double fraction)
{
    return amdahl_speedup(fraction, INFINITY);
}

/*
 * (p / S - 1) / (p - 1): the share of the time that is serial, if `processors` p gave `speedup` S
 * (Karp and Flatt). Below 0 if the speedup is above p.
 */
static inline double amdahl_serial_fraction(double speedup, double processors)
{
    if (!(speedup > 0.0 && processors > 1.0))
        return NAN;
    return (processors / speedup - 1.0) / (processors - 1.0);
}

/* S5. Bytes between the last cache and memory: a miss reads a line, a write-back writes one. */
static inline double roofline_volume_bytes(double misses, double write_backs, double line_bytes)
{
    return (misses + write_backs) * line_bytes;
}

/* min(peak, intensity x bandwidth), in FLOPs a second, for an intensity in FLOPs a byte. */
static inline double roofline_bound(double intensity, double bytes_per_s, double peak_flops_per_s)
{
    const double fed = intensity * bytes_per_s;
    return fed >= 0.0 && peak_flops_per_s >= 0.0 ? fmin(fed, peak_flops_per_s) : NAN;
}

/* The intensity from which arithmetic, not memory, is the limit. */
static inline double roofline_ridge(double bytes_per_s, double peak_flops_per_s)
{
    return ratio(peak_flops_per_s, bytes_per_s);
}

/* Where the repeats of A[i] += B[i] * C[i] stand. */
typedef enum {
    STREAM_INNER,
    STREAM_OUTER,
    STREAM_HOISTED,
    STREAM_LOOP_COUNT,
} stream_loop_t;

/* On paper, for arrays far larger than the cache: a pass reads three doubles and writes one. */
static inline double stream_flops(stream_loop_t loop, double elements, double repeats)
{
    return elements * (loop == STREAM_HOISTED ? repeats + 1.0 : 2.0 * repeats);
}

static inline double stream_volume_bytes(stream_loop_t loop, double elements, double repeats)
{
    return 4.0 * sizeof(double) * elements * (loop == STREAM_OUTER ? repeats : 1.0);
}

/* S7, the heap. The weights, two vectors of m doubles and five of n: 8 (m n + 2 m + 5 n). */
static inline double footprint_layer_bytes(double inputs, double outputs)
{
    return model_bytes(inputs, outputs) + (double)sizeof(double) * (2.0 * inputs + 5.0 * outputs);
}

/* A byte a pixel and two for the label. */
static inline double footprint_sample_bytes(double inputs, double samples)
{
    return samples * (inputs + 2.0);
}
