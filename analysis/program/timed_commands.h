/*
 * timed_commands.h: what the studies of `plab compare` and `plab scale` share. Their notes are
 *
 *     {"commands": [{text, value, peak_bytes, simulation_s, problems: {PART: why it is missing}}],
 *      "load": as core/cpu_load.h has it, "pattern": the command with {}, "needs_same_output"}
 *
 * where `simulation_s` is the time that callgrind would have taken, if that was too long.
 */
#pragma once

#include "analysis/measure/study.h"

/* The subject of the Nth command, from 1. */
#define TIMED_COMMAND_NAME "command-%zu"

enum {
    COMPARED_LIMIT = 26, /* they are called A to Z */
    SCALED_LIMIT = 64,
};

typedef struct {
    const char *text; /* on one line */
    const json_t *note;
    const measurement_t *measurement;
    const char *failure; /* NULL if every run of it worked */
    series_t elapsed_s;
} timed_command_t;

/* At least one and at most `limit`, or NULL. The study owns them. */
const timed_command_t *timed_commands_load(const raw_t *raw, size_t limit, size_t *count,
                                           GError **error);

/* How they were timed, and a warning if the machine was busy. */
void timed_commands_method(section_t *section, const timed_command_t *commands, size_t count);

/* "12.35 ms" */
const char *timed_seconds(report_t *report, double seconds);
