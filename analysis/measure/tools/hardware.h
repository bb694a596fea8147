/* hardware.h: the CPU's counters, through perf or PAPI, each only once it has passed a proof. */
#pragma once

#include "analysis/measure/measure.h"
#include "analysis/measure/tools/doctor.h"
#include "analysis/metrics/counters.h"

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

/* So many that starting and stopping a counter is lost among them. */
enum { PROOF_TURNS = 1 << 19 };

/* Whether the proof of `kind` uses that routine. The task clock is not hardware, and uses none. */
bool proof_uses(count_kind_t kind, routine_t routine);

/* The companion that runs it. The collector owns its arguments. */
subject_t proof_subject(collector_t *collector, routine_t routine);

/* How the events of one tool have done. */
typedef struct {
    collector_t *collector;
    count_set_t passed;
    /* As a sentence: on the event that passed, or else the first that was tried; or NULL. */
    const char *verdict[COUNT_HARDWARE_KINDS];
    double a_turn[COUNT_HARDWARE_KINDS][ROUTINES]; /* what the last event that was tried counted */
} proofs_t;

/*
 * Whether the event passes, given its count over each routine: NAN where it was not counted, as
 * ROUTINE_SINGLES may be if only doubles will be measured. A cache's accesses must also be of the
 * same kind as its misses, or the rate means nothing; so try the misses first.
 */
bool proofs_try(proofs_t *proofs, count_kind_t kind, const char *event,
                const double counts[ROUTINES]);

/* Adds the verdicts on those of `kinds` that failed to a list. */
void proofs_list_failures(const proofs_t *proofs, count_set_t kinds, GString *list);

/* Says every verdict. */
void proofs_doctor(const proofs_t *proofs, const doctor_t *doctor, const char *topic);

/*
 * perf: counts over the marked region of a command, through `perf stat`. perf_events.c finds out
 * what this machine can count, and perf.c runs it.
 *
 * Only user-mode events of retired instructions are used, and none is multiplexed. The events of
 * each CPU family are in configs/counters.ini. tests/stand_ins/perf.c plays each family in tests.
 */
typedef struct {
    collector_t *collector;
    const char *program; /* a bare name, or an absolute path */
    const char *family;  /* "skylake", "zen"; "generic" if perf knows no family's events */
    const char *pmu;     /* the measured CPU's, where its events must be asked for by it; or NULL */
    json_t *settings;    /* the whole configuration, in which a key may be absent */
    json_t *readings;    /* each event's counts so far, so that none is taken twice */
    proofs_t proofs;
    json_t *terms[COUNT_HARDWARE_KINDS]; /* [{event, weight}] of the kinds that passed */
} perf_t;

/*
 * Counters that have proved that they count instructions and cycles on machine_timing_cpu(), with
 * the other `wanted` kinds put to their proofs. NULL with PLAB_ERROR_UNAVAILABLE means "take the
 * other route": the message says why, with the fix, and [counters] route = callgrind is one such
 * reason. Under route = perf the same failure is PLAB_ERROR_MACHINE. The collector owns the result.
 */
const perf_t *perf_open(collector_t *collector, count_set_t wanted, GError **error);

/* For a report: why `kinds` are not counted, with each failed proof. */
const char *perf_lack(const perf_t *perf, count_set_t kinds);

/*
 * Runs the launch, pinned, once for each few events, so it must do the same every time; it gets the
 * result of the first run. A command may end with any status. What has not passed is left out, and
 * loads as NAN. raw/ gets NAME.perf.json and perf's own NAME.perf-N.csv.
 */
bool perf_count(const perf_t *perf, launch_t *launch, count_set_t wanted, GError **error);

/* One such run. The launch owns what perf wrote to `output`. */
const perf_stat_t *perf_run(const perf_t *perf, launch_t *launch, const char *const *events,
                            const char *output, GError **error);

/* One event alone, over `true`: an unknown name would end a whole run. *count is NAN if none. */
bool perf_probe(const perf_t *perf, const char *event, bool with_control, double *count,
                process_result_t *result, GError **error);

/* Of the PMUs: under $SYSFS_PATH if that is set, which is where perf then looks too. */
const char *perf_pmu_folder(const perf_t *perf);

/* PAPI (papi.c): which of the events in [papi] count here. plab asks a companion that links it. */

/* Each text is NULL where there is none. */
typedef struct {
    proofs_t proofs;
    const char *event[COUNT_HARDWARE_KINDS]; /* the first listed that passed its proof */
    const char *absence; /* why the first kind with nothing that counts has nothing, with the fix */
    const char *problem; /* the failed proofs and the absence together, for a report */
} papi_t;

/* Counts each event of `wanted` over the routines of the proof. The collector owns the result. */
const papi_t *papi_probe(collector_t *collector, count_set_t wanted, GError **error);
