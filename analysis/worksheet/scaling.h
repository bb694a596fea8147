/* scaling.h: the parts of the scaling study. */
#pragma once

#include "analysis/measure/study.h"
#include "analysis/worksheet/scaling_present.h"

/* The names of its subjects; a workload as it is goes by its own. */
#define SCALING_PADDED "%s-padded"
#define SCALING_SHAPE "shape-%zu"

/* Of one phase, a value a round. */
series_t scaling_time_per_call_s(const measurement_t *measured, const char *phase);

/* The exponent of time against mn, m and n, over the sweep. */
bool scaling_fit_render(const raw_t *raw, const scaling_shown_t *shown, GError **error);

/* Times and miss rates with and without padded rows, and what they say of each outlier. */
bool scaling_evidence_render(const raw_t *raw, const measurement_t *const plain[WORKLOAD_COUNT],
                             const scaling_shown_t *shown, GError **error);
