#include "analysis/marking/sheet.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/prose.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/marking/placing.h"

static const double most_bare_ratio = 10;

sheet_t *sheet_new(const lab_t *lab)
{
    sheet_t *const sheet = g_new(sheet_t, 1);
    *sheet = (sheet_t){.lab = lab,
                       .entries = g_new0(entry_t, lab->cells->len + 1),
                       .has_form = g_new0(bool, lab->forms->len + 1),
                       .notices = g_ptr_array_new_with_free_func(g_free),
                       .strings = g_string_chunk_new(1024)};
    return sheet;
}

void sheet_free(sheet_t *sheet)
{
    if (!sheet)
        return;
    g_free(sheet->entries);
    g_free(sheet->has_form);
    g_ptr_array_unref(sheet->notices);
    g_string_chunk_free(sheet->strings);
    g_free(sheet);
}

/* Takes over `text`, which may be NULL. */
static const char *keep(const sheet_t *sheet, char *text)
{
    g_autofree char *own = text;
    return own ? g_string_chunk_insert(sheet->strings, own) : NULL;
}

static unsigned decimal_marks(const sheet_t *sheet)
{
    unsigned marks = 0;
    LAB_EACH (const lab_cell_t, cell, sheet->lab->cells) {
        const char *const text = sheet->entries[cell->index].text;
        if (text && cell->answer->kind == ANSWER_NUMBER)
            marks |= quantity_decimal_marks(text);
    }
    return marks;
}

static void read_entry(entry_t *entry, const lab_answer_t *answer, unsigned marks)
{
    if (!entry->text || entry->problem || answer->kind != ANSWER_NUMBER)
        return;
    /* 2.5 is no whole number of bytes, but it may be the answer's KiB. */
    const bool needs_unit = answer->dimension == DIMENSION_BYTES && answer->scale != 1;
    if (needs_unit && entry->heading_unit.scale == 0)
        entry->heading_unit = quantity_heading_unit(answer->unit, answer->dimension);
    const quantity_context_t context = {answer->dimension, entry->heading_unit, marks};
    entry->problem = quantity_read(entry->text, context, &entry->quantity);

    /* "1.3x" for a percentage is a mistake, not an unreadable cell. */
    const quantity_context_t as_ratio = {.dimension = DIMENSION_RATIO, .marks = marks};
    if (entry->problem && answer->dimension == DIMENSION_PERCENT &&
        ((const lab_cell_t *)answer->cells->pdata[0])->formulas->len > 0 &&
        !quantity_read(entry->text, as_ratio, &entry->quantity) &&
        entry->quantity.value < most_bare_ratio)
        entry->problem = NULL;
}

/* The value of a number that was typed with no unit; otherwise NAN. */
static double bare(const entry_t *entry)
{
    return entry->text && !entry->problem && !entry->quantity.has_unit ? entry->quantity.value
                                                                       : NAN;
}

static void rescale(entry_t *entry, double scale, const char *note)
{
    entry->quantity.value *= scale;
    entry->quantity.step *= scale;
    entry->note = note;
}

/* A number with no unit has the answer's, unless only a neighbouring unit puts it in range. */
static void supply_unit(const sheet_t *sheet, const lab_cell_t *cell)
{
    entry_t *const entry = &sheet->entries[cell->index];
    const double value = bare(entry);
    const double scales[] = {cell->answer->scale, 1, cell->answer->scale * 1000};
    if (isnan(value) || scales[0] == 1)
        return;
    size_t chosen = 0;
    for (size_t i = G_N_ELEMENTS(scales); i-- > 0;)
        chosen = value * scales[i] >= cell->low && value * scales[i] <= cell->high ? i : chosen;
    const char *const unit = unit_name(scales[chosen], cell->answer->dimension);
    rescale(entry, scales[chosen], keep(sheet, g_strconcat("read as ", unit, NULL)));
}

/* Beside a 65 with no sign, 0.5 is a percentage too. */
static bool is_fraction(const lab_cell_t *cell, const double *typed)
{
    if (cell->fraction)
        return typed[cell->fraction->index] < 1;
    LAB_EACH (const lab_cell_t, other, cell->answer->cells) {
        if (other->copy == cell->copy && typed[other->index] > 1)
            return false;
    }
    return cell->may_be_fraction;
}

static void supply_percent_signs(const sheet_t *sheet)
{
    g_autofree double *typed = g_new(double, sheet->lab->cells->len + 1);
    LAB_EACH (const lab_cell_t, cell, sheet->lab->cells)
        typed[cell->index] = bare(&sheet->entries[cell->index]);
    LAB_EACH (const lab_cell_t, cell, sheet->lab->cells) {
        entry_t *const entry = &sheet->entries[cell->index];
        if (!(bare(entry) <= 1) || !is_fraction(cell, typed))
            continue;
        if (bare(entry) == 1)
            entry->problem = "it could be 1% or the whole";
        else
            rescale(entry, 100, "read as a fraction");
    }
}

