#include "analysis/sweep/cpufreq_settings.h"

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

bool setting_is_global(setting_kind_t kind)
{
    return kind == SETTING_NO_TURBO || kind == SETTING_BOOST || kind == SETTING_TUNABLE;
}

const char *setting_name(const setting_t *setting)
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

bool setting_assign(setting_t *setting, const char *text)
{
    return copy_plain(setting->value, text, kinds[setting->kind].alphabet,
                      kinds[setting->kind].longest);
}

bool setting_name_tunable(setting_t *setting, const char *governor, const char *tunable)
{
    return copy_plain(setting->governor, governor, WORD, SETTING_WORD_SIZE - 1) &&
           copy_plain(setting->tunable, tunable, WORD, SETTING_WORD_SIZE - 1);
}

setting_t *setting_find(const GArray *settings, setting_kind_t kind, unsigned policy)
{
    for (guint i = 0; i < settings->len; i++) {
        setting_t *const setting = &g_array_index(settings, setting_t, i);
        if (setting->kind == kind && setting->policy == policy)
            return setting;
    }
    return NULL;
}

char *cpufreq_settings_print(const GArray *settings)
{
    json_t *const entries = json_array();
    g_autoptr(json_t) file = json_pack("{s:s, s:o}", "format", FORMAT, "settings", entries);
    for (guint i = 0; i < settings->len; i++) {
        const setting_t *const setting = &g_array_index(settings, setting_t, i);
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
