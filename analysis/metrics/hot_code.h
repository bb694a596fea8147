/* hot_code.h: where in one function's machine code and source the time goes. */
#pragma once

#include "analysis/formats/samples.h"

typedef struct {
    const place_t *place; /* for a line, any one of its places */
    double seconds;
    bool is_call; /* the time is that of a library function called from here */
} hot_place_t;

/* A function with all that was inlined into it, and with its calls into libraries. */
typedef struct {
    const sampled_function_t *holder;
    double seconds;
    double call_s;  /* the part of that which is in those calls */
    GArray *places; /* of hot_place_t, one an instruction, hottest first */
    GArray *lines;  /* the same, one a source line; empty without debug information */
} hot_code_t;

/* The functions that have at least that share of the time, hottest first. The caller owns it. */
GPtrArray *hot_holders(const samples_t *samples, double least_share);

/* The caller owns the result, which must not outlive `samples`. */
hot_code_t *hot_code_of(const samples_t *samples, const sampled_function_t *holder);
void hot_code_free(hot_code_t *hot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hot_code_t, hot_code_free)

/* The seconds of each instruction of a listing's code, as doubles. The caller owns them. */
GArray *hot_code_seconds(const hot_code_t *hot, const listing_t *listing);

typedef struct {
    guint first; /* in the listing's code */
    guint count; /* 0: no loop of this function has any time */
    double seconds;
    unsigned packed;      /* instructions that compute on several values at once */
    unsigned scalar_fp;   /* floating-point arithmetic on one value */
    unsigned vector_bits; /* the widest of the packed; 0 if the CPU chooses, as with SVE */
    unsigned moved_bits;  /* the widest vector that is loaded or stored; 0 if none is */
    bool is_known;        /* whether the opcodes of this architecture are */
} hot_loop_t;

/* The loop with most time in it that is not in a loop within it. */
hot_loop_t hot_loop_of(const hot_code_t *hot, const listing_t *listing);
