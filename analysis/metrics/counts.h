/* counts.h: what a run executed, from callgrind's profile joined with the disassembly. */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/formats/objdump.h"
#include "analysis/formats/valgrind/callgrind.h"

/*
 * Of the whole run, or of one function's own instructions. `disassembly` and `function` may be
 * NULL. Memory operations and misses need the cache simulation, and branches and FLOPs the
 * disassembly. With over 1% of the instructions unclassified, the counts that need opcodes are NAN.
 */
counts_t counts_of(const callgrind_t *profile, const disassembly_t *disassembly,
                   const callgrind_function_t *function);

/* Of a function and all that it calls, as far as the events go: nothing that needs opcodes. */
counts_t counts_with_callees(const callgrind_t *profile, const callgrind_function_t *function);

/*
 * Changes the first event, Ir, in place. A `rep` instruction then counts once, as in counts_of, if
 * there is a disassembly; and functions that call each other have, with their callees, no more than
 * their whole cycle has.
 */
void call_costs_settle(callgrind_t *callgrind, const disassembly_t *disassembly);

/*
 * These two go by objdump's symbols, for a C function. On aarch64 callgrind takes `b` for a call,
 * misses the next return, and so files a caller's instructions under its callee.
 */

/* The site's instruction if it lies in the function `name`, else NULL. */
const instruction_t *site_instruction_in(const disassembly_t *disassembly,
                                         const callgrind_site_t *site, const char *name);

/* All that the function executed, without callees or PLT stubs; NAN if none is known. */
double own_instructions(const callgrind_t *profile, const disassembly_t *disassembly,
                        const char *name);
