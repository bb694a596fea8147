/*
 * statistics.h: a subject's reading in each round; the figures, with 95% intervals, and the verdict
 * that come from it; shares; and straight-line fits. NAN when undefined.
 */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/core/results.h"

typedef struct {
    double value;
    double low;
    double high;
} estimate_t;

/* A median over rounds. Its interval is of 95% from six rounds on, and their range before that. */
typedef struct {
    double value;
    double low;
    double high;
    size_t rounds;
} figure_t;

typedef struct {
    const double *values; /* the study owns them */
    size_t count;
} series_t;

/* Round by round. A sum may start from `(series_t){0}`. */
series_t series_sum(const raw_t *raw, series_t one, series_t other);
series_t series_product(const raw_t *raw, series_t one, series_t other);
series_t series_times(const raw_t *raw, series_t series, double factor);

double series_least(series_t series);

/* With the order statistics that hold it with 95% confidence, whatever the distribution. */
figure_t series_median(series_t series);
estimate_t stats_median(const double *values, size_t count);

/* The median of the rounds' ratios, so that a value and its interval come from the same pairs. */
figure_t series_ratio(series_t over, series_t under);

/*
 * The same two for rounds that may have stopped early (timing_t's `tight`), and for verdicts: the
 * interval holds after every round at once, so that one may look after each and stop at will. It
 * is wider, and there is none below ROUNDS_FOR_VERDICT.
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

/* The share hits / trials, with Wilson's interval. */
estimate_t stats_share(double hits, double trials);

double stats_geometric_mean(const double *values, size_t count);

typedef struct {
    double slope;
    double intercept;
    double r_squared;
} line_t;

/* Least squares of y = slope x + intercept. */
line_t stats_fit_line(const double *x, const double *y, size_t count);

/* Student's t for a two-sided 95% interval; NAN with no degree of freedom. */
double stats_t_95(size_t degrees);

/* The slope of a line fitted to `count` points, with the interval that their scatter gives. */
estimate_t stats_slope(line_t line, size_t count);
