/*
 * A document's tables as a lab's cells, in three steps:
 *
 *   1. recognise: which of the lab's forms a table is, by its labels, in any order;
 *   2. choose: which tables count where several are the same form, and which copy each is;
 *   3. place: their texts go into the sheet.
 */
#include "analysis/formats/sheet/markdown.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/sheet.h"

enum {
    LABEL_BYTES_LIMIT = 120,
    NOTICE_LIMIT = 20,
};

/* The ways to take a text as a label. What is left out may be a unit. */
typedef enum {
    AS_WHOLE,
    WITHOUT_BRACKETS,  /* "Time (ms)" */
    WITHOUT_LAST_WORD, /* "Time in ms" */
    WAY_COUNT,
} way_t;

typedef struct {
    const char *text;
    const char *keys[WAY_COUNT]; /* NULL where nothing would be left */
    const char *left_out[WAY_COUNT];
    const lab_case_t *cases[WAY_COUNT]; /* that the keys name */
} label_t;

/* A table, turned if need be so that one row names the answers and one column names the cases. */
typedef struct {
    const markdown_table_t *table;
    const label_t **labels; /* (rows, columns) of the table as it was typed */
    bool is_turned;
    size_t rows;
    size_t columns;
    const lab_form_t *form;
    size_t header;      /* the row of answers */
    size_t case_column; /* the column of cases */
} grid_t;

/* Why a table is unlikely to hold the answers, the strongest reason first. */
enum { IS_IN_CODE, LACKS_ANSWERS, IS_BLANK, IS_PLAIN_TEXT, REASON_COUNT };

/* A table that is one of the forms. */
typedef struct {
    grid_t grid;
    bool is_unlikely[REASON_COUNT];
    GPtrArray *unknown_labels;
    const lab_case_t *copy; /* by the last title above it that names just one; may be NULL */
} candidate_t;

/* 1. Recognise. */

static const void *look_up(GHashTable *keys, const char *key)
{
    return key ? g_hash_table_lookup(keys, key) : NULL;
}

/* `parts` has what is kept at 1, and what is left out at 2; or it is NULL. */
static void take_as(arena_t *arena, const lab_t *lab, label_t *label, way_t way, GStrv parts)
{
    const char *const key = parts ? arena_take(arena, naming_key(parts[1])) : "";
    label->keys[way] = *key ? key : NULL;
    label->left_out[way] = parts ? parts[2] : "";
    label->cases[way] = look_up(lab->case_keys, label->keys[way]);
}

static const label_t *label_of(arena_t *arena, const lab_t *lab, const char *text)
{
    static pattern_t brackets = {.source = "^(.+?)[(\\[](.*)[)\\]]"};
    static pattern_t last_word = {.source = "^(.+?)(?:,? in |[ ,/]+)([^ ,/]+)$"};
    static const label_t empty = {.text = ""};
    if (!*text)
        return &empty;
    label_t *const label = ARENA_MAKE(arena, label_t, .text = text);
    if (strlen(text) > LABEL_BYTES_LIMIT)
        return label;
    g_autofree char *plain = quantity_plain(text);
    const bool has_words = !g_ascii_isdigit(*text) && strpbrk(plain, " ,/");
    take_as(arena, lab, label, AS_WHOLE, (char *[]){plain, plain, NULL});
    take_as(arena, lab, label, WITHOUT_BRACKETS,
            strpbrk(plain, "([") ? arena_groups(arena, &brackets, plain) : NULL);
    take_as(arena, lab, label, WITHOUT_LAST_WORD,
            has_words ? arena_groups(arena, &last_word, plain) : NULL);
    /* A label of the lab's may have its unit in it. */
    label->left_out[AS_WHOLE] = strchr(plain, '%') ? "%" : label->left_out[WITHOUT_BRACKETS];
    return label;
}

static const label_t *label_at(const grid_t *grid, size_t row, size_t column)
{
    return grid->labels[grid->is_turned ? column * grid->rows + row : row * grid->columns + column];
}

/* The one of `cases`, a form's rows or its columns, that a label names; or NULL. */
static const lab_case_t *case_of(const label_t *label, GPtrArray *cases)
{
    for (way_t way = 0; way <= WITHOUT_BRACKETS; way++) {
        if (label->cases[way] && g_ptr_array_find(cases, label->cases[way], NULL))
            return label->cases[way];
    }
    return NULL;
}

