/* program_collect.h: how `plab profile` collects its study. */
#pragma once

#include "analysis/measure/collector.h"
#include "analysis/metrics/time_profile.h"
#include "analysis/program/program.h"

/* What the command passes as collector_options_t's `request`. */
typedef struct {
    const char *const *argv;
    const char *input; /* a file for its standard input, or NULL */

    /* All false: every part, but for a valgrind pass that could not finish. */
    bool only[PROGRAM_PARTS];

    void (*show_time)(const time_profile_t *profile); /* called as soon as that is known */
} program_request_t;

bool program_collect(collector_t *collector, GError **error);
