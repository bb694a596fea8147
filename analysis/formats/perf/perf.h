/* perf.h: what `perf stat` prints, as CSV (-x), JSON (-j) or text, with other text around it. */
#pragma once

#include "common/common.h"

#define PERF_FILE_LIMIT (128 * MIB)
enum {
    PERF_LINE_COUNT_LIMIT = 3000000,
    PERF_LINE_LIMIT = 4096, /* a longer line is other text */
    PERF_RUN_LIMIT = 10000,
    PERF_SERIES_LIMIT = 500000, /* events times CPUs, sockets or threads */
};

typedef enum {
    PERF_COUNTED,
    PERF_MULTIPLEXED, /* counted part of the time; perf has already scaled it up */
    PERF_PARTIAL,     /* never counted in some intervals or on some CPUs: the sum is too low */
    PERF_NOT_COUNTED,
    PERF_NOT_SUPPORTED,
} perf_status_t;

/* "counted", "not supported". */
extern const char *const perf_status_names[];

/* One event in one interval and place. */
typedef struct {
    size_t line;
    size_t run;        /* from 1 */
    double time_s;     /* NAN without -I, and in its summary */
    const char *place; /* "CPU3", "S0-D0-C1", "name-1234" or "" */
    const char *event;
    const char *unit;
    perf_status_t status; /* counted, not counted or not supported */
    double value;
    double variance_pct;
    double run_ns;
    double running_pct;
} perf_row_t;

/* One event, summed over intervals and CPUs and averaged over runs. Hybrid core types are
 * different events, and so are cgroups. */
typedef struct {
    const char *name;    /* as perf prints it: "cpu_core/cycles:u/"; then " CGROUP" if any */
    const char *unit;    /* "" for a plain count; always "msec" for task-clock and cpu-clock */
    double value;        /* NAN unless something was counted */
    double running_pct;  /* the mean over its rows; NAN if the file does not say */
    double variance_pct; /* of `perf stat -r`; NAN without it, or when rows were summed */
    perf_status_t status;
    size_t rows;      /* how many were summed */
    bool is_repeated; /* listed twice in a run: the better covered reading is the one used */
    size_t runs;      /* that counted it */
    double deviation; /* the standard deviation over them; NAN for one */
    double least;
    double most;
} perf_event_t;

typedef struct {
    GPtrArray *events; /* of perf_event_t, in the file's order; never empty */
    size_t runs;
    GPtrArray *each_run;  /* of perf_stat_t; NULL in those themselves */
    bool has_reruns;      /* some event is in several runs */
    bool mixes_commands;  /* and those ran different commands, so its mean says nothing */
    const char *command;  /* "" unless the heading of one of `each_run` states it */
    size_t intervals;     /* 0 without -I */
    size_t places;        /* CPUs, cores, sockets or threads; 0 if perf summed them itself */
    double elapsed_s;     /* NAN unless the text form of one run states it */
    size_t summary_line;  /* where totals start that repeat the intervals, and are left out; or 0 */
    GArray *unread_lines; /* of size_t: like counts, but no rows of perf's; NULL in `each_run` */
} perf_stat_t;

/*
 * `text` is UTF-8 and is cut up in place. The arena owns the result. Each row that counts is added
 * to `rows`, an array of perf_row_t, unless that is NULL.
 */
perf_stat_t *perf_stat_parse(arena_t *arena, char *text, GArray *rows, GError **error);
perf_stat_t *perf_stat_read(arena_t *arena, const char *path, GError **error);

/* "cpu_core/cycles:u/" and "cpu_core/cycles/u" taken apart, in lower case. Long parts are cut. */
typedef struct {
    char pmu[64];
    char event[128];
    char modifiers[64];
    char cgroup[128]; /* in its own case */
} perf_name_t;

perf_name_t perf_name_split(const char *name);
