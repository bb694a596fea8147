/* A lab's formulas: parsed into trees, worked out, and shown as working. */
#include <math.h>
#include <string.h>

#include "analysis/lab/loader.h"
#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/formulas.h"
#include "common/number.h"
#include "common/text.h"

typedef struct {
    arena_t *arena;
    const char *at;
    size_t steps;
    GError **error;
} parser_t;

enum {
    PRECEDENCE_NOT = 3,
    PRECEDENCE_COMPARISON = 4,
    PRECEDENCE_POWER = 7,
};

/* A sign stands before any that it starts with. */
static const struct {
    const char *sign;
    int precedence;
} operators[] = {
    {"or", 1}, {"and", 2}, {"<=", 4}, {">=", 4}, {"==", 4}, {"!=", 4}, {"<", 4},
    {">", 4},  {"+", 5},   {"-", 5},  {"*", 6},  {"/", 6},  {"^", 7},
};

/* How tightly an operator holds its operands, from 1; 0 for a name that is none. */
static int expression_precedence(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (strcmp(operators[i].sign, name) == 0)
            return operators[i].precedence;
    }
    return 0;
}

/* Takes over `text`. */
static expression_t *node_new(const parser_t *parser, expression_kind_t kind, char *text)
{
    expression_t *const node = ARENA_NEW(parser->arena, expression_t, 1);
    node->kind = kind;
    node->text = arena_take(parser->arena, text);
    return node;
}

static expression_t *expected(parser_t *parser, const char *what)
{
    g_autofree char *rest = g_utf8_make_valid(parser->at, (gssize)MIN(strlen(parser->at), 30));
    if (*rest)
        set_input_error(parser->error, "expected %s at \"%s\"", what, rest);
    else
        set_input_error(parser->error, "expected %s at the end", what);
    return NULL;
}

