/* grade.h: the marks of one submission. */
#pragma once

#include "analysis/core/json.h"
#include "analysis/lab/lab.h"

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

typedef enum {
    MARK_SCORED,     /* a cell of the sheet, or a file of the results: these make the score */
    MARK_SHORT,      /* a short answer outside the tables: marked too, but counted apart */
    MARK_FOR_PERSON, /* prose, a graph, or a short answer that could not be read */
} mark_kind_t;

/* The points for one answer. */
typedef struct {
    mark_kind_t kind;
    const lab_cell_t *cell; /* NULL for a file of the results */
    const char *part;       /* its gradebook column; it must outlive the grade */
    char *id;               /* the same on every sheet: "memory_ops.o3.mnist" */
    char *name;
    verdict_t verdict;
    double points;   /* that it is worth */
    char *detail;    /* with the expected value and the working */
    char *slip;      /* the known mistake that it shows, with no expected value; or NULL */
    char *typed;     /* what the student wrote: for a graph, its file's name. Or NULL */
    double value;    /* `typed` in its base unit; NAN if that is no number */
    double step;     /* one unit of its last typed digit */
    bool is_timed;   /* a reading that differs from run to run */
    bool is_awarded; /* a person gave it `awarded` points, whatever the verdict */
    double awarded;
    json_t *plot;  /* for a graph, from the student's own readings; or NULL */
    char *comment; /* that person's, which the mark owns; or NULL */
} mark_t;

typedef struct {
    arena_t *arena;
    char *submission;
    char *student_name; /* from the sheet's own fields; either may be NULL */
    char *student_id;
    GString *contents;  /* what was found: "course sheet", "sheet+results" */
    GPtrArray *marks;   /* of mark_t, in the order of their kinds */
    GPtrArray *notices; /* for the grader */
    char *problem;      /* why it, or a part of it, could not be read; or NULL */
    char *refusal;      /* why its results count as not handed in; or NULL */
    char *withheld;     /* why its score makes no total, in words for the student too; or NULL */
    char *timings;      /* a digest of the times in its results folder; or NULL */
    size_t confirmed;   /* readings that were typed as the results have them */
    size_t unconfirmed; /* readings that were typed, and that no results show */
} grade_t;

typedef struct {
    double score;
    double max_score;
    size_t count;
    size_t verdicts[VERDICT_COUNT];
} tally_t;

/* The caller owns the result. */
grade_t *grade_new(const char *submission);
void grade_free(grade_t *grade);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(grade_t, grade_free)

/* For a partner, with marks of its own, before any has a comment. The caller owns it. */
grade_t *grade_copy(const grade_t *grade);

/* Takes over the mark's strings. */
void grade_add(grade_t *grade, mark_t mark);
void grade_add_contents(grade_t *grade, const char *kind);
void grade_notice(grade_t *grade, const char *format, ...) G_GNUC_PRINTF(2, 3);
void grade_add_problem(grade_t *grade, const char *problem);

double mark_earned(const mark_t *mark);

/* Whether its points are known. A place for prose or a graph that was left empty needs nobody. */
bool mark_is_decided(const mark_t *mark);

/* The scored marks of one part, or of all if `part` is NULL. */
tally_t grade_tally(const grade_t *grade, const char *part);
tally_t grade_tally_kind(const grade_t *grade, mark_kind_t kind);
bool grade_is_perfect(const grade_t *grade);

bool verdict_earns(verdict_t verdict);
const char *verdict_name(verdict_t verdict);

/* Somebody's text in quotes, cut to a readable length. The caller owns it. */
char *grade_quote(const char *text);
