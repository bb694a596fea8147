#include "analysis/lab/functions.h"

#include <math.h>
#include <string.h>

#include "analysis/metrics/amdahl.h"
#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/footprint.h"
#include "analysis/metrics/formulas.h"
#include "analysis/metrics/roofline.h"
#include "common/number.h"

static double truth(const double *x, bool holds)
{
    return isnan(x[0]) || isnan(x[1]) ? NAN : (double)holds;
}

/* One side settles it even if the other is unknown. */
static double either_is(const double *x, double settling)
{
    return x[0] == settling || x[1] == settling ? settling : truth(x, settling == 0);
}

#define APPLY(name, value)                                                                         \
    static double apply_##name(const double *x)                                                    \
    {                                                                                              \
        return value;                                                                              \
    }

/* clang-format off */
APPLY(add, x[0] + x[1])
APPLY(subtract, x[0] - x[1])
APPLY(multiply, x[0] * x[1])
APPLY(divide, x[0] / x[1])
APPLY(raise, isnan(x[0] + x[1]) ? NAN : pow(x[0], x[1]))
APPLY(negate, -x[0])
APPLY(less, truth(x, x[0] < x[1]))
APPLY(at_most, truth(x, x[0] <= x[1]))
APPLY(more, truth(x, x[0] > x[1]))
APPLY(at_least, truth(x, x[0] >= x[1]))
APPLY(equal, truth(x, x[0] == x[1]))
APPLY(unequal, truth(x, x[0] != x[1]))
APPLY(near, isnan(x[2]) ? NAN : truth(x, fabs(x[0] - x[1]) <= x[2] / 100 * fabs(x[1])))
APPLY(both, either_is(x, 0))
APPLY(either, either_is(x, 1))
APPLY(opposite, 1 - x[0])
APPLY(choose, isnan(x[0]) ? NAN : x[0] != 0 ? x[1] : x[2])
APPLY(least, isnan(x[1]) || x[1] < x[0] ? x[1] : x[0])
APPLY(most, isnan(x[1]) || x[1] > x[0] ? x[1] : x[0])
APPLY(same, x[0])
APPLY(abs, fabs(x[0]))
APPLY(round, round(x[0]))
APPLY(floor, floor(x[0]))
APPLY(ceil, ceil(x[0]))
APPLY(sqrt, sqrt(x[0]))
APPLY(ln, log(x[0]))
APPLY(log2, log2(x[0]))
APPLY(ratio, ratio(x[0], x[1]))
APPLY(percent, percent(x[0], x[1]))
APPLY(speedup, speedup(x[0], x[1]))
APPLY(error_pct, error_pct(x[0], x[1]))
APPLY(accuracy_pct, accuracy_pct(x[0], x[1]))
APPLY(amdahl_bound, amdahl_bound(x[0]))
APPLY(amdahl_speedup, amdahl_speedup(x[0], x[1]))
APPLY(amdahl_serial_fraction, amdahl_serial_fraction(x[0], x[1]))
APPLY(equation_cpi, equation_cpi(x[0], x[1]))
APPLY(equation_time_s, equation_time_s(x[0], x[1]))
APPLY(equation_speedup, equation_speedup(x[0], x[1]))
APPLY(model_bytes, model_bytes(x[0], x[1]))
APPLY(processed_bytes, processed_bytes(x[0], x[1]))
APPLY(relative_mn, relative_mn(x[0], x[1], x[2], x[3]))
APPLY(footprint_layer_bytes, footprint_layer_bytes(x[0], x[1]))
APPLY(energy_j, energy_j(x[0], x[1]))
APPLY(mean_power_w, mean_power_w(x[0], x[1]))
APPLY(roofline_bound, roofline_bound(x[0], x[1], x[2]))

#define NAMED(function, arguments) .name = #function, .count = (arguments), .apply = apply_##function

