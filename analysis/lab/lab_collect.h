/* lab_collect.h: builds and measures a lab's own programs. Nothing else runs a lab's commands. */
#pragma once

#include "analysis/measure/collector.h"

/* The collector's request is a lab_request_t, whose context is the student's givens_t. */
bool lab_collect(collector_t *collector, GError **error);
