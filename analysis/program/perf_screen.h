/* perf_screen.h: what `plab perf` shows of somebody's `perf stat` output. */
#pragma once

#include "analysis/formats/perf/perf.h"

typedef enum {
    PERF_SHOW_EVENTS, /* with their rates, unless as CSV */
    PERF_SHOW_RATES,
    PERF_SHOW_ROWS,
    PERF_SHOW_RUNS,
} perf_show_t;

typedef struct {
    perf_show_t show;
    bool as_csv;
    size_t run; /* from 1; 0 for all */
} perf_request_t;

/* Appends to `screen`. Doubts about the counts are notices. */
bool perf_screen(const char *path, const perf_request_t *request, GString *screen, GError **error);
