/* units.h: whether the units of a formula fit together, and fit its answer. */
#pragma once

#include "analysis/lab/lab.h"

/* For an expression whose names are looked up. Sets whether it is a condition or a value. */
bool units_check(const expression_t *expression, const lab_answer_t *answer, bool *is_condition,
                 GError **error);
