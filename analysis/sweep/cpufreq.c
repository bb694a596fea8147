#include "analysis/sweep/cpufreq.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "analysis/core/machine.h"
#include "common/number.h"

enum {
    TURBO_MARK_KHZ = 1000, /* acpi-cpufreq lists all of turbo as one step, this far above the top */
    HIGHEST_KHZ = 20000000,
};

cpufreq_folder_t policy_folder(unsigned policy)
{
    cpufreq_folder_t folder;
    g_snprintf(folder.text, sizeof folder.text, CPUFREQ_CPUS "/cpufreq/policy%u", policy);
    return folder;
}

static int compare_counts(const void *a, const void *b)
{
    const guint64 left = *(const guint64 *)a;
    const guint64 right = *(const guint64 *)b;
    return (left > right) - (left < right);
}

static void sort_distinct(GArray *counts)
{
    g_array_sort(counts, compare_counts);
    for (guint i = counts->len; i-- > 1;) {
        if (g_array_index(counts, guint64, i) == g_array_index(counts, guint64, i - 1))
            g_array_remove_index(counts, i);
    }
}

/* The numbers from `low` to `high` in a list of them; none if the attribute cannot be read. */
static GArray *read_list(const sysfs_t *sysfs, unsigned policy, const char *name, guint64 low,
                         guint64 high)
{
    char text[SYSFS_TEXT_SIZE];
    sysfs_read(sysfs, policy_folder(policy).text, name, text);
    GArray *const numbers = g_array_new(false, false, sizeof(guint64));
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        guint64 number = 0;
        if (g_ascii_string_to_unsigned(*word, 10, low, high, &number, NULL))
            g_array_append_val(numbers, number);
    }
    sort_distinct(numbers);
    return numbers;
}

/* The CPU's own, else the first CPU's; 0 if unknown. */
static guint64 nominal_khz(const sysfs_t *sysfs, guint64 cpu)
{
    g_autofree char *cppc = g_strdup_printf(CPUFREQ_CPUS "/cpu%u/acpi_cppc", (unsigned)cpu);
    guint64 mhz = 0;
    if (sysfs_read_count(sysfs, cppc, "nominal_freq", &mhz) != 0 && cpu != 0)
        return nominal_khz(sysfs, 0);
    return mhz * 1000;
}

/* Not every kernel lowers cpuinfo_max_freq with turbo off, and some have no switch for it. */
static void exclude_turbo(const sysfs_t *sysfs, policy_t *policy, guint64 cpu)
{
    const cpufreq_folder_t folder = policy_folder(policy->number);
    char driver[SYSFS_TEXT_SIZE];
    sysfs_read(sysfs, folder.text, "scaling_driver", driver);
    guint64 base_khz = 0;
    if (sysfs_read_count(sysfs, folder.text, "base_frequency", &base_khz) != 0 &&
        g_str_has_prefix(driver, "amd-pstate"))
        base_khz = nominal_khz(sysfs, cpu);
    if (base_khz > policy->lowest_khz)
        policy->highest_khz = MIN(policy->highest_khz, base_khz);
}

static void read_steps(const sysfs_t *sysfs, policy_t *policy)
{
    GArray *const steps = read_list(sysfs, policy->number, "scaling_available_frequencies",
                                    policy->lowest_khz, policy->highest_khz);
    policy->steps_khz = steps;
    if (steps->len == 0)
        return;
    const guint64 *const top = &g_array_index(steps, guint64, steps->len - 1);
    if (steps->len >= 2 && top[0] - top[-1] == TURBO_MARK_KHZ)
        g_array_set_size(steps, steps->len - 1);
    policy->lowest_khz = g_array_index(steps, guint64, 0);
    policy->highest_khz = g_array_index(steps, guint64, steps->len - 1);
}

/* True if there is no list. */
static bool is_online(const sysfs_t *sysfs, guint64 cpu)
{
    char text[SYSFS_TEXT_SIZE];
    return sysfs_read(sysfs, CPUFREQ_CPUS, "online", text) != 0 ||
           machine_list_has_cpu(text, (unsigned)cpu);
}

