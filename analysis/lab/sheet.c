/* Reading a sheet: its prose, and what each typed text means. Its tables are in sheet_tables.c. */
#include "analysis/lab/sheet.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"

enum {
    PASSAGE_BYTES_LIMIT = 4000, /* that a short answer is looked for in */
    PROSE_BYTES_LIMIT = 20000,
};

/* Below this, "1.3x" in place of a percentage is read, and then marked wrong. */
static const double most_bare_ratio = 10;

/*
 * Prose is found by comparing lines with the blank sheet's. Only their letters and digits count,
 * since a word processor changes markup and line breaks.
 */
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

/* The same without markup, notes and placeholders. */
static typed_t passage_under(const sheet_t *sheet, const char *visible, const char *prompt)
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

/* The place for one cell's prose; or, with no cell, what was added to a question outside those. */
typedef struct {
    const lab_cell_t *cell;
    const char *letters; /* of its label */
    size_t line;         /* 0 until it is found */
    GString *text;
} place_t;

typedef struct {
    sheet_t *sheet;
    const char *blank;      /* the letters of the whole blank sheet */
    GHashTable *headings;   /* a heading's letters to its question, or to NULL if it ends one */
    GHashTable *cell_lines; /* the numbers of the lines that hold a table's answers */
    GArray *places;
    GHashTable *additions;          /* a question to its place with no cell */
    const lab_question_t *question; /* that the line is in; may be NULL */
    place_t *place;                 /* the same */
} reader_t;

static void learn_blank_sheet(reader_t *reader)
{
    const lab_t *const lab = reader->sheet->lab;
    arena_t *const arena = reader->sheet->arena;
    const givens_t givens = {lab, reader->sheet->student_id};
    g_autofree char *blank = worksheet_markdown(&givens, NULL);
    reader->blank = arena_take(arena, letters_of(blank));
    g_autofree char *expanded = givens_expand_sheet(&givens, lab->sheet);
    for (lines_t lines = {.rest = expanded}; lines_next(&lines);) {
        const lab_question_t *const question = lab_question_at(lab, lines.number);
        if (*lines.line == '#' && (!question || question->first_line == lines.number))
            g_hash_table_insert(reader->headings, arena_take(arena, letters_of(lines.line)),
                                (void *)question);
    }
    g_hash_table_remove(reader->headings, "");
}

/* A student may have reworded a heading, and kept its "Q2". */
static bool take_heading(reader_t *reader, const char *line, const char *letters)
{
    static pattern_t first_word = {.source = "^#+ +[*_]*(\\w+)"};
    void *question = NULL;
    const bool is_known = g_hash_table_lookup_extended(reader->headings, letters, NULL, &question);
    g_auto(GStrv) parts = !is_known && *line == '#' ? pattern_groups(&first_word, line) : NULL;
    EACH (lab_question_t, other, reader->sheet->lab->questions) {
        if (parts && other != reader->question && g_ascii_strcasecmp(parts[1], other->name) == 0)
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
    place_t *const addition = g_hash_table_lookup(reader->additions, reader->question);
    if (reader->place) {
        append_line(reader->place->text, rest ? rest : lines->line, PROSE_BYTES_LIMIT);
    } else if (addition && addition->text->len <= PROSE_BYTES_LIMIT &&
               is_students_own(reader, letters, lines->number)) {
        addition->line = addition->line ? addition->line : lines->number;
        append_line(addition->text, lines->line, PROSE_BYTES_LIMIT);
    }
}

/* An answer that missed its place, or comes from a sheet that had none, is an answer too. */
static typed_t typed_in(const place_t *place, const place_t *addition)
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
    APPEND(reader->places, place_t, cell, arena_take(arena, letters_of(label)),
           .text = arena_string(arena));
    g_hash_table_insert(reader->additions, (void *)cell->answer->question,
                        ARENA_MAKE(arena, place_t, .text = arena_string(arena)));
}

