/* cpu.h: a CPU as the cycle model sees it. Every number is timed, or read from the kernel. */
#pragma once

#include "analysis/probe/tracer/trace.h"

/* Instructions of one kind cost the same, and compete for the same units. */
typedef enum {
    KIND_NOP,
    KIND_MOVE,
    KIND_ALU,
    KIND_SCALED_ADD, /* lea with a scale; an add with a shifted operand */
    KIND_SHIFT,
    KIND_SELECT,
    KIND_BIT_COUNT,
    KIND_MULTIPLY,
    KIND_DIVIDE_32,
    KIND_DIVIDE_64,
    KIND_ATOMIC,
    KIND_BRANCH,
    KIND_VECTOR_MOVE,
    KIND_VECTOR_ALU,
    KIND_SHUFFLE,
    KIND_PERMUTE, /* across the halves of a vector */
    KIND_VECTOR_MULTIPLY,
    KIND_CROSS, /* between an integer register and a vector */
    KIND_CONVERT,
    KIND_FLOAT_MAX,
    KIND_FLOAT_ADD,
    KIND_FLOAT_MULTIPLY,
    KIND_FMA,
    KIND_FLOAT_DIVIDE_32,
    KIND_FLOAT_DIVIDE_64,
    KIND_ROOT_32,
    KIND_ROOT_64,
    KIND_LOAD,
    KIND_VECTOR_LOAD,
    KIND_STORE,
    KIND_VECTOR_STORE,
    KINDS,
} kind_t;

/* What an instruction holds until it retires. */
typedef enum {
    QUEUE_ALL,
    QUEUE_INTEGER,
    QUEUE_VECTOR,
    QUEUE_LOAD,
    QUEUE_STORE,
    QUEUES,
} queue_t;

/* The ways from a store to a load of the same place. */
typedef enum {
    FORWARD_RENAMED, /* some CPUs see it coming, and hand over the register */
    FORWARD_INTEGER,
    FORWARD_VECTOR,
    FORWARD_MISMATCHED, /* the load is wider than the store */
    FORWARDS,
} forward_t;

/* Times are in cycles. A gap is the least time between two of a thing. All are doubles. */
typedef struct {
    double clock_hz;
    double width;       /* instructions started in a cycle */
    double fetch_width; /* and fetched */
    double taken_gap;
    double call_gap;
    double indirect_gap;
    double misprediction;
    double latency[KINDS];
    double gap[KINDS];
    double float_gap;     /* of adds and multiplies in turn */
    double traffic_gap;   /* of those with their loads and stores */
    double forwarded_gap; /* of loads that take their value from a store */
    double pointer_gap;   /* of loads whose address has just been loaded */
    double forward[FORWARDS];
    double loads_pass_stores; /* 0 where speculative store bypass is off */
    double store_line_gap;    /* between stores to different lines */
    double window[QUEUES];
    double scheduler[2]; /* integer and vector */
    double cache_bytes[LEVELS];
    double cache_ways[LEVELS];
    double miss_latency[LEVELS];
    double misses_at_once[LEVELS];
    double read_gap[LEVELS];   /* a line of a stream */
    double write_gap[LEVELS];  /* what writing it back adds */
    double stride_gap[LEVELS]; /* a line at a constant stride */
    double set_gap[LEVELS];    /* between misses in one set of L1; [0] if few lines share it */
    double set_write_gap[2];   /* what it adds to write the line; and to read it, then write it */
    double prefetch_stride;
    double tlb_entries[2];
    double tlb_latency[2];
    double walk_gap;
    double huge_pages; /* 0: never, 1: on advice, 2: always */
    double has_avx512;
} cpu_t;

/* The members by name, as calibration.json has them. */
typedef struct {
    const char *name;
    size_t first; /* among the doubles of a cpu_t */
    size_t count;
} cpu_field_t;

#define CPU_FIELD(name)                                                                            \
    {                                                                                              \
#name, offsetof(cpu_t, name) / sizeof(double), sizeof((cpu_t *)0)->name / (sizeof(double)) \
    }
// clang-format off
#define CPU_FIELDS \
    CPU_FIELD(clock_hz), CPU_FIELD(width), CPU_FIELD(fetch_width), CPU_FIELD(taken_gap), \
    CPU_FIELD(call_gap), CPU_FIELD(indirect_gap), CPU_FIELD(misprediction), CPU_FIELD(latency), \
    CPU_FIELD(gap), CPU_FIELD(float_gap), CPU_FIELD(forward), CPU_FIELD(loads_pass_stores), \
    CPU_FIELD(store_line_gap), CPU_FIELD(window), CPU_FIELD(scheduler), CPU_FIELD(cache_bytes), \
    CPU_FIELD(cache_ways), CPU_FIELD(miss_latency), CPU_FIELD(misses_at_once), \
    CPU_FIELD(read_gap), CPU_FIELD(write_gap), CPU_FIELD(stride_gap), CPU_FIELD(set_gap), \
    CPU_FIELD(prefetch_stride), CPU_FIELD(tlb_entries), CPU_FIELD(tlb_latency), \
    CPU_FIELD(walk_gap), CPU_FIELD(set_write_gap), CPU_FIELD(huge_pages), CPU_FIELD(has_avx512), \
    CPU_FIELD(traffic_gap), CPU_FIELD(forwarded_gap), CPU_FIELD(pointer_gap)
// clang-format on

/* ---- Between the two files of the calibrating program ---- */

/* Timings from which members of cpu_t are worked out. */
typedef struct {
    double slot;
    double small_loop[4]; /* of 6, 8, 10 and 12 instructions */
    double round_trip;    /* to a vector register and back */
    double vector_load;
    double indirect;
    double behind_store;
    double beside_store;
} core_timings_t;

double now_s(void);

/* The cycles since `start_s` for each of so many units; *least keeps the least, and starts as 0. */
double keep_least(double *least, double start_s, double units);

/* What this CPU lacks for the kernels, or NULL. */
const char *kernels_lack(cpu_t *cpu);
void kernel_add_chain(long hundreds);
void kernels_time_core(cpu_t *cpu, core_timings_t *timings);
void kernel_branch_on(const char *bits, long count);
void kernel_sweep(const char *start, size_t bytes, bool writes);
void kernel_evict(const char *address);

/*
 * Pairs of loads from arena + offsets[i], with `fillers` instructions between the two. They overlap
 * only while those fit in a queue, or from QUEUES up in one of the two schedulers.
 */
void kernel_fill(size_t queue, const char *arena, const uint32_t *offsets, long pairs,
                 long fillers);
enum { MOST_FILLERS = 800 };
