/*
 * region.h: marks the part of a program that is measured. Plain C11 on libc.
 *
 * One pair of calls serves every tool: it starts and stops plab's sampler, gprof's in a -pg build,
 * callgrind's instrumentation under valgrind (run it with --instr-atstart=no), and perf's
 * counters when $PLAB_PERF_CONTROL and $PLAB_PERF_ACK name the FIFOs of `perf stat --control`.
 * With $PLAB_GPROF_HZ over 100, gprof samples at that rate, though gmon.out still says 100.
 */
#pragma once

#include <stdbool.h>

typedef struct {
    double elapsed_s; /* CLOCK_MONOTONIC */
    double cpu_s;     /* CLOCK_PROCESS_CPUTIME_ID */
} region_time_t;

/* Call first in main: keeps start-up and loading out of gprof's profile. */
void region_init(void);

/* False when perf does not answer; the counts would then not be those of the region. */
bool region_begin(void);
bool region_end(region_time_t *time);

/* Seconds on CLOCK_MONOTONIC. */
double region_now_s(void);
