#include "analysis/marking/ruling.h"

#include <math.h>
#include <string.h>

#include "analysis/marking/derive.h"

static ruling_t ruling(verdict_t verdict, const char *reason)
{
    return (ruling_t){.verdict = verdict, .reason = reason};
}

static bool meets(const ledger_t *ledger, const lab_cell_t *cell, quantity_t typed,
                  const values_t *expected, double *match)
{
    for (size_t i = 0; i < expected->count; i++) {
        const bool is_met = cell->answer->kind == ANSWER_NUMBER
                                ? derive_agrees(typed, expected->at[i], ledger->tolerance)
                                : ledger_fact(ledger, cell)->value == expected->at[i];
        if (is_met) {
            *match = expected->at[i];
            return true;
        }
    }
    return false;
}

/* The hint of the first of the lab's wrong formulas that the cell follows. */
static const char *known_slip(const ledger_t *ledger, const lab_cell_t *cell)
{
    g_autofree double *typed = g_new(double, ledger->lab->cells->len);
    for (guint i = 0; i < ledger->lab->cells->len; i++)
        typed[i] = ledger->facts[i].value;
    LAB_EACH (const lab_rule_t, rule, cell->wrongs) {
        double match;
        const values_t values =
            rule->is_condition ? (values_t){0} : derive_rule(ledger, rule, K_DECIMAL);
        if (rule->is_condition
                ? derive_condition(ledger, rule, typed) == 1
                : meets(ledger, cell, ledger_entry(ledger, cell)->quantity, &values, &match))
            return rule->message;
    }
    return NULL;
}

static const char *slip_of_scale(const ledger_t *ledger, const lab_cell_t *cell, double expected)
{
    const quantity_t typed = ledger_entry(ledger, cell)->quantity;
    const tolerance_t strict = {.share = ledger->tolerance.share};
    if (cell->answer->kind != ANSWER_NUMBER || !(typed.value > 0))
        return NULL;
    if (cell->answer->dimension == DIMENSION_PERCENT &&
        derive_agrees(typed, expected / 100, ledger->tolerance))
        return "a fraction where a percentage was asked";
    for (int power = -9; power <= 9; power += 3) {
        if (power != 0 && derive_agrees(typed, expected * pow(10, power), strict))
            return "off by a power of 1000: check the units";
    }
    return NULL;
}

static const char *slip_in_derived(const ledger_t *ledger, const lab_cell_t *cell)
{
    const values_t *const expected = &ledger_fact(ledger, cell)->expected[K_DECIMAL];
    const char *const known = known_slip(ledger, cell);
    if (known || expected->count == 0)
        return known;
    const lab_rule_t *const usual = cell->formulas->pdata[0];
    if (cell->answer->dimension == DIMENSION_RATIO &&
        derive_agrees_inverted(ledger_entry(ledger, cell)->quantity, expected, ledger->tolerance))
        return strstr(usual->expression->text, "speedup")
                   ? "speedup inverted: it is before over after"
                   : "ratio inverted";
    return slip_of_scale(ledger, cell, expected->at[0]);
}

static bool is_input(const lab_cell_t *cell, const lab_cell_t *other)
{
    if (cell->formulas->len == 0)
        return false;
    LAB_EACH (const lab_operand_t, operand,
              ((const lab_rule_t *)cell->formulas->pdata[0])->operands) {
        if (operand->cell == other)
            return true;
    }
    return false;
}

/* A baseline is 1 whatever was measured, so it counts only beside a measurement. */
static ruling_t rule_on_baseline(const ledger_t *ledger, const lab_cell_t *cell)
{
    const entry_t *const entry = ledger_entry(ledger, cell);
    bool has_measurement = false;
    LAB_EACH (const lab_cell_t, other, ledger->lab->cells) {
        const fact_t *const fact = ledger_fact(ledger, other);
        const bool is_beside = (other->answer->form == cell->answer->form &&
                                other->row == cell->row && other->copy == cell->copy) ||
                               is_input(cell, other);
        has_measurement |= is_beside && !ledger_is_derived(ledger, other) && fact->value > 0 &&
                           !fact->impossible && !fact->cause;
    }
    const tolerance_t exact = {.share = ledger->tolerance.share};
    if (entry->text && !derive_agrees(entry->quantity, 1, exact))
        return (ruling_t){VERDICT_WRONG, .slip = "a baseline is compared with itself",
                          .reason = "expected 1"};
    if (has_measurement)
        return ruling(VERDICT_RIGHT, "the baseline is 1, and need not be written");
    return entry->text ? ruling(VERDICT_NOT_CHECKABLE, "nothing was measured beside it")
                       : ruling(VERDICT_MISSING, NULL);
}

static bool shares_prefix(const ledger_t *ledger, const lab_cell_t *cell)
{
    LAB_EACH (const lab_cell_t, other, cell->needs) {
        if (other->answer->dimension == DIMENSION_BYTES &&
            ledger_entry(ledger, other)->quantity.binary ==
                ledger_entry(ledger, cell)->quantity.binary)
            return true;
    }
    return false;
}

/* K in a size is 1000 or 1024, but not one in a size and the other in what is made from it. */
static bool meets_either_way(const ledger_t *ledger, const lab_cell_t *cell, double *match)
{
    const quantity_t decimal = ledger_entry(ledger, cell)->quantity;
    const quantity_t typed[K_WAYS] = {
        decimal, {.value = decimal.value * decimal.binary, .step = decimal.step * decimal.binary}};
    const values_t *const expected = ledger_fact(ledger, cell)->expected;
    const bool may_mix = !shares_prefix(ledger, cell);
    for (int own = 0; own < K_WAYS; own++) {
        for (int inputs = 0; inputs < K_WAYS; inputs++) {
            if ((own == inputs || may_mix) &&
                meets(ledger, cell, typed[own], &expected[inputs], match))
                return true;
        }
    }
    return false;
}

