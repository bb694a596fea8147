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

#include "analysis/probe/region.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare names */
#define FOR(i, count) for (long i = 0; i < (count); i++)
#define BARRIER() __asm__ volatile("" ::: "memory")
#define BRANCH_TO(value) (next_pass(), (value)) /* so that it cannot become a conditional move */
#define PASSES(count) for (long pass = (region_begin(), 0); pass < (count); pass += next_pass())
#define NEW(type, name, count)                                                                     \
    __typeof__(type) *const name = touched((size_t)(count) * sizeof *name)
#define VECTOR(type) type __attribute__((vector_size(16), may_alias))

/* NOLINTEND(bugprone-macro-parentheses) */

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

/* ---- Written after the model was frozen ---- */

static void matmul(bool fixed)
{
    NEW(double[512], a, 512);
    NEW(double[512], b, 512);
    NEW(double[512], c, 512);
    PASSES (96) {
        FOR (k, fixed ? 512 : 0)
            FOR (j, 512)
                c[pass][j] += a[pass][k] * b[k][j];
        FOR (j, fixed ? 0 : 512)
            FOR (k, 512)
                c[pass][j] += a[pass][k] * b[k][j];
    }
}

static void counters(bool fixed)
{
    const uint32_t *const keys = drawn(1 << 20, fixed ? 1 << 12 : 1 << 24);
    NEW(uint32_t, counts, 1 << 24);
    PASSES (8) {
        FOR (i, 1 << 20)
            counts[keys[i]]++;
    }
}

static void stencil(bool fixed)
{
    NEW(float[3000], in, 3000);
    NEW(float[3000], out, 3000);
    PASSES (2998) {
        FOR (j, fixed ? 2998 : 0)
            out[pass][j] = in[pass][j] + in[pass + 2][j] + in[pass + 1][j + 1];
        FOR (i, fixed ? 0 : 2998)
            out[i][pass] = in[i][pass] + in[i + 2][pass] + in[i + 1][pass + 1];
    }
}

static void particles(bool fixed)
{
    NEW(double[12], bodies, 700000);
    const uint32_t *const order = drawn(700000, 700000);
    PASSES (4) {
        FOR (i, 700000) {
            double *const body = bodies[fixed ? i : order[i]];
            FOR (axis, 3)
                body[axis] += 0.01 * body[axis + 9];
        }
    }
}

static void merge(bool fixed)
{
    uint32_t *const a = drawn(1 << 18, 100);
    NEW(uint32_t, out, 1 << 17);
    FOR (i, (1 << 18) - 1)
        a[i + 1] += i + 1 == 1 << 17 ? 0 : a[i];
    PASSES (80) {
        long left = 0, right = 1 << 17;
        FOR (i, fixed ? 1 << 17 : 0) {
            const bool is_left = a[left] < a[right];
            out[i] = is_left ? a[left] : a[right];
            left += is_left, right += !is_left;
        }
        FOR (i, fixed ? 0 : 1 << 17)
            out[i] = a[left] < a[right] ? BRANCH_TO(a[left++]) : a[right++];
    }
}

static void letters(bool fixed)
{
    const uint32_t *const text = drawn(1 << 17, 128);
    NEW(long, counts, 4);
    NEW(uint8_t, kinds, 128);
    FOR (c, 128)
        kinds[c] = c >= 'a' ? 0 : c >= 'A' ? 1 : c >= '0' ? 2 : 3;
    PASSES (60) {
        FOR (i, fixed ? 1 << 17 : 0)
            counts[kinds[text[i]]]++;
        FOR (i, fixed ? 0 : 1 << 17)
            text[i] >= 'a'   ? counts[0]++
            : text[i] >= 'A' ? counts[1]++
            : text[i] >= '0' ? counts[2]++
                             : counts[3]++;
    }
}

static void collatz(bool fixed)
{
    long steps = 0;
    PASSES (120000) {
        for (uint64_t n = (uint64_t)pass + 1; fixed && n > 1; steps++)
            n = (n >> 1) + ((n + 1) & -(n & 1));
        for (uint64_t n = (uint64_t)pass + 1; !fixed && n > 1; steps++)
            n = n & 1 ? BRANCH_TO((3 * n + 1) >> 1) : n >> 1;
    }
    sink = (double)steps;
}

static inline uint64_t shuffled(uint64_t x)
{
    x ^= x << 13;
    x ^= x >> 7;
    return x ^ x << 17;
}

static void xorshift(bool fixed)
{
    uint64_t a = 1, b = 2;
    PASSES (1) {
        FOR (i, fixed ? 14000000 : 0)
            a = shuffled(a), b = shuffled(b);
        FOR (i, fixed ? 0 : 28000000)
            a = shuffled(a);
    }
    sink = (double)(a + b);
}

static void newton(bool fixed)
{
    double x = 1, y = 1;
    PASSES (100000) {
        FOR (i, fixed ? 40 : 0)
            x = 0.5 * (x + (double)pass / x), y = 0.5 * (y + ((double)pass + 0.5) / y);
        FOR (i, fixed ? 0 : 80)
            x = 0.5 * (x + ((double)pass + 0.5) / x);
    }
    sink = x + y;
}

static void crc(bool fixed)
{
    const uint32_t *const table = drawn(256, 1U << 31);
    const uint32_t *const text = drawn(4096, 256);
    uint32_t a = 1, b = 2;
    PASSES (6000) {
        FOR (i, fixed ? 2048 : 0)
            a = table[(a ^ text[i]) & 255] ^ a >> 8, b = table[(b ^ text[i + 2048]) & 255] ^ b >> 8;
        FOR (i, fixed ? 0 : 4096)
            a = table[(a ^ text[i]) & 255] ^ a >> 8;
    }
    sink = a + b;
}

static void length(bool fixed)
{
    NEW(char, text, 1001);
    memset(text, 'a', 1000);
    PASSES (5000) {
        for (size_t i = 0; i < (fixed ? 1000 : strlen(text)); i++)
            text[i] ^= 32;
    }
}

static void power(bool fixed)
{
    NEW(double, x, 1024);
    const double three = sink + 3;
    PASSES (3000) {
        FOR (i, 1024)
            x[i] = fixed ? ((double)i + 1.5) * ((double)i + 1.5) * ((double)i + 1.5)
                         : pow((double)i + 1.5, three);
    }
}

/* The first `TUNED` were at hand while the model was built. The rest came after it was frozen. */
enum { TUNED = 20 };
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

    MEMORY(matmul), MEMORY(counters), MEMORY(stencil), MEMORY(particles),
    BRANCHES(merge), BRANCHES(letters), BRANCHES(collatz),
    DEPENDENCIES(xorshift), DEPENDENCIES(newton), DEPENDENCIES(crc),
    INSTRUCTIONS(length), INSTRUCTIONS(power),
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
            region_time_t time;
            region_end(&time);
            printf("{\"region\": {\"elapsed_s\": %g, \"cpu_s\": %g}}\n", time.elapsed_s,
                   time.cpu_s);
            return 0;
        }
    }
    return argc >= 3;
}
