/* cpufreq_file.h: the file of one setting. For cpufreq_snapshot, _control and _restore alone. */
#pragma once

#include "analysis/sweep/cpufreq.h"

/* As a maximum, no limit: what the kernel starts with. It follows the range when turbo returns. */
#define CPUFREQ_UNLIMITED "2147483647"

/* A setting by its place alone, for the length of the enclosing block. */
#define SETTING_AT(its_kind, its_policy)                                                           \
    (&(const setting_t){.kind = (its_kind), .policy = (its_policy)})

cpufreq_folder_t setting_folder(const setting_t *setting);

/* The caller owns it. */
char *setting_path(const sysfs_t *sysfs, const setting_t *setting);

/* What the file shows now: 0 or an errno; or a number, 0 if there is none. */
int setting_read(const sysfs_t *sysfs, const setting_t *setting, char text[SYSFS_TEXT_SIZE]);
guint64 setting_read_khz(const sysfs_t *sysfs, const setting_t *setting);
bool setting_reads_as(const sysfs_t *sysfs, const setting_t *setting, const char *value);

/* What was saved, as a number. */
guint64 setting_khz(const setting_t *setting);

/* What switches turbo off, or NULL if this is not such a switch. */
const char *setting_turbo_off(const setting_t *setting);

bool setting_write(const sysfs_t *sysfs, const setting_t *setting, const char *value,
                   GError **error);

/* Older kernels refuse min > max. With the minimum at the floor, any maximum is allowed. */
bool policy_lower_minimum(const sysfs_t *sysfs, unsigned policy, GError **error);

/*
 * A limit is a request that a kernel work queue applies later. Sleeps a moment and counts it in
 * *polls, which starts at 0; false once they add up to a second.
 */
bool cpufreq_wait(const sysfs_t *sysfs, int *polls);
