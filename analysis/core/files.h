/* files.h: where plab's own files are, whole folders, and the scratch folder. */
#pragma once

#include "common/common.h"

/* For a file that is read whole: a tool's output, or one that is copied or hashed. */
#define RAW_FILE_LIMIT ((size_t)256 << 20)

/* A file that ships with plab, such as "plots" or "O3/perceptron": in $PLAB_HOME, else beside
 * the executable. Absolute; the caller owns it. */
char *home_path(const char *name);

/*
 * Everything under a folder, sorted by name, each folder before what it holds. Links are not
 * followed, unless `root` is one.
 *
 *     g_auto(folder_walk_t) walk = folder_walk(root);
 *     while (folder_next(&walk)) { ... }
 *     return folder_walked(&walk, error);
 */
typedef struct {
    const char *path;     /* of the entry: root/relative */
    const char *relative; /* "raw/compare/study.json" */
    const char *name;     /* "study.json" */
    int depth;            /* 0 for an entry of the root itself */
    bool is_folder;
    bool is_file; /* a regular one; a link, pipe or device is neither */
    size_t bytes;
    bool skips; /* set it, to leave out what this folder holds */

    const char *root;
    GPtrArray *pending; /* relative paths, the next one last */
    arena_t *arena;     /* holds every entry's strings until the walk is cleared */
    GError *error;
} folder_walk_t;

folder_walk_t folder_walk(const char *root);
bool folder_next(folder_walk_t *walk);
/* False if a folder could not be listed or lay too deep. The walk went on past it. */
bool folder_walked(const folder_walk_t *walk, GError **error);
void folder_walk_clear(folder_walk_t *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(folder_walk_t, folder_walk_clear)

/* With its parents. */
bool folder_make(const char *path, GError **error);

/* file_write to folder/name, after making the folders that it needs. */
bool folder_put(const char *folder, const char *name, const void *bytes, size_t size,
                GError **error);

/* Whether anything is at folder/name, even a link that leads nowhere. */
bool folder_has(const char *folder, const char *name);

/* Remove a file or a whole folder as far as possible. Links are removed, not followed. */
void folder_remove(const char *path);

/* Copy a regular file, or those under a folder, making folders as needed; all else is an error. */
bool folder_copy(const char *from, const char *to, GError **error);

/* folder/name, provided that it is a regular file and no part of `name` is a link or "..". */
char *path_inside(const char *folder, const char *name, GError **error);

/* In hexadecimal. A text's carriage returns are left out, since git on Windows adds them. */
char *bytes_sha256(const void *bytes, size_t size);
char *file_sha256(const char *path, GError **error);

/*
 * A private folder under $TMPDIR. If the process is killed, the next one to open a scratch folder
 * removes it. It starts as `g_auto(scratch_t) scratch = {0}`, and threads may share it.
 */
typedef struct {
    char *path; /* absolute; NULL until it is opened */
    int lock;
    unsigned folder_count;
} scratch_t;

bool scratch_open(scratch_t *scratch, GError **error);
void scratch_close(scratch_t *scratch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scratch_t, scratch_close)

/* A new empty folder in it, which opens it if need be. The caller owns the path. */
char *scratch_folder(scratch_t *scratch, const char *name, GError **error);