/* Copies of a table share some columns, which people copy too. */
static bool repeats_earlier_copy(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    LAB_EACH (const lab_cell_t, other, cell->answer->cells) {
        const fact_t *const earlier = ledger_fact(ledger, other);
        double match;
        if (other->index < cell->index && other->row == cell->row &&
            earlier->value == fact->value && earlier->expected[K_DECIMAL].count > 0 &&
            earlier->expected[K_DECIMAL].at[0] == fact->expected[K_DECIMAL].at[0] &&
            !meets_either_way(ledger, other, &match))
            return true;
    }
    return false;
}

static bool is_too_coarse(const ledger_t *ledger, const lab_cell_t *cell, const values_t *expected)
{
    for (size_t i = 0; cell->answer->kind == ANSWER_NUMBER && i < expected->count; i++) {
        const bool is_whole = cell->answer->dimension == DIMENSION_COUNT;
        if (!is_whole && derive_is_nearest(ledger_entry(ledger, cell)->quantity, expected->at[i]))
            return true;
    }
    return false;
}

static ruling_t rule_on_derived(const ledger_t *ledger, const lab_cell_t *cell)
{
    const values_t *const expected = &ledger_fact(ledger, cell)->expected[K_DECIMAL];
    double match = NAN;
    if (meets_either_way(ledger, cell, &match)) {
        const char *const shown = ledger_value_text(ledger, cell, match);
        return ruling(VERDICT_RIGHT, cell->answer->kind == ANSWER_NUMBER
                                         ? ledger_format(ledger, "recomputed as %s", shown)
                                         : ledger_format(ledger, "it is %s", shown));
    }
    if (cell->answer->may_be_reciprocal &&
        derive_agrees_inverted(ledger_entry(ledger, cell)->quantity, expected, ledger->tolerance))
        return ruling(VERDICT_RIGHT, "the reciprocal is accepted here");
    const char *const slip = slip_in_derived(ledger, cell);
    const char *const working = derive_working(ledger, cell);
    if (expected->count == 0 && slip)
        return (ruling_t){VERDICT_WRONG, .slip = slip};
    if (expected->count == 0)
        return ruling(VERDICT_NOT_CHECKABLE,
                      ledger_format(ledger, "an input is missing or unusable: %s", working));
    if (repeats_earlier_copy(ledger, cell))
        return ruling(VERDICT_RIGHT, "an error carried forward from the table before");
    const bool is_coarse = is_too_coarse(ledger, cell, expected);
    return (ruling_t){is_coarse ? VERDICT_NOT_CHECKABLE : VERDICT_WRONG,
                      .slip = is_coarse ? "too few digits to tell" : slip,
                      .reason = ledger_format(ledger, "expected %s%s%s",
                                              ledger_value_text(ledger, cell, expected->at[0]),
                                              *working ? ", from " : "", working)};
}

static bool repeats_earlier_miscopy(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    for (size_t i = 0; i < cell->index; i++) {
        const fact_t *const earlier = &ledger->facts[i];
        if (earlier->agreement == EVIDENCE_DIFFERS && earlier->truth == fact->truth &&
            earlier->value == fact->value)
            return true;
    }
    return false;
}

static ruling_t rule_on_miscopied(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (repeats_earlier_miscopy(ledger, cell))
        return ruling(VERDICT_RIGHT, "an error carried forward from an earlier reading");
    const char *const reason = ledger_format(
        ledger, "the results have %s, in %s.%s", ledger_value_text(ledger, cell, fact->truth),
        cell->reading->table->name, cell->reading->column->name);
    if (is_too_coarse(ledger, cell, &(values_t){1, {fact->truth}}))
        return (ruling_t){VERDICT_NOT_CHECKABLE, .slip = "too few digits to tell",
                          .reason = reason};
    const char *slip = known_slip(ledger, cell);
    if (!slip)
        slip = fact->is_from_other_row ? "read from another row"
                                       : slip_of_scale(ledger, cell, fact->truth);
    return (ruling_t){VERDICT_WRONG, .slip = slip ? slip : "not what was measured",
                      .reason = reason};
}

static ruling_t rule_on_reading(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (!cell->reading)
        return ruling(VERDICT_PLAUSIBLE, "the student's own choice");
    if (fact->agreement == EVIDENCE_DIFFERS)
        return rule_on_miscopied(ledger, cell);
    if (fact->agreement == EVIDENCE_AGREES)
        return ruling(VERDICT_RIGHT,
                      ledger_format(ledger, "as in the results, in %s.%s",
                                    cell->reading->table->name, cell->reading->column->name));
    if (ledger->lab->needs_results)
        return ruling(VERDICT_NOT_CHECKABLE, "this lab requires results that show it");
    return (ruling_t){VERDICT_PLAUSIBLE, .reason = "measured, so only checked for sense",
                      .is_on_trust = true};
}

ruling_t ruling_on(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (fact->problem)
        return ruling(VERDICT_NOT_CHECKABLE, fact->problem);
    if (!ledger_entry(ledger, cell)->text && !cell->is_baseline)
        return ruling(VERDICT_MISSING, NULL);
    if (fact->impossible)
        return (ruling_t){VERDICT_WRONG, .slip = fact->impossible};
    if (fact->cause && ledger_entry(ledger, cell)->text)
        return ruling(VERDICT_WRONG,
                      ledger_format(ledger, "it rests on %s, which cannot be", fact->cause->name));
    if (cell->is_baseline)
        return rule_on_baseline(ledger, cell);
    return ledger_is_derived(ledger, cell) ? rule_on_derived(ledger, cell)
                                           : rule_on_reading(ledger, cell);
}
