/*
 * stream: A[i] += B[i] * C[i], repeated, with the repeats in three places; and two loops that do
 * nothing but move the same arrays, to find the memory's bandwidth.
 */
#include "companions/harness.h"

typedef struct {
    size_t size;
    size_t repeats;
    double *a;           /* (size) */
    const double *b, *c; /* (size) */
} arrays_t;

static arrays_t arrays_of(const problem_t *problem)
{
    double *const values = problem->data;
    return (arrays_t){problem->size, problem->repeats ? problem->repeats : 1, values,
                      values + problem->size, values + 2 * problem->size};
}

static size_t turns_of(const problem_t *problem, size_t all)
{
    return problem->turns > 0 && problem->turns < all ? problem->turns : all;
}

static void fill(problem_t *problem)
{
    double *const values = problem->data;
    for (size_t i = 0; i < 3 * problem->size; i++)
        values[i] = (double)(i % 8);
}

static void stream_inner(problem_t *problem)
{
    const arrays_t s = arrays_of(problem);
    const size_t turns = turns_of(problem, s.size);
    for (size_t i = 0; i < turns; i++) {
        double a = s.a[i];
        double b = s.b[i];
        const double c = s.c[i];
        for (size_t r = 0; r < s.repeats; r++) {
            OPAQUE(b); /* or the compiler would hoist the product */
            a += b * c;
        }
        s.a[i] = a;
    }
}

static void stream_hoisted(problem_t *problem)
{
    const arrays_t s = arrays_of(problem);
    const size_t turns = turns_of(problem, s.size);
    for (size_t i = 0; i < turns; i++) {
        double a = s.a[i];
        double product = s.b[i] * s.c[i];
        for (size_t r = 0; r < s.repeats; r++) {
            OPAQUE(product); /* scalar, like the loop above, whatever the compiler */
            a += product;
        }
        s.a[i] = a;
    }
}

static void stream_outer(problem_t *problem)
{
    const arrays_t s = arrays_of(problem);
    const size_t turns = turns_of(problem, s.repeats);
    for (size_t r = 0; r < turns; r++) {
        for (size_t i = 0; i < s.size; i++)
            s.a[i] += s.b[i] * s.c[i];
        MEMORY_BARRIER(); /* or the compiler would do two repeats in one pass */
    }
}

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

/* Reads 24 bytes an element. An exclusive or, unlike a sum of doubles, may be reordered. */
WIDEST static void stream_read(problem_t *problem)
{
    typedef uint64_t __attribute__((may_alias)) bits_t;
    const bits_t *const bits = problem->data;
    const size_t size = problem->size;
    uint64_t mixed = 0;
    for (size_t i = 0; i < size; i++)
        mixed ^= bits[i] ^ bits[size + i] ^ bits[2 * size + i];
    problem->result = (double)mixed;
}

/* Reads 24 bytes an element and writes 24. */
WIDEST static void stream_update(problem_t *problem)
{
    double *const values = problem->data;
    const size_t count = 3 * problem->size;
    for (size_t i = 0; i < count; i++)
        values[i] += 1.0;
}

/* Leaves modified lines in the cache, as many as the measured run will leave in its turn. */
static void warm(const variant_t *variant, problem_t *problem)
{
    variant->run(&(problem_t){.size = problem->size, .data = problem->data});
}

static double checksum(const problem_t *problem)
{
    const arrays_t s = arrays_of(problem);
    double sum = 0.0;
    for (size_t i = 0; i < s.size; i++)
        sum += s.a[i];
    return sum;
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"inner", stream_inner, fill},     {"outer", stream_outer, fill},
        {"hoisted", stream_hoisted, fill}, {"read", stream_read, fill},
        {"update", stream_update, fill},   {0},
    };
    static const program_t program = {
        .arguments = "A[i] += B[i] * C[i] on arrays of SIZE doubles, COUNT times.",
        .variants = variants,
        .size_limit = 1000000000,
        .wants_huge_pages = true,
        .element_bytes = 3 * sizeof(double),
        .warm = warm,
        .checksum = checksum,
    };
    return harness_main(&program, argc, argv);
}
