/* kernels_agree.h: what `perceptron --check-kernels` found, in words. */
#pragma once

#include "analysis/measure/plan.h"

/* The -O3 trainer with that flag, on a workload's first few samples. */
subject_t kernels_check_subject(plan_t *plan, const workload_t *workload);

/* From its output. NULL if all agree within 1e-9; else plain sentences, which the caller owns. */
char *kernels_disagreement(const json_t *output);
