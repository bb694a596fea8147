#include "analysis/core/ini.h"

typedef struct {
    GPtrArray *sections;
    ini_entry_t *open; /* the entry that the next line may continue */
    size_t open_indent;
    const char *comment; /* for the next entry */
    bool is_settings;
} reader_t;

static void entry_free(void *pointer)
{
    ini_entry_t *const entry = pointer;
    g_free(entry->key);
    g_free(entry->selector);
    g_free(entry->value);
    g_free(entry->comment);
    g_free(entry);
}

static void section_free(void *pointer)
{
    ini_section_t *const section = pointer;
    g_free(section->kind);
    g_free(section->name);
    g_ptr_array_unref(section->entries);
    g_free(section);
}

static bool add_section(reader_t *reader, const char *line, size_t number, GError **error)
{
    static pattern_t header = {.source = "^\\[ *([A-Za-z][A-Za-z_]*)(?:[ :.]+([^\\]]*?))? *\\]$"};
    g_auto(GStrv) parts = pattern_groups(&header, line);
    if (!parts)
        return fail_input(error, "%zu: this is no section; write it as %s", number,
                          reader->is_settings ? "[limits]" : "[answer miss_rate]");
    ini_section_t *const section = g_new(ini_section_t, 1);
    *section = (ini_section_t){.kind = g_ascii_strdown(parts[1], -1),
                               .name = g_ascii_strdown(parts[2], -1),
                               .line = number,
                               .entries = g_ptr_array_new_with_free_func(entry_free)};
    g_ptr_array_add(reader->sections, section);
    reader->open = NULL;
    reader->comment = NULL;
    return true;
}

static bool add_entry(reader_t *reader, const char *line, size_t number, GError **error)
{
    static pattern_t pair = {.source = "^([A-Za-z_]\\w*)\\s*(?:\\[([^\\]]+)\\])?\\s*=\\s*(.*)$"};
    /* A setting may be named after anything of a lab's, and has no selector. */
    static pattern_t setting = {.source = "^([^=]+?)()\\s*=\\s*(.*)$"};
    g_auto(GStrv) parts = pattern_groups(reader->is_settings ? &setting : &pair, line);
    if (!parts)
        return fail_input(error, "%zu: expected key = value%s", number,
                          reader->is_settings ? ""
                                              : "; indent a line that continues the one above");
    if (reader->sections->len == 0)
        return fail_input(error, "%zu: this key is in no section; put %s above it", number,
                          reader->is_settings ? "its [group]" : "[lab]");
    const ini_section_t *const section = reader->sections->pdata[reader->sections->len - 1];
    if (section->entries->len == INI_KEY_LIMIT)
        return fail_input(error, "%zu: over the limit of %d keys a section; split it", number,
                          INI_KEY_LIMIT);
    reader->open = g_new(ini_entry_t, 1);
    *reader->open = (ini_entry_t){.key = g_ascii_strdown(parts[1], -1),
                                  .selector = *parts[2] ? g_strdup(parts[2]) : NULL,
                                  .value = g_strdup(parts[3]),
                                  .comment = g_strdup(reader->comment),
                                  .line = number};
    g_ptr_array_add(section->entries, reader->open);
    reader->comment = NULL;
    return true;
}

static bool add_line(reader_t *reader, const char *whole, size_t number, GError **error)
{
    static pattern_t comment = {.source = "^\\s*[#;].*|\\s#(\\s.*)?$"};
    static pattern_t like_a_key = {.source =
                                       "^[A-Za-z_]\\w*\\s*(\\[[^\\]]+\\])?\\s*=(?!=)|^\\[.*\\]$"};
    static pattern_t no_break_space = {.source = "\xC2\xA0"};
    const size_t indent = strspn(whole, " \t");
    const bool continues = reader->open && indent > reader->open_indent;
    if (strlen(whole) + (continues ? strlen(reader->open->value) : 0) > INI_VALUE_BYTES_LIMIT)
        return fail_input(error, "%zu: over the limit of %d bytes a value; shorten it", number,
                          INI_VALUE_BYTES_LIMIT);
    g_autofree char *spaced = pattern_replace(&no_break_space, whole, " ");
    g_autofree char *line = g_strstrip(pattern_replace(&comment, spaced, ""));
    if (!*line)
        return true;
    if (continues) {
        if (pattern_matches(&like_a_key, line))
            reader->open->doubtful_line = number;
        g_autofree char *start = reader->open->value;
        reader->open->value = g_strchug(g_strconcat(start, " ", line, NULL));
        return true;
    }
    reader->open_indent = indent;
    return *line == '[' ? add_section(reader, line, number, error)
                        : add_entry(reader, line, number, error);
}

static bool add_settings_line(reader_t *reader, char *whole, size_t number, GError **error)
{
    static pattern_t quoted = {.source = "^([^=#]*=)\\s*([\"'])(.*?)\\2(.*)$"};
    static pattern_t comment = {.source = "\\s+#.*"};
    if (*g_strstrip(whole) == '#')
        reader->comment = g_strchug(whole + 1);
    if (!*whole || strchr("#;", *whole))
        return true;
    g_auto(GStrv) parts = pattern_groups(&quoted, whole);
    g_autofree char *outside = pattern_replace(&comment, parts ? parts[4] : whole, "");
    g_autofree char *line =
        g_strchomp(parts ? g_strconcat(parts[1], parts[3], outside, NULL) : g_strdup(outside));
    return *line == '[' ? add_section(reader, line, number, error)
                        : add_entry(reader, line, number, error);
}

static GPtrArray *parse(const char *text, bool is_settings, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    reader_t reader = {.sections = sections, .is_settings = is_settings};
    for (lines_t lines = {.rest = copy}; lines_next(&lines);) {
        if (lines.number > INI_LINE_LIMIT)
            return null_input(error, "%zu: over the limit of %d lines; split the file",
                              lines.number, INI_LINE_LIMIT);
        if (is_settings ? !add_settings_line(&reader, lines.line, lines.number, error)
                        : !add_line(&reader, lines.line, lines.number, error))
            return NULL;
    }
    return g_steal_pointer(&sections);
}

GPtrArray *ini_parse(const char *text, GError **error)
{
    return parse(text, false, error);
}

GPtrArray *ini_parse_settings(const char *text, GError **error)
{
    return parse(text, true, error);
}

const ini_entry_t *ini_find(const ini_section_t *section, const char *key)
{
    EACH (const ini_entry_t, entry, section ? section->entries : NULL) {
        if (!entry->selector && strcmp(entry->key, key) == 0)
            return entry;
    }
    return NULL;
}

const char *ini_value(const ini_section_t *section, const char *key)
{
    const ini_entry_t *const entry = ini_find(section, key);
    return entry ? entry->value : NULL;
}

GStrv ini_split(const char *value, const char *separators)
{
    char **const items = g_strsplit_set(value ? value : "", separators, -1);
    size_t kept = 0;
    for (size_t i = 0; items[i]; i++) {
        if (*g_strstrip(items[i]))
            items[kept++] = items[i];
        else
            g_free(items[i]);
    }
    items[kept] = NULL;
    return items;
}
