/* marks_csv.h: the file in which a person gives points and comments, as a spreadsheet saves it. */
#pragma once

#include "common/text.h"

#define MARKS_BYTES_LIMIT (64 * MIB)

typedef struct {
    size_t line;
    char *student;
    char *item;
    double points; /* NAN if the cell is empty */
    char *comment; /* NULL if it is */
} marks_row_t;

/* The rows with points or a comment, as marks_row_t. The caller owns the array. */
GArray *marks_csv_parse(const char *text, GError **error);
