/*
 * measurement.h: all that a study knows of one subject, scaled to the whole of its work.
 *
 * The tools' files are NAME.callgrind, NAME.objdump, NAME.gprof and perf's. RAW_MEASURED says what
 * they are of, and holds the timings:
 *
 *     {"subjects": {NAME: {"timed": PART + {"rounds": {READING: [a value a round]}, "load"},
 *                          "papi": PART + {"events": {KIND: EVENT}}, "perf": PART,
 *                          "tracer": PART + {instructions},
 *                          "callgrind": PART, "gprof": PART + {cpu_s, samples, rate_hz},
 *                          "routes": {KIND: ROUTE}, "peak_bytes",
 *                          "failures": {STEP: why it has no result of that step}}},
 *      "problems": {ROUTE: why it was not taken}, "notes": {the study's own}}
 *
 * A PART is {units, whole, output}: the work of one run, that which the results are for, and what
 * the subject printed. A command's "timed" also has "first", the readings of its very first run;
 * "printed", laid out as "rounds" is; and "stdout": {has_lines, is_cut, rejection: why its check
 * failed, varies, difference}, of which the last two are as outputs_difference gives them.
 */
#pragma once

#include "analysis/formats/gprof.h"
#include "analysis/formats/valgrind/memory.h"
#include "analysis/metrics/counts.h"
#include "analysis/metrics/statistics.h"

typedef struct {
    const raw_t *raw;
    const char *name;
    const json_t *entry;

    counts_t counts;    /* each wanted kind by its route; all others unknown */
    counts_t hardware;  /* all that PAPI and perf gave */
    counts_t simulated; /* all that callgrind gave, or else the tracer */
    bool has_hardware;
    const char *family; /* of perf's events; "" without perf */

    /* The tools' own numbers, not scaled; NULL where that tool did not run. */
    callgrind_t *callgrind;
    disassembly_t *disassembly;
    gprof_t *gprof;
    double profiled_cpu_s;
} measurement_t;

/*
 * Never NULL, and the study owns it. If the subject was not measured at all, a file of it does not
 * load, or it is asked for over and over, the error goes to raw_error. What is missing is unknown,
 * and so is every subject that is loaded after an error.
 */
const measurement_t *measurement_of(const raw_t *raw, const char *name_format, ...)
    G_GNUC_PRINTF(2, 3);

/* "elapsed_s", "cpu_s", "clock_hz" and so on. Those in seconds are scaled. */
series_t measurement_series(const measurement_t *measurement, const char *reading);

/* Another member of its "timed", such as "load"; or NULL. */
const json_t *measurement_timed(const measurement_t *measurement, const char *name);

/* Why the optional step of that name, such as "counts", gave nothing for it; or NULL. */
const char *measurement_problem(const measurement_t *measurement, const char *step);

/* Why it could not be built or timed, which leaves it no results at all; or NULL. */
const char *measurement_failure(const measurement_t *measurement);

/* One reading over another's, round by round; with no interval if they did not run in turn. */
figure_t measurement_ratio(const measurement_t *over, const measurement_t *under,
                           const char *reading);

/* CPU time x the clock rate beside it: the median of the rounds. */
double measurement_clock_cycles(const measurement_t *measurement);

/* For a part, such as "timed": the units of one run and of the whole, or NAN; and the output. */
double measurement_units(const measurement_t *measurement, const char *part);
double measurement_whole(const measurement_t *measurement, const char *part);
const json_t *measurement_output(const measurement_t *measurement, const char *part);

/* That of its counts; if all are unknown, the one that should have given them. */
source_t measurement_source(const measurement_t *measurement);

/* ROUTE_NONE also for a kind that was not wanted. */
route_t measurement_route(const measurement_t *measurement, count_kind_t kind);
bool measurement_wanted(const measurement_t *measurement, count_kind_t kind);
const char *measurement_papi_event(const measurement_t *measurement, count_kind_t kind);

/* Why the study did not take a route, with the fix; "" if there is nothing to say. */
const char *measured_problem(const raw_t *raw, route_t route);

bool measured_has(const raw_t *raw, const char *subject);

/* What the study's plan put under "notes"; may be NULL. */
const json_t *measured_notes(const raw_t *raw);

/*
 * A tool's file in raw/, parsed, by its subject's name. The study owns each result. After an error,
 * which goes to raw_error, it is NULL.
 */
callgrind_t *callgrind_load(const raw_t *raw, const char *name);
gprof_t *gprof_load(const raw_t *raw, const char *name);
massif_t *massif_load(const raw_t *raw, const char *name);
memcheck_t *memcheck_load(const raw_t *raw, const char *name);
