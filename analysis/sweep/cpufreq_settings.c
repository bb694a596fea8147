/* Each setting's file; the snapshot of them all; and that as JSON. */
#include "analysis/sweep/cpufreq.h"

#include "analysis/core/json.h"

#define FORMAT "perceptron-lab cpufreq settings 1"
#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyz_-" DIGITS

static const struct {
    const char *name; /* NULL: a tunable, which carries its own */
    const char *alphabet;
    size_t longest;
    const char *global;    /* its folder, where the machine has one of it and not each policy */
    const char *turbo_off; /* the value of a switch that a sweep has no need to change */
} kinds[SETTING_KINDS] = {
    [SETTING_NO_TURBO] = {"no_turbo", "01", 1, CPUFREQ_CPUS "/intel_pstate", "1"},
    [SETTING_BOOST] = {"boost", "01", 1, CPUFREQ_CPUS "/cpufreq", "0"},
    [SETTING_POLICY_BOOST] = {"boost", "01", 1, .turbo_off = "0"},
    [SETTING_TOP] = {"cpuinfo_max_freq", DIGITS, .longest = 10},
    [SETTING_MAX] = {"scaling_max_freq", DIGITS, .longest = 10},
    [SETTING_MIN] = {"scaling_min_freq", DIGITS, .longest = 10},
    [SETTING_GOVERNOR] = {"scaling_governor", WORD, .longest = SETTING_VALUE_SIZE - 1},
    [SETTING_TUNABLE] = {NULL, WORD, SETTING_VALUE_SIZE - 1, .global = CPUFREQ_CPUS "/cpufreq"},
    [SETTING_POLICY_TUNABLE] = {NULL, WORD, .longest = SETTING_VALUE_SIZE - 1},
    [SETTING_SETSPEED] = {"scaling_setspeed", DIGITS, .longest = 10},
    [SETTING_EPP] = {"energy_performance_preference", WORD, .longest = SETTING_VALUE_SIZE - 1},
};

static const char *const origin_names[LIMIT_ORIGINS] = {
    [LIMIT_OWN] = "own", [LIMIT_IMPOSED] = "imposed"};

static bool copy_plain(char *to, const char *text, const char *alphabet, size_t longest)
{
    const size_t length = strspn(text, alphabet);
    if (length == 0 || length > longest || text[length])
        return false;
    memcpy(to, text, length + 1);
    return true;
}

/* Give it that value, unless it is not of the shape that the kind has. */
static bool assign(setting_t *setting, const char *text)
{
    setting->khz = (double)g_ascii_strtoull(text, NULL, 10);
    return copy_plain(setting->value, text, kinds[setting->kind].alphabet,
                      kinds[setting->kind].longest);
}

/* Name a tunable, unless either name is more than a plain word. */
static bool name_tunable(setting_t *setting, const char *governor, const char *tunable)
{
    return copy_plain(setting->governor, governor, WORD, SETTING_WORD_SIZE - 1) &&
           copy_plain(setting->tunable, tunable, WORD, SETTING_WORD_SIZE - 1);
}

/* The file of one setting */

static const char *file_name(const setting_t *setting)
{
    return kinds[setting->kind].name ? kinds[setting->kind].name : setting->tunable;
}

static const char *folder_of(const setting_t *setting)
{
    const char *const global = kinds[setting->kind].global;
    return sysfs_keep_path(g_build_filename(global ? global : policy_folder(setting->policy),
                                            setting->governor, NULL));
}

const char *setting_path(const sysfs_t *sysfs, const setting_t *setting)
{
    return sysfs_path(sysfs, folder_of(setting), file_name(setting));
}

attribute_t setting_read(const sysfs_t *sysfs, const setting_t *setting)
{
    return sysfs_read(sysfs, folder_of(setting), file_name(setting));
}

double setting_read_khz(const sysfs_t *sysfs, const setting_t *setting)
{
    return sysfs_read_count(sysfs, folder_of(setting), file_name(setting)).count;
}

/* A write that changes nothing can be refused, so it is skipped; but a limit reads stale. */
bool setting_write(const sysfs_t *sysfs, const setting_t *setting, const char *value,
                   GError **error)
{
    const bool is_limit = setting->kind == SETTING_MIN || setting->kind == SETTING_MAX;
    if (!is_limit && g_str_equal(setting_read(sysfs, setting).text, value))
        return true;
    const int cause = sysfs_write(sysfs, folder_of(setting), file_name(setting), value);
    return !cause ||
           fail_machine(error, "cannot write %s to %s: %s%s", value, setting_path(sysfs, setting),
                        g_strerror(cause), cause == EBUSY ? " (is its CPU offline?)" : "");
}

bool policy_lower_minimum(const sysfs_t *sysfs, unsigned policy, GError **error)
{
    const attribute_t floor = sysfs_read(sysfs, policy_folder(policy), "cpuinfo_min_freq");
    return floor.cause || setting_write(sysfs, SETTING_AT(SETTING_MIN, policy), floor.text, error);
}

/* The snapshot */

typedef struct {
    const sysfs_t *sysfs;
    GArray *settings;
    GHashTable *paths; /* seen so far, since every policy leads to the global files */
} snapshot_t;

setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy)
{
    EACH (setting_t, setting, settings) {
        if (setting->kind == kind && setting->policy == policy)
            return setting;
    }
    return NULL;
}

static bool fail_to_save(const char *path, const char *reason, GError **error)
{
    return fail_machine(error, "cannot save %s (%s), so it could not be put back; check that file",
                        path, reason);
}

