/* outputs.h: a graded class, for its teachers, its students and their LMS. Students' text stays
 * text. */
#pragma once

#include "analysis/class/class.h"

/* The caller owns each result. */

/* gradebook.c */

char *gradebook_csv(const class_t *class);

/* What Canvas's gradebook imports. Only final totals: an empty cell would erase a grade there. */
#define CANVAS_COLUMNS "Student,ID,SIS User ID,SIS Login ID,Section,"
char *gradebook_for_canvas(const class_t *class);

/* Anybody's text (or NULL) as one harmless field on one line, and the separator after it. */
void gradebook_field(GString *csv, const char *text, char separator);

/* Markdown: the worst questions and answers, the commonest slips, and what awaits a person. */
#define SUMMARY_TITLE "# Class summary"
char *summary_page(const class_t *class);

/* The gist of that, in one paragraph of plain text. */
char *summary_brief(const class_t *class);

/* feedback.c */

/* For a terminal: what is wrong, what is missing, the rest, and then the score. */
char *feedback_text(const class_t *class, const student_t *student);

/* The notices and the score alone. */
char *feedback_summary(const student_t *student);

/* A mark's detail, with a person's points and comment. */
char *feedback_detail(const mark_t *mark);

/* Markdown: the score, then only what lost points. It holds nothing about any other student. */
char *feedback_page(const student_t *student);

/* A page for each student, named so that the LMS finds its owner when they are uploaded. */
bool feedback_write_pages(class_t *class, const char *folder, GError **error);

/* autograder.c */

/* Gradescope's results.json. */
json_t *autograder_results(const class_t *class, const student_t *student);

/* The most that those results can score. */
double autograder_max_score(const marking_t *marking);

/* Two scripts, the sources, the lab and the rubric, whose path may be NULL. */
GBytes *autograder_zip(const lab_t *lab, const char *rubric_path, GError **error);
