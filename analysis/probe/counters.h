/*
 * counters.h: counts events over a piece of work, in this process, through PAPI. Plain C11.
 *
 *     counter_t counters[] = {{.event = "PAPI_DP_OPS"}, {.event = "PAPI_L1_DCM"}};
 *     counters_count(counters, 2, &(counted_work_t){.run = kernel, .context = &arrays});
 *
 * Every PAPI call is checked. An event that was not counted has a `problem`, never a value.
 * Built without PAPI, that is every event. For one thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNTERS_NO_PAPI "built without PAPI"

enum { COUNTER_LIMIT = 64 };

typedef struct {
    const char *event; /* in: a preset or a native event, by name */
    unsigned pass;     /* the run of the work that counted it, from 1; 0 if none did */
    long long value;   /* only when there is a pass */
    char problem[160]; /* only when there is none: the call that failed, and why */
} counter_t;

typedef struct {
    void (*prepare)(void *context); /* before each run, not counted; may be NULL */
    void (*run)(void *context);     /* must do the same every time */
    void *context;
} counted_work_t;

/*
 * Run the work once for each set of events that fit on the counters together, so that none is
 * multiplexed. Returns how many runs were counted, which is 0 if no event can be.
 */
unsigned counters_count(counter_t *counters, size_t count, const counted_work_t *work);
