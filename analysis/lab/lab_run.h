/* lab_run.h: all that a lab measures, for one student, into a results folder. */
#pragma once

#include "analysis/lab/lab.h"
#include "analysis/measure/study.h"

#define LAB_SHEET_NAME "worksheet.md"

typedef struct {
    const lab_t *lab;
    const char *student; /* NULL: whoever the folder was measured for */
    const char *only;    /* some of the lab's studies, or "programs"; NULL: all */
    const char *out_dir;
    bool is_readings_only; /* readings/ and a blank sheet, in place of tables, graphs and pages */
    bool is_again;         /* with readings: also measure what is up to date */
    /* For readings: says which of them the new tables lack. */
    void (*tell_gaps)(const givens_t *, const report_t *, const config_t *, bool is_partial);
} lab_run_t;

/*
 * The lab's own settings go into `config`, which is also that of `options`. For readings, only what
 * is missing or stale is measured, and all that it replaces is kept.
 */
bool lab_run(const lab_run_t *run, config_t *config, collector_options_t options, GError **error);
