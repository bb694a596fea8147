#include "analysis/sweep/cpufreq_settings.h"

#include <errno.h>
#include <string.h>

#include "analysis/core/json.h"

#define FORMAT "perceptron-lab cpufreq settings 1"
#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyz_-" DIGITS

static const struct {
    const char *name; /* NULL: a tunable, which carries its own */
    const char *alphabet;
    size_t longest;
} kinds[SETTING_KINDS] = {
    [SETTING_NO_TURBO] = {"no_turbo", "01", 1},
    [SETTING_BOOST] = {"boost", "01", 1},
    [SETTING_POLICY_BOOST] = {"boost", "01", 1},
    [SETTING_TOP] = {"cpuinfo_max_freq", DIGITS, 10},
    [SETTING_MAX] = {"scaling_max_freq", DIGITS, 10},
    [SETTING_MIN] = {"scaling_min_freq", DIGITS, 10},
    [SETTING_GOVERNOR] = {"scaling_governor", WORD, SETTING_VALUE_SIZE - 1},
    [SETTING_TUNABLE] = {NULL, WORD, SETTING_VALUE_SIZE - 1},
    [SETTING_POLICY_TUNABLE] = {NULL, WORD, SETTING_VALUE_SIZE - 1},
    [SETTING_SETSPEED] = {"scaling_setspeed", DIGITS, 10},
    [SETTING_EPP] = {"energy_performance_preference", WORD, SETTING_VALUE_SIZE - 1},
};

static const char *const origin_names[LIMIT_ORIGINS] = {
    [LIMIT_OWN] = "own", [LIMIT_IMPOSED] = "imposed"};

/* Whether the machine has one of it, and not each policy. */
static bool setting_is_global(setting_kind_t kind)
{
    return kind == SETTING_NO_TURBO || kind == SETTING_BOOST || kind == SETTING_TUNABLE;
}

/* The attribute's file name. */
static const char *setting_name(const setting_t *setting)
{
    return kinds[setting->kind].name ? kinds[setting->kind].name : setting->tunable;
}

static bool copy_plain(char *to, const char *text, const char *alphabet, size_t longest)
{
    const size_t length = strspn(text, alphabet);
    if (length == 0 || length > longest || text[length])
        return false;
    memcpy(to, text, length + 1);
    return true;
}

/* Copy `text` into setting->value, unless it is not of the shape that the kind has. */
static bool setting_assign(setting_t *setting, const char *text)
{
    return copy_plain(setting->value, text, kinds[setting->kind].alphabet,
                      kinds[setting->kind].longest);
}

/* Name a tunable, unless either name is more than a plain word. */
static bool setting_name_tunable(setting_t *setting, const char *governor, const char *tunable)
{
    return copy_plain(setting->governor, governor, WORD, SETTING_WORD_SIZE - 1) &&
           copy_plain(setting->tunable, tunable, WORD, SETTING_WORD_SIZE - 1);
}

setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy)
{
    EACH (setting_t, setting, settings) {
        if (setting->kind == kind && setting->policy == policy)
            return setting;
    }
    return NULL;
}

char *cpufreq_settings_print(const GArray *settings)
{
    json_t *const entries = json_array();
    g_autoptr(json_t) file = json_pack("{s:s, s:o}", "format", FORMAT, "settings", entries);
    EACH (const setting_t, setting, settings) {
        json_t *const policy =
            setting_is_global(setting->kind) ? NULL : json_integer(setting->policy);
        json_array_append_new(entries,
                              json_pack("{s:o*, s:s*, s:s, s:s, s:s*}", "policy", policy,
                                        "governor", *setting->governor ? setting->governor : NULL,
                                        "name", setting_name(setting), "value", setting->value,
                                        "origin", origin_names[setting->origin]));
    }
    return json_print(file);
}

/* Whether the entry is of the setting's kind. */
static bool parse_name(const json_t *entry, setting_t *setting)
{
    const char *const name = json_get_text(entry, "name");
    if (setting_is_global(setting->kind) != !json_object_get(entry, "policy"))
        return false;
    if (kinds[setting->kind].name)
        return !json_object_get(entry, "governor") && strcmp(name, setting_name(setting)) == 0;
    return setting_name_tunable(setting, json_get_text(entry, "governor"), name);
}

static limit_origin_t parse_origin(const json_t *entry)
{
    for (limit_origin_t origin = LIMIT_OWN; origin < LIMIT_ORIGINS; origin++) {
        if (strcmp(json_get_text(entry, "origin"), origin_names[origin]) == 0)
            return origin;
    }
    return LIMIT_UNCHECKED;
}

static bool parse_entry(const json_t *entry, setting_t *setting)
{
    const json_t *const policy = json_object_get(entry, "policy");
    const json_int_t number = json_integer_value(policy);
    if (policy && (!json_is_integer(policy) || number < 0 || number >= POLICY_LIMIT))
        return false;
    for (setting_kind_t kind = 0; kind < SETTING_KINDS; kind++) {
        *setting = (setting_t){.kind = kind, .policy = (unsigned)number};
        if (kind == SETTING_MAX || kind == SETTING_MIN)
            setting->origin = parse_origin(entry);
        if (parse_name(entry, setting))
            return setting_assign(setting, json_get_text(entry, "value"));
    }
    return false;
}

static int compare_settings(const void *a, const void *b)
{
    const setting_t *const left = a;
    const setting_t *const right = b;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : (int)left->policy - (int)right->policy;
}

GArray *cpufreq_settings_parse(const char *text, GError **error)
{
    g_autoptr(json_t) file = json_parse(text, error);
    if (!file)
        return NULL;
    const json_t *const entries = json_object_get(file, "settings");
    if (strcmp(json_get_text(file, "format"), FORMAT) != 0 || !json_is_array(entries)) {
        set_input_error(error, "it is not a file of settings that this version saved");
        return NULL;
    }
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(setting_t));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        setting_t setting;
        if (!parse_entry(json_array_get(entries, i), &setting)) {
            set_input_error(error, "setting %zu is not one that a sweep saves", i + 1);
            return NULL;
        }
        g_array_append_val(settings, setting);
    }
    g_array_sort(settings, compare_settings);
    return g_steal_pointer(&settings);
}

/* The file of one setting */

static cpufreq_folder_t setting_folder(const setting_t *setting)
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
    const int most_polls = 100;
    if (*polls == most_polls)
        return false;
    ++*polls;
    sysfs_sleep(sysfs, 1.0 / most_polls);
    return true;
}

/* Reading every setting that a sweep can change */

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
    EACH (const policy_t, policy, cpufreq->policies) {
        const setting_t governor = *setting_find(settings, SETTING_GOVERNOR, policy->number);
        if (is_global && !g_hash_table_add(seen, g_strdup(governor.value)))
            continue;
        if (!save_tunables(cpufreq->sysfs, SETTING_AT(kind, is_global ? 0 : policy->number),
                           governor.value, settings, error))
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
    EACH (const policy_t, policy, cpufreq->policies) {
        if (!save_setting(cpufreq->sysfs, SETTING_AT(kind, policy->number), settings, error))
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
