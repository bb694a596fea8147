/* objdump.h: disassembles part of a file, or the instructions that a profile executed. */
#pragma once

#include "analysis/formats/objdump.h"
#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/measure/collector.h"

/* objdump's output for those addresses of a file, whose path is absolute. The caller owns it. */
char *objdump_range(collector_t *collector, const char *file, guint64 start, guint64 end,
                    GError **error);

/*
 * objdump's own lines and labels for the profile's sites, under each object's "file format" line.
 * Sites that their object lacks are looked for in `program`, and otherwise left out. The caller
 * owns the result.
 */
char *objdump_executed(collector_t *collector, const callgrind_t *profile, const char *program,
                       GError **error);
