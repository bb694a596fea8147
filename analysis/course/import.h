/* import.h: the study `imported`, which makes a results folder from the course's own outputs. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/core/subject.h"
#include "analysis/course/course_csv.h"
#include "analysis/formats/gprof.h"
#include "analysis/report/report.h"

/* What it is asked. */
typedef struct {
    const char *path;           /* a folder of the course's outputs, or one file */
    const char *const *renames; /* HEADING=NAME, or NULL */
} import_request_t;

/* The table of what is missing, duplicated or contradictory: kind, file, note. */
#define IMPORT_NOTES_TABLE "import_notes"

/* A folder of the course's outputs in memory, and what its file names say (import.c). */

enum {
    INPUT_FILE_LIMIT = 200,
    INPUT_ROW_LIMIT = 20000, /* in all tables together */
};
#define INPUT_TABLE_BYTE_LIMIT (2 * MIB)
#define INPUT_BYTE_LIMIT (128 * MIB)

typedef struct {
    char *file;
    gprof_t *profile;
} input_profile_t;

typedef struct {
    const char *const *renames;
    GPtrArray *tables; /* of course_table_t with rows */
    GArray *profiles;  /* of input_profile_t */
    size_t file_count;
    size_t row_count;
    size_t table_byte_count;
    size_t byte_count;
    course_notes_t notes;
    arena_t *arena;
} inputs_t;

inputs_t *inputs_new(const char *const *renames);
void inputs_free(inputs_t *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(inputs_t, inputs_free)

typedef enum {
    LEVEL_O0,
    LEVEL_O3,
    LEVEL_UNKNOWN,
} level_t;

typedef struct {
    level_t level;
    bool has_gprof;
    bool is_trial; /* the harness's devel-* files */
    bool is_mix;
    bool is_sweep;
    bool is_one_build; /* named like baseline-pe.csv, which the harness runs at one clock */
    size_t workload;   /* WORKLOAD_COUNT if it names none */
} file_hints_t;

file_hints_t file_hints(const char *name);
build_t build_of(level_t level, bool has_gprof);

/* The index in workload_names, or WORKLOAD_COUNT. */
size_t workload_find(const char *name);

/* Their rows, sorted by build, workload and counter set (runs.c). */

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

/* Those numbers, handed to the presenters of the measured studies (sections.c, sweeps.c). */

/* Every section, with the notes on the files first. */
void import_show(report_t *report, const config_t *config, inputs_t *inputs);

typedef struct {
    report_t *report;
    const config_t *config;
    const inputs_t *inputs;
    course_notes_t *notes;
    runs_t runs;
    GPtrArray *sweeps; /* of the course_table_t that are clock sweeps */
} import_t;

void import_show_sweeps(const import_t *import); /* W10 */

bool table_is_sweep(const course_table_t *table);

/* A question that the files cannot answer, with what it needs. */
void import_show_gap(const import_t *import, const char *question, const char *title,
                     const char *needed);
