/* functions.h: W3, the instructions in one call of each small function. */
#pragma once

#include "analysis/measure/study.h"

/* Without valgrind nothing is counted, and the section says so. */
void functions_plan(plan_t *plan);
bool functions_render(const raw_t *raw, report_t *report, GError **error);
