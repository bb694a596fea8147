/* A lab's formulas: parsed into trees, worked out, and shown as working. */
#include "analysis/lab/loader.h"
#include "analysis/metrics/dvfs.h"
#include "analysis/metrics/formulas.h"

enum {
    PRECEDENCE_NOT = 3,
    PRECEDENCE_COMPARISON = 4,
    PRECEDENCE_POWER = 7,
    PRECEDENCE_ANY = 100,    /* more tightly than every operator */
    TEXT_BYTES_LIMIT = 2000, /* a working may repeat its argument, at every depth */
};

static double negate(double x)
{
    return -x;
}

static double opposite(double condition)
{
    return 1 - condition;
}

static double least(double a, double b)
{
    return isnan(b) || b < a ? b : a;
}

static double most(double a, double b)
{
    return isnan(b) || b > a ? b : a;
}

static double near(double a, double b, double pct)
{
    return isnan(a) || isnan(b) || isnan(pct) ? NAN : (double)(fabs(a - b) <= pct / 100 * fabs(b));
}

static double choose(double condition, double a, double b)
{
    if (isnan(condition))
        return NAN;
    return condition != 0 ? a : b;
}

/* The parser tries them in this order, so a sign stands before any that it starts with. */
static const lab_function_t operators[] = {
    {"or", 2, .units = UNITS_LOGIC, .precedence = 1},
    {"and", 2, .units = UNITS_LOGIC, .precedence = 2},
    {"<=", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {">=", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {"==", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {"!=", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {"<", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {">", 2, .units = UNITS_COMPARISON, .precedence = PRECEDENCE_COMPARISON},
    {"+", 2, .units = UNITS_ALIKE, {1}, .precedence = 5},
    {"-", 2, .units = UNITS_ALIKE, {1}, .precedence = 5},
    {"*", 2, .units = UNITS_PRODUCT, {1, 1}, .precedence = 6},
    {"/", 2, .units = UNITS_PRODUCT, {1, -1}, .precedence = 6},
    {"^", 2, .units = UNITS_PLAIN, .precedence = PRECEDENCE_POWER},
    {"negate", 1, .one = negate, UNITS_PRODUCT, {1}, .working = "-$1"},
    {"not", 1, .one = opposite, UNITS_LOGIC},
};

/* clang-format off */
static const lab_function_t functions[] = {
    {"ratio", 2, .two = ratio, UNITS_PRODUCT, {1, -1}, .working = "$1 / $2"},
    {"percent", 2, .two = percent, UNITS_ALIKE, .gives_percent = true, .working = "100 x $1 / $2"},
    {"speedup", 2, .two = speedup, UNITS_ALIKE, .working = "$1 / $2"},
    {"error_pct", 2, .two = error_pct, UNITS_ALIKE, .gives_percent = true,
     .working = "100 x ($1 - $2) / $2"},
    {"accuracy_pct", 2, .two = accuracy_pct, UNITS_ALIKE, .gives_percent = true,
     .working = "the smaller over the larger of $1 and $2"},
    {"amdahl_bound", 1, .one = amdahl_bound, UNITS_PLAIN, .working = "1 / (1 - $1)"},
    {"amdahl_speedup", 2, .two = amdahl_speedup, UNITS_PLAIN, .working = "1 / (1 - $1 + $1 / $2)"},
    {"amdahl_serial_fraction", 2, .two = amdahl_serial_fraction, UNITS_PLAIN,
     .working = "($2 / $1 - 1) / ($2 - 1)"},
    {"equation_cpi", 2, .two = equation_cpi, UNITS_PLAIN, .working = "$1 / $2"},
    {"equation_time_s", 2, .two = equation_time_s, UNITS_PRODUCT, {1, 1}, .working = "$1 x $2"},
    {"equation_speedup", 2, .two = equation_speedup, UNITS_PLAIN, .working = "$1 x $2"},
    {"model_bytes", 2, .two = model_bytes, UNITS_PLAIN, .working = "8 x $1 x $2"},
    {"processed_bytes", 2, .two = processed_bytes, UNITS_PLAIN, .working = "$1 x $2"},
    {"relative_mn", 4, .four = relative_mn, UNITS_PLAIN, .working = "($1 x $2) / ($3 x $4)"},
    {"footprint_layer_bytes", 2, .two = footprint_layer_bytes, UNITS_PLAIN,
     .working = "8 x ($1 x $2 + 2 x $1 + 5 x $2)"},
    {"energy_j", 2, .two = energy_j, UNITS_PRODUCT, {1, 1}, .working = "$1 x $2"},
    {"mean_power_w", 2, .two = mean_power_w, UNITS_PRODUCT, {1, -1}, .working = "$1 / $2"},
    {"roofline_bound", 3, .three = roofline_bound, UNITS_PRODUCT, {0, 0, 1},
     .working = "min($3, $1 x $2)"},
    {"min", 2, .two = least, UNITS_ALIKE, {1}},
    {"max", 2, .two = most, UNITS_ALIKE, {1}},
    {"abs", 1, .one = fabs, UNITS_PRODUCT, {1}},
    {"round", 1, .one = round, UNITS_PRODUCT, {1}},
    {"floor", 1, .one = floor, UNITS_PRODUCT, {1}},
    {"ceil", 1, .one = ceil, UNITS_PRODUCT, {1}},
    {"sqrt", 1, .one = sqrt, UNITS_PLAIN},
    {"ln", 1, .one = log, UNITS_PLAIN},
    {"log2", 1, .one = log2, UNITS_PLAIN},
    {"near", 3, .three = near, UNITS_COMPARISON},
    {"if", 3, .three = choose, UNITS_CHOICE},
    {"typed", 1, .units = UNITS_PRODUCT, {1}}, /* it only changes what the names in it mean */
};
/* clang-format on */

const lab_function_t *loader_function(loader_t *loader, const char *name)
{
    const lab_function_t *const sign = FIND_BY(ROWS(operators), const lab_function_t, name, name);
    const lab_function_t *const named = FIND_BY(ROWS(functions), const lab_function_t, name, name);
    if (sign || named)
        return sign ? sign : named;
    g_autoptr(GString) names = g_string_new(NULL);
    EACH (const lab_function_t, function, ROWS(functions))
        list_append(names, ", ", "%s", function->name);
    return loader_fault(loader, "unknown function %s; there are %s", name, names->str);
}

typedef struct {
    arena_t *arena;
    const char *at;
    size_t steps;
    GError **error;
} parser_t;

/* Takes over `text`. */
static expression_t *node_new(const parser_t *parser, expression_kind_t kind, char *text)
{
    return ARENA_MAKE(parser->arena, expression_t, kind, .text = arena_take(parser->arena, text));
}

static expression_t *expected(parser_t *parser, const char *what)
{
    g_autofree char *rest = g_utf8_make_valid(parser->at, (gssize)MIN(strlen(parser->at), 30));
    return *rest ? null_input(parser->error, "expected %s at \"%s\"", what, rest)
                 : null_input(parser->error, "expected %s at the end", what);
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
    if (++parser->steps > EXPRESSION_NODE_LIMIT)
        return null_input(parser->error, "over the limit of %d terms; split it between two answers",
                          EXPRESSION_NODE_LIMIT);
    if (take(parser, "-"))
        return parse_prefixed(parser, "negate", PRECEDENCE_POWER);
    if (take(parser, "not"))
        return parse_prefixed(parser, "not", PRECEDENCE_NOT);
    if (take(parser, "(")) {
        expression_t *const inner = parse_from(parser, 1);
        return !inner || take(parser, ")") ? inner : expected(parser, "a closing )");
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

/* NULL unless it is at one that holds at least so tightly. */
static const lab_function_t *next_operator(const parser_t *parser, int least_precedence)
{
    EACH (const lab_function_t, sign, ROWS(operators)) {
        if (looks_at(parser, sign->name))
            return sign->precedence >= least_precedence ? sign : NULL;
    }
    return NULL;
}

static expression_t *parse_from(parser_t *parser, int least_precedence)
{
    expression_t *left = parse_operand(parser);
    const lab_function_t *sign = NULL;
    for (int before = 0; left && (sign = next_operator(parser, least_precedence));
         before = sign->precedence) {
        if (sign->precedence == PRECEDENCE_COMPARISON && before == PRECEDENCE_COMPARISON)
            return expected(parser, "\"and\" between two comparisons");
        advance(parser, strlen(sign->name));
        expression_t *const call = node_new(parser, EXPRESSION_CALL, g_strdup(sign->name));
        call->arguments[call->count++] = left;
        const int tighter = sign->precedence + (sign->precedence != PRECEDENCE_POWER);
        left = add_argument(parser, call, tighter) ? call : NULL;
    }
    return left;
}

expression_t *expression_parse(arena_t *arena, const char *text, GError **error)
{
    parser_t parser = {arena, .at = text, .error = error};
    advance(&parser, 0);
    expression_t *const whole = parse_from(&parser, 1);
    return whole && *parser.at ? expected(&parser, "an operator such as *, / or ==") : whole;
}

static double operate(const char *sign, double a, double b)
{
    /* One side settles these even if the other is unknown. */
    if (g_str_equal(sign, "and") && (a == 0 || b == 0))
        return 0;
    if (g_str_equal(sign, "or") && (a == 1 || b == 1))
        return 1;
    if (isnan(a) || isnan(b))
        return NAN;
    switch (*sign) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return a / b;
    case '^':
        return isnan(a + b) ? NAN : pow(a, b);
    case '<':
        return sign[1] ? a <= b : a < b;
    case '>':
        return sign[1] ? a >= b : a > b;
    case '=':
        return a == b;
    case '!':
        return a != b;
    default:
        return g_str_equal(sign, "and");
    }
}

static double evaluate(const expression_t *node, const double *operands)
{
    if (node->kind == EXPRESSION_NAME)
        return operands[node->operand->index];
    if (node->kind != EXPRESSION_CALL)
        return node->number;
    double x[EXPRESSION_ARGUMENT_LIMIT] = {0};
    for (size_t i = 0; i < node->count; i++)
        x[i] = evaluate(node->arguments[i], operands);
    const lab_function_t *const function = node->function;
    if (function->precedence)
        return operate(function->name, x[0], x[1]);
    if (node->count == 1)
        return function->one ? function->one(x[0]) : x[0];
    if (node->count == 2)
        return function->two(x[0], x[1]);
    return node->count == 3 ? function->three(x[0], x[1], x[2])
                            : function->four(x[0], x[1], x[2], x[3]);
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
    const lab_cell_t *const cell = node->arguments[0]->operand->cell;
    return cell && cell->answer->dimension == DIMENSION_PERCENT &&
           node->arguments[1]->kind == EXPRESSION_NUMBER && node->arguments[1]->number == 100;
}

static void append_node(GString *text, const expression_t *node, const char *const *operands,
                        int around);

static void append_call(GString *text, const expression_t *node, const char *const *operands)
{
    const char *const working = node->function->working;
    const int precedence = node->function->precedence;
    if (precedence) {
        append_node(text, node->arguments[0], operands, precedence + (*node->text == '^'));
        g_string_append_printf(text, " %s ", *node->text == '*' ? "x" : node->text);
        append_node(text, node->arguments[1], operands, precedence + 1);
        return;
    }
    for (const char *at = working; at && *at; at++) {
        if (*at == '$')
            append_node(text, node->arguments[*++at - '1'], operands, PRECEDENCE_ANY);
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
        g_string_append(text, operands[node->operand->index]);
    } else if (node->kind != EXPRESSION_CALL) {
        g_string_append(text, node->text);
    } else if (is_share_as_fraction(node) || g_str_equal(node->text, "typed")) {
        append_node(text, node->arguments[0], operands, around);
    } else {
        const int precedence = node->function->precedence;
        const bool is_open = precedence || node->function->working;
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

double lab_text_value(const char *name)
{
    /* FNV-1a, cut to what a double holds exactly. */
    guint64 hash = 0xCBF29CE484222325U;
    for (; *name; name++)
        hash = (hash ^ (guchar)*name) * 0x100000001B3U;
    return (double)(hash >> 11);
}
