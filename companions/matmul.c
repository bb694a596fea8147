/*
 * matmul: C += A B on row-major doubles, in all six loop orders. The innermost index decides how
 * memory is walked, so the orders share three inner loops. Compiled without vectors or unrolling.
 */
#include "companions/harness.h"

typedef struct {
    size_t n;
    size_t first, end;   /* of the outermost loop */
    const double *a, *b; /* (n, n) */
    double *c;           /* (n, n) */
} product_t;

/* Small whole numbers, so that every order gives exactly the same sums. */
static void fill(problem_t *problem)
{
    const size_t cells = problem->size * problem->size;
    double *const values = problem->data;
    for (size_t i = 0; i < cells; i++) {
        values[i] = (double)(i % 7 + 1);
        values[cells + i] = (double)(i % 11 + 1);
        values[2 * cells + i] = 0.0;
    }
}

static bool is_slice(const problem_t *problem)
{
    return problem->turns > 0 && problem->turns < problem->size;
}

static product_t product_of(const problem_t *problem)
{
    const size_t n = problem->size;
    double *const values = problem->data;
    return (product_t){
        .n = n,
        .first = problem->first,
        .end = is_slice(problem) ? problem->first + problem->turns : n,
        .a = values,
        .b = values + n * n,
        .c = values + 2 * n * n,
    };
}

/* A row of A and a column of B. */
static inline void over_k(product_t p, size_t i, size_t j)
{
    double sum = 0.0;
    for (size_t k = 0; k < p.n; k++)
        sum += p.a[i * p.n + k] * p.b[k * p.n + j];
    p.c[i * p.n + j] += sum;
}

/* A row of B and a row of C. */
static inline void over_j(product_t p, size_t i, size_t k)
{
    const double a = p.a[i * p.n + k];
    for (size_t j = 0; j < p.n; j++)
        p.c[i * p.n + j] += a * p.b[k * p.n + j];
}

/* A column of A and a column of C. */
static inline void over_i(product_t p, size_t j, size_t k)
{
    const double b = p.b[k * p.n + j];
    for (size_t i = 0; i < p.n; i++)
        p.c[i * p.n + j] += p.a[i * p.n + k] * b;
}

static void multiply_ijk(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t i = p.first; i < p.end; i++) {
        for (size_t j = 0; j < p.n; j++)
            over_k(p, i, j);
    }
}

static void multiply_jik(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t j = p.first; j < p.end; j++) {
        for (size_t i = 0; i < p.n; i++)
            over_k(p, i, j);
    }
}

static void multiply_ikj(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t i = p.first; i < p.end; i++) {
        for (size_t k = 0; k < p.n; k++)
            over_j(p, i, k);
    }
}

static void multiply_kij(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t k = p.first; k < p.end; k++) {
        for (size_t i = 0; i < p.n; i++)
            over_j(p, i, k);
    }
}

static void multiply_jki(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t j = p.first; j < p.end; j++) {
        for (size_t k = 0; k < p.n; k++)
            over_i(p, j, k);
    }
}

static void multiply_kji(problem_t *problem)
{
    const product_t p = product_of(problem);
    for (size_t k = p.first; k < p.end; k++) {
        for (size_t j = 0; j < p.n; j++)
            over_i(p, j, k);
    }
}

/* A slice starts at the second turn, and finds the caches as the first leaves them. */
static void warm(const variant_t *variant, problem_t *problem)
{
    if (!is_slice(problem))
        return;
    variant->run(&(problem_t){.size = problem->size, .turns = 1, .data = problem->data});
    problem->first = 1;
}

/* Weighted by place, so that a transposed or misplaced result differs. */
static double checksum(const problem_t *problem)
{
    const product_t p = product_of(problem);
    double sum = 0.0;
    for (size_t i = 0; i < p.n * p.n; i++)
        sum += p.c[i] * (double)(i % 13 + 1);
    return sum;
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"ijk", multiply_ijk, fill},
        {"jik", multiply_jik, fill},
        {"ikj", multiply_ikj, fill},
        {"kij", multiply_kij, fill},
        {"jki", multiply_jki, fill},
        {"kji", multiply_kji, fill},
        {0},
    };
    static const program_t program = {
        .arguments = "Multiplies SIZE x SIZE matrices. With COUNT, runs only a slice: so many\n"
                     "turns of the outermost loop, after one that is not measured.",
        .variants = variants,
        .size_limit = 10000,
        .count_is_turns = true,
        .element_bytes = 3 * sizeof(double),
        .is_square = true,
        .warm = warm,
        .checksum = checksum,
    };
    return harness_main(&program, argc, argv);
}
