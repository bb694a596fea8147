/* memory.h: any command under valgrind's memcheck or massif. */
#pragma once

#include "analysis/formats/valgrind/massif.h"
#include "analysis/formats/valgrind/memcheck.h"
#include "analysis/measure/collector.h"

typedef struct {
    const char *name;  /* raw/ gets NAME.memcheck.xml or NAME.massif */
    process_t process; /* argv is the command itself; cwd NULL is the scratch folder */
} memory_job_t;

/*
 * Safe from several threads, given distinct names. `result` is the program's own and may be NULL.
 * Of several processes, that of the program which did most under callgrind is kept, if raw/ has
 * NAME.callgrind; otherwise the one with most to report.
 * With process.may_fail, a program that crashes or times out still leaves what was seen so far.
 */
bool memcheck_run(collector_t *collector, const memory_job_t *job, process_result_t *result,
                  GError **error);
bool massif_run(collector_t *collector, const memory_job_t *job, process_result_t *result,
                GError **error);
