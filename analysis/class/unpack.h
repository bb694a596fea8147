/* unpack.h: somebody else's archive, as plain files inside one folder and nowhere else. */
#pragma once

#include "common/text.h"

enum {
    UNPACK_DEPTH_LIMIT = 32,     /* parts of a path */
    UNPACK_LEFT_OUT_LIMIT = 1000 /* entries that are named; the rest are left out all the same */
};
#define UNPACK_FILE_LIMIT (1024 * MIB)

/* What may still be unpacked. The archives of one student draw on one allowance. */
typedef struct {
    size_t bytes;
    size_t entries;
} allowance_t;

/*
 * Unpack `archive` into `folder`, which is new. Links, devices, paths that lead out, and entries
 * that are too large or cannot be read are each named in `left_out`, by a sentence that starts with
 * the path that it would have had. Running out of allowance is an input error.
 */
bool unpack(const char *archive, const char *folder, allowance_t *allowance, GPtrArray *left_out,
            GError **error);

/* Hidden files, and what macOS and Word leave beside people's work. */
bool is_clutter(const char *name);
