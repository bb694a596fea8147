/*
 * Small programs with one known limit each, and its fix: `programs NAME slow|fixed`. With no
 * arguments, the list. Each marks the region that is judged, and takes some tens of milliseconds.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/probe/plab_region.h"

#define FOR(i, count) for (long i = 0; i < (count); i++)
#define BARRIER() __asm__ volatile("" ::: "memory")
#define PASSES(count)                                                                              \
    for (long pass = (plab_region_begin(), 0); pass < (count); pass += next_pass())
#define NEW(type, name, count)                                                                     \
    __typeof__(type) *const name = touched((size_t)(count) * sizeof *name)
#define VECTOR(type) type __attribute__((vector_size(16), may_alias))

static volatile double sink;

/* Keeps the compiler from merging passes, or from doing only the last. */
static inline long next_pass(void)
{
    BARRIER();
    return 1;
}

static uint32_t draw(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

static void *touched(size_t bytes)
{
    void *const memory = memset(aligned_alloc(4096, (bytes + 4095) / 4096 * 4096), 0, bytes);
    __asm__ volatile("" : : "r"(memory) : "memory");
    return memory;
}

static uint32_t *drawn(long count, uint32_t limit)
{
    NEW(uint32_t, values, count);
    FOR (i, count)
        values[i] = draw() % limit;
    return values;
}

/* ---- Memory ---- */

static void walk_list(long nodes, long steps, bool is_in_order)
{
    struct node {
        struct node *next;
        long value[7];
    };
    NEW(struct node, pool, nodes);
    NEW(long, order, nodes);
    FOR (i, nodes) {
        const long j = is_in_order ? i : draw() % (i + 1);
        order[i] = order[j];
        order[j] = i;
    }
    FOR (i, nodes)
        pool[order[i]].next = &pool[order[(i + 1) % nodes]];
    long total = 0;
    const struct node *at = pool;
    PASSES (steps) {
        at = at->next;
        total += at->value[0];
    }
    sink = (double)total;
}

static void list(bool fixed)
{
    walk_list(1 << 20, 1000000, fixed);
}

static void small_list(bool fixed)
{
    walk_list(1 << 15, 4000000, fixed);
}

static void lookups(bool fixed)
{
    NEW(uint64_t, table, 1 << 23);
    const uint32_t *const keys = drawn(1000016, 1 << 23);
    uint64_t total = 0;
    PASSES (1000000) {
        if (fixed)
            __builtin_prefetch(&table[keys[pass + 16]]);
        uint64_t x = table[keys[pass]];
#pragma GCC unroll 12
        FOR (round, 12)
            x = (x ^ x >> 7) + (uint64_t)round;
        total += x;
    }
    sink = (double)total;
}

static void columns(bool fixed)
{
    NEW(long[2048], a, 3072);
    long total = 0;
    PASSES (2) {
        FOR (i, fixed ? 3072 : 2048)
            FOR (j, fixed ? 2048 : 3072)
                total += fixed ? a[i][j] : a[j][i];
    }
    sink = (double)total;
}

static void passes(bool fixed)
{
    NEW(VECTOR(double), x, 1 << 21);
    NEW(VECTOR(double), y, 1 << 21);
    const long block = fixed ? 512 : 1 << 21;
    PASSES (12L * (1 << 21) / block) {
        const long first = pass / 12 * block;
#pragma GCC unroll 4
        FOR (i, block)
            y[first + i] += 0.5 * x[first + i];
    }
}

static void transpose(bool fixed)
{
    const long row = fixed ? 264 : 256;
    NEW(double, a, 128 * row);
    NEW(double, b, 128 * row);
    PASSES (1000) {
        FOR (i, 128)
            FOR (j, 128)
                b[i * row + j] = a[j * row + i];
    }
}

static void records(bool fixed)
{
    const long step = fixed ? 1 : 16;
    NEW(long, fields, 500000 * step);
    long total = 0;
    PASSES (20) {
        FOR (i, 500000)
            total += fields[i * step];
    }
    sink = (double)total;
}

/* ---- Branches ---- */

static void filter(bool fixed)
{
    const uint32_t *const in = drawn(1 << 17, 256);
    NEW(uint32_t, out, 1 << 17);
    PASSES (100) {
        long kept = 0;
        FOR (i, 1 << 17) {
            if (fixed) {
                out[kept] = in[i];
                kept += in[i] < 128;
            } else if (in[i] < 128) {
                out[kept++] = in[i];
            }
        }
    }
}

static long plus(long x)
{
    return x + 3;
}

static long flip(long x)
{
    return x ^ 5;
}

static void dispatch(bool fixed)
{
    static long (*volatile operations[])(long) = {plus, flip, labs};
    uint32_t *const code = drawn(1 << 17, 3);
    FOR (i, fixed ? 1 << 17 : 0)
        code[i] = (uint32_t)(3 * i >> 17);
    long total = 0;
    PASSES (60) {
        FOR (i, 1 << 17)
            total += operations[code[i]](i);
    }
    sink = (double)total;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void sort(bool fixed)
{
    NEW(int, keys, 100000);
    PASSES (6) {
        FOR (i, 100000)
            keys[i] = fixed ? (int)i : (int)draw();
        qsort(keys, 100000, sizeof *keys, by_value);
    }
}

static void search(bool fixed)
{
    NEW(uint32_t, sorted, 4096);
    FOR (i, 4096)
        sorted[i] = (uint32_t)i * 7;
    long total = 0;
    PASSES (800000) {
        const uint32_t key = draw() % 28672;
        long low = 0;
        for (long half = 2048; half; half /= 2) {
            if (fixed) {
                low += half & -(long)(sorted[low + half] <= key);
            } else if (sorted[low + half] <= key) {
                low += half;
                BARRIER();
            }
        }
        total += low;
    }
    sink = (double)total;
}

static void bits(bool fixed)
{
    const uint32_t *const words = drawn(1 << 16, 1 << 8);
    long total = 0;
    PASSES (100) {
        FOR (i, 1 << 16) {
            uint32_t x = words[i];
            for (; !fixed && x; x &= x - 1, total++)
                BARRIER();
            total +=
                fixed
                    ? (long)((x * 0x200040008001U & 0x111111111111111U) * 0x111111111111111U >> 56 &
                             15)
                    : 0;
        }
    }
    sink = (double)total;
}

/* ---- Dependencies ---- */

static void sum(bool fixed)
{
    NEW(double, x, 2048);
    double a = 0, b = 0, c = 0, d = 0;
    PASSES (30000) {
        for (long i = 0; fixed && i < 2048; i += 4)
            a += x[i], b += x[i + 1], c += x[i + 2], d += x[i + 3];
        FOR (i, fixed ? 0 : 2048)
            a += x[i];
    }
    sink = a + b + c + d;
}

static void through_memory(bool fixed)
{
    NEW(double, x, 2048);
    volatile double *const totals = touched(16 * sizeof *totals);
    const long mask = fixed ? 15 : 0;
    PASSES (8000) {
        FOR (i, 2048)
            totals[i & mask] += x[i];
    }
}

static void hash(bool fixed)
{
    const uint32_t *const text = drawn(4096, 256);
    uint64_t a = 1, b = 2, c = 3, d = 4;
    const uint64_t prime = 1099511628211U;
    PASSES (10000) {
        for (long i = 0; fixed && i < 4096; i += 4) {
            a = (a ^ text[i]) * prime, b = (b ^ text[i + 1]) * prime;
            c = (c ^ text[i + 2]) * prime, d = (d ^ text[i + 3]) * prime;
        }
        FOR (i, fixed ? 0 : 4096)
            a = (a ^ text[i]) * prime;
    }
    sink = (double)(a + b + c + d);
}

static void horner(bool fixed)
{
    NEW(double, c, 2048);
    const double x = sink + 0.5;
    double even = 0, odd = 0;
    PASSES (14000) {
        for (long i = 0; fixed && i < 2048; i += 2)
            even = even * (x * x) + c[i], odd = odd * (x * x) + c[i + 1];
        FOR (i, fixed ? 0 : 2048)
            even = even * x + c[i];
    }
    sink = even * x + odd;
}

/* ---- Instructions ---- */

static void divide(bool fixed)
{
    const uint32_t *const in = drawn(1024, 1 << 30);
    NEW(double, x, 1024);
    NEW(double, y, 1024);
    FOR (i, 1024)
        x[i] = in[i];
    PASSES (40000) {
        const double by = (double)pass + 3;
        FOR (i, fixed ? 1024 : 0)
            y[i] = x[i] * (1.0 / by);
        FOR (i, fixed ? 0 : 1024)
            y[i] = x[i] / by;
    }
}

static void scalar(bool fixed)
{
    typedef VECTOR(int) four_t;
    NEW(int, x, 2048);
    NEW(int, y, 2048);
    PASSES (30000) {
        FOR (i, fixed ? 512 : 0)
            ((four_t *)y)[i] =
                (((four_t *)x)[i] >> 3 ^ ((four_t *)x)[i]) + (((four_t *)y)[i] & (int)pass);
        FOR (i, fixed ? 0 : 2048)
            y[i] = (x[i] >> 3 ^ x[i]) + (y[i] & (int)pass);
    }
}

static void modulo(bool fixed)
{
    const uint32_t *const keys = drawn(2048, 1 << 30);
    NEW(uint32_t, slots, 2048);
    const uint32_t size = (uint32_t)sink + 1024;
    PASSES (14000) {
        FOR (i, fixed ? 2048 : 0)
            slots[i] = keys[i] & (size - 1);
        FOR (i, fixed ? 0 : 2048)
            slots[i] = keys[i] % size;
    }
}

static void calls(bool fixed)
{
    long (*volatile chosen)(long) = flip;
    long (*const operation)(long) = chosen;
    NEW(long, x, 2048);
    PASSES (12000) {
        FOR (i, fixed ? 2048 : 0)
            x[i] = flip(x[i]);
        FOR (i, fixed ? 0 : 2048)
            x[i] = operation(x[i]);
    }
}

/* The first `TUNED` were at hand while the model was built. The rest came after it was frozen. */
enum {
    TUNED = 20
};
// clang-format off
#define MEMORY(name) {#name, "memory", name}
#define BRANCHES(name) {#name, "branches", name}
#define DEPENDENCIES(name) {#name, "dependencies", name}
#define INSTRUCTIONS(name) {#name, "instructions", name}
static const struct {
    const char *name;
    const char *limit;
    void (*run)(bool fixed);
} programs[] = {
    MEMORY(list), MEMORY(small_list), MEMORY(lookups), MEMORY(columns), MEMORY(passes),
    MEMORY(transpose), MEMORY(records),
    BRANCHES(filter), BRANCHES(dispatch), BRANCHES(sort), BRANCHES(search), BRANCHES(bits),
    DEPENDENCIES(sum), DEPENDENCIES(through_memory), DEPENDENCIES(hash), DEPENDENCIES(horner),
    INSTRUCTIONS(divide), INSTRUCTIONS(scalar), INSTRUCTIONS(modulo), INSTRUCTIONS(calls),
};
// clang-format on

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (argc < 3) {
            printf("%s %s %s\n", programs[i].name, programs[i].limit,
                   i < TUNED ? "tuned" : "unseen");
        } else if (strcmp(argv[1], programs[i].name) == 0) {
            programs[i].run(strcmp(argv[2], "fixed") == 0);
            plab_region_end();
            return 0;
        }
    }
    return argc >= 3;
}
