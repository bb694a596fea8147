/* sections.h: imported numbers handed to the presenters of the measured studies. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/course/runs.h"
#include "analysis/report/report.h"

/* Every section, with the notes on the files first. */
void import_show(report_t *report, const config_t *config, inputs_t *inputs);

typedef struct {
    report_t *report;
    const config_t *config;
    const inputs_t *inputs;
    course_notes_t *notes;
    runs_t runs;
    GPtrArray *sweeps; /* of the course_table_t that are clock sweeps */
} import_t;

void import_show_profiles(const import_t *import); /* W1, W2, W7 and W9 */
void import_show_counts(const import_t *import);   /* W4, W5, W6 and W8 */
void import_show_sweeps(const import_t *import);   /* W10 */

bool table_is_sweep(const course_table_t *table);

/* A question that the files cannot answer, with what it needs. */
void import_show_gap(const import_t *import, const char *question, const char *title,
                     const char *needed);

/* m and n of a workload in the course's program. */
void import_shape(const import_t *import, size_t workload, double *inputs, double *outputs);