static const lab_function_t functions[] = {
    {"+", 2, apply_add, UNITS_ALIKE, .powers = {1}},
    {"-", 2, apply_subtract, UNITS_ALIKE, .powers = {1}},
    {"*", 2, apply_multiply, UNITS_PRODUCT, .powers = {1, 1}},
    {"/", 2, apply_divide, UNITS_PRODUCT, .powers = {1, -1}},
    {"^", 2, apply_raise, .units = UNITS_PLAIN},
    {"negate", 1, apply_negate, UNITS_PRODUCT, {1}, .working = "-$1"},
    {"<", 2, apply_less, .units = UNITS_COMPARISON},
    {"<=", 2, apply_at_most, .units = UNITS_COMPARISON},
    {">", 2, apply_more, .units = UNITS_COMPARISON},
    {">=", 2, apply_at_least, .units = UNITS_COMPARISON},
    {"==", 2, apply_equal, .units = UNITS_COMPARISON},
    {"!=", 2, apply_unequal, .units = UNITS_COMPARISON},
    {"and", 2, apply_both, .units = UNITS_LOGIC},
    {"or", 2, apply_either, .units = UNITS_LOGIC},
    {"not", 1, apply_opposite, .units = UNITS_LOGIC},
    {NAMED(ratio, 2), UNITS_PRODUCT, {1, -1}, .working = "$1 / $2"},
    {NAMED(percent, 2), UNITS_ALIKE, .gives_percent = true, .working = "100 x $1 / $2"},
    {NAMED(speedup, 2), UNITS_ALIKE, .working = "$1 / $2"},
    {NAMED(error_pct, 2), UNITS_ALIKE, .gives_percent = true, .working = "100 x ($1 - $2) / $2"},
    {NAMED(accuracy_pct, 2), UNITS_ALIKE, .gives_percent = true,
     .working = "the smaller over the larger of $1 and $2"},
    {NAMED(amdahl_bound, 1), UNITS_PLAIN, .working = "1 / (1 - $1)"},
    {NAMED(amdahl_speedup, 2), UNITS_PLAIN, .working = "1 / (1 - $1 + $1 / $2)"},
    {NAMED(amdahl_serial_fraction, 2), UNITS_PLAIN, .working = "($2 / $1 - 1) / ($2 - 1)"},
    {NAMED(equation_cpi, 2), UNITS_PLAIN, .working = "$1 / $2"},
    {NAMED(equation_time_s, 2), UNITS_PRODUCT, {1, 1}, .working = "$1 x $2"},
    {NAMED(equation_speedup, 2), UNITS_PLAIN, .working = "$1 x $2"},
    {NAMED(model_bytes, 2), UNITS_PLAIN, .working = "8 x $1 x $2"},
    {NAMED(processed_bytes, 2), UNITS_PLAIN, .working = "$1 x $2"},
    {NAMED(relative_mn, 4), UNITS_PLAIN, .working = "($1 x $2) / ($3 x $4)"},
    {NAMED(footprint_layer_bytes, 2), UNITS_PLAIN, .working = "8 x ($1 x $2 + 2 x $1 + 5 x $2)"},
    {NAMED(energy_j, 2), UNITS_PRODUCT, {1, 1}, .working = "$1 x $2"},
    {NAMED(mean_power_w, 2), UNITS_PRODUCT, {1, -1}, .working = "$1 / $2"},
    {NAMED(roofline_bound, 3), UNITS_PRODUCT, {0, 0, 1}, .working = "min($3, $1 x $2)"},
    {"min", 2, apply_least, UNITS_ALIKE, .powers = {1}},
    {"max", 2, apply_most, UNITS_ALIKE, .powers = {1}},
    {NAMED(abs, 1), UNITS_PRODUCT, .powers = {1}},
    {NAMED(round, 1), UNITS_PRODUCT, .powers = {1}},
    {NAMED(floor, 1), UNITS_PRODUCT, .powers = {1}},
    {NAMED(ceil, 1), UNITS_PRODUCT, .powers = {1}},
    {NAMED(sqrt, 1), .units = UNITS_PLAIN},
    {NAMED(ln, 1), .units = UNITS_PLAIN},
    {NAMED(log2, 1), .units = UNITS_PLAIN},
    {NAMED(near, 3), .units = UNITS_COMPARISON},
    {"if", 3, apply_choose, .units = UNITS_CHOICE},
    {"typed", 1, apply_same, UNITS_PRODUCT, {1}, .working = "$1"},
};
/* clang-format on */

