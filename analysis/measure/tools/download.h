/* download.h: the official files of a dataset, fetched with curl and verified. */
#pragma once

#include "datasets/catalogue.h"

typedef enum {
    DOWNLOAD_PRESENT,  /* it was there already, and is right */
    DOWNLOAD_FETCHED,  /* it is there now */
    DOWNLOAD_REPLACED, /* the same, and a wrong file of its name became NAME.old */
} download_outcome_t;

typedef struct {
    const release_t *release;
    const official_file_t *file;
    const char *data_dir;
    const char *const *mirrors; /* URLs or folders, used in place of the release's; or NULL */
    void (*progress)(const char *text);
} download_t;

/* Where the file goes. The caller owns it. */
char *download_path(const download_t *download);

/* Tries each address in turn. The file gets its name only once its SHA-256 is right. */
bool download_run(const download_t *download, download_outcome_t *outcome, GError **error);
