/* The questions and answer tables of sheet.md, and so the lab's cells. */
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "analysis/lab/sheet.h"

/* "3" is question q3, so that a gradebook's column has a name. */
static char *id_of(arena_t *arena, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return arena_format(arena, "%s%s", g_ascii_isdigit(*name) ? "q" : "", lower);
}

static lab_question_t *add_question(loader_t *loader, const char *name, const lines_t *heading)
{
    static pattern_t optional = {.source = "(?i)\\(optional\\)"};
    const char *const id = id_of(loader->arena, name);
    lab_question_t *const question = ARENA_MAKE(
        loader->arena, lab_question_t, id, arena_take(loader->arena, g_ascii_strup(id, -1)),
        heading->number, G_MAXSIZE, .is_optional = pattern_matches(&optional, heading->line));
    if (loader_find(loader->lab->questions, id))
        sheet_fault(loader, heading->number, "an earlier heading is also %s; renumber one",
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
        sheet_fault(loader, lines->number,
                    "unknown name {%s}; add [given %s] to " LAB_SETTINGS_FILE
                    ", or write \\{%s} for the braces themselves",
                    parts[1], parts[1], parts[1]);
}

static void load_questions(loader_t *loader)
{
    static pattern_t heading = {.source =
                                    "(?i)^(#+) +(?:[*_]*(?:question "
                                    "+)?([a-z]{0,4}\\d{1,3}[a-z]?)[*_]*(?:[.:)]?(?:[*_ ]|$)))?"};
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
        sheet_fault(loader, 1, "there is no question; start each with a heading: ## Q1. Title");
}

const lab_question_t *lab_question_at(const lab_t *lab, size_t line)
{
    EACH (const lab_question_t, question, lab->questions) {
        if (question->first_line <= line && line < question->end_line)
            return question;
    }
    return NULL;
}

static bool stands_in_table(const lab_answer_t *answer)
{
    return !answer->prompt && answer->kind != ANSWER_PROSE;
}

/* Sets the question of each answer that names one. */
static void assign_questions(loader_t *loader)
{
    EACH (lab_answer_t, answer, loader->lab->answers) {
        loader_enter(loader, answer->section);
        const char *const name = loader_value(loader, "question");
        if (name)
            answer->question = loader_find(loader->lab->questions, id_of(loader->arena, name));
        if (name && !answer->question)
            loader_fault(loader, LAB_SHEET_FILE " has no question %s; its headings give %s", name,
                         loader_names(loader, loader->lab->questions));
        if (!name && !stands_in_table(answer))
            loader_fault(loader, "no table shows where this belongs; add question = Q1");
    }
}

static GStrv parts_of(loader_t *loader, bool is_optional)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    EACH (const lab_question_t, question, loader->lab->questions) {
        if (question->is_optional == is_optional)
            g_strv_builder_add(parts, question->id);
    }
    return arena_strv(loader->arena, g_strv_builder_end(parts));
}

/* A table of the sheet, turned if need be so that row 0 names answers and column 0 cases. */
typedef struct {
    const markdown_table_t *table;
    const lab_question_t *question;
    bool is_turned;
    bool is_matrix; /* of one answer, which its corner names */
    size_t rows;
    size_t columns;
    lab_answer_t *answers[ANSWER_TABLE_SIDE_LIMIT]; /* by column; NULL where nothing is asked */
    lab_form_t *form;
    const lab_case_t *copy;
} grid_t;

static const char *text_at(const grid_t *grid, size_t row, size_t column)
{
    return grid->is_turned ? markdown_table_cell(grid->table, column, row)
                           : markdown_table_cell(grid->table, row, column);
}

static size_t sheet_line(const grid_t *grid, size_t row, size_t column)
{
    return markdown_table_row(grid->table, grid->is_turned ? column : row)->line;
}

