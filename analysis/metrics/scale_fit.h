/* scale_fit.h: a command's rounds at several sizes or thread counts, as a law. */
#pragma once

#include "analysis/metrics/growth.h"
#include "analysis/metrics/series.h"

typedef struct {
    double value;       /* a size, or a number of threads */
    series_t elapsed_s; /* with no rounds, the point is passed over */
} scale_point_t;

/* The law of the points' medians. */
growth_t scale_fit_growth(const scale_point_t *points, size_t count);

/* "n log n"; "n or n log n" where the data cannot tell; "none"; "unclear". The caller owns it. */
char *growth_law_text(const growth_t *growth);

/*
 * Amdahl's serial fraction, from the point with one thread and those with up to `free_cores`. It
 * is fitted in each round, and this is the median. NAN without two such points. It is above 1 if
 * threads slow the program down, and below 0 if they more than divide its time.
 */
figure_t scale_fit_serial(const scale_point_t *points, size_t count, double free_cores);
