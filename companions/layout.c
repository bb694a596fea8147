/* layout: sums one of a particle's eight fields, stored by particle or stored by field. */
#include "companions/harness.h"

/* Integers, so that the sum waits for memory and not for a chain of floating-point adds. */
typedef struct {
    int64_t mass;
    int64_t charge;
    int64_t position[3];
    int64_t velocity[3];
} particle_t;

static int64_t mass_of(size_t particle)
{
    return (int64_t)(particle % 100) + 1;
}

static void aos_fill(problem_t *problem)
{
    particle_t *const particles = problem->data;
    for (size_t i = 0; i < problem->size; i++)
        particles[i] = (particle_t){.mass = mass_of(i)};
}

static void aos_sum(problem_t *problem)
{
    const particle_t *const particles = problem->data;
    int64_t total = 0;
    for (size_t i = 0; i < problem->size; i++)
        total += particles[i].mass;
    problem->result = (double)total;
}

/* Eight arrays of `size`, one after another; the masses come first. */
static void soa_fill(problem_t *problem)
{
    int64_t *const masses = memset(problem->data, 0, problem->size * sizeof(particle_t));
    for (size_t i = 0; i < problem->size; i++)
        masses[i] = mass_of(i);
}

static void soa_sum(problem_t *problem)
{
    const int64_t *const masses = problem->data;
    int64_t total = 0;
    for (size_t i = 0; i < problem->size; i++)
        total += masses[i];
    problem->result = (double)total;
}

int main(int argc, char **argv)
{
    static const variant_t variants[] = {
        {"aos", aos_sum, aos_fill},
        {"soa", soa_sum, soa_fill},
        {0},
    };
    static const program_t program = {
        .arguments = "Sums the masses of SIZE particles of 64 bytes.",
        .variants = variants,
        .size_limit = 100000000,
        .element_bytes = sizeof(particle_t),
    };
    return harness_main(&program, argc, argv);
}
