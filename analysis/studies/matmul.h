/* matmul.h: S4, a matrix product in all six loop orders. */
#pragma once

#include "analysis/studies/companion.h"

enum {
    ORDER_COUNT = 6
};

/* Neighbours share the innermost index. */
extern const char *const matmul_orders[ORDER_COUNT];

/* The names of subjects, from an order and a size. */
#define MATMUL_NAME "%s-%zu"
#define MATMUL_WHOLE_NAME "check-%s-%zu-whole"
#define MATMUL_SLICE_NAME "check-%s-%zu-slice"

bool matmul_render(const raw_t *raw, report_t *report, GError **error);

/* From the `matmul` table, which has ORDER_COUNT rows for each size, in rising size. */
void matmul_answer(section_t *section, const table_t *table,
                   const measurement_t *const largest[ORDER_COUNT]);
