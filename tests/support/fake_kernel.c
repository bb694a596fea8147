#include "tests/support/fake_kernel.h"

#include <errno.h>
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/sweep/cpufreq.h"

#define MIN_FREQ "scaling_min_freq"
#define MAX_FREQ "scaling_max_freq"
#define EPP "energy_performance_preference"

typedef struct {
    char *folder;
    char *name;
    char *value;
    double due_s;
} pending_t;

/* NULL if there is no such file. */
static const char *get(fake_kernel_t *kernel, const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    char *value = NULL;
    if (!g_hash_table_lookup_extended(kernel->values, path, NULL, (void **)&value)) {
        if (g_file_get_contents(path, &value, NULL, NULL))
            g_strstrip(value);
        g_hash_table_insert(kernel->values, g_steal_pointer(&path), value);
    }
    return value;
}

static void put(fake_kernel_t *kernel, const char *folder, const char *name, const char *value)
{
    if (get(kernel, folder, name))
        g_hash_table_insert(kernel->values, g_strconcat(folder, "/", name, NULL), g_strdup(value));
}

static bool is(fake_kernel_t *kernel, const char *folder, const char *name, const char *value)
{
    return g_strcmp0(get(kernel, folder, name), value) == 0;
}

static guint64 count_in(const char *text)
{
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static void put_count(fake_kernel_t *kernel, const char *folder, const char *name, guint64 count)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    put(kernel, folder, name, text);
}

/* "1" or "0" where the tree has that global switch, else NULL. */
static const char *global(fake_kernel_t *kernel, const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(kernel->sysfs.root, "/" FAKE_CPUS, folder, NULL);
    return get(kernel, path, name);
}

static bool has_turbo(fake_kernel_t *kernel, const char *policy)
{
    const char *const boost = get(kernel, policy, "boost");
    return g_strcmp0(global(kernel, "intel_pstate", "no_turbo"), "0") == 0 ||
           g_strcmp0(boost ? boost : global(kernel, "cpufreq", "boost"), "1") == 0;
}

static guint64 ceiling_khz(fake_kernel_t *kernel, const char *policy)
{
    return kernel->base_khz && !has_turbo(kernel, policy)
               ? kernel->base_khz
               : count_in(get(kernel, policy, "cpuinfo_max_freq"));
}

static guint64 effective_khz(fake_kernel_t *kernel, const char *policy, const char *limit)
{
    const guint64 floor_khz = count_in(get(kernel, policy, "cpuinfo_min_freq"));
    const bool is_max = strcmp(limit, MAX_FREQ) == 0;
    const guint64 top_khz =
        is_max ? ceiling_khz(kernel, policy) : effective_khz(kernel, policy, MAX_FREQ);
    guint64 request_khz = count_in(get(kernel, policy, limit));
    if (g_str_has_suffix(policy, "policy0") && is_max && kernel->cap_khz)
        request_khz = MIN(request_khz, kernel->cap_khz);
    if (g_str_has_suffix(policy, "policy0") && !is_max)
        request_khz = MAX(request_khz, kernel->floor_khz);
    const guint64 khz = CLAMP(request_khz, floor_khz, top_khz);
    const char *const steps = get(kernel, policy, "scaling_available_frequencies");
    guint64 rounded_khz = steps ? floor_khz : khz;
    for (char *at = (char *)steps; at && *at;) {
        const guint64 step_khz = g_ascii_strtoull(at, &at, 10);
        rounded_khz = step_khz <= khz ? MAX(rounded_khz, step_khz) : rounded_khz;
    }
    return rounded_khz;
}

static bool is_offline(fake_kernel_t *kernel, const char *folder)
{
    return is(kernel, folder, "affected_cpus", "");
}

/* All CPUs share one clock, and the highest request wins. */
static double clock_hz(void *context)
{
    fake_kernel_t *const kernel = context;
    double mhz = *kernel->policies ? 0.0 : 2000.0;
    for (char **policy = kernel->policies; *policy; policy++) {
        if (!is_offline(kernel, *policy))
            mhz = fmax(mhz, (double)effective_khz(kernel, *policy, MAX_FREQ) / 1e3);
    }
    return 1e6 * (kernel->hidden_cap_mhz > 0.0 ? fmin(mhz, kernel->hidden_cap_mhz) : mhz);
}

