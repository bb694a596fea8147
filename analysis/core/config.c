#include "analysis/core/config.h"

#include "analysis/core/files.h"
#include "analysis/core/ini.h"
#include "analysis/core/json.h"
#include "datasets/dataset.h"

#define CONFIG_FILE_LIMIT MIB
#define ANY_KEY "*"
enum { CONFIG_LIST_LIMIT = 1000 };

/* What a setting may be: its "# allowed:" line, taken apart. */
typedef struct {
    enum { RULE_TEXT, RULE_DATASET, RULE_CHOICE, RULE_NUMBER, RULE_NUMBERS } kind;
    const char *text; /* for messages: "integer 1..100" */
    GStrv choices;
    double least;
    double most;
    bool is_whole;
    bool needs_one; /* the list may not be empty */
} rule_t;

struct config {
    json_t *values;    /* {group: {key: text}} */
    GHashTable *rules; /* "[group] key" to rule_t; shared, and kept as long as the program runs */
};

static const char *lookup(const json_t *groups, const char *group, const char *key)
{
    return json_string_value(json_at(groups, group, key));
}

static void store(json_t *groups, const char *group, const char *key, const char *text)
{
    json_set_text(json_member(groups, group), key, text);
}

/* Rules */

static const rule_t *rule_of(const config_t *config, const char *group, const char *key)
{
    g_autofree char *name = g_strdup_printf("[%s] %s", group, key);
    const rule_t *const rule = g_hash_table_lookup(config->rules, name);
    return rule || strcmp(key, ANY_KEY) == 0 ? rule : rule_of(config, group, ANY_KEY);
}

static bool rule_parse(const char *text, rule_t *rule)
{
    enum { TYPE = 1, PLURAL, LEAST, MOST, AT_LEAST_ONE };
    static pattern_t numbers = {
        .source = "^(integer|number)(s?) (\\S+)\\.\\.([^\\s,]+)(, at least one)?$"};
    g_auto(GStrv) parts = pattern_groups(&numbers, text);
    *rule = (rule_t){.kind = RULE_TEXT, .text = g_intern_string(text)};
    if (parts) {
        rule->kind = *parts[PLURAL] ? RULE_NUMBERS : RULE_NUMBER;
        rule->is_whole = strcmp(parts[TYPE], "integer") == 0;
        rule->needs_one = *parts[AT_LEAST_ONE] != '\0';
        return number_parse(parts[LEAST], &rule->least) && number_parse(parts[MOST], &rule->most);
    }
    if (g_str_has_prefix(text, "one of ")) {
        rule->kind = RULE_CHOICE;
        rule->choices = ini_split(text + strlen("one of "), " ");
    } else if (strcmp(text, "dataset") == 0) {
        rule->kind = RULE_DATASET;
    }
    return rule->kind != RULE_TEXT || strcmp(text, "text") == 0;
}

/* A comma separates items, unless spaces or ";" alone do: then it is a decimal comma. */
static GStrv list_split(const char *text, bool is_whole)
{
    static pattern_t other_separator = {.source = "[0-9] +[0-9]|;"};
    const bool has_decimal_commas =
        !is_whole && pattern_matches(&other_separator, text) && !strstr(text, ", ");
    return ini_split(text, has_decimal_commas ? " \t;" : " \t;,");
}

static bool read_number(const rule_t *rule, const char *text, double *number)
{
    /* In a list, "1,000" has become the items 1 and 000. And a whole 1.000 is likelier 1000. */
    static pattern_t later_group = {.source = "^0[0-9]"};
    static pattern_t grouped_by_point = {.source = "\\.[0-9]{3}"};
    if ((rule->kind == RULE_NUMBERS && pattern_matches(&later_group, text)) ||
        (rule->is_whole && pattern_matches(&grouped_by_point, text)))
        return false;
    return number_parse_typed(text, number) && *number >= rule->least && *number <= rule->most &&
           (!rule->is_whole || *number == floor(*number));
}

static char *checked_list(const rule_t *rule, const char *value)
{
    g_auto(GStrv) items = list_split(value, rule->is_whole);
    if (g_strv_length(items) > CONFIG_LIST_LIMIT || (rule->needs_one && !*items))
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    EACH (const char, item, items) {
        double number = NAN;
        if (!read_number(rule, item, &number))
            return NULL;
        list_append(list, " ", "%s", number_exact(number).text);
    }
    return g_strdup(list->str);
}

