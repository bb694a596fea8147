#include "analysis/marking/recognise.h"

#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/quantity.h"
#include "analysis/formats/sheet/words.h"

enum {
    READING_COUNT = 3,
    LABEL_BYTES_LIMIT = 120,
};

/* A cell as a label: whole, without its brackets, and without its last word. */
typedef struct {
    const char *keys[READING_COUNT]; /* NULL unless the lab has such a label */
    char *left_out[READING_COUNT];   /* what may be a unit */
} reading_t;

/* A table seen so that answers run along one line and rows down one rank. */
typedef struct {
    const markdown_table_t *table;
    const reading_t *readings; /* (rows, columns) */
    size_t rows;
    size_t columns;
    bool is_sideways;
    const lab_form_t *form;
    size_t answer_line;
    size_t row_rank;
} view_t;

static const char *known_key(const lab_t *lab, const char *label)
{
    g_autofree char *key = naming_key(label);
    return *key ? g_hash_table_lookup(lab->label_keys, key) : NULL;
}

static reading_t reading_of(const lab_t *lab, const char *text)
{
    static pattern_t bracketed = {.source = "^(.+?)[(\\[](.*)[)\\]]"};
    static pattern_t last_word = {.source = "^(.+?)(?:,? in |[ ,/]+)([^ ,/]+)$"};
    reading_t reading = {0};
    if (!*text || strlen(text) > LABEL_BYTES_LIMIT)
        return reading;
    g_autofree char *plain = quantity_plain(text);
    reading.keys[0] = known_key(lab, plain);
    pattern_t *const patterns[READING_COUNT] = {NULL, &bracketed, &last_word};
    const char *const signs[READING_COUNT] = {NULL, "([", g_ascii_isdigit(*text) ? "" : " ,/"};
    for (size_t i = 1; i < READING_COUNT; i++) {
        g_auto(GStrv) parts = strpbrk(plain, signs[i]) ? pattern_groups(patterns[i], plain) : NULL;
        reading.keys[i] = parts ? known_key(lab, parts[1]) : NULL;
        reading.left_out[i] = parts ? g_strdup(parts[2]) : NULL;
    }
    /* A label of the lab's may have its unit in it. */
    const char *const inner = reading.left_out[1] ? reading.left_out[1] : "";
    reading.left_out[0] = g_strdup(strchr(plain, '%') ? "%" : inner);
    return reading;
}

static void reading_clear(void *pointer)
{
    for (size_t i = 0; i < READING_COUNT; i++)
        g_free(((reading_t *)pointer)->left_out[i]);
}

static size_t line_count(const view_t *view)
{
    return view->is_sideways ? view->columns : view->rows;
}

static size_t rank_count(const view_t *view)
{
    return view->is_sideways ? view->rows : view->columns;
}

static const reading_t *reading_at(const view_t *view, size_t line, size_t rank)
{
    return &view->readings[view->is_sideways ? rank * view->columns + line
                                             : line * view->columns + rank];
}

static const char *text_at(const view_t *view, size_t line, size_t rank)
{
    return view->is_sideways ? markdown_table_cell(view->table, rank, line)
                             : markdown_table_cell(view->table, line, rank);
}

static bool has_cell(const view_t *view, size_t line, size_t rank)
{
    return view->is_sideways ? line < markdown_table_row(view->table, rank)->cells->len
                             : rank < markdown_table_row(view->table, line)->cells->len;
}

static const void *look_up(GHashTable *keys, const char *key)
{
    return key ? g_hash_table_lookup(keys, key) : NULL;
}

/* `unit` may be NULL. */
static const lab_answer_t *answer_at(const view_t *view, size_t line, size_t rank, unit_t *unit)
{
    const reading_t *const reading = reading_at(view, line, rank);
    for (size_t i = 0; i < READING_COUNT; i++) {
        const lab_answer_t *const answer = look_up(view->form->answer_keys, reading->keys[i]);
        const bool is_last_word = i == READING_COUNT - 1;
        if (!answer)
            continue;
        if (!unit && !is_last_word)
            return answer;
        const unit_t found = quantity_heading_unit(reading->left_out[i], answer->dimension);
        if (unit)
            *unit = found;
        if (!is_last_word || found.scale > 0)
            return answer;
    }
    return NULL;
}

static const void *label_at(const view_t *view, GHashTable *keys, size_t line, size_t rank)
{
    const reading_t *const reading = reading_at(view, line, rank);
    const void *const whole = look_up(keys, reading->keys[0]);
    return whole ? whole : look_up(keys, reading->keys[1]);
}

static const lab_case_t *row_at(const view_t *view, size_t line, size_t rank)
{
    /* A header is never a row of answers. */
    if (!view->is_sideways && line <= view->answer_line)
        return NULL;
    return label_at(view, view->form->row_keys, line, rank);
}

/* Finds the line with most answers and the rank with most rows. 0 unless there are both. */
static size_t locate_labels(view_t *view)
{
    size_t answers_on[ANSWER_TABLE_SIDE_LIMIT] = {0};
    for (size_t line = 0; line < line_count(view); line++) {
        for (size_t rank = view->is_sideways; rank < rank_count(view); rank++)
            answers_on[line] += answer_at(view, line, rank, NULL) != NULL;
        if (answers_on[line] > answers_on[view->answer_line])
            view->answer_line = line;
    }
    size_t rows_on[ANSWER_TABLE_SIDE_LIMIT] = {0};
    for (size_t rank = 0; answers_on[view->answer_line] && rank < rank_count(view); rank++) {
        if (answer_at(view, view->answer_line, rank, NULL))
            continue;
        for (size_t line = 0; line < line_count(view); line++)
            rows_on[rank] += row_at(view, line, rank) != NULL;
        if (rows_on[rank] > rows_on[view->row_rank])
            view->row_rank = rank;
    }
    return answers_on[view->answer_line] * rows_on[view->row_rank];
}

