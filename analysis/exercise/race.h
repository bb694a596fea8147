/*
 * race.h: `plab race`. Entries to a lab's exercises are checked, measured, explained and scored.
 *
 * raw/race/ has each entry's source as eN.c and its compiler's remarks as eN.remarks. A case is
 * one variant at one size, and its subject is eN-CASE. The study's notes are:
 *
 *     {heats: [HEAT], entries: [ENTRY], attempts: [see race_attempts], isolation}
 *     HEAT   {exercise, score, is_in_region, functions, cache, tolerance, note, has_seed,
 *             has_workloads, variants, cases: [{name}],
 *             awards: [award_t]}
 *     ENTRY  {name, role, heat, student, file, path, cc, flags, checks, passed, max_error,
 *             asan: "clean" or why it did not run, cores: where it has threads, explained:
 *             {subject, variant, size} or {is_short}, stops: {VARIANT'S NUMBER: STOP}}
 *     STOP   {stage, case, timed_out, signal, exit_status, log, message, asan_log, said}
 *
 * A heat is an exercise with one choice of the givens, and has a baseline of its own. A variant
 * that is right has no STOP. `said` holds the driver's notes (analysis/probe/plab_exercise.h) and
 * the first difference from the baseline's output.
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
} race_request_t;

extern const study_t study_race;

enum { REMARK_LOOP_LIMIT = 500 };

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

/* Measuring: who is in the race, and where each one is built and run. */

/* sandbox.c: the command that starts a program under bubblewrap, another user and limits. */

typedef struct {
    bool has_bubblewrap;
    bool limits_scratch; /* its --size is newer than some distributions */
    bool changes_user;
    unsigned uid; /* 0: one for each room */
    unsigned gid;
    const config_t *config;
    GPtrArray *visible; /* these two of absolute paths */
    GPtrArray *hidden;
    arena_t *arena;
} sandbox_t;

/* A folder with one build of one racer, which is all that the racer sees of the race. */
typedef struct {
    wrapper_t wrapper;
    const sandbox_t *sandbox;
    const char *folder;
    unsigned number;
    bool is_being_built; /* the folder is writable only then */
    bool is_sanitised;   /* ASan reserves terabytes, so it has to limit its own memory */
    json_t *stop;        /* why the build failed; or NULL */
} room_t;

/* Finds the most that this machine allows. Fails if that is too little for the request. */
bool sandbox_open(sandbox_t *sandbox, const plan_t *plan, GError **error);

/* Lets every room read this file, or whatever this compiler needs of its installation. */
void sandbox_show_file(sandbox_t *sandbox, const char *path);
void sandbox_show_compiler(sandbox_t *sandbox, const char *cc);

/* Its folder is not yet made. The sandbox's arena owns it. */
room_t *sandbox_room(const sandbox_t *sandbox, collector_t *collector);

/* Hands the folder to the room's user for a build, and takes it back afterwards. */
bool room_set_building(room_t *room, bool is_being_built, GError **error);

enum {
    RACE_TURNS_A_STAGE = 100000,
    RACE_CHECKED_PART = 8, /* a check, or valgrind, does this part of a timed run's steps */
};

typedef struct racer racer_t;

typedef struct {
    const race_request_t *request;
    collector_t *collector;
    const config_t *config;
    arena_t *arena;
    sandbox_t sandbox;
    guint32 secret;    /* that the seeds are made from */
    GPtrArray *heats;  /* of lineup_t */
    GPtrArray *racers; /* of racer_t */
    size_t entered;    /* how many of them are entries */
    GMutex lock;       /* over the racers' stops */
} field_t;

/* One variant at one size. */
typedef struct {
    const char *name;
    size_t variant;
    const char *size; /* "" if the exercise has none; the same for `pack` */
    const char *pack;
    size_t whole; /* the steps that its times and counts are scaled to */
} case_t;

/* A heat. */
typedef struct {
    field_t *field;
    const lab_exercise_t *exercise;
    const givens_t *givens;
    size_t index;
    double tolerance;
    GArray *cases; /* of case_t */
    racer_t *baseline;
    bool has_clock; /* its driver times a region of itself */
    bool is_alone;  /* and needs no other process or thread, so a scored count allows none */
    GHashTable *references; /* a command to what the baseline prints for it */
    GMutex lock;            /* over those */
    json_t *record;
} lineup_t;

struct racer {
    lineup_t *heat;
    size_t index;
    race_role_t role;
    race_file_t file;
    const char *cc;      /* NULL: as the build says */
    const char *flags;   /* after the build's own; may be NULL */
    const char *command; /* of a rival that is not built, and not checked; or NULL */
    GHashTable *rooms;   /* the words of a build to its room_t */
    size_t *steps;       /* of a timed run, by case */
    json_t *record;
};

