/* series.h: a subject's reading in each round; the figures and the verdict that come from it. */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/core/results.h"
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

/* one - other, with Newcombe's interval, from those of two independent estimates. */
estimate_t estimate_difference(estimate_t one, estimate_t other);

/* A value that comes with no rounds, such as an imported one. */
figure_t figure_alone(double value);

bool figure_has_interval(figure_t figure);

/* With unknown ends in place of a mere range, for a column that says "95%". */
figure_t figure_without_range(figure_t figure);

/* Half of a positive figure's interval as a share of it, on a log scale; NAN without one. */
double figure_spread(figure_t figure);

/* Whether a 95% interval lies wholly on that side: the test for stating anything as so. */
bool figure_is_above(figure_t figure, double limit);
bool figure_is_below(figure_t figure, double limit);

/* A speedup in CPU time is the one from the instruction count times the one from CPI. */
typedef struct {
    double ic;
    figure_t cpi; /* with an interval where it comes from the rounds */
} speedup_split_t;

/*
 * From the cycles, if both are from counters or `cpu_speedup` is unknown. Otherwise CPI is what the
 * instructions leave of that: two runs of one round met the same clock. Instructions that were
 * counted in different ways give no split.
 */
speedup_split_t speedup_split(const counts_t *before, const counts_t *after, figure_t cpu_speedup);

/* The one word on an entry of a race or a comparison. */
typedef enum {
    SPEED_BASELINE,
    SPEED_FASTER,
    SPEED_SLOWER,
    SPEED_UNCLEAR, /* the interval holds 1, or there is none */
    SPEED_WRONG,
    SPEED_FAILED,
    SPEED_VERDICTS,
} speed_verdict_t;

/* As in the tables: "baseline", "faster". */
extern const char *const speed_verdict_names[SPEED_VERDICTS];

typedef struct {
    bool has_failed;
    bool is_wrong;
    bool is_baseline;
    figure_t speedup; /* the baseline's time over the entry's, from series_speedup */
} speed_evidence_t;

/* The first of the evidence's members that applies decides. */
speed_verdict_t speed_verdict(speed_evidence_t evidence);

/* False for wrong and failed, which get no time and no speedup. */
bool speed_verdict_is_timed(speed_verdict_t verdict);
