/* growth.h: which law a time follows, over sizes or over threads, and how sure that is. */
#pragma once

#include "analysis/metrics/statistics.h"

/* The f of time = start-up + c f(n). */
typedef enum {
    LAW_CONSTANT,
    LAW_LOG,
    LAW_ROOT,
    LAW_LINEAR,
    LAW_N_LOG_N,
    LAW_N_ROOT_N,
    LAW_SQUARE,
    LAW_CUBE,
    LAW_FOURTH,
    LAW_EXPONENTIAL, /* c^n, with c fitted */
    LAW_COUNT,
    LAW_POWER = LAW_COUNT, /* n^k, with k fitted: the yardstick for the named laws */
} law_t;

/* "n log n", "n^2". */
extern const char *const law_names[LAW_COUNT];

enum { GROWTH_LEAST_POINTS = 3 };

typedef struct {
    law_t law;
    double parameter; /* the k of n^k, or the c of c^n */
    double start_s;   /* never negative */
    double factor;
    double misfit; /* the sum of squared residuals, in standard errors */
} curve_t;

typedef struct {
    curve_t best;            /* of the named laws; or n^k, if that rules them all out */
    bool allowed[LAW_COUNT]; /* those that the data do not rule out */
    estimate_t exponent;     /* k; NAN for an end that the data leave open */
    double worst_miss;       /* the farthest point from `best`, as a share of its time */
    bool is_poor;            /* the points lie much farther from `best` than their errors explain */
} growth_t;

double curve_time_s(curve_t curve, double size);

typedef struct {
    double value;       /* a size, or a number of threads */
    series_t elapsed_s; /* with no rounds, the point is passed over */
} scale_point_t;

/*
 * The law of the points' medians. With too few points, a size under 1 or a time that is not
 * positive, no law is allowed and all numbers are NAN.
 */
growth_t scale_fit_growth(const scale_point_t *timed, size_t count);

/* "n log n"; "n or n log n" where the data cannot tell; "none"; "unclear". The caller owns it. */
char *growth_law_text(const growth_t *growth);

/*
 * Amdahl's serial fraction, from the point with one thread and those with up to `free_cores`. It
 * is fitted in each round, and this is the median. NAN without two such points. It is above 1 if
 * threads slow the program down, and below 0 if they more than divide its time.
 */
figure_t scale_fit_serial(const scale_point_t *points, size_t count, double free_cores);