/* Up to the last cell with something in it. */
static size_t filled_width(const markdown_table_t *table, size_t row)
{
    size_t width = markdown_table_row(table, row)->cells->len;
    while (width > 0 && !*markdown_table_cell(table, row, width - 1))
        width--;
    return width;
}

static typed_cell_t cell_at(const view_t *view, size_t line, size_t rank)
{
    const size_t row = view->is_sideways ? rank : line;
    const size_t width =
        filled_width(view->table, view->is_sideways ? view->row_rank : view->answer_line);
    return (typed_cell_t){
        .text = text_at(view, line, rank),
        .line = markdown_table_row(view->table, row)->line,
        .is_ragged = filled_width(view->table, row) > width ||
                     markdown_table_row(view->table, row)->cells->len < width,
    };
}

static void add_stranger(recognised_t *recognised, const char *text)
{
    if (text[strspn(text, "-—–: ")])
        g_ptr_array_add(recognised->strangers, (void *)text);
}

static void add_cells(recognised_t *recognised, const view_t *view, size_t rank,
                      const lab_answer_t *answer, unit_t unit)
{
    for (size_t line = 0; line < line_count(view); line++) {
        const lab_case_t *const row = row_at(view, line, view->row_rank);
        if (!row || !has_cell(view, line, rank))
            continue;
        typed_cell_t cell = cell_at(view, line, rank);
        cell.answer = answer;
        cell.row = row;
        cell.heading_unit = unit;
        g_array_append_val(recognised->cells, cell);
    }
}

/* False if too little of the form is there to be sure that the table is meant as it. */
static bool gather(recognised_t *recognised, const view_t *view)
{
    g_autoptr(GPtrArray) there = g_ptr_array_new();
    for (size_t rank = 0; rank < rank_count(view); rank++) {
        unit_t unit;
        const lab_answer_t *const answer = answer_at(view, view->answer_line, rank, &unit);
        if (answer) {
            g_ptr_array_add(there, (void *)answer);
            add_cells(recognised, view, rank, answer, unit);
        } else if (rank != view->row_rank &&
                   !label_at(view, view->form->other_keys, view->answer_line, rank)) {
            add_stranger(recognised, text_at(view, view->answer_line, rank));
        }
    }
    const size_t others = recognised->strangers->len;
    for (size_t line = view->answer_line + 1; line < line_count(view); line++) {
        if (!row_at(view, line, view->row_rank))
            add_stranger(recognised, text_at(view, line, view->row_rank));
    }

    size_t wanted = 0;
    size_t found = 0;
    LAB_EACH (const lab_answer_t, answer, view->form->answers) {
        const bool is_wanted = answer->is_in_layout == view->form->is_in_layout;
        wanted += is_wanted;
        found += is_wanted && g_ptr_array_find(there, answer, NULL);
    }
    recognised->lacks_answers = found < wanted;
    if (others == 0)
        return found > 0;
    /* A tool's output, as a handout shows it, shares a few labels and has more of its own. */
    return !view->table->is_in_code && (found == wanted || (2 * found > wanted && others < found));
}

static size_t form_size(const lab_form_t *form)
{
    return (size_t)form->answers->len * form->rows->len;
}

static recognised_t *recognise_view(const lab_t *lab, view_t blank)
{
    view_t best = blank;
    size_t best_score = 0;
    LAB_EACH (const lab_form_t, form, lab->forms) {
        for (int turns = 0; turns < 2; turns++) {
            view_t view = blank;
            view.form = form;
            view.is_sideways = turns;
            const size_t score = locate_labels(&view);
            const bool fits_better =
                score == best_score && score > 0 && form_size(form) < form_size(best.form);
            if (score > best_score || fits_better) {
                best = view;
                best_score = score;
            }
        }
    }
    if (best_score == 0)
        return NULL;
    recognised_t *const recognised = g_new(recognised_t, 1);
    *recognised = (recognised_t){.table = best.table,
                                 .form = best.form,
                                 .cells = g_array_new(false, false, sizeof(typed_cell_t)),
                                 .strangers = g_ptr_array_new()};
    if (gather(recognised, &best))
        return recognised;
    recognised_free(recognised);
    return NULL;
}

recognised_t *recognise_table(const lab_t *lab, const markdown_table_t *table)
{
    view_t view = {.table = table, .rows = table->rows->len};
    for (size_t row = 0; row < view.rows; row++)
        view.columns = MAX(view.columns, markdown_table_row(table, row)->cells->len);
    if (MIN(view.rows, view.columns) < 2 || MAX(view.rows, view.columns) > ANSWER_TABLE_SIDE_LIMIT)
        return NULL;

    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(reading_t));
    g_array_set_clear_func(readings, reading_clear);
    for (size_t row = 0; row < view.rows; row++) {
        for (size_t column = 0; column < view.columns; column++) {
            const reading_t reading = reading_of(lab, markdown_table_cell(table, row, column));
            g_array_append_val(readings, reading);
        }
    }
    view.readings = &g_array_index(readings, reading_t, 0);
    return recognise_view(lab, view);
}

void recognised_free(recognised_t *recognised)
{
    g_array_unref(recognised->cells);
    g_ptr_array_unref(recognised->strangers);
    g_free(recognised);
}
