/* code_view.h: a hot function's source, line by line, and the machine code of its hottest loop. */
#pragma once

#include "analysis/metrics/hot_code.h"
#include "analysis/metrics/placed_counts.h"
#include "analysis/metrics/time_profile.h"
#include "analysis/report/report.h"

/* Both views of a listing of `profile`, under a line that names it. `counts` may be NULL. */
void code_view_add(section_t *section, const time_profile_t *profile, const listing_t *listing,
                   const placed_counts_t *counts);

/* What the columns of those views mean; once in a section. */
void code_view_add_legend(section_t *section, const placed_counts_t *counts);

/* The loop alone: a sentence, and its instructions with their shares of the time. */
void code_view_add_loop(section_t *section, const time_profile_t *profile,
                        const listing_t *listing);

/* To follow "it": "is scalar", "uses 256-bit vectors". Plain text. */
const char *code_view_vectors(report_t *report, hot_loop_t loop);

/* The table NAME, with a row for the hottest loop of each listing that has one. */
const table_t *code_view_loop_table(report_t *report, const char *name,
                                    const time_profile_t *profile);

/* The table NAME, with a row for each line that has time, hottest first. `counts` may be NULL. */
const table_t *code_view_line_table(report_t *report, const char *name,
                                    const time_profile_t *profile, const placed_counts_t *counts);
