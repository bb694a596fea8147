/* contents.h: the sheets and results folders among the files that one student handed in. */
#pragma once

#include "analysis/class/scratch.h"
#include "analysis/class/unpack.h"
#include "analysis/marking/marking.h"

/* For each student. */
enum {
    SUBMISSION_DEPTH_LIMIT = 6,     /* folders below the one named, or below an archive */
    SUBMISSION_ENTRY_LIMIT = 20000, /* names in all of them */
    SUBMISSION_NESTING_LIMIT = 3,   /* archives inside each other */
    SUBMISSION_DOCUMENT_LIMIT = 10, /* that need converting */
    SUBMISSION_SHEET_LIMIT = 20,    /* filled in */
};
#define SUBMISSION_UNPACKED_LIMIT (1024 * MIB)

/* A document as Markdown, which the caller owns. */
typedef char *(*convert_t)(const char *path, const char *format, GError **error);

typedef struct {
    marking_t marking;
    convert_t convert;
    scratch_t *scratch;
} grader_t;

typedef struct {
    GPtrArray *filled; /* of sheet_t */
    GPtrArray *blank;  /* of sheet_t: only the first */
    /* Paths: */
    GPtrArray *results;
    GPtrArray *tableless; /* documents that were read, and have none of the lab's tables */
    GPtrArray *images;
    GPtrArray *others;
    /* Sentences: */
    GPtrArray *unread; /* documents and archives, any of which may hold the answers */
    GPtrArray *passed_over;

    const grader_t *grader;
    GPtrArray *unpacked; /* folders, which last as long as this does */
    allowance_t allowance;
    size_t entry_count;
    size_t document_count;
} contents_t;

contents_t *contents_new(const grader_t *grader);
void contents_free(contents_t *contents);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(contents_t, contents_free)

/* Search a file, folder or archive. False past a limit, or if the machine failed. */
bool contents_add(contents_t *contents, const char *path, GError **error);

/* The same for a path that the grader typed: it may be a pipe, or a sheet with any name. */
bool contents_add_named(contents_t *contents, const char *path, GError **error);

/* Whether it is a copy of this project, which students hand in whole. */
bool is_checkout(const char *folder);

/* Whether `path` is a link out of its folder, as a student might make to the answer key. */
bool leads_outside(const char *path);
