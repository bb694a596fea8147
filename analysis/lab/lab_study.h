/*
 * lab_study.h: what a lab adds to a results folder. raw/lab/ says whom it was measured for:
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
