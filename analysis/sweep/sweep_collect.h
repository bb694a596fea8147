/* sweep_collect.h: how `plab sweep` collects its study. */
#pragma once

#include "analysis/sweep/sweep.h"

typedef struct {
    sysfs_t sysfs;            /* locked by the caller, with no settings left saved */
    const sweep_load_t *load; /* NULL: the trainer */
} sweep_request_t;

/* The collector's request is a sweep_request_t. */
bool sweep_collect(collector_t *collector, GError **error);
