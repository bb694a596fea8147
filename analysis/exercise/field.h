/* field.h: the measuring half of a race: who is in it, and where each one is built and run. */
#pragma once

#include "analysis/exercise/race.h"
#include "analysis/lab/lab.h"
#include "analysis/measure/plan.h"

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
bool sandbox_open(sandbox_t *sandbox, collector_t *collector, const race_request_t *request,
                  GError **error);

/* Lets every room read this file, or whatever this compiler needs of its installation. */
void sandbox_show_file(sandbox_t *sandbox, const char *path);
void sandbox_show_compiler(sandbox_t *sandbox, const char *cc);

/* Its folder is not yet made. The sandbox's arena owns it. */
room_t *sandbox_room(const sandbox_t *sandbox, collector_t *collector);

/* Hands the folder to the room's user for a build, and takes it back afterwards. */
bool room_set_building(room_t *room, bool is_being_built, GError **error);

/* output.c: what a driver prints, as analysis/probe/plab_exercise.h lays it out. */

/* Its lines "@TAG NAME TEXT" as {NAME: TEXT}, the last of each name. The caller owns it. */
json_t *output_tagged(const char *out, const char *tag);

/*
 * Whether the results agree. If not, `said` gets the first difference: {element, expected, got}, or
 * {missing}. It gets the `max_error` in either case.
 */
bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said);

/* admit.c: building a racer, and judging its runs. */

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
    bool has_clock;         /* its driver times a region of itself */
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

/* Builds and checks it, and stops each variant that fails. Baselines come first; the rest may be
 * admitted side by side. A baseline that fails is an error. */
bool racer_admit(racer_t *racer, GError **error);

/* Sets its steps to as many as fill `run_s`. For a baseline or a command, while nothing else runs.
 */
bool racer_calibrate(racer_t *racer, GError **error);

bool racer_is_stopped(const racer_t *racer, size_t variant);

/* The exercise's `run`, for the engine to measure. The racer must be admitted, and not stopped. */
subject_t racer_subject(racer_t *racer, case_t where, race_stage_t stage, size_t steps);

/* `cc` in a build stands for the compiler of [race]. The field owns the name. */
const char *racer_compiler(const racer_t *racer);
