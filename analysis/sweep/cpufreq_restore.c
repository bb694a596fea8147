/* Puts a snapshot back, and then reads all of it back. */
#include "analysis/sweep/cpufreq_settings.h"

#include <string.h>

enum { RESTORE_ATTEMPTS = 3 }; /* one tunable can refuse its value until another has its own */

static const double retry_s = 0.2;

typedef struct {
    const sysfs_t *sysfs;
    const GArray *settings;
} restore_t;

static const setting_t *setting_at(const restore_t *restore, guint index)
{
    return &g_array_index(restore->settings, setting_t, index);
}

/*
 * From Linux 6.6 on, several drivers start with a policy's switch at 0 although it boosts, and
 * writing that 0 back would really switch turbo off. So a 0 under a global 1 needs evidence.
 */
static bool is_suspect_zero(const restore_t *restore, const setting_t *setting)
{
    if (setting->kind != SETTING_POLICY_BOOST || strcmp(setting->value, "0") != 0)
        return false;
    const setting_t *const global = setting_find(restore->settings, SETTING_BOOST, 0);
    return global && strcmp(global->value, "1") == 0;
}

/* Above 0 if the policy's range ends higher now than it did, below 0 if lower. */
static int compare_top(const restore_t *restore, unsigned policy)
{
    const setting_t *const top = setting_find(restore->settings, SETTING_TOP, policy);
    if (!top)
        return 0;
    const guint64 now_khz = setting_read_khz(restore->sysfs, top);
    return (now_khz > setting_khz(top)) - (now_khz < setting_khz(top));
}

static bool had_any_policy_boost(const restore_t *restore)
{
    EACH (const setting_t, setting, restore->settings) {
        if (setting->kind == SETTING_POLICY_BOOST && strcmp(setting->value, "1") == 0)
            return true;
    }
    return false;
}

/* The range tells, where turbo moves it. Elsewhere a 0 is believed only beside another's 1. */
static bool restore_suspect_zero(const restore_t *restore, const setting_t *setting, GError **error)
{
    if (compare_top(restore, setting->policy) <= 0 && !had_any_policy_boost(restore))
        return true;
    return setting_write(restore->sysfs, setting, "0", error) &&
           (compare_top(restore, setting->policy) >= 0 ||
            setting_write(restore->sysfs, setting, "1", error));
}

/* An imposed limit is not written, or it would outlast its cause. The file is left open. */
static bool restore_setting(const restore_t *restore, const setting_t *setting, GError **error)
{
    const sysfs_t *const sysfs = restore->sysfs;
    if (setting->kind == SETTING_TOP)
        return true;
    if (is_suspect_zero(restore, setting))
        return restore_suspect_zero(restore, setting, error);
    if (setting->kind == SETTING_MAX)
        policy_lower_minimum(sysfs, setting->policy, NULL);
    if (setting->origin != LIMIT_IMPOSED)
        return setting_write(sysfs, setting, setting->value, error);
    return setting->kind == SETTING_MAX ? setting_write(sysfs, setting, CPUFREQ_UNLIMITED, error)
                                        : policy_lower_minimum(sysfs, setting->policy, error);
}

static bool is_false_zero(const restore_t *restore, const setting_t *setting)
{
    return is_suspect_zero(restore, setting) && setting_reads_as(restore->sysfs, setting, "1") &&
           compare_top(restore, setting->policy) == 0;
}

static bool is_in_place(const restore_t *restore, const setting_t *setting)
{
    if (setting->origin != LIMIT_IMPOSED)
        return setting_reads_as(restore->sysfs, setting, setting->value) ||
               is_false_zero(restore, setting);
    /* What imposed it may have let go. */
    const guint64 khz = setting_read_khz(restore->sysfs, setting);
    return setting->kind == SETTING_MAX ? khz >= setting_khz(setting)
                                        : khz > 0 && khz <= setting_khz(setting);
}

/* For up to a second, until the first `count` settings read as saved. */
static void await_settings(const restore_t *restore, guint count)
{
    int polls = 0;
    for (guint i = 0; i < count; i++) {
        while (!is_in_place(restore, setting_at(restore, i))) {
            if (!cpufreq_wait(restore->sysfs, &polls))
                return;
        }
    }
}

/* At the last attempt no earlier write is still on its way, so what a file shows can be trusted. */
static bool restore_once(const restore_t *restore, bool is_last, GError **error)
{
    bool restored = true;
    EACH (const setting_t, setting, restore->settings) {
        /* The limits clamp setspeed, so they must have arrived. */
        if (setting->kind == SETTING_SETSPEED && setting_index > 0 &&
            setting_at(restore, setting_index - 1)->kind != setting->kind)
            await_settings(restore, setting_index);
        g_autoptr(GError) cause = NULL;
        if (restore_setting(restore, setting, &cause) || (is_last && is_in_place(restore, setting)))
            continue;
        if (restored)
            g_propagate_error(error, g_steal_pointer(&cause));
        restored = false;
    }
    return restored;
}

