#include "analysis/formats/sheet/prose.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"
#include "common/text.h"

enum {
    PASSAGE_BYTES_LIMIT = 4000,
};

static bool ends_passage(const char *line)
{
    static pattern_t question = {.source = "^(#+ |[*_]*P\\d+ \\(\\d+ ?pts?\\))"};
    return (*line == '#' || *line == 'P' || *line == '*') && pattern_matches(&question, line);
}

static void append_line(GString *passage, const char *line)
{
    static pattern_t no_answer = {.source = "^(```|~~~|</?div\\b|[*_]*> ?NOTE)"};
    static pattern_t lead = {.source = "(?i)^(>|[-*] |[*_]*(a|ans|answer)[*_]*:[*_]*|\\s)+|`{3}"};
    const bool is_inline_fence = strlen(line) > 6 && g_str_has_suffix(line, "```");
    if ((pattern_matches(&no_answer, line) && !is_inline_fence) ||
        passage->len > PASSAGE_BYTES_LIMIT)
        return;
    g_autofree char *start =
        g_utf8_make_valid(line, (gssize)strnlen(line, MARKDOWN_CELL_BYTES_LIMIT));
    g_autofree char *bare = pattern_replace(&lead, start, "");
    g_autofree char *plain = markdown_inline_text(bare);
    if (!prose_is_placeholder(plain))
        g_string_append_printf(passage, "%s%s", passage->len ? "\n" : "", plain);
}

/* Letters and digits alone, quickly: every line of a long sheet comes through here. */
static bool holds(const char *line, const char *key)
{
    char letters[MARKDOWN_CELL_BYTES_LIMIT];
    size_t count = 0;
    for (; *line && count + 1 < sizeof letters; line++) {
        if (g_ascii_isalnum(*line) || (unsigned char)*line > 0x7F)
            letters[count++] = g_ascii_tolower(*line);
    }
    letters[count] = '\0';
    return strstr(letters, key) != NULL;
}

passage_t prose_under(const char *text, const char *prompt)
{
    g_autofree char *key = naming_key(prompt);
    g_autofree char *copy = g_strdup(text);
    lines_t lines = {.rest = copy};
    do {
        if (!lines_next(&lines))
            return (passage_t){0};
    } while (!holds(lines.line, key));

    const size_t line = lines.number;
    GString *const passage = g_string_new(NULL);
    while (lines_next(&lines) && !ends_passage(g_strstrip(lines.line)))
        append_line(passage, lines.line);
    return (passage_t){g_string_free(passage, false), line};
}
