/*
 * intensity.h: S5, operational intensity and the roofline.
 *
 * Volumes are always simulated, even where there are counters: a memory controller's count
 * includes every other process. Its notes are {peak_isa, shrink, simulated_elements, dataset}.
 */
#pragma once

#include "analysis/metrics/roofline.h"
#include "analysis/studies/companion.h"

#define INTENSITY_NAME "%s-%zu" /* a loop and its repeats */
extern const char *const intensity_loops[STREAM_LOOP_COUNT];

enum {
    TRAINER_KERNEL_COUNT = 2,
    BANDWIDTH_LOOP_COUNT = 2,
};
extern const char *const intensity_trainers[TRAINER_KERNEL_COUNT];

typedef struct {
    const char *name;
    double bytes_per_element;
} bandwidth_loop_t;
extern const bandwidth_loop_t intensity_bandwidth_loops[BANDWIDTH_LOOP_COUNT];

bool intensity_render(const raw_t *raw, report_t *report, GError **error);

/* A run's bytes to and from memory, by the model in [callgrind]. */
double intensity_volume_bytes(const raw_t *raw, const counts_t *counts);

/* Adds the roofline's table, graph and answer, from the `intensity` table and raw/. */
bool intensity_roofline(section_t *section, const raw_t *raw, const table_t *kernels,
                        GError **error);
