#include "analysis/lab/sheet.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"

static const double most_bare_ratio = 10;

sheet_t *sheet_new(const lab_t *lab)
{
    arena_t *const arena = arena_new();
    sheet_t *const sheet = ARENA_NEW(arena, sheet_t, 1);
    *sheet = (sheet_t){.arena = arena,
                       .lab = lab,
                       .typed = ARENA_NEW(arena, typed_t, lab->cells->len + 1),
                       .has_form = ARENA_NEW(arena, bool, lab->forms->len + 1),
                       .notices = arena_pointers(arena)};
    return sheet;
}

void sheet_free(sheet_t *sheet)
{
    if (sheet)
        arena_free(sheet->arena);
}

static unsigned decimal_signs(const sheet_t *sheet)
{
    unsigned signs = 0;
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const char *const text = sheet->typed[cell->index].text;
        if (text && cell->answer->kind == ANSWER_NUMBER)
            signs |= quantity_decimal_marks(text);
    }
    return signs;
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
    const quantity_context_t as_ratio = {.dimension = DIMENSION_RATIO, .marks = signs};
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
    rescale(typed, scales[chosen], arena_take(sheet->arena, g_strconcat("read as ", unit, NULL)));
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
    const char *const first =
        arena_take(sheet->arena, pattern_replace(&after_first_sentence, text, ""));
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
        const typed_t passage = sheet_passage(sheet, visible, answer->prompt);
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
    g_autoptr(GPtrArray) tables = markdown_tables_parse(markdown, true, error);
    if (!tables)
        return NULL;
    sheet_t *const sheet = sheet_new(lab);
    sheet_read_tables(sheet, tables);
    const unsigned signs = decimal_signs(sheet);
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
    sheet_read_prose(sheet, visible);
    EACH (const lab_cell_t, cell, lab->cells)
        supply_unit(sheet, cell);
    supply_percent_signs(sheet);
    if (pattern_matches(&keys_line, visible))
        g_ptr_array_add(sheet->notices,
                        arena_text(sheet->arena,
                                   "the sheet has the \"Source:\" lines of an answer key, as "
                                   "`plab worksheet --from` prints it"));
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
