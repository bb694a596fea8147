/* branches: one loop with one `if`, true half of the time, in a pattern or at random. */
#include "companions/harness.h"

static void fill_patterned(problem_t *problem)
{
    uint8_t *const conditions = problem->data;
    for (size_t i = 0; i < problem->size; i++)
        conditions[i] = i % 4 < 2;
}

/* The same conditions, shuffled by Fisher and Yates's method with Knuth's MMIX generator. */
static void fill_random(problem_t *problem)
{
    fill_patterned(problem);
    uint8_t *const conditions = problem->data;
    uint64_t state = 1;
    for (size_t i = 1; i < problem->size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const size_t other = (state >> 32) % (i + 1);
        const uint8_t kept = conditions[i];
        conditions[i] = conditions[other];
        conditions[other] = kept;
    }
}

static void count_true(problem_t *problem)
{
    const uint8_t *const conditions = problem->data;
    const size_t size = problem->size;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        if (conditions[i]) {
            count++;
            MEMORY_BARRIER(); /* or the compiler would turn the branch into arithmetic */
        }
    }
    problem->result = (double)count;
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"patterned", count_true, fill_patterned},
        {"random", count_true, fill_random},
        {0},
    };
    static const program_t program = {
        .arguments = "Branches on each of SIZE conditions.",
        .variants = variants,
        .size_limit = 1000000000,
        .element_bytes = 1, /* a condition */
    };
    return harness_main(&program, argc, argv);
}
