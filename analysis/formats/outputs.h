/* outputs.h: what a program prints: whether two outputs agree, and the numbers in one. */
#pragma once

#include "analysis/core/json.h"

/* All zero: two outputs agree byte for byte. */
typedef struct output_rule {
    /*
     * Numbers agree within this share of the larger one, or if both are this close to 0. Any run of
     * blanks then stands for any other, as the width of a number changes its padding.
     */
    double tolerance;
    const GRegex *ignored; /* lines that match are passed over; or NULL */
} output_rule_t;

/*
 * NULL if they agree. Otherwise {line, own, reference}: the line of `own` at which they part, and
 * the text of each around that place, or null where it has ended. The caller owns it.
 */
json_t *outputs_difference(GBytes *own, GBytes *reference, const output_rule_t *rule);

/* Whether the rule leaves any line of it to compare. */
bool output_has_lines(GBytes *output, const output_rule_t *rule);

enum { OUTPUT_NUMBER_LIMIT = 50 };

/*
 * {name: value} of the first numbers in the text. "L1 hits: 4, misses = 5" gives l1_hits and
 * misses. A number with no words before it is line_N, and a name that comes again gets _2. One with
 * a comma in it, which could mean three things, is null. The caller owns the result.
 */
json_t *output_numbers(const char *text);

/* What an exercise's driver prints, as analysis/probe/plab_exercise.h lays it out. */

/* Its lines "@TAG NAME TEXT" as {NAME: TEXT}, the last of each name. The caller owns it. */
json_t *output_tagged(const char *out, const char *tag);

/* The seconds of its region; NAN if it times none. */
double output_own_s(const char *out);

/*
 * Whether the results agree, word by word. If `expected` tags its results, no other line is one.
 * `said` is the driver's notes. It gets the `max_error`, and the first difference as {element,
 * expected, got}, {wrong} or {missing}.
 */
bool output_agrees(const char *expected, const char *got, double tolerance, json_t *said);

/* Whether those notes name a wrong result. */
bool output_is_wrong(const json_t *said);
