/* mix_present.h: W4 and W5 from plain numbers, whoever measured them. NAN is unknown. */
#pragma once

#include "analysis/core/workloads.h"
#include "analysis/report/report.h"

typedef struct {
    build_t build; /* BUILD_O0 or BUILD_O3 */
    source_t source;
    const char *dataset;
    double instructions;
    double mem_ops;
    double branches;
    double uncond_branches;
    double model_bytes;
    double training_inputs;
} mix_row_t;

/*
 * Each adds one section with its table, graphs and answer, and returns it, so that the caller can
 * go on to say how the numbers were measured and why any is unknown.
 */

/* W4: instruction_mix, with a row "all" for each build. */
section_t *mix_present_mix(report_t *report, const mix_row_t *rows, size_t count);

/* W5: data_processed. */
section_t *mix_present_data(report_t *report, const mix_row_t *rows, size_t count);
