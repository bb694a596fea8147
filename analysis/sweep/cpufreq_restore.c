/* Puts a snapshot back, and then reads all of it back. */
#include "analysis/sweep/cpufreq.h"

enum { RESTORE_ATTEMPTS = 3 }; /* one tunable can refuse its value until another has its own */

static const double retry_s = 0.2;

typedef struct {
    const sysfs_t *sysfs;
    const GArray *settings;
} restore_t;

/*
 * From Linux 6.6 on, several drivers start with a policy's switch at 0 although it boosts, and
 * writing that 0 back would really switch turbo off. So a 0 under a global 1 needs evidence.
 */
static bool is_suspect_zero(const restore_t *restore, const setting_t *setting)
{
    if (setting->kind != SETTING_POLICY_BOOST || !g_str_equal(setting->value, "0"))
        return false;
    const setting_t *const global = setting_find(restore->settings, SETTING_BOOST, 0);
    return global && g_str_equal(global->value, "1");
}

/* How much higher the policy's range ends now than it did. */
static double top_rise_khz(const restore_t *restore, unsigned policy)
{
    const setting_t *const top = setting_find(restore->settings, SETTING_TOP, policy);
    return top ? setting_read_khz(restore->sysfs, top) - top->khz : 0.0;
}

/* The range tells, where turbo moves it. Elsewhere a 0 is believed only beside another's 1. */
static bool restore_suspect_zero(const restore_t *restore, const setting_t *setting, GError **error)
{
    bool is_believed = top_rise_khz(restore, setting->policy) > 0.0;
    EACH (const setting_t, other, restore->settings)
        is_believed |= other->kind == SETTING_POLICY_BOOST && g_str_equal(other->value, "1");
    if (!is_believed)
        return true;
    return setting_write(restore->sysfs, setting, "0", error) &&
           (top_rise_khz(restore, setting->policy) >= 0.0 ||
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
    return is_suspect_zero(restore, setting) &&
           g_str_equal(setting_read(restore->sysfs, setting).text, "1") &&
           top_rise_khz(restore, setting->policy) == 0.0;
}

static bool is_in_place(const restore_t *restore, const setting_t *setting)
{
    if (setting->origin != LIMIT_IMPOSED)
        return g_str_equal(setting_read(restore->sysfs, setting).text, setting->value) ||
               is_false_zero(restore, setting);
    /* What imposed it may have let go. */
    const double khz = setting_read_khz(restore->sysfs, setting);
    return setting->kind == SETTING_MAX ? khz >= setting->khz : khz > 0.0 && khz <= setting->khz;
}

/* For up to a second, until the settings of the kinds before `end` read as saved. */
static void await_settings(const restore_t *restore, setting_kind_t end)
{
    int polls = 0;
    EACH (const setting_t, setting, restore->settings) {
        while (setting->kind < end && !is_in_place(restore, setting)) {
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
        /* The limits clamp setspeed, so they must have arrived before the first. */
        if (setting->kind == SETTING_SETSPEED && setting_index > 0 &&
            setting[-1].kind != SETTING_SETSPEED)
            await_settings(restore, SETTING_SETSPEED);
        g_autoptr(GError) cause = NULL;
        if (restore_setting(restore, setting, &cause) || (is_last && is_in_place(restore, setting)))
            continue;
        if (restored)
            g_propagate_error(error, g_steal_pointer(&cause));
        restored = false;
    }
    return restored;
}

/* Of a setting that is in place: a limit's saved value may have been a passing one. */
static void doubt_origin(const sysfs_t *sysfs, const setting_t *setting, GPtrArray *doubts)
{
    const bool is_maximum = setting->kind == SETTING_MAX;
    if ((!is_maximum && setting->kind != SETTING_MIN) || setting->origin == LIMIT_OWN)
        return;
    const double end_khz = is_maximum ? policy_top_khz(sysfs, setting->policy)
                                      : policy_khz(sysfs, setting->policy, "cpuinfo_min_freq");
    if (is_maximum ? setting->khz >= end_khz : setting->khz <= end_khz)
        return;
    const char *const path = setting_path(sysfs, setting);
    g_ptr_array_add(
        doubts,
        setting->origin == LIMIT_IMPOSED
            ? g_strdup_printf("%s was held at %s by heat, firmware or turbo being off, which hid "
                              "its own setting. It is left open, so that this passes with its "
                              "cause. If you had set a limit, run `echo KHZ | sudo tee %s`",
                              path, setting->value, path)
            : g_strdup_printf("%s is set back to %s, which may have been only a passing limit. If "
                              "you did not set it, run `echo %.0f | sudo tee %s`",
                              path, setting->value, end_khz, path));
}

/* The kernel took the write. For a clock, only what else limits it can then be in the way. */
static void note_difference(const sysfs_t *sysfs, const setting_t *setting, GPtrArray *doubts,
                            GString *wrong)
{
    const setting_kind_t kind = setting->kind;
    const char *const path = setting_path(sysfs, setting);
    const attribute_t now = setting_read(sysfs, setting);
    g_autofree char *difference =
        now.cause
            ? g_strdup_printf("%s was %s, and cannot be read now (%s)", path, setting->value,
                              g_strerror(now.cause))
            : g_strdup_printf("%s was %s, and now reads %.40s", path, setting->value, now.text);
    if (kind == SETTING_TOP)
        g_ptr_array_add(doubts, g_strdup_printf("%s, so turbo is not as it was. Firmware does that "
                                                "when hot or on battery; if it lasts, reboot",
                                                difference));
    else if (kind == SETTING_MAX || kind == SETTING_MIN || kind == SETTING_SETSPEED)
        g_ptr_array_add(doubts,
                        g_strdup_printf("%s, although it was set back: heat or a power daemon is "
                                        "overriding it. If that lasts, run `echo %s | sudo tee %s`",
                                        difference, setting->value, path));
    else
        g_string_append_printf(wrong, "%s; ", difference);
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

static bool read_back(const restore_t *restore, GPtrArray *doubts, GError **error)
{
    g_autoptr(GString) wrong = g_string_new(NULL);
    await_settings(restore, SETTING_KINDS);
    EACH (const setting_t, setting, restore->settings) {
        if (is_in_place(restore, setting))
            doubt_origin(restore->sysfs, setting, doubts);
        else
            note_difference(restore->sysfs, setting, doubts, wrong);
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
