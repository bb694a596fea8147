/* call_costs.h: makes the instructions of a callgrind profile's functions and calls add up. */
#pragma once

#include "analysis/formats/objdump.h"
#include "analysis/formats/valgrind/callgrind.h"

/*
 * Changes the first event, Ir, in place. A `rep` instruction then counts once, as in counts_of, if
 * there is a disassembly; and functions that call each other have, with their callees, no more
 * than their whole cycle has.
 */
void call_costs_settle(callgrind_t *profile, const disassembly_t *disassembly);