static bool is_name_letter(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static void advance(parser_t *parser, size_t bytes)
{
    parser->at += bytes;
    parser->at += strspn(parser->at, " \t");
}

static bool looks_at(const parser_t *parser, const char *sign)
{
    const size_t length = strlen(sign);
    return g_ascii_strncasecmp(parser->at, sign, length) == 0 &&
           !(is_name_letter(*sign) && is_name_letter(parser->at[length]));
}

static bool take(parser_t *parser, const char *sign)
{
    if (!looks_at(parser, sign))
        return false;
    advance(parser, strlen(sign));
    return true;
}

static expression_t *parse_from(parser_t *parser, int least_precedence);

static bool add_argument(parser_t *parser, expression_t *call, int least_precedence)
{
    if (call->count == EXPRESSION_ARGUMENT_LIMIT)
        return fail_input(parser->error, "no function takes more than %d arguments",
                          EXPRESSION_ARGUMENT_LIMIT);
    expression_t *const argument = parse_from(parser, least_precedence);
    if (argument)
        call->arguments[call->count++] = argument;
    return argument != NULL;
}

static expression_t *parse_number(parser_t *parser)
{
    static pattern_t number = {.source = "^((?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?)"
                                         "(?: ?(%|[A-Za-z]+\\b))?"};
    g_auto(GStrv) parts = pattern_groups(&number, parser->at);
    if (!parts || !isfinite(g_ascii_strtod(parts[1], NULL)))
        return expected(parser, "a number");
    dimension_t dimension = DIMENSION_TEXT;
    const unit_t unit = unit_named(parts[2], &dimension);
    const bool has_unit = unit.scale > 0 && dimension != DIMENSION_RATIO;
    expression_t *const node =
        node_new(parser, EXPRESSION_NUMBER, g_strdup(parts[has_unit ? 0 : 1]));
    node->number = g_ascii_strtod(parts[1], NULL) * (has_unit ? unit.scale : 1);
    node->dimension = has_unit ? dimension : DIMENSION_TEXT;
    advance(parser, strlen(node->text));
    return node;
}

/* What stands between the sign that the parser is at and `closer`; NULL if that never comes. */
static char *take_enclosed(parser_t *parser, char closer)
{
    const char *const end = strchr(parser->at + 1, closer);
    if (!end)
        return NULL;
    char *const text = g_strndup(parser->at + 1, (size_t)(end - parser->at - 1));
    advance(parser, (size_t)(end - parser->at + 1));
    return text;
}

static expression_t *parse_name(parser_t *parser)
{
    size_t length = 0;
    while (is_name_letter(parser->at[length]) || parser->at[length] == '.')
        length++;
    expression_t *const node =
        node_new(parser, EXPRESSION_NAME, g_ascii_strdown(parser->at, (gssize)length));
    advance(parser, length);
    if (*parser->at == '[') {
        node->selector = arena_take(parser->arena, take_enclosed(parser, ']'));
        return node->selector ? node : expected(parser, "a closing ]");
    }
    if (!take(parser, "("))
        return node;
    node->kind = EXPRESSION_CALL;
    do {
        if (!add_argument(parser, node, 1))
            return NULL;
    } while (take(parser, ","));
    return take(parser, ")") ? node : expected(parser, "a comma or )");
}

static expression_t *parse_prefixed(parser_t *parser, const char *name, int least_precedence)
{
    expression_t *const call = node_new(parser, EXPRESSION_CALL, g_strdup(name));
    return add_argument(parser, call, least_precedence) ? call : NULL;
}

static expression_t *parse_operand(parser_t *parser)
{
    if (++parser->steps > EXPRESSION_NODE_LIMIT) {
        set_input_error(parser->error, "over the limit of %d terms; split it between two answers",
                        EXPRESSION_NODE_LIMIT);
        return NULL;
    }
    if (take(parser, "-"))
        return parse_prefixed(parser, "negate", PRECEDENCE_POWER);
    if (take(parser, "not"))
        return parse_prefixed(parser, "not", PRECEDENCE_NOT);
    if (take(parser, "(")) {
        expression_t *const inner = parse_from(parser, 1);
        if (inner && !take(parser, ")"))
            return expected(parser, "a closing )");
        return inner;
    }
    if (*parser->at == '"') {
        char *const text = take_enclosed(parser, '"');
        return text ? node_new(parser, EXPRESSION_TEXT, text) : expected(parser, "a closing quote");
    }
    if (g_ascii_isdigit(*parser->at) || *parser->at == '.')
        return parse_number(parser);
    if (is_name_letter(*parser->at))
        return parse_name(parser);
    return expected(parser, *parser->at == '{' ? "a name without braces" : "a number or a name");
}

static const char *next_operator(const parser_t *parser)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (looks_at(parser, operators[i].sign))
            return operators[i].sign;
    }
    return "";
}

static expression_t *parse_from(parser_t *parser, int least_precedence)
{
    expression_t *left = parse_operand(parser);
    for (int before = 0; left;) {
        const char *const sign = next_operator(parser);
        const int precedence = expression_precedence(sign);
        if (precedence < least_precedence)
            break;
        if (precedence == PRECEDENCE_COMPARISON && before == PRECEDENCE_COMPARISON)
            return expected(parser, "\"and\" between two comparisons");
        advance(parser, strlen(sign));
        expression_t *const call = node_new(parser, EXPRESSION_CALL, g_strdup(sign));
        call->arguments[call->count++] = left;
        left = call;
        if (!add_argument(parser, call, precedence + (precedence != PRECEDENCE_POWER)))
            return NULL;
        before = precedence;
    }
    return left;
}

expression_t *expression_parse(arena_t *arena, const char *text, GError **error)
{
    parser_t parser = {arena, .at = text, .error = error};
    advance(&parser, 0);
    expression_t *const whole = parse_from(&parser, 1);
    if (whole && *parser.at)
        return expected(&parser, "an operator such as *, / or ==");
    return whole;
}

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
        list_append(names, ", ", "%s", at->name);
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