static bool has_empty_body(const grid_t *grid)
{
    for (size_t row = 1; row < grid->rows; row++) {
        for (size_t column = 1; column < grid->columns; column++) {
            if (text_at(grid, row, column)[strspn(text_at(grid, row, column), "-_?. ")])
                return false;
        }
    }
    return true;
}

static size_t match_answers(loader_t *loader, grid_t *grid)
{
    size_t count = 0;
    for (size_t column = 1; column < grid->columns; column++) {
        EACH (lab_answer_t, answer, loader->lab->answers) {
            const bool is_elsewhere =
                ini_find(answer->section, "question") && answer->question != grid->question;
            if (!stands_in_table(answer) || is_elsewhere ||
                !answer_has_label(answer, text_at(grid, 0, grid->is_matrix ? 0 : column)))
                continue;
            loader_enter(loader, answer->section);
            if (grid->answers[column])
                loader_fault(loader,
                             "[answer %s] has this label too; give each its question = ..., or "
                             "its own label",
                             grid->answers[column]->id);
            grid->answers[column] = answer;
            count++;
        }
    }
    return count;
}

/* NULL if the table asks for nothing. */
static grid_t *grid_of(loader_t *loader, const markdown_table_t *table)
{
    const size_t rows = table->rows->len;
    const size_t columns = markdown_table_row(table, 0)->cells->len;
    const lab_question_t *const question =
        lab_question_at(loader->lab, markdown_table_row(table, 0)->line);
    if (!question || table->is_in_code || rows < 2 || MAX(rows, columns) > ANSWER_TABLE_SIDE_LIMIT)
        return NULL;
    grid_t upright = {table, question, .is_turned = false, .rows = rows, .columns = columns};
    grid_t turned = {table, question, .is_turned = true, .rows = columns, .columns = rows};
    const size_t across = match_answers(loader, &upright);
    const size_t down = match_answers(loader, &turned);
    upright.is_matrix = across + down == 0;
    if (upright.is_matrix && !(has_empty_body(&upright) && match_answers(loader, &upright) > 0))
        return NULL;
    return arena_take(loader->arena,
                      g_memdup2(across >= down ? &upright : &turned, sizeof(grid_t)));
}

/* The label at that place of the grid, to a form's rows or to its columns. */
static void add_case(loader_t *loader, GPtrArray *cases, const grid_t *grid, size_t row,
                     size_t column)
{
    const lab_case_t *const one = loader_case_for(loader, text_at(grid, row, column));
    if (!*one->id || strchr(one->label, '{') || g_ptr_array_find(cases, one, NULL))
        sheet_fault(loader, sheet_line(grid, row, column),
                    "\"%s\" will not do as a label; give each row and column a fixed one of "
                    "its own, with any {given} in brackets after it",
                    text_at(grid, row, column));
    g_ptr_array_add(cases, (void *)one);
}

static lab_form_t *form_new(loader_t *loader, const grid_t *grid)
{
    arena_t *const arena = loader->arena;
    lab_form_t *const form =
        ARENA_MAKE(arena, lab_form_t, loader->lab->forms->len, grid->question,
                   .first_line = sheet_line(grid, 0, 0), .answers = arena_pointers(arena),
                   .rows = arena_pointers(arena), .columns = arena_pointers(arena),
                   .copies = arena_pointers(arena), .answer_keys = arena_table(arena),

                   .other_keys = arena_table(arena));
    g_ptr_array_add(loader->lab->forms, form);
    for (size_t row = 1; row < grid->rows; row++)
        add_case(loader, form->rows, grid, row, 0);
    for (size_t column = 1; grid->is_matrix && column < grid->columns; column++)
        add_case(loader, form->columns, grid, 0, column);
    for (size_t column = 1; column < (grid->is_matrix ? 2 : grid->columns); column++) {
        lab_answer_t *const answer = grid->answers[column];
        if (!answer) {
            const char *const text = text_at(grid, 0, column);
            g_autofree char *fixed = g_strndup(text, strcspn(text, "(["));
            g_hash_table_add(form->other_keys, arena_take(arena, naming_key(fixed)));
            continue;
        }
        loader_enter(loader, answer->section);
        if (answer->form)
            loader_fault(loader,
                         "\"%s\" is a label in %s and again at line %zu of " LAB_SHEET_FILE
                         "; add question = ..., or change one label",
                         answer->label, answer->question->name, sheet_line(grid, 0, column));
        answer->form = form;
        answer->question = grid->question;
        form->is_asked |= !answer->is_extra;
        g_ptr_array_add(form->answers, answer);
        EACH (char, key, answer->keys)
            g_hash_table_insert(form->answer_keys, key, answer);
    }
    return form;
}

