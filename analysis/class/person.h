/* person.h: a person's points and comments, for what nothing here can mark, and as overrides. */
#pragma once

#include "analysis/class/class.h"

/* Items of a marks file, beside the answers' own IDs and names. */
#define ITEM_TOTAL "total"
#define ITEM_ADJUSTMENT "adjustment"

/* The file to fill in: a row for all that awaits a person. The caller owns it. */
char *person_blank_marks(const class_t *class);

/* Apply rows from marks_csv_parse(). */
bool person_apply(class_t *class, const GArray *rows, GError **error);
