/* student.h: one row of the gradebook: who, what they handed in, and what it earned. */
#pragma once

#include "analysis/marking/grade.h"

typedef enum {
    ORIGIN_PATH, /* whoever the sheet says */
    ORIGIN_CANVAS,
    ORIGIN_GRADESCOPE,
} origin_t;

/* A person's word on a whole submission. */
typedef struct {
    double points; /* NAN if none were given */
    char *comment; /* may be NULL */
} decision_t;

typedef struct {
    origin_t origin;
    char *submission; /* as it is shown; the members of a group share it */
    GPtrArray *paths;
    char *name; /* each of these four may be NULL */
    char *id;
    char *email;
    char *canvas_file; /* the ID of one of the uploads */
    bool is_late;

    grade_t *grade;   /* NULL until it is graded */
    char *timings;    /* a digest of the results folder's times; or NULL */
    GPtrArray *flags; /* for the grader's eyes only */
    char *key;        /* what a marks file calls the student; unique in the class */

    decision_t total;      /* in place of all other points */
    decision_t adjustment; /* added to the total */
    double extra_points;   /* the most that prose and graphs count for so far */
    GPtrArray *unmarked;   /* the names of those among them that still await their points */
} student_t;

/* The caller owns the result. */
student_t *student_new(origin_t origin, const char *submission);
void student_free(student_t *student);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(student_t, student_free)

/* "name (ID)", or as much of that as is known, or else the submission. The caller owns it. */
char *student_label(const student_t *student);

/* The score, the short answers and a person's points. NAN while a person's mark is awaited. */
double student_total(const student_t *student);

/* NAN if nothing was read and no lab was named. */
double student_max_total(const student_t *student);
