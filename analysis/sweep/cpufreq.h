/* cpufreq.h: a machine's clocks: what it offers, pinning them, and putting everything back. */
#pragma once

#include "analysis/measure/tools/sysfs.h"

#define CPUFREQ_CPUS "devices/system/cpu"

/* As a maximum, no limit: what the kernel starts with. It follows the range when turbo returns. */
#define CPUFREQ_UNLIMITED "2147483647"

enum { POLICY_LIMIT = 8192 }; /* the most CPUs that Linux is built for */

/* A group of CPUs that share a clock. Clocks are whole numbers of kHz, as in the files. */
typedef struct {
    unsigned number;
    const char *driver;
    double lowest_khz;
    double highest_khz; /* without turbo, as far as that can be told */
    GArray *steps_khz;  /* of double, rising; empty where the range is continuous */
} policy_t;

typedef struct {
    const sysfs_t *sysfs;
    GArray *policies;      /* of policy_t: those with a CPU online */
    const policy_t *timed; /* the policy of the CPU that is measured */
    arena_t *arena;        /* owns it, and the arrays that are made from it below */
} cpufreq_t;

/* Reads only. NULL, with PLAB_ERROR_UNAVAILABLE, if there is no policy. `sysfs` must outlive it. */
cpufreq_t *cpufreq_open(arena_t *arena, const sysfs_t *sysfs, unsigned timed_cpu, GError **error);

/*
 * The clocks to visit, rising, in kHz: `wanted_mhz` if it has any, else the driver's steps, else
 * the range in steps of `step_mhz`.
 */
GArray *cpufreq_plan(const cpufreq_t *cpufreq, const GArray *wanted_mhz, double step_mhz,
                     GError **error);

/* Where the attributes of a policy are, under the root; and one of them, 0 if it is unknown. */
const char *policy_folder(unsigned policy);
double policy_khz(const sysfs_t *sysfs, unsigned policy, const char *name);

/* The highest that its maximum can read with nothing holding it down; 0 if unknown. */
double policy_top_khz(const sysfs_t *sysfs, unsigned policy);

/*
 * A limit is a request that a kernel work queue applies later. Sleeps a moment and counts it in
 * *polls, which starts at 0; false once they add up to a second.
 */
bool cpufreq_wait(const sysfs_t *sysfs, int *polls);

/* What a sweep does to the machine. Save a snapshot before any of it. */

/* Withdraw every limit, and note in the snapshot which of them moved: those were its own. */
bool cpufreq_trace_limits(const cpufreq_t *cpufreq, GArray *settings, GError **error);

/* Turbo off and the `performance` governor. This can narrow the ranges: open `cpufreq` again. */
bool cpufreq_take_over(const cpufreq_t *cpufreq, GError **error);

/* Withdraw every limit, and end each policy's range at what the kernel then allows. */
bool cpufreq_find_ceilings(cpufreq_t *cpufreq, GError **error);

/* Set both limits of every policy to its nearest to `khz`, and wait for the kernel to follow. */
bool cpufreq_pin(const cpufreq_t *cpufreq, double khz, double tolerance_pct, GError **error);

/* Whether the policy still reads as pinned there. */
bool policy_is_pinned(const sysfs_t *sysfs, const policy_t *policy, double khz,
                      double tolerance_pct);

/*
 * The settings that a sweep may change (cpufreq_settings.c).
 *
 * Root writes these back into sysfs, so a saved one holds no path: only a policy's number, a name
 * from a fixed list (for a tunable, two plain words), and a value of the shape that it calls for.
 */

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

enum { SETTING_VALUE_SIZE = 32, SETTING_WORD_SIZE = 64 };

typedef struct {
    setting_kind_t kind;
    unsigned policy; /* 0 for a global one */
    char value[SETTING_VALUE_SIZE];
    double khz;                       /* the value of a clock, as a number */
    limit_origin_t origin;            /* of a limit */
    char governor[SETTING_WORD_SIZE]; /* of a tunable: its folder... */
    char tunable[SETTING_WORD_SIZE];  /* ...and its file */
} setting_t;

/* A setting by its place alone, for the length of the enclosing block. */
#define SETTING_AT(its_kind, its_policy)                                                           \
    (&(const setting_t){.kind = (its_kind), .policy = (its_policy)})

/* Its file, and what that shows now: as text, and as a clock, which is 0 if there is none. */
const char *setting_path(const sysfs_t *sysfs, const setting_t *setting);
attribute_t setting_read(const sysfs_t *sysfs, const setting_t *setting);
double setting_read_khz(const sysfs_t *sysfs, const setting_t *setting);

bool setting_write(const sysfs_t *sysfs, const setting_t *setting, const char *value,
                   GError **error);

/* Older kernels refuse min > max. With the minimum at the floor, any maximum is allowed. */
bool policy_lower_minimum(const sysfs_t *sysfs, unsigned policy, GError **error);

/*
 * Every setting, as an array of setting_t that is sorted by kind. Changes nothing, but fails unless
 * each file that a sweep must write can be written.
 */
GArray *cpufreq_snapshot(const cpufreq_t *cpufreq, GError **error);

/* In a snapshot; NULL if there is none. */
setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy);

/* A snapshot to JSON and back, checked and sorted. The caller owns each. */
char *cpufreq_settings_print(const GArray *settings);
GArray *cpufreq_settings_parse(const char *text, GError **error);

/*
 * Write a snapshot back, going on past any failure; signals do not stop it (cpufreq_restore.c).
 * False if a write was refused, or a switch, governor or tunable does not read as saved.
 *
 * `doubts`, which frees its strings, gets what no write can settle: a limit that something else
 * holds now or held at the start. Each names its file and the remedy. Only with none of them is
 * the machine known to be as it was.
 */
bool cpufreq_restore(const sysfs_t *sysfs, const GArray *settings, GPtrArray *doubts,
                     GError **error);

/*
 * The snapshot on disk (cpufreq_store.c), which outlives a sweep that is killed.
 *
 * For a real sysfs it is in /run/perceptron-lab, which only root can write and which a reboot
 * empties, just as it resets cpufreq. A tree that stands for /sys keeps it in its own
 * .plab-saved. Either is trusted only if it is ours and nobody else can write to it.
 */
const char *cpufreq_store_path(const sysfs_t *sysfs);
bool cpufreq_store_exists(const sysfs_t *sysfs);

/* Atomically. It need not outlast the kernel, whose settings they are, so there is no fsync. */
bool cpufreq_store_save(const sysfs_t *sysfs, const GArray *settings, GError **error);
GArray *cpufreq_store_load(const sysfs_t *sysfs, GError **error); /* the caller owns it */
bool cpufreq_store_remove(const sysfs_t *sysfs, GError **error);

/*
 * The right to sweep this tree, which ends with the process however that ends. Gives a file
 * descriptor to close, or -1 and an error if another sweep has it.
 */
int cpufreq_store_lock(const sysfs_t *sysfs, GError **error);
