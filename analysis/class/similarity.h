/*
 * similarity.h: pairs of students whose timed readings or slips agree beyond chance.
 *
 * Each agreement multiplies the odds of a shared source by about one over the chance that it is a
 * coincidence, and each timed reading that differs divides them by five. That chance is the larger
 * of what the typed digits allow and how much of the class has the same value, so round numbers,
 * counts and common mistakes weigh nothing.
 */
#pragma once

#include "analysis/class/student.h"

enum {
    SIMILARITY_PARTNER_LIMIT = 3 /* named for each student; the others are counted */
};

typedef struct {
    const student_t *one;
    const student_t *other;
    char *evidence;
} similar_pair_t;

/*
 * Add a flag to each such student, and give the pairs that the flags name, as similar_pair_t.
 * `spread` is the least relative spread of honest readings. The caller owns the result.
 */
GPtrArray *similarity_flag(const GPtrArray *students, double spread);
