/* recognise.h: which of a lab's forms a Markdown table is, by its labels in any order. */
#pragma once

#include "analysis/formats/sheet/markdown.h"
#include "analysis/lab/lab.h"

enum {
    ANSWER_TABLE_SIDE_LIMIT = 100 /* a longer or wider table is pasted output */
};

typedef struct {
    const lab_answer_t *answer;
    const lab_case_t *row;
    const char *text;
    size_t line;
    unit_t heading_unit;
    bool is_ragged; /* its row has more or fewer cells than the header */
} typed_cell_t;

/* Points into the table. */
typedef struct {
    const markdown_table_t *table;
    const lab_form_t *form;
    bool lacks_answers;   /* of those that every layout has */
    GArray *cells;        /* of typed_cell_t, empty ones included */
    GPtrArray *strangers; /* labels that the form does not have */
} recognised_t;

/* NULL if it is none of the forms. The caller owns the result. */
recognised_t *recognise_table(const lab_t *lab, const markdown_table_t *table);
void recognised_free(recognised_t *recognised);
