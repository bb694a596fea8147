/* The verdict on one cell, and why. */
#include <math.h>
#include <string.h>

#include "analysis/marking/ledger.h"

static const ruling_t results_required = {VERDICT_NOT_CHECKABLE,
                                          .reason = "this lab requires results that show it"};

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
                                : ledger_fact(ledger, cell)->written.value == expected->at[i];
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
        typed[i] = ledger->facts[i].written.value;
    EACH (const lab_rule_t, rule, cell->wrongs) {
        double match;
        const values_t values = rule->is_condition ? (values_t){0} : derive_rule(ledger, rule);
        if (rule->is_condition
                ? derive_from(ledger, rule, typed) == 1
                : meets(ledger, cell, ledger_typed(ledger, cell)->quantity, &values, &match))
            return rule->message;
    }
    return NULL;
}

static const char *slip_of_scale(const ledger_t *ledger, const lab_cell_t *cell, double expected)
{
    const quantity_t typed = ledger_typed(ledger, cell)->quantity;
    if (cell->answer->kind != ANSWER_NUMBER || !(typed.value > 0))
        return NULL;
    if (cell->answer->dimension == DIMENSION_PERCENT &&
        derive_agrees(typed, expected / 100, ledger->tolerance))
        return "a fraction where a percentage was asked";
    return derive_unit_slip(typed, expected, ledger->tolerance)
               ? "off by a power of 1000: check the units"
               : NULL;
}

static const char *slip_in_derived(const ledger_t *ledger, const lab_cell_t *cell)
{
    const values_t *const expected = &ledger_fact(ledger, cell)->expected[K_DECIMAL];
    const char *const known = known_slip(ledger, cell);
    if (known || expected->count == 0)
        return known;
    const lab_rule_t *const usual = cell->formulas->pdata[0];
    if (cell->answer->dimension == DIMENSION_RATIO &&
        derive_agrees_inverted(ledger_typed(ledger, cell)->quantity, expected, ledger->tolerance))
        return strstr(usual->expression->text, "speedup")
                   ? "speedup inverted: it is before over after"
                   : "ratio inverted";
    return slip_of_scale(ledger, cell, expected->at[0]);
}

static bool is_input(const lab_cell_t *cell, const lab_cell_t *other)
{
    if (cell->formulas->len == 0)
        return false;
    EACH (const lab_operand_t, operand, ((const lab_rule_t *)cell->formulas->pdata[0])->operands) {
        if (operand->cell == other)
            return true;
    }
    return false;
}

/* A baseline is 1 whatever was measured, so it counts only beside a measurement. */
static ruling_t rule_on_baseline(const ledger_t *ledger, const lab_cell_t *cell)
{
    const typed_t *const typed = ledger_typed(ledger, cell);
    bool has_measurement = false;
    EACH (const lab_cell_t, other, ledger->lab->cells) {
        const fact_t *const fact = ledger_fact(ledger, other);
        const bool is_beside = (other->answer->form == cell->answer->form &&
                                other->row == cell->row && other->copy == cell->copy) ||
                               is_input(cell, other);
        has_measurement |= is_beside && !other->is_derived && fact->written.value > 0 &&
                           !ledger_has_fallen(ledger, other);
    }
    const tolerance_t exact = {.share = ledger->tolerance.share};
    if (typed->text && !derive_agrees(typed->quantity, 1, exact))
        return (ruling_t){VERDICT_WRONG, .slip = "a baseline is compared with itself",
                          .reason = "expected 1"};
    if (has_measurement)
        return ruling(VERDICT_RIGHT, "the baseline is 1, and need not be written");
    return typed->text ? ruling(VERDICT_NOT_CHECKABLE, "nothing was measured beside it")
                       : ruling(VERDICT_MISSING, NULL);
}

static bool shares_prefix(const ledger_t *ledger, const lab_cell_t *cell)
{
    EACH (const lab_cell_t, other, cell->needs) {
        if (other->answer->dimension == DIMENSION_BYTES &&
            ledger_typed(ledger, other)->quantity.binary ==
                ledger_typed(ledger, cell)->quantity.binary)
            return true;
    }
    return false;
}

