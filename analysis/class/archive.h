/* archive.h: somebody else's archive, as plain files in one folder and nowhere else; and zips. */
#pragma once

#include "common/text.h"

enum {
    UNPACK_DEPTH_LIMIT = 32,      /* parts of a path */
    UNPACK_LEFT_OUT_LIMIT = 1000, /* entries that are named; the rest are left out all the same */
};
#define UNPACK_FILE_LIMIT (1024 * MIB)

/* A file or folder that may lie in the scratch folder, whose name means nothing to anybody. */
typedef struct {
    const char *path;
    const char *shown; /* what sentences call it: "class.zip/ada/sheet.md" */
} shown_path_t;

/* What may still be unpacked. The archives of one student draw on one allowance. */
typedef struct {
    size_t bytes;
    size_t entries;
} allowance_t;

/*
 * Unpack `archive` into `folder`, which is new. Links, devices, paths that lead out, and entries
 * that are too large or cannot be read are each named in `left_out`, by a sentence that starts with
 * the entry's shown path. Running out of allowance is an input error.
 */
bool unpack(shown_path_t archive, const char *folder, allowance_t *allowance, GPtrArray *left_out,
            GError **error);

/* Hidden files, and what macOS and Word leave beside people's work. */
bool is_clutter(const char *name);

/* A zip archive, put together in memory. The caller owns it. */
typedef struct zip zip_t;
zip_t *zip_new(void);
void zip_free(zip_t *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_free)

/* `name` is UTF-8, and `mode` the file's permissions. */
void zip_add(zip_t *zip, const char *name, unsigned mode, const void *bytes, size_t size);

/* Nothing may be added afterwards. The caller owns the result. */
GBytes *zip_finish(zip_t *zip);
