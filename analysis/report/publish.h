/* publish.h: everything in a results folder that is made from raw/. */
#pragma once

#include "analysis/report/report.h"
#include "common/error.h"

/*
 * Write tables, plots, pages and the manifest into `draft`, from its raw/. `earlier_folder` and
 * *failure are as in plots_draw.
 */
bool publish(report_t *report, const char *draft, const char *earlier_folder, GError **failure,
             GError **error);
