/* course_numbers.h: one cell of the course's tables as a number, after any spreadsheet. */
#pragma once

#include "analysis/course/course_columns.h"

/* Whether a cell says that there is no value: empty, "n/a", "NaN", "#DIV/0!". */
bool course_is_placeholder(const char *cell);

/* The decimal marks that a cell shows beyond doubt, as quantity_decimal_marks gives them. */
unsigned course_decimal_marks(const char *cell);

/*
 * The value in its field's unit, given the one decimal mark of its table, or none. NULL, or why
 * the cell has no single reading, as a static phrase.
 */
const char *course_number_read(const char *cell, course_column_t column, unsigned marks,
                               double *value);

/* Whether two known values are further apart than rounding to three digits explains. */
bool course_numbers_differ(double one, double other);
