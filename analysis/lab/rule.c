/* A formula or a check of one cell: whether its units fit, and what its names mean. */
#include <math.h>
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "common/number.h"
#include "common/text.h"

typedef enum {
    SORT_NUMBER,
    SORT_TEXT,
    SORT_CONDITION,
} sort_t;

/*
 * A value's unit, as powers of the second, the joule and the percent: a power in watts is
 * joules^1 seconds^-1. Counts and bytes have no unit, as a bare 8 or 64 turns one into the other.
 *
 * A literal 100 is ambiguous: "100 * misses / accesses" makes a percentage, and "100 * size" does
 * not. So the power of the percent is a range, of all that it may be: 100 is 0 to 1, and 0.01 is
 * -1 to 0. Two units agree if their ranges overlap.
 */
typedef struct {
    int least;
    int most;
} range_t;

typedef struct {
    sort_t sort;
    int seconds;
    int joules;
    range_t percent;
    bool is_free; /* only of numbers with no unit, so it takes whatever unit is wanted */
} units_t;

static units_t units_of(dimension_t dimension)
{
    static const units_t units[] = {
        [DIMENSION_TEXT] = {.sort = SORT_TEXT},    [DIMENSION_SECONDS] = {.seconds = 1},
        [DIMENSION_PERCENT] = {.percent = {1, 1}}, [DIMENSION_HERTZ] = {.seconds = -1},
        [DIMENSION_JOULES] = {.joules = 1},        [DIMENSION_WATTS] = {.joules = 1, .seconds = -1},
    };
    return units[dimension];
}

static bool agree(units_t a, units_t b)
{
    return a.sort == b.sort &&
           (a.is_free || b.is_free ||
            (a.seconds == b.seconds && a.joules == b.joules && a.percent.least <= b.percent.most &&
             b.percent.least <= a.percent.most));
}

