/* cpufreq_control.h: what a sweep does to cpufreq. Save a snapshot before any of it. */
#pragma once

#include "analysis/sweep/cpufreq.h"

/* Withdraw every limit, and note in the snapshot which of them moved: those were its own. */
bool cpufreq_trace_limits(const cpufreq_t *cpufreq, GArray *settings, GError **error);

/* Turbo off and the `performance` governor. This can narrow the ranges: open `cpufreq` again. */
bool cpufreq_take_over(const cpufreq_t *cpufreq, GError **error);

/* Withdraw every limit, and end each policy's range at what the kernel then allows. */
bool cpufreq_find_ceilings(cpufreq_t *cpufreq, GError **error);

/* Set both limits of every policy to its nearest to `khz`, and wait for the kernel to follow. */
bool cpufreq_pin(const cpufreq_t *cpufreq, guint64 khz, double tolerance_pct, GError **error);

/* Whether the measured CPU's policy still reads as pinned there. */
bool cpufreq_is_pinned(const cpufreq_t *cpufreq, guint64 khz, double tolerance_pct);
