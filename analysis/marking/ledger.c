#include "analysis/marking/ledger.h"

#include <math.h>
#include <string.h>

#include "analysis/formats/sheet/words.h"
#include "common/text.h"

enum {
    TABLE_NAME_LIMIT = 2000, /* functions of one table that a typed name is looked for among */
    UNIT_STEPS = 3,          /* of 1000 each, from seconds to nanoseconds */
};

const fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell)
{
    return &ledger->facts[cell->index];
}

const typed_t *ledger_typed(const ledger_t *ledger, const lab_cell_t *cell)
{
    return &ledger->sheet->typed[cell->index];
}

bool ledger_has_fallen(const ledger_t *ledger, const lab_cell_t *cell)
{
    const flaw_t *const flaw = &ledger_fact(ledger, cell)->flaw;
    return flaw->cause || (flaw->reason && flaw->stand_ins.count == 0);
}

const char *ledger_table_name(const ledger_t *ledger, const lab_answer_t *answer, const char *text)
{
    g_autofree char *name =
        answer->kind == ANSWER_COMPLEXITY ? complexity_read(text) : naming_function(text);
    EACH (const spelling_t, spelling, answer->spellings) {
        if (name && g_ascii_strcasecmp(spelling->spelling, name) == 0)
            return spelling->name;
    }
    return arena_text(ledger->arena, name ? name : text);
}

static const char *name_of(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    EACH (const lab_rule_t, rule, cell->formulas) {
        EACH (const expression_t, quoted, rule->texts) {
            if (quoted->number == value)
                return quoted->text;
        }
    }
    for (guint i = 0; i < ledger->lab->cells->len; i++) {
        const fact_t *const fact = &ledger->facts[i];
        if (fact->measured.value == value || fact->written.value == value)
            return fact->measured.value == value ? fact->measured.name : fact->written.name;
    }
    return NULL;
}

const char *ledger_value_text(const ledger_t *ledger, const lab_cell_t *cell, double value)
{
    const lab_answer_t *const answer = cell->answer;
    if (answer->kind != ANSWER_NUMBER) {
        const char *const name = name_of(ledger, cell, value);
        const bool is_bare = name && answer->kind == ANSWER_COMPLEXITY && !strchr(name, '(');
        return arena_format(ledger->arena, is_bare ? "O(%s)" : "%s", name ? name : "?");
    }
    if (answer->scale != 1)
        return arena_format(ledger->arena, "%s %s", number_rounded(value / answer->scale).text,
                            answer->unit);
    const bool is_whole =
        answer->dimension == DIMENSION_COUNT || answer->dimension == DIMENSION_BYTES;
    return arena_format(
        ledger->arena, "%s%s",
        (is_whole && isfinite(value) ? number_grouped(value) : number_rounded(value)).text,
        unit_symbol(answer->dimension));
}

/* 1. Written. */

static void add_quoted(const ledger_t *ledger, const lab_cell_t *cell, const GPtrArray *rules,
                       GArray *spellings)
{
    EACH (const lab_rule_t, rule, rules) {
        EACH (const expression_t, quoted, rule->texts) {
            const spelling_t spelling = {ledger_table_name(ledger, cell->answer, quoted->text),
                                         quoted->text};
            g_array_append_val(spellings, spelling);
        }
    }
}

static written_t named(const char *name)
{
    return (written_t){.value = lab_text_value(name), .name = name};
}

static written_t unclear(const char *problem)
{
    return (written_t){.value = NAN, .problem = problem};
}

