/*
 * race.h: `plab race`. Entries to a lab's exercises are checked, measured, explained and scored.
 * field.h has the half that measures, and standings.h the half that renders; this is between them.
 *
 * raw/race/ has each entry's source as eN.c and its compiler's remarks as eN.remarks. A case is
 * one variant at one size, and its subject is eN-CASE. The study's notes are:
 *
 *     {heats: [HEAT], entries: [ENTRY], attempts: [see race_attempts], isolation}
 *     HEAT   {exercise, score, is_in_region, functions, cache, tolerance, note, has_seed,
 *             has_workloads, variants, cases: [{name}], awards: [award_t]}
 *     ENTRY  {name, role, heat, student, file, path, cc, flags, checks, passed, max_error,
 *             asan: "clean" or why it did not run, cores: where it has threads, explained:
 *             {subject, variant, size} or {is_short}, stops: {VARIANT'S NUMBER: STOP}}
 *     STOP   {stage, case, timed_out, signal, exit_status, log, message, asan_log, said}
 *
 * A heat is an exercise with one choice of the givens, and has a baseline of its own. A variant
 * that is right has no STOP.
 */
#pragma once

#include "analysis/lab/exercises.h"
#include "analysis/measure/study.h"

/* With more, the record would be too large to read back. */
enum {
    RACE_TIMED_LIMIT = 500, /* entries */
    RACE_CASE_LIMIT = 5000, /* the cases of all other racers */
};
#define RACE_DEFAULT_LAB "race"
#define RACE_SOURCE_LIMIT ((size_t)1 << 20)
#define RACE_ROOM "room" /* and a number: the folder that an entry is built in */

/* Subjects: a racer on a case; its whole program, beside a region; a heat's empty sandbox. */
#define RACE_SUBJECT "e%zu-%s"
#define RACE_WHOLE_SUFFIX "-whole"
#define RACE_IDLE_SUBJECT "idle%zu"

/* At the top of the results folder: what the command prints, without and with --json. */
#define RACE_SCREEN_FILE "race.txt"
#define RACE_GRADESCOPE_FILE "race.json"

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
} race_request_t;

extern const study_t study_race;
void race_plan(plan_t *plan);

/* The entries of the race in a results folder, after the attempts that came before it. */
json_t *race_attempts(const char *results_dir);

typedef enum { ROLE_BASELINE, ROLE_ENTRY, ROLE_RIVAL } race_role_t;
static const char *const race_role_names[] = {"baseline", "entry", "mark"};

/* Where a variant can be stopped, in the order that it gets there. */
typedef enum {
    STAGE_READING,
    STAGE_BUILDING,
    STAGE_CHECKING,
    STAGE_ASAN,
    STAGE_TIMING,
    STAGE_COUNTING,
} race_stage_t;
static const char *const race_stage_names[] = {"reading", "building", "checking", "asan",
                                               "timing",  "counting", NULL};

/* A STOP, as it is read. A text that it lacks is "". */
typedef struct {
    bool is_out;   /* false: there is no STOP */
    bool is_wrong; /* it gave a wrong result, or ASan stopped it; any other has failed */
    race_stage_t stage;
    const char *where;   /* the case, if that matters */
    const char *message; /* why it could not be read, built or measured; or else how it ended: */
    bool timed_out;
    const char *signal;
    double exit_status;
    const char *log;
    const char *asan_log;
    const json_t *said; /* the driver's notes, and what output_agrees adds; NULL if it never ran */
} stop_t;

/* `record` may be NULL. */
stop_t stop_read(const json_t *record);
