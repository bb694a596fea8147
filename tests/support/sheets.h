/* sheets.h: answer sheets for tests. Results live until the test program ends. */
#pragma once

#include "analysis/marking/marking.h"
#include "tests/support/testing.h"

/* A right sheet in the course's layout, rounded loosely, and one in ours. */
const char *course_sheet(void);
const char *full_sheet(void);

/* With the first `old` replaced; fails the test if there is none. */
const char *edited(const char *text, const char *old, const char *replacement);

const lab_t *default_lab(void);

const config_t *default_rubric(void);

/* By the default lab and rubric, unless `marking` has others. */
const grade_t *graded(const char *markdown);
const grade_t *graded_with(const char *markdown, marking_t marking, const evidence_t *evidence);
const grade_t *graded_by(const char *markdown, marking_t marking);

/* The default lab's sheet, blank if `key` is NULL. */
const char *sheet_text(const answer_key_t *key);

/* Among the marks, the short answers and what awaits a person. */
const mark_t *mark_named(const grade_t *grade, const char *name);

/* "wrong: NAME\n" for every mark that earns nothing. */
const char *faults(const grade_t *grade);
const char *notices(const grade_t *grade);