/* A last word may be left out only if it is a unit. `unit` may be NULL. */
static const lab_answer_t *answer_at(const grid_t *grid, size_t row, size_t column, unit_t *unit)
{
    /* In a table of one answer, the corner names it for every column. */
    const bool is_matrix = grid->form->columns->len > 0;
    if (is_matrix && !case_of(label_at(grid, row, column), grid->form->columns))
        return NULL;
    const label_t *const label = label_at(grid, row, is_matrix ? 0 : column);
    for (way_t way = 0; way < WAY_COUNT; way++) {
        const lab_answer_t *const answer = look_up(grid->form->answer_keys, label->keys[way]);
        if (!answer)
            continue;
        const unit_t found = quantity_heading_unit(label->left_out[way], answer->dimension);
        if (unit)
            *unit = found;
        if (way != WITHOUT_LAST_WORD || found.scale > 0)
            return answer;
    }
    return NULL;
}

static const lab_case_t *case_at(const grid_t *grid, size_t row, size_t column)
{
    const bool is_heading = !grid->is_turned && row <= grid->header;
    return is_heading ? NULL : case_of(label_at(grid, row, column), grid->form->rows);
}

/* Sets the row with most answers and the column with most cases. Gives how many cells they span. */
static size_t locate_labels(grid_t *grid)
{
    /* Where answers run down the page, the top line is for the cases. */
    const size_t first_column = grid->is_turned ? 1 : 0;
    size_t most_answers = 0;
    for (size_t row = 0; row < grid->rows; row++) {
        size_t answers = 0;
        for (size_t column = first_column; column < grid->columns; column++)
            answers += answer_at(grid, row, column, NULL) ? 1 : 0;
        grid->header = answers > most_answers ? row : grid->header;
        most_answers = MAX(answers, most_answers);
    }
    size_t most_cases = 0;
    for (size_t column = 0; most_answers > 0 && column < grid->columns; column++) {
        size_t cases = 0;
        for (size_t row = 0; row < grid->rows && !answer_at(grid, grid->header, column, NULL);
             row++)
            cases += case_at(grid, row, column) ? 1 : 0;
        grid->case_column = cases > most_cases ? column : grid->case_column;
        most_cases = MAX(cases, most_cases);
    }
    return most_answers * most_cases;
}

static size_t form_size(const lab_form_t *form)
{
    return (size_t)form->answers->len * form->rows->len * MAX(form->columns->len, 1);
}

/* The form and the turn that span most cells; of equals, the smaller form. No form if none does. */
static grid_t best_fit(const lab_t *lab, grid_t upright)
{
    const grid_t turns[] = {upright,
                            {upright.table, upright.labels, .is_turned = true,
                             .rows = upright.columns, .columns = upright.rows}};
    grid_t best = {0};
    size_t most = 0;
    EACH (const lab_form_t, form, lab->forms) {
        for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
            grid_t grid = turns[i];
            grid.form = form;
            const size_t cells = locate_labels(&grid);
            if (cells > most ||
                (cells == most && best.form && form_size(form) < form_size(best.form))) {
                best = grid;
                most = cells;
            }
        }
    }
    return best;
}

static void add_unknown(const candidate_t *candidate, const char *text)
{
    if (text[strspn(text, "-—–: ")])
        g_ptr_array_add(candidate->unknown_labels, (void *)text);
}

/* False if too little of the form is there to be sure that the table is meant as it. */
static bool compare_labels(candidate_t *candidate)
{
    const grid_t *const grid = &candidate->grid;
    g_autoptr(GPtrArray) there = g_ptr_array_new();
    for (size_t column = 0; column < grid->columns; column++) {
        const lab_answer_t *const answer = answer_at(grid, grid->header, column, NULL);
        const label_t *const label = label_at(grid, grid->header, column);
        const bool is_sheets_own = look_up(grid->form->other_keys, label->keys[AS_WHOLE]) ||
                                   look_up(grid->form->other_keys, label->keys[WITHOUT_BRACKETS]);
        if (answer)
            g_ptr_array_add(there, (void *)answer);
        else if (column != grid->case_column && !is_sheets_own)
            add_unknown(candidate, label->text);
    }
    const size_t foreign = candidate->unknown_labels->len;
    for (size_t row = grid->header + 1; row < grid->rows; row++) {
        if (!case_at(grid, row, grid->case_column))
            add_unknown(candidate, label_at(grid, row, grid->case_column)->text);
    }
    size_t wanted = 0;
    size_t found = 0;
    EACH (const lab_answer_t, answer, grid->form->answers) {
        if (answer->is_extra && grid->form->is_asked)
            continue;
        wanted++;
        found += g_ptr_array_find(there, answer, NULL) ? 1 : 0;
    }
    candidate->is_unlikely[LACKS_ANSWERS] = found < wanted;
    if (foreign == 0)
        return found > 0;
    /* A tool's output, as a handout shows it, shares a few labels and has more of its own. */
    return !grid->table->is_in_code && (found == wanted || (2 * found > wanted && foreign < found));
}

