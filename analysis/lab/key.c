#include "analysis/lab/key.h"

#include <math.h>
#include <string.h>

#include "analysis/marking/derive.h"
#include "analysis/marking/lookup.h"
#include "analysis/report/markdown.h"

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

static void put(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    fact_t *const fact = ledger_fact(ledger, cell);
    if (!isfinite(value))
        return;
    g_autofree char *text = shown(ledger, cell, value);
    ledger->sheet->entries[cell->index] =
        (entry_t){.text = g_string_chunk_insert(ledger->sheet->strings, text),
                  .quantity = {.value = value, .binary = 1}};
    fact->name = fact->true_name;
    fact->value = value;
}

/* Where formulas differ, as for a dataset that comes in two shapes, the report decides. */
static double nearest(const values_t *values, double reported)
{
    double best = values->at[0];
    for (size_t i = 1; i < values->count; i++)
        best = fabs(values->at[i] - reported) < fabs(best - reported) ? values->at[i] : best;
    return best;
}

static void fill_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    fact_t *const fact = ledger_fact(ledger, cell);
    lookup_cell(ledger, cell);
    derive_cell(ledger, cell);
    const values_t example =
        cell->example ? derive_rule(ledger, cell->example, K_DECIMAL) : (values_t){0};
    if (fact->expected[K_DECIMAL].count > 0)
        put(ledger, cell, nearest(&fact->expected[K_DECIMAL], fact->truth));
    else if (cell->is_baseline && cell->formulas->len == 0)
        put(ledger, cell, 1);
    else if (!ledger_is_derived(ledger, cell))
        put(ledger, cell, example.count > 0 ? example.at[0] : fact->truth);
    /* What follows is to use this value alone. */
    fact->expected[K_DECIMAL].count = fact->expected[K_BINARY].count = 0;
    fact->agreement = EVIDENCE_NONE;
}

static void append_section(GString *remarks, const section_t *section)
{
    for (guint i = 0; i < section->blocks->len; i++) {
        const block_t *const block = &g_array_index(section->blocks, block_t, i);
        const bool is_caption = block->kind == BLOCK_TEXT && i + 1 < section->blocks->len &&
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
static const char *append_sections(GString *remarks, const ledger_t *ledger,
                                   const lab_question_t *question)
{
    const char *data = NULL;
    LAB_EACH (const section_t, section, ledger->report->sections) {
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
    LAB_EACH (const lab_cell_t, cell, ledger->lab->cells) {
        if (cell->answer->question != question || !cell->row)
            continue;
        has_readings |= cell->reading != NULL;
        has_numbers |= !isnan(ledger_fact(ledger, cell)->truth);
        source |= ledger_fact(ledger, cell)->source;
    }
    const bool is_unmeasured = has_readings && !has_numbers;
    LAB_EACH (const lab_cell_t, cell, ledger->lab->cells) {
        entry_t *const entry = &key->sheet->entries[cell->index];
        if (cell->answer->question != question || !cell->row)
            continue;
        if (is_unmeasured)
            *entry = (entry_t){0};
        key->empty_cells += !entry->text && !question->is_optional;
        if (!entry->text && cell->reading && cell->formulas->len == 0)
            g_ptr_array_add(key->gaps, (void *)cell);
    }
    GString *const remarks = g_string_new(NULL);
    const char *const data = append_sections(remarks, ledger, question);
    if (source)
        g_string_append_printf(remarks, "Source: %s%s%s.\n\n", source_name(source),
                               data ? "; data: " : "", data ? data : "");
    else if (is_unmeasured)
        g_string_append(remarks, "The results folder has no numbers for this question.\n\n");
    return g_string_free(remarks, false);
}

answer_key_t *answer_key_new(const givens_t *givens, const report_t *report, const config_t *config)
{
    answer_key_t *const key = g_new(answer_key_t, 1);
    *key = (answer_key_t){.sheet = sheet_new(givens->lab),
                          .remarks = g_ptr_array_new_with_free_func(g_free),
                          .gaps = g_ptr_array_new()};
    g_autoptr(ledger_t) ledger = ledger_new(key->sheet, givens, report, config, false);
    LAB_EACH (const lab_cell_t, cell, givens->lab->order) {
        if (cell->row)
            fill_cell(ledger, cell);
    }
    LAB_EACH (const lab_question_t, question, givens->lab->questions)
        g_ptr_array_add(key->remarks, finish_question(key, ledger, question));
    return key;
}

void answer_key_free(answer_key_t *key)
{
    if (!key)
        return;
    sheet_free(key->sheet);
    g_ptr_array_unref(key->remarks);
    g_ptr_array_unref(key->gaps);
    g_free(key);
}
