/* The tracer's caches, prefetcher and predictor. */
#include "analysis/probe/tracer/trace.h"
#include "tests/support/testing.h"

static const uint64_t base = 1 << 30;

static int reset(void **state)
{
    (void)state;
    hardware_reset(&(cache_sizes_t){{32768, 262144, 4194304}, {8, 8, 16}, {64, 1024}, 2048});
    return 0;
}

/* The last access of a second pass. */
static lookup_t walk_twice(uint64_t count, uint64_t stride)
{
    lookup_t lookup = {0};
    for (uint64_t i = 0; i < 2 * count; i++)
        lookup = hardware_access(1, base + i % count * stride, 8, false);
    return lookup;
}

static void data_is_found_in_the_first_cache_that_holds_it(void **state)
{
    assert_int_equal(hardware_access(1, base, 8, false).level, LEVEL_DRAM);
    assert_true(hardware_just_used(base + 8, false));
    assert_false(hardware_just_used(base + 8, true));
    const uint64_t lines[LEVELS] = {512, 1024, 16384, 262144};
    for (size_t level = 0; level < LEVELS; level++) {
        reset(state);
        assert_int_equal(walk_twice(lines[level], 64).level, level);
    }
}

static void a_ninth_line_in_a_set_of_eight_misses(void **state)
{
    assert_int_equal(walk_twice(8, 4096).way, 7);
    reset(state);
    assert_int_equal(walk_twice(9, 4096).level, LEVEL_L2);
    reset(state);
    assert_int_equal(walk_twice(9, 4096 + 64).level, LEVEL_L1);
}

static void the_prefetcher_follows_streams_and_short_strides(void **state)
{
    (void)state;
    assert_int_equal(walk_twice(2048, 64).fetched, FETCHED_BY_STREAM);
    assert_int_equal(walk_twice(2048, 128).fetched, FETCHED_BY_STRIDE);
    assert_int_equal(walk_twice(2048, 2048).fetched, FETCHED_BY_STRIDE);
    assert_int_equal(walk_twice(2048, 4096).fetched, FETCHED_ON_DEMAND);
}

static void huge_pages_spare_the_tlb(void **state)
{
    (void)state;
    assert_int_equal(walk_twice(8192, 4096).tlb_misses, 2);
    hardware_set_pages(base, 8192UL * 4096, true);
    assert_int_equal(walk_twice(8192, 4096).tlb_misses, 0);
}

static void only_the_first_write_dirties_a_line(void **state)
{
    (void)state;
    assert_int_equal(hardware_access(1, base, 8, true).dirtied, LEVEL_DRAM);
    assert_int_equal(hardware_access(1, base, 8, true).dirtied, 0);
}

/* Of a branch in a loop, over its second 10,000 runs. With a period of 0 it is a coin toss. */
static double missed_share(unsigned period)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double missed = 0.0;
    for (unsigned i = 0; i < 20000; i++) {
        const bool is_taken = period ? 0x9b3c52e6U >> i % period & 1 : g_rand_boolean(random);
        missed += hardware_mispredicts(JUMP_CONDITIONAL, false, 100, 102, is_taken ? 110 : 102) &&
                  i >= 10000;
        hardware_mispredicts(JUMP_CONDITIONAL, false, 120, 122, 90);
    }
    return missed / 10000;
}

static void the_predictor_learns_a_pattern_but_not_a_coin(void **state)
{
    (void)state;
    assert_near(missed_share(32), 0.0, 0.001);
    assert_near(missed_share(0), 0.5, 0.03);
}

static void returns_and_steady_targets_are_foreseen(void **state)
{
    (void)state;
    assert_true(hardware_mispredicts(JUMP_CALL, true, 100, 105, 500));
    assert_false(hardware_mispredicts(JUMP_RETURN, true, 510, 511, 105));
    assert_false(hardware_mispredicts(JUMP_CALL, true, 100, 105, 500));
    assert_true(hardware_mispredicts(JUMP_RETURN, true, 510, 511, 777));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(data_is_found_in_the_first_cache_that_holds_it, reset),
        cmocka_unit_test_setup(a_ninth_line_in_a_set_of_eight_misses, reset),
        cmocka_unit_test_setup(the_prefetcher_follows_streams_and_short_strides, reset),
        cmocka_unit_test_setup(huge_pages_spare_the_tlb, reset),
        cmocka_unit_test_setup(only_the_first_write_dirties_a_line, reset),
        cmocka_unit_test_setup(the_predictor_learns_a_pattern_but_not_a_coin, reset),
        cmocka_unit_test_setup(returns_and_steady_targets_are_foreseen, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
