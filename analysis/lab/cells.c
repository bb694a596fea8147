/* What each cell is read from or computed by, and the order in which that can be done. */
#include "analysis/lab/loader.h"
#include "analysis/lab/sheet.h"

enum { CIRCLE_SHOWN = 8 };

static void check_entries(loader_t *loader, const lab_answer_t *answer)
{
    EACH (const ini_entry_t, entry, answer->section->entries) {
        const char *const selector =
            g_str_equal(entry->key, "baseline") ? entry->value : entry->selector;
        bool is_used = answer->cells->len == 0;
        EACH (const lab_cell_t, cell, answer->cells)
            is_used |= loader_selects(loader, selector, cell);
        loader->line = entry->line;
        if (!is_used)
            loader_fault(loader, "this answer has no row \"%s\"; its rows are %s", selector,
                         answer->form ? loader_names(loader, answer->form->rows) : "none");
        const bool is_for_person = IS_ONE_OF(entry->key, "deduct", "graphs", "plot");
        const bool is_for_any = IS_ONE_OF(entry->key, "question", "label", "points", "person",
                                          "data", "prompt", "unit", "choices");
        if (answer->kind == ANSWER_PROSE && !is_for_person && !is_for_any)
            loader_fault(loader, "a person marks this answer; remove %s", entry->key);
        else if (answer->kind != ANSWER_PROSE && is_for_person)
            loader_fault(loader, "%s is for an answer that a person marks; remove it", entry->key);
    }
}

static bool read_bound(const lab_answer_t *answer, const char *text, double *bound)
{
    const quantity_context_t context = {answer->dimension, {answer->scale, 1}, DECIMAL_POINT};
    quantity_t quantity = {0};
    const bool is_read = !quantity_read(text, context, &quantity);
    *bound = quantity.value;
    return is_read;
}

static void load_range(loader_t *loader, lab_cell_t *cell)
{
    static pattern_t form = {.source = "^(above )?(.+?)(?: *\\.\\. *(.+))?$"};
    const char *const range = loader_value(loader, "range");
    cell->high = G_MAXDOUBLE;
    if (!range)
        return;
    g_auto(GStrv) parts = pattern_groups(&form, range);
    cell->excludes_low = parts && *parts[1];
    if (!parts || cell->answer->kind != ANSWER_NUMBER || (!*parts[1] && !*parts[3]) ||
        !read_bound(cell->answer, parts[2], &cell->low) ||
        (*parts[3] && !read_bound(cell->answer, parts[3], &cell->high)) || cell->low > cell->high)
        loader_fault(loader,
                     "this is no range in the answer's unit; write 0..100, above 0, or 1 ms..2 s");
}

static void load_links(loader_t *loader, lab_cell_t *cell)
{
    const char *const about = loader_value(loader, "about");
    if (about)
        cell->about = loader_cell_from(loader, about);
    const char *const fraction = loader_value(loader, "fraction");
    if (fraction && cell->answer->dimension != DIMENSION_PERCENT)
        loader_fault(loader, "only a percentage can be a fraction; remove the line");
    else if (g_strcmp0(fraction, "yes") == 0)
        cell->may_be_fraction = true;
    else if (fraction)
        cell->fraction = loader_cell_from(loader, fraction);
    const char *const baseline = loader_value(loader, "baseline");
    cell->is_baseline = baseline && loader_selects(loader, baseline, cell);
    if (baseline && cell->answer->dimension != DIMENSION_RATIO)
        loader_fault(loader, "only a ratio has a baseline of 1; remove the line");
}

/* Gives whether the cell has a formula, sound or not. One for its row replaces those for all. */
static bool load_rules(loader_t *loader, const lab_cell_t *cell)
{
    const struct kind {
        const char *key;
        GPtrArray *rules;
        rule_wanted_t wanted;
    } kinds[] = {
        {"formula", cell->formulas, RULE_VALUE},       {"right", cell->formulas, RULE_VALUE},
        {"wrong", cell->wrongs, RULE_EITHER},          {"must", cell->musts, RULE_CONDITION},
        {"possible", cell->possibles, RULE_CONDITION}, {"should", cell->shoulds, RULE_CONDITION},
    };
    bool has_own_formula = false;
    bool has_formula = false;
    EACH (const ini_entry_t, entry, loader->section->entries)
        has_own_formula |= IS_ONE_OF(entry->key, "formula", "right") && entry->selector &&
                           loader_selects(loader, entry->selector, cell);
    EACH (const ini_entry_t, entry, loader->section->entries) {
        const struct kind *const kind = FIND_BY(ROWS(kinds), const struct kind, key, entry->key);
        const bool is_formula = kind && kind->wanted == RULE_VALUE;
        const bool is_replaced = cell->answer->is_trusted || (has_own_formula && !entry->selector);
        if (!kind || !loader_selects(loader, entry->selector, cell) || (is_formula && is_replaced))
            continue;
        has_formula |= is_formula;
        const bool needs_quotes = g_str_equal(entry->key, "right") && *entry->value != '"' &&
                                  cell->answer->kind != ANSWER_NUMBER;
        g_autofree char *text = g_strdup_printf(needs_quotes ? "\"%s\"" : "%s", entry->value);
        loader->line = entry->line;
        const lab_rule_t *const rule = load_rule(loader, text, kind->wanted);
        if (rule && !is_formula && !rule->message)
            loader_fault(loader,
                         "this has nothing to tell the student; add a colon and a hint after it");
        if (rule)
            g_ptr_array_add(kind->rules, (void *)rule);
    }
    return has_formula;
}