static bool is_copy_of(const grid_t *grid, const grid_t *other)
{
    bool is_same = !grid->is_matrix && !other->is_matrix && grid->question == other->question &&
                   grid->rows == other->rows &&
                   memcmp(grid->answers, other->answers, sizeof grid->answers) == 0;
    for (size_t row = 1; is_same && row < grid->rows; row++)
        is_same = g_str_equal(text_at(grid, row, 0), text_at(other, row, 0));
    return is_same;
}

/* A copy is named by the heading right above it. */
static void name_copy(loader_t *loader, grid_t *grid)
{
    const char *title = "";
    EACH (const char, line, grid->table->titles) {
        if (*line == '#')
            title = line + strspn(line, "# ");
    }
    g_autofree char *label = markdown_inline_text(title);
    grid->copy = loader_case_for(loader, label);
    if (!*grid->copy->id || g_ptr_array_find(grid->form->copies, grid->copy, NULL))
        sheet_fault(loader, sheet_line(grid, 0, 0),
                    "this table stands twice; put a heading of its own above each copy");
    g_ptr_array_add(grid->form->copies, (void *)grid->copy);
}

/* Gives it, for its place in a table to be set; NULL if there are too many. */
static lab_cell_t *add_cell(loader_t *loader, const lab_answer_t *answer, const lab_case_t *copy,
                            const lab_case_t *row, const char *row_label)
{
    arena_t *const arena = loader->arena;
    GPtrArray *const cells = loader->lab->cells;
    if (cells->len == LAB_CELL_LIMIT)
        return sheet_fault(loader, 1, "over the limit of %d answer cells; split the lab",
                           LAB_CELL_LIMIT);
    const char *id = answer->id;
    const char *name = answer->question->name;
    if (copy) {
        id = arena_format(arena, "%s.%s", id, copy->id);
        name = arena_format(arena, "%s %s", name, copy->label);
    }
    if (row_label) {
        id = arena_format(arena, "%s.%s", id, row->id);
        name = arena_format(arena, "%s %s", name, row_label);
    }
    lab_cell_t *const cell = ARENA_MAKE(
        arena, lab_cell_t, cells->len, id, arena_format(arena, "%s: %s", name, answer->label),
        answer, row, copy, row_label, .handed = arena_pointers(arena),
        .formulas = arena_pointers(arena), .wrongs = arena_pointers(arena),
        .musts = arena_pointers(arena), .possibles = arena_pointers(arena),
        .shoulds = arena_pointers(arena), .needs = arena_pointers(arena));
    g_ptr_array_add(answer->cells, cell);
    g_ptr_array_add(cells, cell);
    return cell;
}

static void add_cells(loader_t *loader, const grid_t *grid, size_t column)
{
    static pattern_t unasked = {.source = "(?i)^(-+|—|–|n/a)$"};
    const lab_case_t *const copy =
        grid->is_matrix ? grid->form->columns->pdata[column - 1] : grid->copy;
    for (size_t row = 1; row < grid->rows; row++) {
        const char *const text = text_at(grid, row, column);
        const char *const label = text_at(grid, row, 0);
        const lab_case_t *const one = grid->form->rows->pdata[row - 1];
        if (pattern_matches(&unasked, text))
            continue;
        if (text[strspn(text, "_?. ")])
            sheet_fault(loader, sheet_line(grid, row, column),
                        "an answer's cell holds \"%s\"; leave it empty, or write - where "
                        "nothing is asked",
                        text);
        const char *const shown = strchr(label, '{') ? one->label : label;
        lab_cell_t *const cell =
            add_cell(loader, grid->answers[column], copy, one, grid->rows > 2 ? shown : NULL);
        if (!cell)
            continue;
        cell->sheet_line = sheet_line(grid, row, column);
        cell->sheet_column = grid->is_turned ? row : column;
    }
}

