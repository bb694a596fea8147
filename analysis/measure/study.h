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
    double typical_s; /* for the time left; 0 where the user's programs decide */
    bool is_optional; /* no question needs it, so a folder without it lacks nothing */

    /* A command's study finds what it is asked in plan->request. */
    void (*plan)(plan_t *plan);

    /*
     * A pure function of raw/. It need not check each load: an error that goes to raw_error makes
     * the study count as damaged, and all that it added is then taken out again.
     */
    void (*present)(const raw_t *raw, report_t *report);

    /* While the folder holds this other study, that one is rendered instead. May be NULL. */
    const char *superseded_by;
} study_t;

/* For damage that `present` finds itself. */
#define raw_fail(raw, ...) g_set_error(raw_error(raw), PLAB_ERROR, PLAB_ERROR_INPUT, __VA_ARGS__)

/* While a study is rendered: a new section with its question and title. */
section_t *study_section(report_t *report);

/*
 * Every study of the catalogue that is in a results folder, rendered in memory. A damaged one gets
 * only a section that says so, and a line in the report's `damage`. Runs nothing; the caller owns
 * the result.
 */
report_t *studies_render(const GPtrArray *catalogue, const char *results_dir, GError **error);

/*
 * The pipeline takes studies into a results folder: measure, render, write, and only then replace.
 * The other studies that are there stay. On an error or a signal the earlier results stay whole.
 */

/*
 * A command's own study, in two halves, so that the command can show what the plan has measured
 * up to its pause before the rest is measured:
 *
 *     g_autoptr(pipeline_t) pipeline = pipeline_start(out_dir, &study_x, &options, error);
 *     show(pipeline_first_result(pipeline));
 *     const report_t *const report = pipeline_finish(pipeline, error);
 *
 * A pipeline that is freed before it is finished replaces nothing. It owns both reports.
 */
typedef struct pipeline pipeline_t;
pipeline_t *pipeline_start(const char *out_dir, const study_t *study,
                           const collector_options_t *options, GError **error);
void pipeline_free(pipeline_t *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pipeline_t, pipeline_free)

/* That study alone, as measured so far. Nothing else in the folder can spoil it. */
const report_t *pipeline_first_result(pipeline_t *pipeline, GError **error);

/*
 * The rest of the plan; then the whole folder is rendered, once, and written. An interrupt gives up
 * the remaining steps and keeps the others. Damage to another study and a graph that cannot be
 * drawn are notices, not errors.
 */
const report_t *pipeline_finish(pipeline_t *pipeline, GError **error);

/* Writes something else than tables, plots and pages into the draft of a results folder. */
typedef struct {
    bool (*write)(report_t *report, const char *draft, const void *context, GError **error);
    const void *context;
    bool keeps_earlier; /* all of raw/ as it was, in earlier/all/, however many there are */
} publisher_t;

/*
 * Several studies (of study_t; may be empty). A tool that fails, or damage in raw/, costs only that
 * study: the folder is written, and the error comes afterwards. The failure of a STUDY_COMMAND is
 * always an error. `publisher` may be NULL.
 */
bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  const publisher_t *publisher, GError **error);
