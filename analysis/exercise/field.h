/* field.h: a race while it is measured: who is in it, and where each one is built and run. */
#pragma once

#include "analysis/exercise/race.h"
#include "analysis/formats/outputs.h"

/* A check, or valgrind, does this part of a timed run's steps. */
enum { RACE_CHECKED_PART = 8 };

/* sandbox.c: the command that starts a program under bubblewrap, another user and limits. */

typedef struct {
    const plan_t *plan;
    bool has_bubblewrap;
    bool limits_scratch; /* its --size is newer than some distributions */
    bool changes_user;
    unsigned uid; /* 0: one for each room */
    unsigned gid;
    GPtrArray *visible; /* these two of absolute paths */
    GPtrArray *hidden;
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

/* Its folder is not yet made. The plan owns it. */
room_t *sandbox_room(const sandbox_t *sandbox);

/* Hands the folder to the room's user for a build, and takes it back afterwards. */
bool room_set_building(room_t *room, bool is_being_built, GError **error);

/* plan.c lines them up. */

typedef struct racer racer_t;

typedef struct {
    plan_t *plan;
    const race_request_t *request;
    sandbox_t sandbox;
    guint32 secret;    /* that the seeds are made from */
    GPtrArray *heats;  /* of lineup_t */
    GPtrArray *racers; /* of racer_t */
    bool is_small;     /* it has so few entries that each is timed and modelled */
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
    bool is_counted; /* its score is a count, and no speedup */
    double tolerance;
    const char *level; /* "-O2" if that is the last one in its builds; or "" */
    GArray *cases;     /* of case_t */
    GPtrArray *racers; /* the baseline first */
    racer_t *baseline;
    bool has_clock; /* its driver times a region of itself */
    bool is_alone;  /* and needs no other process or thread, so a scored count allows none */
    GHashTable *references; /* a command to what the baseline prints for it */
    GMutex lock;            /* over those */
} lineup_t;

struct racer {
    plan_t *plan;
    lineup_t *heat;
    const lab_exercise_t *exercise;
    size_t index;
    race_role_t role;
    race_file_t file;
    const char *cc;          /* that was asked for; NULL: as the build says */
    const char *compiler;    /* that it gets; NULL if no build line is a compiler's */
    const char *flags;       /* after the build's own; may be NULL */
    const char *command;     /* of a rival that is not built, and not checked; or NULL */
    GBytes *source;          /* while it is admitted */
    const char *source_name; /* in a room */
    GHashTable *rooms;       /* see room_of */
    size_t *steps;           /* of a timed run, by case */
    json_t *record;
};

/* admit.c */

/* What a racer is built by: `cc` in a build stands for the compiler of [race]. */
const char *racer_compiler(const racer_t *racer);

/*
 * Builds and checks a racer_t, and stops each variant that fails; for a baseline that is an error.
 * Baselines come first, and the rest may be admitted side by side.
 */
bool racer_admit(void *maker, GError **error);

/* NULL until it is built. Cases that are built alike share one. */
room_t *room_of(const racer_t *racer, case_t where, bool is_sanitised);

/* referee.c: a racer's runs, and whether they are right. */

/* The runs of one command of the exercise, by one racer on one case. */
typedef struct {
    referee_t referee;
    const racer_t *racer;
    const char *command;
    case_t where;
    const room_t *room; /* NULL for a rival's own command */
    race_stage_t stage;
    unsigned turn; /* in that stage: each has another seed, which is the same for all racers */
    size_t steps;
} runs_t;

/* The words of the command, filled in. The caller owns them. */
GStrv runs_words(const runs_t *runs);

/* One run, under no tool. How it ends is a result. `input` may be NULL. */
bool runs_start(const runs_t *runs, const char *input, process_result_t *result, GError **error);

/* The `said` of a run that ended well, with `is_right`. NULL if the lab or the machine failed. */
json_t *runs_judge(const runs_t *runs, const char *out, GError **error);

/* An entry does the baseline's steps, so that one reference serves a round; a slow one, fewer. */
bool runs_choose_steps(const runs_t *runs, const char *out, size_t *steps, GError **error);

/* A STOP, which the plan owns, of a run that ended so. `said` may be NULL. */
json_t *runs_stop(const runs_t *runs, const process_result_t *result, json_t *said);

/* A variant keeps the first STOP that it is given. */
void racer_stop(const racer_t *racer, size_t variant, json_t *stop);
bool racer_is_stopped(const racer_t *racer, size_t variant);

/* The exercise's `run`, for the engine to measure. The racer must be admitted, and not stopped. */
subject_t racer_subject(const racer_t *racer, case_t where, race_stage_t stage, size_t steps);