static void pending_free(void *data)
{
    pending_t *const pending = data;
    g_free(pending->folder);
    g_free(pending->name);
    g_free(pending->value);
    g_free(pending);
}

void fake_kernel_advance(fake_kernel_t *kernel, double seconds, double watts)
{
    kernel->now_s += seconds;
    for (pending_t *next;
         (next = g_queue_peek_head(&kernel->pending)) && next->due_s <= kernel->now_s;) {
        put(kernel, next->folder, next->name, next->value);
        pending_free(g_queue_pop_head(&kernel->pending));
    }
    /* Zones that must not be added advance too, so that adding one shows. */
    for (char **zone = kernel->zones; *zone; zone++) {
        const guint64 range_uj = count_in(get(kernel, *zone, "max_energy_range_uj"));
        const double used_j = seconds * (is(kernel, *zone, "name", "dram") ? LAW_DRAM_W : watts);
        const guint64 energy_uj =
            count_in(get(kernel, *zone, "energy_uj")) + (guint64)llround(used_j * 1e6);
        put_count(kernel, *zone, "energy_uj", range_uj ? energy_uj % range_uj : energy_uj);
    }
}

static int kernel_read(void *context, const char *path, char text[SYSFS_TEXT_SIZE])
{
    fake_kernel_t *const kernel = context;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *const name = strrchr(path, '/') + 1;
    const char *const value = get(kernel, folder, name);
    if (!value || is_offline(kernel, folder))
        return value ? EBUSY : ENOENT;
    if (kernel->failing_reads > 0 && strstr(path, kernel->unreadable)) {
        kernel->failing_reads--;
        return kernel->read_errno;
    }
    if (g_strv_contains(STRINGS(MIN_FREQ, MAX_FREQ), name))
        g_snprintf(text, SYSFS_TEXT_SIZE, "%" G_GUINT64_FORMAT "\n",
                   effective_khz(kernel, folder, name));
    else if (strcmp(name, "boost") == 0 && kernel->shows_false_boost && strstr(folder, "/policy"))
        g_strlcpy(text, "0\n", SYSFS_TEXT_SIZE);
    else if (strcmp(name, "cpuinfo_max_freq") == 0 && !kernel->keeps_turbo_listed)
        g_snprintf(text, SYSFS_TEXT_SIZE, "%" G_GUINT64_FORMAT "\n", ceiling_khz(kernel, folder));
    else
        g_snprintf(text, SYSFS_TEXT_SIZE, "%s\n", value);
    return 0;
}

static int write_limit(fake_kernel_t *kernel, const char *folder, const char *name,
                       const char *text)
{
    if (kernel->lag_s > 0.0) {
        const pending_t pending = {g_strdup(folder), g_strdup(name), g_strdup(text),
                                   kernel->now_s + kernel->lag_s};
        g_queue_push_tail(&kernel->pending, g_memdup2(&pending, sizeof pending));
        return 0;
    }
    if (strcmp(name, MIN_FREQ) == 0 ? count_in(text) > count_in(get(kernel, folder, MAX_FREQ))
                                    : count_in(text) < count_in(get(kernel, folder, MIN_FREQ)))
        return EINVAL;
    put(kernel, folder, name, text);
    return 0;
}

static int write_setspeed(fake_kernel_t *kernel, const char *folder, const char *text)
{
    if (!is(kernel, folder, "scaling_governor", "userspace"))
        return EINVAL;
    put_count(kernel, folder, "scaling_setspeed",
              CLAMP(count_in(text), effective_khz(kernel, folder, MIN_FREQ),
                    effective_khz(kernel, folder, MAX_FREQ)));
    return 0;
}

/* The folder of the policy's governor: its own, or the machine's. The caller owns it. */
static char *tunables_of(fake_kernel_t *kernel, const char *policy)
{
    const char *const governor = get(kernel, policy, "scaling_governor");
    g_autofree char *own = g_build_filename(policy, governor, NULL);
    g_autofree char *parent = g_path_get_dirname(policy);
    return g_build_filename(g_file_test(own, G_FILE_TEST_IS_DIR) ? policy : parent, governor, NULL);
}

