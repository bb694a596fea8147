/* lackey.h: the real addresses of the trainer's weight accesses, traced by valgrind's lackey. */
#pragma once

#include "analysis/measure/collector.h"

/*
 * raw/ gets NAME.json, {dataset, instructions, accesses, every, points}: the training loop's
 * instructions and weight accesses, and every `every`th access as [instructions before it, byte
 * offset, 1 for a store]. Its row_change_pct is the share of the first pass over the weights that
 * goes to another row. The full trace is too large to keep. Safe from several threads.
 */
bool lackey_trace_weights(collector_t *collector, const char *name, const process_t *trainer,
                          GError **error);
