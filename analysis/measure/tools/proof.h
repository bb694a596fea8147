/*
 * proof.h: whether a hardware event counts what it stands for. Its counts over the routines of
 * companions/known.c are set against what those are known to do. perf and PAPI both pass here.
 */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/counts.h"

typedef enum {
    ROUTINE_DOUBLES, /* a fixed mix of instructions, inside L1 */
    ROUTINE_SINGLES, /* the same, in single precision */
    ROUTINE_L2_LOADS,
    ROUTINE_FAR_LOADS, /* each misses L2, and none can be prefetched */
    ROUTINE_FAR_STORES,
    ROUTINE_STREAM,
    ROUTINES,
} routine_t;

enum {
    PROOF_TURNS = 1 << 19 /* so many that starting and stopping a counter is lost among them */
};

/* Whether the proof of `kind` uses that routine. The task clock is not hardware, and uses none. */
bool proof_uses(count_kind_t kind, routine_t routine);

/* The command that runs it, for the caller to add options to. The caller owns it. */
GPtrArray *proof_argv(routine_t routine);

/* An event's count over each routine. NAN where it was not counted. */
typedef struct {
    double count[ROUTINES];
} readings_t;
readings_t readings_unknown(void);

typedef struct {
    bool passed;
    char text[200]; /* completes "EVENT ...": "counts 6.01 a turn where 6 is right" */
} proof_t;

/* ROUTINE_SINGLES may be left uncounted, where only doubles will be measured. */
proof_t proof_of_event(const config_t *config, count_kind_t kind, const readings_t *readings);

/* For a cache's accesses, the kind that is its misses; for any other kind, COUNT_KINDS. */
count_kind_t proof_partner(count_kind_t kind);

/* A cache's accesses must also be of the same kind as its misses, or the rate means nothing. */
proof_t proof_of_rate(const config_t *config, count_kind_t kind, const readings_t *accesses,
                      const readings_t *misses);
