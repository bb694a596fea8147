/* derive.h: the derived cells, recomputed from the sheet's own numbers. */
#pragma once

#include "analysis/marking/ledger.h"

/* Sets what the cell may hold. Call it in the lab's order. */
void derive_cell(const ledger_t *ledger, const lab_cell_t *cell);

/* What a rule gives, with each input either as typed or as recomputed. None if one is lacking. */
values_t derive_rule(const ledger_t *ledger, const lab_rule_t *rule, int k_way);

/* 1, 0, or NAN if unknown. `values` has one for each cell, by its index. */
double derive_condition(const ledger_t *ledger, const lab_rule_t *rule, const double *values);

/* "Cycle count x Cycle time = 3,570,000,000 x 0.5 ns"; "" for a constant. The ledger keeps it. */
const char *derive_working(const ledger_t *ledger, const lab_cell_t *cell);

/* The last digit excuses no more than 5% of the expected value. */
bool derive_agrees(quantity_t typed, double expected, tolerance_t tolerance);
bool derive_agrees_inverted(quantity_t typed, const values_t *expected, tolerance_t tolerance);

/* Whether `typed` is `value` rounded or cut short, with enough digits left to tell. */
bool derive_is_rounded_from(quantity_t typed, double value, dimension_t dimension);

/* Whether it is `value` rounded, to however few digits. */
bool derive_is_nearest(quantity_t typed, double value);
