/* marking.h: from the sheets and results folders that one student handed in, to a grade. */
#pragma once

#include "analysis/lab/sheet.h"
#include "analysis/marking/evidence.h"

enum {
    RESULTS_FOLDER_LIMIT = 4 /* of one student */
};

typedef struct {
    const lab_t *lab; /* it must outlive every grade */
    const config_t *rubric;
    bool is_named; /* the grader chose the lab, so a sheet cannot choose its layout */
    /* The IDs and emails of all who handed it in, up to a NULL; NULL if the LMS does not say. */
    const char *const *submitters;
} marking_t;

typedef struct {
    char *path;
    char *shown; /* what sentences call it */
} results_folder_t;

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

/*
 * Marks the fullest of `sheets` against whichever of `folders` (of results_folder_t) confirms most.
 * Either array may be NULL. Gives the sheet that was marked, or NULL. Safe across threads.
 */
const sheet_t *marking_grade(const marking_t *marking, const GPtrArray *sheets,
                             const GPtrArray *folders, grade_t *grade);

/* judge.c: the same for one sheet and one folder, either of which may be NULL. */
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
