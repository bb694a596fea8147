/* axpy: y = a x + b, two FLOPs an element however it is compiled. Built at -O0 and at -O3. */
#include "companions/harness.h"

static const double a = 2.5;
static const double b = 0.75;

static void fill(problem_t *problem)
{
    double *const values = problem->data;
    for (size_t i = 0; i < 2 * problem->size; i++)
        values[i] = i < problem->size ? (double)(i % 100) : 0.0;
}

static void axpy_plain(problem_t *problem)
{
    const size_t size = problem->size;
    const double *const x = problem->data;
    double *const y = (double *)problem->data + size;
    for (size_t i = 0; i < size; i++)
        y[i] = a * x[i] + b;
}

/* 256 bits at most, because valgrind cannot run AVX-512. */
#ifdef __x86_64__
#define WITH_FMA __attribute__((target("avx2,fma")))
#define HAS_FMA (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define WITH_FMA
#define HAS_FMA 1
#endif

WITH_FMA static void axpy_fma(size_t size, const double *restrict x, double *restrict y)
{
    for (size_t i = 0; i < size; i++)
        y[i] = __builtin_fma(a, x[i], b);
}

static void axpy_fused(problem_t *problem)
{
    if (HAS_FMA)
        axpy_fma(problem->size, problem->data, (double *)problem->data + problem->size);
    else
        axpy_plain(problem);
}

/* The mistake: nothing reads y, so the optimiser deletes the loop. */
static void axpy_unused(problem_t *problem)
{
    const double *const x = problem->data;
    for (size_t i = 0; i < problem->size; i++) {
        const double y = a * x[i] + b; // NOLINT(clang-analyzer-deadcode.DeadStores)
        (void)y;
    }
}

static double checksum(const problem_t *problem)
{
    const double *const y = (const double *)problem->data + problem->size;
    double sum = 0.0;
    for (size_t i = 0; i < problem->size; i++)
        sum += y[i];
    return sum;
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"plain", axpy_plain, fill},
        {"fused", axpy_fused, fill},
        {"unused", axpy_unused, fill},
        {0},
    };
    static const program_t program = {
        .arguments = "y = a x + b over SIZE doubles.",
        .variants = variants,
        .size_limit = 100000000,
        .element_bytes = 2 * sizeof(double), /* x (size), then y (size) */
        .checksum = checksum,
    };
    return harness_main(&program, argc, argv);
}
