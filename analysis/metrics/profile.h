/*
 * profile.h: where a program's cost lies, whichever tool found that out.
 *
 * The cost is CPU seconds from gprof and the sampler, and instructions from callgrind. All three
 * give rows by function; the sampler gives the other groupings too.
 */
#pragma once

#include "analysis/formats/gprof.h"
#include "analysis/formats/recording.h"
#include "analysis/formats/valgrind/callgrind.h"
#include "analysis/metrics/statistics.h"

typedef enum {
    /* Most cost of their own first. `inclusive` adds all that they call; recursion counts once. */
    BY_FUNCTION,
    BY_LINE,

    /*
     * By the function whose machine code it is, with all that was inlined into it. `inclusive` adds
     * only the libraries that the user's own source calls there, and the most of that comes first.
     */
    BY_HOLDER,
    BY_HELD_LINE,
    BY_INSTRUCTION,
    BY_LOOP, /* the holders that have a listing, each with its hottest loop */
    GROUPINGS,
} profile_grouping_t;

/* What callgrind saw the code itself do, without what it calls. NAN where it is not known. */
typedef struct {
    double instructions;
    double l1_misses;
    double ll_misses;
    double mispredictions;
} executed_t;

typedef struct {
    profile_grouping_t grouping;
    place_t place; /* the first that was seen */
    double self;   /* summed over all runs */
    double inclusive;
    double calls;
    double samples;      /* known only from gprof */
    estimate_t self_pct; /* with a 95% interval, if they rest on samples */
    estimate_t inclusive_pct;
    executed_t executed;
    bool is_blurred; /* see profile_blur */

    /* Only in a row of BY_LOOP. */
    const listing_t *listing;
    const double *instruction_s; /* of each instruction in the listing */
    listed_loop_t loop;
} profile_row_t;

typedef struct {
    source_t source;
    double total;
    double samples; /* NAN if there are none, or their number is not known */
    double runs;
    GPtrArray *rows[GROUPINGS]; /* of profile_row_t */

    const recording_t *recording; /* NULL unless it is the sampler's */
    executed_t executed;          /* in all; NAN before profile_add_counts */
    GPtrArray *most_executed;     /* of profile_row_t, by function; NULL before that */

    arena_t *arena;
    GHashTable *index;
} profile_t;

/* The arena owns each result, which points into what it was made from. */
profile_t *profile_of_recording(arena_t *arena, const recording_t *recording);
profile_t *profile_of_gprof(arena_t *arena, const gprof_t *gprof, source_t source);
profile_t *profile_of_callgrind(arena_t *arena, const callgrind_t *callgrind);

/* Puts callgrind's counts under the sampler's rows. `names` has the places of its instructions. */
void profile_add_counts(profile_t *profile, const recording_t *names, const callgrind_t *callgrind);

/*
 * The profile of the subject of this name, which the study owns. If `callgrind` is not NULL and its
 * instructions were named, the profile has its counts too. NULL after an error, which goes to
 * raw_error; for the second, a subject that was not sampled is none.
 */
const profile_t *profile_sampled(const raw_t *raw, const char *name, const callgrind_t *callgrind);
const profile_t *profile_if_sampled(const raw_t *raw, const char *name,
                                    const callgrind_t *callgrind);

/* So much of the cost as a percentage of all, with its 95% interval. */
estimate_t profile_pct(const profile_t *profile, double cost);

/* The first row whose function, or whose holder in those groupings, has that name; or NULL. */
const profile_row_t *profile_find(const profile_t *profile, profile_grouping_t grouping,
                                  const char *name);

/* The row of a place in the sampler's profile, or NULL. It may have counts, and no time. */
const profile_row_t *profile_row_at(const profile_t *profile, profile_grouping_t grouping,
                                    const place_t *place);

/*
 * The counts of a place's function or line. A function that never ran under valgrind is unknown,
 * not 0, since the C library chooses other code there.
 */
executed_t profile_executed(const profile_t *profile, profile_grouping_t grouping,
                            const place_t *place);

/*
 * For a function whose loop mispredicts branches. That time is sampled where the branch leads, so
 * the functions at work under it cannot be told apart; if there are several, this marks their rows.
 */
void profile_blur(const profile_t *profile, const char *function);

/* The function outside a library that most of that library function's time is under, or NULL. */
const function_t *profile_caller(const profile_t *profile, const function_t *function);
