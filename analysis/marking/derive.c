#include "analysis/marking/derive.h"

#include <math.h>
#include <string.h>

#include "analysis/lab/functions.h"

enum {
    COMBINATION_LIMIT = 1024
};

static const double most_digit_share = 0.05;
static const double table_precision = 5e-6;
static const double half_step = 0.55; /* a table's 44.549 shows as 44.55, and is copied as 44.6 */
static const double finest_share = 0.11; /* a share to a tenth of a point is precise enough */

static double noise(double value)
{
    return 1e-12 * fabs(value);
}

bool derive_agrees(quantity_t typed, double expected, tolerance_t tolerance)
{
    const double digits =
        fmin(tolerance.last_digits * typed.step, most_digit_share * fabs(expected));
    const double allowed = fmax(digits, tolerance.share * fabs(expected));
    return isfinite(expected) && fabs(typed.value - expected) <= allowed + noise(expected);
}

bool derive_agrees_inverted(quantity_t typed, const values_t *expected, tolerance_t tolerance)
{
    for (size_t i = 0; i < expected->count; i++) {
        if (typed.value > 0 && derive_agrees(typed, 1 / expected->at[i], tolerance))
            return true;
    }
    return false;
}

bool derive_is_nearest(quantity_t typed, double value)
{
    return fabs(typed.value - value) <= half_step * typed.step + noise(value);
}

static bool is_rounded_from(double typed, double step, double value)
{
    /* The zeros of 127,000,000 are not digits that were read. */
    const double first_step = step;
    while (first_step > 0 && typed != 0 && step < fabs(typed) / 50 &&
           fabs(remainder(typed, 10 * step)) < first_step / 2)
        step *= 10;
    const double cut = fabs(value) - fabs(typed);
    return typed * value >= 0 && cut >= -half_step * step - noise(value) &&
           cut < step - noise(value) && fabs(cut) <= most_digit_share * fabs(value);
}

bool derive_is_rounded_from(quantity_t typed, double value, dimension_t dimension)
{
    if (typed.value == value || fabs(typed.value - value) <= noise(value))
        return isfinite(value) || typed.value == value;
    if (dimension == DIMENSION_PERCENT && typed.step < finest_share &&
        derive_is_nearest(typed, value))
        return true;
    /* The student's tables have six digits, and somebody may copy them all. */
    if (fabs(typed.value - value) <= table_precision * fabs(value) && value != floor(value))
        return true;
    return is_rounded_from(typed.value, typed.step, value) ||
           is_rounded_from(typed.value, typed.step, value / typed.binary);
}

static void add_value(values_t *values, double value)
{
    for (size_t i = 0; i < values->count; i++) {
        if (values->at[i] == value)
            return;
    }
    if (!isnan(value) && values->count < VALUE_LIMIT)
        values->at[values->count++] = value;
}

/* A ratio that may be given upside down may not be used so. */
static bool is_upside_down(const ledger_t *ledger, const lab_cell_t *cell, const values_t *expected)
{
    const quantity_t typed = ledger_entry(ledger, cell)->quantity;
    for (size_t i = 0; i < expected->count; i++) {
        if (derive_agrees(typed, expected->at[i], ledger->tolerance))
            return false;
    }
    return derive_agrees_inverted(typed, expected, ledger->tolerance);
}

static values_t operand_values(const ledger_t *ledger, const lab_operand_t *operand, int k_way)
{
    values_t values = {0};
    if (!operand->cell) {
        add_value(&values, ledger_constant(ledger, operand));
        return values;
    }
    const fact_t *const fact = ledger_fact(ledger, operand->cell);
    const values_t *const recomputed = &fact->expected[k_way];
    if (fact->impossible || fact->cause)
        return values;
    double typed = fact->value;
    if (k_way == K_BINARY && operand->cell->answer->dimension == DIMENSION_BYTES)
        typed *= ledger_entry(ledger, operand->cell)->quantity.binary;
    if (operand->cell->answer->may_be_reciprocal &&
        is_upside_down(ledger, operand->cell, recomputed))
        typed = 1 / typed;
    if (isfinite(typed))
        add_value(&values, typed);
    for (size_t i = 0; !operand->is_typed && i < recomputed->count; i++)
        add_value(&values, recomputed->at[i]);
    /* Somebody who miscopied a reading may still have worked from the true one. */
    if (!operand->is_typed && isfinite(typed) && fact->agreement != EVIDENCE_NONE)
        add_value(&values, fact->truth);
    return values;
}

