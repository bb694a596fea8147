/*
 * worksheet.h: the worksheet's questions, answered from plain numbers, whoever measured them.
 *
 * NAN is unknown. A function that returns a section has added it with its tables, graphs and
 * answer, so that the caller can go on to say how the numbers were measured, and why any is
 * unknown.
 */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/formats/gprof.h"
#include "analysis/measure/plan.h"
#include "analysis/metrics/dvfs.h"
#include "analysis/report/report.h"

typedef struct {
    const char *build;
    const char *dataset;
    gprof_t *profile;
    double passes; /* over the workload's samples */
    double cpu_s;  /* of the profiled region, by the clock */
} gprof_run_t;

/*
 * W1, W2 and W7. `runs` holds gprof_run_t of the builds O0-pg and O3-pg, either of which may be
 * absent: one run a workload, or a single one whose dataset is `all`.
 */
void profile_present(report_t *report, const GArray *runs, const config_t *config, source_t source);

typedef struct {
    build_t build; /* BUILD_O0 or BUILD_O3 */
    source_t source;
    const char *dataset;
    double instructions;
    double mem_ops;
    double branches;
    double uncond_branches;
    double model_bytes;
    double training_inputs;
} mix_row_t;

/* W4: instruction_mix, with a row "all" for each build. W5: data_processed. */
section_t *mix_present_mix(report_t *report, const mix_row_t *rows, size_t count);
section_t *mix_present_data(report_t *report, const mix_row_t *rows, size_t count);

/* One build, in total over the workloads. */
typedef struct {
    double instructions;
    double cycles;
    double cycle_time_s;
    double actual_s;
    source_t source;

    /* By the cycle model; NAN or 0 without it. */
    double modelled_cycles;
    double modelled_s;

    /* From paired runs, if there are any: -O0's time over -O3's, or -pg's over the plain build's.
     */
    figure_t paired;
} equation_row_t;

/* W6: performance_equation. W8: gprof_overhead. `rows` is indexed by build_t. */
section_t *equation_present(report_t *report, const equation_row_t rows[BUILD_COUNT]);
section_t *equation_present_overhead(report_t *report, const equation_row_t rows[BUILD_COUNT]);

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
    section_t *section;
    const char *hottest;  /* NULL if no point has a time */
    const table_t *table; /* `scaling`; its column `outlier` is "slow", "fast" or empty */
} scaling_shown_t;

/* W9. Times are taken relative to the same function's on mnist. */
scaling_shown_t scaling_present(report_t *report, const scaling_point_t *points, size_t count,
                                const config_t *config, source_t source);

typedef struct {
    const dvfs_point_t *points; /* in any order; any values at all are safe */
    size_t count;
    source_t source;
    const char *dataset;  /* plain text; may be NULL */
    const char *method;   /* the section's first paragraph, in Markdown; may be NULL */
    double tolerance_pct; /* how far the achieved clock may be from its target; 0: 5% */
} dvfs_sweep_t;

/* W10: `dvfs`, `dvfs_fit`, and each of the three graphs that has values. */
section_t *dvfs_present(report_t *report, const dvfs_sweep_t *sweep);

/* The work that W10 times: the -O3 trainer on the workload that [sweep] names. */
subject_t dvfs_work_subject(plan_t *plan);
const char *dvfs_work_dataset(const raw_t *raw);

/* "5 cifar100 samples at -O3" */
const char *dvfs_work_describe(const raw_t *raw);

typedef struct {
    const char *dataset;
    const char *data_dir; /* may be NULL */
    const char *samples;  /* a count or "all": the cap on training and on testing */
    const char *sysfs;
} overview_request_t;

/*
 * `plab run`: measures options->request, an overview_request_t, and keeps nothing on disk. The
 * report has an alert if the kernels disagree. The caller owns it.
 */
report_t *overview_run(const collector_options_t *options, GError **error);
