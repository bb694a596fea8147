/*
 * commands.h: commands that are timed against each other: the studies of `plab compare` and
 * `plab scale`, whose rows a lab's own programs use too. Their notes are
 *
 *     {"commands": [{subject, text, value}], "pattern": the command with {}, "needs_same_output"}
 */
#pragma once

#include "analysis/formats/outputs.h"
#include "analysis/measure/study.h"
#include "analysis/metrics/growth.h"

enum {
    COMPARED_LIMIT = 26, /* they are called A to Z */
    SCALED_LIMIT = 64,
};

extern const study_t study_compare, study_scale, study_threads;

/* What each of the three studies is asked. */
typedef struct {
    GPtrArray *commands; /* of command_line_t; the first is the baseline */

    /* Of `plab scale`. */
    const char *pattern; /* the command with its {} */
    GArray *values;      /* of double, one a command, rising */

    /* Of `plab compare`. */
    const char *const *parts; /* some of why, counts, memory, functions; NULL: all that is quick */
    output_rule_t outputs;
    bool needs_same_output;
    const command_line_t *check; /* or NULL */
} commands_request_t;

/* Time the request's commands, each of which may fail; then pause. */
step_t *commands_plan_times(plan_t *plan);

typedef enum {
    OUTPUT_UNKNOWN, /* one of the two failed, or printed more than is kept */
    OUTPUT_SAME,
    OUTPUT_DIFFERS,
    OUTPUT_VARIES, /* one of the two does not agree with itself */
} sameness_t;

typedef struct {
    const raw_t *raw;
    const char *subject;
    const char *text;    /* on one line */
    const char *variant; /* these two are of a lab's program; "" and NAN if it has none */
    double size;
    double value; /* the size or the number of threads that it is a point for */
    const measurement_t *measurement;
    const char *failure; /* NULL if every run of it worked */
    series_t elapsed_s;
    figure_t time_s;
    double cpu_s;
    bool is_unsteady; /* its first run was far slower, so the timed ones may do less work */

    /* Beside its baseline, once it has been compared. What cannot be said is NAN. */
    const char *label; /* "A" for the baseline */
    speed_verdict_t verdict;
    sameness_t output;
    figure_t speedup;
    figure_t cpu_speedup;
    speedup_split_t split;
} timed_command_t;

/* Of timed_command_t, which the study owns. With none, or over `limit`, it is damaged: NULL. */
GPtrArray *commands_load(const raw_t *raw, const json_t *notes, size_t limit);

/* Add a row for it, with its variant and size if the table has those. */
void command_row(table_t *table, source_t source, const timed_command_t *command);

/* Why it has no time, or why its time is not that of the command alone. `name` is Markdown. */
void command_tell_doubts(section_t *section, const timed_command_t *command, const char *name);

/* A paragraph on how they were timed. */
void commands_tell_method(section_t *section, const GPtrArray *commands);

/* "12.35 ms" */
const char *phrase_seconds(double seconds);

/* compare.c: judges it, as a row of a table like `comparison`. The other two may be NULL. */
void compare_tabulate(table_t *table, timed_command_t *own, const timed_command_t *baseline,
                      const timed_command_t *previous);

/* compare_why.c: the steps after the verdict, and a section on what they found. */
void compare_plan_why(plan_t *plan, step_t *timing);
void compare_tell_why(report_t *report, const table_t *comparison, const GPtrArray *commands);

/* scale.c: a row for each command, and one for their fit. */
growth_t scale_tabulate_sizes(table_t *growth, table_t *fit, const GPtrArray *commands);
figure_t scale_tabulate_threads(table_t *scaling, table_t *fit, const GPtrArray *commands,
                                double free_cores);
