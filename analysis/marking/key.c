/* The answer key: a ledger that is filled in from the results, cell by cell, as a student would. */
#include "analysis/marking/ledger.h"
#include "analysis/marking/marking.h"
#include "analysis/report/writers.h"

static char *shown(const fact_t *fact)
{
    const lab_answer_t *const answer = fact->answer;
    const char *const text = fact_show(fact, fact->written);
    if (answer->kind == ANSWER_FUNCTION)
        return markdown_code(text);
    if (answer->dimension == DIMENSION_BYTES && answer->scale == 1)
        return g_strdup(GROUPED(fact->written));
    return answer->kind == ANSWER_CHOICE ? markdown_escape(text) : g_strdup(text);
}

/* Where formulas differ, as for a dataset that comes in two shapes, the report decides. */
static double nearest(const values_t *values, double reported)
{
    double best = values->at[0];
    for (size_t i = 1; i < values->count; i++)
        best = fabs(values->at[i] - reported) < fabs(best - reported) ? values->at[i] : best;
    return best;
}

static void fill_cell(fact_t *fact, typed_t *typed)
{
    const lab_cell_t *const cell = fact->cell;
    const measured_t measured = lookup_cell(fact);
    const values_t derived = derive_cell(fact, K_DECIMAL);
    const values_t chosen =
        cell->example ? derive_rule(fact->ledger, cell->example) : (values_t){0};
    double value = cell->is_baseline && cell->formulas->len == 0 ? 1 : NAN;
    if (derived.count > 0)
        value = nearest(&derived, measured.value);
    else if (!cell->is_derived)
        value = chosen.count > 0 ? chosen.at[0] : measured.value;
    /* What follows is to use this value alone. */
    *fact = (fact_t){fact->ledger,
                     cell,
                     cell->answer,
                     typed,
                     isfinite(value) ? value : NAN,
                     measured.name,
                     .measured = measured};
    fact->measured.agreement = TABLES_SILENT;
    if (isfinite(value))
        *typed = (typed_t){.text = arena_take(fact->ledger->arena, shown(fact)),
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

/* The report's own answers, where the question is one that its studies answer; and the sources. */
static const char *remarks_on(arena_t *arena, const lab_question_t *question,
                              const report_t *report, source_t source, bool is_unmeasured)
{
    GString *const remarks = arena_string(arena);
    const char *data = NULL;
    EACH (const section_t, section, report->sections) {
        if (strcmp(section->question, question->name) == 0) {
            append_section(remarks, section);
            data = data ? data : section->data;
        }
    }
    if (source)
        g_string_append_printf(remarks, "Source: %s%s%s.\n\n", source_name(source),
                               data ? "; data: " : "", data ? data : "");
    else if (is_unmeasured)
        g_string_append(remarks, "The results folder has no numbers for this question.\n\n");
    return remarks->str;
}

/* A question with readings and no numbers for any stays empty, constants and all. */
static void finish_question(answer_key_t *key, const ledger_t *ledger,
                            const lab_question_t *question)
{
    GPtrArray *const facts = arena_pointers(ledger->arena);
    source_t source = 0;
    bool has_readings = false;
    bool has_numbers = false;
    EACH (fact_t, fact, ledger->facts) {
        if (fact->answer->question != question || !fact->cell->row)
            continue;
        g_ptr_array_add(facts, fact);
        has_readings |= fact->cell->reading != NULL;
        has_numbers |= !isnan(fact->measured.value);
        source |= fact->measured.source;
    }
    const bool is_unmeasured = has_readings && !has_numbers;
    EACH (const fact_t, fact, facts) {
        if (is_unmeasured)
            key->sheet->typed[fact->cell->index] = (typed_t){0};
        key->empty_cells += !fact->typed->text && !question->is_optional &&
                            !fact->answer->is_extra && !fact->answer->is_prediction;
        if (!fact->typed->text && fact->cell->reading && fact->cell->formulas->len == 0)
            g_ptr_array_add(key->gaps, (void *)fact->cell);
    }
    g_ptr_array_add(
        key->remarks,
        (char *)remarks_on(ledger->arena, question, ledger->runs->pdata[0], source, is_unmeasured));
}

answer_key_t *answer_key_new(const givens_t *givens, const report_t *report, const config_t *config)
{
    sheet_t *const sheet = sheet_new(givens->lab);
    arena_t *const arena = sheet->arena;
    answer_key_t *const key =
        ARENA_MAKE(arena, answer_key_t, sheet, .remarks = arena_pointers(arena),
                   .gaps = arena_pointers(arena));
    GPtrArray *const runs = arena_pointers(arena);
    const ledger_t *const ledger = ledger_new(arena, sheet, givens, runs, config);
    g_ptr_array_add(runs, (void *)report);
    EACH (const lab_cell_t, cell, givens->lab->order) {
        if (cell->row)
            fill_cell(ledger_fact(ledger, cell), &sheet->typed[cell->index]);
    }
    EACH (const lab_question_t, question, givens->lab->questions)
        finish_question(key, ledger, question);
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
