/* A lab's sheet as Markdown, for one student: blank, or as the answer key. */
#include "analysis/formats/sheet/markdown.h"
#include "analysis/lab/exercises.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/sheet.h"

typedef struct {
    const lab_t *lab;
    const givens_t *givens;
    const answer_key_t *key; /* may be NULL */
    const char *out_dir;     /* may be NULL */
    arena_t *arena;
    char **lines; /* of sheet.md, from 0 */
    GString *page;
} writer_t;

static void end_paragraph(GString *page)
{
    while (page->len > 0 && !g_str_has_suffix(page->str, "\n\n"))
        g_string_append_c(page, '\n');
}

/* What a line of an answer table holds in each of its `columns`: an answer, or its own text. */
static const char **row_at(const writer_t *writer, size_t line, size_t columns)
{
    g_autoptr(GPtrArray) own = markdown_row_split(writer->lines[line - 1]);
    const char **const row = ARENA_NEW(writer->arena, const char *, columns + 1);
    for (size_t i = 0; i < columns; i++)
        row[i] = i < own->len ? g_strstrip(arena_text(writer->arena, own->pdata[i])) : "";
    EACH (const lab_cell_t, cell, writer->lab->cells) {
        const char *const text = writer->key ? writer->key->sheet->typed[cell->index].text : NULL;
        if (cell->sheet_line == line && cell->sheet_column < columns)
            row[cell->sheet_column] = text ? text : "";
    }
    return row;
}

/* Padded, so that it is also easy to fill in as plain text. */
static void append_table(const writer_t *writer, const lab_span_t *span)
{
    g_autoptr(GPtrArray) header = markdown_row_split(writer->lines[span->first_line - 1]);
    GPtrArray *const rows = arena_pointers(writer->arena);
    for (size_t line = span->first_line; line <= span->last_line; line++) {
        if (strchr(writer->lines[line - 1], '|') && !markdown_is_rule(writer->lines[line - 1]))
            g_ptr_array_add(rows, row_at(writer, line, header->len));
    }
    glong *const widths = ARENA_NEW(writer->arena, glong, header->len);
    EACH (const char *, row, rows) {
        EACH (const char, text, row)
            widths[text_index] = MAX(widths[text_index], g_utf8_strlen(text, -1));
    }
    EACH (const char *, row, rows) {
        EACH (const char, text, row)
            g_string_append_printf(writer->page, "| %s%*s ", text,
                                   (int)(widths[text_index] - g_utf8_strlen(text, -1)), "");
        g_string_append(writer->page, "|\n");
        for (size_t i = 0; row_index == 0 && i < header->len; i++) {
            g_autofree char *rule = g_strnfill((size_t)widths[i] + 2, '-');
            g_string_append_printf(writer->page, "|%s%s", rule, i + 1 == header->len ? "|\n" : "");
        }
    }
}

/* Gives the last line of the answer table that starts at `line`, or 0 if none does. */
static size_t append_table_at(const writer_t *writer, size_t line)
{
    EACH (const lab_span_t, span, writer->lab->spans) {
        if (span->first_line == line && span->form->is_asked)
            append_table(writer, span);
        if (span->first_line == line)
            return span->last_line;
    }
    return 0;
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!texts_contain(texts, text))
        g_ptr_array_add(texts, (void *)text);
}

/* To a command, unless the value is NULL. `option` is "--lab " or the like, or "". */
static void append_word(GString *page, const char *option, const char *value)
{
    static pattern_t plain = {.source = "^[-+.@/\\w]+$"};
    if (!value)
        return;
    g_autofree char *valid = g_strdelimit(g_filename_display_name(value), "`|\n", '?');
    g_autofree char *quoted = g_shell_quote(valid);
    g_string_append_printf(page, " %s%s", option, pattern_matches(&plain, valid) ? valid : quoted);
}

/* The tables are in seconds and bytes, so a number that is copied bare would be misread. */
static void append_units(const writer_t *writer, const lab_question_t *question)
{
    size_t count = 0;
    EACH (const lab_answer_t, answer, writer->lab->answers) {
        if (answer->question == question && answer->form && !answer->is_extra && answer->scale != 1)
            g_string_append_printf(writer->page, "%s%s in %s",
                                   count++ ? ", " : "Write the unit, or else give ", answer->label,
                                   answer->unit);
    }
    g_string_append(writer->page, count ? ".\n\n" : "");
}

static void append_choices(const writer_t *writer, const lab_question_t *question)
{
    EACH (const lab_answer_t, answer, writer->lab->answers) {
        if (answer->question != question || answer->kind != ANSWER_CHOICE || answer->is_extra)
            continue;
        g_autofree char *choices = handout_choices(ini_value(answer->section, "choices"));
        if (strchr(choices, ','))
            g_string_append_printf(writer->page, "For \"%s\", write one of: %s.\n\n", answer->label,
                                   choices);
    }
}

static void append_sources(const writer_t *writer, const lab_question_t *question)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    EACH (const lab_cell_t, cell, writer->lab->cells) {
        if (cell->answer->question != question || cell->answer->is_extra)
            continue;
        EACH (const lab_reading_t, reading, cell->handed) {
            add_once(tables, reading->table->name);
            add_once(measured, reading->table->study ? reading->table->study : LAB_PROGRAMS);
        }
    }
    if (tables->len == 0)
        return;
    GString *const page = writer->page;
    g_string_append(page, "Readings:");
    EACH (const char, table, tables)
        g_string_append_printf(page, "%s `" READINGS_FOLDER "/%s.csv`", table_index ? "," : "",
                               table);
    g_string_append(page, ", from\n`plab measure");
    append_word(page, "--lab ", writer->lab->argument);
    append_word(page, "--student ", writer->givens->student);
    append_word(page, "--out ", writer->out_dir);
    g_autofree char *only = texts_join(measured, ",", ",");
    g_string_append_printf(page, " --only %s`.\n\n", only);
}

