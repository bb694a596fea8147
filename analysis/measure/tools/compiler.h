/* compiler.h: a user's C compiler, on one source file that defines the three phases. */
#pragma once

#include "analysis/measure/collector.h"

typedef struct {
    const char *cc;
    const char *source;       /* relative to our own folder; it must not start with "-" or "@" */
    const char *const *flags; /* after -O3, so another level replaces that */
    const char *program;      /* to be made, with perceptron/race/driver.c */
    bool with_remarks;        /* on each loop, to stderr; for analysis/exercise/remarks.h */
    bool with_asan;
    double timeout_s;
} compile_job_t;

/* Code that does not compile is a result, not an error. Safe from several threads. */
bool compiler_run(collector_t *collector, const compile_job_t *job, process_result_t *result,
                  GError **error);
