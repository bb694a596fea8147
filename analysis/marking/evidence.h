/* evidence.h: a results folder as evidence: whether it counts, and whether its files are true. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/lab/givens.h"
#include "analysis/marking/grade.h"
#include "analysis/report/report.h"
#include "common/text.h"

#define TABLE_BYTES_LIMIT (32 * MIB)

enum {
    DIFFERENCE_LIMIT = 1000, /* that are named in a table; any more are counted */
};

/* A folder, rendered once for everything that is checked against it. */
typedef struct {
    arena_t *arena;
    const char *folder;
    const char *shown; /* what sentences call the folder */
    report_t *report;  /* from raw/ alone */
    const char *lab;   /* that it was measured for, and for whom; either may be NULL */
    const char *student;
    json_t *givens;   /* {name: text}, as they were drawn then; may be NULL */
    bool is_readings; /* `plab measure` made it, so it has no tables/ and plots/ to mark */
} evidence_t;

/* Runs nothing, writes nothing and follows no link. `arena` owns the result. */
evidence_t *evidence_open(arena_t *arena, const char *folder, const char *shown, GError **error);

/* Why it counts as not handed in by the student of these givens; NULL if it counts. */
const char *evidence_refusal(const evidence_t *evidence, const givens_t *givens);

/* The reports that the student may have read from: its own, then the earlier ones that count. */
GPtrArray *evidence_runs(const evidence_t *evidence, const givens_t *givens);

/* A digest of the times that were measured, or NULL if there are too few. The caller owns it. */
char *evidence_timings(const evidence_t *evidence);

/* An error's message, with the folder as it is shown. */
const char *evidence_message(const evidence_t *evidence, const GError *error);

/*
 * audit.c: marks for the tables and graphs of `evidence`, which may be NULL. With `is_fixed`, only
 * the tables that the rubric requires carry points.
 */
void audit_results(const evidence_t *evidence, const config_t *rubric, bool is_fixed,
                   grade_t *grade);

/*
 * A line for each cell in which a CSV file of that results format differs from the table that it
 * was written from, or "". Columns are found by name and rows by position; numbers may differ by
 * `tolerance`, relatively. The caller owns the result.
 */
char *table_diff(const table_t *rebuilt, const char *csv, double format, double tolerance);
