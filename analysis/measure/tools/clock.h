/* clock.h: the core's clock rate, estimated with no cycle counter. */
#pragma once

/*
 * Times a chain of additions that each wait one cycle for the last, on `cpu` (usually
 * machine_timing_cpu()), for about `seconds`; 0.01 is enough. The rate drifts, so measure it
 * beside the run that it is for. The caller's own affinity does not change.
 *
 * NAN if that CPU cannot be used, or on an architecture other than x86-64 and aarch64.
 */
double clock_measure_hz(unsigned cpu, double seconds);
