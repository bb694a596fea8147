#include "analysis/sweep/cpufreq.h"

#include "analysis/core/machine.h"
#include "analysis/metrics/formulas.h"

enum {
    TURBO_MARK_KHZ = 1000, /* acpi-cpufreq lists all of turbo as one step, this far above the top */
    HIGHEST_KHZ = 20000000,
};

/* What the machine offers */

const char *policy_folder(unsigned policy)
{
    return sysfs_keep_path(g_strdup_printf(CPUFREQ_CPUS "/cpufreq/policy%u", policy));
}

double policy_khz(const sysfs_t *sysfs, unsigned policy, const char *name)
{
    return sysfs_read_count(sysfs, policy_folder(policy), name).count;
}

static double last_of(const GArray *numbers)
{
    return g_array_index(numbers, double, numbers->len - 1);
}

/* The numbers from `low` to `high` in a list of them; none if the attribute cannot be read. */
static GArray *read_list(arena_t *arena, const sysfs_t *sysfs, unsigned policy, const char *name,
                         double low, double high)
{
    GArray *const numbers = arena_array(arena, sizeof(double));
    const attribute_t list = sysfs_read(sysfs, policy_folder(policy), name);
    EACH (const char, word, arena_strv(arena, g_strsplit(list.text, " ", -1))) {
        double number = 0.0;
        if (number_parse(word, &number) && number >= low && number <= high)
            numbers_insert(numbers, number);
    }
    return numbers;
}

double policy_top_khz(const sysfs_t *sysfs, unsigned policy)
{
    g_autoptr(arena_t) arena = arena_new();
    const double top_khz = policy_khz(sysfs, policy, "cpuinfo_max_freq");
    const GArray *const steps =
        read_list(arena, sysfs, policy, "scaling_available_frequencies", 0, top_khz);
    return steps->len > 0 ? last_of(steps) : top_khz;
}

/* Leave out of a policy the clocks above `khz`, which the kernel would clamp in silence. */
static void cut_at(policy_t *policy, double khz)
{
    GArray *const steps = policy->steps_khz;
    policy->highest_khz = CLAMP(khz, policy->lowest_khz, policy->highest_khz);
    while (steps->len > 0 && last_of(steps) > policy->highest_khz)
        g_array_set_size(steps, steps->len - 1);
    if (steps->len > 0)
        policy->highest_khz = last_of(steps);
}

/* The CPU's own, else the first CPU's; 0 if unknown. */
static double nominal_khz(const sysfs_t *sysfs, unsigned cpu)
{
    g_autofree char *cppc = g_strdup_printf(CPUFREQ_CPUS "/cpu%u/acpi_cppc", cpu);
    const attribute_t mhz = sysfs_read_count(sysfs, cppc, "nominal_freq");
    return mhz.cause && cpu != 0 ? nominal_khz(sysfs, 0) : mhz.count * 1e3;
}

/* Not every kernel lowers cpuinfo_max_freq with turbo off, and some have no switch for it. */
static void read_clocks(const cpufreq_t *cpufreq, policy_t *policy, unsigned cpu)
{
    double base_khz = policy_khz(cpufreq->sysfs, policy->number, "base_frequency");
    if (base_khz == 0.0 && g_str_has_prefix(policy->driver, "amd-pstate"))
        base_khz = nominal_khz(cpufreq->sysfs, cpu);
    if (base_khz > policy->lowest_khz)
        policy->highest_khz = fmin(policy->highest_khz, base_khz);

    GArray *const steps =
        read_list(cpufreq->arena, cpufreq->sysfs, policy->number, "scaling_available_frequencies",
                  policy->lowest_khz, policy->highest_khz);
    policy->steps_khz = steps;
    if (steps->len >= 2 &&
        last_of(steps) - g_array_index(steps, double, steps->len - 2) == TURBO_MARK_KHZ)
        g_array_set_size(steps, steps->len - 1);
    if (steps->len > 0) {
        policy->lowest_khz = g_array_index(steps, double, 0);
        policy->highest_khz = last_of(steps);
    }
}

static bool add_policy(cpufreq_t *cpufreq, unsigned number, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    const char *const folder = policy_folder(number);
    const GArray *const cpus =
        read_list(cpufreq->arena, sysfs, number, "affected_cpus", 0, POLICY_LIMIT);
    const attribute_t lowest = sysfs_read_count(sysfs, folder, "cpuinfo_min_freq");
    const attribute_t highest = sysfs_read_count(sysfs, folder, "cpuinfo_max_freq");
    const int cause = lowest.cause ? lowest.cause : highest.cause;
    /* A policy whose CPUs are all offline keeps its folder, and answers EBUSY or lists no CPU. */
    if (cause == EBUSY || cpus->len == 0)
        return true;
    const unsigned cpu = (unsigned)g_array_index(cpus, double, 0);
    const attribute_t online = sysfs_read(sysfs, CPUFREQ_CPUS, "online");
    if (!online.cause && !machine_list_has_cpu(online.text, cpu))
        return true;
    if (cause || lowest.count == 0.0 || lowest.count > highest.count || highest.count > HIGHEST_KHZ)
        return fail_machine(error,
                            "%s/%s gives no clock range in cpuinfo_min_freq and cpuinfo_max_freq "
                            "(%s); see `sudo dmesg` for the driver's complaint",
                            sysfs->root, folder, g_strerror(cause ? cause : ERANGE));
    const attribute_t driver = sysfs_read(sysfs, folder, "scaling_driver");
    policy_t policy = {number,
                       arena_text(cpufreq->arena, *driver.text ? driver.text : "an unnamed driver"),
                       .lowest_khz = lowest.count, .highest_khz = highest.count};
    read_clocks(cpufreq, &policy, cpu);
    g_array_append_val(cpufreq->policies, policy);
    return true;
}

