/* The workloads compute what they claim, and refuse a bad command line. */
#include "analysis/metrics/counters.h"
#include "tests/support/testing.h"

static double checksum_of(outcome_t outcome)
{
    assert_status(outcome, 0);
    g_autoptr(json_t) output = rounds_parse(outcome.out, NULL);
    require(output);
    return json_get_number(output, "checksum");
}
#define CHECKSUM(program, ...) checksum_of(RUN(built_file("companions/" program), __VA_ARGS__))

static void every_order_gives_the_product(void **state G_GNUC_UNUSED)
{
    const char *const orders[] = {"ijk", "jik", "ikj", "kij", "jki", "kji"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        /* (1 2; 3 4) squared is (7 10; 15 22), weighted 1 to 4. Later rounds do not change it. */
        assert_near(CHECKSUM("matmul", orders[i], "2", "--rounds=3"), 160.0, 0.0);
        assert_near(CHECKSUM("matmul", orders[i], "37"), CHECKSUM("matmul", "ijk", "37"), 0.0);
        /* The turn that warms and a slice of the other 36 make the whole. */
        assert_near(CHECKSUM("matmul", orders[i], "37", "36", "--region"),
                    CHECKSUM("matmul", "ijk", "37"), 0.0);
    }
}

static void variants_do_the_same_work(void **state G_GNUC_UNUSED)
{
    /* x = 0 to 6, which leaves a remainder at every vector width: 2.5 * 21 + 7 * 0.75. */
    assert_near(CHECKSUM("axpy-O0", "plain", "7"), 57.75, 0.0);
    assert_near(CHECKSUM("axpy-O3", "plain", "7"), 57.75, 0.0);
    assert_near(CHECKSUM("axpy-O3", "fused", "7"), 57.75, 0.0);
    assert_near(CHECKSUM("layout", "aos", "100"), 5050.0, 0.0);
    assert_near(CHECKSUM("layout", "soa", "100"), 5050.0, 0.0);
    assert_near(CHECKSUM("branches", "patterned", "1000"), 500.0, 0.0);
    assert_near(CHECKSUM("branches", "random", "1000"), 500.0, 0.0);
    /* A, B and C are each 0 to 7: 28, and 140 for the pass that warms and for each repeat. */
    assert_near(CHECKSUM("stream", "inner", "8", "5"), 28.0 + 6 * 140.0, 0.0);
    assert_near(CHECKSUM("stream", "outer", "8", "5"), 28.0 + 6 * 140.0, 0.0);
    assert_near(CHECKSUM("stream", "hoisted", "8", "5"), 28.0 + 6 * 140.0, 0.0);
}

static void rounds_stop_at_the_count_or_the_time(void **state G_GNUC_UNUSED)
{
    const char *const program = built_file("companions/layout");
    g_autoptr(json_t) all = rounds_parse(RUN(program, "aos", "9", "--rounds=4").out, NULL);
    g_autoptr(json_t) cut =
        rounds_parse(RUN(program, "aos", "9", "--rounds=4", "--seconds=0").out, NULL);
    assert_int_equal(json_array_size(json_object_get(all, "rounds")), 4);
    assert_int_equal(json_array_size(json_object_get(cut, "rounds")), 1);
}

static void further_jobs_share_the_data_and_get_their_own_times(void **state G_GNUC_UNUSED)
{
    const char *const stream = built_file("companions/stream");
    const outcome_t run =
        RUN(stream, "inner", "8", "5", "+", "outer", "8", "3", "--turns=2", "+", "read", "8");
    assert_near(checksum_of(run), 28.0 + 6 * 140.0, 0.0);
    g_autoptr(json_t) output = json_parse(run.out, NULL);
    const json_t *const region = json_object_get(output, "region");
    assert_int_equal(json_object_size(region), 6);
    require(json_get_number(region, "cpu_s 2") >= 0.0);
    assert_status(RUN(stream, "inner", "8", "+", "outer", "9"), 3);
    assert_status(RUN(stream, "inner", "8", "+"), 3);
}

static void a_bad_command_line_gets_the_usage(void **state G_GNUC_UNUSED)
{
    const char *const program = built_file("companions/matmul");
    const outcome_t outcomes[] = {
        RUN(program),
        RUN(program, "iii", "8"),
        RUN(program, "ijk", "0"),
        RUN(program, "ijk", "8x"),
        RUN(program, "ijk", "10001"),
        RUN(program, "ijk", "99999999999999999999999"),
        RUN(program, "ijk", "8", "1", "1"),
        RUN(program, "ijk", "8", "--rounds=0"),
        RUN(program, "ijk", "8", "--seconds=nan"),
        RUN(program, "ijk", "8", "--events=a\"b"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        assert_status(outcomes[i], 2);
        assert_contains(outcomes[i].err, "ijk jik ikj kij jki kji");
        assert_string_equal(outcomes[i].out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_gives_the_product),
        cmocka_unit_test(variants_do_the_same_work),
        cmocka_unit_test(rounds_stop_at_the_count_or_the_time),
        cmocka_unit_test(further_jobs_share_the_data_and_get_their_own_times),
        cmocka_unit_test(a_bad_command_line_gets_the_usage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
