/* dataset.h: labelled images by name, from the official files or a synthetic stand-in. */
#pragma once

#include "common/common.h"

#define DATASET_ALL SIZE_MAX

enum {
    DATASET_INPUT_LIMIT = 200000,
    DATASET_OUTPUT_LIMIT = 65536,
    DATASET_WEIGHT_LIMIT = 50000000, /* inputs times outputs */
};

typedef struct {
    size_t count;
    uint8_t *pixels;  /* (count, inputs), in the file's byte order */
    uint16_t *labels; /* (count), each below `outputs` */
} samples_t;

typedef struct {
    char *name;   /* canonical: "cifar10", "emnist-letters", "synthetic-784x10" */
    char *origin; /* the folder or archive read; NULL when synthetic */
    char *notice; /* for the user: the stand-in ran, or the files are doubtful; else NULL */
    bool is_real;
    size_t inputs;  /* m */
    size_t outputs; /* n */
    double default_rate;
    samples_t train;
    samples_t test;
} dataset_t;

typedef struct {
    const char *name;     /* case, "-" and "_" do not matter */
    const char *data_dir; /* NULL: $PLAB_DATA_DIR, else the usual places, else the stand-in */
    size_t train_count;   /* the first so many, or fewer if the files hold fewer; DATASET_ALL */
    size_t test_count;    /* 0 does not open that part's files */
} dataset_request_t;

/* Whether dataset_load knows this name. It looks for no files. */
bool dataset_check_name(const char *name, GError **error);

bool synthetic_is_named(const char *name);

/* `data_dir`, else $PLAB_DATA_DIR, else NULL. */
const char *named_data_dir(const char *data_dir);

/* The project's folder in the XDG data folder. The caller owns it. */
char *user_data_dir(void);

/* The caller owns the result; NULL sets *error. */
dataset_t *dataset_load(const dataset_request_t *request, GError **error);
void dataset_free(dataset_t *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dataset_t, dataset_free)

/* "real" or "synthetic". */
const char *dataset_kind(const dataset_t *dataset);

/*
 * A pack is a dataset's name, kind and training samples in one small uncompressed file, so that
 * many measured runs need not each unpack an archive. It lasts for one run of plab.
 */
bool dataset_save_pack(const dataset_t *dataset, const char *path, GError **error);
dataset_t *dataset_load_pack(const char *path, size_t train_count, GError **error);
