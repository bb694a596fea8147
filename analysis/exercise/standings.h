/* standings.h: a race as it is loaded, with each entry's results and points, and shown. */
#pragma once

#include "analysis/exercise/race.h"

typedef struct standing standing_t;

typedef struct {
    const json_t *record;
    const char *exercise;
    score_kind_t score;
    bool is_counted;      /* that is a count, and no speedup */
    size_t variant_count; /* each of these three is at least 1 */
    size_t size_count;
    size_t case_count;         /* by variant, and within that by size */
    const measurement_t *idle; /* its empty sandbox, if its driver has no clock; or NULL */
    bool is_timed;
    GPtrArray *phases; /* the names of the parts that its driver times */
    standing_t *baseline;
    GPtrArray *standings; /* the baseline, the entries by rank, those without one, the rivals */
    size_t entered;       /* how many of them are entries */
    bool is_crowded;      /* by several, or a class's: the screen has their ranks, and no details */
} heat_t;

/* Some of a heat's cases. */
typedef struct {
    int variant; /* each by its place in the exercise's list; -1 for all */
    int size;
} scope_t;
#define SCOPE_ALL ((scope_t){-1, -1})

/* What is known of one racer on one case. */
typedef struct {
    const char *subject;
    const measurement_t *measured; /* NULL if it did not get that far */
    series_t seconds;              /* as far as they are confirmed from outside */
    counts_t counts;               /* of what the exercise counts */

    /* Of a counted run: what is scored, and the rest of the program. */
    bool is_divided;
    double inside[SCORE_KINDS];
    double outside[SCORE_KINDS];
} lap_t;

/* How a racer did in a scope. What was not measured, or is not right, is unknown. */
typedef struct {
    const char *label;   /* its case, its variant, or "all" */
    const char *variant; /* "" for all, or if the exercise has none */
    const stop_t *stop;  /* the first; NULL if it is right */
    double steps;
    series_t seconds;
    figure_t speedup;
    speed_verdict_t speed;
    const char *verdict; /* as in the tables: that of its speed, or "right" for a counted entry */
    counts_t counts;
    counts_t baseline_counts;
    speedup_split_t split;
    double score; /* its speedup or its count */
    double baseline_score;
    source_t source;
} result_t;

/* One clause of the exercise's points, with its bounds as numbers, and what it gave. */
typedef struct {
    award_t award;
    scope_t scope;
    double earned; /* NAN if the score could not be measured, through no fault of the entry */
} earning_t;

struct standing {
    const raw_t *raw;
    const heat_t *heat;
    size_t index; /* in the record */
    const json_t *record;
    const char *name;
    race_role_t role;
    stop_t *stops; /* by variant */
    lap_t *laps;   /* by case */

    double unconfirmed;         /* its time from outside over that by its own clock; or 0 */
    double hidden_instructions; /* that ran outside what is counted, and were added; or 0 */
    result_t overall;
    double max_error;
    GArray *earnings; /* of earning_t */
    double points;
    double max_points;
    size_t rank; /* from 1; 0 if no variant is right */
};

/* standings.c */

/* Of heat_t, which the study owns. NULL if it is damaged. */
const GPtrArray *heats_load(const raw_t *raw);

/* The scope of one case, or past the last of all. */
scope_t heat_case(const heat_t *heat, size_t index);
const char *heat_variant(const heat_t *heat, size_t index); /* "" if there is none */

/* With a `phase`, its times and all that follows from them are of that part alone. */
result_t standing_result(const standing_t *standing, scope_t scope, const char *phase);
figure_t standing_share(const standing_t *standing, scope_t scope, const char *phase);

/* confirm.c */

/* What each score counts, and callgrind's events that add up to that. */
typedef struct {
    const char *noun;
    source_t source;
    count_kind_t kind;
    const char *events[3];
} score_t;
extern const score_t scores[SCORE_KINDS];

/* Sets the times and the counts of its laps that were measured. The baseline must come first. */
void standing_confirm(standing_t *standing);

/* entry.c */

/* Fills its section, and adds to the table race_loops. */
void entry_present(section_t *section, const standing_t *standing, table_t *loops);

/* In Markdown: the entry in a sentence; a stored message of the engine or a tool. */
const char *entry_headline(const standing_t *standing);
const char *race_message(const char *message);

/* What earns those points, in plain text. `label` is that of its scope. */
const char *entry_rule(const heat_t *heat, const award_t *award, const char *label);

/* Its rows of race_checks. */
void entry_add_checks(table_t *table, const standing_t *standing);

/* speed.c */

/* A row of any table, with as much of the result and the standing as it has columns for. */
void result_add_row(table_t *table, source_t source, const standing_t *standing,
                    const result_t *result);

/* Its row of the table `race`, or of a view of that. */
void speed_add_row(table_t *table, const standing_t *standing, scope_t scope);

/* A view with a column for each case; and in them, the speedups of a phase, or of the whole. */
table_t *speed_view(report_t *report, const char *declaration, const heat_t *heat);
void speed_set_cells(table_t *view, const standing_t *standing, const char *phase);

/* How much faster it is and why; and, for the page, the evidence in its hot code. */
void speed_present(section_t *section, const standing_t *standing);
void speed_present_code(section_t *section, const standing_t *standing);

/* remarks.c: what gcc's -fopt-info-vec or clang's -Rpass says of its loops. */

enum { REMARK_LOOP_LIMIT = 500 };

typedef struct {
    double line;
    bool is_vectorised; /* in at least one of the places that it was inlined into */
    const char *remark; /* the compiler's own words: how, or why not; may be "" */
} loop_remark_t;

/*
 * The first REMARK_LOOP_LIMIT loops of `file`, as the compiler spells that name, by line. Whatever
 * else the text holds is passed over. Cuts `text` up. The arena owns the array of loop_remark_t.
 */
GArray *remarks_parse(arena_t *arena, char *text, const char *file);

void remarks_present(section_t *section, const standing_t *standing, table_t *table);
