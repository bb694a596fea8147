/* ledger.h: one sheet's cells as values, beside what the results and the lab's formulas give. */
#pragma once

#include "analysis/lab/givens.h"
#include "analysis/marking/sheet.h"
#include "analysis/report/report.h"

enum {
    VALUE_LIMIT = 64
};

typedef struct {
    size_t count;
    double at[VALUE_LIMIT];
} values_t;

/* A derived number is right within the larger of these. */
typedef struct {
    double share; /* of the expected value */
    double last_digits;
} tolerance_t;

typedef enum {
    EVIDENCE_NONE, /* no table has this reading */
    EVIDENCE_AGREES,
    EVIDENCE_DIFFERS,
} agreement_t;

/* K in a size may be either. */
enum {
    K_DECIMAL,
    K_BINARY,
    K_WAYS,
};

typedef struct {
    double value;        /* as typed; for a name, its lab_text_value. NAN if it has no reading */
    const char *name;    /* the choice, function or complexity that was typed; may be NULL */
    const char *problem; /* why what was typed has no reading; may be NULL */
    bool is_unknown;     /* it names what the program does not have */

    agreement_t agreement;
    double truth; /* by the results */
    const char *true_name;
    source_t source;
    size_t row_count;       /* that could be meant */
    bool is_from_other_row; /* it differs, and another row of the column has it */

    const char *impossible;    /* why it cannot be; or NULL */
    const lab_cell_t *cause;   /* the cell that cannot be, and that it rests on; or NULL */
    values_t expected[K_WAYS]; /* the first is from the usual formula and the typed inputs */
} fact_t;

typedef struct {
    const lab_t *lab;
    const sheet_t *sheet;
    const givens_t *givens;
    const report_t *report; /* may be NULL */
    json_t *settings;       /* as config_to_json gives them */
    tolerance_t tolerance;
    bool is_other_layout;
    fact_t *facts; /* by the cell's index */
    GStringChunk *strings;
} ledger_t;

/* Reads every cell's value. It keeps what it is given, but for `config`. The caller owns it. */
ledger_t *ledger_new(const sheet_t *sheet, const givens_t *givens, const report_t *report,
                     const config_t *config, bool is_other_layout);
void ledger_free(ledger_t *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ledger_t, ledger_free)

fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell);
const entry_t *ledger_entry(const ledger_t *ledger, const lab_cell_t *cell);

/* The ledger keeps the text. */
const char *ledger_format(const ledger_t *ledger, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether a formula gives the cell, in this layout. */
bool ledger_is_derived(const ledger_t *ledger, const lab_cell_t *cell);

/* The value of a given or a setting. */
double ledger_constant(const ledger_t *ledger, const lab_operand_t *operand);

/* The answer's own name for what a table calls `text`. The ledger keeps it. */
const char *ledger_table_name(const ledger_t *ledger, const lab_answer_t *answer, const char *text);

/* A value of the cell, for people. The ledger keeps it. */
const char *ledger_value_text(const ledger_t *ledger, const lab_cell_t *cell, double value);
