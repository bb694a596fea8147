/* dvfs.h: time, power and energy against the clock f, in GHz. NAN when undefined. */
#pragma once

#include "analysis/metrics/formulas.h"
#include "common/common.h"

/* How far the points lie from a fit, relative to their values. */
typedef struct {
    double rms_pct;
    double largest_pct;
} residuals_t;

/* time = a / f + b: a is the work in 10^9 cycles, b the seconds that no clock shortens. */
typedef struct {
    double a;
    double b_s;
    residuals_t residuals;
} time_law_t;

/* power = P0 + k f^n. */
typedef struct {
    double p0_w;
    double k;
    double n;
    bool is_line; /* the points did not determine n, so it was fixed at 1 */
    residuals_t residuals;
} power_law_t;

/* Unweighted least squares. Each needs two different clocks; a free n needs five points. */
time_law_t dvfs_fit_time(const double *ghz, const double *time_s, size_t count);
power_law_t dvfs_fit_power(const double *ghz, const double *power_w, size_t count);

/* The law through one timing, of which `fixed_share` does not scale with the clock. */
time_law_t dvfs_time_law(double ghz, double time_s, double fixed_share);

double dvfs_time_s(time_law_t law, double ghz);
double dvfs_power_w(power_law_t law, double ghz);

/* The clock at which the law gives `time_s`. */
double dvfs_implied_ghz(time_law_t law, double time_s);

/* b / (a / f + b), within 0 to 1: Amdahl's untouched share when the clock is what speeds up. */
double dvfs_fixed_share(time_law_t law, double ghz);

/* What is known at one clock. NAN is unknown; so is 0, which an initialiser leaves. */
typedef struct {
    double mhz; /* asked for */
    double achieved_mhz;
    double time_s;
    double energy_j; /* of the package; either of these two follows from the other and the time */
    double power_w;
    double dram_j;
    double idle_w;
    double time_low_s; /* the spread of the repeats */
    double time_high_s;
    bool was_overridden; /* the limits did not read back as they were set */
} dvfs_point_t;

typedef enum {
    DVFS_OK,
    DVFS_MISSED,     /* the achieved clock was not the one asked for */
    DVFS_OVERRIDDEN, /* see was_overridden */
    DVFS_SUSPECT,    /* no achieved clock is known, but the time is that of another clock */
} dvfs_status_t;

typedef struct {
    dvfs_point_t point; /* with every unknown as NAN */
    double ghz;         /* asked for; where nothing was, achieved */
    dvfs_status_t status;
} dvfs_row_t;

typedef struct {
    GArray *rows; /* of dvfs_row_t, by rising clock; points with no clock at all are dropped */
    size_t flagged;

    /* From the DVFS_OK rows alone. A row is NULL if there is none to choose. */
    time_law_t time;
    power_law_t power;
    const dvfs_row_t *lowest; /* clock, of those with a time */
    const dvfs_row_t *highest;
    const dvfs_row_t *least_energy;
    const dvfs_row_t *least_energy_delay;
} dvfs_analysis_t;

/* Which points of a sweep count, the laws that fit them, and the best clocks. */
dvfs_analysis_t dvfs_analyse(arena_t *arena, const dvfs_point_t *points, size_t count,
                             double tolerance_pct);
