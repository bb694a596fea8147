/* rounds.h: what a companion program prints (see companions/harness.h). */
#pragma once

#include "analysis/core/json.h"

/* The object, provided that it is whole. The caller owns it. */
json_t *rounds_parse(const char *text, GError **error);

/* The median of an event's counts; NAN if any round did not count it. */
double rounds_event(const json_t *output, const char *event);

/* Why an event was not counted; "" if it was, or was not asked for. */
const char *rounds_problem(const json_t *output, const char *event);