static const char *units_name(units_t units)
{
    static const struct {
        dimension_t dimension;
        const char *name;
    } names[] = {
        {DIMENSION_TEXT, "a name"},          {DIMENSION_RATIO, "a plain number"},
        {DIMENSION_PERCENT, "a percentage"}, {DIMENSION_SECONDS, "a time"},
        {DIMENSION_HERTZ, "a rate"},         {DIMENSION_JOULES, "an energy"},
        {DIMENSION_WATTS, "a power"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (agree(units, units_of(names[i].dimension)))
            return names[i].name;
    }
    if (units.sort == SORT_CONDITION)
        return "a condition";
    return units.seconds || units.joules ? "a mix of units"
                                         : "a number that is off by a factor of 100";
}

static bool mismatch(const char *who, units_t got, units_t wanted, GError **error)
{
    const char *remedy = "change the formula or the unit; a number may have a unit, as in 2 GHz";
    if (got.sort != wanted.sort)
        remedy = "put a choice or a function's name in quotes, and a condition in if()";
    else if (got.seconds == wanted.seconds && got.joules == wanted.joules)
        remedy = got.percent.least > wanted.percent.most
                     ? "divide a percentage by 100"
                     : "multiply by 100, or use percent(part, whole)";
    return fail_input(error, "unit mismatch: %s needs %s, and gets %s; %s", who, units_name(wanted),
                      units_name(got), remedy);
}

static units_t leaf_units(const expression_t *node)
{
    if (node->kind == EXPRESSION_TEXT)
        return units_of(DIMENSION_TEXT);
    const lab_operand_t *const operand = node->meaning;
    if (node->kind == EXPRESSION_NAME && operand->cell)
        return units_of(operand->cell->answer->dimension);
    if (node->dimension != DIMENSION_TEXT)
        return units_of(node->dimension);
    if (node->kind == EXPRESSION_NUMBER && node->number == 100)
        return (units_t){.percent = {0, 1}, .is_free = true};
    if (node->kind == EXPRESSION_NUMBER && node->number == 0.01)
        return (units_t){.percent = {-1, 0}, .is_free = true};
    return (units_t){.is_free = true};
}

/* Multiplying adds powers. Dividing subtracts them, which swaps the ends of a range. */
static units_t product_of(const lab_function_t *function, const units_t *arguments)
{
    units_t units =
        function->gives_percent ? units_of(DIMENSION_PERCENT) : (units_t){.is_free = true};
    for (size_t i = 0; i < function->count; i++) {
        const int power = function->powers[i];
        const units_t of = arguments[i];
        units.seconds += power * of.seconds;
        units.joules += power * of.joules;
        units.percent.least += MIN(power * of.percent.least, power * of.percent.most);
        units.percent.most += MAX(power * of.percent.least, power * of.percent.most);
        units.is_free &= of.is_free;
    }
    return units;
}

/* A number with no unit takes the other's, but the 1 of "1 - share" is a whole. */
static bool unify(const expression_t *call, units_t *pair, GError **error)
{
    const bool is_from_whole = strcmp(call->text, "-") == 0 &&
                               call->arguments[0]->kind == EXPRESSION_NUMBER &&
                               strcmp(call->arguments[0]->text, "1") == 0;
    if (is_from_whole && pair[1].percent.least > 0)
        pair[0].is_free = false;
    if (!agree(pair[0], pair[1]))
        return mismatch(call->text, pair[1], pair[0], error);
    pair[0] = pair[1] = pair[0].is_free ? pair[1] : pair[0];
    return true;
}

static bool check_arguments(const expression_t *call, const units_t *arguments, GError **error)
{
    const lab_function_t *const function = call->meaning;
    const bool takes_names = strcmp(call->text, "==") == 0 || strcmp(call->text, "!=") == 0;
    for (size_t i = 0; i < call->count; i++) {
        const bool is_test = function->units == UNITS_CHOICE && i == 0;
        units_t wanted = {.is_free = function->units != UNITS_PLAIN};
        if (function->units == UNITS_LOGIC || is_test)
            wanted.sort = SORT_CONDITION;
        else if (arguments[i].sort == SORT_TEXT && (takes_names || function->units == UNITS_CHOICE))
            continue;
        if (!agree(arguments[i], wanted))
            return mismatch(call->text, arguments[i], wanted, error);
    }
    return true;
}

static bool find_units(const expression_t *node, units_t *units, GError **error)
{
    if (node->kind != EXPRESSION_CALL) {
        *units = leaf_units(node);
        return true;
    }
    const lab_function_t *const function = node->meaning;
    units_t arguments[EXPRESSION_ARGUMENT_LIMIT] = {0};
    for (size_t i = 0; i < node->count; i++) {
        if (!find_units(node->arguments[i], &arguments[i], error))
            return false;
    }
    if (!check_arguments(node, arguments, error))
        return false;
    if (function->units == UNITS_CHOICE) {
        const bool is_unified = unify(node, arguments + 1, error);
        *units = arguments[1];
        return is_unified;
    }
    if ((function->units == UNITS_ALIKE || function->units == UNITS_COMPARISON) &&
        !unify(node, arguments, error))
        return false;
    *units = product_of(function, arguments);
    /* Amdahl's law and the like give a plain number, whatever they are given. */
    units->is_free &= function->units != UNITS_PLAIN || !function->working;
    if (function->units == UNITS_COMPARISON || function->units == UNITS_LOGIC)
        *units = (units_t){.sort = SORT_CONDITION};
    return true;
}

/* "time * 1000" for an answer in ms. */
static bool converts(const expression_t *node, double scale)
{
    if (scale == 1 || node->kind != EXPRESSION_CALL || !strchr("*/", *node->text))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const expression_t *const argument = node->arguments[i];
        const bool is_bare =
            argument->kind == EXPRESSION_NUMBER && argument->dimension == DIMENSION_TEXT;
        const double factor = *node->text == '/' && i ? 1 / argument->number : argument->number;
        if (is_bare ? fabs(factor * scale - 1) < 1e-9 : !i && converts(argument, scale))
            return true;
    }
    return false;
}

/* For an expression whose names are looked up. Sets whether it is a condition or a value. */
static bool units_check(const expression_t *expression, const lab_answer_t *answer,
                        bool *is_condition, GError **error)
{
    *is_condition = false;
    if (expression->kind == EXPRESSION_CALL) {
        const lab_function_t *const top = expression->meaning;
        *is_condition = top->units == UNITS_COMPARISON || top->units == UNITS_LOGIC;
    }
    units_t units;
    if (!find_units(expression, &units, error))
        return false;
    if (*is_condition)
        return true;
    if (!agree(units, units_of(answer->dimension)))
        return mismatch(answer->id, units, units_of(answer->dimension), error);
    const bool is_bare = expression->kind == EXPRESSION_NUMBER && units.is_free;
    if (converts(expression, answer->scale) || (is_bare && answer->scale != 1))
        return fail_input(error,
                          "unit mismatch: a formula works in%s, and plab converts to %s; remove "
                          "the factor, or give the number its unit",
                          unit_symbol(answer->dimension), answer->unit);
    return true;
}

