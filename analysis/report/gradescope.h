/* gradescope.h: the results.json that a Gradescope autograder writes. Anybody's text stays text. */
#pragma once

#include "analysis/core/json.h"

/* When students see a part. The others are "after_due_date" and "after_published". */
#define GRADESCOPE_AT_ONCE "visible"

typedef struct {
    const char *name;
    const char *output;
    bool has_passed;
    double score;
    double max_score;       /* NAN: the test carries no points */
    const char *visibility; /* NULL: that of the whole */
} gradescope_test_t;

/*
 * With no tests, and a score of 0. Gradescope shows `output` at once, whatever the visibility.
 * Takes over `extra_data`, which students never see. The caller owns the result.
 */
json_t *gradescope_new(const char *output, const char *visibility, json_t *extra_data);

/* Also adds the test's points to the score. */
void gradescope_add_test(json_t *results, gradescope_test_t test);

/* A column of the leaderboard. An unknown value is left out. */
void gradescope_add_rank(json_t *results, const char *name, double value, bool is_less_better);

/* With nothing that a terminal obeys, or that a browser takes for a tag. The caller owns it. */
char *gradescope_harmless(const char *text);
