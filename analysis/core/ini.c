#include "analysis/core/ini.h"

typedef struct {
    arena_t *arena;
    GPtrArray *sections;
    ini_entry_t *open; /* the entry that the next line may continue */
    size_t open_indent;
    const char *comment; /* for the next entry */
    bool is_settings;
} reader_t;

static char *lowered(const reader_t *reader, const char *text)
{
    return arena_take(reader->arena, g_ascii_strdown(text, -1));
}

static bool add_section(reader_t *reader, const char *line, size_t number, GError **error)
{
    static pattern_t header = {.source = "^\\[ *([A-Za-z][A-Za-z_]*)(?:[ :.]+([^\\]]*?))? *\\]$"};
    g_auto(GStrv) parts = pattern_groups(&header, line);
    if (!parts)
        return fail_input(error, "%zu: this is no section; write it as %s", number,
                          reader->is_settings ? "[limits]" : "[answer miss_rate]");
    g_ptr_array_add(reader->sections,
                    ARENA_MAKE(reader->arena, ini_section_t, lowered(reader, parts[1]),
                               lowered(reader, parts[2]), number, arena_pointers(reader->arena)));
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
    arena_t *const arena = reader->arena;
    reader->open = ARENA_MAKE(arena, ini_entry_t, .key = lowered(reader, parts[1]),
                              .selector = *parts[2] ? arena_text(arena, parts[2]) : NULL,
                              .value = arena_text(arena, parts[3]),
                              .comment = arena_text(arena, reader->comment), .line = number);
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
        reader->open->value =
            g_strchug(arena_format(reader->arena, "%s %s", reader->open->value, line));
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

static GPtrArray *parse(arena_t *arena, const char *text, bool is_settings, GError **error)
{
    g_autofree char *copy = g_strdup(text);
    reader_t reader = {arena, arena_pointers(arena), .is_settings = is_settings};
    for (lines_t lines = {.rest = copy}; lines_next(&lines);) {
        if (lines.number > INI_LINE_LIMIT)
            return null_input(error, "%zu: over the limit of %d lines; split the file",
                              lines.number, INI_LINE_LIMIT);
        if (is_settings ? !add_settings_line(&reader, lines.line, lines.number, error)
                        : !add_line(&reader, lines.line, lines.number, error))
            return NULL;
    }
    return reader.sections;
}

GPtrArray *ini_parse(arena_t *arena, const char *text, GError **error)
{
    return parse(arena, text, false, error);
}

GPtrArray *ini_parse_settings(arena_t *arena, const char *text, GError **error)
{
    return parse(arena, text, true, error);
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
