/* kernels.h: entries and a small lab for `plab race`. */
#pragma once

#include "tests/support/tables.h"

/* What `plab race --new` writes, with `from` replaced once by `to`, as folder/name; its path. */
const char *kernel_edited(const char *folder, const char *name, const char *from, const char *to);

/* Settings for a short race with no cycle model, and then `more` under [race]; their path. */
const char *race_settings(const char *more);

/*
 * A new lab whose exercise transposes ints in a cache of 1 KiB. `more` follows in its section, and
 * must give the points. The driver marks a region.
 */
const char *transpose_lab(const char *more);

#define TRANSPOSE "void transpose(int n, const int *a, int *b)"
#define BY_ROWS                                                                                    \
    "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[j * n + i] = a[i * n + j];"
#define BY_TILES                                                                                   \
    "for (int i = 0; i < n; i += 4) for (int j = 0; j < n; j++)"                                   \
    "    for (int k = i; k < i + 4 && k < n; k++) b[j * n + k] = a[k * n + j];"
