/* sweep.h: trains at each clock speed in turn, and leaves the machine as it found it. */
#pragma once

#include "analysis/measure/study.h"
#include "analysis/sweep/cpufreq.h"

extern const study_t study_sweep;

/* What a stand-in tree cannot affect, so tests supply it from known laws. */
typedef struct {
    /* How many passes take about `seconds` at the present clock. */
    bool (*calibrate)(void *context, double seconds, size_t *passes, GError **error);
    /* The seconds that the passes took. It calls rapl_tick(meter) meanwhile. */
    bool (*train)(void *context, size_t passes, rapl_t *meter, double *seconds, GError **error);
    double (*clock_hz)(void *context);
    void *context;
} sweep_load_t;

/* What the study `sweep` is asked. */
typedef struct {
    sysfs_t sysfs;            /* locked by the caller, with no settings left saved */
    const sweep_load_t *load; /* NULL: the trainer */
} sweep_request_t;

/* Whether there is something to measure, and permission to. Changes nothing. */
bool sweep_check(const sysfs_t *sysfs, GError **error);

/*
 * Measure as [sweep] says. The caller holds cpufreq_store_lock, and owns the result:
 * {driver, zones, cpufreq_problem, rapl_problem, is_simulated, passes, runs: [{mhz, achieved_mhz,
 * train_s, package_j, dram_j, metered_s, idle_j, idle_s, was_overridden}]}.
 *
 * The settings are restored on every path. Should that fail, they stay saved and the
 * measurements are still returned: call sweep_restore afterwards for the error.
 */
json_t *sweep_measure(collector_t *collector, const sysfs_t *sysfs, const sweep_load_t *load,
                      GError **error);

/* Put back the saved settings, if there are any, and forget them. `doubts`: see cpufreq_restore. */
bool sweep_restore(const sysfs_t *sysfs, GPtrArray *doubts, GError **error);
