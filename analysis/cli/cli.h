/* cli.h: what a subcommand is, and the little that they all share. */
#pragma once

#include "analysis/measure/collector.h"
#include "analysis/report/table.h"
#include "common/containers.h"

typedef struct {
    const char *name;  /* "time-limit" */
    const char *value; /* what the help calls its value: "SECONDS"; NULL for a switch */
    const char *help;

    /* "compare.limit_s", or several with spaces between: the flag sets these, under their rules.
     * The help shows the default, and the command needs no code for the flag. */
    const char *setting;
    const char *fallback; /* the value when the flag is not given; the help shows it */
    const char *choices;  /* "time, counts": the value is a list of some of these */
} flag_t;

#define FLAGS(...) ((const flag_t[]){__VA_ARGS__, {.name = NULL}})

typedef struct command command_t;

/* A command as it was typed. Its arena holds all of it, until the command has ended. */
typedef struct {
    const command_t *command;
    const char *const *arguments; /* those that are no flags; ends in NULL */
    config_t *config; /* if the command takes --config: with that file and the flags applied */
    arena_t *arena;
    GHashTable *given; /* a flag's name -> its values */
} call_t;

struct command {
    const char *name;
    const char *arguments; /* "FILE", "SHARE [FACTOR]" or "" */
    int min_arguments;
    int max_arguments;
    const char *summary;      /* one line, no full stop */
    const char *examples;     /* lines that start with two spaces and end in "\n" */
    const flag_t *flags;      /* its own: FLAGS({"new", "FILE", .help = ""}, ...), or NULL */
    const char *shared_flags; /* "out config": some of `shared_flags` in cli.c; may be NULL */
    char *(*describe)(void);  /* a further part of its help, which the caller frees; may be NULL */
    bool (*before_parsing)(GError **error); /* may be NULL */

    /* Gives the exit status; if *error is set, that decides. */
    int (*action)(const call_t *call, GError **error);
    int (*run)(const command_t *command, int argc, char **argv, GError **error);
};

/* Parse argv, which starts with the command's name, and carry out the command or show its help. */
int command_call(const command_t *command, int argc, char **argv, GError **error);

/* Whether the flag was given. */
bool call_has(const call_t *call, const char *flag);

/* Its last value, else its fallback, else NULL. */
const char *call_text(const call_t *call, const char *flag);

/* Its value each time that it was given, ending in NULL; NULL if it was not given. */
const char *const *call_texts(const call_t *call, const char *flag);

/* call_text as a list: in lower case, cut at commas, semicolons and spaces. Never NULL. */
const char *const *call_list(const call_t *call, const char *flag);
bool call_lists(const call_t *call, const char *flag, const char *item);

/* Options for measuring, with the call's settings and --data-dir, that report to the terminal. */
collector_options_t call_measuring(const call_t *call, const void *request);

/*
 * Parse `options` (ended by G_OPTION_ENTRY_NULL; use G_OPTION_ARG_FILENAME for every string, so
 * that no locale converts it) and --help. Gives the other arguments, after checking how many
 * there are. The caller owns them.
 */
GStrv cli_parse(const command_t *command, const GOptionEntry *options, int argc, char **argv,
                GError **error);

/* To stderr. Progress overwrites itself on a terminal. */
void cli_progress(const char *text);
void cli_notice(const char *text);

/* Options that report through the two above. */
collector_options_t cli_collector_options(const config_t *config, const char *data_dir);

/* To stdout, aligned or as CSV. main reports a failed write. */
void cli_print_table(const table_t *table, bool as_csv);

/* Clear the progress line, before printing anything else. */
void cli_progress_end(void);

/* Say where a finished results folder is. */
void cli_print_results(const char *out_dir);

/* Options that several commands have. */
#define OPTION_CONFIG(variable)                                                                    \
    {                                                                                              \
        "config", 0, 0, G_OPTION_ARG_FILENAME, &(variable), "Settings that replace the defaults",  \
            "FILE"                                                                                 \
    }
#define OPTION_DATA_DIR(variable)                                                                  \
    {                                                                                              \
        "data-dir", 0, 0, G_OPTION_ARG_FILENAME, &(variable), "Where the datasets are", "DIR"      \
    }
#define OPTION_SYSFS(variable)                                                                     \
    {                                                                                              \
        "sysfs", 0, 0, G_OPTION_ARG_FILENAME, &(variable), "A folder that stands for /sys", "DIR"  \
    }
#define OPTION_OUT(variable)                                                                       \
    {                                                                                              \
        "out", 0, 0, G_OPTION_ARG_FILENAME, &(variable), "The results folder (default: results)",  \
            "DIR"                                                                                  \
    }
