/* npy.h: a matrix of weights in NumPy's .npy format: little-endian float64, shape (n, m). */
#pragma once

#include "common/common.h"

typedef struct {
    double *values;
    size_t rows;
    size_t columns;
    size_t row_stride; /* doubles from one row to the next */
} npy_matrix_t;

/* Fill a matrix whose shape is already known. Any other shape, or a NaN, is an error. */
bool npy_parse(const void *bytes, size_t size, const npy_matrix_t *matrix, GError **error);
bool npy_load(const char *path, const npy_matrix_t *matrix, GError **error);
bool npy_save(const char *path, const npy_matrix_t *matrix, GError **error);
