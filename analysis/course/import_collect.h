/* import_collect.h: how `plab import` collects its study. */
#pragma once

#include "analysis/measure/collector.h"

typedef struct {
    const char *path;           /* a folder of the course's outputs, or one file */
    const char *const *renames; /* HEADING=NAME, or NULL */
} import_request_t;

/* The collector's request is an import_request_t. */
bool import_collect(collector_t *collector, GError **error);