/* One table like the lab's own, among those of the other layout, is a student's addition. */
static bool looks_like_other_layout(const sheet_t *sheet)
{
    size_t shared = 0;
    size_t own = 0;
    LAB_EACH (const lab_form_t, form, sheet->lab->forms)
        *(form->is_in_layout ? &shared : &own) += sheet->has_form[form->index];
    return shared > 0 && own < 2;
}

/* An answer opens its passage, or ends its working. */
static void read_passage(const sheet_t *sheet, const lab_cell_t *cell, const char *text,
                         unsigned marks)
{
    static pattern_t after_first_sentence = {.source = "(?s)(\\. |\\n).*"};
    entry_t *const entry = &sheet->entries[cell->index];
    const char *const last_line = strrchr(text, '\n');
    const char *const first = keep(sheet, pattern_replace(&after_first_sentence, text, ""));
    g_autofree char *rest = quantity_plain(text + strlen(first));
    const bool is_number = cell->answer->kind == ANSWER_NUMBER;
    const bool has_working = is_number && last_line && strchr(last_line, '=');
    const char *const candidates[] = {has_working ? last_line + 1 : first, first,
                                      last_line ? last_line + 1 : text};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        entry->text = g_string_chunk_insert(sheet->strings, candidates[i]);
        entry->problem = NULL;
        entry->is_excerpt = is_number ? quantity_has_number(rest) : strlen(rest) > 1;
        read_entry(entry, cell->answer, marks);
        if (!entry->problem)
            return;
    }
}

static void read_passages(const sheet_t *sheet, const char *visible, unsigned marks)
{
    LAB_EACH (const lab_cell_t, cell, sheet->lab->cells) {
        if (!cell->answer->prompt)
            continue;
        const passage_t passage = prose_under(visible, cell->answer->prompt);
        sheet->entries[cell->index].line = passage.line;
        if (passage.text && *passage.text)
            read_passage(sheet, cell, passage.text, marks);
        g_free(passage.text);
    }
}

sheet_t *sheet_parse(const lab_t *lab, const char *markdown, GError **error)
{
    g_autoptr(GPtrArray) tables = markdown_tables_parse(markdown, true, error);
    if (!tables)
        return NULL;
    sheet_t *const sheet = sheet_new(lab);
    placing_fill(sheet, tables);
    sheet->is_other_layout = looks_like_other_layout(sheet);
    const unsigned marks = decimal_marks(sheet);
    LAB_EACH (const lab_cell_t, cell, lab->cells) {
        entry_t *const entry = &sheet->entries[cell->index];
        if (cell->is_baseline && entry->text && g_ascii_strcasecmp(entry->text, "baseline") == 0)
            entry->text = NULL;
        read_entry(entry, cell->answer, marks);
    }

    g_autofree char *visible = markdown_without_comments(markdown);
    sheet->student_name = keep(sheet, prose_student_name(visible));
    sheet->student_id = keep(sheet, prose_student_id(visible));
    if (sheet->is_other_layout)
        read_passages(sheet, visible, marks);
    LAB_EACH (const lab_cell_t, cell, lab->cells)
        supply_unit(sheet, cell);
    supply_percent_signs(sheet);
    return sheet;
}

sheet_t *sheet_load(const lab_t *lab, const char *path, GError **error)
{
    g_autofree char *markdown = text_read_pasted(path, SHEET_BYTES_LIMIT, error);
    if (!markdown)
        return NULL;
    sheet_t *const sheet = sheet_parse(lab, markdown, error);
    if (!sheet)
        g_prefix_error(error, "%s: ", path);
    return sheet;
}

double sheet_number(const sheet_t *sheet, const lab_cell_t *cell)
{
    const entry_t *const entry = &sheet->entries[cell->index];
    const bool is_read = entry->text && !entry->problem && cell->answer->kind == ANSWER_NUMBER;
    return is_read ? entry->quantity.value : NAN;
}

bool sheet_is_choice(const lab_answer_t *answer, const char *text)
{
    return answer->kind == ANSWER_CHOICE && naming_find(text, answer->spellings).name;
}

bool sheet_has_forms(const sheet_t *sheet)
{
    return memchr(sheet->has_form, true, sheet->lab->forms->len) != NULL;
}

bool sheet_has_answers(const sheet_t *sheet)
{
    LAB_EACH (const lab_cell_t, cell, sheet->lab->cells) {
        if (cell->row && sheet->entries[cell->index].text)
            return true;
    }
    return false;
}