/* It is looked for among the lab's names, those in the cell's rules, and those in the results. */
static written_t read_name(const ledger_t *ledger, const lab_cell_t *cell, const char *text)
{
    static pattern_t identifier = {.source = "[A-Za-z_]{2}"};
    const lab_answer_t *const answer = cell->answer;
    g_autoptr(GArray) spellings = g_array_copy(answer->spellings);
    add_quoted(ledger, cell, cell->formulas, spellings);
    add_quoted(ledger, cell, cell->wrongs, spellings);
    const GPtrArray *const measured = lookup_texts(ledger, cell->reading);
    for (guint i = 0; i < MIN(measured->len, TABLE_NAME_LIMIT); i++) {
        const char *const name = ledger_table_name(ledger, answer, measured->pdata[i]);
        g_array_append_val(spellings, ((spelling_t){name, name}));
    }
    const named_t found = naming_find(text, spellings);
    if (found.name)
        return named(found.name);
    if (found.is_doubtful)
        return unclear("it does not give just one name");
    /* A student's copy of the lab does not know the choices. */
    if (answer->kind == ANSWER_CHOICE)
        return unclear(ledger->lab->is_handout ? NULL : "it is none of the choices");
    if (!pattern_matches(&identifier, text))
        return unclear("it is not the name of a function");
    if (measured->len == 0 && answer->spellings->len > 0 && strstr(text, "::"))
        return unclear("the lab does not list this function, which may be a library's");
    written_t written = named(ledger_table_name(ledger, answer, text));
    written.is_unknown = measured->len > 0 || answer->spellings->len > 0;
    return written;
}

static written_t read_cell(const ledger_t *ledger, const lab_cell_t *cell)
{
    const typed_t *const typed = ledger_typed(ledger, cell);
    if (!typed->text || typed->problem)
        return unclear(typed->problem);
    if (cell->answer->kind == ANSWER_COMPLEXITY) {
        const char *const name = arena_take(ledger->arena, complexity_read(typed->text));
        return name ? named(name) : unclear("it does not give just one complexity, such as O(n^2)");
    }
    return cell->answer->spellings ? read_name(ledger, cell, typed->text)
                                   : (written_t){.value = sheet_number(ledger->sheet, cell)};
}

/* The cells that one sentence is about, so that the grader reads it once. */
typedef struct {
    const char *message;
    const lab_cell_t *first;
    size_t count;
} doubt_t;

static void add_doubt(GArray *doubts, const lab_cell_t *cell, const char *message)
{
    EACH (doubt_t, doubt, doubts) {
        if (g_str_equal(doubt->message, message)) {
            doubt->count++;
            return;
        }
    }
    g_array_append_val(doubts, ((doubt_t){message, cell, 1}));
}

/* 2. Measured, and actual. `known` has the actual value of each cell, or else the written one. */

static void measure_cell(ledger_t *ledger, const lab_cell_t *cell, double *known, GArray *doubts)
{
    fact_t *const fact = &ledger->facts[cell->index];
    const measured_t found = lookup_cell(ledger, cell);
    /* The sheet may come from other runs than the files that were imported. */
    const bool is_other_run = found.agreement == TABLES_DIFFER &&
                              (found.source & SOURCE_IMPORTED) &&
                              ledger->results != RESULTS_REQUIRED;
    if (cell->is_derived)
        fact->is_printed = found.agreement == TABLES_AGREE || lookup_is_printed(ledger, cell);
    else if (!is_other_run)
        fact->measured = found;
    else if (!isnan(fact->written.value))
        add_doubt(doubts, cell, "the imported results have another value");

    fact->actual = fact->measured.value;
    fact->lacks_results = !cell->is_derived && cell->reading && isnan(fact->actual);
    bool rests_on_results = false;
    EACH (const lab_cell_t, input, cell->is_derived ? cell->needs : NULL) {
        rests_on_results |= !isnan(ledger_fact(ledger, input)->actual);
        fact->lacks_results |= ledger_fact(ledger, input)->lacks_results;
    }
    EACH (const lab_rule_t, formula, cell->formulas) {
        if (rests_on_results && isnan(fact->actual))
            fact->actual = derive_from(ledger, formula, known);
    }
    known[cell->index] = isnan(fact->actual) ? fact->written.value : fact->actual;
}

/* 3. Flaws. */

static bool is_in_range(const lab_cell_t *cell, double value)
{
    return value <= cell->high && (cell->excludes_low ? value > cell->low : value >= cell->low);
}

