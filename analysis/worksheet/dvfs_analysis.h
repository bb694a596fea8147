/* dvfs_analysis.h: which points of a sweep count, the laws that fit them, and the best clocks. */
#pragma once

#include <glib.h>

#include "analysis/metrics/dvfs.h"
#include "analysis/worksheet/dvfs_point.h"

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
    dvfs_row_t *rows; /* by rising clock; points with no clock at all are dropped */
    size_t count;
    size_t flagged;

    /* From the DVFS_OK rows alone. A row is NULL if there is none to choose. */
    time_law_t time;
    power_law_t power;
    const dvfs_row_t *lowest; /* clock, of those with a time */
    const dvfs_row_t *highest;
    const dvfs_row_t *least_energy;
    const dvfs_row_t *least_energy_delay;
} dvfs_analysis_t;

dvfs_analysis_t dvfs_analyse(const dvfs_point_t *points, size_t count, double tolerance_pct);
void dvfs_analysis_clear(dvfs_analysis_t *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dvfs_analysis_t, dvfs_analysis_clear)
