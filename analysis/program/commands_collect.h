/*
 * commands_collect.h: the measuring behind `plab compare` and `plab scale`. The subjects and notes
 * that it leaves are described in analysis/program/timed_commands.h.
 */
#pragma once

#include "analysis/core/command_line.h"
#include "analysis/measure/collector.h"

typedef struct {
    const GPtrArray *commands; /* of command_line_t; the first is the baseline */
    bool needs_same_output;
    bool with_counts;
    bool with_memory;
    bool with_functions;
} compare_request_t;

typedef struct {
    const char *pattern;       /* the command with its {} */
    const GArray *values;      /* of double, rising */
    const GPtrArray *commands; /* of command_line_t, one a value */
} scale_request_t;

/* For collector_options_t's `collect`, each with its request. */
bool compare_collect(collector_t *collector, GError **error);
bool scale_collect(collector_t *collector, GError **error);
