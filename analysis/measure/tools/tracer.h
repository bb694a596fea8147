/*
 * tracer.h: runs a subject under plab's own valgrind tool, analysis/probe/tracer/.
 *
 * A marked subject, or a command with `has_region`, is traced in its region alone. A run does
 * `work.simulated` units.
 */
#pragma once

#include "analysis/measure/measure.h"
#include "analysis/probe/tracer/trace.h"

/* False, with PLAB_ERROR_UNAVAILABLE and the fix, if valgrind or the tool is not there. */
bool tracer_require(GError **error);

/*
 * Saves each subject's findings for diagnosis_load, and the calibration, which is taken once for a
 * collector. The model is held to the subject's samples in this study; with none, it takes a few.
 * A trace stops after [model] limit_s, and keeps what it has. Whatever keeps the model from an
 * answer is saved as the reason that it declined, so only a signal or a full disk is an error.
 */
bool measure_model(const task_t *task, GError **error);

/* As a subject's `sampled_s`: measure_model takes no samples of it. */
#define MODEL_UNSAMPLED (-1.0)

/* Saves the calibration, and memory's latency and bandwidth against size. */
bool measure_machine(collector_t *collector, GError **error);

/*
 * The exact instructions of one run and its children, a `rep` counting once. For a subject that may
 * fail, NAN if the run was stopped or killed. Safe from several threads.
 */
bool tracer_count(launch_t *launch, double *instructions, GError **error);

typedef traced_access_t tracer_access_t;

/*
 * Every access in the region of a short run, in order, as an array of tracer_access_t that the
 * launch owns. More than 10 million are refused.
 */
const GArray *tracer_accesses(launch_t *launch, GError **error);
