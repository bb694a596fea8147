/*
 * documents.h: the files that people hand in. archive.c unpacks them into one folder and nowhere
 * else, and documents.c tells what each is, and turns it into Markdown and back.
 */
#pragma once

#include "analysis/marking/marking.h"

#define arena_bytes(arena, bytes)                                                                  \
    ((GBytes *)arena_keep(arena, bytes, (GDestroyNotify)g_bytes_unref))

/* Archives */

enum {
    UNPACK_DEPTH_LIMIT = 32,      /* parts of a path */
    UNPACK_LEFT_OUT_LIMIT = 1000, /* entries that are named; the rest are left out all the same */
};
#define UNPACK_FILE_LIMIT (1024 * MIB)

/* What may still be unpacked. The archives of one student draw on one allowance. */
typedef struct {
    size_t bytes;
    size_t entries;
} allowance_t;

/*
 * Unpack `archive` into `folder`, which is new. Links, devices, paths that lead out, and entries
 * that are too large or cannot be read are each named in `left_out` (or NULL), by a sentence that
 * starts with the entry's shown path. Running out of allowance is an input error.
 */
bool unpack(shown_path_t archive, const char *folder, allowance_t *allowance, GPtrArray *left_out,
            GError **error);

/* Hidden files, and what macOS and Word leave beside people's work. */
bool is_clutter(const char *name);

typedef struct {
    const char *name; /* in UTF-8 */
    const void *bytes;
    size_t size;
    bool is_program;
} zip_entry_t;

GBytes *zip_of(arena_t *arena, const zip_entry_t *entries, size_t count);

/* Documents */

#define DOCUMENT_BYTES_LIMIT (256 * MIB)

typedef enum {
    FILE_OTHER,       /* code, data, logs */
    FILE_MARKDOWN,    /* meant as a document */
    FILE_TEXT,        /* may be a sheet, but is more often a tool's output */
    FILE_CONVERTIBLE, /* to Markdown */
    FILE_ARCHIVE,
    FILE_FOR_PERSON, /* a document that nothing here reads */
    FILE_IMAGE,
} file_role_t;

typedef struct {
    file_role_t role;
    const char *noun;       /* "a PDF" */
    const char *magic;      /* its first bytes, which outweigh its name; may be NULL */
    const char *endings[8]; /* the usual one first, which is pandoc's name for it too */
} file_kind_t;

/* Of a regular file. Never NULL. */
const file_kind_t *file_kind(const char *path);

/* Canvas and browsers number a second file of one name: "lab.tar-1.gz", "lab (2).md". */
char *name_without_copy_number(const char *name);

/*
 * A FILE_CONVERTIBLE's text; of a notebook, its Markdown and raw cells and its saved Markdown
 * outputs. pandoc is kept from files and the network, and no cell is run.
 */
char *document_markdown(arena_t *arena, const char *path, const file_kind_t *kind, GError **error);

/* A page of ours as a file that opens under a name with this ending; NULL if none can be made. */
GBytes *document_from_markdown(arena_t *arena, const char *markdown, const char *ending);
