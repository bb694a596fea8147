#include "analysis/core/pattern.h"

/* By default the byte 0x85 would end a line, and in UTF-8 it is part of letters such as Å. */
const GRegex *pattern_regex(pattern_t *pattern)
{
    if (g_once_init_enter(&pattern->compiled))
        g_once_init_leave(
            &pattern->compiled,
            g_regex_new(pattern->source, G_REGEX_RAW | G_REGEX_NEWLINE_ANYCRLF, 0, NULL));
    return pattern->compiled;
}

bool pattern_matches(pattern_t *pattern, const char *text)
{
    return g_regex_match(pattern_regex(pattern), text, 0, NULL);
}

GStrv pattern_groups(pattern_t *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern_regex(pattern), text, 0, &match))
        return NULL;
    const int count = g_regex_get_capture_count(pattern->compiled) + 1;
    char **const groups = g_new0(char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        char *const group = g_match_info_fetch(match, i);
        groups[i] = group ? group : g_strdup("");
    }
    return groups;
}

char *pattern_replace(pattern_t *pattern, const char *text, const char *replacement)
{
    char *const replaced =
        g_regex_replace_literal(pattern_regex(pattern), text, -1, 0, replacement, 0, NULL);
    return replaced ? replaced : g_strdup(text);
}
