/* sheet.h: a lab's sheet for one student: written out, and read back with what they typed. */
#pragma once

#include "analysis/lab/lab.h"

#define READINGS_FOLDER "readings"
#define SHEET_BYTES_LIMIT (16 * MIB)

enum { ANSWER_TABLE_SIDE_LIMIT = 100 }; /* a longer or wider table is pasted output */

/* What stands in one cell's place. */
typedef struct {
    const char *text;    /* NULL if the place is empty */
    const char *problem; /* why it is not one clear answer; NULL if it is */
    const char *note;    /* how a number with no unit was taken; may be NULL */
    size_t line;         /* 0 if the sheet has no such place */
    bool is_excerpt;     /* picked from a passage that may hold other things too */
    unit_t heading_unit;
    quantity_t quantity;
} typed_t;

typedef struct {
    arena_t *arena;
    const lab_t *lab;
    typed_t *typed;           /* by the cell's index */
    bool *has_form;           /* by the form's */
    const char *student_name; /* either may be NULL */
    const char *student_id;
    GPtrArray *notices; /* for the grader: what was passed over, and why */
    const char *shown;  /* what sentences call it; may be NULL */
    bool is_converted;  /* from another format, so nobody could find its lines */
} sheet_t;

/* The caller owns the results. A text with none of the tables gives a sheet with no form. */
sheet_t *sheet_new(const lab_t *lab);
sheet_t *sheet_parse(const lab_t *lab, const char *markdown, GError **error);
void sheet_free(sheet_t *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sheet_t, sheet_free)

/* NAN unless the cell holds a readable number. */
double sheet_number(const sheet_t *sheet, const lab_cell_t *cell);

/* Whether it has any of the lab's tables or places for prose, and whether any is filled in. */
bool sheet_has_forms(const sheet_t *sheet);
bool sheet_has_answers(const sheet_t *sheet);

/* A step of sheet_parse. A cell that gets two answers gets a problem. */
void sheet_read_tables(arena_t *scratch, const sheet_t *sheet, const GPtrArray *tables);

/* A sheet that is filled in from a results folder: see marking/marking.h. */
typedef struct {
    sheet_t *sheet; /* its texts are Markdown, and it owns the key; what is unknown stays empty */
    GPtrArray *remarks; /* for each question: its sources, and the report's own answer; or NULL */
    GPtrArray *gaps;    /* the readings, of lab_cell_t, that the report lacks */
    size_t empty_cells; /* of the questions that are not optional */
} answer_key_t;

/* Blank if `key` is NULL. The caller owns the result. */
char *worksheet_markdown(const givens_t *givens, const answer_key_t *key);

/* Blank, with commands that measure into that folder. */
char *worksheet_for_folder(const givens_t *givens, const char *out_dir);

/* The words above the place for prose or a graph: "Your answer (Q1: Why)". The caller owns them. */
char *worksheet_place(const lab_cell_t *cell);
