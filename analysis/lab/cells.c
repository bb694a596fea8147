/* What each cell is read from or computed by, and the order in which that can be done. */
#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/formats/sheet/quantity.h"
#include "analysis/lab/loader.h"
#include "analysis/lab/sheet.h"
#include "common/text.h"

enum { CIRCLE_SHOWN = 8 };

static bool is_in(const loader_t *loader, const lab_cell_t *cell, const char *selector)
{
    g_auto(GStrv) labels = ini_split(selector, ",");
    for (char **label = labels; *label; label++) {
        const lab_case_t *const one = loader_case(loader, *label);
        if (!one || (cell->row != one && cell->copy != one))
            return false;
    }
    return true;
}

/* A key with a selector comes before the same key without. */
static const ini_entry_t *entry_for(const loader_t *loader, const lab_cell_t *cell, const char *key)
{
    EACH (const ini_entry_t, entry, cell->answer->section->entries) {
        if (entry->selector && strcmp(entry->key, key) == 0 && is_in(loader, cell, entry->selector))
            return entry;
    }
    return ini_find(cell->answer->section, key);
}

static void check_selectors(loader_t *loader, const lab_answer_t *answer)
{
    EACH (const ini_entry_t, entry, answer->section->entries) {
        const bool is_baseline = strcmp(entry->key, "baseline") == 0;
        const char *const selector = is_baseline ? entry->value : entry->selector;
        bool is_used = !selector || answer->cells->len == 0;
        EACH (const lab_cell_t, cell, answer->cells)
            is_used |= is_in(loader, cell, selector);
        if (!is_used)
            loader_fault(loader, entry->line, "this answer has no row \"%s\"; its rows are %s",
                         selector,
                         answer->form ? loader_names(loader, answer->form->rows) : "none");
        const bool is_for_person = g_strv_contains(ARGS("deduct", "graphs", "plot"), entry->key);
        const bool is_for_any = g_strv_contains(
            ARGS("question", "label", "points", "person", "data", "prompt", "unit", "choices"),
            entry->key);
        if (answer->kind == ANSWER_PROSE && !is_for_person && !is_for_any)
            loader_fault(loader, entry->line, "a person marks this answer; remove %s", entry->key);
        else if (answer->kind != ANSWER_PROSE && is_for_person)
            loader_fault(loader, entry->line, "%s is for an answer that a person marks; remove it",
                         entry->key);
    }
}

static bool read_bound(const lab_answer_t *answer, const char *text, double *bound)
{
    const quantity_context_t context = {answer->dimension, {answer->scale, 1}, DECIMAL_POINT};
    quantity_t quantity;
    if (quantity_read(text, context, &quantity))
        return false;
    *bound = quantity.value;
    return true;
}

static void load_range(loader_t *loader, lab_cell_t *cell)
{
    static pattern_t range = {.source = "^(above )?(.+?)(?: *\\.\\. *(.+))?$"};
    const ini_entry_t *const entry = entry_for(loader, cell, "range");
    cell->low = 0;
    cell->high = G_MAXDOUBLE;
    if (!entry)
        return;
    g_auto(GStrv) parts = pattern_groups(&range, entry->value);
    cell->excludes_low = parts && *parts[1];
    if (!parts || cell->answer->kind != ANSWER_NUMBER || (!*parts[1] && !*parts[3]) ||
        !read_bound(cell->answer, parts[2], &cell->low) ||
        (*parts[3] && !read_bound(cell->answer, parts[3], &cell->high)) || cell->low > cell->high)
        loader_fault(loader, entry->line,
                     "this is no range in the answer's unit; write 0..100, above 0, or 1 ms..2 s");
}

