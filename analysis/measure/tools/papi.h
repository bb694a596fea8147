/* papi.h: which of the events in [papi] count here. plab asks a companion, which links PAPI. */
#pragma once

#include "analysis/measure/tools/perf.h"

/* The quantities that [papi] has a key for. */
#define PAPI_QUANTITIES                                                                            \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) | COUNT_BIT(COUNT_TASK_CLOCK_S) |     \
     COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_BRANCH_MISSES) | COUNT_BIT(COUNT_L1_ACCESSES) |    \
     COUNT_BIT(COUNT_L1_MISSES) | COUNT_BIT(COUNT_L2_ACCESSES) | COUNT_BIT(COUNT_L2_MISSES) |      \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS))

/* Each is NULL where there is none. */
typedef struct {
    char *event[COUNT_HARDWARE_KINDS];   /* the first listed that passed its proof */
    char *verdict[COUNT_HARDWARE_KINDS]; /* how that one did, or else the first that counted */
    char *absence; /* why the first kind with nothing that counts has nothing, with the fix */
    char *problem; /* the failed proofs and the absence together, for a report */
} papi_events_t;

/* Counts each event of `wanted` over the routines of tools/proof.h. */
bool papi_probe(collector_t *collector, count_set_t wanted, papi_events_t *events, GError **error);
void papi_events_clear(papi_events_t *events);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(papi_events_t, papi_events_clear)
