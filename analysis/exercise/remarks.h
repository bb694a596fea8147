/* remarks.h: what gcc's -fopt-info-vec and clang's -Rpass say of each loop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    REMARK_LOOP_LIMIT = 500
};

typedef struct {
    unsigned line;
    bool is_vectorised; /* in at least one of the places that it was inlined into */
    char *remark;       /* the compiler's own words: how, or why not; may be "" */
} loop_remark_t;

/*
 * The first REMARK_LOOP_LIMIT loops of `file`, as the compiler spells that name, by line. Whatever
 * else the text holds is passed over. Cuts `text` up. The caller owns the array of loop_remark_t.
 */
GArray *remarks_parse(char *text, const char *file);
