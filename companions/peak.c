/* peak: multiply-adds on registers alone, in the widest vectors that this CPU has. */
#include "companions/harness.h"
#include "perceptron/tuned/isa.h"

static void multiply_add(problem_t *problem)
{
    problem->result = isa_find(NULL)->count_by_fma(problem->size, 1.0);
}

int main(int argc, char **argv)
{
    /* Filling runs it once, since a core may take a moment to wake its widest units. */
    static const variant_t variants[] = {{"fma", multiply_add, multiply_add}, {0}};
    static const program_t program = {
        .arguments =
            "SIZE rounds of independent multiply-adds; the checksum is how many were done.",
        .variants = variants,
        .size_limit = 1000000000,
    };
    return harness_main(&program, argc, argv);
}
