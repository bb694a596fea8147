/* pipeline.h: studies into a results folder: collect, render, write, and only then replace. */
#pragma once

#include "analysis/measure/study.h"

/*
 * Collect `studies` (of study_t; may be empty) into `out_dir`, keep the other studies that are
 * there, and write all tables, plots and pages again. On an error or a signal the earlier
 * results stay whole. A tool that fails, or damage in raw/, costs only that study: the folder is
 * written, and the error comes afterwards. A study with no plan is collected by options->collect,
 * and if it is a STUDY_COMMAND its failure is always an error.
 */
bool pipeline_run(const char *out_dir, const GPtrArray *studies, const collector_options_t *options,
                  GError **error);

/* Writes something else than tables, plots and pages into the draft of a results folder. */
typedef struct {
    bool (*write)(report_t *report, const char *draft, const void *context, GError **error);
    const void *context;
} publisher_t;

bool pipeline_run_with(const char *out_dir, const GPtrArray *studies,
                       const collector_options_t *options, const publisher_t *publisher,
                       GError **error);
