/*
 * cpufreq_store.h: the saved settings on disk, which outlive a sweep that is killed.
 *
 * For a real sysfs they are in /run/perceptron-lab, which only root can write and which a reboot
 * empties, just as it resets cpufreq. A tree that stands for /sys keeps them in its own
 * .plab-saved. Either is trusted only if it is ours and nobody else can write to it.
 */
#pragma once

#include "analysis/measure/tools/sysfs.h"

/* The caller owns the result. */
char *cpufreq_store_path(const sysfs_t *sysfs);

bool cpufreq_store_exists(const sysfs_t *sysfs);

/* The command that restores them, ready to paste: plab need not be on root's PATH. Caller owns it.
 */
char *cpufreq_store_remedy(const sysfs_t *sysfs);

/* Atomically. It need not outlast the kernel, whose settings they are, so there is no fsync. */
bool cpufreq_store_save(const sysfs_t *sysfs, const GArray *settings, GError **error);

/* An array of setting_t, checked and sorted. The caller owns it. */
GArray *cpufreq_store_load(const sysfs_t *sysfs, GError **error);

bool cpufreq_store_remove(const sysfs_t *sysfs, GError **error);

/*
 * The right to sweep this tree, which ends with the process however that ends. Gives a file
 * descriptor to close, or -1 and an error if another sweep has it.
 */
int cpufreq_store_lock(const sysfs_t *sysfs, GError **error);
