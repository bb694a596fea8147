/* perf_rates.h: IPC, the instruction mix and miss rates, from whichever events a file has. */
#pragma once

#include "analysis/formats/perf/perf.h"

typedef struct {
    const char *name;    /* "ipc", "branch_pct" */
    const char *meaning; /* "instructions per cycle" */
    char scope[264];     /* core type, modifiers and cgroup: "cpu_core:u", or "" */
    double value;
    double running_pct; /* of the worst covered event that it rests on; NAN if unknown */
} perf_rate_t;

/*
 * An array of perf_rate_t. Events are combined only if they have the same core type, modifiers
 * and cgroup, and cover the same intervals and CPUs. The caller owns it.
 */
GArray *perf_rates(const perf_stat_t *stat);
