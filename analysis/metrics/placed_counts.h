/*
 * placed_counts.h: callgrind's counts under the same functions and lines as a time profile's.
 *
 * NAME.places.json, in the form of formats/samples.h, names the instructions that callgrind saw in
 * every function that has a sample or a thousandth of the count.
 */
#pragma once

#include "analysis/core/raw.h"
#include "analysis/formats/samples.h"
#include "analysis/formats/valgrind/callgrind.h"

#define PLACES_SUFFIX ".places.json"

/* Of the code itself, without what it calls. NAN where it is not known. */
typedef struct {
    const sampled_function_t *function;
    double instructions;
    double l1_misses;
    double ll_misses;
    double mispredictions;
} placed_t;

typedef struct {
    samples_t *names;
    placed_t total;
    GPtrArray *functions; /* of placed_t, most instructions first */
    GHashTable *rows;
} placed_counts_t;

/* Takes `names`. The caller owns the result. */
placed_counts_t *placed_counts_new(samples_t *names, const callgrind_t *profile);
void placed_counts_free(placed_counts_t *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(placed_counts_t, placed_counts_free)

/* Sets *counts, which the study owns; to NULL if `profile` is, or its places were not named. */
bool placed_counts_load(const raw_t *raw, const char *name, const callgrind_t *profile,
                        const placed_counts_t **counts, GError **error);

/*
 * The arguments may be a time profile's, and `counts` NULL. A function that never ran under
 * valgrind is unknown, since the C library chooses other code there.
 */
placed_t placed_in_function(const placed_counts_t *counts, const sampled_function_t *function);
placed_t placed_on_line(const placed_counts_t *counts, const place_t *place);

/* Of that line in all the machine code of `holder`, whichever function was inlined from it. */
placed_t placed_on_held_line(const placed_counts_t *counts, const sampled_function_t *holder,
                             const sampled_file_t *file, unsigned line);
