/* Every study's whole page, from the fixed timings of a stored folder. */
#include <sys/resource.h>

#include "analysis/catalogue/studies.h"
#include "analysis/cycles/diagnosis.h"
#include "analysis/measure/study.h"
#include "tests/support/golden.h"
#include "tests/support/releases.h"

static void assert_pages(const char *root, const char *folder)
{
    g_autoptr(report_t) report = rendered(path_in(root, folder));
    EACH (const study_t, study, all_studies()) {
        g_autofree char *name = g_strdup_printf("studies/%s/%s", folder, study->name);
        if (study->group != STUDY_COMMAND && raw_study_exists(path_in(root, folder), study->name))
            assert_golden_report(name, report, study->name);
    }
}

static void each_page_is_as_expected_with_counters_and_without(void **state G_GNUC_UNUSED)
{
    const char *const root = release_unpacked("format2.tar.xz");
    assert_pages(root, "results");
    assert_pages(root, "counters");
}

/* A study goes on to its end past what does not load, and a critical on the way would be fatal. */
static void a_study_without_its_subjects_is_damaged_and_leaves_no_table(void **state G_GNUC_UNUSED)
{
    const char *const folder = path_in(release_unpacked("format3.tar.xz"), "results");
    const char *const *const names =
        STRINGS("profile", "mix", "equation", "scaling", "whatif", "dvfs", "accesses", "loops",
                "flops", "layout", "branches", "matmul", "intensity");
    EACH (const char, name, names)
        rewrite_raw(folder, path_in(name, RAW_MEASURED), "{}");
    g_autoptr(report_t) report = studies_render(all_studies(), folder, NULL);
    EACH (const char, name, names)
        assert_contains(g_hash_table_lookup(report->damage, name), "has no measurement of");
    assert_null(report_find_table(report, "instruction_mix"));
    assert_non_null(report_find_table(report, "loop_order"));
}

static void a_long_list_is_not_followed_past_its_first_fault(void **state G_GNUC_UNUSED)
{
    const char *const folder = path_in(release_unpacked("format3.tar.xz"), "results");
    const char *const path = path_in(folder, "raw/scaling/" RAW_RECORD);
    g_autoptr(json_t) record = json_read(path, RAW_JSON_LIMIT, NULL);
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (int size = 1; size <= 1000; size++)
        list_append(sizes, " ", "%d", size);
    EACH (const char, key, ARGS("sweep_inputs", "sweep_outputs"))
        json_set_text(json_at(record, "configuration", "scaling"), key, sizes->str);
    require(json_save(record, path, NULL));

    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    g_autoptr(report_t) report = studies_render(all_studies(), folder, NULL);
    getrusage(RUSAGE_SELF, &after);
    assert_contains(g_hash_table_lookup(report->damage, "scaling"), "no measurement of shape-");
    /* In KiB. A million shapes would take over a GiB. */
    require(after.ru_maxrss - before.ru_maxrss < 700000);
}

/* The report of a stored lab's programs, of which the first has only this one subject. */
static report_t *lab_with_runs(size_t count, const char *lost_member)
{
    const char *const folder = path_in(release_unpacked("format2.tar.xz"), "b456");
    g_autoptr(json_t) measured =
        json_parse(read_text(folder, "raw/lab_programs/" RAW_MEASURED), NULL);
    json_t *const runs = json_at(json_array_get(json_at(measured, "notes", "programs"), 0), "runs");
    g_autoptr(json_t) run = json_incref(json_array_get(runs, 0));
    json_array_clear(runs);
    while (json_array_size(runs) < count)
        json_array_append(runs, run);
    json_object_del(json_at(measured, "subjects", json_get_text(run, "subject")), lost_member);
    g_autofree char *text = json_print(measured);
    rewrite_raw(folder, "lab_programs/" RAW_MEASURED, text);
    return studies_render(all_studies(), folder, NULL);
}

static void a_subject_is_not_loaded_as_often_as_the_notes_like(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = lab_with_runs(200, "");
    assert_contains(g_hash_table_lookup(report->damage, "lab_programs"), "walk-1 over 8 times");
}

static void a_row_of_unknown_counts_has_a_source(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = lab_with_runs(1, "routes");
    const table_t *const counts = table_named(report, "walk_counts");
    require(isnan(table_number(counts, 0, "instructions")));
    assert_int_equal(table_source(counts), SOURCE_COUNTED);
}

/* Findings of one loop at 3 GHz, whose CPI would be `floor` without its waits for memory. */
static void write_findings(const char *folder, const char *name, double instructions, double cpi,
                           double floor)
{
    g_autoptr(json_t) replays =
        json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "full", cpi, "half_clock", 0.9 * cpi,
                  "memory", floor, "memory_branches", floor, "memory_branches_dependencies", floor,
                  "branches", cpi, "dependencies", cpi, "instructions", cpi - floor + 0.1);
    g_autoptr(json_t) findings =
        json_pack("{s:f, s:f, s:i, s:O, s:[{s:s, s:f, s:O, s:{s:i, s:i, s:i, s:s}}]}", "clock_hz",
                  3e9, "instructions", instructions, "width", 6, "cpi", replays, "loops",
                  "function", "fc_activate", "instructions", instructions, "cpi", replays, "access",
                  "stride_bytes", 24576, "level", 2, "miss_share", 1, "function", "fc_activate");
    g_autofree char *file = g_strconcat(name, MODEL_SUFFIX, NULL);
    g_autofree char *text = json_print(findings);
    rewrite_raw(folder, file, text);
}

