/* Takes the clock over, and pins it. */
#include "analysis/sweep/cpufreq_settings.h"

#include <math.h>

#include "analysis/metrics/formulas.h"

static guint64 maximum_khz(const sysfs_t *sysfs, const policy_t *policy)
{
    return setting_read_khz(sysfs, SETTING_AT(SETTING_MAX, policy->number));
}

static bool write_limit(const sysfs_t *sysfs, const setting_t *limit, guint64 khz, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, khz);
    return setting_write(sysfs, limit, text, error);
}

/* Some drivers round the floor a little. */
static bool is_at_floor(const sysfs_t *sysfs, const policy_t *policy)
{
    return maximum_khz(sysfs, policy) <= policy->lowest_khz + policy->lowest_khz / 20;
}

/* Whether every maximum came to the floor, or left it, within a second. */
static bool await_floor(const cpufreq_t *cpufreq, bool wanted)
{
    int polls = 0;
    EACH (const policy_t, policy, cpufreq->policies) {
        while (is_at_floor(cpufreq->sysfs, policy) != wanted) {
            if (!cpufreq_wait(cpufreq->sysfs, &polls))
                return false;
        }
    }
    return true;
}

/*
 * Afterwards the limits show only what others impose. A write lands late, and one that changes
 * nothing looks like one that has not landed; so the maximum goes by way of the floor.
 * *is_fresh: whether that was seen, so that what the files show can be believed.
 */
static bool withdraw_limits(const cpufreq_t *cpufreq, bool *is_fresh, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    EACH (const policy_t, policy, cpufreq->policies) {
        if (!policy_lower_minimum(sysfs, policy->number, error) ||
            !write_limit(sysfs, SETTING_AT(SETTING_MAX, policy->number), policy->lowest_khz, error))
            return false;
    }
    *is_fresh = await_floor(cpufreq, true);
    EACH (const policy_t, policy, cpufreq->policies) {
        if (!setting_write(sysfs, SETTING_AT(SETTING_MAX, policy->number), CPUFREQ_UNLIMITED,
                           error))
            return false;
    }
    await_floor(cpufreq, false); /* a cap can hold one there */
    return true;
}

static void trace_policy(const sysfs_t *sysfs, setting_t *maximum, setting_t *minimum)
{
    const guint64 ceiling_khz = setting_read_khz(sysfs, maximum);
    const guint64 floor_khz = setting_read_khz(sysfs, minimum);
    if (ceiling_khz >= setting_khz(maximum))
        maximum->origin = ceiling_khz > setting_khz(maximum) ? LIMIT_OWN : LIMIT_IMPOSED;
    if (floor_khz == setting_khz(minimum))
        minimum->origin = LIMIT_IMPOSED;
    /* A cap pulls a higher minimum down with it, and hides what that was. */
    const bool is_hidden =
        setting_khz(minimum) >= ceiling_khz && ceiling_khz < policy_top_khz(sysfs, minimum->policy);
    if (floor_khz < setting_khz(minimum) && !is_hidden)
        minimum->origin = LIMIT_OWN;
}

bool cpufreq_trace_limits(const cpufreq_t *cpufreq, GArray *settings, GError **error)
{
    bool is_fresh = false;
    if (!withdraw_limits(cpufreq, &is_fresh, error))
        return false;
    if (!is_fresh)
        return true;
    EACH (const policy_t, policy, cpufreq->policies) {
        trace_policy(cpufreq->sysfs, setting_find(settings, SETTING_MAX, policy->number),
                     setting_find(settings, SETTING_MIN, policy->number));
    }
    return true;
}

/* Without HWP, intel_pstate names no base clock and keeps turbo in cpuinfo_max_freq. */
bool cpufreq_find_ceilings(cpufreq_t *cpufreq, GError **error)
{
    bool is_fresh = false;
    if (!withdraw_limits(cpufreq, &is_fresh, error))
        return false;
    if (!is_fresh)
        return true;
    EACH (policy_t, policy, cpufreq->policies) {
        const guint64 ceiling_khz = maximum_khz(cpufreq->sysfs, policy);
        if (ceiling_khz > 0)
            policy_cut_at(policy, ceiling_khz);
    }
    return true;
}

/* no_turbo is there, but gives an error, while intel_pstate is not the driver. */
static bool has_setting(const sysfs_t *sysfs, const setting_t *setting)
{
    char text[SYSFS_TEXT_SIZE];
    return setting_read(sysfs, setting, text) == 0;
}

static bool switch_off(const sysfs_t *sysfs, const setting_t *turbo, GError **error)
{
    return !has_setting(sysfs, turbo) ||
           setting_write(sysfs, turbo, setting_turbo_off(turbo), error);
}

bool cpufreq_take_over(const cpufreq_t *cpufreq, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    if (!switch_off(sysfs, SETTING_AT(SETTING_NO_TURBO, 0), error) ||
        !switch_off(sysfs, SETTING_AT(SETTING_BOOST, 0), error))
        return false;
    /* With the global switch off, a policy's own is off too, and refuses writes. */
    const bool has_global = has_setting(sysfs, SETTING_AT(SETTING_BOOST, 0));
    EACH (const policy_t, policy, cpufreq->policies) {
        if ((!has_global &&
             !switch_off(sysfs, SETTING_AT(SETTING_POLICY_BOOST, policy->number), error)) ||
            !setting_write(sysfs, SETTING_AT(SETTING_GOVERNOR, policy->number), "performance",
                           error))
            return false;
    }
    return true;
}

static bool limits_read_as(const sysfs_t *sysfs, const policy_t *policy, guint64 khz,
                           double tolerance_pct)
{
    const double target_khz = (double)policy_nearest_khz(policy, khz);
    for (setting_kind_t kind = SETTING_MAX; kind <= SETTING_MIN; kind++) {
        const guint64 limit_khz = setting_read_khz(sysfs, SETTING_AT(kind, policy->number));
        if (limit_khz == 0 || fabs(error_pct((double)limit_khz, target_khz)) > tolerance_pct)
            return false;
    }
    return true;
}

/* Every policy, because CPUs that share a clock run at the highest request among them. */
bool cpufreq_pin(const cpufreq_t *cpufreq, guint64 khz, double tolerance_pct, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    EACH (const policy_t, policy, cpufreq->policies) {
        const guint64 target_khz = policy_nearest_khz(policy, khz);
        if (!policy_lower_minimum(sysfs, policy->number, error) ||
            !write_limit(sysfs, SETTING_AT(SETTING_MAX, policy->number), target_khz, error) ||
            !write_limit(sysfs, SETTING_AT(SETTING_MIN, policy->number), target_khz, error))
            return false;
    }
    int polls = 0;
    EACH (const policy_t, policy, cpufreq->policies) {
        while (!limits_read_as(sysfs, policy, khz, tolerance_pct) && cpufreq_wait(sysfs, &polls)) {
        }
    }
    return true;
}

bool cpufreq_is_pinned(const cpufreq_t *cpufreq, guint64 khz, double tolerance_pct)
{
    return limits_read_as(cpufreq->sysfs, cpufreq->timed, khz, tolerance_pct);
}
