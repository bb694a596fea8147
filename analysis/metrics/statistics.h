/* statistics.h: estimates with 95% intervals, and straight-line fits. NAN when undefined. */
#pragma once

#include <stddef.h>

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

/*
 * The median, with the order statistics that hold it with 95% confidence whatever the
 * distribution. Fewer than six values cannot reach 95%: the interval is then their range.
 */
estimate_t stats_median(const double *values, size_t count);

/*
 * The median, with an interval that holds it with 95% confidence after every value at once, so that
 * one may look after each and stop at will. It is wider, and unknown below eight values.
 */
estimate_t stats_median_anytime(const double *values, size_t count);

/* The median of numerators[i] / denominators[i], for runs made in pairs. */
estimate_t stats_paired_ratio(const double *numerators, const double *denominators, size_t count);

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
