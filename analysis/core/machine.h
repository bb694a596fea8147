/* machine.h: what this computer is, how busy it is, and how fast its clock runs. */
#pragma once

#include "common/common.h"

/* {cpu, cpus, architecture, kernel, compiler, flags: {build: text}}. The caller owns it. */
json_t *machine_describe(void);

/* The CPU that timed runs are pinned to: one that we may use, of the fastest kind. */
unsigned machine_timing_cpu(void);

/* Some sandboxes forbid it. */
bool machine_can_pin(void);

/* How many CPUs we may use. */
unsigned machine_cpu_count(void);

/* In one of the kernel's lists, such as "0-3,6". */
bool machine_list_has_cpu(const char *list, unsigned cpu);

/* How much of the machine was ours to use while something was measured. */

typedef struct {
    double now_s;
    double busy_s; /* of the CPUs that we may use; NAN where the kernel does not say */
    double own_s;  /* ours, and that of the children that have ended */
} cpu_load_t;

cpu_load_t cpu_load_read(void);

/*
 * {cpus, others, quota, free_cores, has_siblings} from `start` until now: the CPUs that we may use;
 * how many of them other programs kept busy; our control group's limit, or null; the whole CPUs
 * that this leaves, at least 1; and whether some are threads of one core. The caller owns it.
 */
json_t *cpu_load_since(cpu_load_t start);

/* The same from two readings, and from the files under `root`, which stands for "/". */
json_t *cpu_load_between(cpu_load_t start, cpu_load_t end, unsigned cpus, const char *root);

/*
 * Times a chain of additions that each wait one cycle for the last, on `cpu` (usually
 * machine_timing_cpu()), for about `seconds`; 0.01 is enough. The rate drifts, so measure it
 * beside the run that it is for. The caller's own affinity does not change.
 *
 * NAN if that CPU cannot be used, or on an architecture other than x86-64 and aarch64.
 */
double clock_measure_hz(unsigned cpu, double seconds);
