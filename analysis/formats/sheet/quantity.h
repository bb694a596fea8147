/* quantity.h: a number and its unit as people type them: "61K", "7.1e + 08", "c x CT = 1.2s". */
#pragma once

#include "common/common.h"

typedef enum {
    DIMENSION_TEXT, /* not a number */
    DIMENSION_COUNT,
    DIMENSION_BYTES,
    DIMENSION_SECONDS,
    DIMENSION_PERCENT,
    DIMENSION_RATIO,
    DIMENSION_HERTZ,
    DIMENSION_JOULES,
    DIMENSION_WATTS,
} dimension_t;

typedef struct {
    double scale;  /* to the base unit; 0 stands for no unit */
    double binary; /* how much larger it is if K means 1024; 1 for all but bytes */
} unit_t;

/* In any letter case, of whichever dimension has it; "B" is bytes, and there is no "K". */
unit_t unit_named(const char *name, dimension_t *dimension);

/* The base unit as it follows a number: " s", "%" or "". */
const char *unit_symbol(dimension_t dimension);

/* "nanoseconds" or "MHz", for the unit of that scale; "" if there is none. */
const char *unit_name(double scale, dimension_t dimension);

/* The decimal signs (point or comma) that a text shows beyond doubt, as bits. */
enum {
    DECIMAL_POINT = 1U << 0,
    DECIMAL_COMMA = 1U << 1,
};
unsigned quantity_decimal_signs(const char *text);

typedef struct {
    dimension_t dimension;
    unit_t heading_unit; /* for a number with none of its own */
    unsigned signs;      /* of the whole document: they may settle what 2,500K means */
} quantity_context_t;

typedef struct {
    double value;  /* in the base unit, with K as 1000; may be infinite */
    double step;   /* one unit of the last typed digit */
    double binary; /* as in unit_t */
    bool has_unit; /* of its own, or from the heading */
} quantity_t;

/* NULL, or why `text` (UTF-8) is not one clear number, as a static phrase. */
const char *quantity_read(const char *text, quantity_context_t context, quantity_t *quantity);

/* Whether text from quantity_plain has a number in it. */
bool quantity_has_number(const char *plain);

/* The unit that part of a heading names: "ms", "in millions", "x 10^6". */
unit_t quantity_heading_unit(const char *text, dimension_t dimension);

/* In lower case, with typographic and LaTeX signs spelled in ASCII. The caller owns it. */
char *quantity_plain(const char *text);
