/*
 * harness.h: the main function of the companion studies' programs. Plain C11 on libc.
 *
 *     PROGRAM VARIANT SIZE [COUNT] [--turns N] [--rounds N] [--seconds S] [--events A,B] [--region]
 *
 * Times the variant N times, or until S seconds have passed, counting PAPI's events if any are
 * named. With --region it runs once, untimed, as the region that perf or callgrind counts.
 * With --turns it does only a slice: so many turns of its outermost loop. Prints one JSON object:
 * the rounds, the last of them again as plab's "region", and the checksum of the first.
 *
 * More jobs may follow, each as "+ VARIANT SIZE [COUNT] [--turns N]". They are timed once each on
 * the same data, which saves setting it up again, and add "elapsed_s N" and "cpu_s N" to "region".
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    size_t size;
    size_t repeats; /* of the work on each element; 0 when it was left out */
    size_t turns;   /* of the outermost loop; 0 for all */
    size_t first;   /* for `warm` to tell the variant where to go on from */
    void *data;     /* aligned to a page */
    double result;  /* for a variant that reduces its data to one number */
} problem_t;

typedef struct {
    const char *name;
    void (*run)(problem_t *problem);
    void (*fill)(problem_t *problem); /* once, before anything is measured */
} variant_t;

typedef struct {
    const char *arguments;     /* what SIZE and COUNT mean, for the usage */
    const variant_t *variants; /* ends in one with no name */
    size_t size_limit;
    size_t element_bytes;  /* of data, for each of SIZE elements */
    bool is_square;        /* there are SIZE x SIZE of those */
    bool count_is_turns;   /* otherwise COUNT is the repeats */
    bool wants_huge_pages; /* which are quicker to fill, but change what a stride costs */

    /* Before each run the harness reads all the data, then calls this, unless it is NULL. Neither
     * is counted, but both leave their mark on the caches, real or simulated. */
    void (*warm)(const variant_t *variant, problem_t *problem);

    double (*checksum)(const problem_t *problem); /* NULL: the result */
} program_t;

/* Returns the exit status. */
int harness_main(const program_t *program, int argc, char **argv);

/* These emit no instruction. They only limit what the optimiser may assume. */

/* `value`, a double, may have changed: it is computed here, alone, and not moved out of a loop. */
#if defined(__x86_64__)
#define OPAQUE(value) __asm__ volatile("" : "+x"(value))
#elif defined(__aarch64__)
#define OPAQUE(value) __asm__ volatile("" : "+w"(value))
#else
#define OPAQUE(value) __asm__ volatile("" : "+m"(value))
#endif

/* Any memory may have been read or changed: loops on either side cannot be merged. */
#define MEMORY_BARRIER() __asm__ volatile("" ::: "memory")
