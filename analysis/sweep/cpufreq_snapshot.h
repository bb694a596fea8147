/* cpufreq_snapshot.h: reads every setting that a sweep can change. */
#pragma once

#include "analysis/sweep/cpufreq.h"

/* An array of setting_t, sorted by kind. The caller owns it. */
GArray *cpufreq_snapshot(const cpufreq_t *cpufreq, GError **error);

/* Whether each file that a sweep must write can be written. Changes nothing. */
bool cpufreq_check_writable(const cpufreq_t *cpufreq, GError **error);
