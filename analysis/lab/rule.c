/* A formula or a check of one cell: whether its units fit, and what its names mean. */
#include "analysis/core/json.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"

#define RULE_BYTES_LIMIT MIB

typedef enum { SORT_NUMBER, SORT_TEXT, SORT_CONDITION } sort_t;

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
    static const char *const names[] = {
        [DIMENSION_TEXT] = "a name",          [DIMENSION_COUNT] = "a plain number",
        [DIMENSION_PERCENT] = "a percentage", [DIMENSION_SECONDS] = "a time",
        [DIMENSION_HERTZ] = "a rate",         [DIMENSION_JOULES] = "an energy",
        [DIMENSION_WATTS] = "a power",
    };
    for (dimension_t each = 0; each < G_N_ELEMENTS(names); each++) {
        if (names[each] && agree(units, units_of(each)))
            return names[each];
    }
    if (units.sort == SORT_CONDITION)
        return "a condition";
    return units.seconds || units.joules ? "a mix of units"
                                         : "a number that is off by a factor of 100";
}

/* The first mismatch stays in *error, and the check goes on. */
static void require_units(const char *who, units_t got, units_t wanted, GError **error)
{
    if (*error || agree(got, wanted))
        return;
    const char *remedy = "change the formula or the unit; a number may have a unit, as in 2 GHz";
    if (got.sort != wanted.sort)
        remedy = "put a choice or a function's name in quotes, and a condition in if()";
    else if (got.seconds == wanted.seconds && got.joules == wanted.joules)
        remedy = got.percent.least > wanted.percent.most
                     ? "divide a percentage by 100"
                     : "multiply by 100, or use percent(part, whole)";
    g_set_error(error, PLAB_ERROR, PLAB_ERROR_INPUT, "unit mismatch: %s needs %s, and gets %s; %s",
                who, units_name(wanted), units_name(got), remedy);
}