static void need(const lab_cell_t *cell, const lab_cell_t *other)
{
    if (other && !g_ptr_array_find(cell->needs, other, NULL))
        g_ptr_array_add(cell->needs, (void *)other);
}

static void find_needs(const lab_cell_t *cell)
{
    need(cell, cell->about);
    EACH (const lab_rule_t, rule, cell->formulas) {
        EACH (const lab_operand_t, operand, rule->operands)
            need(cell, operand->cell);
    }
    EACH (const lab_operand_t, operand, cell->example ? cell->example->operands : NULL)
        need(cell, operand->cell);
    EACH (const lab_filter_t, filter, cell->reading ? cell->reading->filters : NULL)
        need(cell, filter->cell);
}

/* Of an answer that is not for a person to mark. */
static void load_key(loader_t *loader, lab_cell_t *cell)
{
    const lab_answer_t *const answer = cell->answer;
    load_range(loader, cell);
    load_links(loader, cell);
    const bool has_formula = load_rules(loader, cell);
    cell->is_derived = has_formula || cell->is_baseline;
    const char *const reading = loader_value(loader, "reading");
    if (reading && !answer->is_trusted)
        cell->reading = load_reading(loader, reading);
    const char *const example = loader_value(loader, "example");
    const bool needs_no_key =
        answer->is_trusted || answer->is_prediction || loader->lab->is_handout;
    if (example)
        cell->example = load_rule(loader, example, RULE_VALUE);
    else if (!cell->is_derived && !reading && !needs_no_key)
        loader_fault(loader,
                     "nothing says what is right; add reading = ..., formula = ... or right = ... "
                     "for %s",
                     cell->name);
    if (cell->reading && !has_formula && cell->row && !answer->is_prediction)
        g_ptr_array_add(cell->handed, (void *)cell->reading);
    find_needs(cell);
}

/* NULL, with a fault, unless it is a number in a table. */
static lab_answer_t *plotted_answer(loader_t *loader, const char *id)
{
    lab_answer_t *const answer = loader_find(loader->lab->answers, id);
    if (answer && answer->form && answer->kind == ANSWER_NUMBER)
        return answer;
    return loader_fault(loader, "%s is no number in a table; the answers are %s", id,
                        loader_names(loader, loader->lab->answers));
}

static const char *axis_label(arena_t *arena, const lab_answer_t *answer)
{
    if (!answer || !answer->unit || answer->dimension == DIMENSION_RATIO)
        return answer ? answer->label : "";
    return arena_format(arena, "%s (%s)", answer->label, answer->unit);
}

static const lab_plot_t *load_plot(loader_t *loader, const char *text)
{
    static pattern_t form = {.source = "^(bars|lines|points) of (.+?)(?: against (\\w+))?$"};
    arena_t *const arena = loader->arena;
    GStrv parts = arena_groups(arena, &form, text);
    if (!parts)
        return loader_fault(loader, "this is no plot; write bars of ANSWER, lines of ANSWER "
                                    "against ANSWER, or points of data");
    GPtrArray *const answers = arena_pointers(arena);
    if (!g_str_equal(parts[2], "data")) {
        EACH (const char, id, arena_split(arena, parts[2], ", "))
            g_ptr_array_add(answers, plotted_answer(loader, id));
        const lab_answer_t *const across = *parts[3] ? plotted_answer(loader, parts[3]) : NULL;
        return ARENA_MAKE(arena, lab_plot_t, parts[1], answers, across, axis_label(arena, across),
                          axis_label(arena, answers->len == 1 ? answers->pdata[0] : NULL));
    }
    const GPtrArray *const handed = loader->cell->handed;
    const lab_reading_t *const *const data = (const lab_reading_t *const *)handed->pdata;
    bool fits = handed->len == 2 || (handed->len == 3 && data[2]->column->is_text);
    EACH (const lab_reading_t, reading, handed)
        fits &= reading->table == data[0]->table;
    if (!fits || data[1]->column->is_text)
        return loader_fault(loader, "data must name, of one table, a column across, one of "
                                    "numbers, and perhaps one of names");
    return ARENA_MAKE(arena, lab_plot_t, parts[1], answers, .x_label = data[0]->column->name,
                      .y_label = data[1]->column->name);
}

