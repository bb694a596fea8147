/*
 * What a sheet says outside its tables.
 *
 * Prose is found by comparing lines with the blank sheet's. Only their letters and digits count,
 * since a word processor changes markup and line breaks.
 */
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/sheet.h"

enum {
    PASSAGE_BYTES_LIMIT = 4000, /* that a short answer is looked for in */
    PROSE_BYTES_LIMIT = 20000,
};

static bool is_letter(char byte)
{
    return g_ascii_isalnum(byte) || (unsigned char)byte > 0x7F;
}

/* In lower case, and quickly: every line of a long sheet comes through here. */
static char *letters_of(const char *text)
{
    char *const letters = g_malloc(strlen(text) + 1);
    char *end = letters;
    for (; *text; text++) {
        if (is_letter(*text))
            *end++ = g_ascii_tolower(*text);
    }
    *end = '\0';
    return letters;
}

static void append_line(GString *text, const char *line, size_t limit)
{
    if (text->len > limit)
        return;
    g_autofree char *start = g_utf8_make_valid(line, (gssize)strnlen(line, limit));
    list_append(text, "\n", "%s", start);
    g_string_append(text, text->len > limit ? "…" : "");
}

/* Of the lines under a prompt, as they were typed. They end at a heading, or at "P2 (1pt)". */
static typed_t under_prompt(const sheet_t *sheet, const char *visible, const char *prompt)
{
    static pattern_t question = {.source = "^(#+ |[*_]*P\\d+ \\(\\d+ ?pts?\\))"};
    g_autofree char *wanted = letters_of(prompt);
    g_autofree char *copy = g_strdup(visible);
    lines_t lines = {.rest = copy};
    typed_t found = {0};
    while (!found.line && lines_next(&lines)) {
        g_autofree char *letters = letters_of(lines.line);
        found.line = strstr(letters, wanted) ? lines.number : 0;
    }
    GString *const text = arena_string(sheet->arena);
    while (lines_next(&lines) && !pattern_matches(&question, g_strstrip(lines.line)))
        append_line(text, lines.line, PROSE_BYTES_LIMIT);
    found.text = *g_strchomp(text->str) ? text->str : NULL;
    return found;
}

typed_t sheet_passage(const sheet_t *sheet, const char *visible, const char *prompt)
{
    static pattern_t no_answer = {.source = "^(```|~~~|</?div\\b|[*_]*> ?NOTE)"};
    static pattern_t lead = {.source = "(?i)^(>|[-*] |[*_]*(a|ans|answer)[*_]*:[*_]*|\\s)+|`{3}"};
    typed_t found = under_prompt(sheet, visible, prompt);
    g_autofree char *copy = g_strdup(found.text);
    GString *const passage = arena_string(sheet->arena);
    for (lines_t lines = {.rest = copy};
         passage->len <= PASSAGE_BYTES_LIMIT && lines_next(&lines);) {
        const bool is_inline_fence = strlen(lines.line) > 6 && g_str_has_suffix(lines.line, "```");
        g_autofree char *start =
            g_utf8_make_valid(lines.line, (gssize)strnlen(lines.line, MARKDOWN_CELL_BYTES_LIMIT));
        g_autofree char *bare = pattern_replace(&lead, start, "");
        g_autofree char *plain = markdown_inline_text(bare);
        if (!prose_is_placeholder(plain) &&
            (is_inline_fence || !pattern_matches(&no_answer, start)))
            list_append(passage, "\n", "%s", plain);
    }
    found.text = passage->len > 0 ? passage->str : NULL;
    return found;
}

typedef struct {
    const lab_cell_t *cell;
    const char *letters; /* of its label */
    size_t line;         /* 0 until it is found */
    GString *text;
} place_t;

/* What the student added to a question outside its places. */
typedef struct {
    size_t line;
    GString *text;
} addition_t;

typedef struct {
    sheet_t *sheet;
    const char *blank;      /* the letters of the whole blank sheet */
    GHashTable *headings;   /* a heading's letters to its question, or to NULL if it ends one */
    GHashTable *cell_lines; /* the numbers of the lines that hold a table's answers */
    GArray *places;
    GHashTable *additions;          /* a question to its addition_t */
    const lab_question_t *question; /* that the line is in; may be NULL */
    place_t *place;                 /* the same */
} reader_t;

static void learn_blank_sheet(reader_t *reader)
{
    const lab_t *const lab = reader->sheet->lab;
    arena_t *const arena = reader->sheet->arena;
    g_autoptr(givens_t) givens = givens_draw(lab, reader->sheet->student_id);
    g_autofree char *blank = worksheet_markdown(givens, NULL);
    reader->blank = arena_take(arena, letters_of(blank));
    g_autofree char *visible = markdown_without_comments(lab->sheet);
    g_autofree char *expanded = givens_expand(givens, visible);
    for (lines_t lines = {.rest = expanded}; lines_next(&lines);) {
        const lab_question_t *const question = lab_question_at(lab, lines.number);
        if (*lines.line == '#' && (!question || question->first_line == lines.number))
            g_hash_table_insert(reader->headings, letters_of(lines.line), (void *)question);
    }
    g_hash_table_remove(reader->headings, "");
}

