/* blas_core.h: OpenBLAS's fastest kernel here. One older than the CPU falls back to SSE3. */
#pragma once

#include "analysis/measure/collector.h"

/* Times its own choice and each kernel for this CPU's vectors. `log` gets the figures. The caller
 * owns the name. */
char *blas_core_choose(collector_t *collector, const workload_t *const workloads[WORKLOAD_COUNT],
                       GString *log, GError **error);