static void add_rule(loader_t *loader, lab_cell_t *cell, const ini_entry_t *entry)
{
    GPtrArray *rules = cell->formulas;
    rule_wanted_t wanted = RULE_VALUE;
    if (strcmp(entry->key, "wrong") == 0) {
        rules = cell->wrongs;
        wanted = RULE_EITHER;
    } else if (g_strv_contains(ARGS("must", "possible", "should"), entry->key)) {
        rules = *entry->key == 'm'   ? cell->musts
                : *entry->key == 'p' ? cell->possibles
                                     : cell->shoulds;
        wanted = RULE_CONDITION;
    } else if (!g_strv_contains(ARGS("formula", "right"), entry->key)) {
        return;
    }
    const bool is_quoted = strcmp(entry->key, "right") == 0 && *entry->value != '"' &&
                           cell->answer->kind != ANSWER_NUMBER;
    g_autofree char *text = g_strdup_printf(is_quoted ? "\"%s\"" : "%s", entry->value);
    const lab_rule_t *const rule = load_rule(loader, cell, text, entry->line, wanted);
    if (!rule)
        return;
    if (wanted != RULE_VALUE && !rule->message)
        loader_fault(loader, entry->line,
                     "this has nothing to tell the student; add a colon and a hint after it");
    g_ptr_array_add(rules, (void *)rule);
}

static bool is_formula(const ini_entry_t *entry)
{
    return g_strv_contains(ARGS("formula", "right"), entry->key);
}

/* Gives whether the cell has a formula, sound or not. */
static bool load_rules(loader_t *loader, lab_cell_t *cell)
{
    bool has_own_formula = false;
    bool has_formula = false;
    EACH (const ini_entry_t, entry, cell->answer->section->entries)
        has_own_formula |=
            is_formula(entry) && entry->selector && is_in(loader, cell, entry->selector);
    EACH (const ini_entry_t, entry, cell->answer->section->entries) {
        const bool is_replaced = cell->answer->is_trusted || (has_own_formula && !entry->selector);
        if (!is_in(loader, cell, entry->selector) || (is_formula(entry) && is_replaced))
            continue;
        has_formula |= is_formula(entry);
        add_rule(loader, cell, entry);
    }
    return has_formula;
}

static void load_links(loader_t *loader, lab_cell_t *cell)
{
    const ini_entry_t *const about = entry_for(loader, cell, "about");
    if (about)
        cell->about = loader_cell_from(loader, cell, about->value, about->line);
    const ini_entry_t *const fraction = entry_for(loader, cell, "fraction");
    const bool is_alone = fraction && strcmp(fraction->value, "yes") == 0;
    if (fraction && cell->answer->dimension != DIMENSION_PERCENT)
        loader_fault(loader, fraction->line,
                     "only a percentage can be a fraction; remove the line");
    else if (is_alone)
        cell->may_be_fraction = true;
    else if (fraction)
        cell->fraction = loader_cell_from(loader, cell, fraction->value, fraction->line);
    const ini_entry_t *const baseline = entry_for(loader, cell, "baseline");
    cell->is_baseline = baseline && is_in(loader, cell, baseline->value);
    if (baseline && cell->answer->dimension != DIMENSION_RATIO)
        loader_fault(loader, baseline->line, "only a ratio has a baseline of 1; remove the line");
}

static void need(lab_cell_t *cell, const lab_cell_t *other)
{
    if (other && !g_ptr_array_find(cell->needs, other, NULL))
        g_ptr_array_add(cell->needs, (void *)other);
}

static void need_operands(lab_cell_t *cell, const lab_rule_t *rule)
{
    EACH (const lab_operand_t, operand, rule->operands)
        need(cell, operand->cell);
}