/* A tree that stands for another machine may lack our CPU; its fastest policy then serves. */
static const policy_t *policy_of(const cpufreq_t *cpufreq, unsigned cpu)
{
    const policy_t *fastest = NULL;
    EACH (const policy_t, policy, cpufreq->policies) {
        if (read_list(cpufreq->arena, cpufreq->sysfs, policy->number, "affected_cpus", cpu, cpu)
                ->len > 0)
            return policy;
        if (!fastest || policy->highest_khz > fastest->highest_khz)
            fastest = policy;
    }
    return fastest;
}

cpufreq_t *cpufreq_open(arena_t *arena, const sysfs_t *sysfs, unsigned timed_cpu, GError **error)
{
    cpufreq_t *const cpufreq =
        ARENA_MAKE(arena, cpufreq_t, sysfs, arena_array(arena, sizeof(policy_t)), .arena = arena);
    EACH (const char, name, arena_strv(arena, sysfs_list(sysfs, CPUFREQ_CPUS "/cpufreq"))) {
        guint64 number = 0;
        if (g_str_has_prefix(name, "policy") &&
            g_ascii_string_to_unsigned(name + strlen("policy"), 10, 0, POLICY_LIMIT - 1, &number,
                                       NULL) &&
            !add_policy(cpufreq, (unsigned)number, error))
            return NULL;
    }
    cpufreq->timed = policy_of(cpufreq, timed_cpu);
    if (cpufreq->timed)
        return cpufreq;
    return null_unavailable(
        error, "there is no cpufreq driver, as in most virtual machines, so the clock cannot "
               "be set; use Linux on real hardware, with frequency scaling on in its firmware");
}

/* The clocks to visit */

/* Of two steps, the lower. */
static double nearest_khz(const policy_t *policy, double khz)
{
    if (policy->steps_khz->len == 0)
        return CLAMP(khz, policy->lowest_khz, policy->highest_khz);
    double nearest = policy->lowest_khz;
    EACH (const double, step, policy->steps_khz) {
        if (nearest + *step < 2 * khz)
            nearest = *step;
    }
    return nearest;
}

/* The kernel would clamp a wrong clock in silence. 1% lets 1500 stand for a step of 1497.6. */
static bool plan_wanted(const policy_t *policy, double mhz, GArray *plan, GError **error)
{
    const double khz = nearest_khz(policy, round(mhz * 1e3));
    numbers_insert(plan, khz);
    if (fabs(khz / 1e3 - mhz) <= 0.01 * mhz)
        return true;
    g_autoptr(GString) clocks = g_string_new(NULL);
    EACH (const double, step, policy->steps_khz)
        list_append(clocks, " ", "%s", number_exact(*step / 1e3).text);
    if (clocks->len == 0)
        g_string_printf(clocks, "%s to %s", number_exact(policy->lowest_khz / 1e3).text,
                        number_exact(policy->highest_khz / 1e3).text);
    return fail_input(error,
                      "[sweep] mhz asks for %s, but with turbo off this CPU offers %s MHz; choose "
                      "from those, or leave it empty for all of them",
                      number_exact(mhz).text, clocks->str);
}

GArray *cpufreq_plan(const cpufreq_t *cpufreq, const GArray *wanted_mhz, double step_mhz,
                     GError **error)
{
    const policy_t *const policy = cpufreq->timed;
    GArray *const plan = arena_array(cpufreq->arena, sizeof(double));
    EACH (const double, mhz, wanted_mhz) {
        if (!plan_wanted(policy, *mhz, plan, error))
            return NULL;
    }
    if (plan->len > 0)
        return plan;
    if (policy->steps_khz->len > 0)
        return policy->steps_khz;
    /* Both ends, and the multiples of the step that are not right beside one. */
    numbers_insert(plan, policy->lowest_khz);
    numbers_insert(plan, policy->highest_khz);
    const double step_khz = round(step_mhz * 1e3);
    for (unsigned i = 1; (i + 0.25) * step_khz < policy->highest_khz; i++) {
        if ((i - 0.25) * step_khz > policy->lowest_khz)
            numbers_insert(plan, i * step_khz);
    }
    return plan;
}

