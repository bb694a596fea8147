/* publish.h: everything in a results folder that is made from raw/. */
#pragma once

#include "analysis/report/report.h"

/*
 * Write tables, plots, pages and the manifest into `draft`, from its raw/. A plot that cannot be
 * drawn becomes a warning in its section, with the reason; *failure is set if a tool was there and
 * failed. Without the tool, the graph in `earlier_folder` serves if its table is unchanged.
 */
bool publish(report_t *report, const char *draft, const char *earlier_folder, GError **failure,
             GError **error);

/* manifest.json, from the studies' records in raw/. The caller owns it. */
json_t *manifest_gather(const char *results_dir);