static void forget_tunables(fake_kernel_t *kernel, const char *policy)
{
    g_autofree char *folder = tunables_of(kernel, policy);
    g_auto(GStrv) names = folder_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        if (sysfs_is_setting(&(const sysfs_t){.root = folder}, ".", *name))
            put(kernel, folder, *name, "10");
    }
}

static int write_other(fake_kernel_t *kernel, const char *folder, const char *name,
                       const char *text)
{
    const bool is_policy = get(kernel, folder, "scaling_driver") != NULL;
    if (strcmp(name, "no_turbo") == 0 && kernel->is_turbo_locked)
        return EPERM;
    if (strcmp(name, EPP) == 0 && is(kernel, folder, "scaling_governor", "performance"))
        return EBUSY;
    if (strcmp(name, "boost") == 0 && is_policy &&
        g_strcmp0(global(kernel, "cpufreq", "boost"), "0") == 0)
        return EINVAL;
    for (char **policy = kernel->policies; strcmp(name, "boost") == 0 && !is_policy && *policy;
         policy++)
        put(kernel, *policy, "boost", text);
    if (strcmp(name, "down_threshold") == 0 &&
        count_in(text) >= count_in(get(kernel, folder, "up_threshold")))
        return EINVAL;
    kernel->shows_false_boost &= strcmp(name, "boost") != 0;
    if (strcmp(name, "scaling_governor") == 0) {
        forget_tunables(kernel, folder);
        put(kernel, folder, "scaling_setspeed",
            strcmp(text, "userspace") == 0 ? get(kernel, folder, MAX_FREQ) : "<unsupported>");
        if (strcmp(text, "performance") == 0)
            put(kernel, folder, EPP, "performance");
    }
    put(kernel, folder, name, text);
    return 0;
}

static bool is_injected(fake_kernel_t *kernel, const char *path)
{
    if (++kernel->writes == kernel->failing_write)
        kernel->broken_path = g_strdup(path);
    if (kernel->failing_write == 0 || kernel->writes < kernel->failing_write)
        return false;
    return kernel->writes == kernel->failing_write || kernel->fail_mode == FAIL_ALL ||
           (kernel->fail_mode == FAIL_THAT_FILE && strcmp(path, kernel->broken_path) == 0);
}

static int kernel_write(void *context, const char *path, const char *text)
{
    fake_kernel_t *const kernel = context;
    if (kernel->writes == 0)
        kernel->wrote_before_saving = !cpufreq_store_exists(&kernel->sysfs);
    if (is_injected(kernel, path))
        return EIO;
    if (kernel->overridden && strstr(path, kernel->overridden))
        return 0;
    g_autofree char *folder = g_path_get_dirname(path);
    const char *const name = strrchr(path, '/') + 1;
    int cause = 0;
    if (!get(kernel, folder, name) || is_offline(kernel, folder))
        cause = is_offline(kernel, folder) ? EBUSY : ENOENT;
    else if (g_strv_contains(STRINGS(MIN_FREQ, MAX_FREQ), name))
        cause = write_limit(kernel, folder, name, text);
    else if (strcmp(name, "scaling_setspeed") == 0)
        cause = write_setspeed(kernel, folder, text);
    else
        cause = write_other(kernel, folder, name, text);
    kernel->refusals += cause != 0;
    return cause;
}

static double kernel_now_s(void *kernel)
{
    return ((const fake_kernel_t *)kernel)->now_s;
}

static void kernel_sleep(void *kernel, double seconds)
{
    fake_kernel_advance(kernel, seconds, LAW_IDLE_W);
}

static double pass_s(fake_kernel_t *kernel)
{
    return LAW_A / (clock_hz(kernel) / 1e9) + LAW_B;
}

static bool calibrate(void *kernel, double seconds, size_t *passes, GError **error G_GNUC_UNUSED)
{
    *passes = (size_t)ceil(seconds / pass_s(kernel));
    return true;
}

