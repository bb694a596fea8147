/* limits.h: shows a diagnosis on a page. */
#pragma once

#include "analysis/cycles/diagnosis.h"
#include "analysis/report/report.h"

/*
 * The answer, the tables program_limits and cycle_stack, the stacked bar, each loop's evidence and
 * advice, and the graphs of a loop that waits for memory. If the model declined, a warning.
 *
 * `subject` is NULL for the only program of a report. Otherwise it is the name in the tables' last
 * column, and several calls add to the same tables.
 */
void limits_present(section_t *section, const diagnosis_t *diagnosis, const char *subject);

/* A row of any table that is like program_limits. */
void limits_put_row(table_t *table, const hot_loop_t *loop, const char *subject);
