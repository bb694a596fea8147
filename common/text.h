/* text.h: files in, with a size limit, and out; their lines; patterns; and standard output. */
#pragma once

#include <stdio.h>

#include "common/containers.h"
#include "common/error.h"

#define MIB ((size_t)1 << 20)

/* For reading. `g_autoptr(FILE)` closes it. */
FILE *file_open(const char *path, GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* The names in a folder, sorted. The caller owns them. */
GStrv folder_list(const char *path, GError **error);

/* The bytes of a file or pipe ("-" is standard input), refused past `max_bytes`. */
GBytes *file_read(const char *path, size_t max_bytes, GError **error);

/* Replace a file atomically. A failure is a machine error that names the path. */
bool file_write(const char *path, const void *bytes, size_t size, GError **error);

/* For a path that a user names: file_write would replace even /dev/null, and only at the end. */
bool file_check_target(const char *path, GError **error);

/* UTF-8 bytes as a string with no byte-order mark and "\n" line ends. The caller owns it. */
char *text_from_bytes(const void *bytes, size_t size, GError **error);

/* file_read, then text_from_bytes. Errors name the path. */
char *text_read(const char *path, size_t max_bytes, GError **error);

/*
 * Undoes what a terminal, a web page, an email or a CI log does to text: colour codes, invisible
 * characters, "> " and timestamps before a line go, and every Unicode space and dash becomes
 * ASCII's. Lines keep their numbers. The caller owns the result.
 */
char *text_unpaste(const char *text);

/* text_read, then text_unpaste: for any file that a person may have typed or pasted into. */
char *text_read_pasted(const char *path, size_t max_bytes, GError **error);

/* `for (lines_t lines = {.rest = text}; lines_next(&lines);)` cuts `text` up in place. */
typedef struct {
    char *rest;
    char *line;
    size_t number; /* of `line`, from 1 */
} lines_t;

bool lines_next(lines_t *lines);

/* Regular expressions that are compiled on first use, and then kept. */

/* `static pattern_t digits = {.source = "[0-9]+"};`. It matches bytes, so any text will do. */
typedef struct {
    const char *source;
    GRegex *compiled;
} pattern_t;

/* For what the functions below cannot do. */
const GRegex *pattern_regex(pattern_t *pattern);

bool pattern_matches(pattern_t *pattern, const char *text);

/* The first match and then every group, "" if unused; NULL without a match. The caller owns it. */
GStrv pattern_groups(pattern_t *pattern, const char *text);
#define arena_groups(arena, pattern, text) arena_strv(arena, pattern_groups(pattern, text))

/* With every match replaced by literal text. The caller owns it. */
char *pattern_replace(pattern_t *pattern, const char *text, const char *replacement);
#define arena_replace(arena, ...) ((char *)arena_take(arena, pattern_replace(__VA_ARGS__)))

/* Standard output */

/* Keeps GLib from converting its help text to the C locale's ASCII. */
void output_init(void);

/* False if anything ever printed did not arrive: a full disk, or a closed pipe. */
bool output_flush(GError **error);