char *worksheet_place(const lab_cell_t *cell)
{
    return g_strdup_printf(
        "%s (%s)", cell->answer->is_graph ? "File name of your graph" : "Your answer", cell->name);
}

/* They come last in their question, so that all which follows one is the student's. */
static void append_places(const writer_t *writer, const lab_question_t *question)
{
    EACH (const lab_cell_t, cell, writer->lab->cells) {
        if (cell->answer->question != question || cell->row || cell->answer->is_extra)
            continue;
        g_autofree char *place = worksheet_place(cell);
        if (!cell->answer->prompt)
            g_string_append_printf(writer->page, "**%s:**\n\n", place);
        else if (cell == cell->answer->cells->pdata[0])
            g_string_append_printf(writer->page, "#### %s\n\n", cell->answer->prompt);
    }
}

/* `line` is the first that is not the question's; G_MAXSIZE at the end of the sheet. */
static void close_question(const writer_t *writer, size_t line)
{
    EACH (const lab_question_t, question, writer->lab->questions) {
        if (question->end_line != line)
            continue;
        end_paragraph(writer->page);
        if (!writer->key) {
            append_units(writer, question);
            append_choices(writer, question);
            append_sources(writer, question);
            append_places(writer, question);
        } else if (writer->key->remarks) {
            g_string_append(writer->page, writer->key->remarks->pdata[question_index]);
        }
    }
}

/* This comes before the questions: after them, it would stand in the last one's place for prose. */
static void append_exercises(const writer_t *writer)
{
    const lab_t *const lab = writer->lab;
    GString *const page = writer->page;
    if (writer->key || lab->exercises->len == 0)
        return;
    g_string_append(page, "Code earns points too. Edit each file below");
    g_string_append(page, lab->is_handout
                              ? " in the lab's folder"
                              : " (with `--new` before its name, the command writes it)");
    g_string_append(page, ",\nrace it as often as you like, and hand it in with the rest.\n\n");
    EACH (const lab_exercise_t, exercise, lab->exercises) {
        g_string_append(page, "- `plab race");
        append_word(page, "--lab ", lab->argument);
        append_word(page, "--student ", lab->has_givens ? writer->givens->student : NULL);
        append_word(page, "--exercise ", lab->exercises->len > 1 ? exercise->name : NULL);
        const bool is_elsewhere = lab->is_handout && g_strcmp0(lab->argument, ".") != 0;
        append_word(page, "",
                    arena_path(writer->arena, is_elsewhere ? lab->folder : "", exercise->edit));
        g_string_append(page, "`\n");
    }
    end_paragraph(page);
}

static void append_identity(const writer_t *writer)
{
    const char *const student = writer->givens->student;
    end_paragraph(writer->page);
    g_string_append_printf(writer->page, "Name:\n\nStudent ID:%s%s\n\n", student ? " " : "",
                           student ? student : "");
    append_exercises(writer);
}

/* With the same lines as sheet.md. The key shows what a comment that starts with "key:" says. */
static char *visible_text(const givens_t *givens, bool is_key)
{
    const char *const sheet = givens->lab->sheet;
    g_autoptr(GRegex) worked =
        g_regex_new("<!--[ ]*(\\s*)key:[ ]*((?:[^-]++|-(?!->))*+)-->", G_REGEX_CASELESS, 0, NULL);
    g_autofree char *revealed =
        is_key ? g_regex_replace(worked, sheet, -1, 0, "\\1\\2", 0, NULL) : NULL;
    return givens_expand_sheet(givens, revealed ? revealed : sheet);
}

static char *write_page(const givens_t *givens, const answer_key_t *key, const char *out_dir)
{
    static pattern_t own_field = {.source = "(?i)^[*_]*(name|student id)[*_]*:[*_ ]*$"};
    g_autoptr(arena_t) arena = arena_new();
    g_autofree char *visible = visible_text(givens, key && key->remarks);
    g_auto(GStrv) lines = g_strsplit_set(visible, "\n", -1);
    const writer_t writer = {givens->lab, givens, key, out_dir, arena, lines, g_string_new(NULL)};
    const bool has_title = g_str_has_prefix(visible, "# ") && !lab_question_at(writer.lab, 1);
    bool is_in_code = false;
    for (size_t line = 1; *visible && lines[line - 1]; line++) {
        const char *const text = lines[line - 1];
        if (line == (has_title ? 2U : 1U))
            append_identity(&writer);
        close_question(&writer, line);
        is_in_code ^= g_str_has_prefix(text, "```");
        const size_t last = append_table_at(&writer, line);
        if (last)
            line = last;
        else if (!is_in_code && (!text[strspn(text, " ")] || pattern_matches(&own_field, text)))
            end_paragraph(writer.page);
        else
            g_string_append_printf(writer.page, "%s\n", text);
    }
    if (!*visible)
        append_exercises(&writer);
    close_question(&writer, G_MAXSIZE);
    end_paragraph(writer.page);
    return g_string_free(g_string_truncate(writer.page, MAX(writer.page->len, 1) - 1), false);
}

char *worksheet_markdown(const givens_t *givens, const answer_key_t *key)
{
    return write_page(givens, key, NULL);
}

char *worksheet_for_folder(const givens_t *givens, const char *out_dir)
{
    return write_page(givens, NULL, out_dir);
}