/* K in a size is 1000 or 1024, but not one in a size and the other in what is made from it. */
static bool meets_either_way(const ledger_t *ledger, const lab_cell_t *cell, double *match)
{
    const quantity_t decimal = ledger_typed(ledger, cell)->quantity;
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
    EACH (const lab_cell_t, other, cell->answer->cells) {
        const fact_t *const earlier = ledger_fact(ledger, other);
        double match;
        if (other->index < cell->index && other->row == cell->row &&
            earlier->written.value == fact->written.value &&
            earlier->expected[K_DECIMAL].count > 0 &&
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
        if (!is_whole && derive_is_nearest(ledger_typed(ledger, cell)->quantity, expected->at[i]))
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
                                         ? arena_format(ledger->arena, "recomputed as %s", shown)
                                         : arena_format(ledger->arena, "it is %s", shown));
    }
    if (ledger_fact(ledger, cell)->is_printed)
        return ruling(VERDICT_RIGHT, "as in the report");
    if (cell->answer->may_be_reciprocal &&
        derive_agrees_inverted(ledger_typed(ledger, cell)->quantity, expected, ledger->tolerance))
        return ruling(VERDICT_RIGHT, "the reciprocal is accepted here");
    const char *const slip = slip_in_derived(ledger, cell);
    const char *const working = derive_working(ledger, cell);
    if (expected->count == 0 && slip)
        return (ruling_t){VERDICT_WRONG, .slip = slip};
    if (expected->count == 0)
        return ruling(VERDICT_NOT_CHECKABLE,
                      arena_format(ledger->arena, "an input is missing or unusable: %s", working));
    if (repeats_earlier_copy(ledger, cell))
        return ruling(VERDICT_RIGHT, "an error carried forward from the table before");
    const bool is_coarse = is_too_coarse(ledger, cell, expected);
    return (ruling_t){is_coarse ? VERDICT_NOT_CHECKABLE : VERDICT_WRONG,
                      .slip = is_coarse ? "too few digits to tell" : slip,
                      .reason = arena_format(ledger->arena, "expected %s%s%s",
                                             ledger_value_text(ledger, cell, expected->at[0]),
                                             *working ? ", from " : "", working)};
}

static bool repeats_earlier_miscopy(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    EACH (const lab_cell_t, other, ledger->lab->cells) {
        const fact_t *const earlier = ledger_fact(ledger, other);
        if (other->index < cell->index && !other->answer->is_prediction &&
            earlier->measured.agreement == TABLES_DIFFER &&
            earlier->measured.value == fact->measured.value &&
            earlier->written.value == fact->written.value)
            return true;
    }
    return false;
}

static ruling_t rule_on_miscopied(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (repeats_earlier_miscopy(ledger, cell))
        return ruling(VERDICT_RIGHT, "an error carried forward from an earlier reading");
    const char *const reason =
        arena_format(ledger->arena, "the results have %s, in %s.%s",
                     ledger_value_text(ledger, cell, fact->measured.value),
                     cell->reading->table->name, cell->reading->column->name);
    if (is_too_coarse(ledger, cell, &(values_t){1, {fact->measured.value}}))
        return (ruling_t){VERDICT_NOT_CHECKABLE, .slip = "too few digits to tell",
                          .reason = reason};
    const char *slip = known_slip(ledger, cell);
    if (!slip)
        slip = fact->measured.is_from_other_row ? "read from another row"
                                                : slip_of_scale(ledger, cell, fact->measured.value);
    return (ruling_t){VERDICT_WRONG, .slip = slip ? slip : "not what was measured",
                      .reason = reason};
}

static ruling_t rule_on_reading(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (ledger->lab->is_handout && (!cell->reading || isnan(fact->written.value)))
        return ruling(VERDICT_PLAUSIBLE,
                      "filled in; only the instructor's copy of the lab can mark it");
    if (!cell->reading && !cell->answer->is_trusted)
        return ruling(VERDICT_PLAUSIBLE, "the student's own choice");
    if (cell->reading && fact->measured.agreement == TABLES_DIFFER)
        return rule_on_miscopied(ledger, cell);
    if (cell->reading && fact->measured.agreement == TABLES_AGREE)
        return ruling(VERDICT_RIGHT,
                      arena_format(ledger->arena, "as in the results, in %s.%s",
                                   cell->reading->table->name, cell->reading->column->name));
    if (ledger->results == RESULTS_REQUIRED)
        return results_required;
    return ruling(VERDICT_PLAUSIBLE, "measured, so only checked for sense");
}

