/* cpufreq_restore.h: puts a snapshot back, and then reads all of it back. */
#pragma once

#include "analysis/sweep/cpufreq.h"

/*
 * Write back settings that are sorted by kind, going on past any failure; signals do not stop it.
 * False if a write was refused, or a switch, governor or tunable does not read as saved.
 *
 * `doubts`, which frees its strings, gets what no write can settle: a limit that something else
 * holds now or held at the start. Each names its file and the remedy. Only with none of them is
 * the machine known to be as it was.
 */
bool cpufreq_restore(const sysfs_t *sysfs, const GArray *settings, GPtrArray *doubts,
                     GError **error);
