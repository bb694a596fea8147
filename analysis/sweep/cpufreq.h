/* cpufreq.h: a machine's cpufreq policies, and the clocks that they offer. */
#pragma once

#include "analysis/measure/tools/sysfs.h"

#define CPUFREQ_CPUS "devices/system/cpu"

/* The kind of error that sudo would cure; the command layer adds the command line. */
#define NEEDS_ROOT g_quark_from_static_string("plab-needs-root")
#define fail_forbidden(error, ...) (g_set_error(error, NEEDS_ROOT, 0, __VA_ARGS__), false)

enum {
    SETTING_WORD_SIZE = 64,
    POLICY_LIMIT = 8192, /* the most CPUs that Linux is built for */
};

typedef struct {
    unsigned number;
    guint64 lowest_khz;
    guint64 highest_khz; /* without turbo, as far as that can be told */
    GArray *steps_khz;   /* of guint64, rising; empty where the range is continuous */
} policy_t;

typedef struct {
    const sysfs_t *sysfs;
    GArray *policies;      /* of policy_t: those with a CPU online */
    const policy_t *timed; /* the policy of the CPU that is measured */
    char *driver;
    arena_t *arena;
} cpufreq_t;

/* Reads only. NULL, with PLAB_ERROR_UNAVAILABLE, if there is no policy. `sysfs` must outlive it. */
cpufreq_t *cpufreq_open(const sysfs_t *sysfs, unsigned timed_cpu, GError **error);
void cpufreq_free(cpufreq_t *cpufreq);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cpufreq_t, cpufreq_free)

/*
 * The clocks to visit, as rising guint64 kHz: `wanted_mhz` (doubles) if it has any, else the
 * driver's steps, else the range in steps of `step_mhz`. The caller owns the result.
 */
GArray *cpufreq_plan(const cpufreq_t *cpufreq, const GArray *wanted_mhz, double step_mhz,
                     GError **error);

/* The nearest that a policy has to `khz`; of two steps, the lower. */
guint64 policy_nearest_khz(const policy_t *policy, guint64 khz);

/* Leave out of a policy the clocks above `khz`, which the kernel would clamp in silence. */
void policy_cut_at(policy_t *policy, guint64 khz);

/* The highest that its maximum can read with nothing holding it down; 0 if unknown. */
guint64 policy_top_khz(const sysfs_t *sysfs, unsigned policy);

/* Where the attributes of a policy are, under the root. */
typedef struct {
    char text[64 + SETTING_WORD_SIZE]; /* with room for a governor's folder */
} cpufreq_folder_t;
cpufreq_folder_t policy_folder(unsigned policy);
