/*
 * plab_exercise.h: for the driver of an exercise, in C or C++. Include it first, in one file.
 *
 *     plab_seed(argv[2]);                       {seed}
 *     for (...) in[i] = plab_uniform();
 *     plab_begin();
 *     solve(in, out, n);                        the student's
 *     plab_end();
 *     plab_result_doubles("out", out, n);
 *
 * It only prints lines, which `plab race` reads outside the process:
 *
 *     @result NAME COUNT EACH VALUE...   compared with the baseline's; a value is EACH elements'
 *     @time NAME SECONDS                 `own` is the region; any other is a phase of it
 *     @note KEY TEXT                     for the message, if the run goes wrong
 */
#ifndef PLAB_EXERCISE_H
#define PLAB_EXERCISE_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): clock_gettime, under -std=c11 */
#endif

#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "plab_region.h"

enum {
    /* A longer array is printed as so many digests, since printing is slow under valgrind. */
    PLAB_VALUE_LIMIT = 1200,
    PLAB_DIGESTS = 32,
};

static uint64_t plab_state;

/* Steele, Lea and Flood's SplitMix64. */
static inline uint64_t plab_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static inline void plab_seed(const char *text)
{
    plab_state = plab_mix(strtoull(text, NULL, 10));
}

static inline uint64_t plab_random(void)
{
    plab_state += 0x9E3779B97F4A7C15U;
    return plab_mix(plab_state);
}

/* In [0, 1). */
static inline double plab_uniform(void)
{
    return (double)(plab_random() >> 11) / 9007199254740992.0;
}

static inline double plab_clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Each line starts with a line break of its own, in case the student's code printed half a line. */
static inline void plab_time(const char *name, double seconds)
{
    printf("\n@time %s %.9f\n", name, seconds);
}

/* Keys: `phase` and `setting` say where it is; `wrong` fails the run; `hint` and `passed` advise.
 */
static inline void plab_note(const char *key, const char *text)
{
    printf("\n@note %s %s\n", key, text);
    fflush(stdout);
}

static struct {
    struct rusage usage;
    double cpu_s;
    double wall_s;
    double total_s;
} plab_watch;

/* What lies between these two is timed, sampled and modelled. Several regions add up. */
static inline void plab_begin(void)
{
    getrusage(RUSAGE_SELF, &plab_watch.usage);
    plab_watch.cpu_s = plab_clock_s(CLOCK_PROCESS_CPUTIME_ID);
    plab_watch.wall_s = plab_clock_s(CLOCK_MONOTONIC);
    plab_region_begin();
}

static inline void plab_end(void)
{
    plab_region_end();
    const double wall_s = plab_clock_s(CLOCK_MONOTONIC) - plab_watch.wall_s;
    const double cpu_s = plab_clock_s(CLOCK_PROCESS_CPUTIME_ID) - plab_watch.cpu_s;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    /* Other programs' turns are left out. Code that gave up the CPU itself pays for all of it. */
    const int was_kept_waiting =
        usage.ru_nivcsw > plab_watch.usage.ru_nivcsw && usage.ru_nvcsw == plab_watch.usage.ru_nvcsw;
    plab_watch.total_s += was_kept_waiting ? cpu_s : wall_s;
    plab_time("own", plab_watch.total_s > 1e-9 ? plab_watch.total_s : 1e-9);
}

/* Starts a result's line, and gives how many elements each of its values stands for. */
static inline size_t plab_start_result(const char *name, size_t count)
{
    const size_t each = count > PLAB_VALUE_LIMIT ? (count - 1) / PLAB_DIGESTS + 1 : 1;
    printf("\n@result %s %zu %zu", name, count, each);
    return each;
}

/* A digest of reals is their mean under random weights, so rounding stays within the tolerance. */
static inline void plab_result_reals(const char *name, const double *doubles, const float *floats,
                                     size_t count)
{
    const size_t each = plab_start_result(name, count);
    for (size_t first = 0; first < count; first += each) {
        double sum = 0.0;
        double weights = 0.0;
        for (size_t i = first; i < first + each && i < count; i++) {
            const double weight = each > 1 ? 0.5 + plab_uniform() : 1.0;
            sum += weight * (doubles ? doubles[i] : (double)floats[i]);
            weights += weight;
        }
        printf(" %.16e", sum / weights);
    }
    printf("\n");
}

static inline void plab_result_doubles(const char *name, const double *values, size_t count)
{
    plab_result_reals(name, values, NULL, count);
}

static inline void plab_result_floats(const char *name, const float *values, size_t count)
{
    plab_result_reals(name, NULL, values, count);
}

/* Whole numbers must be equal, so their digest is a hash. */
static inline void plab_result_wholes(const char *name, const int *ints, const uint8_t *bytes,
                                      size_t count)
{
    const size_t each = plab_start_result(name, count);
    for (size_t first = 0; first < count; first += each) {
        int64_t value = 0;
        for (size_t i = first; i < first + each && i < count; i++)
            value = (int64_t)plab_mix((uint64_t)value) ^ (ints ? ints[i] : bytes[i]);
        printf(" %lld", (long long)value);
    }
    printf("\n");
}

static inline void plab_result_ints(const char *name, const int *values, size_t count)
{
    plab_result_wholes(name, values, NULL, count);
}

static inline void plab_result_bytes(const char *name, const void *bytes, size_t count)
{
    plab_result_wholes(name, NULL, (const uint8_t *)bytes, count);
}

#endif
