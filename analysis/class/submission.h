/* submission.h: from the files that one student handed in to a grade. */
#pragma once

#include "analysis/class/contents.h"
#include "analysis/class/student.h"

/*
 * Set the student's grade, and the name and ID that the sheet gives if none are known. What cannot
 * be read is the grade's `problem`; false means that the machine failed. Safe across threads.
 */
bool submission_grade(student_t *student, const grader_t *grader, GError **error);