static units_t leaf_units(const expression_t *node)
{
    if (node->kind == EXPRESSION_TEXT)
        return units_of(DIMENSION_TEXT);
    if (node->operand && node->operand->cell)
        return units_of(node->operand->cell->answer->dimension);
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
static units_t unify(const expression_t *call, units_t *pair, GError **error)
{
    const bool is_from_whole = g_str_equal(call->text, "-") &&
                               call->arguments[0]->kind == EXPRESSION_NUMBER &&
                               g_str_equal(call->arguments[0]->text, "1");
    if (is_from_whole && pair[1].percent.least > 0)
        pair[0].is_free = false;
    require_units(call->text, pair[1], pair[0], error);
    return pair[0].is_free ? pair[1] : pair[0];
}

static void check_arguments(const expression_t *call, const units_t *arguments, GError **error)
{
    const lab_function_t *const function = call->function;
    const bool takes_names = IS_ONE_OF(call->text, "==", "!=");
    for (size_t i = 0; i < call->count; i++) {
        const bool is_test = function->units == UNITS_CHOICE && i == 0;
        units_t wanted = {.is_free = function->units != UNITS_PLAIN};
        if (function->units == UNITS_LOGIC || is_test)
            wanted.sort = SORT_CONDITION;
        else if (arguments[i].sort == SORT_TEXT && (takes_names || function->units == UNITS_CHOICE))
            continue;
        require_units(call->text, arguments[i], wanted, error);
    }
}

static bool is_condition(const expression_t *node)
{
    return node->function &&
           (node->function->units == UNITS_COMPARISON || node->function->units == UNITS_LOGIC);
}

static units_t find_units(const expression_t *node, GError **error)
{
    const lab_function_t *const function = node->function;
    if (!function)
        return leaf_units(node);
    units_t arguments[EXPRESSION_ARGUMENT_LIMIT] = {0};
    for (size_t i = 0; i < node->count; i++)
        arguments[i] = find_units(node->arguments[i], error);
    check_arguments(node, arguments, error);
    if (function->units == UNITS_CHOICE)
        return unify(node, arguments + 1, error);
    if (function->units == UNITS_ALIKE || function->units == UNITS_COMPARISON)
        arguments[0] = arguments[1] = unify(node, arguments, error);
    units_t units = product_of(function, arguments);
    /* Amdahl's law and the like give a plain number, whatever they are given. */
    units.is_free &= function->units != UNITS_PLAIN || !function->working;
    return is_condition(node) ? (units_t){.sort = SORT_CONDITION} : units;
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

/* For an expression whose names are looked up. */
static bool check_units(const expression_t *expression, const lab_answer_t *answer, GError **error)
{
    const units_t units = find_units(expression, error);
    if (!is_condition(expression))
        require_units(answer->id, units, units_of(answer->dimension), error);
    if (*error)
        return false;
    const bool is_bare = expression->kind == EXPRESSION_NUMBER && units.is_free;
    if (converts(expression, answer->scale) || (is_bare && answer->scale != 1))
        return fail_input(error,
                          "unit mismatch: a formula works in%s, and plab converts to %s; remove "
                          "the factor, or give the number its unit",
                          unit_symbol(answer->dimension), answer->unit);
    return true;
}

/* From here on, what gives false has reported a fault. */
static bool bind_operand(loader_t *loader, const lab_rule_t *rule, expression_t *node,
                         lab_operand_t wanted)
{
    EACH (const lab_operand_t, operand, rule->operands) {
        if (operand->cell == wanted.cell && operand->given == wanted.given &&
            g_strcmp0(operand->setting, wanted.setting) == 0 &&
            operand->is_typed == wanted.is_typed) {
            node->operand = operand;
            return true;
        }
    }
    if (rule->operands->len == LAB_OPERAND_LIMIT)
        return loader_fault(loader,
                            "over the limit of %d names a formula; split it between two answers",
                            LAB_OPERAND_LIMIT);
    wanted.index = rule->operands->len;
    node->operand = arena_take(loader->arena, g_memdup2(&wanted, sizeof wanted));
    g_ptr_array_add(rule->operands, (void *)node->operand);
    return true;
}

static bool is_setting(const loader_t *loader, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);
    g_autoptr(json_t) settings = parts[1] ? config_to_json(loader->config) : NULL;
    double value;
    return number_parse(json_get_text(settings, parts[0], parts[1]), &value);
}

/* What the cell's case, or the case in square brackets, gives the name; or "{name}" for a given. */
static const char *fixed_value(const loader_t *loader, const expression_t *node)
{
    if (node->selector)
        return loader_case_value(&(lab_cell_t){.row = loader_case(loader, node->selector)},
                                 node->text);
    const char *const value = loader_case_value(loader->cell, node->text);
    const bool is_given = !value && loader_find(loader->lab->givens, node->text);
    return is_given ? arena_format(loader->arena, "{%s}", node->text) : value;
}

static bool bind_name(loader_t *loader, const lab_rule_t *rule, expression_t *node, bool is_typed)
{
    const lab_answer_t *const answer = loader_find(loader->lab->answers, node->text);
    if (answer && answer->kind != ANSWER_PROSE) {
        const lab_cell_t *const cell = loader_cell(loader, answer, node->selector);
        return cell &&
               bind_operand(loader, rule, node, (lab_operand_t){cell, .is_typed = is_typed});
    }
    const char *const value = fixed_value(loader, node);
    if (!value && is_setting(loader, node->text))
        return bind_operand(loader, rule, node, (lab_operand_t){.setting = node->text});
    if (!value)
        return loader_fault(loader,
                            "unknown name %s; use an answer (%s), a given (%s) or a value of the "
                            "row's [case], and put a choice in quotes",
                            node->text, loader_names(loader, loader->lab->answers),
                            loader_names(loader, loader->lab->givens));
    const lab_given_t *const given = loader_given(loader, value);
    if (given && given->is_number)
        return bind_operand(loader, rule, node, (lab_operand_t){.given = given});
    if (!number_parse(value, &node->number))
        return loader_fault(loader, "%s is %s, which is no number; use another name", node->text,
                            value);
    node->kind = EXPRESSION_NUMBER;
    node->text = arena_text(loader->arena, value);
    return true;
}

/* Quoted text is spelled as the answer that it stands for, or is compared with, spells it. */
static bool bind_text(loader_t *loader, const lab_rule_t *rule, expression_t *node,
                      const lab_answer_t *answer)
{
    g_autofree char *name = NULL;
    const char *remedy = answer->kind == ANSWER_CHOICE ? "use one of the answer's choices"
                                                       : "add it to functions, under [lab]";
    if (answer->kind == ANSWER_COMPLEXITY) {
        name = complexity_read(node->text);
        remedy = "write a complexity such as O(n log n)";
    } else if (answer->spellings && answer->spellings->len > 0) {
        name = g_strdup(naming_find(node->text, answer->spellings).name);
    } else {
        name = naming_function(node->text);
    }
    if (!name)
        return loader_fault(loader, "unknown name \"%s\"; %s", node->text, remedy);
    node->number = lab_text_value(name);
    g_ptr_array_add(rule->texts, node);
    return true;
}

static const lab_answer_t *answer_compared(const loader_t *loader, const expression_t *call)
{
    for (size_t i = 0; i < call->count; i++) {
        const lab_answer_t *const answer =
            loader_find(loader->lab->answers, call->arguments[i]->text);
        if (answer && call->arguments[i]->kind == EXPRESSION_NAME)
            return answer;
    }
    return loader->cell->answer;
}

static bool bind(loader_t *loader, const lab_rule_t *rule, expression_t *node,
                 const lab_answer_t *spelled_as, bool is_typed)
{
    if (node->kind == EXPRESSION_TEXT)
        return bind_text(loader, rule, node, spelled_as);
    if (node->kind != EXPRESSION_CALL)
        return node->kind == EXPRESSION_NUMBER || bind_name(loader, rule, node, is_typed);
    node->function = loader_function(loader, node->text);
    if (!node->function)
        return false;
    if (node->function->count != node->count)
        return loader_fault(loader, "%s takes %zu argument%s; give it so many", node->text,
                            node->function->count, plural(node->function->count));
    if (node->function->units == UNITS_COMPARISON)
        spelled_as = answer_compared(loader, node);
    is_typed |= g_str_equal(node->text, "typed");
    bool is_bound = true;
    for (size_t i = 0; i < node->count; i++)
        is_bound &= bind(loader, rule, node->arguments[i], spelled_as, is_typed);
    return is_bound;
}

const lab_rule_t *load_rule(loader_t *loader, const char *text, rule_wanted_t wanted)
{
    arena_t *const arena = loader->arena;
    loader->rule_bytes += strlen(text);
    if (loader->rule_bytes > RULE_BYTES_LIMIT)
        return fault_at(
            loader, LAB_SETTINGS_FILE, 1,
            "over the limit of 1 MiB of formulas, counted for each cell; split the lab");
    const char *colon = text;
    for (bool is_quoted = false; *colon && (is_quoted || *colon != ':'); colon++)
        is_quoted ^= *colon == '"';
    g_autoptr(GError) problem = NULL;
    expression_t *const expression =
        expression_parse(arena, arena_prefix(arena, text, (size_t)(colon - text)), &problem);
    if (!expression)
        return loader_fault(loader, "%s", problem->message);
    lab_rule_t *const rule =
        ARENA_MAKE(arena, lab_rule_t, expression, .operands = arena_pointers(arena),
                   .texts = arena_pointers(arena));
    rule->message = *colon && colon[1] ? g_strstrip(arena_text(arena, colon + 1)) : NULL;
    if (!bind(loader, rule, expression, loader->cell->answer, false))
        return NULL;
    rule->is_condition = is_condition(expression);

    /* A wrong formula may well have the wrong unit: that can be the mistake. */
    const bool may_mismatch = wanted == RULE_EITHER && !rule->is_condition;
    if (!may_mismatch && !check_units(expression, loader->cell->answer, &problem))
        return loader_fault(loader, "%s", problem->message);
    if (wanted == RULE_VALUE && rule->is_condition)
        return loader_fault(loader, "this is a condition, and a value is needed; use must = ...");
    if (wanted == RULE_CONDITION && !rule->is_condition)
        return loader_fault(loader, "this is a value, and a condition is needed; compare it");
    return rule;
}