/* How it turned out is said, and changes nothing. */
static ruling_t rule_on_prediction(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    const values_t *const expected = &fact->expected[K_DECIMAL];
    const double outcome = expected->count > 0 ? expected->at[0] : fact->measured.value;
    const char *const made = "a prediction, which earns its points for being made";
    if (isnan(outcome))
        return ruling(VERDICT_PLAUSIBLE, made);
    return ruling(VERDICT_PLAUSIBLE, arena_format(ledger->arena, "%s; the outcome is %s", made,
                                                  ledger_value_text(ledger, cell, outcome)));
}

static ruling_t rule_on_flawed(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    ruling_t wrong = {VERDICT_WRONG, .slip = fact->flaw.reason};
    if (!isnan(fact->actual) && cell->answer->kind == ANSWER_NUMBER)
        wrong.reason = arena_format(ledger->arena, "the results give %s",
                                    ledger_value_text(ledger, cell, fact->actual));
    return wrong;
}

static ruling_t rule_alone(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    if (fact->written.problem)
        return ruling(VERDICT_NOT_CHECKABLE, fact->written.problem);
    if (!ledger_typed(ledger, cell)->text && !cell->is_baseline)
        return ruling(VERDICT_MISSING, NULL);
    if (cell->answer->is_prediction)
        return rule_on_prediction(ledger, cell);
    if (fact->flaw.reason)
        return rule_on_flawed(ledger, cell);
    if (fact->flaw.cause && ledger_typed(ledger, cell)->text)
        return ruling(VERDICT_WRONG, arena_format(ledger->arena, "it rests on %s, which cannot be",
                                                  fact->flaw.cause->name));
    if (cell->is_baseline)
        return rule_on_baseline(ledger, cell);
    if (!cell->is_derived)
        return rule_on_reading(ledger, cell);
    /* Invented inputs would meet any `must`. */
    const bool is_unproven =
        ledger->results == RESULTS_REQUIRED && cell->musts->len > 0 && fact->lacks_results;
    return is_unproven ? results_required : rule_on_derived(ledger, cell);
}

/* The power of 1000 by which a number with a unit is off; 0 if that is not its mistake. */
static int unit_slip(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    const dimension_t dimension = cell->answer->dimension;
    const values_t *const others =
        cell->is_derived ? &fact->expected[K_DECIMAL] : &fact->flaw.stand_ins;
    /* With no results, any small number would pass for a count that lost its "million". */
    const bool is_guess = dimension == DIMENSION_COUNT && !cell->is_derived;
    const double right = isnan(fact->measured.value) && others->count > 0 && !is_guess
                             ? others->at[0]
                             : fact->measured.value;
    if (dimension == DIMENSION_PERCENT || dimension == DIMENSION_RATIO ||
        isnan(fact->written.value) || ledger_has_fallen(ledger, cell))
        return 0;
    return derive_unit_slip(ledger_typed(ledger, cell)->quantity, right, ledger->tolerance);
}

ruling_t ruling_on(const ledger_t *ledger, const lab_cell_t *cell)
{
    const ruling_t alone = rule_alone(ledger, cell);
    const int slip = alone.verdict == VERDICT_WRONG ? unit_slip(ledger, cell) : 0;
    const bool is_unconfirmed =
        !cell->is_derived && ledger_fact(ledger, cell)->measured.agreement == TABLES_SILENT;
    EACH (const lab_cell_t, earlier, slip ? cell->answer->cells : NULL) {
        if (earlier->index >= cell->index || unit_slip(ledger, earlier) != slip ||
            rule_alone(ledger, earlier).verdict != VERDICT_WRONG)
            continue;
        if (is_unconfirmed && ledger->results == RESULTS_REQUIRED)
            return results_required;
        return (ruling_t){is_unconfirmed ? VERDICT_PLAUSIBLE : VERDICT_RIGHT,
                          .reason = arena_format(ledger->arena,
                                                 "the wrong unit of %s again, which costs once",
                                                 earlier->name)};
    }
    return alone;
}
