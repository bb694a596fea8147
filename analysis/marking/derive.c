/* Formulas, worked from the sheet's own numbers, and how near a typed number must come. */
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

static bool agrees(const fact_t *fact, int k_way, double expected, double last_digits)
{
    const quantity_t typed = fact->typed->quantity;
    const double scale = k_way == K_BINARY ? typed.binary : 1;
    const double digits = fmin(last_digits * typed.step * scale, most_digit_share * fabs(expected));
    const double allowed = fmax(digits, fact->ledger->tolerance * fabs(expected));
    return isfinite(expected) && fabs(typed.value * scale - expected) <= allowed + noise(expected);
}

double derive_match(const fact_t *fact, int k_way, const values_t *expected)
{
    for (size_t i = 0; i < expected->count; i++) {
        if (fact->answer->kind == ANSWER_NUMBER
                ? agrees(fact, k_way, expected->at[i], fact->ledger->last_digits)
                : fact->written == expected->at[i])
            return expected->at[i];
    }
    return NAN;
}

bool derive_matches_inverted(const fact_t *fact, const values_t *expected)
{
    for (size_t i = 0; i < expected->count && fact->typed->quantity.value > 0; i++) {
        if (agrees(fact, K_DECIMAL, 1 / expected->at[i], fact->ledger->last_digits))
            return true;
    }
    return false;
}

bool derive_is_close(const fact_t *fact, double value)
{
    return agrees(fact, K_DECIMAL, value, 0);
}

bool derive_is_nearest(const fact_t *fact, double value)
{
    const quantity_t typed = fact->typed->quantity;
    return fabs(typed.value - value) <= rounding_steps * typed.step + noise(value);
}

int derive_unit_slip(const fact_t *fact, double value)
{
    for (int power = -UNIT_STEPS; power <= UNIT_STEPS && fact->typed->quantity.value > 0; power++) {
        if (power != 0 && derive_is_close(fact, value * pow(1000, power)))
            return power;
    }
    return 0;
}

static bool is_rounded_from(quantity_t typed, double value)
{
    /* The zeros of 127,000,000 are not digits that were read: its step is a million. */
    double step = typed.step;
    while (typed.step > 0 && step < coarsest_zero_share * fabs(typed.value) &&
           fabs(remainder(typed.value, 10 * step)) < typed.step / 2)
        step *= 10;
    const double cut_off = fabs(value) - fabs(typed.value);
    const bool is_rounded_or_cut =
        cut_off >= -rounding_steps * step - noise(value) && cut_off < step - noise(value);
    return typed.value * value >= 0 && is_rounded_or_cut &&
           fabs(cut_off) <= most_digit_share * fabs(value);
}

bool derive_is_copy_of(const fact_t *fact, double value)
{
    if (fact->answer->kind != ANSWER_NUMBER || isnan(fact->written))
        return fact->written == value;
    const quantity_t typed = fact->typed->quantity;
    if (typed.value == value || fabs(typed.value - value) <= noise(value))
        return isfinite(value) || typed.value == value;
    if (fact->answer->dimension == DIMENSION_PERCENT && typed.step < tenth_of_a_percent &&
        derive_is_nearest(fact, value))
        return true;
    if (fabs(typed.value - value) <= table_precision * fabs(value) && value != floor(value))
        return true;
    return is_rounded_from(typed, value) || is_rounded_from(typed, value / typed.binary);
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
    if (fact->flaw || fact->cause)
        return fact->cause ? values : fact->stand_ins;
    double typed = fact->written;
    if (k_way == K_BINARY && fact->answer->dimension == DIMENSION_BYTES)
        typed *= fact->typed->quantity.binary;
    /* A ratio that may be given upside down may not be used so. */
    if (fact->answer->may_be_reciprocal && isnan(derive_match(fact, K_DECIMAL, recomputed)) &&
        derive_matches_inverted(fact, recomputed))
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

values_t derive_cell(const fact_t *fact, int k_way)
{
    values_t values = {0};
    EACH (const lab_rule_t, rule, fact->cell->formulas)
        apply(fact->ledger, rule, k_way, &values);
    return values;
}

const GPtrArray *derive_inputs(const lab_cell_t *cell)
{
    const lab_rule_t *const usual = cell->formulas->len > 0 ? cell->formulas->pdata[0] : NULL;
    return usual ? usual->operands : NULL;
}

double derive_from(const fact_t *fact, const lab_rule_t *rule, basis_t basis)
{
    double x[LAB_OPERAND_LIMIT] = {0};
    EACH (const lab_operand_t, operand, rule->operands) {
        const fact_t *const input = ledger_fact(fact->ledger, operand->cell);
        if (!input)
            x[operand_index] = constant_of(fact->ledger, operand);
        else if (basis == BASIS_ACTUAL && !isnan(input->actual))
            x[operand_index] = input->actual;
        else if (basis != BASIS_WRITTEN && input != fact && input->is_discredited)
            x[operand_index] = NAN;
        else
            x[operand_index] = input->written;
    }
    return rule_evaluate(rule, x);
}

/* With its row, unless every cell in the formula is of the row that is being worked out. */
static const char *operand_name(arena_t *arena, const lab_operand_t *operand, bool needs_row)
{
    const lab_cell_t *const cell = operand->cell;
    if (!cell)
        return operand->given ? operand->given->name : operand->setting;
    if (!needs_row || !cell->row_label)
        return cell->answer->label;
    return arena_format(arena, "%s [%s]", cell->answer->label, cell->row_label);
}

const char *derive_working(const fact_t *fact)
{
    const ledger_t *const ledger = fact->ledger;
    const lab_rule_t *const rule = fact->cell->formulas->pdata[0];
    bool needs_rows = false;
    EACH (const lab_operand_t, operand, rule->operands)
        needs_rows |= operand->cell && operand->cell->row != fact->cell->row;
    const char *names[LAB_OPERAND_LIMIT] = {0};
    const char *numbers[LAB_OPERAND_LIMIT] = {0};
    EACH (const lab_operand_t, operand, rule->operands) {
        const values_t values = operand_values(ledger, operand, K_DECIMAL);
        names[operand_index] = operand_name(ledger->arena, operand, needs_rows);
        if (values.count == 0)
            numbers[operand_index] = "?";
        else if (operand->cell)
            numbers[operand_index] = fact_show(ledger_fact(ledger, operand->cell), values.at[0]);
        else
            numbers[operand_index] = arena_text(ledger->arena, number_exact(values.at[0]).text);
    }
    const char *const in_words = arena_take(ledger->arena, rule_text(rule, names));
    if (rule->operands->len == 0)
        return rule->expression->kind == EXPRESSION_CALL ? in_words : "";
    g_autofree char *in_numbers = rule_text(rule, numbers);
    return arena_format(ledger->arena, "%s = %s", in_words, in_numbers);
}
