/* study.h: a study plans what to measure, and renders tables, plots and answers from raw/ alone. */
#pragma once

#include "analysis/measure/plan.h"
#include "analysis/metrics/measurement.h"
#include "analysis/report/report.h"

typedef enum {
    STUDY_WORKSHEET, /* run by `make report` */
    STUDY_COMPANION, /* run by `make studies` */
    STUDY_COMMAND,   /* run by its own command */
} study_group_t;

typedef struct {
    const char *name;
    const char *question; /* the first that it answers, for the page when it could not run */
    const char *title;
    study_group_t group;
    bool is_optional; /* no question needs it, so a folder without it lacks nothing */

    /* A command's study finds what it is asked in plan->request. */
    void (*plan)(plan_t *plan);

    /* A pure function of raw/. If it fails, the study counts as damaged. */
    bool (*render)(const raw_t *raw, report_t *report, GError **error);

    /* While the folder holds this other study, that one is rendered instead. May be NULL. */
    const char *superseded_by;
} study_t;

/* All studies in the order that they run, then NULL. */
const study_t *study_at(size_t index);

/*
 * Every study in a results folder, rendered in memory. A damaged one gets only a section that says
 * so, and a line in the report's `damage`. Runs nothing; the caller owns the result.
 */
report_t *studies_render(const char *results_dir, GError **error);

/* The same for one study alone. */
report_t *study_render(const study_t *study, const char *results_dir);
