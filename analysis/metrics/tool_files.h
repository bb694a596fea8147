/* tool_files.h: a tool's file in raw/, parsed, by its subject's name. The study owns each result.
 */
#pragma once

#include "analysis/core/raw.h"
#include "analysis/formats/gprof.h"
#include "analysis/formats/objdump.h"
#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/formats/valgrind/memory.h"

callgrind_t *callgrind_load(const raw_t *raw, const char *name, GError **error);
disassembly_t *objdump_load(const raw_t *raw, const char *name, GError **error);
gprof_t *gprof_load(const raw_t *raw, const char *name, GError **error);
massif_t *massif_load(const raw_t *raw, const char *name, GError **error);
memcheck_t *memcheck_load(const raw_t *raw, const char *name, GError **error);
