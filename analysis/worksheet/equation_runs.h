/* equation_runs.h: the runs behind W6 and W8, and their totals. */
#pragma once

#include "analysis/core/builds.h"
#include "analysis/worksheet/equation_present.h"
#include "analysis/worksheet/trainer_counts.h"

/* One build. No run serves both sides of the projection. */
typedef struct {
    trainer_counts_t counts; /* its subjects are also those of the actual times */
    series_t elapsed_s;      /* over all workloads */
    series_t cpu_s;
    double estimated_cycles[WORKLOAD_COUNT]; /* from the short runs */
} build_runs_t;

typedef struct {
    const raw_t *raw;
    build_runs_t builds[BUILD_COUNT];
    bool has_hardware;
    double estimated_hz;
    equation_row_t rows[BUILD_COUNT];
} equation_t;

void equation_plan(plan_t *plan);
bool equation_load(const raw_t *raw, equation_t *equation, GError **error);

/* One workload's part of equation->rows[build]. */
equation_row_t equation_workload_row(const equation_t *equation, build_t build, size_t workload);
