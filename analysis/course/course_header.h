/* course_header.h: finds the header of one of the course's tables, and which column is which. */
#pragma once

#include <stdint.h>

#include "analysis/course/course_columns.h"
#include "analysis/course/course_notes.h"
#include "analysis/formats/cells.h"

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
