/* What test_other_cpus.c builds for another CPU, and runs under emulation. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/tuned_cases.h"

int main(void)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        const tuned_case_t spec = tuned_case_random(seed);
        const double error = tuned_case_error(&spec, NULL);
        if (!(error <= 1e-12)) {
            printf("seed %u: off by %g\n", (unsigned)seed, error);
            return EXIT_FAILURE;
        }
    }
    const tuned_case_t wide = {2001, 21, 201, 1, 0.003, 2, 1, 255, 1};
    printf("%s agrees; two threads give %s bits; the peak is %s\n", tuned_isa_name(0),
           tuned_case_has_same_bits(&wide, NULL, 2) ? "the same" : "other",
           peak_fma_gflops(NULL, 0.0) > 0.0 ? "known" : "unknown");
    return EXIT_SUCCESS;
}
