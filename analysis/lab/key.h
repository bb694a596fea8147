/* key.h: the answer key: readings from a report's tables, and the other cells derived from them. */
#pragma once

#include "analysis/lab/givens.h"
#include "analysis/marking/sheet.h"
#include "analysis/report/report.h"

typedef struct {
    sheet_t *sheet;     /* its texts are Markdown; what is unknown stays empty */
    GPtrArray *remarks; /* for each question: its sources, and the report's own answer; or NULL */
    GPtrArray *gaps;    /* the readings, of lab_cell_t, that the report lacks */
    size_t empty_cells; /* of the questions that are not optional */
} answer_key_t;

/* `config` gives the settings that the lab's formulas name. The caller owns the result. */
answer_key_t *answer_key_new(const givens_t *givens, const report_t *report,
                             const config_t *config);
void answer_key_free(answer_key_t *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(answer_key_t, answer_key_free)
