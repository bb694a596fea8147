/*
 * writer.h: the one way that an output reaches a user's disk.
 *
 * plab replaces or removes only what it wrote, and only while that is unchanged. A folder's
 * .plab-written lists those files with their checksums. Any other file stays as it is: what was to
 * replace "canvas.csv" is written as "canvas.new.csv", and a notice (g_message) says so.
 */
#pragma once

#include "analysis/core/files.h"

/* Starts the name of each of the writer's own entries in a folder. */
#define WRITER_PREFIX ".plab-"

/* One file. Its folder must exist. */
bool writer_save(const char *path, const void *bytes, size_t size, GError **error);

/* Whether plab wrote the file, in a save or at the top of a folder, and it is unchanged. */
bool writer_owns(const char *path);

/* To refuse before the work is done: false unless `path` can be written and is new or owned. */
bool writer_check(const char *path, GError **error);

/* Count a file as plab's, as it is now, if nothing is recorded of it: an earlier release's. */
bool writer_adopt(const char *path, GError **error);

/* A folder of outputs, changed by one run at a time, and all at once or not at all. */
typedef struct writer writer_t;

/* Makes and locks `folder`. Freeing the writer without committing leaves all as it was. */
writer_t *writer_open(const char *folder, GError **error);
void writer_free(writer_t *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, writer_free)

/* An empty folder, by its absolute path. Every file that is put there, by any means, is written. */
const char *writer_draft(const writer_t *writer);

/* Into the draft. `name` may have folders in it. */
bool writer_add_text(writer_t *writer, const char *name, const char *text, GError **error);

/* As writer_adopt. With a `checksum`, the file is plab's only while it has that one. */
void writer_claim(writer_t *writer, const char *name, const char *checksum);

/*
 * `part` is a file or folder of the output, or "" for all of it. Pruning removes what plab wrote
 * there and the draft lacks. Insisting is for files that are looked up by name: it is a changed
 * file that makes way, as "NAME.kept.EXT".
 */
void writer_prune(writer_t *writer, const char *part);
void writer_insist(writer_t *writer, const char *part);

/* Move the draft's files into place. If this is cut short, the next writer_open finishes it. */
bool writer_commit(writer_t *writer, GError **error);
