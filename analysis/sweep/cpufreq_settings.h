/*
 * cpufreq_settings.h: the settings that a sweep may change: reading, writing and restoring them.
 *
 * Root writes these back into sysfs, so a saved one holds no path: only a policy's number, a name
 * from a fixed list (for a tunable, two plain words), and a value of the shape that it calls for.
 */
#pragma once

#include "analysis/sweep/cpufreq.h"

/* In the order that they must be restored. */
typedef enum {
    SETTING_NO_TURBO,
    SETTING_BOOST,
    SETTING_POLICY_BOOST,
    SETTING_TOP, /* never written: on many drivers it shows whether turbo is really on */
    SETTING_MAX,
    SETTING_MIN,
    SETTING_GOVERNOR,
    SETTING_TUNABLE, /* of a governor, which forgets it when the last policy leaves */
    SETTING_POLICY_TUNABLE,
    SETTING_SETSPEED,
    SETTING_EPP,
    SETTING_KINDS,
} setting_kind_t;

/* A limit's file shows the limit in force, which need not be what was last written to it. */
typedef enum {
    LIMIT_UNCHECKED,
    LIMIT_OWN,     /* it moved when the file's own request was withdrawn */
    LIMIT_IMPOSED, /* it stayed: the end of the range, or heat, firmware or a driver holds it */
    LIMIT_ORIGINS,
} limit_origin_t;

enum { SETTING_VALUE_SIZE = 32 };

typedef struct {
    setting_kind_t kind;
    unsigned policy; /* 0 for a global one */
    char value[SETTING_VALUE_SIZE];
    limit_origin_t origin;            /* of a limit */
    char governor[SETTING_WORD_SIZE]; /* of a tunable: its folder... */
    char tunable[SETTING_WORD_SIZE];  /* ...and its file */
} setting_t;

/* In an array of setting_t; NULL if there is none. */
setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy);

/* An array of setting_t to JSON and back, sorted by kind and policy. The caller owns each. */
char *cpufreq_settings_print(const GArray *settings);
GArray *cpufreq_settings_parse(const char *text, GError **error);

/* As a maximum, no limit: what the kernel starts with. It follows the range when turbo returns. */
#define CPUFREQ_UNLIMITED "2147483647"

/* A setting by its place alone, for the length of the enclosing block. */
#define SETTING_AT(its_kind, its_policy)                                                           \
    (&(const setting_t){.kind = (its_kind), .policy = (its_policy)})

/* Its file. The caller owns the result. */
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

/* An array of setting_t, sorted by kind. The caller owns it. */
GArray *cpufreq_snapshot(const cpufreq_t *cpufreq, GError **error);

/* Whether each file that a sweep must write can be written. Changes nothing. */
bool cpufreq_check_writable(const cpufreq_t *cpufreq, GError **error);

/* What a sweep does to cpufreq (cpufreq_control.c). Save a snapshot before any of it. */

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

/*
 * The saved settings on disk (cpufreq_store.c), which outlive a sweep that is killed.
 *
 * For a real sysfs they are in /run/perceptron-lab, which only root can write and which a reboot
 * empties, just as it resets cpufreq. A tree that stands for /sys keeps them in its own
 * .plab-saved. Either is trusted only if it is ours and nobody else can write to it.
 */

/* The caller owns the result. */
char *cpufreq_store_path(const sysfs_t *sysfs);

bool cpufreq_store_exists(const sysfs_t *sysfs);

/* The command that restores them, with plab's whole path for sudo. The caller owns it. */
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
