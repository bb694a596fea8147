/* marking.h: from the sheets and results folders that one student handed in, to a grade. */
#pragma once

#include "analysis/marking/check_sheet.h"

enum {
    RESULTS_FOLDER_LIMIT = 4 /* of one student */
};

typedef struct {
    char *path;
    char *shown; /* what sentences call it */
} results_folder_t;

/*
 * A document as a sheet, which has no forms if it has none of the lab's tables. The lines of one
 * that was converted would mean nothing to anybody, and are not cited. The caller owns the result.
 */
sheet_t *marking_read(const marking_t *marking, const char *markdown, const char *shown,
                      bool is_converted, GError **error);

/*
 * Marks the fullest of `sheets` against whichever of `folders` (of results_folder_t) confirms most.
 * Either array may be NULL. Gives the sheet that was marked, or NULL. Safe across threads.
 */
const sheet_t *marking_grade(const marking_t *marking, const GPtrArray *sheets,
                             const GPtrArray *folders, grade_t *grade);
