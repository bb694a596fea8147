/* The profile, scaling, whatif, accesses and trace studies, measured for real on a small scale. */
#include <string.h>

#include "analysis/core/json.h"
#include "analysis/core/subject.h"
#include "tests/support/tables.h"

static const char settings[] =
    "[workloads]\nmnist=20\nemnist=10\ncifar10=10\ncifar100=1\n"
    "[model]\nin_worksheet=no\n"
    "[profile]\nsamples=100\nrun_samples=40\n"
    "[scaling]\nrounds=1\nrun_s=0.002\nsweep_inputs=40 200\nsweep_outputs=10\n"
    "[whatif]\nsamples=100\nrounds=2\nrun_s=0.005\n"
    "[accesses]\ndataset=synthetic-512x12\nsamples=1\n";

static const char *measure(const char *study)
{
    const char *const folder = path_in(scratch_dir(), "it's \"my\" results");
    assert_status(PLAB("report", "--only", study, "--out", folder, "--config",
                       write_text(scratch_dir(), "small.ini", settings)),
                  0);
    return folder;
}

static void check_graphs(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        g_autofree char *file = g_strdup_printf("plots/%s.png", *names);
        assert_true(g_str_has_prefix(read_text(folder, file), "\x89PNG"));
        assert_contains(read_text(folder, "report.md"), file);
    }
    assert_contains(read_text(folder, "report.html"), "data:image/png;base64,");
}

static void the_profile_shows_the_accessor_then_the_phases(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const folder = measure("profile");
    check_graphs(folder, STRINGS("profile", "amdahl"));
    assert_contains(read_text(folder, "tables/profile.csv"), ",sampled,synthetic\r\n");

    g_autoptr(report_t) report = rendered(folder);
    const table_t *const table = table_named(report, "profile");
    assert_true(CELL(table, "self_pct", "build", "O0-pg", "dataset", "all", "function",
                     "tensor_get") > 10.0);
    const size_t point =
        row_where(table, STRINGS("build", "O0-pg", "dataset", "all", "function", "point_make"));
    assert_near(table_number(table, point, "calls"), 41 * table_number(table, point, "passes"),
                0.0);
    double phases_pct = 0.0;
    for (size_t i = 0; i < PHASE_COUNT; i++)
        phases_pct +=
            CELL(table, "self_pct", "build", "O3-pg", "dataset", "all", "function", phase_names[i]);
    assert_true(phases_pct > 80.0);

    double samples = 0.0;
    for (size_t row = 0; row < table_rows(table); row++) {
        /* Neither start-up nor a neighbour that never ran may be charged. */
        assert_lacks(table_text(table, row, "function"), "optimised");
        assert_lacks(table_text(table, row, "function"), "layer_init");
        assert_lacks(table_text(table, row, "function"), "tensor_init");
        samples += strcmp(table_text(table, row, "dataset"), "all") == 0
                       ? table_number(table, row, "samples")
                       : 0;
    }
    assert_true(samples >= 200.0);
}

static void scaling_times_every_phase_and_simulates_the_conflict_misses(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    skip_without_program("valgrind");
    const char *const folder = measure("scaling");
    check_graphs(folder, STRINGS("scaling", "scaling_sweep"));
    g_autoptr(report_t) report = rendered(folder);
    const table_t *const table = table_named(report, "scaling");
    assert_int_equal(table_rows(table), PHASE_COUNT * WORKLOAD_COUNT);
    for (size_t row = 0; row < table_rows(table); row++)
        assert_true(table_number(table, row, "time_per_call_s") > 0.0);
    assert_near(CELL(table, "relative_mn", "dataset", "emnist"), 6.2, 1e-12);

    const table_t *const evidence = table_named(report, "scaling_evidence");
    const double plain = CELL(evidence, "l1_miss_pct", "dataset", "cifar100");
    const double padded = CELL(evidence, "padded_l1_miss_pct", "dataset", "cifar100");
    assert_true(strcmp(table_text(evidence, 0, "function"), "fc_activate") == 0 ? plain > 3 * padded
                                                                                : padded > 0.0);
}

static void the_experiment_fills_its_table(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const folder = measure("whatif");
    check_graphs(folder, STRINGS("amdahl_experiment"));
    g_autoptr(report_t) report = rendered(folder);
    const table_t *const table = table_named(report, "amdahl_experiment");
    for (size_t row = 0; row < PHASE_COUNT; row++) {
        const double share = table_number(table, row, "share_pct") / 100.0;
        assert_near(table_number(table, row, "predicted_speedup"),
                    1 / (1 - share + share / table_number(table, row, "factor")), 1e-12);
        assert_true(table_number(table, row, "measured_speedup") > 0.0);
    }
}

