/* orders VARIANT MxKxN SEED: one of the six products, on random matrices. */
#include <plab_exercise.h>

typedef void product_t(int m, int k, int n, const double *a, const double *b, double *c);
product_t product_ijk, product_ikj, product_jik, product_jki, product_kij, product_kji;

static const struct {
    const char *name;
    product_t *run;
} products[] = {{"ijk", product_ijk}, {"ikj", product_ikj}, {"jik", product_jik},
                {"jki", product_jki}, {"kij", product_kij}, {"kji", product_kji}};

/* On a page of its own, so that its lines fall into the same sets of the cache in every run. */
static double *random_matrix(int rows, int columns)
{
    void *values = NULL;
    if (posix_memalign(&values, 4096, sizeof(double) * (size_t)rows * (size_t)columns) != 0)
        exit(EXIT_FAILURE);
    for (int i = 0; i < rows * columns; i++)
        ((double *)values)[i] = plab_uniform();
    return values;
}

int main(int argc, char **argv)
{
    int m, k, n;
    if (argc != 4 || sscanf(argv[2], "%dx%dx%d", &m, &k, &n) != 3)
        return EXIT_FAILURE;
    plab_seed(argv[3]);
    const double *const a = random_matrix(m, k);
    const double *const b = random_matrix(k, n);
    double *const c = random_matrix(m, n);
    for (size_t i = 0; i < sizeof products / sizeof *products; i++) {
        if (strcmp(products[i].name, argv[1]) != 0)
            continue;
        plab_begin();
        products[i].run(m, k, n, a, b, c);
        plab_end();
        plab_result_doubles("c", c, (size_t)m * (size_t)n);
    }
    return EXIT_SUCCESS;
}
