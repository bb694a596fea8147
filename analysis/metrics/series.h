/* series.h: one reading of a subject, a value a round, and the figures that come from it. */
#pragma once

#include "analysis/core/raw.h"
#include "analysis/metrics/statistics.h"

typedef struct {
    const double *values; /* the study owns them */
    size_t count;
} series_t;

/* Round by round. A sum may start from `(series_t){0}`. */
series_t series_sum(const raw_t *raw, series_t one, series_t other);
series_t series_product(const raw_t *raw, series_t one, series_t other);
series_t series_times(const raw_t *raw, series_t series, double factor);

figure_t series_median(series_t series);
double series_least(series_t series);

/* The median of the rounds' ratios, so that a value and its interval come from the same pairs. */
figure_t series_ratio(series_t over, series_t under);

/*
 * The same two for rounds that may have stopped early (timing_t's `tight`), and for verdicts: the
 * interval holds however the rounds were stopped. There is none below ROUNDS_FOR_VERDICT.
 */
figure_t series_median_anytime(series_t series);
figure_t series_speedup(series_t baseline_s, series_t entry_s);

figure_t figure_times(figure_t figure, double factor);

/* A value that comes with no rounds, such as an imported one. */
figure_t figure_alone(double value);

bool figure_has_interval(figure_t figure);

/* Half of a positive figure's interval as a share of it, on a log scale; NAN without one. */
double figure_spread(figure_t figure);

/* Whether a 95% interval lies wholly on that side: the test for stating anything as so. */
bool figure_is_above(figure_t figure, double limit);
bool figure_is_below(figure_t figure, double limit);
