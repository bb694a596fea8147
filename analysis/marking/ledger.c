#include "analysis/marking/ledger.h"

#include "analysis/formats/sheet/words.h"

/* Functions of one table that a typed name is looked for among. */
enum { TABLE_NAME_LIMIT = 2000 };

fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell)
{
    return cell ? &g_array_index(ledger->facts, fact_t, cell->index) : NULL;
}

bool fact_has_fallen(const fact_t *fact)
{
    return fact->cause || (fact->flaw && fact->stand_ins.count == 0);
}

const char *fact_name_for(const fact_t *fact, const char *text)
{
    g_autofree char *name =
        fact->answer->kind == ANSWER_COMPLEXITY ? complexity_read(text) : naming_function(text);
    EACH (const spelling_t, spelling, fact->answer->spellings) {
        if (name && g_ascii_strcasecmp(spelling->spelling, name) == 0)
            return spelling->name;
    }
    return arena_text(fact->ledger->arena, name ? name : text);
}

static const char *name_of(const fact_t *fact, double value)
{
    EACH (const lab_rule_t, rule, fact->cell->formulas) {
        EACH (const expression_t, quoted, rule->texts) {
            if (quoted->number == value)
                return quoted->text;
        }
    }
    EACH (const fact_t, other, fact->ledger->facts) {
        if (other->measured.value == value || other->written == value)
            return other->measured.value == value ? other->measured.name : other->name;
    }
    return NULL;
}

const char *fact_show(const fact_t *fact, double value)
{
    arena_t *const arena = fact->ledger->arena;
    const lab_answer_t *const answer = fact->answer;
    if (answer->kind != ANSWER_NUMBER) {
        const char *const name = name_of(fact, value);
        const bool is_bare = name && answer->kind == ANSWER_COMPLEXITY && !strchr(name, '(');
        return arena_format(arena, is_bare ? "O(%s)" : "%s", name ? name : "?");
    }
    if (answer->scale != 1)
        return arena_format(arena, "%s %s", ROUNDED(value / answer->scale), answer->unit);
    const bool is_whole = isfinite(value) && (answer->dimension == DIMENSION_COUNT ||
                                              answer->dimension == DIMENSION_BYTES);
    return arena_format(arena, "%s%s", is_whole ? GROUPED(value) : ROUNDED(value),
                        unit_symbol(answer->dimension));
}

static void add_doubt(const fact_t *fact, const char *message)
{
    doubt_t *const doubt = FIND_BY(fact->ledger->doubts, doubt_t, message, message);
    if (doubt)
        doubt->count++;
    else
        APPEND(fact->ledger->doubts, doubt_t, message, fact->cell, 1);
}

/* 1. Written. */

static void add_quoted(const fact_t *fact, const GPtrArray *rules, GArray *spellings)
{
    EACH (const lab_rule_t, rule, rules) {
        EACH (const expression_t, quoted, rule->texts)
            APPEND(spellings, spelling_t, fact_name_for(fact, quoted->text), quoted->text);
    }
}

/*
 * It is looked for among the lab's names, those in the cell's rules, and those in the results.
 * Gives why it is not one clear name, or NULL.
 */
static const char *read_name(fact_t *fact, const char *text)
{
    static pattern_t identifier = {.source = "[A-Za-z_]{2}"};
    const lab_answer_t *const answer = fact->answer;
    g_autoptr(GArray) spellings = g_array_copy(answer->spellings);
    add_quoted(fact, fact->cell->formulas, spellings);
    add_quoted(fact, fact->cell->wrongs, spellings);
    const GPtrArray *const measured = lookup_texts(fact);
    for (guint i = 0; i < MIN(measured->len, TABLE_NAME_LIMIT); i++) {
        const char *const name = fact_name_for(fact, measured->pdata[i]);
        APPEND(spellings, spelling_t, name, name);
    }
    const named_t found = naming_find(text, spellings);
    fact->name = found.name;
    if (found.name || found.is_doubtful)
        return found.name ? NULL : "it does not give just one name";
    /* A student's copy of the lab does not know the choices. */
    if (answer->kind == ANSWER_CHOICE)
        return fact->ledger->lab->is_handout ? NULL : "it is none of the choices";
    if (!pattern_matches(&identifier, text))
        return "it is not the name of a function";
    if (measured->len == 0 && answer->spellings->len > 0 && strstr(text, "::"))
        return "the lab does not list this function, which may be a library's";
    fact->name = fact_name_for(fact, text);
    fact->is_unknown = measured->len > 0 || answer->spellings->len > 0;
    return NULL;
}