static void read_prose(sheet_t *sheet, const char *visible)
{
    arena_t *const arena = sheet->arena;
    reader_t reader = {sheet, .headings = arena_table(arena),
                       .cell_lines = arena_hashed(arena, NULL, NULL),
                       .places = arena_array(arena, sizeof(place_t)),
                       .additions = arena_hashed(arena, NULL, NULL)};
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const lab_answer_t *const answer = cell->answer;
        if (answer->kind != ANSWER_PROSE)
            g_hash_table_add(reader.cell_lines,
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
            typed_in(place, g_hash_table_lookup(reader.additions, place->cell->answer->question));
}

sheet_t *sheet_new(const lab_t *lab)
{
    arena_t *const arena = arena_new();
    return ARENA_MAKE(
        arena, sheet_t, arena, lab, .typed = ARENA_NEW(arena, typed_t, lab->cells->len + 1),
        .has_form = ARENA_NEW(arena, bool, lab->forms->len + 1), .notices = arena_pointers(arena));
}

void sheet_free(sheet_t *sheet)
{
    if (sheet)
        arena_free(sheet->arena);
}

static void read_number(typed_t *typed, const lab_answer_t *answer, unsigned signs)
{
    if (!typed->text || typed->problem || answer->kind != ANSWER_NUMBER)
        return;
    /* 2.5 is no whole number of bytes, but it may be the answer's KiB. */
    const bool needs_unit = answer->dimension == DIMENSION_BYTES && answer->scale != 1;
    if (needs_unit && typed->heading_unit.scale == 0)
        typed->heading_unit = quantity_heading_unit(answer->unit, answer->dimension);
    const quantity_context_t context = {answer->dimension, typed->heading_unit, signs};
    typed->problem = quantity_read(typed->text, context, &typed->quantity);

    /* "1.3x" for a percentage is a mistake, not an unreadable cell. */
    const quantity_context_t as_ratio = {.dimension = DIMENSION_RATIO, .signs = signs};
    if (typed->problem && answer->dimension == DIMENSION_PERCENT &&
        ((const lab_cell_t *)answer->cells->pdata[0])->formulas->len > 0 &&
        !quantity_read(typed->text, as_ratio, &typed->quantity) &&
        typed->quantity.value < most_bare_ratio)
        typed->problem = NULL;
}

/* The value of a number that was typed with no unit; otherwise NAN. */
static double bare(const typed_t *typed)
{
    return typed->text && !typed->problem && !typed->quantity.has_unit ? typed->quantity.value
                                                                       : NAN;
}

static void rescale(typed_t *typed, double scale, const char *note)
{
    typed->quantity.value *= scale;
    typed->quantity.step *= scale;
    typed->note = note;
}

/* A number with no unit has the answer's, unless only a neighbouring unit puts it in range. */
static void supply_unit(const sheet_t *sheet, const lab_cell_t *cell)
{
    typed_t *const typed = &sheet->typed[cell->index];
    const double value = bare(typed);
    const double scales[] = {cell->answer->scale, 1, cell->answer->scale * 1000};
    if (isnan(value) || scales[0] == 1)
        return;
    size_t chosen = 0;
    for (size_t i = G_N_ELEMENTS(scales); i-- > 0;)
        chosen = value * scales[i] >= cell->low && value * scales[i] <= cell->high ? i : chosen;
    const char *const unit = unit_name(scales[chosen], cell->answer->dimension);
    rescale(typed, scales[chosen], arena_format(sheet->arena, "read as %s", unit));
}

/* Beside a 65 with no sign, 0.5 is a percentage too. */
static bool is_fraction(const lab_cell_t *cell, const double *values)
{
    if (cell->fraction)
        return values[cell->fraction->index] < 1;
    EACH (const lab_cell_t, other, cell->answer->cells) {
        if (other->copy == cell->copy && values[other->index] > 1)
            return false;
    }
    return cell->may_be_fraction;
}

static void supply_percent_signs(const sheet_t *sheet)
{
    g_autofree double *values = g_new(double, sheet->lab->cells->len + 1);
    EACH (const lab_cell_t, cell, sheet->lab->cells)
        values[cell->index] = bare(&sheet->typed[cell->index]);
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        typed_t *const typed = &sheet->typed[cell->index];
        if (!(bare(typed) <= 1) || !is_fraction(cell, values))
            continue;
        if (bare(typed) == 1)
            typed->problem = "it could be 1% or the whole";
        else
            rescale(typed, 100, "read as a fraction");
    }
}

