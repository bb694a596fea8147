/* sites.h: names the instructions that callgrind saw, as the sampler names its own. */
#pragma once

#include "analysis/measure/collector.h"

/*
 * From raw/'s NAME.callgrind and NAME.samples.json, saves what load/placed_counts.h reads. Does
 * nothing unless both are there.
 */
bool sites_name(collector_t *collector, const char *name, GError **error);
