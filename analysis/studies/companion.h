/* companion.h: what the studies of the programs in companions/ share. */
#pragma once

#include "analysis/measure/study.h"
#include "analysis/metrics/formulas.h"
#include "analysis/report/method.h"

/* The step that times so many subjects, as [companions] says. */
step_t *companion_timing(plan_t *plan, size_t subjects);

/*
 * A step that times subjects of one program and one size, with all of a round in a single run: for
 * data that takes far longer to set up than to go through. They always run in this order, so their
 * times are not for comparing in pairs.
 */
step_t *companion_timing_together(plan_t *plan);

/* By the thread's CPU clock. */
figure_t companion_time_s(const measurement_t *measured);
figure_t companion_time_ratio(const measurement_t *over, const measurement_t *under);

/* Adds a row, and offers it the counts and `time_s`. */
void companion_add_row(table_t *table, const measurement_t *measured);

/* How much of the work a part of the measurement, such as "timed", ran. */
double companion_share_pct(const measurement_t *measured, const char *part);

/* Of the whole work; NAN if only a slice was timed. */
double companion_checksum(const measurement_t *measured);
