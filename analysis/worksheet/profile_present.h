/* profile_present.h: W1, W2 and W7 from gprof's profiles, whoever ran them. */
#pragma once

#include "analysis/worksheet/profile_runs.h"

/*
 * `runs` holds gprof_run_t of the builds O0-pg and O3-pg, either of which may be absent: one run
 * a workload, or a single one whose dataset is `all`.
 */
void profile_present(report_t *report, const GArray *runs, const config_t *config, source_t source);