/* The runs of one command of the exercise, by one racer on one case. */
typedef struct {
    referee_t referee;
    racer_t *racer;
    const char *command;
    case_t where;
    race_stage_t stage;
    const room_t *room; /* NULL for a rival's own command */
    unsigned turn;      /* each has another seed, which is the same for all racers */
    size_t steps;
} runs_t;

/* referee.c: a racer's runs, and what a driver prints, as analysis/probe/plab_exercise.h lays it
 * out. */

/* Its lines "@TAG NAME TEXT" as {NAME: TEXT}, the last of each name. The caller owns it. */
json_t *output_tagged(const char *out, const char *tag);

/*
 * Whether the results agree. If not, `said` gets the first difference: {element, expected, got}, or
 * {missing}. It gets the `max_error` in either case.
 */
bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said);

/* The seconds of its region; NAN if it times none. */
double output_own_s(const char *out);

/* The words of the command, filled in. `file` is for a build. The caller owns them. */
GStrv runs_words(const runs_t *runs, const char *file);

/* One run, under no tool. How it ends is a result. `input` may be NULL. */
bool runs_start(const runs_t *runs, const char *input, process_result_t *result, GError **error);

/* The `said` of a run that ended well, with `is_right`. NULL if the lab or the machine failed. */
json_t *runs_judge(const runs_t *runs, const char *out, GError **error);

/* An entry does the baseline's steps, so that one reference serves a round; a slow one, fewer. */
bool runs_choose_steps(const runs_t *runs, const char *out, size_t *steps, GError **error);

/* The key in a racer's `rooms`, which the caller owns; and that room, or NULL before it is built.
 */
char *room_key(const racer_t *racer, case_t where, bool is_sanitised);
room_t *room_of(const racer_t *racer, case_t where, bool is_sanitised);

/* A new STOP; and giving one to a variant, which takes it over and keeps its first. */
json_t *stop_of(race_stage_t stage, const char *where, const process_result_t *result);
void racer_stop(const racer_t *racer, size_t variant, json_t *stop);
bool racer_is_stopped(const racer_t *racer, size_t variant);

/* The exercise's `run`, for the engine to measure. The racer must be admitted, and not stopped. */
subject_t racer_subject(racer_t *racer, case_t where, race_stage_t stage, size_t steps);

/* admit.c */

/* Builds and checks it, and stops each variant that fails. Baselines come first; the rest may be
 * admitted side by side. A baseline that fails is an error. */
bool racer_admit(racer_t *racer, GError **error);

/* Sets its steps to as many as fill `run_s`. For a baseline or a command, while nothing else runs.
 */
bool racer_calibrate(racer_t *racer, GError **error);

/* `cc` in a build stands for the compiler of [race]. The field owns the name. */
const char *racer_compiler(const racer_t *racer);

/* Rendering: the entries as loaded, with their scores and points. */

/* Subjects beside the cases: a sandbox with nothing in it, by heat; a region's whole program. */
#define RACE_IDLE_SUBJECT "idle%zu"
#define RACE_WHOLE_SUFFIX "-whole"

/* Some of a heat's cases. */
typedef struct {
    int variant; /* each by its place in the exercise's list; -1 for all */
    int size;
} scope_t;
#define SCOPE_ALL ((scope_t){-1, -1})

typedef struct standing standing_t;

typedef struct {
    const json_t *record;
    const char *exercise;
    score_kind_t score;
    size_t variant_count; /* each of these three is at least 1 */
    size_t size_count;
    size_t case_count; /* by variant, and within that by size */
    bool is_timed;
    GPtrArray *phases; /* the names of the parts that its driver times */
    standing_t *baseline;
    GPtrArray *standings; /* the baseline, the entries by rank, those without one, the rivals */
    size_t entered;       /* how many of them are entries */
    bool
        is_crowded; /* it has several, or a class's, so the screen has their ranks and no details */
} heat_t;

/* A run of a counted exercise: what is scored, and the rest of the program. */
typedef struct {
    double inside[SCORE_KINDS];
    double outside[SCORE_KINDS];
} division_t;

/* What is known of one racer on one case. */
typedef struct {
    const measurement_t *measured; /* NULL if it did not get that far */
    series_t seconds;              /* as far as they are confirmed from outside */
    counts_t counts;               /* of what the exercise counts */
    const division_t *division;    /* NULL unless the score is a count */
} case_result_t;