static bool save_setting(const snapshot_t *snapshot, setting_t setting, GError **error)
{
    const char *const path = setting_path(snapshot->sysfs, &setting);
    if (!g_hash_table_add(snapshot->paths, (void *)path))
        return true;
    const attribute_t now = setting_read(snapshot->sysfs, &setting);
    if (!now.cause && assign(&setting, now.text)) {
        g_array_append_val(snapshot->settings, setting);
        return true;
    }
    /* Turbo switches and EPP can be absent; setspeed has a value only under `userspace`. */
    if ((now.cause && (kinds[setting.kind].turbo_off || setting.kind == SETTING_EPP)) ||
        setting.kind == SETTING_SETSPEED)
        return true;
    return fail_to_save(path, now.cause ? g_strerror(now.cause) : "its value is of an unknown form",
                        error);
}

/* A governor in use has a folder of its name: one for the machine, or one in each policy. */
static bool save_tunables(const snapshot_t *snapshot, setting_t place, unsigned policy,
                          GError **error)
{
    const setting_t governor = *setting_find(snapshot->settings, SETTING_GOVERNOR, policy);
    g_autofree char *folder = g_build_filename(folder_of(&place), governor.value, NULL);
    g_auto(GStrv) names = sysfs_list(snapshot->sysfs, folder);
    EACH (const char, name, names) {
        if (!sysfs_is_setting(snapshot->sysfs, folder, name))
            continue;
        if (!name_tunable(&place, governor.value, name))
            return fail_to_save(sysfs_path(snapshot->sysfs, folder, name),
                                "its name is of an unknown form", error);
        if (!save_setting(snapshot, place, error))
            return false;
    }
    return true;
}

static bool check_writable(const sysfs_t *sysfs, const setting_t *setting, GError **error)
{
    if (setting->kind == SETTING_TOP ||
        g_strcmp0(setting->value, kinds[setting->kind].turbo_off) == 0)
        return true;
    const char *const path = setting_path(sysfs, setting);
    const int cause = sysfs_check_writable(sysfs, folder_of(setting), file_name(setting));
    if (cause == EACCES || cause == EPERM)
        return fail_forbidden(error, "setting the clock needs permission to write %s", path);
    return !cause || fail_machine(error, "cannot write %s: %s; in a container, run on the host",
                                  path, g_strerror(cause));
}

GArray *cpufreq_snapshot(const cpufreq_t *cpufreq, GError **error)
{
    const snapshot_t snapshot = {cpufreq->sysfs, arena_array(cpufreq->arena, sizeof(setting_t)),
                                 arena_table(cpufreq->arena)};
    for (setting_kind_t kind = 0; kind < SETTING_KINDS; kind++) {
        EACH (const policy_t, policy, cpufreq->policies) {
            const setting_t place = {kind, .policy = kinds[kind].global ? 0 : policy->number};
            if (!(kinds[kind].name ? save_setting(&snapshot, place, error)
                                   : save_tunables(&snapshot, place, policy->number, error)))
                return NULL;
        }
    }
    EACH (const setting_t, setting, snapshot.settings) {
        if (!check_writable(cpufreq->sysfs, setting, error))
            return NULL;
    }
    return snapshot.settings;
}

/* As JSON */

char *cpufreq_settings_print(const GArray *settings)
{
    json_t *const entries = json_array();
    g_autoptr(json_t) file = json_pack("{s:s, s:o}", "format", FORMAT, "settings", entries);
    EACH (const setting_t, setting, settings) {
        json_t *const policy = kinds[setting->kind].global ? NULL : json_integer(setting->policy);
        json_array_append_new(entries,
                              json_pack("{s:o*, s:s*, s:s, s:s, s:s*}", "policy", policy,
                                        "governor", *setting->governor ? setting->governor : NULL,
                                        "name", file_name(setting), "value", setting->value,
                                        "origin", origin_names[setting->origin]));
    }
    return json_print(file);
}

/* Whether the entry is of the setting's kind. */
static bool parse_name(const json_t *entry, setting_t *setting)
{
    const char *const name = json_get_text(entry, "name");
    if (!kinds[setting->kind].global == !json_object_get(entry, "policy"))
        return false;
    if (kinds[setting->kind].name)
        return !json_object_get(entry, "governor") && g_str_equal(name, file_name(setting));
    return name_tunable(setting, json_get_text(entry, "governor"), name);
}

static bool parse_entry(const json_t *entry, setting_t *setting)
{
    const json_t *const policy = json_object_get(entry, "policy");
    const json_int_t number = json_integer_value(policy);
    if (policy && (!json_is_integer(policy) || number < 0 || number >= POLICY_LIMIT))
        return false;
    for (setting_kind_t kind = 0; kind < SETTING_KINDS; kind++) {
        *setting = (setting_t){.kind = kind, .policy = (unsigned)number};
        for (limit_origin_t origin = LIMIT_OWN; origin < LIMIT_ORIGINS; origin++) {
            if ((kind == SETTING_MAX || kind == SETTING_MIN) &&
                g_str_equal(json_get_text(entry, "origin"), origin_names[origin]))
                setting->origin = origin;
        }
        if (parse_name(entry, setting))
            return assign(setting, json_get_text(entry, "value"));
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
    if (!g_str_equal(json_get_text(file, "format"), FORMAT) || !json_is_array(entries))
        return null_input(error, "it is not a file of settings that this version saved");
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(setting_t));
    EACH (const json_t, entry, entries) {
        if (!parse_entry(entry, APPEND(settings, setting_t, 0)))
            return null_input(error, "setting %u is not one that a sweep saves", entry_index + 1);
    }
    g_array_sort(settings, compare_settings);
    return g_steal_pointer(&settings);
}