/* The value in the one form that it is stored in, or NULL if it breaks the rule. */
static char *checked_value(const rule_t *rule, const char *value)
{
    double number = NAN;
    if (rule->kind == RULE_NUMBER)
        return read_number(rule, value, &number) ? g_strdup(number_exact(number).text) : NULL;
    if (rule->kind == RULE_NUMBERS)
        return checked_list(rule, value);
    if (rule->kind != RULE_CHOICE)
        return g_strdup(value);
    EACH (const char, choice, rule->choices) {
        if (g_ascii_strcasecmp(choice, value) == 0)
            return g_strdup(choice);
    }
    return NULL;
}

static bool refuse_unknown(const config_t *config, const char *group, const char *key,
                           GError **error)
{
    json_t *const keys = json_object_get(config->values, group);
    g_autoptr(GString) names = g_string_new(NULL);
    for (members_t known = {.object = keys ? keys : config->values}; members_next(&known);)
        list_append(names, ", ", "%s", known.key);
    return fail_input(error, "[%s] %s is not a setting; the %s are %s", group, key,
                      keys ? "keys of that group" : "groups", names->str);
}

bool config_set(config_t *config, const char *group, const char *key, const char *value,
                GError **error)
{
    const rule_t *const rule = rule_of(config, group, key);
    if (!rule)
        return refuse_unknown(config, group, key, error);
    if (rule->kind == RULE_DATASET && !dataset_check_name(value, error))
        return fail_at(error, "[%s] %s: ", group, key);
    g_autofree char *checked = checked_value(rule, value);
    if (!checked)
        return fail_input(error, "[%s] %s = %.80s is not allowed; use: %s%s", group, key, value,
                          rule->text,
                          strpbrk(value, ",.") ? " (without thousands separators)" : "");
    store(config->values, group, key, checked);
    return true;
}

/* Files */

static bool define_rule(config_t *config, const char *group, const ini_entry_t *entry,
                        GError **error)
{
    const char *const allowed = entry->comment ? strstr(entry->comment, "allowed: ") : NULL;
    rule_t rule;
    if (!allowed || !rule_parse(allowed + strlen("allowed: "), &rule))
        return fail_input(error,
                          "[%s] %s needs an \"# allowed:\" line above it; keep your own "
                          "settings outside this folder and pass them as CONFIG=",
                          group, entry->key);
    g_hash_table_insert(config->rules, g_strdup_printf("[%s] %s", group, entry->key),
                        g_memdup2(&rule, sizeof rule));
    return true;
}

static bool read_file(config_t *config, const char *path, bool has_rules, GError **error)
{
    g_autofree char *text = text_read_pasted(path, CONFIG_FILE_LIMIT, error);
    if (!text)
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const GPtrArray *const sections = ini_parse_settings(arena, text, error);
    if (!sections)
        return fail_at(error, "%s:", path);
    g_autoptr(json_t) seen = json_object();
    EACH (const ini_section_t, section, sections) {
        g_autofree char *group =
            g_strjoin(*section->name ? "." : "", section->kind, section->name, NULL);
        EACH (const ini_entry_t, entry, section->entries) {
            if (lookup(seen, group, entry->key))
                return fail_input(error, "%s:%zu: [%s] %s is set twice; remove one", path,
                                  entry->line, group, entry->key);
            if ((has_rules && !define_rule(config, group, entry, error)) ||
                !config_set(config, group, entry->key, entry->value, error))
                return fail_at(error, "%s:%zu: ", path, entry->line);
            store(seen, group, entry->key, "");
        }
    }
    return true;
}

/* The one rule that spans several keys: valgrind needs a power of two of sets in a cache. */
static bool check_caches(const config_t *config, const char *path, GError **error)
{
    EACH (const char, level, ARGS("d1", "l2", "ll")) {
        const cache_geometry_t cache = cache_geometry(config, level);
        const size_t set_bytes = cache.ways * cache.line_bytes;
        const size_t sets = cache.bytes / set_bytes;
        if (cache.bytes % set_bytes != 0 || (sets & (sets - 1)) != 0)
            return fail_input(error,
                              "%s: [callgrind] %s_kib is a cache that valgrind cannot simulate; "
                              "make %s_kib x 1024 / (%s_ways x line_bytes) a power of two",
                              path, level, level, level);
    }
    return true;
}