static char *describe_difference(const sysfs_t *sysfs, const setting_t *setting)
{
    char text[SYSFS_TEXT_SIZE];
    g_autofree char *path = setting_path(sysfs, setting);
    const int cause = setting_read(sysfs, setting, text);
    if (cause)
        return g_strdup_printf("%s was %s, and cannot be read now (%s)", path, setting->value,
                               g_strerror(cause));
    return g_strdup_printf("%s was %s, and now reads %.40s", path, setting->value, text);
}

/* The kernel took the write, so only what else limits the clock can be in the way. */
static char *doubt_about_clock(const sysfs_t *sysfs, const setting_t *setting)
{
    g_autofree char *difference = describe_difference(sysfs, setting);
    g_autofree char *path = setting_path(sysfs, setting);
    if (setting->kind == SETTING_TOP)
        return g_strdup_printf("%s, so turbo is not as it was. Firmware does that when hot or on "
                               "battery; if it lasts, reboot",
                               difference);
    return g_strdup_printf("%s, although it was set back: heat or a power daemon is overriding it. "
                           "If that lasts, run `echo %s | sudo tee %s`",
                           difference, setting->value, path);
}

/* NULL unless the saved value may have been a passing one. */
static char *doubt_about_origin(const sysfs_t *sysfs, const setting_t *setting)
{
    if ((setting->kind != SETTING_MAX && setting->kind != SETTING_MIN) ||
        setting->origin == LIMIT_OWN)
        return NULL;
    guint64 end_khz = 0;
    if (setting->kind == SETTING_MAX)
        end_khz = policy_top_khz(sysfs, setting->policy);
    else
        sysfs_read_count(sysfs, policy_folder(setting->policy).text, "cpuinfo_min_freq", &end_khz);
    if (setting->kind == SETTING_MAX ? setting_khz(setting) >= end_khz
                                     : setting_khz(setting) <= end_khz)
        return NULL;
    g_autofree char *path = setting_path(sysfs, setting);
    if (setting->origin == LIMIT_IMPOSED)
        return g_strdup_printf("%s was held at %s by heat, firmware or turbo being off, which hid "
                               "its own setting. It is left open, so that this passes with its "
                               "cause. If you had set a limit, run `echo KHZ | sudo tee %s`",
                               path, setting->value, path);
    return g_strdup_printf("%s is set back to %s, which may have been only a passing limit. If you "
                           "did not set it, run `echo %" G_GUINT64_FORMAT " | sudo tee %s`",
                           path, setting->value, end_khz, path);
}

static void doubt_false_zeros(const restore_t *restore, GPtrArray *doubts)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    EACH (const setting_t, setting, restore->settings) {
        if (is_false_zero(restore, setting))
            list_append(numbers, ",", "%u", setting->policy);
    }
    if (numbers->len == 0)
        return;
    const bool are_several = strchr(numbers->str, ',');
    g_autofree char *files =
        g_strdup_printf("%s/" CPUFREQ_CPUS "/cpufreq/policy%s%s%s/boost", restore->sysfs->root,
                        are_several ? "{" : "", numbers->str, are_several ? "}" : "");
    g_ptr_array_add(doubts,
                    g_strdup_printf("%s was 0, and now reads 1. Some kernels show 0 there while "
                                    "turbo is on, so it is left on. If you had switched it off, "
                                    "run `echo 0 | sudo tee %s`",
                                    files, files));
}

static bool is_clock(setting_kind_t kind)
{
    return kind == SETTING_TOP || kind == SETTING_MAX || kind == SETTING_MIN ||
           kind == SETTING_SETSPEED;
}

static bool read_back(const restore_t *restore, GPtrArray *doubts, GError **error)
{
    const sysfs_t *const sysfs = restore->sysfs;
    g_autoptr(GString) wrong = g_string_new(NULL);
    await_settings(restore, restore->settings->len);
    EACH (const setting_t, setting, restore->settings) {
        char *doubt = NULL;
        if (is_in_place(restore, setting)) {
            doubt = doubt_about_origin(sysfs, setting);
        } else if (is_clock(setting->kind)) {
            doubt = doubt_about_clock(sysfs, setting);
        } else {
            g_autofree char *difference = describe_difference(sysfs, setting);
            g_string_append_printf(wrong, "%s; ", difference);
        }
        if (doubt)
            g_ptr_array_add(doubts, doubt);
    }
    doubt_false_zeros(restore, doubts);
    return wrong->len == 0 ||
           fail_machine(error, "%sa power daemon such as TLP or tuned may be rewriting cpufreq",
                        wrong->str);
}

bool cpufreq_restore(const sysfs_t *sysfs, const GArray *settings, GPtrArray *doubts,
                     GError **error)
{
    const restore_t restore = {.sysfs = sysfs, .settings = settings};
    for (int attempt = 1; attempt < RESTORE_ATTEMPTS; attempt++) {
        if (restore_once(&restore, false, NULL))
            return read_back(&restore, doubts, error);
        sysfs_sleep(sysfs, retry_s);
    }
    return restore_once(&restore, true, error) && read_back(&restore, doubts, error);
}
