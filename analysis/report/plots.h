/* plots.h: draws a report's graphs with gnuplot and graphviz. */
#pragma once

#include "analysis/report/report.h"
#include "common/error.h"

/*
 * Draw every plot into folder/plots, from the CSV files in folder/tables. A plot that cannot be
 * drawn becomes a warning in its section, with the reason; *failure is set if a tool was there
 * and failed. Without the tool, the graph in `earlier_folder` serves if its table is unchanged.
 */
bool plots_draw(report_t *report, const char *folder, const char *earlier_folder, GError **failure,
                GError **error);
