/* runs.h: the rows of the course's tables, sorted by build, workload and counter set. */
#pragma once

#include "analysis/course/inputs.h"

/* The harness runs each build twice, with the counters of PE.cfg and of INST_MIX.cfg. */
typedef enum {
    COUNTERS_PE,
    COUNTERS_MIX,
    COUNTERS_COUNT,
} counters_t;

typedef struct {
    const course_row_t *rows[BUILD_COUNT][WORKLOAD_COUNT][COUNTERS_COUNT]; /* NULL: not there */
} runs_t;

/* Fills in what follows from a row's other cells, and notes cells that contradict each other. */
void row_complete(course_row_t *row, course_notes_t *notes);

/* The first row for a place keeps it; all others are noted. */
void runs_add(runs_t *runs, const course_table_t *table, course_notes_t *notes);
void runs_note_gaps(const runs_t *runs, course_notes_t *notes);

bool runs_has(const runs_t *runs, build_t build, size_t workload);
bool runs_has_build(const runs_t *runs, build_t build);

/* From the run with those counters, else from the other; NAN if neither has it. */
double runs_number(const runs_t *runs, build_t build, size_t workload, counters_t counters,
                   field_t field);