static bool train(void *context, size_t passes, rapl_t *meter, double *seconds, GError **error)
{
    fake_kernel_t *const kernel = context;
    if (++kernel->runs == kernel->failing_run)
        return fail_machine(error, "the trainer crashed");
    const double ghz = clock_hz(kernel) / 1e9;
    *seconds = (double)passes * pass_s(kernel);
    const int ticks = (int)ceil(*seconds / 30.0);
    for (int tick = 0; tick < ticks; tick++) {
        fake_kernel_advance(kernel, *seconds / ticks, LAW_P0 + LAW_K * pow(ghz, LAW_N));
        rapl_tick(meter);
    }
    for (char **policy = kernel->policies; *policy; policy++) {
        kernel->runs_with_turbo += !is_offline(kernel, *policy) && has_turbo(kernel, *policy);
        if (fabs(ghz * 1e3 - kernel->daemon_mhz) < 1.0)
            put(kernel, *policy, MIN_FREQ, get(kernel, *policy, "cpuinfo_min_freq"));
    }
    return true;
}

static GStrv folders_in(const sysfs_t *sysfs, const char *parent, const char *name_part)
{
    g_auto(GStrv) names = sysfs_list(sysfs, parent);
    GPtrArray *const folders = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        if (strstr(*name, name_part))
            g_ptr_array_add(folders, g_build_filename(sysfs->root, parent, *name, NULL));
    }
    g_ptr_array_add(folders, NULL);
    return (GStrv)g_ptr_array_free(folders, false);
}

fake_kernel_t *fake_kernel_new(const char *root)
{
    static const sysfs_ops_t ops = {kernel_read, kernel_write, kernel_now_s, kernel_sleep};
    fake_kernel_t *const kernel = g_new(fake_kernel_t, 1);
    *kernel = (fake_kernel_t){
        .sysfs = {root, &ops, kernel},
        .load = {calibrate, train, clock_hz, kernel},
        .lag_s = 0.05,
        .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    kernel->policies = folders_in(&kernel->sysfs, FAKE_CPUS "cpufreq", "policy");
    kernel->zones = folders_in(&kernel->sysfs, "class/powercap", ":");
    kernel->base_khz = count_in(global(kernel, "cpufreq/policy0", "base_frequency")) +
                       1000 * count_in(global(kernel, "cpu0/acpi_cppc", "nominal_freq"));
    return kernel;
}

void fake_kernel_free(fake_kernel_t *kernel)
{
    g_hash_table_unref(kernel->values);
    g_queue_clear_full(&kernel->pending, pending_free);
    g_strfreev(kernel->policies);
    g_strfreev(kernel->zones);
    g_free(kernel->broken_path);
    g_free(kernel);
}

char *fake_kernel_settings(fake_kernel_t *kernel)
{
    kernel_sleep(kernel, kernel->lag_s);
    GString *const text = g_string_new(NULL);
    const char *const switches[] = {global(kernel, "intel_pstate", "no_turbo"),
                                    global(kernel, "cpufreq", "boost")};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        g_string_append_printf(text, "%s ", switches[i] ? switches[i] : "-");
    const char *const *const names =
        STRINGS("boost", MIN_FREQ, MAX_FREQ, "scaling_governor", "scaling_setspeed", EPP);
    for (char **policy = kernel->policies; *policy; policy++) {
        for (const char *const *name = names; *name; name++) {
            const char *value = get(kernel, *policy, *name);
            const char *const top = get(kernel, *policy, "cpuinfo_max_freq");
            if (strcmp(*name, MAX_FREQ) == 0 && count_in(value) > count_in(top))
                value = top; /* both mean no limit */
            g_string_append_printf(text, "%s%s", name == names ? "\n" : " ", value ? value : "-");
        }
        g_autofree char *folder = tunables_of(kernel, *policy);
        g_auto(GStrv) tunables = folder_list(folder, NULL);
        for (char **name = tunables; name && *name; name++)
            g_string_append_printf(text, " %s=%s", *name, get(kernel, folder, *name));
    }
    return g_string_free(text, false);
}