/* An answer opens its passage, or ends its working. */
static void read_passage(const sheet_t *sheet, const lab_cell_t *cell, const char *text,
                         unsigned signs)
{
    static pattern_t after_first_sentence = {.source = "(?s)(\\. |\\n).*"};
    typed_t *const typed = &sheet->typed[cell->index];
    const char *const last_line = strrchr(text, '\n');
    const char *const first = arena_replace(sheet->arena, &after_first_sentence, text, "");
    g_autofree char *rest = quantity_plain(text + strlen(first));
    const bool is_number = cell->answer->kind == ANSWER_NUMBER;
    const bool has_working = is_number && last_line && strchr(last_line, '=');
    const char *const candidates[] = {has_working ? last_line + 1 : first, first,
                                      last_line ? last_line + 1 : text};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        typed->text = candidates[i];
        typed->problem = NULL;
        typed->is_excerpt = is_number ? quantity_has_number(rest) : strlen(rest) > 1;
        read_number(typed, cell->answer, signs);
        if (!typed->problem)
            return;
    }
}

static void read_short_answers(const sheet_t *sheet, const char *visible, unsigned signs)
{
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const lab_answer_t *const answer = cell->answer;
        if (!answer->prompt || answer->is_extra || answer->kind == ANSWER_PROSE)
            continue;
        const typed_t passage = passage_under(sheet, visible, answer->prompt);
        sheet->typed[cell->index].line = passage.line;
        if (passage.text)
            read_passage(sheet, cell, passage.text, signs);
    }
}

sheet_t *sheet_parse(const lab_t *lab, const char *markdown, GError **error)
{
    /* The line that `plab worksheet --from` puts under each question. */
    static pattern_t keys_line = {.source =
                                      "(?m)^Source: [a-z]+(\\+[a-z]+)*(; data: [a-z+]+)?\\. *$"};
    g_autoptr(arena_t) scratch = arena_new();
    const GPtrArray *const tables = markdown_tables_parse(scratch, markdown, true, error);
    if (!tables)
        return NULL;
    sheet_t *const sheet = sheet_new(lab);
    sheet_read_tables(scratch, sheet, tables);
    unsigned signs = 0;
    EACH (const lab_cell_t, cell, lab->cells) {
        if (sheet->typed[cell->index].text && cell->answer->kind == ANSWER_NUMBER)
            signs |= quantity_decimal_signs(sheet->typed[cell->index].text);
    }
    EACH (const lab_cell_t, cell, lab->cells) {
        typed_t *const typed = &sheet->typed[cell->index];
        if (cell->is_baseline && typed->text && g_ascii_strcasecmp(typed->text, "baseline") == 0)
            typed->text = NULL;
        read_number(typed, cell->answer, signs);
    }

    g_autofree char *visible = markdown_without_comments(markdown);
    sheet->student_name = arena_take(sheet->arena, prose_student_name(visible));
    sheet->student_id = arena_take(sheet->arena, prose_student_id(visible));
    read_short_answers(sheet, visible, signs);
    read_prose(sheet, visible);
    EACH (const lab_cell_t, cell, lab->cells)
        supply_unit(sheet, cell);
    supply_percent_signs(sheet);
    if (pattern_matches(&keys_line, visible))
        g_ptr_array_add(sheet->notices,
                        (void *)"the sheet has the \"Source:\" lines of an answer key, as "
                                "`plab worksheet --from` prints it");
    return sheet;
}

double sheet_number(const sheet_t *sheet, const lab_cell_t *cell)
{
    const typed_t *const typed = &sheet->typed[cell->index];
    const bool is_read = typed->text && !typed->problem && cell->answer->kind == ANSWER_NUMBER;
    return is_read ? typed->quantity.value : NAN;
}

bool sheet_has_forms(const sheet_t *sheet)
{
    bool has_place = false;
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const typed_t *const typed = &sheet->typed[cell->index];
        has_place |= !cell->answer->prompt && typed->line && !typed->is_excerpt;
    }
    return has_place || memchr(sheet->has_form, true, sheet->lab->forms->len);
}

bool sheet_has_answers(const sheet_t *sheet)
{
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const typed_t *const typed = &sheet->typed[cell->index];
        if (!cell->answer->prompt && typed->text && !typed->is_excerpt)
            return true;
    }
    return false;
}
