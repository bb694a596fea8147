/* profile_view.h: a profile as the rows of a table, as source and machine code, and as flames. */
#pragma once

#include "analysis/metrics/profile.h"
#include "analysis/report/report.h"

/*
 * Adds a row to any table, and fills those of these columns that it has, with their intervals:
 *
 *     function, object, inlined_into, file, line, calls, samples (from gprof alone)
 *     self_pct, inclusive_pct, amdahl_max, inclusive_amdahl_max
 *     self_s (of one run), self_instructions (from callgrind alone)
 *     instructions, l1_misses, mispredictions (callgrind's, beside the sampler's time)
 *     function_pct, loop_pct, loop_instructions, packed_instructions, vector_bits (BY_LOOP)
 *
 * TABLE_SET can then add cells of the caller's own.
 */
void profile_put_row(table_t *table, const profile_t *profile, const profile_row_t *row);

/*
 * The same for the first `limit` rows of a grouping, with their `rank`; gives the table back. It
 * leaves out a function with no loop, and a library's line with no time of its own.
 */
table_t *profile_tabulate(table_t *table, const profile_t *profile, profile_grouping_t grouping,
                          size_t limit);

/* For a row of BY_LOOP: a heading, its source line by line, and its hottest loop's instructions. */
void profile_show_code(section_t *section, const profile_t *profile, const profile_row_t *row);

/* What the columns of those listings mean; once in a section. */
void profile_show_legend(section_t *section, const profile_t *profile);

/* A longer C++ name without its template arguments, which would hide the function. Plain text. */
const char *phrase_short_name(const char *name, size_t letters);

/* To follow "it": "is scalar", "uses 256-bit vectors". Plain text. */
const char *phrase_vectors(listed_loop_t loop);

/* The sampler's stacks as plots/NAME.svg and plots/NAME.folded, with what they mean. */
void profile_show_flames(section_t *section, const profile_t *profile, const char *name);

/* A stack as "outer;inner", and the time in it. */
typedef struct {
    char *frames;
    double microseconds;
} fold_t;

/*
 * A flame graph, as SVG that needs no script, of folds in which all that start alike stand
 * together. It cuts their frames up. The caller owns the result.
 */
char *flame_svg(const GArray *folds, const char *title);
