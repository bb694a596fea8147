/* The answer key: a ledger that is filled in from the results, cell by cell, as a student would. */
#include <math.h>
#include <string.h>

#include "analysis/marking/ledger.h"
#include "analysis/marking/marking.h"
#include "analysis/report/writers.h"

static char *shown(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    const lab_answer_t *const answer = cell->answer;
    const char *const text = ledger_value_text(ledger, cell, value);
    if (answer->kind == ANSWER_FUNCTION)
        return markdown_code(text);
    if (answer->kind == ANSWER_CHOICE)
        return markdown_escape(text);
    if (answer->dimension == DIMENSION_BYTES && answer->scale == 1)
        return g_strdup(number_grouped(value).text);
    return g_strdup(text);
}

/* Where formulas differ, as for a dataset that comes in two shapes, the report decides. */
static double nearest(const values_t *values, double reported)
{
    double best = values->at[0];
    for (size_t i = 1; i < values->count; i++)
        best = fabs(values->at[i] - reported) < fabs(best - reported) ? values->at[i] : best;
    return best;
}

static void fill_cell(ledger_t *ledger, const lab_cell_t *cell)
{
    const measured_t measured = lookup_cell(ledger, cell);
    const values_t derived = derive_cell(ledger, cell, K_DECIMAL);
    const values_t chosen = cell->example ? derive_rule(ledger, cell->example) : (values_t){0};
    double value = cell->is_baseline && cell->formulas->len == 0 ? 1 : NAN;
    if (derived.count > 0)
        value = nearest(&derived, measured.value);
    else if (!cell->is_derived)
        value = chosen.count > 0 ? chosen.at[0] : measured.value;
    /* What follows is to use this value alone. */
    fact_t *const fact = &ledger->facts[cell->index];
    *fact = (fact_t){.written = {isfinite(value) ? value : NAN, .name = measured.name},
                     .measured = measured};
    fact->measured.agreement = TABLES_SILENT;
    if (isfinite(value))
        ledger->sheet->typed[cell->index] =
            (typed_t){.text = arena_take(ledger->arena, shown(ledger, cell, value)),
                      .quantity = {.value = value, .binary = 1}};
}

static void append_section(GString *remarks, const section_t *section)
{
    EACH (const block_t, block, section->blocks) {
        const bool is_caption = block->kind == BLOCK_TEXT &&
                                block_index + 1 < section->blocks->len &&
                                block[1].kind == BLOCK_LISTING;
        if (block->kind == BLOCK_ANSWER || block->kind == BLOCK_WARNING || is_caption)
            g_string_append_printf(remarks, "%s\n\n", block->text);
        else if (block->kind == BLOCK_LISTING)
            markdown_append_listing(remarks, block->text);
        else if (block->kind == BLOCK_PLOT)
            g_string_append_printf(remarks, "Graph: `plots/%s.png`\n\n", block->plot.name);
    }
}

/* The report's own answers, where the question is one that its studies answer. */
static const char *append_sections(GString *remarks, const report_t *report,
                                   const lab_question_t *question)
{
    const char *data = NULL;
    EACH (const section_t, section, report->sections) {
        if (strcmp(section->question, question->name) == 0) {
            append_section(remarks, section);
            data = data ? data : section->data;
        }
    }
    return data;
}

/* A question with readings and no numbers for any stays empty, constants and all. */
static char *finish_question(answer_key_t *key, const ledger_t *ledger,
                             const lab_question_t *question)
{
    source_t source = 0;
    bool has_readings = false;
    bool has_numbers = false;
    EACH (const lab_cell_t, cell, ledger->lab->cells) {
        if (cell->answer->question != question || !cell->row)
            continue;
        has_readings |= cell->reading != NULL;
        has_numbers |= !isnan(ledger_fact(ledger, cell)->measured.value);
        source |= ledger_fact(ledger, cell)->measured.source;
    }
    const bool is_unmeasured = has_readings && !has_numbers;
    EACH (const lab_cell_t, cell, ledger->lab->cells) {
        typed_t *const typed = &key->sheet->typed[cell->index];
        if (cell->answer->question != question || !cell->row)
            continue;
        if (is_unmeasured)
            *typed = (typed_t){0};
        key->empty_cells += !typed->text && !question->is_optional && !cell->answer->is_extra &&
                            !cell->answer->is_prediction;
        if (!typed->text && cell->reading && cell->formulas->len == 0)
            g_ptr_array_add(key->gaps, (void *)cell);
    }
    GString *const remarks = g_string_new(NULL);
    const char *const data = append_sections(remarks, ledger->runs->pdata[0], question);
    if (source)
        g_string_append_printf(remarks, "Source: %s%s%s.\n\n", source_name(source),
                               data ? "; data: " : "", data ? data : "");
    else if (is_unmeasured)
        g_string_append(remarks, "The results folder has no numbers for this question.\n\n");
    return g_string_free(remarks, false);
}

answer_key_t *answer_key_new(const givens_t *givens, const report_t *report, const config_t *config)
{
    sheet_t *const sheet = sheet_new(givens->lab);
    arena_t *const arena = sheet->arena;
    answer_key_t *const key = ARENA_NEW(arena, answer_key_t, 1);
    *key = (answer_key_t){sheet, .remarks = arena_pointers(arena), .gaps = arena_pointers(arena)};
    GPtrArray *const runs = arena_pointers(arena);
    ledger_t *const ledger = ledger_new(arena, sheet, givens, runs, config);
    g_ptr_array_add(runs, (void *)report);
    EACH (const lab_cell_t, cell, givens->lab->order) {
        if (cell->row)
            fill_cell(ledger, cell);
    }
    EACH (const lab_question_t, question, givens->lab->questions)
        g_ptr_array_add(key->remarks, arena_take(arena, finish_question(key, ledger, question)));
    return key;
}

void answer_key_free(answer_key_t *key)
{
    if (key)
        sheet_free(key->sheet);
}

void answer_key_tell_gaps(const givens_t *givens, const report_t *report, const config_t *config,
                          bool is_partial)
{
    g_autoptr(answer_key_t) key = answer_key_new(givens, report, config);
    const lab_cell_t *first = NULL;
    size_t count = 0;
    EACH (const lab_cell_t, cell, key->gaps) {
        if (is_partial && !report_find_table(report, cell->reading->table->name))
            continue;
        first = first ? first : cell;
        count++;
    }
    if (first)
        g_message(
            "the tables have no value for %zu of the lab's readings; the first is %s, from %s.%s",
            count, first->name, first->reading->table->name, first->reading->column->name);
}
