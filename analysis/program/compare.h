/* compare.h: inside the study of `plab compare`. */
#pragma once

#include "analysis/metrics/speed_verdict.h"
#include "analysis/program/timed_commands.h"

typedef enum {
    OUTPUT_UNKNOWN, /* one of the two failed, or printed more than is kept */
    OUTPUT_SAME,
    OUTPUT_DIFFERS,
    OUTPUT_VARIES, /* one of the two does not agree with itself */
} sameness_t;

/* A command beside the baseline. What cannot be said is NAN. */
typedef struct {
    const timed_command_t *command;
    char label[2]; /* "A" for the baseline */
    speed_verdict_t verdict;
    sameness_t output;
    figure_t time_s;
    figure_t speedup;
    double cpu_s;
    figure_t cpu_speedup;
    double ic_speedup;
    figure_t cpi_speedup; /* with an interval where it comes from the CPU times */
} entry_t;

/* The first entry is the baseline. */
typedef struct {
    const raw_t *raw;
    entry_t entries[COMPARED_LIMIT];
    size_t count;
} comparison_t;

sameness_t compare_outputs(const timed_command_t *baseline, const timed_command_t *command);

/* Each adds to the section, in this order. */
void compare_tell_verdicts(section_t *section, const comparison_t *comparison);
void compare_tell_outputs(section_t *section, const comparison_t *comparison);
void compare_tell_counts(section_t *section, const comparison_t *comparison);
bool compare_tell_functions(section_t *section, const comparison_t *comparison, GError **error);
