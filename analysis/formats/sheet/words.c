#include "analysis/formats/sheet/words.h"

#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/quantity.h"

enum {
    TEMPLATE_DEPTH = 8,
    LETTERS = 26,
    TERM_LIMIT = 8,
    TOP_BYTES = 4000,
    FIELD_BYTES_LIMIT = 200,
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
    EACH (const spelling_t, spelling, spellings) {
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
    while (second.name && g_str_equal(second.name, first.name)) {
        end = second.end;
        second = next_mention(words, end, spellings);
    }
    /* "fc_activate, which calls tensor_get" gives one; "fc_activate and tensor_get" two. */
    g_autofree char *between = second.name ? g_strndup(words + end, second.start - end) : NULL;
    if (between && (!pattern_matches(&lead, before) || pattern_matches(&joining, between)))
        return (named_t){.is_doubtful = true};
    return (named_t){.name = first.name};
}

named_t naming_find(const char *text, const GArray *spellings)
{
    g_autofree char *shorter = naming_function(text);
    const named_t named = find_in(shorter, spellings);
    return named.name || named.is_doubtful ? named : find_in(text, spellings);
}

/* A product: the power of each variable, and of its logarithm. */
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
    texts_sort(kept);
    return texts_join(kept, " + ", " + ");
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
    g_autoptr(arena_t) arena = arena_new();
    const char *rest = arena_take(arena, quantity_plain(text));
    if (!pattern_matches(&big_o, rest))
        return pattern_matches(&no_letter_but_mn, rest) ? read_sum(rest) : NULL;
    const char *found = NULL;
    for (GStrv parts; (parts = arena_groups(arena, &big_o, rest)); rest = parts[3]) {
        const char *const next = arena_take(arena, read_sum(parts[2]));
        /* Working stands before an equals sign. */
        const bool is_second = found && g_strcmp0(found, next) != 0 && !strchr(parts[1], '=');
        if (is_second || (!found && pattern_matches(&denial, parts[1])))
            return NULL;
        found = next;
    }
    return g_strdup(found);
}

bool prose_is_placeholder(const char *text)
{
    static pattern_t placeholder = {.source = "(?i)^(([-_.?*/ ]++|—|–|…){0,20}+|n/?a|none|todo|tbd"
                                              "|(your )?(answers?|graphs?)( here)?\\.?"
                                              "|idk|no idea|not sure|unknown|(i )?don'?t know)$"};
    return !g_ascii_isdigit(*text) && pattern_matches(&placeholder, text);
}

static char *top_field(const char *text, pattern_t *field)
{
    g_autofree char *top = g_utf8_make_valid(text, (gssize)strnlen(text, TOP_BYTES));
    g_auto(GStrv) parts = pattern_groups(field, top);
    if (!parts || strlen(parts[1]) > FIELD_BYTES_LIMIT)
        return NULL;
    static pattern_t blank = {.source = "^[_ ]+|[_ \\\\]+$"};
    g_autofree char *plain = markdown_inline_text(parts[1]);
    g_autofree char *value = pattern_replace(&blank, plain, "");
    return prose_is_placeholder(value) ? NULL : g_steal_pointer(&value);
}

#define ID_LABEL "(?:student[ _-]?(?:id|number)|[sp]?id)"
#define FIELD(label, before) "(?im)" before label "[*_ ]*[:|][*_ \\t]*([^|\\n]*?)"
#define LINE_START "^[-#>|*_ \\t]*"

/* A word processor may run the two lines together. */
char *prose_student_name(const char *text)
{
    static pattern_t name = {.source = FIELD("(?:student |your |full )?name",
                                             LINE_START) "(?:$|\\||[*_]*\\b" ID_LABEL "[*_ ]*:)"};
    return top_field(text, &name);
}

char *prose_student_id(const char *text)
{
    static pattern_t id = {
        .source = FIELD(ID_LABEL, LINE_START "(?:name[*_ ]*:[^\\n]*?[ *_])??") "(?:$|\\|)"};
    return top_field(text, &id);
}
