/* A formula or a check: its names looked up, for one cell. */
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/functions.h"
#include "analysis/lab/loader.h"
#include "analysis/lab/units.h"
#include "common/number.h"
#include "common/text.h"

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
    LAB_EACH (const lab_operand_t, operand, operands) {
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
    node->meaning = loader_own(binder->loader, g_memdup2(&wanted, sizeof wanted), g_free);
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
    g_free(node->text);
    node->text = g_strdup(value);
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
    expression_t *const expression =
        loader_own(loader, expression_parse(source, &problem), (GDestroyNotify)expression_free);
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
