/*
 * diagnosis.h: why a program is slow, from the cycle model's findings in raw/.
 *
 * NAME.model.json holds numbers only. What they mean is decided here, on loading.
 */
#pragma once

#include "analysis/core/results.h"

#define MODEL_SUFFIX ".model.json"
#define CALIBRATION_FILE "calibration.json"
#define LADDER_FILE "ladder.json"

typedef enum {
    LIMIT_MEMORY,
    LIMIT_BRANCHES,
    LIMIT_DEPENDENCIES,
    LIMIT_INSTRUCTIONS,
    LIMITS_MODELLED,
    LIMIT_SYSTEM = LIMITS_MODELLED, /* the kernel's time, which is sampled */
    LIMIT_UNEXPLAINED,              /* the model and the clock are far apart */
    LIMIT_SHARES,
    LIMIT_BALANCED = LIMIT_SHARES, /* no limit stands out */
    LIMIT_KINDS,
} limit_t;
extern const char *const limit_names[LIMIT_KINDS];

/* A loop with what it calls; or a function, where no loop repeats. NAN is unknown. */
typedef struct {
    const char *function;
    const char *file; /* "" without debug information, and then `line` is NAN */
    double line;
    double time_pct;

    /* Plain text, never NULL. Names and instructions are between backquotes. */
    limit_t limit;
    const char *detail;   /* a few words: "conflicts", "branch at line 12" */
    const char *evidence; /* a clause: "the branch at a.c:12 is mispredicted 49% of the time" */
    const char *advice;   /* the usual fix, as a sentence; may be "" */

    double cpi; /* by the clock */
    double modelled_cpi;
    double unexplained_pct;         /* of its time; negative if the model is the slower */
    double max_speedup;             /* of this loop with these instructions, were its limit gone */
    double share_pct[LIMIT_SHARES]; /* of its time; they add up to 100 */

    double iteration_instructions;
    double iteration_cycles;
    double peak_pct; /* against this CPU's width, or its rate of multiplies if that is nearer */

    /* Of a loop that waits for memory, else NULL: [[instruction, offset]] and [[bytes, misses]]. */
    const json_t *addresses;
    const json_t *miss_curve; /* misses in 1,000 instructions */
} hot_loop_t;

typedef struct {
    /* Why there is no diagnosis, with the fix. If it is not NULL, all numbers are NAN. */
    const char *declined;

    /* From the trace and the calibration alone: no timing of the program is in these. */
    double instructions; /* NAN if the trace was stopped at the deadline */
    double clock_hz;
    double modelled_cpi;
    double modelled_s;                 /* like `instructions`, for the whole of the work */
    double stack_cpi[LIMITS_MODELLED]; /* they add up to modelled_cpi */
    double unscaled_share; /* 0 to 1: of the time, what a faster clock would not shorten */

    double sampled_s;  /* CPU time, for the whole of the work; NAN without samples */
    double system_s;   /* the part of it in the kernel */
    limit_t limit;     /* that of most of the time, held to the clock */
    hot_loop_t *loops; /* hottest first; at least one, unless declined */
    size_t loop_count;
    GPtrArray *notes; /* sentences on what was left out: threads, the deadline */
} diagnosis_t;

/* Whether the model was asked about this subject; folders of earlier releases never have it. */
bool diagnosis_saved(const raw_t *raw, const char *name);

/* Never NULL: what is missing or damaged is `declined`. The study owns the result. */
const diagnosis_t *diagnosis_load(const raw_t *raw, const char *name);

/* The same from findings in memory, of which `runs` make the whole of the work. */
const diagnosis_t *diagnosis_of(arena_t *arena, const json_t *findings, double runs);

/* A loop's limit, evidence and advice, in two sentences. The caller owns it. */
char *hot_loop_finding(const hot_loop_t *loop);

/* The answer in a sentence or two; if declined, why. Plain text, as above. The caller owns it. */
char *diagnosis_answer(const diagnosis_t *diagnosis);

/* Which limit a change removed, and what limits it now; NULL if either was declined. */
char *diagnosis_change(const diagnosis_t *before, const diagnosis_t *after);

/* ---- causes.c ---- */

/* Among the modelled limits, by the "cpi" of a loop's findings. */
limit_t limit_with_most_gain(const json_t *cpi);

/* One loop, while it is diagnosed. */
typedef struct {
    arena_t *arena;
    const json_t *run;   /* the findings of the whole */
    const json_t *found; /* and its own */
    hot_loop_t *loop;
    bool is_stopped;  /* the trace was, at the deadline */
    double explained; /* the modelled share of its time outside the kernel; NAN without samples */
    double multipliers_pct; /* how busy they are, by the clock */
} loop_case_t;

/* Gives a loop that has all its other numbers its limit, its words and its `max_speedup`. */
void loop_name_limit(const loop_case_t *c);
