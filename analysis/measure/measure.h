/*
 * measure.h: the three ways to measure a subject. Each adds to the study that the collector has
 * open, and analysis/metrics/measurement.h reads it back. Call one at a time: they use every CPU,
 * or need the others idle.
 */
#pragma once

#include "analysis/measure/plan.h"
#include "analysis/measure/tools/sysfs.h"

/* Many short runs: each round gives every subject one turn, in a newly shuffled order. */
bool measure_time(collector_t *collector, const subject_t *subjects, size_t count,
                  const timing_t *timing, GError **error);

/*
 * Each wanted kind by the best route that has it: PAPI, perf, callgrind, and for cycles the clock.
 * All the subjects take the same routes, and a cache's misses and accesses share one.
 */
bool measure_counts(collector_t *collector, const subject_t *subjects, size_t count,
                    const counting_t *counting, GError **error);

/*
 * Where the time goes. Subjects for gprof all run equally often, until they have `samples` between
 * them. Any other gets that many of its own, as far as its `sampled_s` allows, and is read back by
 * profile_sampled; a later measure_counts puts callgrind's counts under the same lines.
 */
bool measure_profile(collector_t *collector, const subject_t *subjects, size_t count,
                     size_t samples, GError **error);

/* gprof's text for `program`, over every gmon file in `folder` added up. The caller owns it. */
char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error);

/* One run of a command under no tool, to learn how it ends. */
bool measure_plain(collector_t *collector, const subject_t *subject, GError **error);

/* The parts of measure_time, for the sweep, whose order is that of the clocks. */

/* How many units of work take about `seconds`. */
bool measure_units(collector_t *collector, const subject_t *subject, double seconds, size_t *units,
                   GError **error);

/* One run: the subject's output, with its readings under "region". `meter` may be NULL. */
json_t *measure_turn(collector_t *collector, const subject_t *subject, size_t units, rapl_t *meter,
                     GError **error);
