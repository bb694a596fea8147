/*
 * lab_run.h: all that a lab measures, for one student, into a results folder. raw/lab/ says whom
 * it was measured for:
 *
 *     {lab, student, givens: {NAME: value}, readings_only, source: a checksum of its programs}
 *
 * and raw/lab_programs/ holds the lab's own programs. Its notes say what each subject is:
 *
 *     {programs: [{name, measures: {MEASURE: true}, runs: [RUN], thread_runs: [RUN]}]}
 *     RUN = {subject, variant, size, value: its size again, or its number of threads}
 */
#pragma once

#include "analysis/lab/lab.h"
#include "analysis/measure/study.h"

extern const study_t study_lab, study_lab_programs;

#define LAB_STUDY "lab"
#define LAB_SHEET_NAME "worksheet.md"

enum {
    LAB_PROGRAM_LIMIT = 50,
    LAB_RUN_LIMIT = 200, /* variants x sizes x thread counts of one program */
};

/* The collector's request, for both studies. */
typedef struct {
    const json_t *record;
    const givens_t *givens;
} lab_request_t;

/* Builds and measures the lab's programs. Nothing else runs them. */
void lab_programs_plan(plan_t *plan);

/* raw/lab/lab.json, or NULL. The caller owns it. */
json_t *lab_record_read(const char *results_dir);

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
