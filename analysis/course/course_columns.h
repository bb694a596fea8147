/* course_columns.h: what the columns of the course's tables hold, by their headings. */
#pragma once

#include "analysis/formats/sheet/quantity.h"
#include "common/error.h"

typedef enum {
    FIELD_INPUTS, /* training_inputs_count */
    FIELD_MODEL_BYTES,
    FIELD_TIME_S,
    FIELD_INSTRUCTIONS,
    FIELD_CYCLES,
    FIELD_CPI,
    FIELD_IPC,
    FIELD_CYCLE_TIME_S,
    FIELD_MEM_OPS,
    FIELD_BRANCHES,
    FIELD_UNCOND_BRANCHES,
    FIELD_MHZ, /* asked for */
    FIELD_ACHIEVED_MHZ,
    FIELD_ENERGY_J,
    FIELD_POWER_W,
    FIELD_NUMBERS, /* those above are numbers, those below text */
    FIELD_DATASET = FIELD_NUMBERS,
    FIELD_FUNCTION,
    FIELD_OPTIMIZE,
    FIELD_GPROF,
    FIELD_STATS,
    FIELD_DEVEL_MODE,
    FIELD_COUNT, /* also: no field */
} field_t;

typedef struct {
    field_t field;
    unsigned rank; /* of two columns for one field, the lower is used */
    double scale;  /* to the SI unit; 0 for a clock whose unit is not stated */
} course_column_t;

/* `renames`, which may be NULL, holds HEADING=NAME: read that heading as if it were NAME. */
course_column_t course_column_find(const char *heading, const char *const *renames);
bool course_renames_check(const char *const *renames, GError **error);

/* The course's usual name. */
const char *field_name(field_t field);
dimension_t field_dimension(field_t field);
