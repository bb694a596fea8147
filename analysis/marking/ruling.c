/* The verdict on one cell, and why. */
#include "analysis/marking/ledger.h"

#define NEEDS_RESULTS "this lab requires results that show it"

#define ruling(fact, verdict, ...)                                                                 \
    ((ruling_t){verdict, .reason = arena_format((fact)->ledger->arena, __VA_ARGS__)})

/* The hint of the first of the lab's wrong formulas that the cell follows. */
static const char *known_slip(const fact_t *fact)
{
    EACH (const lab_rule_t, rule, fact->cell->wrongs) {
        const values_t values =
            rule->is_condition ? (values_t){0} : derive_rule(fact->ledger, rule);
        if (rule->is_condition ? derive_from(fact, rule, BASIS_WRITTEN) == 1
                               : !isnan(derive_match(fact, K_DECIMAL, &values)))
            return rule->message;
    }
    return NULL;
}

static const char *slip_of_scale(const fact_t *fact, double expected)
{
    if (fact->answer->kind != ANSWER_NUMBER || !(fact->typed->quantity.value > 0))
        return NULL;
    if (fact->answer->dimension == DIMENSION_PERCENT &&
        !isnan(derive_match(fact, K_DECIMAL, &(values_t){1, {expected / 100}})))
        return "a fraction where a percentage was asked";
    return derive_unit_slip(fact, expected) ? "off by a power of 1000: check the units" : NULL;
}

static const char *slip_in_derived(const fact_t *fact)
{
    const values_t *const expected = &fact->expected[K_DECIMAL];
    const char *const known = known_slip(fact);
    if (known || expected->count == 0)
        return known;
    const lab_rule_t *const usual = fact->cell->formulas->pdata[0];
    if (fact->answer->dimension != DIMENSION_RATIO || !derive_matches_inverted(fact, expected))
        return slip_of_scale(fact, expected->at[0]);
    return strstr(usual->expression->text, "speedup") ? "speedup inverted: it is before over after"
                                                      : "ratio inverted";
}

/* A baseline is 1 whatever was measured, so it counts only beside a measurement. */
static ruling_t rule_on_baseline(const fact_t *fact)
{
    bool has_measurement = false;
    EACH (const fact_t, other, fact->ledger->facts) {
        bool is_beside = other->answer->form == fact->answer->form &&
                         other->cell->row == fact->cell->row &&
                         other->cell->copy == fact->cell->copy;
        EACH (const lab_operand_t, operand, derive_inputs(fact->cell))
            is_beside |= operand->cell == other->cell;
        has_measurement |=
            is_beside && !other->cell->is_derived && other->written > 0 && !fact_has_fallen(other);
    }
    if (fact->typed->text && !derive_is_close(fact, 1))
        return (ruling_t){VERDICT_WRONG, "expected 1", "a baseline is compared with itself"};
    if (has_measurement)
        return ruling(fact, VERDICT_RIGHT, "the baseline is 1, and need not be written");
    return fact->typed->text ? ruling(fact, VERDICT_NOT_CHECKABLE, "nothing was measured beside it")
                             : (ruling_t){.verdict = VERDICT_MISSING};
}

/* K in a size is 1000 or 1024, but not one in a size and the other in what is made from it. */
static double match_either_way(const fact_t *fact)
{
    bool shares_prefix = false;
    EACH (const lab_cell_t, input, fact->cell->needs)
        shares_prefix |= input->answer->dimension == DIMENSION_BYTES &&
                         ledger_fact(fact->ledger, input)->typed->quantity.binary ==
                             fact->typed->quantity.binary;
    for (int own = 0; own < K_WAYS; own++) {
        for (int inputs = 0; inputs < K_WAYS; inputs++) {
            const double match = derive_match(fact, own, &fact->expected[inputs]);
            if (!isnan(match) && (own == inputs || !shares_prefix))
                return match;
        }
    }
    return NAN;
}