static void read_cell(fact_t *fact, const sheet_t *sheet)
{
    const char *const text = fact->typed->text;
    if (!text || fact->typed->problem) {
        fact->problem = fact->typed->problem;
    } else if (fact->answer->kind == ANSWER_COMPLEXITY) {
        fact->name = arena_take(fact->ledger->arena, complexity_read(text));
        fact->problem = fact->name ? NULL : "it does not give just one complexity, such as O(n^2)";
    } else if (fact->answer->spellings) {
        fact->problem = read_name(fact, text);
    } else {
        fact->written = sheet_number(sheet, fact->cell);
    }
    if (fact->name)
        fact->written = lab_text_value(fact->name);
}

/* 2. Measured, and actual. */

static void measure_reading(fact_t *fact)
{
    const measured_t found = lookup_cell(fact);
    /* The sheet may come from other runs than the files that were imported. */
    const bool is_other_run = found.agreement == TABLES_DIFFER &&
                              (found.source & SOURCE_IMPORTED) &&
                              fact->ledger->results != RESULTS_REQUIRED;
    if (!is_other_run)
        fact->measured = found;
    else if (!isnan(fact->written))
        add_doubt(fact, "the imported results have another value");
    fact->actual = fact->measured.value;
    fact->lacks_results = fact->cell->reading && isnan(fact->actual);
}

static void measure_derived(fact_t *fact)
{
    fact->is_printed = lookup_cell(fact).agreement == TABLES_AGREE || lookup_is_printed(fact);
    bool rests_on_results = false;
    EACH (const lab_cell_t, input, fact->cell->needs) {
        rests_on_results |= !isnan(ledger_fact(fact->ledger, input)->actual);
        fact->lacks_results |= ledger_fact(fact->ledger, input)->lacks_results;
    }
    EACH (const lab_rule_t, formula, fact->cell->formulas) {
        if (rests_on_results && isnan(fact->actual))
            fact->actual = derive_from(fact, formula, BASIS_ACTUAL);
    }
}

/* 3. Flaws. */

static bool is_in_range(const lab_cell_t *cell, double value)
{
    return value <= cell->high && (cell->excludes_low ? value > cell->low : value >= cell->low);
}

static const char *range_flaw(const fact_t *fact)
{
    const lab_cell_t *const cell = fact->cell;
    if (fact->is_unknown)
        return "the program has no such function";
    /* A student's copy of the lab cannot tell which cells are derived. */
    const bool has_range = !cell->is_derived && (cell->reading || !fact->ledger->lab->is_handout);
    if (!has_range || fact->answer->kind != ANSWER_NUMBER || isnan(fact->written) ||
        is_in_range(cell, fact->written))
        return NULL;
    const char *const side = cell->excludes_low ? "above" : "at least";
    const char *const advice = cell->low > 0 ? ": check the unit" : "";
    if (cell->high >= G_MAXDOUBLE)
        return arena_format(fact->ledger->arena, "it must be finite and %s %s%s", side,
                            fact_show(fact, cell->low), advice);
    return arena_format(fact->ledger->arena, "it must be %s %s, and not over %s%s", side,
                        fact_show(fact, cell->low), fact_show(fact, cell->high), advice);
}

/*
 * A slip costs once. So what follows from a miscopied reading may follow from the true one, and
 * what follows from a number in the wrong unit may follow from it in that unit or in the right one.
 */
static values_t stand_ins_for(const fact_t *fact)
{
    const dimension_t dimension = fact->answer->dimension;
    values_t values = {0};
    if (fact->answer->kind != ANSWER_NUMBER)
        return values;
    values_add(&values, fact->measured.value);
    if (dimension == DIMENSION_PERCENT || dimension == DIMENSION_RATIO || fact->cell->is_derived)
        return values;
    const bool is_measured = values.count > 0;
    const bool tries_units = !is_measured && !is_in_range(fact->cell, fact->written);
    for (int power = -UNIT_STEPS; tries_units && power <= UNIT_STEPS; power++) {
        if (is_in_range(fact->cell, fact->written * pow(1000, power)))
            values_add(&values, fact->written * pow(1000, power));
    }
    if (is_measured ? derive_unit_slip(fact, values.at[0]) != 0 : values.count > 0)
        values_add(&values, fact->written);
    return values;
}

/* For a check of what was typed. What was really measured can be, whatever the lab expected. */
static void rule_out(fact_t *fact, const char *reason)
{
    if (!reason)
        return;
    if (fact->measured.agreement == TABLES_AGREE || fact->is_printed) {
        add_doubt(fact,
                  arena_format(fact->ledger->arena, "the results have it so, but %s", reason));
    } else if (!(fact->flaw && fact->is_unknown)) {
        /* The lab's own words say more than its range does, but not more than an unknown name. */
        fact->flaw = reason;
        fact->stand_ins = stand_ins_for(fact);
    }
}

