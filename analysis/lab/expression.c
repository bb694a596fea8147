#include "analysis/lab/expression.h"

#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"

typedef struct {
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

int expression_precedence(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (strcmp(operators[i].sign, name) == 0)
            return operators[i].precedence;
    }
    return 0;
}

void expression_free(expression_t *expression)
{
    if (!expression)
        return;
    for (size_t i = 0; i < expression->count; i++)
        expression_free(expression->arguments[i]);
    g_free(expression->text);
    g_free(expression->selector);
    g_free(expression);
}

static expression_t *node_new(expression_kind_t kind, char *text)
{
    expression_t *const node = g_new0(expression_t, 1);
    node->kind = kind;
    node->text = text;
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
    expression_t *const node = node_new(EXPRESSION_NUMBER, g_strdup(parts[has_unit ? 0 : 1]));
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
    g_autoptr(expression_t) node =
        node_new(EXPRESSION_NAME, g_ascii_strdown(parser->at, (gssize)length));
    advance(parser, length);
    if (*parser->at == '[') {
        node->selector = take_enclosed(parser, ']');
        return node->selector ? g_steal_pointer(&node) : expected(parser, "a closing ]");
    }
    if (!take(parser, "("))
        return g_steal_pointer(&node);
    node->kind = EXPRESSION_CALL;
    do {
        if (!add_argument(parser, node, 1))
            return NULL;
    } while (take(parser, ","));
    return take(parser, ")") ? g_steal_pointer(&node) : expected(parser, "a comma or )");
}

static expression_t *parse_prefixed(parser_t *parser, const char *name, int least_precedence)
{
    g_autoptr(expression_t) call = node_new(EXPRESSION_CALL, g_strdup(name));
    return add_argument(parser, call, least_precedence) ? g_steal_pointer(&call) : NULL;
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
        g_autoptr(expression_t) inner = parse_from(parser, 1);
        if (inner && !take(parser, ")"))
            return expected(parser, "a closing )");
        return g_steal_pointer(&inner);
    }
    if (*parser->at == '"') {
        char *const text = take_enclosed(parser, '"');
        return text ? node_new(EXPRESSION_TEXT, text) : expected(parser, "a closing quote");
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
    g_autoptr(expression_t) left = parse_operand(parser);
    for (int before = 0; left;) {
        const char *const sign = next_operator(parser);
        const int precedence = expression_precedence(sign);
        if (precedence < least_precedence)
            break;
        if (precedence == PRECEDENCE_COMPARISON && before == PRECEDENCE_COMPARISON)
            return expected(parser, "\"and\" between two comparisons");
        advance(parser, strlen(sign));
        expression_t *const call = node_new(EXPRESSION_CALL, g_strdup(sign));
        call->arguments[call->count++] = left;
        left = call;
        if (!add_argument(parser, call, precedence + (precedence != PRECEDENCE_POWER)))
            return NULL;
        before = precedence;
    }
    return g_steal_pointer(&left);
}

expression_t *expression_parse(const char *text, GError **error)
{
    parser_t parser = {.at = text, .error = error};
    advance(&parser, 0);
    g_autoptr(expression_t) whole = parse_from(&parser, 1);
    if (whole && *parser.at)
        return expected(&parser, "an operator such as *, / or ==");
    return g_steal_pointer(&whole);
}