/* The next combination, as an odometer counts; false after the last. */
static bool step(size_t *picks, const values_t *choices, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (++picks[i] < choices[i].count)
            return true;
        picks[i] = 0;
    }
    return false;
}

static void apply(const ledger_t *ledger, const lab_rule_t *rule, int k_way, values_t *results)
{
    const size_t count = rule->operands->len;
    g_autofree values_t *choices = g_new(values_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        choices[i] = operand_values(ledger, rule->operands->pdata[i], k_way);
        if (choices[i].count == 0)
            return;
    }
    size_t picks[LAB_OPERAND_LIMIT] = {0};
    size_t tried = 0;
    do {
        double x[LAB_OPERAND_LIMIT] = {0};
        for (size_t i = 0; i < count; i++)
            x[i] = choices[i].at[picks[i]];
        add_value(results, rule_evaluate(rule, x));
    } while (++tried < COMBINATION_LIMIT && results->count < VALUE_LIMIT &&
             step(picks, choices, count));
}

values_t derive_rule(const ledger_t *ledger, const lab_rule_t *rule, int k_way)
{
    values_t values = {0};
    apply(ledger, rule, k_way, &values);
    return values;
}

void derive_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    fact_t *const fact = ledger_fact(ledger, cell);
    for (int k_way = 0; k_way < K_WAYS && ledger_is_derived(ledger, cell); k_way++) {
        LAB_EACH (const lab_rule_t, rule, cell->formulas)
            apply(ledger, rule, k_way, &fact->expected[k_way]);
    }
}

double derive_condition(const ledger_t *ledger, const lab_rule_t *rule, const double *values)
{
    double x[LAB_OPERAND_LIMIT] = {0};
    LAB_EACH (const lab_operand_t, operand, rule->operands)
        x[operand->index] =
            operand->cell ? values[operand->cell->index] : ledger_constant(ledger, operand);
    return rule_evaluate(rule, x);
}

/* With its row, unless every cell in the formula is of the row that is being worked out. */
static const char *operand_name(const ledger_t *ledger, const lab_operand_t *operand,
                                bool needs_row)
{
    const lab_cell_t *const cell = operand->cell;
    if (!cell)
        return operand->given ? operand->given->name : operand->setting;
    if (!needs_row || !cell->row_label)
        return cell->answer->label;
    return ledger_format(ledger, "%s [%s]", cell->answer->label, cell->row_label);
}

const char *derive_working(const ledger_t *ledger, const lab_cell_t *cell)
{
    const lab_rule_t *const rule = cell->formulas->pdata[0];
    if (rule->expression->kind != EXPRESSION_CALL && rule->operands->len == 0)
        return "";
    bool needs_rows = false;
    LAB_EACH (const lab_operand_t, operand, rule->operands)
        needs_rows |= operand->cell && operand->cell->row != cell->row;
    const char *names[LAB_OPERAND_LIMIT] = {0};
    const char *numbers[LAB_OPERAND_LIMIT] = {0};
    LAB_EACH (const lab_operand_t, operand, rule->operands) {
        const values_t values = operand_values(ledger, operand, K_DECIMAL);
        names[operand->index] = operand_name(ledger, operand, needs_rows);
        if (values.count == 0)
            numbers[operand->index] = "?";
        else if (operand->cell)
            numbers[operand->index] = ledger_value_text(ledger, operand->cell, values.at[0]);
        else
            numbers[operand->index] = ledger_format(ledger, "%s", number_exact(values.at[0]).text);
    }
    g_autofree char *in_words = rule_text(rule, names);
    g_autofree char *in_numbers = rule_text(rule, numbers);
    if (rule->operands->len == 0)
        return ledger_format(ledger, "%s", in_numbers);
    return ledger_format(ledger, "%s = %s", in_words, in_numbers);
}
