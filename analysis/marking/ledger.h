/*
 * ledger.h: all that is known of each cell of one sheet, for its verdict.
 *
 * ledger_new finds these out for every cell, in this order. Each uses only those before it.
 *
 *   1. written    the number or name that was typed                        ledger.c
 *   2. measured   what the results show, and whether the typed agrees      lookup.c
 *      actual     what the cell comes to from the results                  derive.c
 *   3. flaw       why it cannot be: its range, `possible` and `must`       ledger.c
 *   4. expected   what its formulas give from the student's own numbers    derive.c
 *   5. doubts     what is only unlikely: `should`                          ledger.c
 *
 * ruling.c then reads them, and changes nothing.
 */
#pragma once

#include "analysis/lab/sheet.h"
#include "analysis/marking/grade.h"
#include "analysis/report/report.h"

enum { VALUE_LIMIT = 64 };

typedef struct {
    size_t count;
    double at[VALUE_LIMIT];
} values_t;

/* A derived number is right within the larger of these. */
typedef struct {
    double share; /* of the expected value */
    double last_digits;
} tolerance_t;

/* K in a size may be either. */
enum {
    K_DECIMAL,
    K_BINARY,
    K_WAYS,
};

typedef struct {
    double value;        /* for a name, its lab_text_value. NAN if there is none */
    const char *name;    /* the choice, function or complexity; may be NULL */
    const char *problem; /* why it is not one clear answer; may be NULL */
    bool is_unknown;     /* it names what the program does not have */
} written_t;

typedef enum {
    TABLES_SILENT, /* no table has it */
    TABLES_AGREE,
    TABLES_DIFFER,
} agreement_t;

typedef struct {
    agreement_t agreement;
    double value; /* NAN if they are silent */
    const char *name;
    const report_t *run;
    source_t source;
    bool is_from_other_row; /* they differ, and another row of the column has what was typed */
} measured_t;

typedef struct {
    const char *reason; /* NULL if it can be */
    values_t
        stand_ins; /* what other cells may follow from all the same; with none, they fall too */
    const lab_cell_t *cause; /* such a cell, that this one rests on; or NULL */
} flaw_t;

typedef struct {
    written_t written;
    measured_t measured; /* of a reading */
    bool is_printed;     /* of a derived cell: the student's own report has what was typed */
    double actual;       /* NAN unless it is, or rests on, something measured */
    bool lacks_results;  /* it is, or rests on, a reading that no table has */
    flaw_t flaw;
    values_t expected[K_WAYS]; /* the first is from the usual formula and the typed inputs */
} fact_t;

typedef struct {
    arena_t *arena; /* of every text that the functions below give */
    const lab_t *lab;
    const sheet_t *sheet;
    const givens_t *givens;
    const GPtrArray *runs; /* of report_t, the latest first; empty without results */
    const config_t *config;
    tolerance_t tolerance;
    results_rule_t results;
    fact_t *facts;     /* by the cell's index */
    GPtrArray *doubts; /* sentences for the grader */
} ledger_t;

/* `arena` owns the result, which keeps its arguments. */
ledger_t *ledger_new(arena_t *arena, const sheet_t *sheet, const givens_t *givens,
                     const GPtrArray *runs, const config_t *config);

const fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell);
const typed_t *ledger_typed(const ledger_t *ledger, const lab_cell_t *cell);

/* Whether it cannot be and nothing stands in for it, or it rests on such a cell. */
bool ledger_has_fallen(const ledger_t *ledger, const lab_cell_t *cell);

/* The answer's own name for what a table calls `text`. */
const char *ledger_table_name(const ledger_t *ledger, const lab_answer_t *answer, const char *text);

/* A value of the cell, for people. */
const char *ledger_value_text(const ledger_t *ledger, const lab_cell_t *cell, double value);

/* lookup.c: a cell in the tables of a results folder, which anybody may have made. */

/* In the first run that agrees with what was typed; or else in the first that has it. */
measured_t lookup_cell(const ledger_t *ledger, const lab_cell_t *cell);

/* Whether a program's own table works a derived cell out to what was typed. */
bool lookup_is_printed(const ledger_t *ledger, const lab_cell_t *cell);

/* Every distinct text of the reading's column. */
GPtrArray *lookup_texts(const ledger_t *ledger, const lab_reading_t *reading);

/* {kind, x, y, series: [{name, x: [], y: []}]} of a graph's cell, or NULL. The caller owns it. */
json_t *lookup_plot(const ledger_t *ledger, const lab_cell_t *cell);

/* derive.c: formulas, and how near a typed number must come. */

void values_add(values_t *values, double value);

/* What a rule, or all of a cell's formulas, give with each input as typed or as recomputed. */
values_t derive_rule(const ledger_t *ledger, const lab_rule_t *rule);
values_t derive_cell(const ledger_t *ledger, const lab_cell_t *cell, int k_way);

/* From `values`, which has one for each cell. A condition is 1, 0, or NAN if unknown. */
double derive_from(const ledger_t *ledger, const lab_rule_t *rule, const double *values);

/* "Cycle count x Cycle time = 3,570,000,000 x 0.5 ns"; "" for a constant. */
const char *derive_working(const ledger_t *ledger, const lab_cell_t *cell);

/* The last digit excuses no more than 5% of the expected value. */
bool derive_agrees(quantity_t typed, double expected, tolerance_t tolerance);
bool derive_agrees_inverted(quantity_t typed, const values_t *expected, tolerance_t tolerance);

/* Whether `typed` is `value` rounded or cut short, with enough digits left to tell. */
bool derive_is_rounded_from(quantity_t typed, double value, dimension_t dimension);

/* Whether it is `value` rounded, to however few digits. */
bool derive_is_nearest(quantity_t typed, double value);

/* The power of 1000 by which `typed` is off, as ms for ns is by 2; 0 if it is not off by one. */
int derive_unit_slip(quantity_t typed, double value, tolerance_t tolerance);

/* ruling.c: the verdict on one cell, and why. */

typedef struct {
    verdict_t verdict;
    const char *slip;   /* the mistake, with no expected value; may be NULL */
    const char *reason; /* what else there is to say; may be NULL */
} ruling_t;

ruling_t ruling_on(const ledger_t *ledger, const lab_cell_t *cell);