static void load_cell(loader_t *loader, lab_cell_t *cell)
{
    load_range(loader, cell);
    load_links(loader, cell);
    const bool has_formula = load_rules(loader, cell);
    const ini_entry_t *const reading = entry_for(loader, cell, "reading");
    const ini_entry_t *const example = entry_for(loader, cell, "example");
    cell->is_derived = has_formula || cell->is_baseline;
    if (reading && !cell->answer->is_trusted)
        cell->reading = load_reading(loader, cell, reading, entry_for(loader, cell, "sort"),
                                     entry_for(loader, cell, "row"));
    if (example)
        cell->example = load_rule(loader, cell, example->value, example->line, RULE_VALUE);
    const bool needs_no_key =
        cell->answer->is_trusted || cell->answer->is_prediction || loader->lab->is_handout;
    if (!cell->is_derived && !reading && !example && !needs_no_key)
        loader_fault(loader, cell->answer->section->line,
                     "nothing says what is right; add reading = ..., formula = ... or right = ... "
                     "for %s",
                     cell->name);

    if (cell->reading && !has_formula && cell->row && !cell->answer->is_prediction)
        g_ptr_array_add(cell->handed, (void *)cell->reading);

    need(cell, cell->about);
    EACH (const lab_rule_t, rule, cell->formulas)
        need_operands(cell, rule);
    if (cell->example)
        need_operands(cell, cell->example);
    if (!cell->reading)
        return;
    EACH (const lab_filter_t, filter, cell->reading->filters)
        need(cell, filter->cell);
}

/* NULL, with a fault, unless it is a number in a table. */
static const lab_answer_t *plotted_answer(loader_t *loader, const char *id, size_t line)
{
    const lab_answer_t *const answer = g_hash_table_lookup(loader->answers, id);
    if (answer && answer->form && answer->kind == ANSWER_NUMBER)
        return answer;
    loader_fault(loader, line, "%s is no number in a table; the answers are %s", id,
                 loader_names(loader, loader->lab->answers));
    return NULL;
}

static const char *axis_label(loader_t *loader, const lab_answer_t *answer)
{
    if (!answer || !answer->unit || answer->dimension == DIMENSION_RATIO)
        return answer ? answer->label : "";
    return loader_text(loader, g_strdup_printf("%s (%s)", answer->label, answer->unit));
}

static void load_plot(loader_t *loader, lab_cell_t *cell, const ini_entry_t *entry)
{
    static pattern_t form = {.source = "^(bars|lines|points) of (.+?)(?: against (\\w+))?$"};
    GStrv parts = arena_keep(loader->lab->arena, pattern_groups(&form, entry->value),
                             (GDestroyNotify)g_strfreev);
    if (!parts) {
        loader_fault(loader, entry->line,
                     "this is no plot; write bars of ANSWER, lines of ANSWER against ANSWER, or "
                     "points of data");
        return;
    }
    lab_plot_t *const plot = loader_new(loader, sizeof *plot);
    *plot = (lab_plot_t){.kind = parts[1], .answers = loader_list(loader)};
    cell->plot = plot;
    if (strcmp(parts[2], "data") == 0) {
        const lab_reading_t *const *const data = (const lab_reading_t *const *)cell->handed->pdata;
        bool fits = cell->handed->len == 2 || (cell->handed->len == 3 && data[2]->column->is_text);
        EACH (const lab_reading_t, reading, cell->handed)
            fits &= reading->table == data[0]->table;
        if (!fits || data[1]->column->is_text) {
            loader_fault(loader, entry->line,
                         "data must name, of one table, a column across, one of numbers, and "
                         "perhaps one of names");
            return;
        }
        plot->x_label = data[0]->column->name;
        plot->y_label = data[1]->column->name;
        return;
    }
    for (char **id = loader_split(loader, parts[2], ", "); *id; id++)
        g_ptr_array_add(plot->answers, (void *)plotted_answer(loader, *id, entry->line));
    plot->across = *parts[3] ? plotted_answer(loader, parts[3], entry->line) : NULL;
    plot->x_label = axis_label(loader, plot->across);
    plot->y_label = axis_label(loader, plot->answers->len == 1 ? plot->answers->pdata[0] : NULL);
}

