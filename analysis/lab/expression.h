/*
 * expression.h: a formula or condition of a lab, as a tree.
 *
 *     speedup(time[slow], time) > 1.5 and hottest != "main" and cycles / 2 GHz < 10 ms
 */
#pragma once

#include "analysis/formats/sheet/quantity.h"
#include "common/error.h"

enum {
    EXPRESSION_NODE_LIMIT = 200, /* so this also bounds the depth of every walk over a tree */
    EXPRESSION_ARGUMENT_LIMIT = 4,
};

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_TEXT,
    EXPRESSION_NAME,
    EXPRESSION_CALL, /* operators too; a minus sign is "negate" */
} expression_kind_t;

typedef struct expression expression_t;
struct expression {
    expression_kind_t kind;
    char *text;            /* the name in lower case, the quoted text, or the number as typed */
    char *selector;        /* what stands in square brackets after a name; may be NULL */
    double number;         /* in its base unit */
    dimension_t dimension; /* of a number that has a unit; otherwise DIMENSION_TEXT */
    size_t count;
    expression_t *arguments[EXPRESSION_ARGUMENT_LIMIT];
    const void *meaning; /* for whoever looks the names up */
};

/* The caller owns the result. */
expression_t *expression_parse(const char *text, GError **error);
void expression_free(expression_t *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(expression_t, expression_free)

/* How tightly an operator holds its operands, from 1; 0 for a name that is none. */
int expression_precedence(const char *name);
