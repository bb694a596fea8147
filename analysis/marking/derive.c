/* Formulas, worked from the sheet's own numbers, and how near a typed number must come. */
#include <math.h>
#include <string.h>

#include "analysis/lab/lab.h"
#include "analysis/marking/ledger.h"

enum { COMBINATION_LIMIT = 1024 };

/* However few digits were typed, they excuse no more than this share of the value. */
static const double most_digit_share = 0.05;

/* The students' tables have six digits, so the sixth is off by up to this share. */
static const double table_precision = 5e-6;

/* Rounding moves a value by half a step; twice, as from 44.549 over 44.55 to 44.6, by this much. */
static const double rounding_steps = 0.55;

/* A percentage that is typed to a tenth, or finer, is precise enough however small it is. */
static const double tenth_of_a_percent = 0.11;

/* Zeros at the end may stand for digits that were rounded away, until a step is this share. */
static const double coarsest_zero_share = 0.02;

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
    return fabs(typed.value - value) <= rounding_steps * typed.step + noise(value);
}

int derive_unit_slip(quantity_t typed, double value, tolerance_t tolerance)
{
    const tolerance_t strict = {.share = tolerance.share};
    for (int power = -3; power <= 3 && typed.value > 0; power++) {
        if (power != 0 && derive_agrees(typed, value * pow(1000, power), strict))
            return power;
    }
    return 0;
}

/* The zeros of 127,000,000 are not digits that were read: its step is a million. */
static double step_without_zeros(double typed, double last_step)
{
    double step = last_step;
    while (last_step > 0 && step < coarsest_zero_share * fabs(typed) &&
           fabs(remainder(typed, 10 * step)) < last_step / 2)
        step *= 10;
    return step;
}

static bool is_rounded_from(double typed, double last_step, double value)
{
    const double step = step_without_zeros(typed, last_step);
    const double cut_off = fabs(value) - fabs(typed);
    const bool is_rounded_or_cut =
        cut_off >= -rounding_steps * step - noise(value) && cut_off < step - noise(value);
    return typed * value >= 0 && is_rounded_or_cut &&
           fabs(cut_off) <= most_digit_share * fabs(value);
}

bool derive_is_rounded_from(quantity_t typed, double value, dimension_t dimension)
{
    if (typed.value == value || fabs(typed.value - value) <= noise(value))
        return isfinite(value) || typed.value == value;
    if (dimension == DIMENSION_PERCENT && typed.step < tenth_of_a_percent &&
        derive_is_nearest(typed, value))
        return true;
    if (fabs(typed.value - value) <= table_precision * fabs(value) && value != floor(value))
        return true;
    return is_rounded_from(typed.value, typed.step, value) ||
           is_rounded_from(typed.value, typed.step, value / typed.binary);
}

void values_add(values_t *values, double value)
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
    const quantity_t typed = ledger_typed(ledger, cell)->quantity;
    for (size_t i = 0; i < expected->count; i++) {
        if (derive_agrees(typed, expected->at[i], ledger->tolerance))
            return false;
    }
    return derive_agrees_inverted(typed, expected, ledger->tolerance);
}

/* The value of a given or a setting. */
static double constant_of(const ledger_t *ledger, const lab_operand_t *operand)
{
    if (operand->given)
        return givens_number(ledger->givens, operand->given);
    g_auto(GStrv) parts = g_strsplit(operand->setting, ".", 2);
    return number_decimal(config_text(ledger->config, parts[0], parts[1]));
}

static values_t operand_values(const ledger_t *ledger, const lab_operand_t *operand, int k_way)
{
    values_t values = {0};
    if (!operand->cell) {
        values_add(&values, constant_of(ledger, operand));
        return values;
    }
    const fact_t *const fact = ledger_fact(ledger, operand->cell);
    const values_t *const recomputed = &fact->expected[k_way];
    if (fact->flaw.reason || fact->flaw.cause)
        return fact->flaw.cause ? values : fact->flaw.stand_ins;
    double typed = fact->written.value;
    if (k_way == K_BINARY && operand->cell->answer->dimension == DIMENSION_BYTES)
        typed *= ledger_typed(ledger, operand->cell)->quantity.binary;
    if (operand->cell->answer->may_be_reciprocal &&
        is_upside_down(ledger, operand->cell, recomputed))
        typed = 1 / typed;
    if (isfinite(typed))
        values_add(&values, typed);
    for (size_t i = 0; !operand->is_typed && i < recomputed->count; i++)
        values_add(&values, recomputed->at[i]);
    /* Somebody who miscopied a reading may still have worked from the true one. */
    if (!operand->is_typed && isfinite(typed) && fact->measured.agreement != TABLES_SILENT)
        values_add(&values, fact->measured.value);
    return values;
}

/* As an odometer counts; false after the last. */
static bool next_combination(size_t *picks, const values_t *choices, size_t count)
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
        values_add(results, rule_evaluate(rule, x));
    } while (++tried < COMBINATION_LIMIT && results->count < VALUE_LIMIT &&
             next_combination(picks, choices, count));
}

values_t derive_rule(const ledger_t *ledger, const lab_rule_t *rule)
{
    values_t values = {0};
    apply(ledger, rule, K_DECIMAL, &values);
    return values;
}

values_t derive_cell(const ledger_t *ledger, const lab_cell_t *cell, int k_way)
{
    values_t values = {0};
    EACH (const lab_rule_t, rule, cell->formulas)
        apply(ledger, rule, k_way, &values);
    return values;
}

double derive_from(const ledger_t *ledger, const lab_rule_t *rule, const double *values)
{
    double x[LAB_OPERAND_LIMIT] = {0};
    EACH (const lab_operand_t, operand, rule->operands)
        x[operand->index] =
            operand->cell ? values[operand->cell->index] : constant_of(ledger, operand);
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
    return arena_format(ledger->arena, "%s [%s]", cell->answer->label, cell->row_label);
}

const char *derive_working(const ledger_t *ledger, const lab_cell_t *cell)
{
    const lab_rule_t *const rule = cell->formulas->pdata[0];
    if (rule->expression->kind != EXPRESSION_CALL && rule->operands->len == 0)
        return "";
    bool needs_rows = false;
    EACH (const lab_operand_t, operand, rule->operands)
        needs_rows |= operand->cell && operand->cell->row != cell->row;
    const char *names[LAB_OPERAND_LIMIT] = {0};
    const char *numbers[LAB_OPERAND_LIMIT] = {0};
    EACH (const lab_operand_t, operand, rule->operands) {
        const values_t values = operand_values(ledger, operand, K_DECIMAL);
        names[operand->index] = operand_name(ledger, operand, needs_rows);
        if (values.count == 0)
            numbers[operand->index] = "?";
        else if (operand->cell)
            numbers[operand->index] = ledger_value_text(ledger, operand->cell, values.at[0]);
        else
            numbers[operand->index] =
                arena_format(ledger->arena, "%s", number_exact(values.at[0]).text);
    }
    g_autofree char *in_words = rule_text(rule, names);
    g_autofree char *in_numbers = rule_text(rule, numbers);
    if (rule->operands->len == 0)
        return arena_format(ledger->arena, "%s", in_numbers);
    return arena_format(ledger->arena, "%s = %s", in_words, in_numbers);
}
