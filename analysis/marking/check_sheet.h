/* check_sheet.h: a mark for every answer that a lab asks for. */
#pragma once

#include "analysis/core/config.h"
#include "analysis/marking/evidence.h"
#include "analysis/marking/grade.h"
#include "analysis/marking/sheet.h"

typedef struct {
    const lab_t *lab;
    const config_t *rubric;
    bool is_named;       /* the grader chose the lab, so a sheet cannot choose its layout */
    const char *student; /* whose givens apply; NULL: whoever the sheet or results name */
    /* The IDs and emails of all who handed it in, up to a NULL; NULL if the LMS does not say. */
    const char *const *submitters;
    const evidence_t *evidence; /* NULL: the readings are taken on trust */
} marking_t;

/* With no sheet `typed`, every answer is missing. The lab must outlive the grade. */
void check_sheet(const sheet_t *typed, const marking_t *marking, grade_t *grade);
