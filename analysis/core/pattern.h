/* pattern.h: regular expressions that are compiled on first use, and then kept. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `static pattern_t digits = {.source = "[0-9]+"};`. It matches bytes, so any text will do. */
typedef struct {
    const char *source;
    GRegex *compiled;
} pattern_t;

/* For what the functions below cannot do. */
const GRegex *pattern_regex(pattern_t *pattern);

bool pattern_matches(pattern_t *pattern, const char *text);

/* The first match and then every group, "" if unused; NULL without a match. The caller owns it. */
GStrv pattern_groups(pattern_t *pattern, const char *text);

/* With every match replaced by literal text. The caller owns it. */
char *pattern_replace(pattern_t *pattern, const char *text, const char *replacement);