static bool is_blank(const grid_t *grid)
{
    for (size_t row = 0; row < grid->rows; row++) {
        for (size_t column = 0; case_at(grid, row, grid->case_column) && column < grid->columns;
             column++) {
            const char *const text = label_at(grid, row, column)->text;
            /* A template may give the baseline's 1. */
            if (!prose_is_placeholder(text) && strcmp(text, "1") != 0 &&
                answer_at(grid, grid->header, column, NULL))
                return false;
        }
    }
    return true;
}

/* It has no form if the table is none of them. */
static candidate_t recognise(arena_t *scratch, const lab_t *lab, const markdown_table_t *table)
{
    grid_t upright = {.table = table, .rows = table->rows->len};
    EACH (const markdown_row_t, row, table->rows)
        upright.columns = MAX(upright.columns, row->cells->len);
    if (MIN(upright.rows, upright.columns) < 2 ||
        MAX(upright.rows, upright.columns) > ANSWER_TABLE_SIDE_LIMIT)
        return (candidate_t){0};
    g_autoptr(arena_t) arena = arena_new(); /* pasted output is let go of at once */
    const size_t count = upright.rows * upright.columns;
    upright.labels = ARENA_NEW(arena, const label_t *, count);
    for (size_t i = 0; i < count; i++)
        upright.labels[i] = label_of(
            arena, lab, markdown_table_cell(table, i / upright.columns, i % upright.columns));
    candidate_t candidate = {best_fit(lab, upright), .unknown_labels = arena_pointers(arena)};
    if (!candidate.grid.form || !compare_labels(&candidate))
        return (candidate_t){0};
    arena_keep(scratch, g_steal_pointer(&arena), (GDestroyNotify)arena_free);
    candidate.is_unlikely[IS_IN_CODE] = table->is_in_code;
    candidate.is_unlikely[IS_BLANK] = is_blank(&candidate.grid);
    candidate.is_unlikely[IS_PLAIN_TEXT] = table->separator != '|';
    return candidate;
}

/* 2. Choose. */

G_GNUC_PRINTF(3, 4)
static void notice(const sheet_t *sheet, const candidate_t *candidate, const char *format, ...)
{
    if (sheet->notices->len >= NOTICE_LIMIT)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *const text = arena_vformat(sheet->arena, format, arguments);
    va_end(arguments);
    g_ptr_array_add(sheet->notices,
                    arena_format(sheet->arena, "the %s table at line %zu %s",
                                 candidate->grid.form->question->name,
                                 markdown_table_row(candidate->grid.table, 0)->line, text));
}

static bool announces(const char *title, const lab_case_t *copy)
{
    if (copy->titles)
        return g_regex_match(copy->titles, title, 0, NULL);
    g_autofree char *key = naming_key(title);
    g_autofree char *label = naming_key(copy->label);
    return g_str_equal(key, label);
}

/* NULL unless the title names just one. */
static const lab_case_t *copy_named(const lab_form_t *form, const char *title)
{
    const lab_case_t *named = NULL;
    EACH (const lab_case_t, copy, form->copies) {
        if (!announces(title, copy))
            continue;
        if (named)
            return NULL;
        named = copy;
    }
    return named;
}

/* With more tables than places, the least likely go: examples, notes, templates, pasted output. */
static void drop_unlikely(const sheet_t *sheet, GPtrArray *candidates, size_t places)
{
    for (size_t reason = 0; reason < REASON_COUNT; reason++) {
        for (guint i = candidates->len; i-- > 0 && candidates->len > places;) {
            const candidate_t *const candidate = candidates->pdata[i];
            if (!candidate->is_unlikely[reason])
                continue;
            g_ptr_array_remove_index(candidates, i);
            if (!candidate->is_unlikely[IS_BLANK])
                notice(sheet, candidate, "was passed over, as the sheet has a likelier one");
        }
    }
}

static bool titles_differ(const GPtrArray *chosen)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    EACH (const candidate_t, candidate, chosen) {
        if (!candidate->copy || !g_hash_table_add(named, (void *)candidate->copy))
            return false;
    }
    return true;
}

/* Copies come in the sheet's order, unless the title of each says otherwise. */
static void settle_copies(const sheet_t *sheet, const lab_form_t *form, const GPtrArray *chosen)
{
    const GPtrArray *const copies = form->copies;
    if (chosen->len > copies->len) {
        notice(sheet, chosen->pdata[chosen->len - 1], "is more than the %u that are asked for",
               copies->len);
        return;
    }
    const bool follows_titles = titles_differ(chosen);
    EACH (candidate_t, candidate, chosen) {
        if (!follows_titles)
            candidate->copy = copies->pdata[candidate_index];
        if (chosen->len < copies->len)
            notice(sheet, candidate, "%swas read as the %s one of %u",
                   chosen->len == 1 ? "stands alone, and " : "", candidate->copy->label,
                   copies->len);
        else if (candidate_index == 0 && candidate->copy != copies->pdata[0])
            notice(sheet, candidate, "was read as the %s one, as its title says",
                   candidate->copy->label);
    }
}

