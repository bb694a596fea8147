/* sense.h: which of a sheet's values the results confirm, which cannot be, and which are odd. */
#pragma once

#include "analysis/marking/grade.h"
#include "analysis/marking/ledger.h"

/* Fills in every fact. What is only unlikely becomes a notice of `grade`. */
void sense_check(const ledger_t *ledger, grade_t *grade);
