/*
 * course_csv.h: a table from the course's harness, as CSV, pretty-csv's bars or a spreadsheet's
 * copy: what its columns hold, its header, and its rows.
 */
#pragma once

#include <stdint.h>

#include "analysis/formats/cells.h"
#include "analysis/formats/sheet/quantity.h"
#include "common/containers.h"
#include "common/text.h"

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
    field_t field;
    unsigned rank; /* of two columns for one field, the lower is used */
    double scale;  /* to the SI unit; 0 for a clock whose unit is not stated */
} course_column_t;

/* `renames`, which may be NULL, holds HEADING=NAME: read that heading as if it were NAME. */
bool course_renames_check(const char *const *renames, GError **error);

/* The course's usual name. */
const char *field_name(field_t field);
dimension_t field_dimension(field_t field);

/* What an import has to say about its files, short of refusing them. */

typedef enum {
    NOTE_CONTRADICTORY,
    NOTE_DUPLICATED,
    NOTE_MISSING,
    NOTE_ASSUMED,
    NOTE_UNUSED,
    NOTE_KINDS,
} note_kind_t;

extern const char *const note_kind_names[NOTE_KINDS];

enum { NOTE_LIMIT = 100 }; /* of a kind; the rest are only counted */

typedef struct {
    char *file;
    char *text;
} course_note_t;

typedef struct {
    course_note_t notes[NOTE_KINDS][NOTE_LIMIT];
    size_t counts[NOTE_KINDS];
    arena_t *arena; /* holds their texts, and the tables that they are about */
} course_notes_t;

/* `file` and the text are made valid UTF-8. */
void course_note(course_notes_t *notes, note_kind_t kind, const char *file, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

enum {
    COURSE_COLUMN_LIMIT = 256,
    COURSE_HEADER_LINE_LIMIT = 50,
};

typedef struct {
    const cell_row_t *row;
    size_t width; /* up to its last heading */
    size_t known;
    course_column_t columns[COURSE_COLUMN_LIMIT];
    size_t chosen[FIELD_COUNT]; /* the column of each field; SIZE_MAX if there is none */
} course_header_t;

/* The separator under which a header names the most fields; 0 if there is none. */
char course_separator_find(const char *text, const char *const *renames);

/* Sets *header if `row` is one: it names two fields or more, one of them a number. */
bool course_header_read(const cell_row_t *row, const char *const *renames, course_header_t *header);

/* Whether `row` has no number under the header. If so, any units in it apply from here on. */
bool course_header_read_units(course_header_t *header, const cell_row_t *row);

/* Says which columns are not used, and what is assumed of others. */
void course_header_note(const course_header_t *header, const char *file, course_notes_t *notes);

/* Whether two known values are further apart than rounding to three digits explains. */
bool course_numbers_differ(double one, double other);

#define COURSE_FILE_LIMIT (1 * MIB)

enum { COURSE_ROW_LIMIT = 5000 };

typedef struct {
    const char *file;
    size_t line;
    double numbers[FIELD_NUMBERS];                  /* NAN is unknown */
    const char *texts[FIELD_COUNT - FIELD_NUMBERS]; /* "" is unknown */
} course_row_t;

const char *course_row_text(const course_row_t *row, field_t field);

typedef struct {
    const char *file;
    bool has_header; /* false for text that is no table of the course's; that is not an error */
    GArray *rows;    /* of course_row_t */
} course_table_t;

/* `file` names it in notes; an error gives the line alone. */
course_table_t *course_csv_parse(const char *file, const char *text, const char *const *renames,
                                 course_notes_t *notes, GError **error);
