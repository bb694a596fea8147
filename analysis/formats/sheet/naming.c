#include "analysis/formats/sheet/naming.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/quantity.h"

enum {
    TEMPLATE_DEPTH = 8
};

typedef struct {
    const char *name;
    size_t start; /* of the space before it */
    size_t end;   /* of the space after it */
} mention_t;

static bool is_letter(const char *at)
{
    return g_unichar_isalnum(g_utf8_get_char(at));
}

char *naming_key(const char *label)
{
    g_autofree char *plain = quantity_plain(label);
    GString *const key = g_string_new(NULL);
    for (const char *at = plain; *at; at = g_utf8_next_char(at)) {
        const bool is_point =
            *at == '.' && at > plain && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1]);
        if (is_letter(at) || is_point)
            g_string_append_unichar(key, g_utf8_get_char(at));
    }
    return g_string_free(key, false);
}

/* Without template arguments, classes and parameter lists. */
static char *without_signature(const char *text)
{
    static pattern_t arguments = {.source = "(?<=\\w)<[^<>]*> ?"};
    static pattern_t trimmings = {
        .source = "\\w+::|(?<=[\\w)])\\([^()]*\\)( const\\b)?|@\\S*|\\.(isra|part|constprop)\\S*"};
    g_autofree char *shorter = g_strdup(text);
    for (int depth = 0; depth < TEMPLATE_DEPTH && strchr(shorter, '<'); depth++) {
        g_autofree char *longer = shorter;
        shorter = pattern_replace(&arguments, longer, "");
    }
    return strpbrk(shorter, ":(@.") ? pattern_replace(&trimmings, shorter, "")
                                    : g_steal_pointer(&shorter);
}

char *naming_function(const char *symbol)
{
    g_autofree char *valid = g_utf8_make_valid(symbol, -1);
    return g_strstrip(without_signature(valid));
}

/* " each word between spaces " */
static char *words_of(const char *text)
{
    GString *const words = g_string_new(" ");
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        if (is_letter(at))
            g_string_append_unichar(words, g_unichar_tolower(g_utf8_get_char(at)));
        else if (words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
    }
    if (words->str[words->len - 1] != ' ')
        g_string_append_c(words, ' ');
    return g_string_free(words, false);
}

/* The first from `from` on, and of those that start there the longest. */
static mention_t next_mention(const char *words, size_t from, const GArray *spellings)
{
    mention_t best = {0};
    for (guint i = 0; i < spellings->len; i++) {
        const spelling_t *const spelling = &g_array_index(spellings, spelling_t, i);
        g_autofree char *wanted = words_of(spelling->spelling);
        const char *const found = wanted[1] ? strstr(words + from, wanted) : NULL;
        if (!found)
            continue;
        const size_t start = (size_t)(found - words);
        const mention_t mention = {spelling->name, start, start + strlen(wanted) - 1};
        if (!best.name || start < best.start || (start == best.start && mention.end > best.end))
            best = mention;
    }
    return best;
}

static named_t find_in(const char *text, const GArray *spellings)
{
    static pattern_t denial = {.source = " (not|isn t|maybe|either)( the)?$"};
    static pattern_t lead = {.source = "^( (the|function|it|is|s|a|answer))*$"};
    static pattern_t joining = {.source = "^( (and|plus|then|also|the|function))*$| (or|maybe)\\b"};
    g_autofree char *words = words_of(text);
    const mention_t first = next_mention(words, 0, spellings);
    if (!first.name)
        return (named_t){0};
    g_autofree char *before = g_strndup(words, first.start);
    if (pattern_matches(&denial, before) || strchr(text, '?'))
        return (named_t){.is_doubtful = true};

    mention_t second = first;
    size_t end = first.end;
    while (second.name && strcmp(second.name, first.name) == 0) {
        end = second.end;
        second = next_mention(words, end, spellings);
    }
    if (!second.name)
        return (named_t){.name = first.name};
    /* "fc_activate, which calls tensor_get" gives one; "fc_activate and tensor_get" two. */
    g_autofree char *between = g_strndup(words + end, second.start - end);
    if (!pattern_matches(&lead, before) || pattern_matches(&joining, between))
        return (named_t){.is_doubtful = true};
    return (named_t){.name = first.name};
}

named_t naming_find(const char *text, const GArray *spellings)
{
    g_autofree char *shorter = naming_function(text);
    const named_t named = find_in(shorter, spellings);
    return named.name || named.is_doubtful ? named : find_in(text, spellings);
}
