/* calls_present.h: the hot functions and the call graph of a callgrind profile. */
#pragma once

#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/report/report.h"

/* A function's name, or its address and object if it has no symbol: plain text. */
const char *calls_function_name(report_t *report, const callgrind_function_t *function);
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

/* For call_graph.c. Shares are of the instructions, in percent. */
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