static bool add_policy(cpufreq_t *cpufreq, unsigned number, GError **error)
{
    const sysfs_t *const sysfs = cpufreq->sysfs;
    const cpufreq_folder_t folder = policy_folder(number);
    g_autoptr(GArray) cpus = read_list(sysfs, number, "affected_cpus", 0, POLICY_LIMIT);
    policy_t policy = {.number = number};
    int cause = sysfs_read_count(sysfs, folder.text, "cpuinfo_min_freq", &policy.lowest_khz);
    if (!cause)
        cause = sysfs_read_count(sysfs, folder.text, "cpuinfo_max_freq", &policy.highest_khz);
    /* A policy whose CPUs are all offline keeps its folder, and answers EBUSY or lists no CPU. */
    if (cause == EBUSY || cpus->len == 0 || !is_online(sysfs, g_array_index(cpus, guint64, 0)))
        return true;
    if (cause || policy.lowest_khz == 0 || policy.lowest_khz > policy.highest_khz ||
        policy.highest_khz > HIGHEST_KHZ)
        return fail_machine(error,
                            "%s/%s gives no clock range in cpuinfo_min_freq and cpuinfo_max_freq "
                            "(%s); see `sudo dmesg` for the driver's complaint",
                            sysfs->root, folder.text, g_strerror(cause ? cause : ERANGE));
    exclude_turbo(sysfs, &policy, g_array_index(cpus, guint64, 0));
    read_steps(sysfs, &policy);
    arena_keep(cpufreq->arena, policy.steps_khz, (GDestroyNotify)g_array_unref);
    g_array_append_val(cpufreq->policies, policy);
    return true;
}

/* A tree that stands for another machine may lack our CPU; its fastest policy then serves. */
static const policy_t *policy_of(const cpufreq_t *cpufreq, unsigned cpu)
{
    const policy_t *fastest = NULL;
    EACH (const policy_t, policy, cpufreq->policies) {
        g_autoptr(GArray) match =
            read_list(cpufreq->sysfs, policy->number, "affected_cpus", cpu, cpu);
        if (match->len > 0)
            return policy;
        if (!fastest || policy->highest_khz > fastest->highest_khz)
            fastest = policy;
    }
    return fastest;
}

cpufreq_t *cpufreq_open(const sysfs_t *sysfs, unsigned timed_cpu, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(cpufreq_t) cpufreq = ARENA_NEW(arena, cpufreq_t, 1);
    *cpufreq = (cpufreq_t){sysfs, arena_array(arena, sizeof(policy_t)), .arena = arena};
    g_auto(GStrv) names = sysfs_list(sysfs, CPUFREQ_CPUS "/cpufreq");
    for (char **name = names; *name; name++) {
        guint64 number = 0;
        if (g_str_has_prefix(*name, "policy") &&
            g_ascii_string_to_unsigned(*name + strlen("policy"), 10, 0, POLICY_LIMIT - 1, &number,
                                       NULL) &&
            !add_policy(cpufreq, (unsigned)number, error))
            return NULL;
    }
    cpufreq->timed = policy_of(cpufreq, timed_cpu);
    if (!cpufreq->timed) {
        g_set_error(
            error, PLAB_ERROR, PLAB_ERROR_UNAVAILABLE,
            "there is no cpufreq driver, as in most virtual machines, so the clock cannot "
            "be set; use Linux on real hardware, with frequency scaling on in its firmware");
        return NULL;
    }
    char driver[SYSFS_TEXT_SIZE];
    sysfs_read(sysfs, policy_folder(cpufreq->timed->number).text, "scaling_driver", driver);
    cpufreq->driver = arena_text(arena, *driver ? driver : "an unnamed driver");
    return g_steal_pointer(&cpufreq);
}

