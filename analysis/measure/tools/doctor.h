/* doctor.h: each collector's check of its own tool, defined beside that collector. */
#pragma once

#include "analysis/core/findings.h"

void perf_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void papi_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void cpufreq_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void rapl_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);

/* The programs that only need to be installed, and the four workloads' data. */
void tools_doctor(const config_t *config, const char *sysfs, GPtrArray *findings);
void data_doctor(const char *data_dir, GPtrArray *findings);
