/*
 * pipeline.h: studies into a results folder: measure, render, write, and only then replace. The
 * other studies that are there stay. On an error or a signal the earlier results stay whole.
 */
#pragma once

#include "analysis/measure/study.h"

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

/*
 * Several studies (of study_t; may be empty). A tool that fails, or damage in raw/, costs only that
 * study: the folder is written, and the error comes afterwards. The failure of a STUDY_COMMAND is
 * always an error.
 */
bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  GError **error);

/* Writes something else than tables, plots and pages into the draft of a results folder. */
typedef struct {
    bool (*write)(report_t *report, const char *draft, const void *context, GError **error);
    const void *context;
    bool keeps_earlier; /* all of raw/ as it was, in earlier/all/, however many there are */
} publisher_t;

bool pipeline_run_with(const char *out_dir, const GPtrArray *studies,
                       const collector_options_t *options, const publisher_t *publisher,
                       GError **error);
