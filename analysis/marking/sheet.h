/* sheet.h: what somebody wrote in each cell of a lab's sheet. */
#pragma once

#include "analysis/formats/sheet/quantity.h"
#include "analysis/lab/lab.h"
#include "common/text.h"

#define SHEET_BYTES_LIMIT (16 * MIB)

typedef struct {
    const char *text;    /* NULL if the cell is empty */
    const char *problem; /* why it has no single reading; NULL if it has */
    const char *note;    /* how a number with no unit was taken; may be NULL */
    size_t line;         /* 0 if the sheet has no such place */
    bool is_excerpt;     /* picked from a passage that holds other candidates */
    unit_t heading_unit;
    quantity_t quantity;
} entry_t;

typedef struct {
    const lab_t *lab;
    const char *shown; /* what sentences call it; may be NULL */
    bool is_converted;
    entry_t *entries;         /* by the cell's index */
    bool *has_form;           /* by the form's */
    bool is_other_layout;     /* it looks like the lab's [layout], not like its own sheet */
    const char *student_name; /* either may be NULL */
    const char *student_id;
    GPtrArray *notices; /* for the grader: what was passed over, and why */
    GStringChunk *strings;
} sheet_t;

/* The caller owns the results. A text with none of the tables gives a sheet with no form. */
sheet_t *sheet_new(const lab_t *lab);
sheet_t *sheet_parse(const lab_t *lab, const char *markdown, GError **error);
sheet_t *sheet_load(const lab_t *lab, const char *path, GError **error);
void sheet_free(sheet_t *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet_t, sheet_free)

/* NAN unless the cell holds a readable number. */
double sheet_number(const sheet_t *sheet, const lab_cell_t *cell);

/* "none" is an answer where the lab offers it. */
bool sheet_is_choice(const lab_answer_t *answer, const char *text);

bool sheet_has_forms(const sheet_t *sheet);

/* In its tables. */
bool sheet_has_answers(const sheet_t *sheet);