static bool read_defaults(config_t *config, GError **error)
{
    g_autofree char *folder = home_path("configs");
    g_auto(GStrv) names = folder_list(folder, error);
    EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".ini") && !read_file(config, path, true, error))
            return false;
    }
    return names && check_caches(config, folder, error);
}

/* Read once, since every study of every submission starts from them. */
static config_t *copy_defaults(GError **error)
{
    static GMutex lock;
    static config_t defaults;
    static bool are_read;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (!defaults.rules)
        defaults = (config_t){json_object(), g_hash_table_new(g_str_hash, g_str_equal)};
    are_read = are_read || read_defaults(&defaults, error);
    if (!are_read)
        return NULL;
    const config_t copy = {json_deep_copy(defaults.values), defaults.rules};
    return g_memdup2(&copy, sizeof copy);
}

config_t *config_load(const char *path, GError **error)
{
    g_autoptr(config_t) config = copy_defaults(error);
    if (config && path &&
        !(read_file(config, path, false, error) && check_caches(config, path, error)))
        return NULL;
    return g_steal_pointer(&config);
}

void config_free(config_t *config)
{
    if (config)
        json_decref(config->values);
    g_free(config);
}

/* Records */

json_t *config_to_json(const config_t *config)
{
    return json_deep_copy(config->values);
}

/* A record was made under the ranges of its own day, so only the kind of value is held to. */
static char *recorded_value(rule_t rule, const char *value)
{
    if (rule.kind == RULE_DATASET || rule.kind == RULE_CHOICE)
        return value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_. ")]
                   ? NULL
                   : g_strdup(value);
    /* A count that has always been above 0 may be divided by. */
    rule.least = rule.is_whole && rule.least > 0 ? 1 : MIN(rule.least, 0);
    rule.most = 1e15;
    return checked_value(&rule, value);
}

config_t *config_from_json(const json_t *record, GError **error)
{
    g_autoptr(config_t) config = copy_defaults(error);
    if (!config)
        return NULL;
    for (members_t group = {.object = record}; members_next(&group);) {
        for (members_t at = {.object = group.value}; members_next(&at);) {
            const char *const value = json_string_value(at.value);
            const bool differs =
                value && g_strcmp0(value, lookup(config->values, group.key, at.key)) != 0;
            const rule_t *const rule = differs ? rule_of(config, group.key, at.key) : NULL;
            if (!rule)
                continue;
            g_autofree char *checked = recorded_value(*rule, value);
            if (!checked)
                return null_input(error, "[%s] %s = %.80s cannot have been a setting", group.key,
                                  at.key, value);
            store(config->values, group.key, at.key, checked);
        }
    }
    return g_steal_pointer(&config);
}

/* Values */

const char *config_text(const config_t *config, const char *group, const char *key)
{
    const char *text = lookup(config->values, group, key);
    text = text ? text : lookup(config->values, group, ANY_KEY);
    if (!text)
        g_critical("configs/ does not define [%s] %s", group, key);
    return text ? text : "";
}

double config_number(const config_t *config, const char *group, const char *key)
{
    double number = NAN;
    number_parse(config_text(config, group, key), &number);
    return number;
}

size_t config_size(const config_t *config, const char *group, const char *key)
{
    return (size_t)fmax(config_number(config, group, key), 0.0);
}

GArray *config_numbers(const config_t *config, const char *group, const char *key)
{
    GArray *const numbers = g_array_new(false, false, sizeof(double));
    g_auto(GStrv) items = ini_split(config_text(config, group, key), " ");
    EACH (const char, item, items)
        APPEND(numbers, double, g_ascii_strtod(item, NULL));
    return numbers;
}

GArray *config_rising_sizes(const config_t *config, const char *group, const char *key)
{
    g_autoptr(GArray) values = config_numbers(config, group, key);
    array_sort_by(values, 0, SORT_RISING);
    GArray *const sizes = g_array_new(false, false, sizeof(size_t));
    EACH (const double, value, values) {
        if (value_index == 0 || *value != value[-1])
            APPEND(sizes, size_t, (size_t)*value);
    }
    return sizes;
}

cache_geometry_t cache_geometry(const config_t *config, const char *level)
{
    g_autofree char *size = g_strconcat(level, "_kib", NULL);
    g_autofree char *ways = g_strconcat(level, "_ways", NULL);
    return (cache_geometry_t){.bytes = config_size(config, "callgrind", size) * 1024,
                              .ways = config_size(config, "callgrind", ways),
                              .line_bytes = config_size(config, "callgrind", "line_bytes")};
}
