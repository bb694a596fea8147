/* feedback.h: one student's grade as text, and as Gradescope's results.json. */
#pragma once

#include "analysis/class/student.h"
#include "analysis/core/config.h"
#include "analysis/core/json.h"

/* The caller owns each result. What students wrote stays text in all of them. */

/* A line a cell, then the notices and the score. */
char *feedback_text(const student_t *student);

json_t *feedback_gradescope(const student_t *student, const config_t *rubric);

/* With nothing that a terminal obeys, or that a browser takes for a tag. */
char *feedback_harmless(const char *text);