static void enter_cell(loader_t *loader, lab_cell_t *cell)
{
    loader_enter(loader, cell->answer->section);
    loader->cell = cell;
}

static void load_cell(loader_t *loader, lab_cell_t *cell)
{
    enter_cell(loader, cell);
    EACH (const char, item, loader_list(loader, "data", ", ")) {
        lab_reading_t *const reading = load_column(loader, item);
        if (reading)
            g_ptr_array_add(cell->handed, reading);
    }
    const char *const plot = loader_value(loader, "plot");
    if (cell->answer->kind != ANSWER_PROSE)
        load_key(loader, cell);
    else if (plot)
        cell->plot = load_plot(loader, plot);
}

static void report_circle(loader_t *loader, const GPtrArray *path, guint start)
{
    g_autoptr(GString) circle = g_string_new(NULL);
    for (guint i = start; i < path->len && i < start + CIRCLE_SHOWN; i++)
        g_string_append_printf(circle, "%s needs ", ((const lab_cell_t *)path->pdata[i])->id);
    enter_cell(loader, path->pdata[start]);
    loader_value(loader, "formula");
    loader_fault(loader, "this formula is circular; %s%s%s, so make one of them a reading",
                 circle->str, path->len > start + CIRCLE_SHOWN ? "... " : "", loader->cell->id);
}

/* Puts a cell in the lab's order, after those that it needs. No deeper than there are cells. */
static void visit(loader_t *loader, lab_cell_t *cell, GPtrArray *path, bool *is_seen)
{
    guint start = 0;
    if (is_seen[cell->index]) {
        if (g_ptr_array_find(path, cell, &start))
            report_circle(loader, path, start);
        return;
    }
    is_seen[cell->index] = true;
    g_ptr_array_add(path, cell);
    EACH (lab_cell_t, other, cell->needs)
        visit(loader, other, path, is_seen);
    g_ptr_array_add(loader->lab->order, g_ptr_array_remove_index(path, path->len - 1));
}

void load_cells(loader_t *loader)
{
    const lab_t *const lab = loader->lab;
    EACH (const lab_answer_t, answer, lab->answers)
        check_entries(loader, answer);
    EACH (lab_cell_t, cell, lab->cells)
        load_cell(loader, cell);
    bool *const is_seen = ARENA_NEW(lab->arena, bool, lab->cells->len + 1);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    EACH (lab_cell_t, cell, lab->cells)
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
            sheet_fault(
                loader, question->first_line,
                "nothing would mark %s; give it an [answer], with person = prose if need be",
                question->name);
    }
    g_autoptr(sheet_t) filled = sheet_new(lab);
    EACH (const lab_cell_t, cell, lab->cells)
        filled->typed[cell->index].text = arena_format(filled->arena, "0.%zu5", cell->index);
    const givens_t givens = {lab, "0"};
    g_autofree char *markdown = worksheet_markdown(&givens, &(answer_key_t){.sheet = filled});
    g_autoptr(sheet_t) read = sheet_parse(lab, markdown, NULL);
    EACH (const lab_cell_t, cell, lab->cells) {
        const char *const text = read ? read->typed[cell->index].text : NULL;
        if (cell->row && cell->answer->form->is_asked &&
            g_strcmp0(text, filled->typed[cell->index].text) != 0)
            sheet_fault(loader, cell->answer->form->first_line,
                        "this table would not be told from another, or not be found; give it "
                        "labels that no other table has all of (%s is lost)",
                        cell->name);
    }
}

const lab_cell_t *lab_cell_at(const lab_answer_t *answer, const lab_case_t *copy,
                              const lab_case_t *row)
{
    EACH (const lab_cell_t, cell, answer->cells) {
        if (cell->copy == copy && cell->row == row)
            return cell;
    }
    return NULL;
}

const lab_cell_t *lab_cell_named(const lab_t *lab, const char *id)
{
    return FIND_BY(lab->cells, const lab_cell_t, id, id);
}
