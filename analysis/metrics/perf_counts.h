/*
 * perf_counts.h: a subject's counts from perf's own files. PERF_PLAN_FILE says what those mean:
 *
 *     {family, runs, quantities: {name: [{event, weight}]}}
 */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/core/results.h"
#include "analysis/formats/perf/perf.h"

#define PERF_PLAN_FILE "%s.perf.json"
#define PERF_RUN_FILE "%s.perf-%zu.csv"

/* Its count if it had a counter all the time, on whichever core type it ran; else NAN. */
double perf_whole_count(const perf_stat_t *stat, const char *event);

/* Fills the counts, and gives the events' family, which the caller owns. */
char *perf_load(const raw_t *raw, const char *name, counts_t *counts, GError **error);
