/* time_profile.h: a sampled program's time by function and by line, from raw/. */
#pragma once

#include "analysis/core/raw.h"
#include "analysis/formats/samples.h"
#include "analysis/metrics/statistics.h"

#define SAMPLES_SUFFIX ".samples.json"

typedef struct {
    const place_t *place; /* the first seen; its `function`, and for a line its `file` and `line` */
    double self_s;        /* of CPU time, the kernel's included, summed over all runs */
    double inclusive_s;   /* with its callees; recursion counts once */
} time_share_t;

typedef struct {
    samples_t *samples;
    double total_s;
    double sample_count;
    GArray *functions; /* of time_share_t, most self time first */
    GArray *lines;     /* the same, for each line of each function */
} time_profile_t;

/* Whether sampler_run left a job of this name in raw/; and its profile, which the study owns. */
bool time_profile_saved(const raw_t *raw, const char *name);
const time_profile_t *time_profile_load(const raw_t *raw, const char *name, GError **error);

/* Takes `samples`. */
time_profile_t *time_profile_new(samples_t *samples);
void time_profile_free(time_profile_t *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(time_profile_t, time_profile_free)

/* So many seconds as a percentage of all, with its 95% interval. */
estimate_t time_profile_pct(const time_profile_t *profile, double seconds);

/* The hottest function of that name, or NULL if no sample fell in or under it. */
const time_share_t *time_profile_find(const time_profile_t *profile, const char *name);

/* The listing of the function of that name, or NULL. */
const listing_t *time_profile_listing(const time_profile_t *profile, const char *name);

/* The nearest function of another object that most of a function's own time is under, or NULL. */
const sampled_function_t *time_profile_caller(const time_profile_t *profile,
                                              const sampled_function_t *function);

/* A line a stack, sorted: "main;solve;step MICROSECONDS". The caller owns it. */
char *time_profile_folded(const time_profile_t *profile);

/* raw/FILE as formats/samples.h has it. The caller owns the result. */
samples_t *samples_load(const raw_t *raw, const char *file, GError **error);
