#include "analysis/formats/sheet/complexity.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/quantity.h"

enum {
    LETTERS = 26,
    TERM_LIMIT = 8,
};

typedef struct {
    double powers[LETTERS];
    double logs[LETTERS];
} term_t;

static bool read_term(const char *text, term_t *term)
{
    static pattern_t factor = {.source =
                                   "^(?:\\d+|(log2?|lg|ln)?([a-z])(?:\\^?(\\d(?:\\.\\d)?))?)"};
    static pattern_t word = {.source = "^(?!.*(log|lg|ln))[a-z]{4}"};
    *term = (term_t){0};
    if (!*text || pattern_matches(&word, text))
        return false;
    while (*text) {
        g_auto(GStrv) parts = pattern_groups(&factor, text);
        if (!parts)
            return false;
        if (*parts[2])
            (*parts[1] ? term->logs : term->powers)[*parts[2] - 'a'] +=
                *parts[3] ? g_ascii_strtod(parts[3], NULL) : 1;
        text += strlen(parts[0]);
    }
    return true;
}

static bool grows_no_faster(const term_t *term, const term_t *other)
{
    for (size_t i = 0; i < LETTERS; i++) {
        if (term->powers[i] > other->powers[i] ||
            (term->powers[i] == other->powers[i] && term->logs[i] > other->logs[i]))
            return false;
    }
    return true;
}

static void append_factors(GString *text, const char *prefix, const double *powers)
{
    for (int i = 0; i < LETTERS; i++) {
        if (powers[i] > 0)
            g_string_append_printf(text, "%s%c", prefix, 'a' + i);
        if (powers[i] > 0 && powers[i] != 1)
            g_string_append_printf(text, "^%g", powers[i]);
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *spell(const term_t *terms, size_t count)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++) {
        bool is_covered = false;
        for (size_t other = 0; other < count; other++)
            is_covered |= grows_no_faster(&terms[i], &terms[other]) &&
                          (other < i || !grows_no_faster(&terms[other], &terms[i]));
        if (is_covered)
            continue;
        GString *const text = g_string_new(NULL);
        append_factors(text, "", terms[i].powers);
        append_factors(text, " log ", terms[i].logs);
        g_string_append(text, text->len ? "" : "1");
        g_ptr_array_add(kept, g_strchug(g_string_free(text, false)));
    }
    g_ptr_array_sort(kept, compare_texts);
    g_ptr_array_add(kept, NULL);
    return g_strjoinv(" + ", (char **)kept->pdata);
}

static char *read_sum(const char *text)
{
    static pattern_t filler = {.source = "[ *x()\\\\]|\\.(?!\\d)"};
    static pattern_t bracketed_sum = {.source = "\\([^()]*\\+|\\) ?\\^"};
    g_autofree char *bare = pattern_replace(&filler, text, "");
    g_auto(GStrv) parts = g_strsplit(bare, "+", -1);
    const size_t count = g_strv_length(parts);
    if (count == 0 || count > TERM_LIMIT || pattern_matches(&bracketed_sum, text))
        return NULL;
    term_t terms[TERM_LIMIT];
    for (size_t i = 0; i < count; i++) {
        if (!read_term(parts[i], &terms[i]))
            return NULL;
    }
    return spell(terms, count);
}

char *complexity_read(const char *text)
{
    static pattern_t big_o = {
        .source = "^(.*?)(?:\\b(?:big-?)?o|θ|theta) ?\\(((?:[^()]|\\([^()]*\\))+)\\)(.*)$"};
    static pattern_t denial = {.source = "\\bnot\\b|n't"};
    static pattern_t no_letter_but_mn = {.source = "^([^a-z]|[mnkpx]|log|lg)+$"};
    g_autofree char *rest = quantity_plain(text);
    if (!pattern_matches(&big_o, rest))
        return pattern_matches(&no_letter_but_mn, rest) ? read_sum(rest) : NULL;
    g_autofree char *found = NULL;
    for (;;) {
        g_auto(GStrv) parts = pattern_groups(&big_o, rest);
        if (!parts)
            return g_steal_pointer(&found);
        g_autofree char *next = read_sum(parts[2]);
        /* Working stands before an equals sign. */
        const bool is_second = found && g_strcmp0(found, next) != 0 && !strchr(parts[1], '=');
        if (is_second || (!found && pattern_matches(&denial, parts[1])))
            return NULL;
        g_free(found);
        found = g_steal_pointer(&next);
        g_free(rest);
        rest = g_strdup(parts[3]);
    }
}
