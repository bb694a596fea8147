/* catalogue.h: what is known of each public dataset: shape, files, addresses and checksums. */
#pragma once

#include "common/common.h"

typedef enum { PART_TRAIN, PART_TEST, PART_COUNT } part_t;

enum {
    IDX_SIDE = 28,
    CIFAR_INPUTS = 3 * 32 * 32,
    CIFAR_BATCH_LIMIT = 5,
    SIGNATURE_LABELS = 10,
};

typedef struct {
    const char *name;
    const char *sha256;
    size_t bytes;
} official_file_t;

/* One publication. The six EMNIST splits share theirs. Every list ends in NULL. */
typedef struct {
    const char *folder; /* where downloads go, under the data folder */
    const char *addresses[3];
    official_file_t files[5];
    const char *subfolders[5]; /* that people keep it in, as keys */
    const char *archives[4];   /* that hold all of its files, as keys */
} release_t;

typedef struct {
    const char *name;
    const char *alias;
    const release_t *release;
    size_t inputs;
    size_t outputs;
    uint8_t first_label;
    bool is_test_sorted;

    /* IDX: how each part's two file names start. */
    const char *prefixes[PART_COUNT];
    /* The first labels of each part, for datasets whose file names are the same. */
    const char *signatures[PART_COUNT];

    /* CIFAR: each part's files in order, and the classes of a coarse label before the label. */
    const char *batches[PART_COUNT][CIFAR_BATCH_LIMIT + 1];
    size_t coarse_outputs;
} catalogue_entry_t;

/* Ends in an entry with no name. */
extern const catalogue_entry_t catalogue[];

/* NULL sets *error, which lists the names. */
const catalogue_entry_t *catalogue_find(const char *name, GError **error);

bool catalogue_is_cifar(const catalogue_entry_t *entry);

/* The key of a name: lower case, with no "-", "_", "." or space. The caller owns it. */
char *name_key(const char *name);
bool names_match(const char *one, const char *other);

/* For a message, given the name of the dataset twice. */
#define FETCH_COMMAND "`make data DATASET=%s` (or `plab data %s`)"

/* What people have in place of the official files. */

enum { IMPOSTOR_BYTES = 32 };

/* What a file of `size` bytes is, or NULL. `start` is its first IMPOSTOR_BYTES and a NUL. */
const char *impostor_by_content(const char *start, size_t size);

/* The edition of `entry` that a file or folder of this name belongs to, if it is not read. */
const char *impostor_by_name(const catalogue_entry_t *entry, const char *name);

/* Sets *error for `path`, which is that edition, and points to the right one. Always false. */
bool impostor_refuse(const catalogue_entry_t *entry, const char *path, const char *edition,
                     GError **error);
