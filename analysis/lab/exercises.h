/* exercises.h: a lab's [exercise] sections: code for the student to change, and what it earns. */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/lab/lab.h"

/* In a handout, the folder of the files to edit as they were handed out. */
#define EXERCISE_START_FOLDER "start"

typedef enum {
    SCORE_SPEEDUP, /* the more the better; all the others are counts, and the fewer the better */
    SCORE_INSTRUCTIONS,
    SCORE_L1_MISSES,
    SCORE_LL_MISSES,
    SCORE_MISPREDICTIONS,
    SCORE_KINDS,
} score_kind_t;
extern const char *const score_names[SCORE_KINDS + 1];

typedef enum {
    AWARD_RIGHT,   /* 10 if right */
    AWARD_AT,      /* 5 at 300: all of it, once the score is as good as `from` */
    AWARD_SLIDING, /* 10 from 600 down to 300: none at `from`, and all at `to` */
    AWARD_BETWEEN, /* 2 between 900 and 1100 */
    AWARD_KINDS,
} award_kind_t;

/* One clause of a `points` line, for one variant. */
typedef struct {
    award_kind_t kind;
    double points;
    double from;
    double to;
    bool is_percent; /* those two are percentages of the baseline's count */
    size_t variant;  /* its place in `variants`; 0 if there are none */
    int size;        /* its place in `sizes`; -1 for all of them together */
} award_t;

/* docs/exercises.md says what each key means. Lists are never NULL; texts are if not given. */
typedef struct {
    const char *name;
    const ini_section_t *section;
    const char *edit;
    double max_points;

    GPtrArray *builds; /* these two of commands */
    GPtrArray *tests;
    const char *run;
    const char *check;
    double tolerance; /* NAN: that of [race] */

    GStrv variants;
    size_t variant_count; /* 1 if it lists none */
    GStrv sizes;          /* or the workloads' names */
    bool has_workloads;
    GStrv checks;
    const char *explain;

    score_kind_t score;
    bool is_in_region;
    GStrv functions;     /* empty: all of the student's file */
    cache_geometry_t d1; /* all zero: from [callgrind] */
    cache_geometry_t ll;
    GArray *awards; /* of award_t; empty: those of [race] */

    GPtrArray *rivals; /* of ini_entry_t, with the rival's name as its selector */
    const char *note;
} lab_exercise_t;

/* The exercise's awards, or else those that `config` gives. The caller owns the array. */
GArray *exercise_awards(const lab_exercise_t *exercise, const config_t *config);

/* The file to edit as it was handed out, which is the baseline. The caller owns the path. */
char *exercise_start_path(const lab_t *lab, const lab_exercise_t *exercise);
