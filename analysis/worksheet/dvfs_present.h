/* dvfs_present.h: W10 from any points, whether measured, modelled or imported. */
#pragma once

#include "analysis/report/report.h"
#include "analysis/worksheet/dvfs_point.h"

typedef struct {
    const dvfs_point_t *points; /* in any order; any values at all are safe */
    size_t count;
    source_t source;
    const char *dataset;  /* plain text; may be NULL */
    const char *method;   /* the section's first paragraph, in Markdown; may be NULL */
    double tolerance_pct; /* how far the achieved clock may be from its target; 0: 5% */
} dvfs_sweep_t;

/*
 * Add the W10 section: the `dvfs` and `dvfs_fit` tables, the answers, and each of the three
 * graphs that has values. The caller appends the reason and remedy for what is unknown.
 */
section_t *dvfs_present(report_t *report, const dvfs_sweep_t *sweep);
