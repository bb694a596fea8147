/* perf_events.h: between perf.c and perf_events.c. Which events stand for a quantity, and running
 * perf. */
#pragma once

#include "analysis/measure/tools/hardware.h"
#include "analysis/metrics/perf_counts.h"

struct perf {
    arena_t *arena;
    collector_t *collector;
    char *program; /* a bare name, or an absolute path */
    const char *family;
    char *pmu;        /* the measured CPU's, where its events must be asked for by it; or NULL */
    json_t *settings; /* the whole configuration, in which a key may be absent */
    json_t *probed;   /* event to its count over `true`, or null */
    json_t *proved;   /* event to its count over each routine of the proof that it has run */
};

/* `program stat` writing CSV to `output`, for the caller to add to. The caller owns it. */
GPtrArray *perf_stat_argv(const perf_t *perf, const char *output);

/* Adds -e EVENT, in user mode. */
void perf_add_event(const perf_t *perf, GPtrArray *argv, const char *event);

/* Makes new FIFOs in the scratch folder and adds --control, with names relative to that folder. */
#define PERF_FIFO_FOLDER "perf-fifos"
#define PERF_CONTROL_FIFO PERF_FIFO_FOLDER "/control"
#define PERF_ACK_FIFO PERF_FIFO_FOLDER "/ack"
bool perf_add_control(const perf_t *perf, GPtrArray *argv, GError **error);

/* Whether perf can count task-clock under control. If not, `result` has what it said. */
bool perf_try(const perf_t *perf, bool *works, process_result_t *result, GError **error);

/* One run of the job with these events, which are NULL-terminated. The caller owns *out. */
bool perf_run(const perf_t *perf, const perf_job_t *job, const char *const *events,
              const char *output, char **out, GError **error);

bool perf_check_sums(const perf_t *perf, GError **error);

/* Sets `pmu` and `family`. */
void perf_choose_family(perf_t *perf);

/* [{event, weight}], or NULL unless the events count and pass their proof. The caller owns it. */
json_t *perf_terms(perf_t *perf, count_kind_t quantity);