/* A student may have reworded a heading, and kept its "Q2". */
static bool take_heading(reader_t *reader, const char *line, const char *letters)
{
    static pattern_t first_word = {.source = "^#+ +[*_]*(\\w+)[.:)]"};
    void *question = NULL;
    const bool is_known = g_hash_table_lookup_extended(reader->headings, letters, NULL, &question);
    g_auto(GStrv) parts = !is_known && *line == '#' ? pattern_groups(&first_word, line) : NULL;
    EACH (lab_question_t, other, reader->sheet->lab->questions) {
        if (parts && g_ascii_strcasecmp(parts[1], other->name) == 0)
            question = other;
    }
    if (!is_known && !question)
        return false;
    reader->question = question;
    reader->place = NULL;
    return true;
}

/* Gives what follows the label on its line; NULL if the line starts no place. */
static const char *take_place(reader_t *reader, const lines_t *lines, const char *letters)
{
    EACH (place_t, place, reader->places) {
        if (!g_str_has_prefix(letters, place->letters))
            continue;
        const char *rest = lines->line;
        for (size_t count = strlen(place->letters); count > 0; rest++)
            count -= is_letter(*rest) ? 1 : 0;
        rest += strcspn(rest, ") ");
        /* Otherwise it is a longer label that starts the same way. */
        if (*rest != ')')
            continue;
        place->line = place->line ? place->line : lines->number;
        reader->place = place;
        reader->question = place->cell->answer->question;
        return rest + strspn(rest, "):*_\\ ");
    }
    return NULL;
}

static bool is_students_own(const reader_t *reader, const char *letters, size_t line)
{
    /* The command under each question names the student's own folder. */
    const bool is_command = g_str_has_prefix(letters, "plabmeasure") ||
                            g_str_has_prefix(letters, "readings" READINGS_FOLDER);
    return !is_command && !g_hash_table_contains(reader->cell_lines, GSIZE_TO_POINTER(line)) &&
           !strstr(reader->blank, letters);
}

static void read_line(reader_t *reader, const lines_t *lines)
{
    g_autofree char *letters = letters_of(lines->line);
    if (take_heading(reader, lines->line, letters))
        return;
    const char *const rest = take_place(reader, lines, letters);
    addition_t *const addition = g_hash_table_lookup(reader->additions, reader->question);
    if (reader->place) {
        append_line(reader->place->text, rest ? rest : lines->line, PROSE_BYTES_LIMIT);
    } else if (addition && addition->text->len <= PROSE_BYTES_LIMIT &&
               is_students_own(reader, letters, lines->number)) {
        addition->line = addition->line ? addition->line : lines->number;
        append_line(addition->text, lines->line, PROSE_BYTES_LIMIT);
    }
}

/* An answer that missed its place, or comes from a sheet that had none, is an answer too. */
static typed_t typed_in(const place_t *place, const addition_t *addition)
{
    const char *const text = g_strchomp(place->text->str);
    if (text[strspn(text, " \t\n\\_")])
        return (typed_t){.text = text, .line = place->line};
    if (addition->line)
        return (typed_t){.text = addition->text->str, .line = addition->line, .is_excerpt = true};
    return (typed_t){.line = place->line};
}

static void add_place(const reader_t *reader, const lab_cell_t *cell)
{
    arena_t *const arena = reader->sheet->arena;
    g_autofree char *label = worksheet_place(cell);
    const place_t place = {cell, arena_take(arena, letters_of(label)), .text = arena_string(arena)};
    g_array_append_val(reader->places, place);
    addition_t *const addition = ARENA_NEW(arena, addition_t, 1);
    addition->text = arena_string(arena);
    g_hash_table_insert(reader->additions, (void *)cell->answer->question, addition);
}

void sheet_read_prose(sheet_t *sheet, const char *visible)
{
    g_autoptr(GHashTable) headings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cell_lines = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) additions = g_hash_table_new(NULL, NULL);
    reader_t reader = {sheet, .headings = headings, .cell_lines = cell_lines,
                       .places = arena_array(sheet->arena, sizeof(place_t)),
                       .additions = additions};
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const lab_answer_t *const answer = cell->answer;
        if (answer->kind != ANSWER_PROSE)
            g_hash_table_add(cell_lines,
                             GSIZE_TO_POINTER(cell->row ? sheet->typed[cell->index].line : 0));
        else if (!answer->is_extra && answer->prompt)
            sheet->typed[cell->index] = under_prompt(sheet, visible, answer->prompt);
        else if (!answer->is_extra)
            add_place(&reader, cell);
    }
    if (reader.places->len == 0)
        return;
    learn_blank_sheet(&reader);
    g_autofree char *copy = g_strdup(visible);
    for (lines_t lines = {.rest = copy}; lines_next(&lines);)
        read_line(&reader, &lines);
    EACH (const place_t, place, reader.places)
        sheet->typed[place->cell->index] =
            typed_in(place, g_hash_table_lookup(additions, place->cell->answer->question));
}
