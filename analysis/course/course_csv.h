/* course_csv.h: a table from the course's harness: CSV, pretty-csv's bars, or a spreadsheet's copy.
 */
#pragma once

#include "analysis/course/course_columns.h"
#include "analysis/course/course_notes.h"
#include "common/text.h"

#define COURSE_FILE_LIMIT (1 * MIB)

enum {
    COURSE_ROW_LIMIT = 5000
};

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
    GStringChunk *strings;
} course_table_t;

/* `file` names it in notes; an error gives the line alone. The caller owns the result. */
course_table_t *course_csv_parse(const char *file, const char *text, const char *const *renames,
                                 course_notes_t *notes, GError **error);
void course_table_free(course_table_t *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(course_table_t, course_table_free)
