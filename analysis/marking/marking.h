/* marking.h: from the sheets and results folders that one student handed in, to a grade. */
#pragma once

#include "analysis/lab/sheet.h"
#include "analysis/marking/grade.h"
#include "analysis/report/report.h"

enum { RESULTS_FOLDER_LIMIT = 4 }; /* of one student */

typedef struct {
    const lab_t *lab; /* it must outlive every grade */
    const config_t *rubric;
    bool is_named; /* the grader chose the lab, so a sheet cannot choose its layout */
    /* The IDs and emails of all who handed it in, up to a NULL; NULL if the LMS does not say. */
    const char *const *submitters;
} marking_t;

/* Whether the ID on a sheet is one of those, or the part of an email before its @. */
bool is_submitter(const char *const *submitters, const char *student);

/* A file or folder that may lie in the scratch folder, whose name means nothing to anybody. */
typedef struct {
    const char *path;
    const char *shown; /* what sentences call it: "class.zip/ada/sheet.md" */
} shown_path_t;

/* A list in the rubric, in lower case. The caller owns it. */
GStrv rubric_words(const config_t *rubric, const char *group, const char *key);

/* False if the rubric weighs a question that the lab does not have. */
bool marking_check_rubric(const marking_t *marking, GError **error);

/* The lab or layout that the grader chose, which gives everybody the same maximum; or NULL. */
const lab_t *marking_fixed_lab(const marking_t *marking);

/*
 * A document as a sheet of the lab or of its other layout; it has no forms if it is neither. The
 * lines of one that was converted are not cited. The caller owns the result.
 */
sheet_t *marking_read(const marking_t *marking, const char *markdown, const char *shown,
                      bool is_converted, GError **error);

/* False for one that holds nothing of a lab's, as that of a race or of somebody's own profile. */
bool marking_is_labs_folder(const marking_t *marking, const char *folder);

/*
 * Marks the fullest of `sheets` against whichever of `folders` (of shown_path_t) confirms most.
 * Either array may be NULL. Gives the sheet that was marked, or NULL. Safe across threads.
 */
const sheet_t *marking_grade(const marking_t *marking, const GPtrArray *sheets,
                             const GArray *folders, grade_t *grade);

/* evidence.c: a folder, rendered once for everything that is checked against it. */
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

/* A digest of the times that were measured, or NULL if there are too few. */
const char *evidence_timings(const evidence_t *evidence);

/* One of its files; NULL if that is not there, or is no JSON. */
const json_t *evidence_json(const evidence_t *evidence, const char *name);

/* An error's message, with the folder as it is shown. */
const char *evidence_message(const evidence_t *evidence, const GError *error);

/*
 * audit.c: marks for the tables and graphs of `evidence`, which may be NULL. In a fixed lab, only
 * the tables that the rubric requires carry points.
 */
void audit_results(const evidence_t *evidence, const marking_t *marking, grade_t *grade);

/*
 * A line for each cell in which a CSV file of that results format differs from the table that it
 * was written from, or "". Columns are found by name and rows by position; numbers may differ by
 * `tolerance`, relatively. The caller owns the result.
 */
char *table_diff(const table_t *rebuilt, const char *csv, double format, double tolerance);

/* judge.c: the marks of one sheet and one folder, either of which may be NULL. */
void marking_judge(const marking_t *marking, const sheet_t *sheet, const evidence_t *evidence,
                   grade_t *grade);

/*
 * key.c: readings from a report's tables, and the other cells derived from them. `config` gives
 * the settings that the lab's formulas name. The caller owns the result.
 */
answer_key_t *answer_key_new(const givens_t *givens, const report_t *report,
                             const config_t *config);
void answer_key_free(answer_key_t *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(answer_key_t, answer_key_free)

/* A notice of the readings that a report lacks; with `is_partial`, only in the tables that it has.
 */
void answer_key_tell_gaps(const givens_t *givens, const report_t *report, const config_t *config,
                          bool is_partial);
