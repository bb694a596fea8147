/* gprof.h: the gmon files of -pg builds, and gprof's reading of them. */
#pragma once

#include "analysis/formats/gprof.h"
#include "analysis/measure/collector.h"

enum {
    GPROF_USUAL_HZ = 100
};

/*
 * Take the file PREFIX.PID that a run left in `folder` among its gmon files, and add its ticks to
 * *samples. glibc always writes the usual rate into it; it gets the true one.
 */
bool gprof_keep_run(const char *folder, const char *prefix, unsigned rate_hz, double *samples,
                    GError **error);

/* gprof's text for `program`, over every gmon file in `folder` added up. The caller owns it. */
char *gprof_text(collector_t *collector, const char *program, const char *folder, GError **error);
