/*
 * perf.h: hardware counters over the marked region of a command, through `perf stat`.
 *
 * Only user-mode events of retired instructions are used, and none is multiplexed. The events of
 * each CPU family are in configs/counters.ini. tests/stand_ins/perf.c plays each family in tests.
 */
#pragma once

#include "analysis/core/counts.h"
#include "analysis/measure/collector.h"

typedef struct perf perf_t;

/*
 * Counters that have proved that they count instructions and cycles on machine_timing_cpu(). NULL
 * with PLAB_ERROR_UNAVAILABLE means "take the other route": the message says why, with the fix, and
 * [counters] route = callgrind is one such reason. Under route = perf the same failure is
 * PLAB_ERROR_MACHINE. The caller owns the result, which is for one thread and must not outlive
 * `lab`.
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
    const char *name;        /* raw/ gets NAME.perf.json and perf's own NAME.perf-N.csv */
    const char *const *argv; /* run once for each few events, so it must do the same every time */
    const char *const *env;  /* NAME=VALUE to add, or NULL */
    count_set_t wanted;      /* what this CPU cannot count is left out, and loads as NAN */

    /* Text that the program prints on stdout after its region, such as "train_s". perf's exit
     * status is no proof that its child finished, so only a whole program may go without. */
    const char *proof;

    /* For a program that marks no region: count all of it, with any exit status. */
    bool whole_program;
    bool has_region;    /* as free as a whole program, but counted only between its marks */
    const char *cwd;    /* of a whole program; otherwise, or if NULL, the scratch folder */
    const char *input;  /* a file for its standard input, or NULL */
    double timeout_s;   /* of each run; 0: [limits] timeout_s */
    process_t launched; /* its `before`, `wrapper`, `awaits_all` and `keep_locale` hold here too */
} perf_job_t;

/* Run the job, pinned. `out`, unless NULL, gets the first run's stdout; the caller owns it. */
bool perf_count(perf_t *perf, const perf_job_t *job, char **out, GError **error);
