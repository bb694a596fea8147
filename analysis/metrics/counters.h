/* counters.h: what the events of hardware counters mean, as PAPI and perf report them. */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/core/results.h"
#include "analysis/formats/perf/perf.h"

/* PAPI counts inside a companion program, which prints its rounds (see companions/harness.h). */

/* The object, provided that it is whole. The caller owns it. */
json_t *rounds_parse(const char *text, GError **error);

/* The median of an event's counts; NAN if any round did not count it. */
double rounds_event(const json_t *output, const char *event);

/* Why an event was not counted; "" if it was, or was not asked for. */
const char *rounds_problem(const json_t *output, const char *event);

/* perf's own files, and what they mean: {family, runs, quantities: {name: [{event, weight}]}}. */
#define PERF_PLAN_FILE "%s.perf.json"
#define PERF_RUN_FILE "%s.perf-%zu.csv"

/* Its count if it had a counter all the time, on whichever core type it ran; else NAN. */
double perf_whole_count(const perf_stat_t *stat, const char *event);

/* A subject's counts, and its events' family, which the study owns. Errors go to raw_error. */
counts_t perf_load(const raw_t *raw, const char *name, const char **family);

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