/* The stored runs have CPIs of about 0.38 at -O0, and 0.21, 0.23, 0.24 and 0.84 at -O3. */
static const char *folder_with_model(void)
{
    const char *const root = scratch_dir();
    assert_status(RUN("tar", "-xf", source_file("tests/releases/format2.tar.xz"), "-C", root,
                      "--wildcards", "*results/raw/format.json", "*results/raw/equation",
                      "*results/raw/scaling", "*results/raw/dvfs"),
                  0);
    const char *const folder = path_in(root, "results");
    const double fast_cpi[WORKLOAD_COUNT] = {0.2, 0.2, 0.5, 0.8};
    const double slow[WORKLOAD_COUNT] = {1.8e8, 2.7e8, 1.8e8, 3.4e8}; /* instructions */
    const double fast[WORKLOAD_COUNT] = {6e6, 7.7e6, 5.8e6, 9.5e6};
    g_autoptr(arena_t) names = arena_new();
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const char *const name = workload_names[w];
        write_findings(folder, arena_format(names, "equation/O0-%s", name), slow[w], 0.4, 0.4);
        write_findings(folder, arena_format(names, "equation/O3-%s", name), fast[w], fast_cpi[w],
                       0.2);
        write_findings(folder, arena_format(names, "scaling/%s", name), fast[w], fast_cpi[w], 0.2);
    }
    write_findings(folder, "dvfs/work", 6e6, 0.2, 0.2);
    return folder;
}

static void the_model_predicts_w6_explains_w9_and_shapes_w10(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = rendered(folder_with_model());
    const table_t *const equation = table_named(report, "performance_equation");
    const double slow_s = 973659024 * 0.4 / 3e9;
    const double fast_s = ((6031290 + 7716095) * 0.2 + 5847905 * 0.5 + 9496253 * 0.8) / 3e9;
    assert_near(CELL(equation, "modelled_s", "build", "O0"), slow_s, 1e-12);
    assert_near(CELL(equation, "modelled_speedup", "build", "O3"), slow_s / fast_s, 1e-9);
    assert_near(
        CELL(table_named(report, "cpi_stack"), "memory_cpi", "build", "O3", "dataset", "cifar100"),
        0.6, 1e-12);
    /* At twice the CPI of its runs, the model is not believed. */
    const table_t *const workloads = table_named(report, "workload_cpi");
    assert_string_equal(table_text(workloads, 6, "limit"), "unexplained");
    assert_string_equal(table_text(workloads, 7, "limit"), "memory");
    /* Half the clock saves a tenth of the cycles, so a fifth of the 0.3845 ms does not scale. */
    assert_near(table_number(table_named(report, "dvfs_fit"), 0, "time_b_s"), 0.2 * 0.0003845,
                1e-7);
    assert_golden_report("studies/model/equation", report, "equation");
    assert_golden_report("studies/model/scaling", report, "scaling");
    assert_golden_report("studies/model/dvfs", report, "dvfs");
}

static void where_the_model_declines_the_reason_is_given(void **state G_GNUC_UNUSED)
{
    const char *const folder = folder_with_model();
    for (const char *const *name =
             STRINGS("equation/O3-emnist" MODEL_SUFFIX, "scaling/cifar100" MODEL_SUFFIX,
                     "dvfs/work" MODEL_SUFFIX);
         *name; name++)
        rewrite_raw(folder, *name, "{\"declined\": \"no tracer\"}");
    g_autoptr(report_t) report = rendered(folder);
    require(isnan(
        CELL(table_named(report, "performance_equation"), "modelled_speedup", "build", "O3")));
    assert_near(table_number(table_named(report, "dvfs_fit"), 0, "time_b_s"), 0.0, 1e-12);
    g_autofree char *page = page_of(report);
    assert_contains(page, "makes no prediction: no tracer");
    assert_contains(page, "no cause for cifar100: no tracer");
    assert_contains(page, "assumes that 0% of that time does not scale with the clock (the cycle "
                          "model could not say: no tracer)");
    assert_lacks(page, "Predicted by the cycle model");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_is_as_expected_with_counters_and_without),
        cmocka_unit_test(a_study_without_its_subjects_is_damaged_and_leaves_no_table),
        cmocka_unit_test(a_long_list_is_not_followed_past_its_first_fault),
        cmocka_unit_test(a_subject_is_not_loaded_as_often_as_the_notes_like),
        cmocka_unit_test(a_row_of_unknown_counts_has_a_source),
        cmocka_unit_test(the_model_predicts_w6_explains_w9_and_shapes_w10),
        cmocka_unit_test(where_the_model_declines_the_reason_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
