/* cli.h: what a command is, how its flags are read, and the little that they all print. */
#pragma once

#include "analysis/measure/collector.h"
#include "analysis/report/report.h"
#include "common/call.h"

#define FLAGS(...) ((const flag_t[]){__VA_ARGS__, {.name = NULL}})

/* False sets *error, which decides the exit status. */
typedef bool action_t(const call_t *call, GError **error);

action_t command_run, command_report, command_render, command_import; /* report.c */
action_t command_doctor, command_data;                                /* setup.c */
action_t command_gprof, command_perf, command_amdahl;                 /* readers.c */
action_t command_lab, command_measure, command_worksheet;             /* lab.c */
action_t command_check, command_autograder;                           /* check.c */
action_t command_profile, command_compare, command_scale;             /* program.c */
action_t command_race, command_sweep; /* each in the file of its name */

typedef struct {
    const char *name;
    struct {
        const char *usage; /* "FILE", "SHARE [FACTOR]" or NULL */
        guint least, most;
    } arguments;
    const char *summary;      /* one line, no full stop */
    const char *examples;     /* lines that start with two spaces and end in "\n" */
    const flag_t *flags;      /* its own: FLAGS({"new", "FILE", .help = ""}, ...), or NULL */
    const char *shared_flags; /* "out config": some of `shared_flags`; may be NULL */
    char *(*describe)(void);  /* a further part of its help, which the caller frees; may be NULL */
    bool (*before_parsing)(GError **error); /* may be NULL */

    action_t *action;
} command_t;

/* The tables of commands.c. Each ends in a row with no name. */
extern const command_t command_table[];
extern const flag_t shared_flags[];

/* call_text as a list: in lower case, cut at commas, semicolons and spaces. Never NULL. */
const char *const *call_list(const call_t *call, const char *flag);

/* Options for measuring, with the call's settings and --data-dir, that report to the terminal. */
collector_options_t call_measuring(const call_t *call, const void *request);

/* To stderr. Progress is one line that overwrites itself, and only on a terminal. */
void cli_progress(const char *text);
void cli_notice(const char *text);

/* To stdout at once, in place of the progress line. main reports a failed write. */
void cli_print(const char *text);
void cli_print_report(const report_t *report, const char *study); /* NULL: all studies */
void cli_print_table(const table_t *table, bool as_csv);

/* Clear the progress line, before printing anything else. */
void cli_progress_end(void);

/* Say where a finished results folder is. */
void cli_print_results(const char *out_dir);
