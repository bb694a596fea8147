#include "analysis/formats/sheet/markdown_inline.h"

#include <glib.h>
#include <md4c.h>
#include <stdbool.h>
#include <string.h>

#include "analysis/core/pattern.h"

/* Put before the text, so that "- 5" or "1. 5" cannot start a list. */
#define LEAD "a "

typedef struct {
    GString *text;
    bool is_product; /* the open emphasis began right after a digit */
} plain_t;

static const struct {
    const char *markup;
    const char *text;
} replacements[] = {
    {"&nbsp;", " "},  {"&thinsp;", " "}, {"&times;", "x"},   {"&micro;", "u"}, {"&mu;", "u"},
    {"&asymp;", "="}, {"&approx;", "="}, {"&infin;", "inf"}, {"&minus;", "-"}, {"&amp;", "&"},
    {"&lt;", "<"},    {"&gt;", ">"},     {"<sup>", "^"},     {"</sup>", " "},  {"<br>", ";"},
    {"<br/>", ";"},   {"<br />", ";"},
};

static int on_block(MD_BLOCKTYPE type G_GNUC_UNUSED, void *detail G_GNUC_UNUSED,
                    void *context G_GNUC_UNUSED)
{
    return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail G_GNUC_UNUSED, void *context)
{
    plain_t *const plain = context;
    if (plain->is_product && (type == MD_SPAN_EM || type == MD_SPAN_STRONG))
        g_string_append(plain->text, type == MD_SPAN_EM ? "*" : "**");
    return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *context)
{
    plain_t *const plain = context;
    if (type == MD_SPAN_EM || type == MD_SPAN_STRONG)
        plain->is_product =
            plain->text->len && g_ascii_isdigit(plain->text->str[plain->text->len - 1]);
    if (type == MD_SPAN_IMG)
        g_string_append(plain->text, "image: ");
    return leave_span(type, detail, context);
}

static const char *markup_text(const char *markup)
{
    static pattern_t styling = {
        .source = "(?i)^</?(b|i|u|em|strong|code|tt|p|span|font|mark|center|div)\\b"};
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
        if (g_ascii_strcasecmp(markup, replacements[i].markup) == 0)
            return replacements[i].text;
    }
    return pattern_matches(&styling, markup) ? " " : markup;
}

static int on_text(MD_TEXTTYPE type, const char *text, MD_SIZE size, void *context)
{
    g_autofree char *piece = g_strndup(text, size);
    const bool is_markup = type == MD_TEXT_ENTITY || type == MD_TEXT_HTML;
    g_string_append(((plain_t *)context)->text, is_markup ? markup_text(piece) : piece);
    return 0;
}

char *markdown_inline_text(const char *markdown)
{
    if (!strpbrk(markdown, "*_`~<&[\\$"))
        return g_strstrip(g_strdup(markdown));
    /* md4c would also strike out between single tildes, which people type for "about". */
    static pattern_t struck = {.source = "(?i)~~[^~]++~~|<(s|del|strike)>[^<]*+</\\1>"};
    g_autofree char *standing = pattern_replace(&struck, markdown, " ");
    g_autofree char *line = g_strconcat(LEAD, standing, NULL);
    const MD_PARSER parser = {.flags = MD_FLAG_LATEXMATHSPANS,
                              .enter_block = on_block,
                              .leave_block = on_block,
                              .enter_span = enter_span,
                              .leave_span = leave_span,
                              .text = on_text};
    plain_t plain = {.text = g_string_new(NULL)};
    md_parse(line, (MD_SIZE)strlen(line), &parser, &plain);
    g_string_erase(plain.text, 0, plain.text->len > 0);
    return g_strstrip(g_string_free(plain.text, false));
}
