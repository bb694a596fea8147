/*
 * perf_reader.h: inside this folder. Each form's reader finds rows, which are sorted into runs,
 * added up in each, and averaged over all.
 */
#pragma once

#include "analysis/formats/perf/perf.h"

/* Patterns ignore case. Two parts of them: a unit, and what an event's name can be. */
#define PERF_PATTERN(text)                                                                         \
    {                                                                                              \
        .source = "(?i)" text                                                                      \
    }
#define PERF_UNITS "msec|ns|Joules|MiB|MB|Bytes"
#define PERF_EVENT                                                                                 \
    "(?:(?:cycles|instructions|branches|faults|migrations|slots|cs|r[0-9a-f]{2,})(?::\\w+)?"       \
    "|[a-z]\\w*[-_.:][a-z][\\w.:-]*|\\w+/[^/ ]+/\\S*)"

/* The first line of a run in a file written with -o. */
#define PERF_RUN_MARK "# started on"
#define PERF_JSON_KEY "\"counter-value\""

typedef struct {
    arena_t *arena;
    perf_stat_t *file; /* the result */
    GArray *rows;      /* as perf_stat_parse was given it */
    lines_t lines;
    GError *error; /* the first; reading ends with that line */

    /* CSV. Rows of a perf before 4.1 lack the run time and percentage, and so could be any
     * program's output. They are set aside, and count only in a file that has nothing else. */
    GArray *short_rows;   /* of lines_t; NULL once they count */
    size_t last_full_row; /* its line */
    char separator[16];   /* of the last row */

    /* Text. */
    bool has_heading; /* anywhere in the file; without one it is an excerpt */
    bool in_block;
    bool in_intervals;
    perf_row_t held; /* until its last line has been seen; `event` is NULL if there is none */

    /* The current run. A series is one event in one place. */
    perf_stat_t *run;
    bool is_announced;    /* its rows follow a heading or a mark */
    double time_s;        /* of its latest interval */
    GArray *stretch;      /* of perf_row_t: rows with no time, and no other text between them */
    GPtrArray *latest;    /* of perf_row_t: each series' last, in case a better reading follows */
    GHashTable *series;   /* the same rows, as a set */
    GHashTable *by_event; /* its totals */
} perf_reader_t;

#define perf_refuse(reader, ...)                                                                   \
    set_input_error((reader)->error ? NULL : &(reader)->error, __VA_ARGS__)

/* What every form shares (perf.c). */

/* A row with nothing known. */
perf_row_t perf_row_new(size_t line);

/* `is_grouped`: three digits after a mark are thousands. The value is NAN if it is no count. */
number_reading_t perf_read_count(const char *text, bool is_grouped);

/* Sets the row's value and status from such a count, or from <not counted> or <not supported>. */
void perf_set_value(perf_reader_t *reader, perf_row_t *row, const char *text, bool is_grouped);
bool perf_is_missing(const char *text);

/* A time or percentage, whose "." or "," can only be the decimal mark. NAN if it is not one. */
double perf_decimal(const char *text);

bool perf_is_clock(const char *event);
bool perf_is_unit(const char *text); /* a known one, or none */

/* For lines that could as well be the measured program's own output. */
bool perf_looks_like_event(const char *text);

/* Whether a number stands before an event's name, with anything before it. */
bool perf_looks_like_count(const char *line);

/* The forms (perf_csv.c, perf_text.c). A reader of a line tells whether it was one of perf's. */

bool perf_csv_line(perf_reader_t *reader);
void perf_json_read(perf_reader_t *reader, const char *text);
bool perf_text_has_heading(const char *text);
bool perf_text_line(perf_reader_t *reader);
void perf_text_flush(perf_reader_t *reader);

/* Joins the lines that carry on the current one to it. */
void perf_unwrap(lines_t *lines, bool in_block);

/* The runs (perf_runs.c). */

void perf_runs_start(perf_reader_t *reader);
void perf_runs_add(perf_reader_t *reader, perf_row_t row);
bool perf_runs_are_empty(const perf_reader_t *reader);

/* A run starts here. `command` is "" if unknown. */
void perf_runs_announce(perf_reader_t *reader, const char *command);

/* Here stands text that perf would not print among the rows of one run. */
void perf_runs_interrupt(perf_reader_t *reader);

/* Fills in the file's events. */
void perf_runs_finish(perf_reader_t *reader);
