/* tiles N SEED: transposes N x N random weights. */
#include <plab_exercise.h>

void transpose(int n, const float *weights, float *turned);

static float *page_aligned(size_t count)
{
    void *values = NULL;
    if (posix_memalign(&values, 4096, sizeof(float) * count) != 0)
        exit(EXIT_FAILURE);
    return values;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const int n = atoi(argv[1]);
    const size_t count = (size_t)n * (size_t)n;
    plab_seed(argv[2]);
    float *const weights = page_aligned(count);
    float *const turned = page_aligned(count);
    for (size_t i = 0; i < count; i++) {
        weights[i] = (float)plab_uniform();
        turned[i] = -1.0F;
    }
    plab_begin();
    transpose(n, weights, turned);
    plab_end();
    plab_result_floats("turned", turned, count);
    return EXIT_SUCCESS;
}