/* A step of its own, so that no verdict depends on the order of the cells. */
static void discredit(const ledger_t *ledger)
{
    EACH (fact_t, fact, ledger->facts)
        fact->is_discredited =
            fact->flaw || fact->cause || fact->measured.agreement == TABLES_DIFFER;
}

/* The message of the first rule that fails, provided that the cell has a value. */
static const char *broken_rule(const fact_t *fact, const GPtrArray *rules, basis_t basis)
{
    const bool has_value = !isnan(fact->written) || (basis == BASIS_ACTUAL && !isnan(fact->actual));
    EACH (const lab_rule_t, rule, rules) {
        if (has_value && derive_from(fact, rule, basis) == 0 && rule->message)
            return rule->message;
    }
    return NULL;
}

static void check_rules(fact_t *fact)
{
    rule_out(fact, broken_rule(fact, fact->cell->possibles, BASIS_CREDIBLE));
    const char *const missed = broken_rule(fact, fact->cell->musts, BASIS_ACTUAL);
    if (isnan(fact->actual)) {
        rule_out(fact, missed);
    } else if (missed) {
        /* What was typed can neither meet nor miss a `must` that the results decide. */
        fact->flaw = missed;
        fact->stand_ins.count = 0;
    }
}

/* Takes the first input that has fallen. `cell` may be NULL. */
static void rest_on(fact_t *fact, const lab_cell_t *cell)
{
    const fact_t *const input = ledger_fact(fact->ledger, cell);
    if (input && fact_has_fallen(input) && !fact->cause)
        fact->cause = input->flaw ? cell : input->cause;
}

static void find_cause(fact_t *fact)
{
    const lab_cell_t *const cell = fact->cell;
    if (fact->measured.agreement == TABLES_AGREE)
        return;
    rest_on(fact, cell->about);
    EACH (const lab_operand_t, operand, derive_inputs(cell))
        rest_on(fact, operand->cell);
    if (cell->reading && cell->formulas->len == 0) {
        EACH (const lab_filter_t, filter, cell->reading->filters)
            rest_on(fact, filter->cell);
    }
}

/* The rubric's word comes before the lab's, which an instructor cannot edit if it is shipped. */
static results_rule_t results_rule(const lab_t *lab, const config_t *config)
{
    const char *const chosen = config_text(config, "rubric", "results");
    if (strcmp(chosen, "lab") == 0)
        return lab->results;
    return strcmp(chosen, "required") == 0 ? RESULTS_REQUIRED : RESULTS_OPTIONAL;
}

ledger_t *ledger_new(arena_t *arena, const sheet_t *sheet, const givens_t *givens,
                     const GPtrArray *runs, const config_t *config)
{
    const lab_t *const lab = sheet->lab;
    ledger_t *const ledger = ARENA_MAKE(
        arena, ledger_t, arena, lab, givens, runs, config,
        .tolerance = config_number(config, "rubric", "tolerance_pct") / 100,
        .last_digits = config_number(config, "rubric", "last_digit_units"),
        .results = results_rule(lab, config), .facts = arena_array(arena, sizeof(fact_t)),
        .doubts = arena_array(arena, sizeof(doubt_t)));
    EACH (const lab_cell_t, cell, lab->cells)
        read_cell(APPEND(ledger->facts, fact_t, ledger, cell, cell->answer,
                         &sheet->typed[cell->index], .written = NAN, .measured.value = NAN,
                         .actual = NAN),
                  sheet);
    EACH (const lab_cell_t, cell, lab->order)
        (cell->is_derived ? measure_derived : measure_reading)(ledger_fact(ledger, cell));
    EACH (const lab_cell_t, cell, lab->order)
        rule_out(ledger_fact(ledger, cell), range_flaw(ledger_fact(ledger, cell)));
    discredit(ledger);
    EACH (fact_t, fact, ledger->facts)
        check_rules(fact);
    EACH (const lab_cell_t, cell, lab->order) {
        fact_t *const fact = ledger_fact(ledger, cell);
        find_cause(fact);
        for (int k_way = 0; k_way < K_WAYS; k_way++)
            fact->expected[k_way] = derive_cell(fact, k_way);
    }
    discredit(ledger);
    EACH (const fact_t, fact, ledger->facts) {
        const char *const broken = broken_rule(fact, fact->cell->shoulds, BASIS_CREDIBLE);
        if (broken && !fact->is_discredited)
            add_doubt(fact, broken);
    }
    return ledger;
}
