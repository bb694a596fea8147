/*
 * race.h: `plab race`. Entries to a lab's exercises are checked, measured, explained and scored.
 *
 * raw/race/ has each entry's source as eN.c and its compiler's remarks as eN.remarks. A case is
 * one variant at one size, and its subject is eN-CASE. The study's notes are:
 *
 *     {heats: [HEAT], entries: [ENTRY], attempts: [a row of race_attempts], isolation}
 *     HEAT   {exercise, score, is_in_region, functions, cache, tolerance, note, has_seed,
 *             has_clock, has_workloads, is_timed, variants, cases: [{name, variant, size}],
 *             awards: [award_t]}
 *     ENTRY  {name, role, heat, student, file, path, cc, flags, checks, passed, max_error,
 *             asan: "clean" or why it did not run, cores: where it has threads, explained: a
 *             subject's name, stops: {VARIANT'S NUMBER: STOP}}
 *     STOP   {stage, case, timed_out, signal, exit_status, log, message, asan_log, said}
 *
 * A heat is an exercise with one choice of the givens, and has a baseline of its own. A variant
 * that is right has no STOP. `said` holds the driver's notes (analysis/probe/plab_exercise.h) and
 * the first difference from the baseline's output.
 */
#pragma once

#include "analysis/lab/exercises.h"
#include "analysis/report/report.h"

enum {
    RACE_ENTRY_LIMIT = 5000
};
#define RACE_DEFAULT_LAB "race"
#define RACE_SOURCE_LIMIT ((size_t)1 << 20)
#define RACE_ROOM "room" /* and a number: the folder that an entry is built in */

/* At the top of the results folder: what the command prints, without and with --json. */
#define RACE_SCREEN_FILE "race.txt"
#define RACE_GRADESCOPE_FILE "race.json"

typedef enum {
    ROLE_BASELINE,
    ROLE_ENTRY,
    ROLE_RIVAL,
    ROLE_KINDS,
} race_role_t;
extern const char *const race_role_names[ROLE_KINDS];

/* Where a variant can be stopped, in the order that it gets there. */
typedef enum {
    STAGE_READING,
    STAGE_BUILDING,
    STAGE_CHECKING,
    STAGE_ASAN,
    STAGE_TIMING,
    STAGE_COUNTING,
    STAGE_KINDS,
} race_stage_t;
extern const char *const race_stage_names[STAGE_KINDS];

/* One file for one exercise. */
typedef struct {
    const lab_exercise_t *exercise;
    const char *name;
    const char *path;    /* NULL: the starting code, or with `problem` none at all */
    const char *problem; /* why there is no file; or NULL */
    const char *student; /* what a marks file calls its author; may be NULL */
    const char *id;      /* that draws the lab's givens; may be NULL */
} race_file_t;

/* The request of study_race. Each file with each compiler and each set of flags is an entry. */
typedef struct {
    const lab_t *lab;
    GArray *files;                /* of race_file_t */
    const char *const *compilers; /* NULL: the one in the exercise's build */
    const char *const *flags;     /* NULL: none; or for the starting code, every level */
    bool has_tolerance;           /* [race] tolerance replaces the exercise's */

    const char *const *paths; /* that were named, to be kept out of the entries' sight */
    bool is_class;            /* other people's code, which needs a sandbox */
    bool skips_sandbox;
    const char *user; /* to build and run entries as; may be NULL */

    const char *out_dir; /* whose race, if it has one, becomes an earlier attempt */
    arena_t *arena;      /* must outlast the measuring */
} race_request_t;

enum {
    REMARK_LOOP_LIMIT = 500
};

/* What gcc's -fopt-info-vec or clang's -Rpass says of a loop. */
typedef struct {
    unsigned line;
    bool is_vectorised; /* in at least one of the places that it was inlined into */
    char *remark;       /* the compiler's own words: how, or why not; may be "" */
} loop_remark_t;

/*
 * The first REMARK_LOOP_LIMIT loops of `file`, as the compiler spells that name, by line. Whatever
 * else the text holds is passed over. Cuts `text` up. The caller owns the array of loop_remark_t.
 */
GArray *remarks_parse(char *text, const char *file);
