/*
 * trace.h: what the tracer writes, and the caches and predictor that it runs while it traces.
 *
 * Each process writes one file of records: a trace_header_t, then so many bytes. The file is read
 * on the machine that wrote it, and never kept. Nothing here may use libc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    RECORD_OBJECT,   /* the path of a program or library; they are numbered from 1 */
    RECORD_SITES,    /* of traced_site_t; they are numbered from 0 */
    RECORD_SAMPLE,   /* a traced_stack_t, cut off after its frames */
    RECORD_WINDOW,   /* a whole traced_stack_t, then the traced_step_t that followed */
    RECORD_ACCESSES, /* of traced_access_t */
    RECORD_TOTAL,    /* a traced_total_t; the last record of a process that came to its end */
} record_type_t;

typedef struct {
    uint32_t type;
    uint32_t bytes;
} trace_header_t;

enum {
    TRACE_FRAMES = 48,
    TRACE_OBJECT_SHIFT = 48, /* a "code" is an object's number above its address in objdump */
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
};

typedef struct {
    uint64_t address;
    uint64_t code;
    uint8_t length;
    uint8_t bytes[23];
} traced_site_t;

typedef struct {
    uint64_t weight; /* the instructions that it stands for; 1 for a window with cold caches */
    uint64_t depth;
    uint64_t frames[TRACE_FRAMES]; /* codes, innermost first */
} traced_stack_t;

typedef enum {
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_DRAM,
    LEVELS,
} level_t;

typedef enum {
    FETCHED_ON_DEMAND,
    FETCHED_BY_STREAM,
    FETCHED_BY_STRIDE,
} fetched_t;

/* What became of one access. */
typedef struct {
    uint8_t level;      /* where its line was found */
    uint8_t way;        /* how many of that set's lines were used more recently */
    uint8_t dirtied;    /* the level that a line written for the first time must go back to */
    uint8_t tlb_misses; /* 0, 1, or 2 for a page walk */
    uint8_t fetched;    /* a fetched_t */
} lookup_t;

/* One instruction; or, if it `continues`, a further access of the one before. */
typedef struct {
    uint64_t address;
    uint32_t site;
    uint8_t bytes; /* 0 without an access */
    uint8_t is_store;
    uint8_t continues;
    uint8_t is_mispredicted;
    lookup_t lookup;
} traced_step_t;

typedef struct {
    uint64_t instructions; /* before this one */
    uint64_t address;
    uint32_t bytes;
    uint32_t is_store;
} traced_access_t;

typedef struct {
    uint64_t instructions; /* since the last total */
    uint64_t threads;
    uint64_t regions;
} traced_total_t;

/* ---- hardware.c: it has no notion of time ---- */

typedef enum {
    JUMP_NONE,
    JUMP_CONDITIONAL,
    JUMP_ALWAYS,
    JUMP_CALL,
    JUMP_RETURN,
} jump_t;

/* The order of the numbers in the tool's --sizes. */
typedef struct {
    uint64_t bytes[LEVEL_DRAM];
    uint64_t ways[LEVEL_DRAM];
    uint64_t tlb_entries[2];
    uint64_t prefetch_stride; /* the longest that the prefetcher follows, in bytes */
} cache_sizes_t;

/* Empties the caches and the predictor. A cache of over 64 MiB is taken for 64. */
void hardware_reset(const cache_sizes_t *sizes);
void hardware_empty_l3(void);
void hardware_set_pages(uint64_t start, uint64_t bytes, bool are_huge);

/* Whether an access would change nothing, so that warming can pass it over. */
bool hardware_just_used(uint64_t address, bool is_store);
lookup_t hardware_access(uint64_t pc, uint64_t address, unsigned bytes, bool is_store);

/* Trains the predictor on a jump at `pc` that went to `next`, and says whether it was wrong. */
bool hardware_mispredicts(jump_t jump, bool is_indirect, uint64_t pc, uint64_t following,
                          uint64_t next);
