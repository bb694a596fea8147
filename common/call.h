/* call.h: a program's command line, read by a table of its flags. */
#pragma once

#include "common/common.h"

typedef struct {
    const char *name;  /* "time-limit" */
    const char *value; /* what the help calls its value: "SECONDS"; NULL for a switch */
    const char *help;
    const char *fallback; /* the value when the flag is not given; the help shows it */

    /* For plab. "compare.limit_s", or several with spaces between: the flag sets these, under
     * their rules. The help shows the default, and the command needs no code for the flag. */
    const char *setting;
    const char *choices; /* "time, counts": the value is a list of some of these */
} flag_t;

/* A command as it was typed. Its arena holds all of it, until the command has ended. */
typedef struct {
    arena_t *arena;
    GArray *flags;                /* of flag_t: those that it takes */
    GHashTable *given;            /* a flag's name -> its values */
    const char *const *arguments; /* those that are no flags; ends in NULL */
    struct config *config;        /* plab's settings, with --config and the flags applied */
    int *status;                  /* plab's exit status, unless an error decides it; 0 at first */
} call_t;

/* Fills `given` and `arguments`. With --help it prints the three texts and the flags, and exits. */
bool call_parse(call_t *call, char **argv, const char *usage, const char *summary,
                const char *examples, GError **error);

/* Whether the flag was given. */
bool call_has(const call_t *call, const char *flag);

/* Its last value, else its fallback, else NULL. */
const char *call_text(const call_t *call, const char *flag);

/* Its value each time that it was given, ending in NULL; NULL if it was not given. */
const char *const *call_texts(const call_t *call, const char *flag);
