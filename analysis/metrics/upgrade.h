/*
 * upgrade.h: studies that an earlier release collected, as today's code reads them.
 *
 * Only the study in memory changes, so its files keep their checksums. Nothing outside this module
 * knows a format's number.
 */
#pragma once

#include "analysis/core/results.h"

/* Bring raw->measured to today's layout. Call it once, after raw_open.
 * False if it found damage, which goes to raw_error. */
bool raw_upgrade(const raw_t *raw);

/* Its first step: fill raw->measured from the files that each study had for itself in format 1. */
void upgrade_format1(const raw_t *raw);

/*
 * Whether a table that was written in `format` holds this column as it was then worked out, which
 * today's code does otherwise. Its cells cannot be audited, and are right as a student read them.
 */
bool upgrade_is_revised(double format, const char *table, const char *column);

/* Whether such a table may lack the column, as one that was added later. */
bool upgrade_may_lack(double format, const char *table, const char *column);

/* Whether its `data` column may be missing, or hold any bytes at all, through no student's fault.
 */
bool upgrade_has_stray_data(double format, const char *table);
