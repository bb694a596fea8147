/* hardware.h: the CPU's counters, through perf or PAPI, each only once it has passed a proof. */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/measure/collector.h"

/*
 * The proof (proof.c): whether a hardware event counts what it stands for. Its counts over the
 * routines of companions/known.c are set against what those are known to do.
 */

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
    PROOF_TURNS = 1 << 19, /* so many that starting and stopping a counter is lost among them */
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

/*
 * perf (perf.c): counts over the marked region of a command, through `perf stat`.
 *
 * Only user-mode events of retired instructions are used, and none is multiplexed. The events of
 * each CPU family are in configs/counters.ini. tests/stand_ins/perf.c plays each family in tests.
 */

typedef struct perf perf_t;

/*
 * Counters that have proved that they count instructions and cycles on machine_timing_cpu(). NULL
 * with PLAB_ERROR_UNAVAILABLE means "take the other route": the message says why, with the fix, and
 * [counters] route = callgrind is one such reason. Under route = perf the same failure is
 * PLAB_ERROR_MACHINE. The caller owns the result, which is for one thread and must not outlive
 * `collector`.
 */
perf_t *perf_open(collector_t *collector, GError **error);
void perf_free(perf_t *perf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(perf_t, perf_free)

/* "skylake", "zen"; "generic" when perf knows none of the families' events. */
const char *perf_family(const perf_t *perf);

/* Whether this CPU counts all of `wanted`. Each event is probed, and put to its proof, once. */
bool perf_can_count(perf_t *perf, count_set_t wanted);

/* How the kind's event did in its proof, as a sentence; NULL if it has none. The caller owns it. */
char *perf_verdict(perf_t *perf, count_kind_t kind);

/* For a report: why `kinds` are not counted, with each failed proof. The caller owns it. */
char *perf_lack(perf_t *perf, count_set_t kinds);

typedef struct {
    const char *name;   /* raw/ gets NAME.perf.json and perf's own NAME.perf-N.csv */
    process_t process;  /* run once for each few events, so it must do the same every time */
    count_set_t wanted; /* what this CPU cannot count is left out, and loads as NAN */

    /* Text that the program prints on stdout after its region, such as "train_s". perf's exit
     * status is no proof that its child finished, so only a whole program may go without. */
    const char *proof;

    /* For a program that marks no region: count all of it, with any exit status. */
    bool whole_program;
    bool has_region; /* as free as a whole program, but counted only between its marks */
} perf_job_t;

/* Run the job, pinned. `out`, unless NULL, gets the first run's stdout; the caller owns it. */
bool perf_count(perf_t *perf, const perf_job_t *job, char **out, GError **error);

/* PAPI (papi.c): which of the events in [papi] count here. plab asks a companion that links it. */

/* The quantities that [papi] has a key for. */
#define PAPI_QUANTITIES                                                                            \
    (COUNT_BIT(COUNT_INSTRUCTIONS) | COUNT_BIT(COUNT_CYCLES) | COUNT_BIT(COUNT_TASK_CLOCK_S) |     \
     COUNT_BIT(COUNT_MEM_OPS) | COUNT_BIT(COUNT_BRANCH_MISSES) | COUNT_BIT(COUNT_L1_ACCESSES) |    \
     COUNT_BIT(COUNT_L1_MISSES) | COUNT_BIT(COUNT_L2_ACCESSES) | COUNT_BIT(COUNT_L2_MISSES) |      \
     COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS))

/* Each is NULL where there is none. */
typedef struct {
    const char *event[COUNT_HARDWARE_KINDS]; /* the first listed that passed its proof */
    const char
        *verdict[COUNT_HARDWARE_KINDS]; /* how that one did, or else the first that counted */
    const char *absence; /* why the first kind with nothing that counts has nothing, with the fix */
    const char *problem; /* the failed proofs and the absence together, for a report */
    arena_t *arena;
} papi_events_t;

/* Counts each event of `wanted` over the routines of the proof. */
bool papi_probe(collector_t *collector, count_set_t wanted, papi_events_t *events, GError **error);
void papi_events_clear(papi_events_t *events);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(papi_events_t, papi_events_clear)
