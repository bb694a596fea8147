/* lookup.h: a reading's cell in the tables of a results folder, which anybody may have made. */
#pragma once

#include "analysis/marking/ledger.h"

/* Sets the fact's truth and agreement. Call it in the lab's order. */
void lookup_cell(const ledger_t *ledger, const lab_cell_t *cell);

/* Every distinct text of the reading's column; NULL without the table. The caller owns the array.
 */
GPtrArray *lookup_texts(const ledger_t *ledger, const lab_reading_t *reading);

/* The column's place in the table; false if the table lacks it. */
bool lookup_column(const table_t *table, const char *name, size_t *index);
