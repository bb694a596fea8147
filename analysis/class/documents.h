/* documents.h: what a file that somebody handed in is, and its text as Markdown, and back. */
#pragma once

#include "common/text.h"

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
    const char *noun;     /* "a PDF" */
    const char *suffixes; /* " one two " */
    const char *magic;    /* its first bytes, which outweigh its name; may be NULL */
    const char *ending; /* the usual one of a file with that magic; may be NULL */
    const char *format;   /* pandoc's name for it; may be NULL */
} file_kind_t;

/* Of a regular file. Never NULL. */
const file_kind_t *file_kind(const char *path);

/* Canvas and browsers number a second file of one name: "lab.tar-1.gz", "lab (2).md". */
char *name_without_copy_number(const char *name);

/* The caller owns what each of these gives. */

/* A FILE_CONVERTIBLE's text. pandoc is kept from files and the network, and no cell is run. */
char *document_markdown(const char *path, const file_kind_t *kind, GError **error);

/* A notebook's Markdown and raw cells, and its saved Markdown outputs. */
char *notebook_markdown(const char *json, GError **error);

/*
 * pandoc 2.17 drops a table's heading rows, and the cells under a merged one, without a word.
 * This gives a copy of an OpenDocument text in which they are ordinary rows and cells.
 */
GBytes *odt_with_plain_tables(GBytes *odt, GError **error);

/* A page of ours as a file that opens under a name with this ending; NULL if none can be made. */
GBytes *document_from_markdown(const char *markdown, const char *ending);
