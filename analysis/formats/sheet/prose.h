/* prose.h: what a sheet says outside its tables: named fields, and the text under a question. */
#pragma once

#include "analysis/formats/sheet/words.h"

typedef struct {
    char *text; /* its lines, without markup; the caller owns it. NULL if there is no such place */
    size_t line;
} passage_t;

/* What follows the line that holds `prompt`, up to the next heading. `text` has no comments. */
passage_t prose_under(const char *text, const char *prompt);
