/* inputs.h: a folder of the course's outputs in memory, and what its file names say. */
#pragma once

#include "analysis/core/workloads.h"
#include "analysis/course/course_csv.h"
#include "analysis/formats/gprof.h"

enum {
    INPUT_FILE_LIMIT = 200,
    INPUT_ROW_LIMIT = 20000, /* in all tables together */
};
#define INPUT_TABLE_BYTE_LIMIT (2 * MIB)
#define INPUT_BYTE_LIMIT (128 * MIB)

typedef struct {
    char *file;
    gprof_t *profile;
} input_profile_t;

typedef struct {
    const char *const *renames;
    GPtrArray *tables; /* of course_table_t with rows */
    GArray *profiles;  /* of input_profile_t */
    size_t file_count;
    size_t row_count;
    size_t table_byte_count;
    size_t byte_count;
    course_notes_t notes;
    GStringChunk *reasons;
} inputs_t;

inputs_t *inputs_new(const char *const *renames);
void inputs_free(inputs_t *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(inputs_t, inputs_free)

/* Sorts file names so that the one to believe comes first: trial runs and rounded copies last. */
void inputs_sort_names(GStrv names);

/*
 * Reads folder/name. Sets *passed_over to why it is not used, for the life of `inputs`, or to NULL.
 * A file that cannot be read is an error only if it is named as the course's outputs are.
 */
bool inputs_add(inputs_t *inputs, const char *folder, const char *name, const char **passed_over,
                GError **error);

typedef enum {
    LEVEL_O0,
    LEVEL_O3,
    LEVEL_UNKNOWN,
} level_t;

typedef struct {
    level_t level;
    bool has_gprof;
    bool is_trial; /* the harness's devel-* files */
    bool is_mix;
    bool is_sweep;
    bool is_one_build; /* named like baseline-pe.csv, which the harness runs at one clock */
    size_t workload;   /* WORKLOAD_COUNT if it names none */
} file_hints_t;

file_hints_t file_hints(const char *name);
build_t build_of(level_t level, bool has_gprof);

/* The index in workload_names, or WORKLOAD_COUNT. */
size_t workload_find(const char *name);