const lab_function_t *functions_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return &functions[i];
    }
    return NULL;
}

char *functions_names(void)
{
    GString *const names = g_string_new(NULL);
    for (const lab_function_t *at = functions_find("not") + 1;
         at < functions + G_N_ELEMENTS(functions); at++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", at->name);
    return g_string_free(names, false);
}

static double evaluate(const expression_t *node, const double *operands)
{
    if (node->kind == EXPRESSION_NAME)
        return operands[((const lab_operand_t *)node->meaning)->index];
    if (node->kind != EXPRESSION_CALL)
        return node->number;
    double x[EXPRESSION_ARGUMENT_LIMIT] = {0};
    for (size_t i = 0; i < node->count; i++)
        x[i] = evaluate(node->arguments[i], operands);
    return ((const lab_function_t *)node->meaning)->apply(x);
}

double rule_evaluate(const lab_rule_t *rule, const double *operands)
{
    return evaluate(rule->expression, operands);
}

/* "44% / 100" would read as 0.44%, so a share that is turned into a fraction shows as it is. */
static bool is_share_as_fraction(const expression_t *node)
{
    if (strcmp(node->text, "/") != 0 || node->arguments[0]->kind != EXPRESSION_NAME)
        return false;
    const lab_cell_t *const cell = ((const lab_operand_t *)node->arguments[0]->meaning)->cell;
    return cell && cell->answer->dimension == DIMENSION_PERCENT &&
           node->arguments[1]->kind == EXPRESSION_NUMBER && node->arguments[1]->number == 100;
}

enum {
    ANY_SIGN = 100,          /* more tightly than every operator */
    TEXT_BYTES_LIMIT = 2000, /* a working may repeat its argument, at every depth */
};

static void append_node(GString *text, const expression_t *node, const char *const *operands,
                        int around);

static void append_call(GString *text, const expression_t *node, const char *const *operands)
{
    const char *const working = ((const lab_function_t *)node->meaning)->working;
    const int precedence = expression_precedence(node->text);
    if (precedence) {
        append_node(text, node->arguments[0], operands, precedence + (*node->text == '^'));
        g_string_append_printf(text, " %s ", *node->text == '*' ? "x" : node->text);
        append_node(text, node->arguments[1], operands, precedence + 1);
        return;
    }
    for (const char *at = working; at && *at; at++) {
        if (*at == '$')
            append_node(text, node->arguments[*++at - '1'], operands, ANY_SIGN);
        else
            g_string_append_c(text, *at);
    }
    for (size_t i = 0; !working && i < node->count; i++) {
        g_string_append_printf(text, "%s%s", i ? "" : node->text, i ? ", " : "(");
        append_node(text, node->arguments[i], operands, 0);
        g_string_append(text, i + 1 == node->count ? ")" : "");
    }
}

static void append_node(GString *text, const expression_t *node, const char *const *operands,
                        int around)
{
    if (text->len > TEXT_BYTES_LIMIT)
        return;
    if (node->kind == EXPRESSION_NAME) {
        g_string_append(text, operands[((const lab_operand_t *)node->meaning)->index]);
    } else if (node->kind != EXPRESSION_CALL) {
        g_string_append(text, node->text);
    } else if (is_share_as_fraction(node) || strcmp(node->text, "typed") == 0) {
        append_node(text, node->arguments[0], operands, around);
    } else {
        const int precedence = expression_precedence(node->text);
        const bool is_open = precedence || ((const lab_function_t *)node->meaning)->working;
        const bool needs_brackets = is_open && precedence < around;
        g_string_append(text, needs_brackets ? "(" : "");
        append_call(text, node, operands);
        g_string_append(text, needs_brackets ? ")" : "");
    }
}

char *rule_text(const lab_rule_t *rule, const char *const *operands)
{
    GString *const text = g_string_new(NULL);
    append_node(text, rule->expression, operands, 0);
    return g_string_free(text, false);
}
