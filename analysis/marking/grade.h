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

/* Bits, so that a tally can take several. */
typedef enum {
    MARK_SCORED = 1,     /* a cell of the sheet, or a file of the results: these make the score */
    MARK_SHORT = 2,      /* a short answer outside the tables: marked too, but counted apart */
    MARK_FOR_PERSON = 4, /* prose, a graph, or a short answer that could not be read */
    MARK_CODE = 8,       /* one of the lab's exercises */
    MARKS_GIVEN = MARK_FOR_PERSON | MARK_CODE, /* their points come from a marks file */
    MARKS_ALL = MARK_SCORED | MARK_SHORT | MARKS_GIVEN,
} mark_kind_t;

/* The points for one answer. */
typedef struct {
    mark_kind_t kind;
    const lab_cell_t *cell; /* NULL for a file of the results */
    const char *part;       /* its gradebook column */
    const char *id;         /* the same on every sheet: "memory_ops.o3.mnist" */
    const char *name;
    verdict_t verdict;
    double points;      /* that it is worth */
    const char *detail; /* with the expected value and the working */
    const char *slip;   /* the known mistake that it shows, with no expected value; or NULL */
    const char *typed;  /* what the student wrote: for a graph, its file's name. Or NULL */
    double value;       /* a cell's `typed` in its base unit; NAN if that is no number */
    double step;        /* one unit of its last typed digit */
    bool is_timed;      /* a reading that differs from run to run */
    bool is_awarded;    /* a person gave it `awarded` points, whatever the verdict */
    double awarded;
    const char *comment; /* that person's; or NULL */
    json_t *plot;        /* for a graph, from the student's own readings; or NULL */
    json_t *view;        /* what the marking page shows; may be NULL */
} mark_t;

/* All that it holds is its arena's or its lab's. Any text may be NULL. */
typedef struct {
    arena_t *arena;
    const char *student_name; /* these two from the sheet's own fields */
    const char *student_id;
    GString *contents;    /* what was found: "course sheet", "sheet+results" */
    GArray *marks;        /* of mark_t, in the order of their kinds */
    GPtrArray *notices;   /* for the grader */
    const char *problem;  /* why it, or a part of it, could not be read */
    const char *refusal;  /* why its results count as not handed in */
    const char *withheld; /* why its score makes no total, in words for the student too */
    const char *timings;  /* a digest of the times in its results folder */
    size_t confirmed;     /* readings that were typed as the results have them */
    size_t unconfirmed;   /* readings that were typed, and that no results show */
    json_t *view;         /* these two are what the marking page shows of the whole */
    const char *own_words;
} grade_t;

typedef struct {
    double score;
    double max_score;
    double awaited; /* the points that have still to be given */
    size_t count;
    size_t verdicts[VERDICT_COUNT];
} tally_t;

grade_t *grade_new(arena_t *arena);
void grade_add(grade_t *grade, mark_t mark);
void grade_notice(grade_t *grade, const char *format, ...) G_GNUC_PRINTF(2, 3);
void grade_add_problem(grade_t *grade, const char *format, ...) G_GNUC_PRINTF(2, 3);

double mark_earned(const mark_t *mark);

/* Whether it lacks points from a marks file. A place that was left empty needs nobody. */
bool mark_is_awaited(const mark_t *mark);

/* The marks of these kinds in one part, or in all if `part` is NULL. */
tally_t grade_tally_part(const grade_t *grade, mark_kind_t kinds, const char *part);
#define grade_tally(grade, part) grade_tally_part(grade, MARK_SCORED, part)
#define grade_tally_kind(grade, kinds) grade_tally_part(grade, kinds, NULL)

bool grade_is_perfect(const grade_t *grade);

bool verdict_earns(verdict_t verdict);
const char *verdict_name(verdict_t verdict);

enum { QUOTED_LETTERS = 80 };

typedef struct {
    char text[(QUOTED_LETTERS + 2) * 4];
} quoted_t;

/* For a "%s": somebody's text in quotes, cut to a readable length. */
quoted_t grade_quote(const char *text);
#define QUOTED(words) (grade_quote(words).text)
