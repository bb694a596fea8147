/* overview.h: what `plab run` measures of one dataset. Nothing is kept on disk. */
#pragma once

#include "analysis/worksheet/profile_runs.h"

enum {
    OVERVIEW_KERNELS = 3
};

typedef struct {
    const char *dataset;
    const char *data_dir; /* may be NULL */
    const char *samples;  /* a count or "all": the cap on training and on testing */
    const char *sysfs;
} overview_request_t;

typedef struct {
    raw_t *raw;
    json_t *training;   /* `perceptron --json` of the tuned kernel, on the whole dataset */
    char *disagreement; /* between the kernels; NULL if they learn the same */
    json_t *textbook;   /* only after a disagreement: the same for the textbook code */
    GArray *profiles;   /* of gprof_run_t: O0-pg, then O3-pg */
    struct {
        const char *name; /* "-O0", "-O3", "tuned" */
        double sample_s;  /* medians over the rounds */
        double sample_j;  /* NAN without RAPL */
        figure_t speedup;
    } kernels[OVERVIEW_KERNELS];
    source_t energy_source; /* 0 without RAPL */
} overview_t;

/* Clear the overview whether or not this succeeds. Without gprof, `profiles` is empty. */
bool overview_measure(collector_t *collector, const overview_request_t *request,
                      overview_t *overview, GError **error);
void overview_clear(overview_t *overview);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(overview_t, overview_clear)
