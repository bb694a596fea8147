/* cli.h: what a subcommand is, and the little that they all share. */
#pragma once

#include "analysis/measure/collector.h"
#include "analysis/report/table.h"

typedef struct command command_t;
struct command {
    const char *name;
    const char *arguments; /* "FILE", "SHARE [FACTOR]" or "" */
    int min_arguments;
    int max_arguments;
    const char *summary;     /* one line, no full stop */
    const char *examples;    /* lines that start with two spaces and end in "\n" */
    char *(*describe)(void); /* a further part of its help, which the caller frees; may be NULL */

    /* argv[0] is the command's name. Gives the exit status; if *error is set, that decides. */
    int (*run)(const command_t *command, int argc, char **argv, GError **error);
};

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
