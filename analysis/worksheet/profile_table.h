/* profile_table.h: the `profile` table, and the short form of it that people read. */
#pragma once

#include "analysis/worksheet/trainer.h"

table_t *profile_table_new(report_t *report);

/* A row a function name, hottest first, each share with its 95% interval and Amdahl bound. */
void profile_table_add(table_t *table, const gprof_run_t *run, source_t source);

/* The percentage of the run's CPU time that gprof did not see; NAN if that time is unknown. */
double profile_unseen_pct(const gprof_run_t *run);
