/* time_present.h: a user's program by time: its functions, its lines, and how counts differ. */
#pragma once

#include "analysis/metrics/placed_counts.h"
#include "analysis/metrics/time_profile.h"
#include "analysis/report/report.h"

#define TIME_TITLE "Where the time goes"
#define LINES_TITLE "Hot lines and loops"

/* Each fills a section. `counts` may be NULL for the lines, and `clock_hz` NAN. */
void time_present(section_t *section, const time_profile_t *profile);
void lines_present(section_t *section, const time_profile_t *profile,
                   const placed_counts_t *counts);
void contrast_present(section_t *section, const time_profile_t *profile,
                      const placed_counts_t *counts, double clock_hz);

/* The first two on one screen, as text that is safe for a terminal. The caller owns it. */
char *time_screen(const time_profile_t *profile);

/* For the files of this folder. */

/* The real function with most time of its own; NULL if no sample fell in any. */
const time_share_t *time_hottest(const time_profile_t *profile);

/* Whether it is part of an OpenMP library, where time is nearly always threads that spin. */
bool is_openmp_runtime(const sampled_function_t *function);

/* A line of the user's own source, with the time of the library calls on it. */
typedef struct {
    const place_t *place;
    double seconds;
    const char *text; /* "" if it was not saved */
} own_line_t;

/* Of own_line_t, hottest first, from the functions that have a listing. The caller owns it. */
GArray *own_lines(const time_profile_t *profile);