void cpufreq_free(cpufreq_t *cpufreq)
{
    if (cpufreq)
        arena_free(cpufreq->arena);
}

guint64 policy_nearest_khz(const policy_t *policy, guint64 khz)
{
    if (policy->steps_khz->len == 0)
        return CLAMP(khz, policy->lowest_khz, policy->highest_khz);
    guint64 nearest = policy->lowest_khz;
    EACH (const guint64, step, policy->steps_khz) {
        if (nearest + *step < 2 * khz)
            nearest = *step;
    }
    return nearest;
}

void policy_cut_at(policy_t *policy, guint64 khz)
{
    GArray *const steps = policy->steps_khz;
    policy->highest_khz = CLAMP(khz, policy->lowest_khz, policy->highest_khz);
    while (steps->len > 0 && g_array_index(steps, guint64, steps->len - 1) > policy->highest_khz)
        g_array_set_size(steps, steps->len - 1);
    if (steps->len > 0)
        policy->highest_khz = g_array_index(steps, guint64, steps->len - 1);
}

guint64 policy_top_khz(const sysfs_t *sysfs, unsigned policy)
{
    guint64 top_khz = 0;
    sysfs_read_count(sysfs, policy_folder(policy).text, "cpuinfo_max_freq", &top_khz);
    g_autoptr(GArray) steps = read_list(sysfs, policy, "scaling_available_frequencies", 0, top_khz);
    return steps->len > 0 ? g_array_index(steps, guint64, steps->len - 1) : top_khz;
}

static char *describe_clocks(const policy_t *policy)
{
    const GArray *const steps = policy->steps_khz;
    GString *const text = g_string_new(NULL);
    EACH (const guint64, khz, steps)
        list_append(text, " ", "%s", number_exact((double)*khz / 1e3).text);
    if (steps->len == 0)
        g_string_printf(text, "%s to %s", number_exact((double)policy->lowest_khz / 1e3).text,
                        number_exact((double)policy->highest_khz / 1e3).text);
    return g_string_free(text, false);
}

/* The kernel would clamp a wrong clock in silence. 1% lets 1500 stand for a step of 1497.6. */
static bool plan_wanted(const policy_t *policy, double mhz, GArray *plan, GError **error)
{
    const guint64 khz = policy_nearest_khz(policy, (guint64)llround(mhz * 1e3));
    g_array_append_val(plan, khz);
    if (fabs((double)khz / 1e3 - mhz) <= 0.01 * mhz)
        return true;
    g_autofree char *clocks = describe_clocks(policy);
    return fail_input(error,
                      "[sweep] mhz asks for %s, but with turbo off this CPU offers %s MHz; choose "
                      "from those, or leave it empty for all of them",
                      number_exact(mhz).text, clocks);
}

/* Both ends, and the multiples of the step that are not right beside one. */
static void plan_range(const policy_t *policy, guint64 step_khz, GArray *plan)
{
    g_array_append_val(plan, policy->lowest_khz);
    g_array_append_val(plan, policy->highest_khz);
    for (guint64 khz = step_khz; khz + step_khz / 4 < policy->highest_khz; khz += step_khz) {
        if (khz > policy->lowest_khz + step_khz / 4)
            g_array_append_val(plan, khz);
    }
}

GArray *cpufreq_plan(const cpufreq_t *cpufreq, const GArray *wanted_mhz, double step_mhz,
                     GError **error)
{
    const policy_t *const policy = cpufreq->timed;
    g_autoptr(GArray) plan = g_array_new(false, false, sizeof(guint64));
    EACH (const double, mhz, wanted_mhz) {
        if (!plan_wanted(policy, *mhz, plan, error))
            return NULL;
    }
    if (plan->len == 0)
        g_array_append_vals(plan, policy->steps_khz->data, policy->steps_khz->len);
    if (plan->len == 0)
        plan_range(policy, (guint64)llround(step_mhz * 1e3), plan);
    sort_distinct(plan);
    return g_steal_pointer(&plan);
}
