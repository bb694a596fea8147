/* traces.h: the numbers on a sheet that nobody else should have: timed readings, and slips. */
#pragma once

#include "analysis/class/student.h"

/* A question's readings may all follow from one run, so together they weigh no more than this. */
#define TRACES_QUESTION_ODDS_LIMIT 1e4

typedef struct traces traces_t;

/* A traces_t for each student, which lasts no longer than the grades. The caller owns the array. */
GPtrArray *traces_of_class(const GPtrArray *students);

/* The natural logarithm of the odds that the two sheets have one source, against chance. */
double traces_log_odds(const traces_t *one, const traces_t *other, double spread);

/* What agrees, for a person; "" if nothing does. The caller owns it. */
char *traces_describe(const traces_t *one, const traces_t *other, double spread);