#define RULE_BYTES_LIMIT MIB

typedef struct {
    loader_t *loader;
    const lab_cell_t *cell;
    lab_rule_t *rule;
    size_t line;
} binder_t;

static bool set_operand(const binder_t *binder, expression_t *node, lab_operand_t wanted)
{
    GPtrArray *const operands = binder->rule->operands;
    EACH (const lab_operand_t, operand, operands) {
        if (operand->cell == wanted.cell && operand->given == wanted.given &&
            g_strcmp0(operand->setting, wanted.setting) == 0 &&
            operand->is_typed == wanted.is_typed)
            node->meaning = operand;
    }
    if (node->meaning)
        return true;
    if (operands->len == LAB_OPERAND_LIMIT) {
        loader_fault(binder->loader, binder->line,
                     "over the limit of %d names a formula; split it between two answers",
                     LAB_OPERAND_LIMIT);
        return false;
    }
    wanted.index = operands->len;
    node->meaning = arena_take(binder->loader->lab->arena, g_memdup2(&wanted, sizeof wanted));
    g_ptr_array_add(operands, (void *)node->meaning);
    return true;
}

static bool is_setting(loader_t *loader, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);
    if (!parts[1] || !loader_config(loader))
        return false;
    g_autoptr(json_t) settings = config_to_json(loader->config);
    double value;
    return number_parse(json_get_text(json_object_get(settings, parts[0]), parts[1]), &value);
}

/* What the cell's case, or the case in square brackets, gives the name. */
static const char *case_value(const binder_t *binder, const expression_t *node)
{
    if (!node->selector)
        return loader_case_value(binder->cell, node->text);
    const lab_cell_t in_case = {.row = loader_case(binder->loader, node->selector)};
    return loader_case_value(&in_case, node->text);
}

static bool bind_value(const binder_t *binder, expression_t *node, const char *value)
{
    g_autofree char *name = g_strndup(value + (*value == '{'), strcspn(value + 1, "}"));
    const lab_given_t *const given =
        *value == '{' ? loader_find(binder->loader->lab->givens, name) : NULL;
    if (given && given->is_number)
        return set_operand(binder, node, (lab_operand_t){.given = given});
    if (!number_parse(value, &node->number)) {
        loader_fault(binder->loader, binder->line, "%s is %s, which is no number; use another name",
                     node->text, value);
        return false;
    }
    node->kind = EXPRESSION_NUMBER;
    node->text = arena_text(binder->loader->lab->arena, value);
    return true;
}

static bool bind_name(const binder_t *binder, expression_t *node, bool is_typed)
{
    loader_t *const loader = binder->loader;
    const lab_answer_t *const answer = g_hash_table_lookup(loader->answers, node->text);
    if (answer && answer->kind != ANSWER_PROSE) {
        const lab_cell_t *const cell =
            loader_cell(loader, binder->cell, answer, node->selector, binder->line);
        return cell &&
               set_operand(binder, node, (lab_operand_t){.cell = cell, .is_typed = is_typed});
    }
    if (case_value(binder, node))
        return bind_value(binder, node, case_value(binder, node));
    if (loader_find(loader->lab->givens, node->text) && !node->selector) {
        g_autofree char *braced = g_strconcat("{", node->text, "}", NULL);
        return bind_value(binder, node, braced);
    }
    if (is_setting(loader, node->text))
        return set_operand(binder, node, (lab_operand_t){.setting = node->text});
    loader_fault(
        loader, binder->line,
        "unknown name %s; use an answer (%s), a given (%s) or a value of the row's [case], "
        "and put a choice in quotes",
        node->text, loader_names(loader, loader->lab->answers),
        loader_names(loader, loader->lab->givens));
    return false;
}

