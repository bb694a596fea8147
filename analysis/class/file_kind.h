/* file_kind.h: what a file that somebody handed in is, and so who can read it. */
#pragma once

typedef enum {
    FILE_OTHER,    /* code, data, logs */
    FILE_MARKDOWN, /* meant as a document */
    FILE_TEXT,     /* may be a sheet, but is more often a tool's output */
    FILE_NOTEBOOK,
    FILE_CONVERTIBLE, /* by pandoc */
    FILE_ARCHIVE,
    FILE_FOR_PERSON, /* a document that nothing here reads */
    FILE_IMAGE,
} file_role_t;

typedef struct {
    file_role_t role;
    const char *noun;     /* "a PDF" */
    const char *suffixes; /* " one two " */
    const char *magic;    /* its first bytes, which outweigh its name; may be NULL */
    const char *format;   /* pandoc's name for it; may be NULL */
} file_kind_t;

/* Of a regular file. Never NULL. */
const file_kind_t *file_kind(const char *path);