static void the_trace_shows_each_loop_order(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    skip_without_program("valgrind");
    const char *const folder = measure("accesses");
    check_graphs(folder, STRINGS("weight_accesses"));
    g_autoptr(report_t) report = rendered(folder);
    const table_t *const table = table_named(report, "weight_accesses");
    /* Four accesses a weight, of which vectors may take two at a time. */
    assert_in_range(CELL(table, "accesses", "kernel", "reference"), 2 * 512 * 12, 5 * 512 * 12);
    assert_true(CELL(table, "activate_l1_misses", "kernel", "reference") >
                2 * CELL(table, "activate_l1_misses", "kernel", "optimised"));

    assert_true(CELL(table, "row_change_pct", "kernel", "reference") > 50);
    assert_contains(read_text(folder, "report.md"), "`fc_activate` steps from row to row");
    assert_contains(read_text(folder, "report.md"), "`fc_activate_optimised` walks along each row");

    g_autofree char *answer =
        g_strdup_printf("| Textbook code | %.0f",
                        floor(CELL(table, "hit_rate_pct", "kernel", "reference") + 0.005));
    assert_contains(PLAB("worksheet", "--from", folder).out, answer);

    const table_t *const points = table_named(report, "weight_access_trace");
    const size_t reference = row_where(points, STRINGS("kernel", "reference"));
    const size_t optimised = row_where(points, STRINGS("kernel", "optimised"));
    assert_true(table_number(points, reference + 1, "offset_bytes") >= 512 * 8);
    assert_true(table_number(points, optimised + 1, "offset_bytes") < 512 * 8);
}

static void the_timeline_is_in_chromes_format(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const folder = measure("trace");
    check_graphs(folder, STRINGS("trace"));
    g_autoptr(json_t) trace = json_parse(read_text(folder, "trace.json"), NULL);
    const json_t *const events = json_object_get(trace, "traceEvents");
    assert_int_equal(json_array_size(events), 5 * 20);
    assert_string_equal(json_get_text(json_array_get(events, 0), "ph"), "X");

    g_autoptr(report_t) report = rendered(folder);
    const table_t *const table = table_named(report, "trace");
    double self_s = 0.0;
    for (size_t row = 0; row < table_rows(table); row++)
        self_s += table_number(table, row, "self_cpu_s");
    assert_near(self_s, CELL(table, "total_cpu_s", "operation", "train_sample"), 1e-9);
    assert_near(CELL(table, "calls", "operation", "fc_activate"), 20, 0.0);

    rewrite_raw(folder, "trace/trace.json",
                "{\"traceEvents\": ["
                "{\"name\": \"train_sample\", \"ph\": \"X\", \"ts\": 0, \"dur\": 10, \"tts\": 0, "
                "\"tdur\": 10},"
                "{\"name\": \"fc_activate\", \"ph\": \"X\", \"ts\": 1, \"dur\": 2, \"tts\": 1, "
                "\"tdur\": 2}]}");
    assert_status(PLAB("render", folder), 0);
    assert_contains(read_text(folder, "report.md"), "`fc_activate` has 20.0% of the CPU time");
}

static void run_shows_three_kernels_and_two_profiles_on_one_screen(void **state G_GNUC_UNUSED)
{
    const outcome_t outcome = PLAB("run", "CIFAR-10", "--samples=300", "--config",
                                   write_text(scratch_dir(), "small.ini", settings));
    assert_status(outcome, 0);
    assert_contains(outcome.err, "make data");
    const char *const parts[] = {"cifar10 (synthetic data)", "the first 300 samples", "\ntuned ",
                                 "\n-O0    tensor_get",      "\n-O3    fc_",          "did not see",
                                 "give the same weights"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_contains(outcome.out, parts[i]);
    g_auto(GStrv) lines = g_strsplit(outcome.out, "\n", -1);
    assert_true(g_strv_length(lines) <= 25);
    assert_status(PLAB("run", "mnist", "--data-dir", scratch_dir()), 2);
    assert_status(PLAB("run", "imagenet"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_profile_shows_the_accessor_then_the_phases),
        cmocka_unit_test(scaling_times_every_phase_and_simulates_the_conflict_misses),
        cmocka_unit_test(the_experiment_fills_its_table),
        cmocka_unit_test(the_trace_shows_each_loop_order),
        cmocka_unit_test(the_timeline_is_in_chromes_format),
        cmocka_unit_test(run_shows_three_kernels_and_two_profiles_on_one_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
