/* dvfs_work.h: the work that W10 times: the -O3 trainer on the workload that [sweep] names. */
#pragma once

#include "analysis/measure/plan.h"

subject_t dvfs_work_subject(plan_t *plan);

/* Its name, and for a report's text, such as "5 cifar100 samples at -O3". The caller owns that. */
const char *dvfs_work_dataset(const raw_t *raw);
char *dvfs_work_describe(const raw_t *raw);
