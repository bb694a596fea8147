/* doctor.h: what `plab doctor` prints. Each tool's check is defined beside that tool. */
#pragma once

#include "analysis/core/config.h"

typedef struct {
    const config_t *config;
    const char *sysfs;    /* stands for /sys */
    const char *data_dir; /* may be NULL */
    GString *findings;    /* a line each */
} doctor_t;

/* A finding: what is there; or what is not, why, and the fix. */
void doctor_say(const doctor_t *doctor, const char *topic, bool ok, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* No check changes anything on the machine. */
typedef void doctor_check_t(const doctor_t *doctor);
doctor_check_t perf_doctor, papi_doctor, cpufreq_doctor, rapl_doctor;

/* The machine and the programs that only need to be installed; the four workloads' data. */
doctor_check_t tools_doctor, data_doctor;
