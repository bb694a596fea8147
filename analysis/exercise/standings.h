/* standings.h: the rendering half of a race: its entries as loaded, their scores and points. */
#pragma once

#include "analysis/exercise/race.h"
#include "analysis/measure/study.h"

/* Subjects beside the cases: a sandbox with nothing in it, by heat; a region's whole program. */
#define RACE_IDLE_SUBJECT "idle%zu"
#define RACE_WHOLE_SUFFIX "-whole"

/* Some of a heat's cases. */
typedef struct {
    int variant; /* each by its place in the exercise's list; -1 for all */
    int size;
} scope_t;
#define SCOPE_ALL ((scope_t){-1, -1})

typedef struct standing standing_t;

typedef struct {
    const json_t *record;
    const char *exercise;
    score_kind_t score;
    size_t variant_count; /* each of these three is at least 1 */
    size_t size_count;
    size_t case_count; /* by variant, and within that by size */
    bool is_timed;
    GPtrArray *phases; /* the names of the parts that its driver times */
    standing_t *baseline;
    GPtrArray *standings; /* the baseline, the entries by rank, those without one, the rivals */
    size_t entered;       /* how many of them are entries */
} heat_t;

/* A run of a counted exercise: what is scored, and the rest of the program. */
typedef struct {
    double inside[SCORE_KINDS];
    double outside[SCORE_KINDS];
} division_t;

/* What is known of one racer on one case. */
typedef struct {
    const measurement_t *measured; /* NULL if it did not get that far */
    series_t seconds;              /* as far as they are confirmed from outside */
    counts_t counts;               /* of what the exercise counts */
    const division_t *division;    /* NULL unless the score is a count */
} case_result_t;

struct standing {
    const raw_t *raw;
    const heat_t *heat;
    size_t index; /* in the record */
    const json_t *record;
    const char *name;
    race_role_t role;
    const json_t **stops;   /* by variant; NULL for one that is right */
    case_result_t *results; /* by case */

    double unconfirmed;         /* its time from outside over that by its own clock; or NAN */
    double hidden_instructions; /* that ran outside what is counted, and were added; or 0 */
    double score;               /* over all cases */
    const GArray *earnings;     /* of earning_t */
    double points;
    double max_points;
    size_t rank; /* from 1; 0 if no variant is right */
};

/* Of heat_t. The study owns them. */
const GPtrArray *heats_load(const raw_t *raw, GError **error);

/* The scope of one case, or past the last of all; and its name, or "all". */
scope_t heat_case(const heat_t *heat, size_t index);
const char *heat_label(const heat_t *heat, scope_t scope);
const char *heat_variant(const heat_t *heat, int variant); /* "" if it has no variants */

/* Whether that is its source, by a path from debug information. */
bool standing_wrote(const standing_t *standing, const char *file);

/* The first stop in the scope, or NULL; and whether that is a wrong result, not a failure. */
const json_t *standing_stop(const standing_t *standing, scope_t scope);
bool stop_is_wrong(const json_t *stop);

/* `phase` is NULL for the whole. The series is empty, and the others unknown, if it was not timed.
 */
series_t standing_seconds(const standing_t *standing, scope_t scope, const char *phase);
figure_t standing_speedup(const standing_t *standing, scope_t scope, const char *phase);
figure_t standing_share(const standing_t *standing, scope_t scope, const char *phase);
double standing_steps(const standing_t *standing, scope_t scope);
speed_verdict_t standing_speed(const standing_t *standing, scope_t scope, const char *phase);

/* As in the tables: that of its speed, or "right" where the score is a count. */
const char *standing_verdict(const standing_t *standing, scope_t scope);

counts_t standing_counts(const standing_t *standing, scope_t scope);

/* Its speedup or its count; NAN unless all of the scope is right. */
double standing_score(const standing_t *standing, scope_t scope);
source_t heat_score_source(const heat_t *heat);

/* One clause of the exercise's points, with its bounds as numbers, and what it gave. */
typedef struct {
    award_t award;
    scope_t scope;
    double score;
    double earned; /* NAN if the score could not be measured, through no fault of the entry */
} earning_t;

/* The entries of the race in a results folder, after the attempts that came before it. */
json_t *race_attempts(const char *results_dir);

/* plan.c */
void race_plan(plan_t *plan);

/* entry.c */

/* Fills its section, and adds to the table race_loops. */
bool entry_present(section_t *section, const standing_t *standing, table_t *loops, GError **error);

/* In Markdown: why a variant is stopped; the entry in a sentence; a message of a tool or the
 * engine. */
const char *entry_fault(report_t *report, const standing_t *standing, int variant);
const char *entry_headline(report_t *report, const standing_t *standing);
const char *race_message(report_t *report, const char *message);

/* What earns those points, in plain text. */
const char *entry_rule(report_t *report, const heat_t *heat, const earning_t *earning);

/* Its rows of race_checks, and of race_points. */
void entry_add_check(table_t *table, const standing_t *standing);
void entry_add_earnings(report_t *report, table_t *table, const standing_t *standing);
double entry_max_error(const standing_t *standing);

/* speed.c */

/* A row of the table `race`; and in the last row of any table, its verdict, score and IC x CPI. */
void speed_add_row(table_t *table, const standing_t *standing, scope_t scope);
void speed_set_split(table_t *table, const standing_t *standing, scope_t scope);
source_t speed_source(const standing_t *standing, scope_t scope);

/* A column for each case; and in them, the speedups of a phase, or with NULL of the whole. */
void speed_add_columns(table_t *view, const heat_t *heat);
void speed_set_cells(table_t *view, const standing_t *standing, const char *phase);

/* How much faster it is and why; and, for the page, the evidence in its hot code. */
void speed_present(section_t *section, const standing_t *standing);
bool speed_present_code(section_t *section, const standing_t *standing, GError **error);

/* remarks.c: what the compiler made of its loops. */
bool remarks_present(section_t *section, const standing_t *standing, table_t *table,
                     GError **error);
