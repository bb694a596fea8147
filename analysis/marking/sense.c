#include "analysis/marking/sense.h"

#include <math.h>

#include "analysis/marking/derive.h"
#include "analysis/marking/lookup.h"

/* The cells that one sentence is about, so that the grader reads it once. */
typedef struct {
    const char *message;
    const lab_cell_t *first;
    size_t count;
} doubt_t;

static void add_doubt(GArray *doubts, const lab_cell_t *cell, const char *message)
{
    for (guint i = 0; i < doubts->len; i++) {
        doubt_t *const doubt = &g_array_index(doubts, doubt_t, i);
        if (g_str_equal(doubt->message, message)) {
            doubt->count++;
            return;
        }
    }
    g_array_append_val(doubts, ((doubt_t){message, cell, 1}));
}

/* What was really measured can be, whatever the lab expected. */
static void rule_out(const ledger_t *ledger, const lab_cell_t *cell, const char *reason,
                     GArray *doubts)
{
    fact_t *const fact = ledger_fact(ledger, cell);
    if (fact->agreement == EVIDENCE_AGREES)
        add_doubt(doubts, cell, ledger_format(ledger, "the results have it so, but %s", reason));
    else if (!fact->impossible)
        fact->impossible = reason;
}

static const char *range_fault(const ledger_t *ledger, const lab_cell_t *cell)
{
    const double value = ledger_fact(ledger, cell)->value;
    if (ledger_fact(ledger, cell)->is_unknown)
        return "the program has no such function";
    if (cell->answer->kind != ANSWER_NUMBER || isnan(value) || ledger_is_derived(ledger, cell) ||
        (value <= cell->high && (cell->excludes_low ? value > cell->low : value >= cell->low)))
        return NULL;
    const char *const low = ledger_value_text(ledger, cell, cell->low);
    const char *const advice = cell->low > 0 ? ": check the unit" : "";
    if (cell->high >= G_MAXDOUBLE)
        return ledger_format(ledger, "it must be finite and %s %s%s",
                             cell->excludes_low ? "above" : "at least", low, advice);
    return ledger_format(ledger, "it must be %s %s, and not over %s%s",
                         cell->excludes_low ? "above" : "at least", low,
                         ledger_value_text(ledger, cell, cell->high), advice);
}

/* What is already known to be false must not put another cell in the wrong. */
static double *credible_values(const ledger_t *ledger)
{
    double *const values = g_new(double, ledger->lab->cells->len + 1);
    for (guint i = 0; i < ledger->lab->cells->len; i++) {
        const fact_t *const fact = &ledger->facts[i];
        const bool is_false =
            fact->impossible || fact->cause || fact->agreement == EVIDENCE_DIFFERS;
        values[i] = is_false ? NAN : fact->value;
    }
    return values;
}

static const char *broken_rule(const ledger_t *ledger, const lab_cell_t *cell,
                               const GPtrArray *rules, double *values)
{
    const double credible = values[cell->index];
    const char *message = NULL;
    values[cell->index] = ledger_fact(ledger, cell)->value;
    LAB_EACH (const lab_rule_t, rule, rules) {
        if (!message && !isnan(values[cell->index]) && derive_condition(ledger, rule, values) == 0)
            message = rule->message;
    }
    values[cell->index] = credible;
    return message;
}

static const lab_cell_t *fault_under(const ledger_t *ledger, const lab_cell_t *cell)
{
    if (!cell)
        return NULL;
    return ledger_fact(ledger, cell)->impossible ? cell : ledger_fact(ledger, cell)->cause;
}

static const lab_cell_t *find_cause(const ledger_t *ledger, const lab_cell_t *cell)
{
    const lab_cell_t *cause = fault_under(ledger, cell->about);
    if (ledger_fact(ledger, cell)->agreement == EVIDENCE_AGREES)
        return NULL;
    if (ledger_is_derived(ledger, cell) && cell->formulas->len > 0) {
        const lab_rule_t *const usual = cell->formulas->pdata[0];
        LAB_EACH (const lab_operand_t, operand, usual->operands)
            cause = cause ? cause : fault_under(ledger, operand->cell);
    } else if (cell->reading) {
        LAB_EACH (const lab_filter_t, filter, cell->reading->filters)
            cause = cause ? cause : fault_under(ledger, filter->cell);
    }
    return cause;
}

static void look_up(const ledger_t *ledger, const lab_cell_t *cell, GArray *doubts)
{
    const bool is_trusted = ledger->is_other_layout && cell->answer->is_trusted_in_layout;
    if (ledger_is_derived(ledger, cell) || is_trusted)
        return;
    lookup_cell(ledger, cell);
    /* The sheet may come from other runs than the files that were imported. */
    fact_t *const fact = ledger_fact(ledger, cell);
    if (fact->agreement != EVIDENCE_DIFFERS || !(fact->source & SOURCE_IMPORTED) ||
        ledger->lab->needs_results)
        return;
    fact->agreement = EVIDENCE_NONE;
    if (!isnan(fact->value))
        add_doubt(doubts, cell, "the imported results have another value");
}

void sense_check(const ledger_t *ledger, grade_t *grade)
{
    g_autoptr(GArray) doubts = g_array_new(false, false, sizeof(doubt_t));
    LAB_EACH (const lab_cell_t, cell, ledger->lab->order) {
        look_up(ledger, cell, doubts);
        const char *const fault = range_fault(ledger, cell);
        if (fault)
            rule_out(ledger, cell, fault, doubts);
    }
    g_autofree double *in_range = credible_values(ledger);
    LAB_EACH (const lab_cell_t, cell, ledger->lab->cells) {
        const char *const broken = broken_rule(ledger, cell, cell->musts, in_range);
        fact_t *const fact = ledger_fact(ledger, cell);
        /* The lab's own words say more than its range does. */
        if (broken && fact->impossible && !fact->is_unknown)
            fact->impossible = broken;
        else if (broken)
            rule_out(ledger, cell, broken, doubts);
    }
    LAB_EACH (const lab_cell_t, cell, ledger->lab->order) {
        ledger_fact(ledger, cell)->cause = find_cause(ledger, cell);
        derive_cell(ledger, cell);
    }
    g_autofree double *possible = credible_values(ledger);
    LAB_EACH (const lab_cell_t, cell, ledger->lab->cells) {
        const char *const broken = broken_rule(ledger, cell, cell->shoulds, possible);
        if (broken && !isnan(possible[cell->index]))
            add_doubt(doubts, cell, broken);
    }
    for (guint i = 0; i < doubts->len; i++) {
        const doubt_t *const doubt = &g_array_index(doubts, doubt_t, i);
        const char *const more =
            doubt->count > 1 ? ledger_format(ledger, ", and %zu more like it,", doubt->count - 1)
                             : "";
        grade_notice(grade, "%s%s lost no points for this: %s", doubt->first->name, more,
                     doubt->message);
    }
}
