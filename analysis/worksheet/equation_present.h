/* equation_present.h: W6 and W8 from plain numbers, whoever measured them. NAN is unknown. */
#pragma once

#include "analysis/core/workloads.h"
#include "analysis/metrics/series.h"
#include "analysis/report/report.h"

/* One build, in total over the workloads. */
typedef struct {
    double instructions;
    double cycles;
    double cycle_time_s;
    double actual_s;
    source_t source;

    /* From paired runs, where there are any: -O0's time over -O3's; a -pg build's over the plain
     * one's. */
    figure_t paired;
} equation_row_t;

/*
 * `rows` is indexed by build_t. Each adds one section with its table, graph and answer, and
 * returns it, so that the caller can go on to say how the numbers were measured and why any is
 * unknown.
 */

/* W6: performance_equation, from BUILD_O0 and BUILD_O3. */
section_t *equation_present(report_t *report, const equation_row_t rows[BUILD_COUNT]);

/* W8: gprof_overhead, each -pg build over its plain one. */
section_t *equation_present_overhead(report_t *report, const equation_row_t rows[BUILD_COUNT]);
