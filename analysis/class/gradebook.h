/* gradebook.h: a class as CSV, for the grader and for Canvas. The caller owns each result. */
#pragma once

#include "analysis/class/class.h"

char *gradebook_header(const lab_t *lab);
char *gradebook_row(const lab_t *lab, const student_t *student);

/* What Canvas's gradebook imports. A total that awaits a person is left empty. */
#define CANVAS_COLUMNS "Student,ID,SIS User ID,SIS Login ID,Section,"
char *gradebook_for_canvas(const class_t *class, const char *assignment);

/* Anybody's text (or NULL) as one harmless field on one line, and the comma after it. */
void gradebook_field(GString *csv, const char *text);
