/* grade.h: the marks of one submission. */
#pragma once

#include "common/error.h"

typedef enum {
    VERDICT_RIGHT,
    VERDICT_PLAUSIBLE, /* a measured value that passes the sanity checks */
    VERDICT_WRONG,
    VERDICT_MISSING,
    VERDICT_NOT_CHECKABLE, /* for the grader to decide; it earns nothing here */
    VERDICT_COUNT,
} verdict_t;

/* The parts of a grade are a lab's questions, and these two of a results folder. */
#define PART_TABLES "tables"
#define PART_GRAPHS "graphs"

typedef struct {
    const char *part; /* its gradebook column; it must outlive the grade */
    char *id;         /* the same on every sheet: "memory_ops.o3.mnist" */
    char *name;
    verdict_t verdict;
    double points;   /* that it is worth */
    char *detail;    /* with the expected value and the working */
    char *slip;      /* the known mistake that it shows, with no expected value; or NULL */
    char *typed;     /* what the student wrote; or NULL */
    double value;    /* `typed` in its base unit; NAN if that is no number */
    double step;     /* one unit of its last typed digit */
    bool is_timed;   /* a reading that differs from run to run */
    bool is_awarded; /* a person gave it `awarded` points, whatever the verdict */
    double awarded;
    char *comment; /* that person's; or NULL */
} mark_t;

typedef struct {
    char *submission;
    char *student_name; /* from the sheet's own fields; either may be NULL */
    char *student_id;
    GString *contents;     /* what was found: "course sheet", "sheet+results" */
    GArray *marks;         /* of mark_t: these make the score */
    GArray *short_answers; /* of mark_t: marked too, but counted apart from the score */
    GArray *for_person;    /* of mark_t: prose and graphs, which nothing here can mark */
    GPtrArray *notices;    /* for the grader */
    char *problem;         /* why it, or a part of it, could not be read; or NULL */
} grade_t;

typedef struct {
    double score;
    double max_score;
    size_t verdicts[VERDICT_COUNT];
} tally_t;

/* The caller owns the result. */
grade_t *grade_new(const char *submission);
void grade_free(grade_t *grade);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grade_t, grade_free)

/* Takes over the mark's strings. */
void grade_add(grade_t *grade, mark_t mark);
void grade_add_contents(grade_t *grade, const char *kind);
void grade_notice(grade_t *grade, const char *format, ...) G_GNUC_PRINTF(2, 3);

double mark_earned(const mark_t *mark);

/* Of one part, or of all if `part` is NULL. */
tally_t marks_tally(const GArray *marks, const char *part);
tally_t grade_tally(const grade_t *grade, const char *part);
bool grade_is_perfect(const grade_t *grade);

bool verdict_earns(verdict_t verdict);
const char *verdict_name(verdict_t verdict);

/* Somebody's text in quotes, cut to a readable length. The caller owns it. */
char *grade_quote(const char *text);
