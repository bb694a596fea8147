/* formulas.h: the studies' arithmetic, for reports and for grading. NAN outside a domain. */
#pragma once

/* part / whole; NAN unless the whole is positive. */
double ratio(double part, double whole);
double percent(double part, double whole);

/* How many times less `after` is than `before`: time, instruction count or CPI. */
double speedup(double before, double after);

/* 100 (value - reference) / reference. */
double error_pct(double value, double reference);

/* W5. The weights alone, as doubles: 8 m n; and that times the inputs trained on. */
double model_bytes(double inputs, double outputs);
double processed_bytes(double model_size_bytes, double training_inputs);

/* W6. time = IC x CPI x cycle time = cycles x cycle time. */
double equation_cpi(double cycles, double instructions);
double equation_time_s(double cycles, double cycle_time_s);
double equation_speedup(double ic_speedup, double cpi_speedup);

/* The smaller of the two over the larger, as a percentage. */
double accuracy_pct(double projected_speedup, double actual_speedup);

/* W9. The O(mn) estimate of one shape's time, relative to another's. */
double relative_mn(double inputs, double outputs, double base_inputs, double base_outputs);

/* Amdahl's law: 1 / (1 - x + x / s), when `fraction` x of the time runs `factor` s times faster. */
double amdahl_speedup(double fraction, double factor);

/* 1 / (1 - x): the most that optimising that part alone could give. Infinite at x = 1. */
double amdahl_bound(double fraction);

/*
 * (p / S - 1) / (p - 1): the share of the time that is serial, if `processors` p gave `speedup` S
 * (Karp and Flatt). Below 0 if the speedup is above p.
 */
double amdahl_serial_fraction(double speedup, double processors);

/* S5. Bytes between the last cache and memory: every miss reads a line, every write-back writes
 * one. */
double roofline_volume_bytes(double misses, double write_backs, double line_bytes);

/* min(peak, intensity x bandwidth), in FLOPs a second, for an intensity in FLOPs a byte. */
double roofline_bound(double intensity, double bytes_per_s, double peak_flops_per_s);

/* The intensity from which arithmetic, not memory, is the limit. */
double roofline_ridge(double bytes_per_s, double peak_flops_per_s);

/* Where the repeats of A[i] += B[i] * C[i] stand. */
typedef enum {
    STREAM_INNER,
    STREAM_OUTER,
    STREAM_HOISTED,
    STREAM_LOOP_COUNT,
} stream_loop_t;

/* On paper, for arrays far larger than the cache: a pass reads three doubles and writes one. */
double stream_flops(stream_loop_t loop, double elements, double repeats);
double stream_volume_bytes(stream_loop_t loop, double elements, double repeats);

/* S7, the heap. The weights, two vectors of m doubles and five of n: 8 (m n + 2 m + 5 n). */
double footprint_layer_bytes(double inputs, double outputs);

/* A byte a pixel and two for the label. */
double footprint_sample_bytes(double inputs, double samples);
