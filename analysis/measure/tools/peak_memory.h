/* peak_memory.h: a command's peak resident size, free of plab's own. */
#pragma once

#include "analysis/measure/collector.h"

/*
 * One more run, under a small launcher. The size is that of the largest process: the command, or
 * a child that it waited for. With process->may_fail it is NAN after a timeout. For one thread.
 */
bool peak_memory_measure(collector_t *collector, const process_t *process, double *bytes,
                         GError **error);
