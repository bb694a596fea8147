/*
 * sampler.h: samples any dynamically linked command by time, with no permission and no counters.
 *
 *     sampler_run(collector, &(sampler_job_t){.name = "mine", ...}, NULL, error);   collecting
 *     const profile_t *profile = profile_sampled(raw, "mine", NULL, error);        rendering
 *
 * A program that marks a region, with either header of analysis/probe/, is sampled only in it.
 */
#pragma once

#include "analysis/formats/recording.h"
#include "analysis/measure/collector.h"

typedef struct {
    const char *name; /* raw/ gets NAME.samples.json */
    process_t process;

    /* It is run again until there are so many samples, unless that would take it past budget_s. */
    size_t samples;
    double budget_s;

    /* The functions whose source and machine code are saved; NULL: the hottest few. */
    const char *const *listed;
} sampler_job_t;

/*
 * `result` is the first run's and may be NULL. With process.may_fail, a run that crashes or times
 * out still counts, and is the last. A program that cannot be sampled is PLAB_ERROR_UNAVAILABLE,
 * with the reason.
 */
bool sampler_run(collector_t *collector, const sampler_job_t *job, process_result_t *result,
                 GError **error);

/* While still measuring: what this study has recorded under that name, or NULL. */
const recording_t *sampler_recording(arena_t *arena, collector_t *collector, const char *name);
