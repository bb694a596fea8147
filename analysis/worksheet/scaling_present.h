/* scaling_present.h: W9's table, scatter plot and answer, from times a call. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/metrics/series.h"
#include "analysis/report/report.h"

typedef struct {
    const char *function;
    const char *dataset;
    double inputs;
    double outputs;
    double calls; /* in one pass; they weigh the functions when the hottest is chosen */
    double time_per_call_s;
    figure_t relative_time; /* to mnist's, from paired runs, where there are any */
} scaling_point_t;

typedef struct {
    section_t *section;   /* for evidence to follow the answer */
    const char *hottest;  /* NULL if no point has a time */
    const table_t *table; /* `scaling`; its column `outlier` is "slow", "fast" or empty */
} scaling_shown_t;

/* Times are taken relative to the same function's on mnist. NAN is unknown. */
scaling_shown_t scaling_present(report_t *report, const scaling_point_t *points, size_t count,
                                const config_t *config, source_t source);