/* Taking the clock over */

bool cpufreq_wait(const sysfs_t *sysfs, int *polls)
{
    const int most_polls = 100;
    if (*polls == most_polls)
        return false;
    ++*polls;
    sysfs_sleep(sysfs, 1.0 / most_polls);
    return true;
}

static bool write_limit(const sysfs_t *sysfs, const setting_t *limit, double khz, GError **error)
{
    g_autofree char *text = g_strdup_printf("%.0f", khz);
    return setting_write(sysfs, limit, text, error);
}

static double maximum_khz(const sysfs_t *sysfs, const policy_t *policy)
{
    return setting_read_khz(sysfs, SETTING_AT(SETTING_MAX, policy->number));
}

/* Whether every maximum came to the floor, or left it, within a second. Some drivers round it. */
static bool await_floor(const cpufreq_t *cpufreq, bool wanted)
{
    int polls = 0;
    EACH (const policy_t, policy, cpufreq->policies) {
        while ((maximum_khz(cpufreq->sysfs, policy) <= 1.05 * policy->lowest_khz) != wanted) {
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
    const double ceiling_khz = setting_read_khz(sysfs, maximum);
    const double floor_khz = setting_read_khz(sysfs, minimum);
    if (ceiling_khz >= maximum->khz)
        maximum->origin = ceiling_khz > maximum->khz ? LIMIT_OWN : LIMIT_IMPOSED;
    if (floor_khz == minimum->khz)
        minimum->origin = LIMIT_IMPOSED;
    /* A cap pulls a higher minimum down with it, and hides what that was. */
    const bool is_hidden =
        minimum->khz >= ceiling_khz && ceiling_khz < policy_top_khz(sysfs, minimum->policy);
    if (floor_khz < minimum->khz && !is_hidden)
        minimum->origin = LIMIT_OWN;
}

bool cpufreq_trace_limits(const cpufreq_t *cpufreq, GArray *settings, GError **error)
{
    bool is_fresh = false;
    if (!withdraw_limits(cpufreq, &is_fresh, error))
        return false;
    EACH (const policy_t, policy, cpufreq->policies) {
        if (is_fresh)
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
    EACH (policy_t, policy, cpufreq->policies) {
        const double ceiling_khz = maximum_khz(cpufreq->sysfs, policy);
        if (is_fresh && ceiling_khz > 0.0)
            cut_at(policy, ceiling_khz);
    }
    return true;
}

/* no_turbo is there, but gives an error, while intel_pstate is not the driver. */
static bool write_if_there(const sysfs_t *sysfs, const setting_t *setting, const char *value,
                           GError **error)
{
    return setting_read(sysfs, setting).cause || setting_write(sysfs, setting, value, error);
}

bool cpufreq_take_over(const cpufreq_t *cpufreq, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    if (!write_if_there(sysfs, SETTING_AT(SETTING_NO_TURBO, 0), "1", error) ||
        !write_if_there(sysfs, SETTING_AT(SETTING_BOOST, 0), "0", error))
        return false;
    /* With the global switch off, a policy's own is off too, and refuses writes. */
    const bool has_global = !setting_read(sysfs, SETTING_AT(SETTING_BOOST, 0)).cause;
    EACH (const policy_t, policy, cpufreq->policies) {
        const setting_t *const boost = SETTING_AT(SETTING_POLICY_BOOST, policy->number);
        const setting_t *const governor = SETTING_AT(SETTING_GOVERNOR, policy->number);
        if ((!has_global && !write_if_there(sysfs, boost, "0", error)) ||
            !setting_write(sysfs, governor, "performance", error))
            return false;
    }
    return true;
}

bool policy_is_pinned(const sysfs_t *sysfs, const policy_t *policy, double khz,
                      double tolerance_pct)
{
    for (setting_kind_t kind = SETTING_MAX; kind <= SETTING_MIN; kind++) {
        const double limit_khz = setting_read_khz(sysfs, SETTING_AT(kind, policy->number));
        if (limit_khz == 0.0 ||
            fabs(error_pct(limit_khz, nearest_khz(policy, khz))) > tolerance_pct)
            return false;
    }
    return true;
}

/* Every policy, because CPUs that share a clock run at the highest request among them. */
bool cpufreq_pin(const cpufreq_t *cpufreq, double khz, double tolerance_pct, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    EACH (const policy_t, policy, cpufreq->policies) {
        const double target_khz = nearest_khz(policy, khz);
        if (!policy_lower_minimum(sysfs, policy->number, error) ||
            !write_limit(sysfs, SETTING_AT(SETTING_MAX, policy->number), target_khz, error) ||
            !write_limit(sysfs, SETTING_AT(SETTING_MIN, policy->number), target_khz, error))
            return false;
    }
    int polls = 0;
    EACH (const policy_t, policy, cpufreq->policies) {
        while (!policy_is_pinned(sysfs, policy, khz, tolerance_pct) && cpufreq_wait(sysfs, &polls))
            continue;
    }
    return true;
}