static void fill_form(loader_t *loader, lab_form_t *form, const GPtrArray *grids)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    EACH (grid_t, grid, grids) {
        if (grid->form == form)
            g_ptr_array_add(own, grid);
    }
    EACH (grid_t, grid, own) {
        APPEND(loader->lab->spans, lab_span_t, form, sheet_line(grid, 0, 0),
               sheet_line(grid, grid->rows - 1, grid->columns - 1));
        if (own->len > 1)
            name_copy(loader, grid);
    }
    for (size_t column = 1; column < ANSWER_TABLE_SIDE_LIMIT; column++) {
        EACH (const grid_t, grid, own) {
            if (grid->answers[column])
                add_cells(loader, grid, column);
        }
    }
}

/* Each of several graphs is marked on its own. */
static void add_cells_outside(loader_t *loader, lab_answer_t *answer)
{
    GStrv graphs = arena_split(loader->arena, ini_value(answer->section, "graphs"), ",");
    loader_enter(loader, answer->section);
    if (!*graphs)
        add_cell(loader, answer, NULL, NULL, NULL);
    EACH (const char, graph, graphs) {
        const lab_case_t *const one = loader_case_for(loader, graph);
        if (!*one->id || lab_cell_at(answer, one, NULL))
            loader_fault(loader, "\"%s\" will not do; give each graph a name of its own", graph);
        add_cell(loader, answer, one, NULL, NULL);
    }
}

static void add_other_cells(loader_t *loader)
{
    EACH (const lab_question_t, question, loader->lab->questions) {
        EACH (lab_answer_t, answer, loader->lab->answers) {
            if (answer->question == question && !stands_in_table(answer))
                add_cells_outside(loader, answer);
        }
    }
    EACH (const lab_answer_t, answer, loader->lab->answers) {
        loader_enter(loader, answer->section);
        loader_value(loader, "label");
        if (stands_in_table(answer) && answer->cells->len == 0)
            loader_fault(loader,
                         LAB_SHEET_FILE
                         " lacks the label \"%s\"%s%s; put it at the head of a table's column or "
                         "row, with an empty cell, or in the corner of a table of its own",
                         answer->label, answer->question ? " in " : "",
                         answer->question ? answer->question->name : "");
    }
}

void load_sheet(loader_t *loader)
{
    lab_t *const lab = loader->lab;
    load_questions(loader);
    assign_questions(loader);
    lab->parts = parts_of(loader, false);
    lab->optional_parts = parts_of(loader, true);
    g_autoptr(GError) problem = NULL;
    const GPtrArray *const tables = markdown_tables_parse(lab->arena, lab->sheet, false, &problem);
    if (!tables || tables->len > ANSWER_TABLE_SIDE_LIMIT) {
        sheet_fault(loader, 1, "%s",
                    tables ? "over the limit of 100 tables; split the lab" : problem->message);
        return;
    }
    g_autoptr(GPtrArray) grids = g_ptr_array_new();
    EACH (const markdown_table_t, table, tables) {
        grid_t *const grid = grid_of(loader, table);
        if (!grid)
            continue;
        EACH (const grid_t, other, grids)
            grid->form = is_copy_of(grid, other) ? other->form : grid->form;
        if (!grid->form)
            grid->form = form_new(loader, grid);
        g_ptr_array_add(grids, grid);
    }
    EACH (lab_form_t, form, lab->forms)
        fill_form(loader, form, grids);
    add_other_cells(loader);
}
