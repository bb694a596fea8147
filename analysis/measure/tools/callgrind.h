/* callgrind.h: counts what any command's processes execute, with no hardware counters. */
#pragma once

#include "analysis/core/subject.h"
#include "analysis/measure/collector.h"

typedef enum {
    CALLGRIND_REGION, /* from region_begin to region_end; the caches start empty */
    CALLGRIND_WHOLE,  /* the whole program */
} callgrind_scope_t;

typedef struct {
    const char *name;  /* raw/ gets NAME.callgrind, and NAME.objdump with `opcodes` */
    process_t process; /* argv is the command itself; cwd NULL is the scratch folder */
    callgrind_scope_t scope;
    bool opcodes;        /* branches and FLOPs: disassemble what was executed */
    bool cache;          /* memory operations and misses */
    bool write_backs;    /* with `cache` */
    bool branch;         /* mispredictions */
    cache_geometry_t d1; /* all zero: from [callgrind] */
    cache_geometry_t ll;
} callgrind_job_t;

/*
 * Safe from several threads, given distinct names. `result` is the program's own and may be NULL.
 * With process.may_fail, a program that crashes or times out still leaves its counts so far; one
 * that leaves none is an error. Without valgrind or objdump: PLAB_ERROR_UNAVAILABLE.
 */
bool callgrind_run(collector_t *collector, const callgrind_job_t *job, process_result_t *result,
                   GError **error);
