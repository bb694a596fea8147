/* results_marks.h: what a results folder adds to a grade, beside backing the sheet's readings. */
#pragma once

#include "analysis/marking/check_sheet.h"

/* Whether the grader named the lab or its layout, which gives everybody the same maximum. */
bool marking_is_fixed(const marking_t *marking);

/* Marks for marking->evidence, which may be NULL. False if its raw/ holds no measurements. */
bool results_mark(const marking_t *marking, grade_t *grade, GError **error);

/* A digest of the times that were measured, or NULL if there are too few. The caller owns it. */
char *results_timings(const evidence_t *evidence);