/* Quoted text is spelled as the answer that it stands for, or is compared with, spells it. */
static bool bind_text(const binder_t *binder, expression_t *node, const lab_answer_t *answer)
{
    g_autofree char *name = NULL;
    if (answer->kind == ANSWER_COMPLEXITY)
        name = complexity_read(node->text);
    else if (answer->spellings && answer->spellings->len > 0)
        name = g_strdup(naming_find(node->text, answer->spellings).name);
    else
        name = naming_function(node->text);
    if (name) {
        node->number = lab_text_value(name);
        g_ptr_array_add(binder->rule->texts, node);
        return true;
    }
    loader_fault(binder->loader, binder->line, "unknown name \"%s\"; %s", node->text,
                 answer->kind == ANSWER_COMPLEXITY ? "write a complexity such as O(n log n)"
                 : answer->kind == ANSWER_CHOICE   ? "use one of the answer's choices"
                                                   : "add it to functions, under [lab]");
    return false;
}

static const lab_answer_t *answer_compared(const binder_t *binder, const expression_t *call)
{
    for (size_t i = 0; i < call->count; i++) {
        const expression_t *const side = call->arguments[i];
        if (side->kind == EXPRESSION_NAME &&
            g_hash_table_contains(binder->loader->answers, side->text))
            return g_hash_table_lookup(binder->loader->answers, side->text);
    }
    return binder->cell->answer;
}

static bool bind(const binder_t *binder, expression_t *node, const lab_answer_t *spelled_as,
                 bool is_typed)
{
    if (node->kind == EXPRESSION_NUMBER)
        return true;
    if (node->kind == EXPRESSION_TEXT)
        return bind_text(binder, node, spelled_as);
    if (node->kind == EXPRESSION_NAME)
        return bind_name(binder, node, is_typed);
    const lab_function_t *const function = functions_find(node->text);
    if (!function) {
        g_autofree char *names = functions_names();
        loader_fault(binder->loader, binder->line, "unknown function %s; there are %s", node->text,
                     names);
        return false;
    }
    if (function->count != node->count) {
        loader_fault(binder->loader, binder->line, "%s takes %zu argument%s; give it so many",
                     node->text, function->count, function->count == 1 ? "" : "s");
        return false;
    }
    node->meaning = function;
    if (function->units == UNITS_COMPARISON)
        spelled_as = answer_compared(binder, node);
    bool is_bound = true;
    for (size_t i = 0; i < node->count; i++)
        is_bound &= bind(binder, node->arguments[i], spelled_as,
                         is_typed || strcmp(node->text, "typed") == 0);
    return is_bound;
}

static const char *find_colon(const char *text)
{
    for (bool is_quoted = false; *text && (is_quoted || *text != ':'); text++)
        is_quoted ^= *text == '"';
    return text;
}

const lab_rule_t *load_rule(loader_t *loader, const lab_cell_t *cell, const char *text, size_t line,
                            rule_wanted_t wanted)
{
    loader->rule_bytes += strlen(text);
    if (loader->rule_bytes > RULE_BYTES_LIMIT) {
        loader_fault(loader, 1,
                     "over the limit of 1 MiB of formulas, counted for each cell; split the lab");
        return NULL;
    }
    const char *const colon = find_colon(text);
    g_autofree char *source = g_strndup(text, (size_t)(colon - text));
    g_autoptr(GError) problem = NULL;
    expression_t *const expression = expression_parse(loader->lab->arena, source, &problem);
    if (!expression) {
        loader_fault(loader, line, "%s", problem->message);
        return NULL;
    }
    lab_rule_t *const rule = loader_new(loader, sizeof *rule);
    *rule = (lab_rule_t){
        .expression = expression, .operands = loader_list(loader), .texts = loader_list(loader)};
    if (*colon && colon[1])
        rule->message = loader_text(loader, g_strstrip(g_strdup(colon + 1)));
    const binder_t binder = {loader, cell, rule, line};
    if (!bind(&binder, expression, cell->answer, false))
        return NULL;

    /* A wrong formula may well have the wrong unit: that can be the mistake. */
    if (!units_check(expression, cell->answer, &rule->is_condition, &problem) &&
        (wanted != RULE_EITHER || rule->is_condition)) {
        loader_fault(loader, line, "%s", problem->message);
        return NULL;
    }
    if (wanted == RULE_EITHER || rule->is_condition == (wanted == RULE_CONDITION))
        return rule;
    loader_fault(loader, line, "%s",
                 rule->is_condition ? "this is a condition, and a value is needed; use must = ..."
                                    : "this is a value, and a condition is needed; compare it");
    return NULL;
}