/* Copies of a table share some columns, which people copy too. */
static bool repeats_earlier_copy(const fact_t *fact)
{
    EACH (const lab_cell_t, other, fact->answer->cells) {
        const fact_t *const earlier = ledger_fact(fact->ledger, other);
        if (earlier < fact && other->row == fact->cell->row && earlier->written == fact->written &&
            earlier->expected[K_DECIMAL].count > 0 &&
            earlier->expected[K_DECIMAL].at[0] == fact->expected[K_DECIMAL].at[0] &&
            isnan(match_either_way(earlier)))
            return true;
    }
    return false;
}

/* A number that is one of `expected` in its few digits, as 0 is 0.04, may be right after all. */
static ruling_t wrong_unless_coarse(const fact_t *fact, const values_t *expected, const char *slip,
                                    const char *reason)
{
    const bool may_be_coarse =
        fact->answer->kind == ANSWER_NUMBER && fact->answer->dimension != DIMENSION_COUNT;
    for (size_t i = 0; may_be_coarse && i < expected->count; i++) {
        if (derive_is_nearest(fact, expected->at[i]))
            return (ruling_t){VERDICT_NOT_CHECKABLE, reason, "too few digits to tell"};
    }
    return (ruling_t){VERDICT_WRONG, reason, slip};
}

static ruling_t rule_on_derived(const fact_t *fact)
{
    const values_t *const expected = &fact->expected[K_DECIMAL];
    const double match = match_either_way(fact);
    if (!isnan(match))
        return ruling(fact, VERDICT_RIGHT,
                      fact->answer->kind == ANSWER_NUMBER ? "recomputed as %s" : "it is %s",
                      fact_show(fact, match));
    if (fact->is_printed)
        return ruling(fact, VERDICT_RIGHT, "as in the report");
    if (fact->answer->may_be_reciprocal && derive_matches_inverted(fact, expected))
        return ruling(fact, VERDICT_RIGHT, "the reciprocal is accepted here");
    const char *const slip = slip_in_derived(fact);
    const char *const working = derive_working(fact);
    if (expected->count == 0 && slip)
        return (ruling_t){VERDICT_WRONG, .slip = slip};
    if (expected->count == 0)
        return ruling(fact, VERDICT_NOT_CHECKABLE, "an input is missing or unusable: %s", working);
    if (repeats_earlier_copy(fact))
        return ruling(fact, VERDICT_RIGHT, "an error carried forward from the table before");
    return wrong_unless_coarse(fact, expected, slip,
                               arena_format(fact->ledger->arena, "expected %s%s%s",
                                            fact_show(fact, expected->at[0]),
                                            *working ? ", from " : "", working));
}

static ruling_t rule_on_miscopied(const fact_t *fact)
{
    const double measured = fact->measured.value;
    EACH (const fact_t, earlier, fact->ledger->facts) {
        if (earlier < fact && !earlier->answer->is_prediction &&
            earlier->measured.agreement == TABLES_DIFFER && earlier->measured.value == measured &&
            earlier->written == fact->written)
            return ruling(fact, VERDICT_RIGHT, "an error carried forward from an earlier reading");
    }
    const char *slip = known_slip(fact);
    if (!slip)
        slip = fact->measured.is_from_other_row ? "read from another row"
                                                : slip_of_scale(fact, measured);
    const lab_reading_t *const reading = fact->cell->reading;
    const char *const reason =
        arena_format(fact->ledger->arena, "the results have %s, in %s.%s",
                     fact_show(fact, measured), reading->table->name, reading->column->name);
    return wrong_unless_coarse(fact, &(values_t){1, {measured}},
                               slip ? slip : "not what was measured", reason);
}

static ruling_t rule_on_reading(const fact_t *fact)
{
    const lab_reading_t *const reading = fact->cell->reading;
    if (fact->ledger->lab->is_handout && (!reading || isnan(fact->written)))
        return ruling(fact, VERDICT_PLAUSIBLE,
                      "filled in; only the instructor's copy of the lab can mark it");
    if (!reading && !fact->answer->is_trusted)
        return ruling(fact, VERDICT_PLAUSIBLE, "the student's own choice");
    if (reading && fact->measured.agreement == TABLES_DIFFER)
        return rule_on_miscopied(fact);
    if (reading && fact->measured.agreement == TABLES_AGREE)
        return ruling(fact, VERDICT_RIGHT, "as in the results, in %s.%s", reading->table->name,
                      reading->column->name);
    if (fact->ledger->results == RESULTS_REQUIRED)
        return ruling(fact, VERDICT_NOT_CHECKABLE, NEEDS_RESULTS);
    return ruling(fact, VERDICT_PLAUSIBLE, "measured, so only checked for sense");
}

