/* import.h: the study `imported`, which makes a results folder from the course's own outputs. */
#pragma once

#include "analysis/worksheet/worksheet.h"

/* What it is asked. */
typedef struct {
    const char *path;           /* a folder of the course's outputs, or one file */
    const char *const *renames; /* HEADING=NAME, or NULL */
} import_request_t;

/* The table of what is missing, duplicated or contradictory: kind, file, note. */
#define IMPORT_NOTES_TABLE "import_notes"

/* `renames`, which may be NULL, holds HEADING=NAME: read that heading as if it were NAME. */
bool course_renames_check(const char *const *renames, GError **error);

/* The rest is for this folder. */

typedef enum {
    FIELD_INPUTS, /* training_inputs_count */
    FIELD_MODEL_BYTES,
    FIELD_TIME_S,
    FIELD_INSTRUCTIONS,
    FIELD_CYCLES,
    FIELD_CPI,
    FIELD_IPC,
    FIELD_CYCLE_TIME_S,
    FIELD_MEM_OPS,
    FIELD_BRANCHES,
    FIELD_UNCOND_BRANCHES,
    FIELD_MHZ, /* asked for */
    FIELD_ACHIEVED_MHZ,
    FIELD_ENERGY_J,
    FIELD_POWER_W,
    FIELD_NUMBERS, /* those above are numbers, those below text */
    FIELD_DATASET = FIELD_NUMBERS,
    FIELD_FUNCTION,
    FIELD_OPTIMIZE,
    FIELD_GPROF,
    FIELD_STATS,
    FIELD_DEVEL_MODE,
    FIELD_COUNT, /* also: no field */
} field_t;

typedef struct {
    const char *file;
    size_t line;
    double numbers[FIELD_NUMBERS];  /* NAN is unknown */
    const char *texts[FIELD_COUNT]; /* "" is unknown */
    double clock_mhz;               /* asked for, else achieved; set by row_complete */
} course_row_t;

typedef struct {
    const char *file;
    bool has_header; /* false for text that is no table of the course's; that is not an error */
    GArray *rows;    /* of course_row_t */
} course_table_t;

typedef struct {
    const char *file;
    gprof_t *profile;
} course_profile_t;

/* What an import has to say about its files, short of refusing them. */
typedef enum {
    NOTE_CONTRADICTORY,
    NOTE_DUPLICATED,
    NOTE_MISSING,
    NOTE_ASSUMED,
    NOTE_UNUSED,
    NOTE_KINDS,
} note_kind_t;

enum {
    NOTE_LIMIT = 100, /* of a kind; the rest are only counted */
    COURSE_ROW_LIMIT = 5000,
};

typedef struct {
    const char *file;
    const char *text;
} course_note_t;

/* The harness runs each build twice, with the counters of PE.cfg and of INST_MIX.cfg. */
typedef enum {
    COUNTERS_PE,
    COUNTERS_MIX,
    COUNTERS_COUNT,
} counters_t;

typedef struct {
    arena_t *arena;
    const char *const *renames;
    GPtrArray *tables; /* of course_table_t with rows */
    GArray *profiles;  /* of course_profile_t */
    size_t file_count;
    size_t byte_count;
    size_t row_count;
    size_t table_byte_count;
    course_note_t notes[NOTE_KINDS][NOTE_LIMIT];
    size_t note_counts[NOTE_KINDS];

    /* While it is shown. */
    report_t *report;
    const config_t *config;
    const course_row_t *runs[BUILD_COUNT][WORKLOAD_COUNT][COUNTERS_COUNT]; /* NULL: not there */
} import_t;

/* Notes, and what a file's name says (import.c). */

import_t *import_new(arena_t *arena, const char *const *renames);

/* `file` and the text are made valid UTF-8. */
G_GNUC_PRINTF(4, 5)
void course_note(import_t *import, note_kind_t kind, const char *file, const char *format, ...);
#define row_note(import, kind, row, format, ...)                                                   \
    course_note(import, kind, (row)->file, "line %zu: " format, (row)->line, __VA_ARGS__)

typedef enum { LEVEL_O0, LEVEL_O3, LEVEL_UNKNOWN } level_t;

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

/* Tables, as CSV, pretty-csv's bars or a spreadsheet's copy (course_csv.c). */

/* `file` names it in notes; an error gives the line alone. */
course_table_t *course_csv_parse(import_t *import, const char *file, const char *text,
                                 GError **error);

/* The course's usual name. */
const char *field_name(field_t field);

/* Whether two known values are further apart than rounding to three digits explains. */
bool course_numbers_differ(double one, double other);

/* Their rows, sorted by build, workload and counter set (runs.c). */

/* Fills in what follows from a row's other cells, and notes cells that contradict each other. */
void row_complete(import_t *import, course_row_t *row);

/* The first row for a place keeps it; all others are noted. */
void runs_add(import_t *import, const course_table_t *table);
void runs_note_gaps(import_t *import);

/* Those numbers, handed to the presenters of the measured studies (sections.c, sweeps.c). */

/* Every section, with the notes on the files first. */
void import_show(import_t *import, report_t *report, const config_t *config);

bool table_is_sweep(const course_table_t *table);
void import_show_sweeps(import_t *import, const GPtrArray *tables); /* W10 */

/* A question that the files cannot answer, with what it needs. */
void import_show_gap(const import_t *import, const char *question, const char *title,
                     const char *needed);
