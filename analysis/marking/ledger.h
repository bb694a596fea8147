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

enum {
    VALUE_LIMIT = 64,
    UNIT_STEPS = 3, /* of 1000 each, from seconds to nanoseconds */
};

typedef struct {
    size_t count;
    double at[VALUE_LIMIT];
} values_t;

/* K in a size may be either. */
enum {
    K_DECIMAL,
    K_BINARY,
    K_WAYS,
};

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

typedef struct ledger ledger_t;

/* One cell. */
typedef struct {
    const ledger_t *ledger;
    const lab_cell_t *cell;
    const lab_answer_t *answer;
    const typed_t *typed;

    double written;      /* for a name, its lab_text_value. NAN if there is none */
    const char *name;    /* the choice, function or complexity; may be NULL */
    const char *problem; /* why it is not one clear answer; may be NULL */
    bool is_unknown;     /* it names what the program does not have */

    measured_t measured; /* of a reading */
    bool is_printed;     /* of a derived cell: the student's own report has what was typed */
    double actual;       /* NAN unless it is, or rests on, something measured */
    bool lacks_results;  /* it is, or rests on, a reading that no table has */

    const char *flaw;   /* NULL if it can be */
    values_t stand_ins; /* what others may follow from all the same; with none, they fall too */
    const lab_cell_t *cause; /* such a cell, that this one rests on; or NULL */
    bool is_discredited;     /* known to be false, so it must not put another cell in the wrong */

    values_t expected[K_WAYS]; /* the first is from the usual formula and the typed inputs */
} fact_t;

/* The cells that one sentence is about, so that the grader reads it once. */
typedef struct {
    const char *message;
    const lab_cell_t *first;
    size_t count;
} doubt_t;

struct ledger {
    arena_t *arena; /* of every text that the functions below give */
    const lab_t *lab;
    const givens_t *givens;
    const GPtrArray *runs; /* of report_t, the latest first; NULL without results */
    const config_t *config;
    double tolerance;   /* a derived number is right within this share of the expected value... */
    double last_digits; /* ...or within so many units of its last digit */
    results_rule_t results;
    GArray *facts;  /* of fact_t, by the cell's index */
    GArray *doubts; /* of doubt_t */
};

/* `arena` owns the result, which keeps its arguments. */
ledger_t *ledger_new(arena_t *arena, const sheet_t *sheet, const givens_t *givens,
                     const GPtrArray *runs, const config_t *config);

/* NULL for no cell. */
fact_t *ledger_fact(const ledger_t *ledger, const lab_cell_t *cell);

/* Whether it cannot be and nothing stands in for it, or it rests on such a cell. */
bool fact_has_fallen(const fact_t *fact);

/* The answer's own name for what a table calls `text`. */
const char *fact_name_for(const fact_t *fact, const char *text);

/* A value of the cell, for people. */
const char *fact_show(const fact_t *fact, double value);

/* lookup.c: a cell in the tables of a results folder, which anybody may have made. */

/* In the first run that agrees with what was typed; or else in the first that has it. */
measured_t lookup_cell(const fact_t *fact);

/* Whether a program's own table works a derived cell out to what was typed. */
bool lookup_is_printed(const fact_t *fact);

/* Every distinct text of the column that it is read from. */
GPtrArray *lookup_texts(const fact_t *fact);

/* {kind, x, y, series: [{name, x: [], y: []}]} of a graph's cell, or NULL. The caller owns it. */
json_t *lookup_plot(const fact_t *fact);

/* derive.c: formulas, and how near a typed number must come. */

void values_add(values_t *values, double value);

/* What a rule, or all of a cell's formulas, give with each input as typed or as recomputed. */
values_t derive_rule(const ledger_t *ledger, const lab_rule_t *rule);
values_t derive_cell(const fact_t *fact, int k_way);

/* The operands of the cell's usual formula; NULL if it has none. */
const GPtrArray *derive_inputs(const lab_cell_t *cell);

/* Which one value each cell has in a rule. */
typedef enum {
    BASIS_WRITTEN,
    BASIS_CREDIBLE, /* the same, but another cell that is discredited is unknown */
    BASIS_ACTUAL,   /* or else the credible one */
} basis_t;

/* One of the cell's rules. A condition is 1, 0, or NAN if unknown. */
double derive_from(const fact_t *fact, const lab_rule_t *rule, basis_t basis);

/* "Cycle count x Cycle time = 3,570,000,000 x 0.5 ns"; "" for a constant. */
const char *derive_working(const fact_t *fact);

/* The first of `expected` that the cell comes near enough, or NAN. */
double derive_match(const fact_t *fact, int k_way, const values_t *expected);
bool derive_matches_inverted(const fact_t *fact, const values_t *expected);

/* With no allowance for the last digit. */
bool derive_is_close(const fact_t *fact, double value);

/* Whether it is that name; or `value` rounded or cut short, with enough digits left to tell. */
bool derive_is_copy_of(const fact_t *fact, double value);

/* Whether it is `value` rounded, to however few digits. */
bool derive_is_nearest(const fact_t *fact, double value);

/* The power of 1000 by which it is off, as ms for ns is by 2; 0 if it is not off by one. */
int derive_unit_slip(const fact_t *fact, double value);

/* ruling.c: the verdict on one cell, and why. */

typedef struct {
    verdict_t verdict;
    const char *reason; /* what there is to say beside the slip; may be NULL */
    const char *slip;   /* the mistake, with no expected value; may be NULL */
} ruling_t;

ruling_t ruling_on(const fact_t *fact);
