/* table_diff.h: the cells in which a CSV file differs from the table that it was written from. */
#pragma once

#include "analysis/report/table.h"

enum {
    DIFFERENCE_LIMIT = 1000, /* that are named; any more are counted */
};

/*
 * A line for each difference, or "" if there is none. Columns are found by name and rows by
 * position; numbers may differ by `tolerance`, relatively. `format` is that in which the file was
 * written: see upgrade.h for what an earlier one is let off. The caller owns the result.
 */
char *table_diff(const table_t *rebuilt, const char *csv, double format, double tolerance);
