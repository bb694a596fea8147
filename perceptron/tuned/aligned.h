/* aligned.h: arrays that start on a cache line, so that no vector load straddles two. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static inline size_t divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The first of as few nearly equal shares of `total` as keep each within `most`. */
static inline size_t first_share(size_t total, size_t most)
{
    return total == 0 ? 0 : divide_up(total, divide_up(total, most));
}

/*
 * Whole lines, so that two threads' arrays never share one. A large array asks for huge pages,
 * since the faults on small ones cost as much as training fifty samples. NULL if memory runs out.
 */
static inline void *aligned_array(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    const size_t unit = bytes < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE;
    void *const memory = aligned_alloc(unit, round_up(bytes + 1, unit));
    if (memory && unit == HUGE_PAGE)
        madvise(memory, round_up(bytes, unit), MADV_HUGEPAGE);
    return memory;
}

static inline void *aligned_zeros(size_t count, size_t size)
{
    void *const memory = aligned_array(count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}
