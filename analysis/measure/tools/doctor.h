/* doctor.h: what `plab doctor` prints. Each tool's check is defined beside that tool. */
#pragma once

#include "analysis/core/config.h"

typedef struct {
    char *topic; /* "perf", "cpufreq" */
    bool ok;
    char *detail; /* what is there; or what is not, why, and the fix */
} finding_t;

/* An array of finding_t. The caller owns it. */
GPtrArray *findings_new(void);
void findings_add(GPtrArray *findings, const char *topic, bool ok, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* `sysfs` stands for /sys. A check changes nothing on the machine. */
typedef void (*findings_check_t)(const config_t *config, const char *sysfs, GPtrArray *findings);

void perf_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void papi_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void cpufreq_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void rapl_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);

/* The programs that only need to be installed, and the four workloads' data. */
void tools_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void data_doctor(const char *data_dir, GPtrArray *findings);
