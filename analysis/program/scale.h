/* scale.h: inside the two studies of `plab scale`. */
#pragma once

#include "analysis/metrics/scale_fit.h"
#include "analysis/program/timed_commands.h"

typedef struct {
    const timed_command_t *commands;
    scale_point_t points[SCALED_LIMIT]; /* one a command */
    size_t count;
    const char *pattern; /* as code, for the report */
} scaled_t;

bool scaled_load(scaled_t *scaled, const raw_t *raw, report_t *report, GError **error);

/* A warning for each value at which the command failed, and how the rest were timed. */
void scaled_tell_method(section_t *section, const scaled_t *scaled);
