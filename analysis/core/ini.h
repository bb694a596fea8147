/*
 * ini.h: every INI file, as sections of keys that remember their lines.
 *
 * GKeyFile keeps neither line numbers nor a key that is given twice, and messages need both.
 */
#pragma once

#include "common/common.h"

enum {
    INI_VALUE_BYTES_LIMIT = 4000,
    INI_LINE_LIMIT = 20000,
    INI_KEY_LIMIT = 200, /* of one section */
};

/* key = value, or key[selector] = value. A line that is indented further continues the value. */
typedef struct {
    char *key;      /* in lower case */
    char *selector; /* may be NULL */
    char *value;
    char *comment; /* the last comment line since the key or section before; may be NULL */
    size_t line;
    size_t doubtful_line; /* of a continuation that looks like a key of its own; else 0 */
} ini_entry_t;

/* [kind name] */
typedef struct {
    char *kind; /* in lower case, as is the name */
    char *name; /* may be empty */
    size_t line;
    GPtrArray *entries; /* of ini_entry_t */
} ini_section_t;

/* An array of ini_section_t, which the arena owns. An error starts with "LINE: ". */
GPtrArray *ini_parse(arena_t *arena, const char *text, GError **error);

/*
 * The same for a file of settings, whose values are single lines with no prose in them. So there
 * an indent means nothing, any " #" starts a comment, and quotes around a value are dropped.
 */
GPtrArray *ini_parse_settings(arena_t *arena, const char *text, GError **error);

/* The first with this key and no selector, or NULL. */
const ini_entry_t *ini_find(const ini_section_t *section, const char *key);

/* Its value, or NULL. */
const char *ini_value(const ini_section_t *section, const char *key);

/* Cut at every `separator`, stripped, and without empty items. The caller owns the result. */
GStrv ini_split(const char *value, const char *separators);
#define arena_split(arena, text, separators) arena_strv(arena, ini_split(text, separators))
