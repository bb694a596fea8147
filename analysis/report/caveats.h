/* caveats.h: what the studies' records, set side by side, say against trusting them. */
#pragma once

#include "analysis/core/json.h"
#include "analysis/report/report.h"

/*
 * `records` maps each rendered study to its record. Marks the sections of those whose programs
 * have been rebuilt since, and of those that could not be pinned; tells of unusual flags.
 */
void caveats_add(report_t *report, json_t *records);
