/* manifest.h: manifest.json, gathered from the studies' records in raw/. */
#pragma once

#include "analysis/core/json.h"

/* The caller owns the result. */
json_t *manifest_gather(const char *results_dir);
