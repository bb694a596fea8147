#include "analysis/lab/units.h"

#include <math.h>
#include <string.h>

#include "analysis/lab/functions.h"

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

bool units_check(const expression_t *expression, const lab_answer_t *answer, bool *is_condition,
                 GError **error)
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