/* How it turned out is said, and changes nothing. */
static ruling_t rule_on_prediction(const fact_t *fact)
{
    const values_t *const expected = &fact->expected[K_DECIMAL];
    const double outcome = expected->count > 0 ? expected->at[0] : fact->measured.value;
    const char *const made = "a prediction, which earns its points for being made";
    if (isnan(outcome))
        return ruling(fact, VERDICT_PLAUSIBLE, "%s", made);
    return ruling(fact, VERDICT_PLAUSIBLE, "%s; the outcome is %s", made, fact_show(fact, outcome));
}

static ruling_t rule_on_flawed(const fact_t *fact)
{
    ruling_t wrong = {.verdict = VERDICT_WRONG};
    if (!isnan(fact->actual) && fact->answer->kind == ANSWER_NUMBER)
        wrong = ruling(fact, VERDICT_WRONG, "the results give %s", fact_show(fact, fact->actual));
    wrong.slip = fact->flaw;
    return wrong;
}

static ruling_t rule_alone(const fact_t *fact)
{
    const lab_cell_t *const cell = fact->cell;
    if (fact->problem)
        return ruling(fact, VERDICT_NOT_CHECKABLE, "%s", fact->problem);
    if (!fact->typed->text && !cell->is_baseline)
        return (ruling_t){.verdict = VERDICT_MISSING};
    if (fact->answer->is_prediction)
        return rule_on_prediction(fact);
    if (fact->flaw)
        return rule_on_flawed(fact);
    if (fact->cause && fact->typed->text)
        return ruling(fact, VERDICT_WRONG, "it rests on %s, which cannot be", fact->cause->name);
    if (cell->is_baseline)
        return rule_on_baseline(fact);
    if (!cell->is_derived)
        return rule_on_reading(fact);
    /* Invented inputs would meet any `must`. */
    if (fact->ledger->results == RESULTS_REQUIRED && cell->musts->len > 0 && fact->lacks_results)
        return ruling(fact, VERDICT_NOT_CHECKABLE, NEEDS_RESULTS);
    return rule_on_derived(fact);
}

/* The power of 1000 by which a number with a unit is off; 0 if that is not its mistake. */
static int unit_slip(const fact_t *fact)
{
    const dimension_t dimension = fact->answer->dimension;
    if (dimension == DIMENSION_PERCENT || dimension == DIMENSION_RATIO || isnan(fact->written) ||
        fact_has_fallen(fact) || rule_alone(fact).verdict != VERDICT_WRONG)
        return 0;
    const bool is_derived = fact->cell->is_derived;
    const values_t *const others = is_derived ? &fact->expected[K_DECIMAL] : &fact->stand_ins;
    /* With no results, any small number would pass for a count that lost its "million". */
    const bool is_guess = dimension == DIMENSION_COUNT && !is_derived;
    const bool takes_other = isnan(fact->measured.value) && others->count > 0 && !is_guess;
    return derive_unit_slip(fact, takes_other ? others->at[0] : fact->measured.value);
}

ruling_t ruling_on(const fact_t *fact)
{
    const ruling_t alone = rule_alone(fact);
    const int slip = alone.verdict == VERDICT_WRONG ? unit_slip(fact) : 0;
    const bool is_unconfirmed =
        !fact->cell->is_derived && fact->measured.agreement == TABLES_SILENT;
    EACH (const lab_cell_t, other, slip ? fact->answer->cells : NULL) {
        const fact_t *const earlier = ledger_fact(fact->ledger, other);
        if (earlier >= fact || unit_slip(earlier) != slip)
            continue;
        if (is_unconfirmed && fact->ledger->results == RESULTS_REQUIRED)
            return ruling(fact, VERDICT_NOT_CHECKABLE, NEEDS_RESULTS);
        return ruling(fact, is_unconfirmed ? VERDICT_PLAUSIBLE : VERDICT_RIGHT,
                      "the wrong unit of %s again, which costs once", other->name);
    }
    return alone;
}