static const char *range_flaw(const ledger_t *ledger, const lab_cell_t *cell)
{
    const written_t written = ledger_fact(ledger, cell)->written;
    if (written.is_unknown)
        return "the program has no such function";
    /* A student's copy of the lab cannot tell which cells are derived. */
    const bool has_range = !cell->is_derived && (cell->reading || !ledger->lab->is_handout);
    if (!has_range || cell->answer->kind != ANSWER_NUMBER || isnan(written.value) ||
        is_in_range(cell, written.value))
        return NULL;
    const char *const low = ledger_value_text(ledger, cell, cell->low);
    const char *const advice = cell->low > 0 ? ": check the unit" : "";
    if (cell->high >= G_MAXDOUBLE)
        return arena_format(ledger->arena, "it must be finite and %s %s%s",
                            cell->excludes_low ? "above" : "at least", low, advice);
    return arena_format(ledger->arena, "it must be %s %s, and not over %s%s",
                        cell->excludes_low ? "above" : "at least", low,
                        ledger_value_text(ledger, cell, cell->high), advice);
}

/*
 * A slip costs once. So what follows from a miscopied reading may follow from the true one, and
 * what follows from a number in the wrong unit may follow from it in that unit or in the right one.
 */
static values_t stand_ins_for(const ledger_t *ledger, const lab_cell_t *cell)
{
    const fact_t *const fact = ledger_fact(ledger, cell);
    const lab_answer_t *const answer = cell->answer;
    const double typed = fact->written.value;
    values_t values = {0};
    if (answer->kind != ANSWER_NUMBER)
        return values;
    values_add(&values, fact->measured.value);
    if (answer->dimension == DIMENSION_PERCENT || answer->dimension == DIMENSION_RATIO ||
        cell->is_derived)
        return values;
    const bool is_measured = values.count > 0;
    for (int power = -UNIT_STEPS; !is_measured && !is_in_range(cell, typed) && power <= UNIT_STEPS;
         power++) {
        if (is_in_range(cell, typed * pow(1000, power)))
            values_add(&values, typed * pow(1000, power));
    }
    const quantity_t quantity = ledger_typed(ledger, cell)->quantity;
    if (is_measured ? derive_unit_slip(quantity, values.at[0], ledger->tolerance) != 0
                    : values.count > 0)
        values_add(&values, typed);
    return values;
}

/* For a check of what was typed. What was really measured can be, whatever the lab expected. */
static void rule_out(ledger_t *ledger, const lab_cell_t *cell, const char *reason, GArray *doubts)
{
    fact_t *const fact = &ledger->facts[cell->index];
    if (!reason)
        return;
    if (fact->measured.agreement == TABLES_AGREE || fact->is_printed)
        add_doubt(doubts, cell,
                  arena_format(ledger->arena, "the results have it so, but %s", reason));
    /* The lab's own words say more than its range does, but not more than an unknown name. */
    else if (!(fact->flaw.reason && fact->written.is_unknown))
        fact->flaw = (flaw_t){reason, .stand_ins = stand_ins_for(ledger, cell)};
}

/* What is already known to be false must not put another cell in the wrong. */
static double *credible_values(const ledger_t *ledger)
{
    double *const values = ARENA_NEW(ledger->arena, double, ledger->lab->cells->len + 1);
    for (guint i = 0; i < ledger->lab->cells->len; i++) {
        const fact_t *const fact = &ledger->facts[i];
        const bool is_false =
            fact->flaw.reason || fact->flaw.cause || fact->measured.agreement == TABLES_DIFFER;
        values[i] = is_false ? NAN : fact->written.value;
    }
    return values;
}

/* The message of the first rule that fails if the cell is `own` and the others have `values`. */
static const char *broken_rule(const ledger_t *ledger, const lab_cell_t *cell,
                               const GPtrArray *rules, double own, double *values)
{
    const double before = values[cell->index];
    const char *message = NULL;
    values[cell->index] = own;
    EACH (const lab_rule_t, rule, rules) {
        if (!message && !isnan(own) && derive_from(ledger, rule, values) == 0)
            message = rule->message;
    }
    values[cell->index] = before;
    return message;
}

