/* lab_run.h: all that a lab measures, for one student, into a results folder. */
#pragma once

#include "analysis/lab/lab.h"
#include "analysis/measure/pipeline.h"

#define LAB_SHEET_NAME "worksheet.md"

typedef struct {
    const lab_t *lab;
    const char *student; /* NULL: whoever the folder was measured for */
    const char *only;    /* some of the lab's studies, or "programs"; NULL: all */
    const char *out_dir;
    bool is_readings_only; /* readings/ and a blank sheet, in place of tables, graphs and pages */
} lab_run_t;

/* The lab's own settings go into `config`, which is also that of `options`. */
bool lab_run(const lab_run_t *run, config_t *config, collector_options_t options, GError **error);

/* A report there would leave the readings behind, and the student with the wrong ones. */
bool lab_refuse_readings_folder(const char *out_dir, GError **error);
