#include "analysis/lab/questions.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/markdown.h"
#include "common/text.h"

/* "3" is question q3, so that a gradebook's column has a name. */
static char *id_of(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strconcat(g_ascii_isdigit(*name) ? "q" : "", lower, NULL);
}

static lab_question_t *add_question(loader_t *loader, const char *name, const lines_t *lines)
{
    static pattern_t optional = {.source = "(?i)\\(optional\\)"};
    lab_question_t *const question = loader_new(loader, sizeof *question);
    question->id = loader_text(loader, id_of(name));
    question->name = loader_text(loader, g_ascii_strup(question->id, -1));
    question->first_line = lines->number;
    question->end_line = G_MAXSIZE;
    question->is_optional = pattern_matches(&optional, lines->line);
    if (loader_find(loader->lab->questions, question->id))
        loader_sheet_fault(loader, lines->number, "an earlier heading is also %s; renumber one",
                           question->name);
    g_ptr_array_add(loader->lab->questions, question);
    return question;
}

/* Braces after a letter or a bracket, or in maths, are C's or LaTeX's. */
static void check_braces(loader_t *loader, const lines_t *lines)
{
    static pattern_t braces = {.source = "(?<![\\w}^$\\\\])\\{([a-z]\\w*)\\}(?!\\{)"};
    g_auto(GStrv) parts = strchr(lines->line, '$') ? NULL : pattern_groups(&braces, lines->line);
    if (parts && !loader_find(loader->lab->givens, parts[1]))
        loader_sheet_fault(loader, lines->number,
                           "unknown name {%s}; add [given %s] to " LAB_SETTINGS_FILE
                           ", or write \\{%s} for the braces themselves",
                           parts[1], parts[1], parts[1]);
}

void questions_load(loader_t *loader)
{
    static pattern_t heading = {.source =
                                    "(?i)^(#+) +(?:[*_]*(?:question "
                                    "+)?([a-z]{0,4}\\d{1,3}[a-z]?)[*_]*(?:[.:)]?(?:[*_ ]|$)))?"};
    loader->lab->questions = loader_list(loader);
    g_autofree char *visible = markdown_without_comments(loader->lab->sheet);
    lab_question_t *open = NULL;
    size_t open_depth = 0;
    bool is_in_code = false;
    for (lines_t lines = {.rest = visible}; lines_next(&lines);) {
        is_in_code ^= g_str_has_prefix(lines.line, "```") || g_str_has_prefix(lines.line, "~~~");
        if (is_in_code)
            continue;
        check_braces(loader, &lines);
        g_auto(GStrv) parts = *lines.line == '#' ? pattern_groups(&heading, lines.line) : NULL;
        /* A title such as "# CS101 Lab 2" is no question. */
        const bool is_title =
            parts && !open && strlen(parts[1]) == 1 && strstr(lines.rest ? lines.rest : "", "\n##");
        if (!parts || is_title || (open && strlen(parts[1]) > open_depth))
            continue;
        if (open)
            open->end_line = lines.number;
        const bool has_room = loader->lab->questions->len < LAB_SECTION_LIMIT;
        open = *parts[2] && has_room ? add_question(loader, parts[2], &lines) : NULL;
        open_depth = strlen(parts[1]);
    }
    if (loader->lab->questions->len == 0 && loader->lab->exercises->len == 0)
        loader_sheet_fault(loader, 1,
                           "there is no question; start each with a heading: ## Q1. Title");
}

const lab_question_t *lab_question_at(const lab_t *lab, size_t line)
{
    LAB_EACH (const lab_question_t, question, lab->questions) {
        if (question->first_line <= line && line < question->end_line)
            return question;
    }
    return NULL;
}

void questions_assign(loader_t *loader)
{
    LAB_EACH (lab_answer_t, answer, loader->lab->answers) {
        const ini_entry_t *const entry = ini_find(answer->section, "question");
        if (!entry) {
            if (answer->prompt || answer->kind == ANSWER_PROSE)
                loader_fault(loader, answer->section->line,
                             "no table shows where this belongs; add question = Q1");
            continue;
        }
        g_autofree char *id = id_of(entry->value);
        answer->question = loader_find(loader->lab->questions, id);
        if (!answer->question)
            loader_fault(loader, entry->line,
                         LAB_SHEET_FILE " has no question %s; its headings give %s", entry->value,
                         loader_names(loader, loader->lab->questions));
    }
}

static GStrv parts_of(loader_t *loader, bool is_optional)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    LAB_EACH (const lab_question_t, question, loader->lab->questions) {
        if (question->is_optional == is_optional)
            g_strv_builder_add(parts, question->id);
    }
    return loader_own(loader, g_strv_builder_end(parts), (GDestroyNotify)g_strfreev);
}

void questions_list_parts(loader_t *loader)
{
    loader->lab->parts = parts_of(loader, false);
    loader->lab->optional_parts = parts_of(loader, true);
}