static void find_flaws(ledger_t *ledger, const double *known, GArray *doubts)
{
    EACH (const lab_cell_t, cell, ledger->lab->order)
        rule_out(ledger, cell, range_flaw(ledger, cell), doubts);
    double *const typed = credible_values(ledger);
    double *const actual = credible_values(ledger);
    for (guint i = 0; i < ledger->lab->cells->len; i++)
        actual[i] = isnan(ledger->facts[i].actual) ? actual[i] : known[i];
    EACH (const lab_cell_t, cell, ledger->lab->cells) {
        fact_t *const fact = &ledger->facts[cell->index];
        rule_out(ledger, cell,
                 broken_rule(ledger, cell, cell->possibles, fact->written.value, typed), doubts);
        /* What was typed can neither meet nor miss a `must` that the results decide. */
        const char *const missed =
            broken_rule(ledger, cell, cell->musts, known[cell->index], actual);
        if (missed && isnan(fact->actual))
            rule_out(ledger, cell, missed, doubts);
        else if (missed)
            fact->flaw = (flaw_t){.reason = missed};
    }
}

static const lab_cell_t *fallen_under(const ledger_t *ledger, const lab_cell_t *cell)
{
    if (!cell || !ledger_has_fallen(ledger, cell))
        return NULL;
    const flaw_t *const flaw = &ledger_fact(ledger, cell)->flaw;
    return flaw->reason ? cell : flaw->cause;
}

static const lab_cell_t *find_cause(const ledger_t *ledger, const lab_cell_t *cell)
{
    if (ledger_fact(ledger, cell)->measured.agreement == TABLES_AGREE)
        return NULL;
    const lab_cell_t *cause = fallen_under(ledger, cell->about);
    if (cell->formulas->len > 0) {
        const lab_rule_t *const usual = cell->formulas->pdata[0];
        EACH (const lab_operand_t, operand, usual->operands)
            cause = cause ? cause : fallen_under(ledger, operand->cell);
    } else if (cell->reading) {
        EACH (const lab_filter_t, filter, cell->reading->filters)
            cause = cause ? cause : fallen_under(ledger, filter->cell);
    }
    return cause;
}

/* 5. Doubts. */

static void list_doubts(ledger_t *ledger, GArray *doubts)
{
    double *const typed = credible_values(ledger);
    EACH (const lab_cell_t, cell, ledger->lab->cells) {
        const char *const broken =
            broken_rule(ledger, cell, cell->shoulds, typed[cell->index], typed);
        if (broken)
            add_doubt(doubts, cell, broken);
    }
    EACH (const doubt_t, doubt, doubts) {
        const char *const more =
            doubt->count > 1
                ? arena_format(ledger->arena, ", and %zu more like it,", doubt->count - 1)
                : "";
        g_ptr_array_add(ledger->doubts,
                        arena_format(ledger->arena, "%s%s lost no points for this: %s",
                                     doubt->first->name, more, doubt->message));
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
    ledger_t *const ledger = ARENA_NEW(arena, ledger_t, 1);
    *ledger = (ledger_t){
        .arena = arena,
        .lab = lab,
        .sheet = sheet,
        .givens = givens,
        .runs = runs,
        .config = config,
        .tolerance = {.share = config_number(config, "rubric", "tolerance_pct") / 100,
                      .last_digits = config_number(config, "rubric", "last_digit_units")},
        .results = results_rule(lab, config),
        .facts = ARENA_NEW(arena, fact_t, lab->cells->len + 1),
        .doubts = arena_pointers(arena),
    };
    GArray *const doubts = arena_array(arena, sizeof(doubt_t));
    double *const known = ARENA_NEW(arena, double, lab->cells->len + 1);
    EACH (const lab_cell_t, cell, lab->cells)
        ledger->facts[cell->index] = (fact_t){read_cell(ledger, cell), .measured.value = NAN};
    EACH (const lab_cell_t, cell, lab->order)
        measure_cell(ledger, cell, known, doubts);
    find_flaws(ledger, known, doubts);
    EACH (const lab_cell_t, cell, lab->order) {
        fact_t *const fact = &ledger->facts[cell->index];
        fact->flaw.cause = find_cause(ledger, cell);
        for (int k_way = 0; k_way < K_WAYS; k_way++)
            fact->expected[k_way] = derive_cell(ledger, cell, k_way);
    }
    list_doubts(ledger, doubts);
    return ledger;
}
