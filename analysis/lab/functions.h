/* functions.h: what a lab's formulas can call: the operators, and metrics/ by name. */
#pragma once

#include "analysis/lab/lab.h"

/* What a function makes of its arguments' units. */
typedef enum {
    UNITS_PRODUCT,    /* each raised to its entry of `powers` */
    UNITS_ALIKE,      /* the same, but the first two must have one unit */
    UNITS_PLAIN,      /* none may have a unit */
    UNITS_COMPARISON, /* the first two must have one unit; it gives a condition */
    UNITS_LOGIC,      /* conditions in and out */
    UNITS_CHOICE,     /* a condition, and two values with one unit */
} units_rule_t;

typedef struct {
    const char *name;
    size_t count;
    double (*apply)(const double *x); /* a condition is 1, 0 or, if unknown, NAN */
    units_rule_t units;
    int powers[EXPRESSION_ARGUMENT_LIMIT];
    bool gives_percent;
    const char *working; /* with $1 for the first argument; NULL: as it was written */
} lab_function_t;

/* NULL if there is none. */
const lab_function_t *functions_find(const char *name);

/* "speedup, percent, ...". The caller owns it. */
char *functions_names(void);

/* `operands` has a value for each of the rule's. */
double rule_evaluate(const lab_rule_t *rule, const double *operands);

/* The rule with these texts in place of its operands. The caller owns the result. */
char *rule_text(const lab_rule_t *rule, const char *const *operands);