/* 3. Place. */

/* Up to the last cell with something in it. */
static size_t filled_width(const markdown_table_t *table, size_t row)
{
    size_t width = markdown_table_row(table, row)->cells->len;
    while (width > 0 && !*markdown_table_cell(table, row, width - 1))
        width--;
    return width;
}

/* With no line if the row, as it was typed, ends before that cell. */
static typed_t typed_at(const grid_t *grid, size_t row, size_t column, unit_t unit)
{
    const size_t own = grid->is_turned ? column : row;
    const markdown_row_t *const line = markdown_table_row(grid->table, own);
    if ((grid->is_turned ? row : column) >= line->cells->len)
        return (typed_t){0};
    const size_t width =
        filled_width(grid->table, grid->is_turned ? grid->case_column : grid->header);
    const bool is_ragged = filled_width(grid->table, own) > width || line->cells->len < width;
    return (typed_t){.text = label_at(grid, row, column)->text,
                     .problem =
                         is_ragged ? "its row has more or fewer cells than the header" : NULL,
                     .line = line->line,
                     .heading_unit = unit};
}

static void put(const sheet_t *sheet, const lab_cell_t *cell, typed_t found)
{
    if (!cell || !found.line)
        return;
    typed_t *const typed = &sheet->typed[cell->index];
    /* "none" is an answer where the lab offers it. */
    const bool is_choice = cell->answer->kind == ANSWER_CHOICE &&
                           naming_find(found.text, cell->answer->spellings).name;
    if (prose_is_placeholder(found.text) && !is_choice) {
        typed->line = typed->line ? typed->line : found.line;
    } else if (!typed->text) {
        *typed = found;
        typed->text = arena_text(sheet->arena, found.text);
    } else if (!typed->problem && (strcmp(typed->text, found.text) != 0 ||
                                   typed->heading_unit.scale != found.heading_unit.scale)) {
        typed->problem = arena_format(sheet->arena, "line %zu gives another answer", found.line);
    }
}

static void place_copy(const sheet_t *sheet, const grid_t *grid, const lab_case_t *copy)
{
    for (size_t column = 0; column < grid->columns; column++) {
        unit_t unit;
        const lab_answer_t *const answer = answer_at(grid, grid->header, column, &unit);
        const lab_case_t *const own =
            case_of(label_at(grid, grid->header, column), grid->form->columns);
        for (size_t row = 0; answer && row < grid->rows; row++) {
            const lab_case_t *const one = case_at(grid, row, grid->case_column);
            if (one)
                put(sheet, lab_cell_at(answer, own ? own : copy, one),
                    typed_at(grid, row, column, unit));
        }
    }
}

static void place_table(const sheet_t *sheet, const candidate_t *candidate)
{
    const lab_form_t *const form = candidate->grid.form;
    sheet->has_form[form->index] = true;
    place_copy(sheet, &candidate->grid, candidate->copy);
    /* A table too many, with no title, could be any of the copies. */
    for (guint i = 0; !candidate->copy && i < form->copies->len; i++)
        place_copy(sheet, &candidate->grid, form->copies->pdata[i]);
    if (candidate->is_unlikely[IS_IN_CODE])
        notice(sheet, candidate, "was read from a code block");
    EACH (const char, label, candidate->unknown_labels)
        notice(sheet, candidate, "has a row or column \"%s\" that was not checked", label);
}

static void place_form(const sheet_t *sheet, const lab_form_t *form, const GPtrArray *tables,
                       candidate_t *recognised)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    const lab_case_t *copy = NULL;
    EACH (const markdown_table_t, table, tables) {
        EACH (const char, title, table->titles) {
            const lab_case_t *const named = copy_named(form, title);
            copy = named ? named : copy;
        }
        candidate_t *const candidate = &recognised[table_index];
        if (candidate->grid.form == form) {
            candidate->copy = copy;
            g_ptr_array_add(candidates, candidate);
        }
    }
    drop_unlikely(sheet, candidates, MAX(form->copies->len, 1));
    if (form->copies->len > 0)
        settle_copies(sheet, form, candidates);
    EACH (const candidate_t, candidate, candidates)
        place_table(sheet, candidate);
}

void sheet_read_tables(arena_t *scratch, const sheet_t *sheet, const GPtrArray *tables)
{
    candidate_t *const recognised = ARENA_NEW(scratch, candidate_t, tables->len + 1);
    EACH (const markdown_table_t, table, tables)
        recognised[table_index] = recognise(scratch, sheet->lab, table);
    EACH (const lab_form_t, form, sheet->lab->forms)
        place_form(sheet, form, tables, recognised);
}