struct standing {
    const raw_t *raw;
    const heat_t *heat;
    size_t index; /* in the record */
    const json_t *record;
    const char *name;
    race_role_t role;
    const json_t **stops;   /* by variant; NULL for one that is right */
    case_result_t *results; /* by case */

    double unconfirmed;         /* its time from outside over that by its own clock; or NAN */
    double hidden_instructions; /* that ran outside what is counted, and were added; or 0 */
    double score;               /* over all cases */
    const GArray *earnings;     /* of earning_t */
    double points;
    double max_points;
    size_t rank; /* from 1; 0 if no variant is right */
};

/* Of heat_t. The study owns them. */
const GPtrArray *heats_load(const raw_t *raw, GError **error);

/* The scope of one case, or past the last of all; and its name, or "all". */
scope_t heat_case(const heat_t *heat, size_t index);
const char *heat_label(const heat_t *heat, scope_t scope);
const char *heat_variant(const heat_t *heat, int variant); /* "" if it has no variants */

/* The first stop in the scope, or NULL; and whether that is a wrong result, not a failure. */
const json_t *standing_stop(const standing_t *standing, scope_t scope);
bool stop_is_wrong(const json_t *stop);

/* `phase` is NULL for the whole. The series is empty, and the others unknown, if it was not timed.
 */
series_t standing_seconds(const standing_t *standing, scope_t scope, const char *phase);
figure_t standing_speedup(const standing_t *standing, scope_t scope, const char *phase);
figure_t standing_share(const standing_t *standing, scope_t scope, const char *phase);
double standing_steps(const standing_t *standing, scope_t scope);
speed_verdict_t standing_speed(const standing_t *standing, scope_t scope, const char *phase);

/* As in the tables: that of its speed, or "right" where the score is a count. */
const char *standing_verdict(const standing_t *standing, scope_t scope);

counts_t standing_counts(const standing_t *standing, scope_t scope);

/* Its speedup or its count; NAN unless all of the scope is right. */
double standing_score(const standing_t *standing, scope_t scope);
source_t heat_score_source(const heat_t *heat);

/* One clause of the exercise's points, with its bounds as numbers, and what it gave. */
typedef struct {
    award_t award;
    scope_t scope;
    double score;
    double earned; /* NAN if the score could not be measured, through no fault of the entry */
} earning_t;

/* The entries of the race in a results folder, after the attempts that came before it. */
json_t *race_attempts(const char *results_dir);

/* plan.c */
void race_plan(plan_t *plan);

/* A reading of its timed runs, such as "own" or a phase; empty if there is none. */
series_t case_reading(const case_result_t *result, const char *name);

/* confirm.c. The baseline must be loaded first. */

/* A case's time as the racer gives it; then all of them, once they are held against ours. */
series_t claimed_seconds(const standing_t *standing, size_t index, size_t heat_index);
void confirm_times(standing_t *standing);

/* Sets a case's counts in a counted exercise; they stay unknown if a run is missing. */
void confirm_counts(standing_t *standing, size_t index);

/* entry.c */

/* Fills its section, and adds to the table race_loops. */
bool entry_present(section_t *section, const standing_t *standing, table_t *loops, GError **error);

/* In Markdown: why a variant is stopped; the entry in a sentence; a message of a tool or the
 * engine. */
const char *entry_headline(report_t *report, const standing_t *standing);
const char *race_message(report_t *report, const char *message);

/* What earns those points, in plain text. */
const char *entry_rule(report_t *report, const heat_t *heat, const earning_t *earning);

/* Its rows of race_checks. */
void entry_add_check(table_t *table, const standing_t *standing);
double entry_max_error(const standing_t *standing);

/* speed.c */

/* A row of the table `race`; and in the last row of any table, its verdict, score and IC x CPI. */
void speed_add_row(table_t *table, const standing_t *standing, scope_t scope);
void speed_set_split(table_t *table, const standing_t *standing, scope_t scope);
source_t speed_source(const standing_t *standing, scope_t scope);

/* A column for each case; and in them, the speedups of a phase, or with NULL of the whole. */
void speed_add_columns(table_t *view, const heat_t *heat);
void speed_set_cells(table_t *view, const standing_t *standing, const char *phase);

/* How much faster it is and why; and, for the page, the evidence in its hot code. */
void speed_present(section_t *section, const standing_t *standing);
bool speed_present_code(section_t *section, const standing_t *standing, GError **error);

/* remarks.c: what the compiler made of its loops. */
bool remarks_present(section_t *section, const standing_t *standing, table_t *table,
                     GError **error);
