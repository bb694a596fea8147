#include "tests/support/testing.h"

#include <sched.h>

#include "analysis/core/machine.h"

static void the_rate_is_one_that_cpus_have(void **state)
{
    (void)state;
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_because("the chain is x86-64 and aarch64 assembly");
#endif
    cpu_set_t before;
    cpu_set_t after;
    sched_getaffinity(0, sizeof before, &before);
    const double hz = clock_measure_hz(machine_timing_cpu(), 0.01);
    sched_getaffinity(0, sizeof after, &after);
    /* A chain that was folded or deleted would run several additions a cycle. */
    assert_true(hz > 1e8 && hz < 8e9);
    assert_true(CPU_EQUAL(&before, &after));
}

static void a_cpu_that_is_not_there_has_no_rate(void **state)
{
    (void)state;
    assert_true(isnan(clock_measure_hz(1000000, 0.001)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_is_one_that_cpus_have),
        cmocka_unit_test(a_cpu_that_is_not_there_has_no_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
