/* readers.h: inside this folder. Finding the files of a dataset, and reading each format. */
#pragma once

#include <zlib.h>

#include "datasets/catalogue.h"
#include "datasets/dataset.h"

/* Replaces what `samples` held by room for `count`, or says that memory is short. */
bool samples_allocate(samples_t *samples, size_t count, size_t inputs, GError **error);

/* No stream gives or takes more than this. */
#define STREAM_BYTE_LIMIT ((size_t)1 << 30)

/* Ends every message about a damaged file. */
#define FETCH_AGAIN "delete it and fetch it again with `make data` (or `plab data`)"

enum { STREAM_BLOCK_BYTES = 1 << 16 };

typedef struct bundle bundle_t;

/* The bytes of a data file in order, unzipped when they start as gzip does. */
typedef struct {
    const char *name;
    bool is_gzip;

    int file;                /* or -1, for the present member of */
    bundle_t *bundle;        /* this */
    bool is_between_members; /* of a gzip file, which may be several in a row */
    z_stream zlib;           /* next_in and avail_in are the unread part of `block`, gzip or not */
    size_t taken;
    size_t given;
    char start[IMPOSTOR_BYTES + 1];
    uint8_t block[STREAM_BLOCK_BYTES];
} stream_t;

/* Reads a first block. The arena closes it. */
stream_t *stream_open(arena_t *arena, const char *path, GError **error);

/* As many of `size` bytes as are left; -1 sets *error. gzip's CRC is checked at the end. */
ssize_t stream_read_some(stream_t *stream, void *buffer, size_t size, GError **error);

/* Exactly `size` bytes. */
bool stream_read(stream_t *stream, void *buffer, size_t size, GError **error);

/* Reads to the end, and so checks the CRC. More than `slack` bytes on the way are an error. */
bool stream_finish(stream_t *stream, size_t slack, GError **error);

/*
 * Sets *error for a stream that is not `expected`, such as "IDX images". Says what it is when the
 * bytes read so far show that: an error page, a Git LFS pointer, CSV. Always false.
 */
bool stream_refuse(stream_t *stream, const char *expected, GError **error);

/* The regular files of a tar or zip archive, one after another. */
struct bundle {
    const char *member; /* without its folders; NULL after the last one */
    size_t member_bytes;

    arena_t *arena;
    struct archive *archive;
    const char *member_path;
    size_t member_count;
    stream_t *file;    /* zlib unzips a tar archive, because libarchive does not check the CRC */
    GError *tar_error; /* why `file` failed inside libarchive */
    uint8_t block[STREAM_BLOCK_BYTES];
};

/* The arena closes these. A tar archive may be gzipped. */
bundle_t *bundle_open_tar(arena_t *arena, const char *path, GError **error);
bundle_t *bundle_open_zip(arena_t *arena, const char *path, GError **error);
bool bundle_next(bundle_t *bundle, GError **error);

/* The present member, until the next bundle_next. */
stream_t *bundle_stream(bundle_t *bundle, GError **error);

/* Reads the rest of a tar archive, and so checks gzip's CRC. */
bool bundle_finish(bundle_t *bundle, GError **error);

enum { IDX_IMAGES, IDX_LABELS };

/* What is wanted of a dataset, and where `locate` found it. */
typedef struct {
    const catalogue_entry_t *entry;
    size_t counts[PART_COUNT];
    arena_t *arena; /* holds the texts below, and the files that are opened */

    const char *origin; /* the archive, or the folder of the files; NULL when nothing was found */
    bool is_archive;
    const char *paths[PART_COUNT][CIFAR_BATCH_LIMIT]; /* images and labels, or batches */
    const char *doubt; /* for the user, when the files may be another dataset of the same shape */
} location_t;

/*
 * Looks for the parts whose count is not 0, as dataset_request_t describes. Finding nothing is an
 * error only when a folder was named; finding a part of the files, or another edition, always is.
 */
bool locate(location_t *location, const char *data_dir, GError **error);

/* The official name, without ".gz", of a part's index-th file; NULL past the last. */
const char *official_name(const location_t *location, part_t part, size_t index);

/* Whether `name` is one of the forms in which people keep the file `official`. */
bool is_copy_of(const char *name, const char *official);

/* The samples wanted of a part. When that is all of them, both files are checked to their ends. */
bool idx_read(const location_t *location, part_t part, samples_t *samples, GError **error);

/* The first labels of a file as digits, like the catalogue's signatures; "" if unreadable. */
void idx_signature(const char *labels_path, char signature[SIGNATURE_LABELS + 1]);

/*
 * The samples wanted of each part, in the order of the batches' names. An archive is read in one
 * pass, as far as needed; it is checked to its end when all of the training set is read, or all of
 * the test set alone.
 */
bool cifar_read(const location_t *location, dataset_t *dataset, GError **error);
