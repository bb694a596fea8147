#include "analysis/sweep/cpufreq_file.h"

#include <errno.h>
#include <string.h>

enum {
    POLLS = 100
};

cpufreq_folder_t setting_folder(const setting_t *setting)
{
    if (setting->kind == SETTING_NO_TURBO)
        return (cpufreq_folder_t){CPUFREQ_CPUS "/intel_pstate"};
    cpufreq_folder_t folder = setting_is_global(setting->kind)
                                  ? (cpufreq_folder_t){CPUFREQ_CPUS "/cpufreq"}
                                  : policy_folder(setting->policy);
    if (*setting->governor) {
        g_strlcat(folder.text, "/", sizeof folder.text);
        g_strlcat(folder.text, setting->governor, sizeof folder.text);
    }
    return folder;
}

char *setting_path(const sysfs_t *sysfs, const setting_t *setting)
{
    return g_build_filename(sysfs->root, setting_folder(setting).text, setting_name(setting), NULL);
}

int setting_read(const sysfs_t *sysfs, const setting_t *setting, char text[SYSFS_TEXT_SIZE])
{
    return sysfs_read(sysfs, setting_folder(setting).text, setting_name(setting), text);
}

guint64 setting_read_khz(const sysfs_t *sysfs, const setting_t *setting)
{
    guint64 khz = 0;
    sysfs_read_count(sysfs, setting_folder(setting).text, setting_name(setting), &khz);
    return khz;
}

bool setting_reads_as(const sysfs_t *sysfs, const setting_t *setting, const char *value)
{
    char text[SYSFS_TEXT_SIZE];
    return setting_read(sysfs, setting, text) == 0 && strcmp(text, value) == 0;
}

guint64 setting_khz(const setting_t *setting)
{
    return g_ascii_strtoull(setting->value, NULL, 10);
}

const char *setting_turbo_off(const setting_t *setting)
{
    if (setting->kind == SETTING_NO_TURBO)
        return "1";
    return setting->kind == SETTING_BOOST || setting->kind == SETTING_POLICY_BOOST ? "0" : NULL;
}

/* A write that changes nothing can be refused, so it is skipped; but a limit reads stale. */
bool setting_write(const sysfs_t *sysfs, const setting_t *setting, const char *value,
                   GError **error)
{
    const bool is_limit = setting->kind == SETTING_MIN || setting->kind == SETTING_MAX;
    if (!is_limit && setting_reads_as(sysfs, setting, value))
        return true;
    const int cause =
        sysfs_write(sysfs, setting_folder(setting).text, setting_name(setting), value);
    if (!cause)
        return true;
    g_autofree char *path = setting_path(sysfs, setting);
    return fail_machine(error, "cannot write %s to %s: %s%s", value, path, g_strerror(cause),
                        cause == EBUSY ? " (is its CPU offline?)" : "");
}

bool policy_lower_minimum(const sysfs_t *sysfs, unsigned policy, GError **error)
{
    char floor_khz[SYSFS_TEXT_SIZE];
    return sysfs_read(sysfs, policy_folder(policy).text, "cpuinfo_min_freq", floor_khz) != 0 ||
           setting_write(sysfs, SETTING_AT(SETTING_MIN, policy), floor_khz, error);
}

bool cpufreq_wait(const sysfs_t *sysfs, int *polls)
{
    if (*polls == POLLS)
        return false;
    ++*polls;
    sysfs_sleep(sysfs, 1.0 / POLLS);
    return true;
}
