/* race_collect.h: compiles, checks and measures the entries of `plab race` into raw/race/. */
#pragma once

#include "analysis/measure/collector.h"

/* Beside plab. */
#define RACE_TEXTBOOK "race/perceptron/race/textbook.c"

/* Each combination of the three is an entry. A list that is NULL stands for its default. */
typedef struct {
    const char *const *files;     /* the textbook code */
    const char *const *compilers; /* [race] cc */
    const char *const *flags;     /* -O3, or with no file every level; g_shell_parse_argv's */
} race_request_t;

/* An entry that is wrong or fails is a result. The collector's request is a race_request_t. */
bool race_collect(collector_t *collector, GError **error);
