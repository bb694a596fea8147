/* readers.h: inside this folder. Finding the files of a dataset, and reading each format. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/containers.h"
#include "datasets/catalogue.h"
#include "datasets/dataset.h"

/* Replaces what `samples` held by room for `count`, or says that memory is short. */
bool samples_allocate(samples_t *samples, size_t count, size_t inputs, GError **error);
void samples_release(samples_t *samples);

/* The bytes of a data file in order, unzipped when they start as gzip does. */

/* No stream gives or takes more than this. */
#define STREAM_BYTE_LIMIT ((size_t)1 << 30)

/* Ends every message about a damaged file. */
#define FETCH_AGAIN "delete it and fetch it again with `make data` (or `plab data`)"

typedef struct stream stream_t;

/* Reads a first block. The caller owns the result. */
stream_t *stream_open(const char *path, GError **error);
void stream_free(stream_t *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream_t, stream_free)

const char *stream_name(const stream_t *stream);
bool stream_is_gzip(const stream_t *stream);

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

/* The members of a tar or zip archive, one after another, as streams. */

typedef struct bundle bundle_t;

/* A tar archive, gzipped or not, in a stream that outlives the bundle. */
bundle_t *bundle_open_tar(stream_t *stream, GError **error);
bundle_t *bundle_open_zip(const char *path, GError **error);
void bundle_free(bundle_t *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bundle_t, bundle_free)

typedef struct {
    const char *name; /* without its folders, until the next call; NULL after the last member */
    size_t bytes;
} member_t;

/* Moves to the next regular file. */
bool bundle_next(bundle_t *bundle, member_t *member, GError **error);

/* The present member, until the next bundle_next. The caller owns the result. */
stream_t *bundle_stream(bundle_t *bundle, GError **error);

/* Reads the rest of a tar archive, and so checks gzip's CRC. */
bool bundle_finish(bundle_t *bundle, GError **error);

enum {
    IDX_IMAGES,
    IDX_LABELS,
};

typedef struct {
    char *origin; /* the archive, or the folder of the files; NULL when nothing was found */
    bool is_archive;
    char *paths[PART_COUNT][CIFAR_BATCH_LIMIT]; /* images and labels, or batches */
    char *doubt; /* for the user, when the files may be another dataset of the same shape */
} location_t;

/*
 * Looks for the parts whose count is not 0, as dataset_request_t describes. Finding nothing is an
 * error only when a folder was named; finding a part of the files, or another edition, always is.
 */
bool locate(const catalogue_entry_t *entry, const char *data_dir, const size_t counts[PART_COUNT],
            location_t *location, GError **error);
void location_release(location_t *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(location_t, location_release)

/* The official name, without ".gz", of a part's index-th file; NULL past the last. Owned. */
char *official_name(const catalogue_entry_t *entry, part_t part, size_t index);

/* Whether `name` is one of the forms in which people keep the file `official`. */
bool is_copy_of(const char *name, const char *official);

enum { IDX_SAMPLE_LIMIT = 1000000 };

/* The first `count` samples. When that is all of them, both files are checked to their ends. */
bool idx_read(const catalogue_entry_t *entry, stream_t *images, stream_t *labels, size_t count,
              samples_t *samples, GError **error);

/* The same from the files, or the zip, that `locate` found. */
bool idx_read_part(const catalogue_entry_t *entry, const location_t *location, part_t part,
                   size_t count, samples_t *samples, GError **error);

/* The first labels of a file as digits, like the catalogue's signatures; "" if unreadable. */
void idx_signature(const char *labels_path, char signature[SIGNATURE_LABELS + 1]);

enum { CIFAR_SAMPLE_LIMIT = 200000 }; /* in a part */

/*
 * The first counts[part] samples of each part, in the order of the batches' names. An archive is
 * read in one pass, as far as needed; it is checked to its end when all of the training set is
 * read, or all of the test set alone.
 */
bool cifar_read(const catalogue_entry_t *entry, const location_t *location,
                const size_t counts[PART_COUNT], dataset_t *dataset, GError **error);
