/* readings.h: the student's tables: only the columns that a lab's readings need. */
#pragma once

#include "analysis/core/writer.h"
#include "analysis/lab/lab.h"
#include "analysis/report/report.h"

/* Writes a CSV a table into `folder`, which it makes. */
bool readings_write(const lab_t *lab, const report_t *report, const char *folder, GError **error);