void load_cells(loader_t *loader)
{
    EACH (const lab_answer_t, answer, loader->lab->answers)
        check_selectors(loader, answer);
    EACH (lab_cell_t, cell, loader->lab->cells) {
        cell->formulas = loader_list(loader);
        cell->wrongs = loader_list(loader);
        cell->musts = loader_list(loader);
        cell->possibles = loader_list(loader);
        cell->shoulds = loader_list(loader);
        cell->needs = loader_list(loader);
        cell->handed = loader_list(loader);
        if (ini_find(cell->answer->section, "data"))
            load_data(loader, cell, ini_find(cell->answer->section, "data"));
        if (cell->answer->kind != ANSWER_PROSE)
            load_cell(loader, cell);
        else if (entry_for(loader, cell, "plot"))
            load_plot(loader, cell, entry_for(loader, cell, "plot"));
    }
}

static void report_circle(loader_t *loader, const GPtrArray *path, guint start)
{
    const lab_cell_t *const first = path->pdata[start];
    g_autoptr(GString) circle = g_string_new(NULL);
    for (guint i = start; i < path->len && i < start + CIRCLE_SHOWN; i++)
        g_string_append_printf(circle, "%s needs ", ((const lab_cell_t *)path->pdata[i])->id);
    g_string_append(circle, path->len > start + CIRCLE_SHOWN ? "... " : "");
    const ini_entry_t *const formula = entry_for(loader, first, "formula");
    loader_fault(loader, formula ? formula->line : first->answer->section->line,
                 "this formula is circular; %s%s, so make one of them a reading", circle->str,
                 first->id);
}

/* No deeper than there are cells. */
static void visit(loader_t *loader, const lab_cell_t *cell, GPtrArray *path, bool *is_seen)
{
    guint start = 0;
    if (is_seen[cell->index]) {
        if (g_ptr_array_find(path, cell, &start))
            report_circle(loader, path, start);
        return;
    }
    is_seen[cell->index] = true;
    g_ptr_array_add(path, (void *)cell);
    EACH (const lab_cell_t, other, cell->needs)
        visit(loader, other, path, is_seen);
    g_ptr_array_set_size(path, (int)path->len - 1);
    g_ptr_array_add(loader->lab->order, (void *)cell);
}

void load_order(loader_t *loader)
{
    loader->lab->order = loader_list(loader);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autofree bool *is_seen = g_new0(bool, loader->lab->cells->len + 1);
    EACH (const lab_cell_t, cell, loader->lab->cells)
        visit(loader, cell, path, is_seen);
}

/* The surest test of the tables is to fill them in, and to read them as a student's are read. */
void load_check_sheet(loader_t *loader)
{
    const lab_t *const lab = loader->lab;
    EACH (const lab_question_t, question, lab->questions) {
        bool is_answered = false;
        EACH (const lab_answer_t, answer, lab->answers)
            is_answered |= answer->question == question;
        if (!is_answered)
            loader_sheet_fault(
                loader, question->first_line,
                "nothing would mark %s; give it an [answer], with person = prose if need be",
                question->name);
    }
    g_autoptr(sheet_t) filled = sheet_new(lab);
    EACH (const lab_cell_t, cell, lab->cells) {
        filled->typed[cell->index].text = arena_format(filled->arena, "0.%zu5", cell->index);
    }
    g_autoptr(givens_t) givens = givens_draw(lab, "0");
    g_autofree char *markdown = worksheet_markdown(givens, &(answer_key_t){.sheet = filled});
    g_autoptr(sheet_t) read = sheet_parse(lab, markdown, NULL);
    EACH (const lab_cell_t, cell, lab->cells) {
        if (!cell->row || !cell->answer->form->is_asked ||
            (read &&
             g_strcmp0(read->typed[cell->index].text, filled->typed[cell->index].text) == 0))
            continue;
        loader_sheet_fault(loader, g_array_index(cell->answer->form->spans, size_t, 0),
                           "this table would not be told from another, or not be found; give it "
                           "labels that no other table has all of (%s is lost)",
                           cell->name);
    }
}
