/* pages.h: a short Markdown page for each student: the score, then only what lost points. */
#pragma once

#include "analysis/class/class.h"

/* It holds nothing about any other student. The caller owns it. */
char *page_text(const lab_t *lab, const student_t *student);

/* One file a student, named so that Canvas's "Re-Upload Submissions" finds its owner. */
bool pages_write(const class_t *class, const lab_t *lab, const char *folder, GError **error);
