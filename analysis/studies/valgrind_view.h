/* valgrind_view.h: what callgrind, massif and memcheck found, for S6, S7 and `plab profile`. */
#pragma once

#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/formats/valgrind/memory.h"
#include "analysis/report/report.h"

/* Whether it is part of the dynamic loader. */
bool calls_is_loaders(const callgrind_function_t *function);

/* What the function with most instructions is called. */
typedef enum {
    CLAIM_BOTTLENECK,   /* where time is known to follow instructions */
    CLAIM_INSTRUCTIONS, /* only that it has most of them */
} calls_claim_t;

/*
 * Adds the tables PREFIXfunctions and PREFIXcalls, the graph PREFIXcall_graph, and an answer and a
 * headline that name that function, and the most-called function with its caller. `subject` names
 * the run in the graph.
 */
void calls_present(section_t *section, const char *prefix, const callgrind_t *profile,
                   const char *subject, calls_claim_t claim);

/* A cost as a percentage of all instructions. */
double calls_share_pct(const callgrind_t *profile, const double *cost);

/*
 * Adds the tables PREFIXheap and PREFIXheap_sites and the graph PREFIXheap. `subject` names the run
 * in the graph. `expected_bytes` is drawn beside the curve unless it is NAN. Gives the peak's
 * bytes.
 */
double heap_present(section_t *section, const char *prefix, const massif_t *profile,
                    const char *subject, double expected_bytes);

/* Adds a row for each distinct error to a table that is declared as `memcheck`. */
void memcheck_add_rows(table_t *table, const char *program, const memcheck_t *log);

/* "parse (main.c:12)", "parse (in a.out)" or "an unknown place": plain text. */
const char *phrase_place(const memcheck_place_t *place);

/* NAN if the log ends before the leak check, or a signal ended the program. */
double memcheck_leaked_bytes(const memcheck_t *log);
