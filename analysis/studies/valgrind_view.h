/* valgrind_view.h: what callgrind, massif and memcheck found, for S6, S7 and `plab profile`. */
#pragma once

#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/formats/valgrind/memory.h"
#include "analysis/report/report.h"

/* A function's name, or its address and object if it has no symbol: plain text. */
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

/* Shares are of the instructions, in percent. */
typedef struct {
    const callgrind_t *profile;
    calls_claim_t claim;
    const callgrind_function_t *bottleneck;
    const callgrind_function_t *most_called; /* NULL if nothing was called */
    const callgrind_function_t *level;       /* another that was called as often, or NULL */
    const callgrind_call_t *main_call;       /* of `most_called`, from its most frequent caller */
} call_facts_t;

double calls_share_pct(const callgrind_t *profile, const double *cost);

/* In graphviz's language. The caller owns it. */
char *call_graph_dot(report_t *report, const call_facts_t *facts, const char *subject);

/*
 * Adds the tables PREFIXheap and PREFIXheap_sites and the graph PREFIXheap. `subject` names the run
 * in the graph. `expected_bytes` is drawn beside the curve unless it is NAN. Gives the peak's
 * bytes.
 */
double heap_present(section_t *section, const char *prefix, const massif_t *profile,
                    const char *subject, double expected_bytes);

table_t *memcheck_table_new(report_t *report, const char *name);

/* A row for each distinct error. */
void memcheck_table_add(report_t *report, table_t *table, const char *program,
                        const memcheck_t *log);

/* "parse (main.c:12)", "parse (in a.out)" or "an unknown place": plain text. */
const char *memcheck_place_text(report_t *report, const memcheck_place_t *place);

/* NAN if the log ends before the leak check, or a signal ended the program. */
double memcheck_leaked_bytes(const memcheck_t *log);
