/*
 * perf_rows.h: inside this folder. Each form's reader finds rows, which are sorted into runs, added
 * up in each, and averaged over all.
 */
#pragma once

#include "analysis/formats/perf/perf.h"
#include "common/text.h"

/* Patterns ignore case. Two parts of them: a unit, and what an event's name can be. */
#define PERF_PATTERN(text)                                                                         \
    {                                                                                              \
        .source = "(?i)" text                                                                      \
    }
#define PERF_UNITS "msec|ns|Joules|MiB|MB|Bytes"
#define PERF_EVENT                                                                                 \
    "(?:(?:cycles|instructions|branches|faults|migrations|slots|cs|r[0-9a-f]{2,})(?::\\w+)?"       \
    "|[a-z]\\w*[-_.:][a-z][\\w.:-]*|\\w+/[^/ ]+/\\S*)"

/* A row with nothing known. */
perf_row_t perf_row_new(size_t line);

/* Set the value and status. `is_grouped`: three digits after a mark are thousands. */
bool perf_row_set_value(perf_row_t *row, const char *text, bool is_grouped, GError **error);

/* Whether the text is <not counted> or <not supported>. */
bool perf_is_missing(const char *text);

/* A time or percentage, whose "." or "," can only be the decimal mark. NAN if it is not one. */
double perf_decimal(const char *text);

bool perf_is_clock(const char *event);
bool perf_is_known_unit(const char *text);

/* For lines that could as well be the measured program's own output. */
bool perf_looks_like_event(const char *text);

/* Whether a number stands before an event's name, with anything before it. */
bool perf_looks_like_count(const char *line);

/* The rows of a whole file. */
typedef struct perf_runs perf_runs_t;
perf_runs_t *perf_runs_new(arena_t *arena, const perf_visitor_t *visitor);

bool perf_runs_is_empty(const perf_runs_t *runs);
bool perf_runs_add(perf_runs_t *runs, const perf_row_t *row, GError **error);

/* A run starts here. `command` is "" if unknown. */
bool perf_runs_announce(perf_runs_t *runs, const char *command, GError **error);

/* Here stands text that perf would not print among the rows of one run. */
bool perf_runs_interrupt(perf_runs_t *runs, GError **error);
bool perf_runs_set_elapsed(perf_runs_t *runs, double elapsed_s, GError **error);

/* The result is in the arena of `runs`. */
perf_stat_t *perf_runs_finish(perf_runs_t *runs, GError **error);

typedef struct {
    char separator[16];   /* of the last row */
    size_t last_full_row; /* its line; a full row has the run time and percentage */

    /* Rows of a perf before 4.1 lack those two, and so could be any program's output. They are set
     * aside, as lines_t, and count only in a file that has nothing else. NULL: count them now. */
    GArray *short_rows;
} perf_csv_t;

bool perf_csv_line(perf_csv_t *csv, const lines_t *lines, perf_runs_t *runs, bool *is_row,
                   GError **error);

typedef struct {
    bool has_heading; /* anywhere in the file; without one it is an excerpt */
    bool in_block;
    bool in_intervals;
    perf_row_t held; /* until its last line has been seen; `event` is NULL if there is none */
} perf_text_t;

perf_text_t perf_text_start(const char *text);
bool perf_text_line(perf_text_t *reader, const lines_t *lines, perf_runs_t *runs, bool *is_read,
                    GError **error);
bool perf_text_flush(perf_text_t *reader, perf_runs_t *runs, GError **error);

/* Joins the lines that carry on the current one to it. */
void perf_unwrap(lines_t *lines, bool in_block);

bool perf_is_json(const char *text);
bool perf_json_read(const char *text, perf_runs_t *runs, GError **error);

/* The first line of a run in a file written with -o. */
#define PERF_RUN_MARK "# started on"
