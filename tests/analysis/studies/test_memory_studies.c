/* The memcheck and calls studies, from one real run of each. */
#include <string.h>

#include "analysis/core/files.h"
#include "tests/support/tables.h"

static const char *results(void)
{
    static const char *folder;
    skip_without_program("valgrind");
    if (!folder) {
        const char *const out = path_in(scratch_dir(), "results");
        const char *const config = write_text(scratch_dir(), "small.ini",
                                              "[memcheck]\ndataset = synthetic-20x4\n"
                                              "[calls]\ndataset = mnist\nsamples = 1\n");
        assert_status(PLAB("report", "--only", "memcheck,calls", "--config", config, "--out", out),
                      0);
        folder = out;
    }
    return folder;
}

static void each_fault_is_found_in_its_function_and_none_in_the_trainer(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"InvalidWrite", "write_past_the_end"},       {"InvalidRead", "read_after_free"},
        {"UninitCondition", "branch_on_unset_value"}, {"UninitValue", "index_with_unset_value"},
        {"FishyValue", "allocate_negative_size"},     {"InvalidFree", "free_twice"},
    };
    g_autoptr(report_t) report = rendered(results());
    const table_t *const errors = table_named(report, "memcheck");
    assert_int_equal(table_rows(errors), G_N_ELEMENTS(faults));
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        assert_true(CELL(errors, "line", "kind", faults[i][0], "function", faults[i][1], "file",
                         "faulty.c") > 0);
        assert_lacks(table_text(errors, i, "meaning"), "See memcheck's");
    }
    assert_near(
        CELL(table_named(report, "memcheck_summary"), "errors", "program", "perceptron-O3-tuned"),
        0, 0);
    assert_contains(read_text(results(), "report.md"), "6 of 6 planted faults found; no error");
}

static void walking_down_a_column_misses_on_every_weight(void **state)
{
    (void)state;
    g_autoptr(report_t) report = rendered(results());
    const table_t *const table = table_named(report, "loop_order");
    assert_near(
        CELL(table, "l1_misses_per_weight", "dataset", "cifar100", "order", "inputs-outside"), 1.0,
        0.05);
    assert_near(
        CELL(table, "l1_misses_per_weight", "dataset", "cifar100", "order", "neurons-outside"),
        0.25, 0.03);
    assert_near(
        CELL(table, "l1_misses_per_weight", "dataset", "emnist", "order", "neurons-outside"), 0.125,
        0.02);
}

static void the_heap_holds_the_bytes_expected(void **state)
{
    (void)state;
    g_autoptr(report_t) report = rendered(results());
    const table_t *const peak = table_named(report, "heap_peak");
    /* 8 (784 x 10 + 2 x 784 + 5 x 10); the five vectors of 80 bytes each take 128. */
    assert_near(CELL(peak, "expected_bytes", "part", "layer"), 75664, 0);
    assert_near(CELL(peak, "measured_bytes", "part", "layer"), 75664 + 5 * 48, 0);
    assert_near(CELL(peak, "expected_bytes", "part", "all"), 75664 + 786, 0);
    assert_true(CELL(peak, "measured_bytes", "part", "all") > 75664 + 786);
}

static void the_accessor_is_the_bottleneck(void **state)
{
    (void)state;
    skip_without_program("dot");
    g_autoptr(report_t) report = rendered(results());
    const table_t *const functions = table_named(report, "functions");
    assert_string_equal(table_text(functions, 0, "function"), "tensor_get");
    assert_near(table_number(functions, 0, "amdahl_max"),
                100.0 / (100.0 - table_number(functions, 0, "self_pct")), 1e-9);
    /* Three accessors a weight, and three a neuron. */
    assert_near(
        CELL(table_named(report, "calls"), "calls", "caller", "fc_activate", "callee", "tensor_at"),
        3 * 7840 + 3 * 10, 0);
    assert_contains(read_text(results(), "report.md"), "Most called: `tensor_get`, by `tensor_at`");
    assert_contains(read_text(results(), "plots/call_graph.dot"), "BOTTLENECK");
    assert_true(file_exists(results(), "plots/call_graph.png"));
}

static void a_damaged_file_is_named(void **state)
{
    (void)state;
    for (const char *const *name = STRINGS("raw/calls/heap.massif", "raw/calls/calls.callgrind",
                                           "raw/memcheck/faulty.memcheck.xml");
         *name; name++) {
        const char *const copy = path_in(scratch_dir(), "copy");
        require(folder_copy(results(), copy, NULL));
        write_text(copy, *name, "nonsense\n");
        const outcome_t outcome = PLAB("render", copy);
        assert_status(outcome, 2);
        assert_contains(outcome.err, strrchr(*name, '/'));
    }

    const char *const copy = path_in(scratch_dir(), "copy");
    require(folder_copy(results(), copy, NULL));
    rewrite_raw(copy, "calls/heap.massif",
                "time_unit: i\ntime=0\nmem_heap_B=9\nmem_heap_extra_B=0\nheap_tree=empty\n");
    assert_contains(PLAB("render", copy).err, "heap.massif ends before");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_found_in_its_function_and_none_in_the_trainer),
        cmocka_unit_test(walking_down_a_column_misses_on_every_weight),
        cmocka_unit_test(the_heap_holds_the_bytes_expected),
        cmocka_unit_test(the_accessor_is_the_bottleneck),
        cmocka_unit_test(a_damaged_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
