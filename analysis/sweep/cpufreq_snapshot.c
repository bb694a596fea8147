#include "analysis/sweep/cpufreq_snapshot.h"

#include <errno.h>
#include <string.h>

#include "analysis/sweep/cpufreq_file.h"

static bool fail_to_save(const char *path, const char *reason, GError **error)
{
    return fail_machine(error, "cannot save %s (%s), so it could not be put back; check that file",
                        path, reason);
}

static bool save_setting(const sysfs_t *sysfs, const setting_t *place, GArray *settings,
                         GError **error)
{
    char text[SYSFS_TEXT_SIZE];
    setting_t setting = *place;
    const int cause = setting_read(sysfs, place, text);
    if (!cause && setting_assign(&setting, text)) {
        g_array_append_val(settings, setting);
        return true;
    }
    /* Turbo switches and EPP can be absent; setspeed has a value only under `userspace`. */
    if ((cause && (setting_turbo_off(place) || place->kind == SETTING_EPP)) ||
        place->kind == SETTING_SETSPEED)
        return true;
    g_autofree char *path = setting_path(sysfs, place);
    return fail_to_save(path, cause ? g_strerror(cause) : "its value is of an unknown form", error);
}

/* A governor in use has a folder of its name: one for the machine, or one in each policy. */
static bool save_tunables(const sysfs_t *sysfs, const setting_t *place, const char *governor,
                          GArray *settings, GError **error)
{
    g_autofree char *folder = g_build_filename(setting_folder(place).text, governor, NULL);
    g_auto(GStrv) names = sysfs_list(sysfs, folder);
    for (char **name = names; *name; name++) {
        setting_t tunable = *place;
        if (!sysfs_is_setting(sysfs, folder, *name))
            continue;
        if (!setting_name_tunable(&tunable, governor, *name)) {
            g_autofree char *path = g_build_filename(sysfs->root, folder, *name, NULL);
            return fail_to_save(path, "its name is of an unknown form", error);
        }
        if (!save_setting(sysfs, &tunable, settings, error))
            return false;
    }
    return true;
}

static bool save_all_tunables(const cpufreq_t *cpufreq, setting_kind_t kind, GArray *settings,
                              GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const bool is_global = setting_is_global(kind);
    for (guint i = 0; i < cpufreq->policies->len; i++) {
        const unsigned policy = cpufreq_policy(cpufreq, i)->number;
        const setting_t governor = *setting_find(settings, SETTING_GOVERNOR, policy);
        if (is_global && !g_hash_table_add(seen, g_strdup(governor.value)))
            continue;
        if (!save_tunables(cpufreq->sysfs, SETTING_AT(kind, is_global ? 0 : policy), governor.value,
                           settings, error))
            return false;
    }
    return true;
}

static bool save_kind(const cpufreq_t *cpufreq, setting_kind_t kind, GArray *settings,
                      GError **error)
{
    if (kind == SETTING_TUNABLE || kind == SETTING_POLICY_TUNABLE)
        return save_all_tunables(cpufreq, kind, settings, error);
    if (setting_is_global(kind))
        return save_setting(cpufreq->sysfs, SETTING_AT(kind, 0), settings, error);
    for (guint i = 0; i < cpufreq->policies->len; i++) {
        const unsigned policy = cpufreq_policy(cpufreq, i)->number;
        if (!save_setting(cpufreq->sysfs, SETTING_AT(kind, policy), settings, error))
            return false;
    }
    return true;
}

GArray *cpufreq_snapshot(const cpufreq_t *cpufreq, GError **error)
{
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(setting_t));
    for (setting_kind_t kind = 0; kind < SETTING_KINDS; kind++) {
        if (!save_kind(cpufreq, kind, settings, error))
            return NULL;
    }
    return g_steal_pointer(&settings);
}

static bool check_writable(const sysfs_t *sysfs, const setting_t *setting, GError **error)
{
    const int cause =
        sysfs_check_writable(sysfs, setting_folder(setting).text, setting_name(setting));
    g_autofree char *path = setting_path(sysfs, setting);
    if (cause == EACCES || cause == EPERM)
        return fail_forbidden(error, "setting the clock needs permission to write %s", path);
    return !cause || fail_machine(error, "cannot write %s: %s; in a container, run on the host",
                                  path, g_strerror(cause));
}

bool cpufreq_check_writable(const cpufreq_t *cpufreq, GError **error)
{
    g_autoptr(GArray) settings = cpufreq_snapshot(cpufreq, error);
    for (guint i = 0; settings && i < settings->len; i++) {
        const setting_t *const setting = &g_array_index(settings, setting_t, i);
        const bool stays = setting->kind == SETTING_TOP ||
                           g_strcmp0(setting->value, setting_turbo_off(setting)) == 0;
        if (!stays && !check_writable(cpufreq->sysfs, setting, error))
            return false;
    }
    return settings != NULL;
}
