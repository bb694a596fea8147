/* chain INPUTS SEED STEPS: a neuron's weighted sum, on inputs that change a little every step. */
#include <plab_exercise.h>

double weighted_sum(const double *weights, const double *inputs, int count);

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    const int count = atoi(argv[1]);
    plab_seed(argv[2]);
    const long steps = atol(argv[3]);
    double *const weights = malloc(sizeof *weights * (size_t)count);
    double *const inputs = malloc(sizeof *inputs * (size_t)count);
    for (int i = 0; i < count; i++) {
        weights[i] = plab_uniform() - 0.5;
        inputs[i] = plab_uniform();
    }
    double mean = 0.0;
    plab_begin();
    for (long step = 0; step < steps; step++) {
        inputs[(plab_random() >> 32) * (uint64_t)count >> 32] = plab_uniform();
        mean += weighted_sum(weights, inputs, count);
    }
    plab_end();
    mean /= (double)steps;
    plab_result_doubles("mean_sum", &mean, 1);
    return EXIT_SUCCESS;
}
