/* counts.h: everything that can be counted in a run, and the source that every number carries. */
#pragma once

/* Where a number came from. A value that mixes sources is their bitwise or. */

enum {
    SOURCE_HARDWARE = 1U << 0,
    SOURCE_TIMED = 1U << 1,
    SOURCE_SAMPLED = 1U << 2,
    SOURCE_COUNTED = 1U << 3,
    SOURCE_SIMULATED = 1U << 4,
    SOURCE_ESTIMATED = 1U << 5,
    SOURCE_MODELLED = 1U << 6,
    SOURCE_IMPORTED = 1U << 7,
    SOURCE_OBSERVED = 1U << 8,
};
typedef unsigned source_t;

enum { SOURCE_KINDS = 9 };

/* "timed+counted". The string lives as long as the program. */
const char *source_name(source_t source);

/* What one source means, as a phrase. */
const char *source_meaning(source_t one);

typedef enum {
    COUNT_INSTRUCTIONS,
    COUNT_CYCLES,
    COUNT_TASK_CLOCK_S,
    COUNT_MEM_OPS,
    COUNT_BRANCHES,
    COUNT_COND_BRANCHES,
    COUNT_UNCOND_BRANCHES,
    COUNT_BRANCH_MISSES,
    COUNT_L1_ACCESSES,
    COUNT_L1_MISSES,
    COUNT_L2_ACCESSES,
    COUNT_L2_MISSES,
    COUNT_FP_INSTRUCTIONS,
    COUNT_FLOPS,
    COUNT_VECTOR_FLOPS,
    COUNT_HARDWARE_KINDS, /* the rest are callgrind's alone */
    COUNT_LL_MISSES = COUNT_HARDWARE_KINDS,
    COUNT_LL_WRITE_BACKS,
    COUNT_PREDICTIONS,
    COUNT_STUB_INSTRUCTIONS,
    COUNT_UNCLASSIFIED,
    COUNT_KINDS,
} count_kind_t;

/* The keys in configs/counters.ini and in raw/: "instructions", "mem_ops". */
extern const char *const count_names[COUNT_KINDS];

/* A set of kinds: COUNT_BIT(COUNT_CYCLES) | COUNT_BIT(COUNT_INSTRUCTIONS). */
typedef unsigned count_set_t;
#define COUNT_BIT(kind) ((count_set_t)1 << (kind))
#define COUNTS_OF_L1 (COUNT_BIT(COUNT_L1_ACCESSES) | COUNT_BIT(COUNT_L1_MISSES))
#define COUNTS_OF_L2 (COUNT_BIT(COUNT_L2_ACCESSES) | COUNT_BIT(COUNT_L2_MISSES))
#define COUNTS_OF_TIME (COUNT_BIT(COUNT_CYCLES) | COUNT_BIT(COUNT_TASK_CLOCK_S))

/* By kind or by name. NAN is unknown. */
typedef struct {
    union {
        double value[COUNT_KINDS];
        struct {
            double instructions; /* a `rep` counts once */
            double cycles;
            double task_clock_s;
            double mem_ops;  /* a read-modify-write counts twice in hardware, once in callgrind */
            double branches; /* every control transfer */
            double cond_branches;
            double uncond_branches;
            double mispredictions;
            double accesses; /* of data, to L1; perf's cache events are of loads alone */
            double l1_misses;
            double l2_accesses;
            double l2_misses;
            double fp_instructions; /* arithmetic; Intel counts a fused multiply-add twice */
            double flops;
            double vector_flops;
            double ll_misses; /* the last level's accesses are the L1 misses */
            double ll_write_backs;
            double predictions;       /* conditional and indirect branches */
            double stub_instructions; /* those of `instructions` that are in PLT stubs */
            double unclassified;      /* those of `instructions` whose opcode is not known */
        };
    };
    source_t source[COUNT_KINDS]; /* set by counts_set */
} counts_t;

counts_t counts_unknown(void);

/* What is not finite stays unknown, and has no source. */
void counts_set(counts_t *counts, count_kind_t kind, double value, source_t source);

/* Of all kinds together. */
source_t counts_source(const counts_t *counts);

void counts_add(counts_t *total, const counts_t *more);

/* The ways to a count, best first. */
typedef enum {
    ROUTE_PAPI,
    ROUTE_PERF,
    ROUTE_TRACER, /* instructions alone */
    ROUTE_CALLGRIND,
    ROUTE_CLOCK, /* cycles alone: CPU time x the measured clock rate */
    ROUTE_NONE,
} route_t;
extern const char *const route_names[ROUTE_NONE + 1];
