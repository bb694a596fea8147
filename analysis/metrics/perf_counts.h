/*
 * perf_counts.h: what perf's events mean. For a subject's own files, PERF_PLAN_FILE says that:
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

typedef struct {
    const char *name;    /* "ipc", "branch_pct" */
    const char *meaning; /* "instructions per cycle" */
    const char *scope;   /* core type, modifiers and cgroup: "cpu_core:u", or "" */
    double value;
    double running_pct; /* of the worst covered event that it rests on; NAN if unknown */
} perf_rate_t;

/*
 * IPC, the instruction mix and miss rates, from whichever events there are: an array of
 * perf_rate_t. Events are combined only if they have the same core type, modifiers and cgroup, and
 * cover the same intervals and CPUs. The arena owns it.
 */
GArray *perf_rates(arena_t *arena, const perf_stat_t *stat);
