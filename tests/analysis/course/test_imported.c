#include <unistd.h>

#include "analysis/core/files.h"
#include "tests/support/sheets.h"
#include "tests/support/tables.h"

#define PE "dataset,training_inputs_count,runtime,IC,cycles,CT\n"
#define FLAT_PROFILE                                                                               \
    "Flat profile:\n\nEach sample counts as 0.01 seconds.\n"                                       \
    "  %   cumulative   self              self     total\n"                                        \
    " time   seconds   seconds    calls  ms/call  ms/call  name\n"

typedef struct {
    const char *out_dir;
    const char *printed;
    report_t *report;
} imported_t;

static void imported_clear(imported_t *imported)
{
    report_free(imported->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(imported_t, imported_clear)

/* With no gnuplot on the path: one test of the graphs is enough. */
static imported_t import(const char *path)
{
    const char *const out_dir = path_in(scratch_dir(), "out");
    const outcome_t run = run_program(STRINGS("PATH=/absent"),
                                      STRINGS(plab_program(), "import", path, "--out", out_dir));
    assert_status(run, 0);
    return (imported_t){out_dir, run.out, rendered(out_dir)};
}

static double cell(const imported_t *imported, const char *name, size_t row, const char *column)
{
    const table_t *const table = table_named(imported->report, name);
    require(row < table_rows(table));
    assert_int_equal(table_source(table), SOURCE_IMPORTED);
    return table_number(table, row, column);
}

static const char *full_set(void)
{
    const char *const folder = scratch_dir();
    write_text(folder, "baseline-pe.csv",
               PE "mnist,200,1,4e9,2e9,5e-10\ncifar10,100,3,4e9,6e9,5e-10\n");
    write_text(folder, "optimized-pe.csv",
               PE "mnist,200,0.04,1e8,8e7,5e-10\ncifar10,100,0.06,1e8,8e7,5e-10\n");
    write_text(folder, "baseline-gprof-pe.csv", PE "mnist,200,2.5,6e9,5e9,5e-10\n");
    write_text(folder, "baseline-inst_mix.csv",
               "dataset,training_inputs_count,insts,mem_ops,branches,uncond_branches\n"
               "mnist,200,4e9,3e9,4e8,2e8\n");
    write_text(folder, "baseline.gprof",
               FLAT_PROFILE
               " 75.00 0.75 0.75 10 0.00 0.00 get\n 25.00 1.00 0.25 5 0.00 0.00 fit\n");
    write_text(folder, "pe-clockrate.csv",
               "dataset,cmdlineMHz,runtime,nJ\ncifar100,2000,1,8e9\ncifar100,1000,2,1e10\n");
    return folder;
}

static void a_full_set_fills_every_table(void **state G_GNUC_UNUSED)
{
    g_auto(imported_t) imported = import(full_set());
    assert_near(cell(&imported, "profile", 0, "amdahl_max"), 4, 1e-9);
    assert_near(cell(&imported, "instruction_mix", 0, "mem_pct"), 75, 1e-9);
    assert_near(cell(&imported, "data_processed", 0, "total_bytes"), 62720 * 200, 0);
    assert_near(cell(&imported, "performance_equation", 0, "projected_s"), 4, 1e-9);
    assert_near(cell(&imported, "performance_equation", 1, "projected_speedup"), 50, 1e-9);
    assert_near(cell(&imported, "performance_equation", 1, "accuracy_pct"), 80, 1e-9);
    assert_near(cell(&imported, "gprof_overhead", 0, "time_ratio"), 2.5, 1e-9); /* mnist alone */
    assert_near(cell(&imported, "scaling", 2, "relative_time"), 3, 1e-9);
    assert_near(cell(&imported, "dvfs", 0, "power_w"), 5, 1e-9);
    assert_contains(imported.printed, "missing: baseline-pe.csv: no row for emnist, cifar100");
    assert_contains(imported.printed, "missing: optimized.gprof");
    assert_lacks(imported.printed, "contradictory");
    assert_lacks(read_text(imported.out_dir, "report.md"), "Machine");
}

static void graphs_and_tables_come_back_from_raw(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const folder = full_set();
    g_auto(imported_t) imported = import(folder);
    const char *const before = read_text(imported.out_dir, "tables/import_notes.csv");
    folder_remove(folder);
    assert_status(PLAB("render", imported.out_dir), 0);
    assert_string_equal(read_text(imported.out_dir, "tables/import_notes.csv"), before);
    for (const char *const *name = STRINGS("profile.png", "scaling.png", "instruction_mix.png",
                                           "projected_vs_actual.png", "dvfs_power.png");
         *name; name++)
        assert_true(file_exists(path_in(imported.out_dir, "plots"), *name));
}

static void conflicts_are_listed(void **state G_GNUC_UNUSED)
{
    const char *const folder = full_set();
    write_text(folder, "baseline-pe (1).csv",
               PE "mnist,200,1,4e9,2e9,5e-10\ncifar10,100,9,4e9,6e9,5e-10\n");
    write_text(folder, "devel-pe.csv", "OPTIMIZE,dataset,runtime\n-O0,mnist,7\n-O2,mnist,1\n");
    write_text(folder, "optimized-inst_mix.csv",
               "OPTIMIZE,dataset,reps,insts,mem_ops\n-O0,emnist,150,5,6\n#NAME?,mnist,50,5,1\n");
    g_auto(imported_t) imported = import(folder);
    const char *const *lines =
        STRINGS("duplicated: baseline-pe (1).csv: line 2: the same run as baseline-pe.csv line 2",
                "contradictory: baseline-pe (1).csv: line 3: runtime is 9, but 3 for the same run",
                "duplicated: devel-pe.csv: line 2: a trial", "line 3: it was built with neither",
                "line 2: the name says O3, but the row says O0", "more mem_ops than insts",
                "line 3: mnist trains on 50 inputs, but on 200");
    for (; *lines; lines++)
        assert_contains(imported.printed, *lines);
    assert_near(cell(&imported, "performance_equation", 0, "actual_s"), 4, 0);
}

static void profiles_of_each_workload_time_the_hottest_function(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "optimized-mnist.gprof",
               FLAT_PROFILE "100.00 0.20 0.20 200 1.00 1.00 fit\n");
    write_text(folder, "optimized-emnist.gprof",
               FLAT_PROFILE "100.00 0.01 0.01 150 0.07 0.07 fit\n");
    write_text(folder, "optimized-cifar100.gprof",
               FLAT_PROFILE "100.00 0.25 0.25 5 50.00 50.00 fit\n");
    g_auto(imported_t) imported = import(folder);
    assert_near(cell(&imported, "scaling", 3, "relative_time"), 50, 1e-9);
    assert_near(cell(&imported, "scaling", 1, "relative_mn"), 3.6, 1e-9);
    assert_true(isnan(cell(&imported, "scaling", 1, "time_per_call_s"))); /* one sample */
}

static void files_of_one_clock_make_a_sweep(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "pe-900.csv",
               "dataset,MHz,runtime\ncifar100,900,2\ncifar100,900,9\ncifar100,900,3\n");
    write_text(folder, "pe-1800.csv", "dataset,MHz,runtime\ncifar100,1800,1\n");
    write_text(folder, "baseline-pe-2024.csv",
               "dataset,MHz,runtime\nmnist,1999,1\nemnist,2001,2\n");
    g_auto(imported_t) imported = import(folder);
    assert_near(cell(&imported, "dvfs", 0, "time_s"), 3, 0);
    assert_near(cell(&imported, "dvfs", 1, "mhz"), 1800, 0);
    assert_near(cell(&imported, "performance_equation", 0, "actual_s"), 3, 0);
    assert_contains(imported.printed, "900 MHz has 3 rows");
}

static void foreign_text_stays_text_and_links_stay_out(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "<img src=x>.csv", "dataset,runtime,<script>\n<b>[a](b),1,\n");
    write_text(folder, "notes.txt", "private");
    require(symlink(path_in(full_set(), "baseline-pe.csv"), path_in(folder, "baseline-pe.csv")) ==
            0);
    g_auto(imported_t) imported = import(folder);
    const char *const page = read_text(imported.out_dir, "report.html");
    assert_lacks(page, "<script>");
    assert_lacks(page, "<img src=x");
    assert_lacks(page, "href=\"b\"");
    assert_contains(imported.printed, "baseline-pe.csv: it is a link");
    assert_false(file_exists(imported.out_dir, "raw/imported/files/notes.txt"));
}

static void a_refusal_leaves_earlier_results_whole(void **state G_GNUC_UNUSED)
{
    const char *const folder = full_set();
    g_auto(imported_t) imported = import(folder);
    const char *const before = read_text(imported.out_dir, "report.md");
    write_text(folder, "optimized-pe.csv", "dataset,runtime\nmnist,4 or 5\n");
    const outcome_t bad = PLAB("import", folder, "--out", imported.out_dir);
    assert_status(bad, 2);
    assert_contains(bad.err, "optimized-pe.csv: line 2");
    assert_status(PLAB("import", scratch_dir(), "--out", imported.out_dir), 2);
    assert_status(PLAB("import", "absent", "--out", imported.out_dir), 2);
    assert_string_equal(read_text(imported.out_dir, "report.md"), before);

    write_text(imported.out_dir, "raw/profile/study.json", "{}");
    assert_contains(PLAB("import", full_set(), "--out", imported.out_dir).err, "measured results");
}

static void a_folder_has_limits(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    g_autofree char *blank = g_strnfill(1000000, '\n');
    g_autofree char *text = g_strconcat("MHz,W\n900,5\n", blank, NULL);
    for (const char *const *name = STRINGS("a.csv", "b.csv", "c.csv"); *name; name++)
        write_text(folder, *name, text);
    const outcome_t run = PLAB("import", folder);
    assert_status(run, 2);
    assert_contains(run.err, "2 MiB of tables");
}

static void the_courses_real_files_import(void **state G_GNUC_UNUSED)
{
    const char *const collector = real_file("samples/lab");
    const struct {
        const char *path;
        const char *table;
        size_t row;
        const char *column;
        double value;
    } cases[] = {
        {"student-a", "profile", 0, "calls", 114932984},
        {"student-a", "profile", 1, "self_pct", 27.12},
        {"student-b", "import_runs", 0, "time_s", 0.6000299453735352},
        {"handout", "instruction_mix", 0, "mem_ops", 648288017},
        {"handout/inst_mix-pretty.txt", "instruction_mix", 0, "instructions", 8.81e8},
        {"handout", "dvfs", 0, "energy_j", 2.25},
        {"sweeps", "dvfs", 11, "achieved_mhz", 3108.940443},
        {"sweeps/course-cached.csv", "dvfs", 10, "time_s", 0.033560},
        {"sweeps/course-memory-bound.csv", "dvfs", 14, "mhz", 3500},
        {"sweeps/server-floatproduct.csv", "dvfs", 0, "time_s", 0.36869215965270996},
        {"sweeps/server-intsort.csv", "dvfs", 0, "power_w", 30.58257170139887},
        {"sweeps/desktop-power-by-cores.csv", "dvfs", 14, "mhz", 3200},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(imported_t) imported = import(path_in(collector, cases[i].path));
        assert_near(cell(&imported, cases[i].table, cases[i].row, cases[i].column), cases[i].value,
                    1e-12 * cases[i].value);
    }
}

static answer_key_t *key_of(const imported_t *imported)
{
    const givens_t givens = {default_lab(), NULL};
    return answer_key_new(&givens, imported->report, default_rubric());
}

static double answer(const answer_key_t *key, const char *id)
{
    const lab_cell_t *const place = lab_cell_named(default_lab(), id);
    require(place);
    return sheet_number(key->sheet, place);
}

static void the_key_has_the_courses_emnist(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "optimized-inst_mix.csv",
               "dataset,reps,runtime,mem_ops\nmnist,200,1,1e7\nemnist,100,2,45158400\n");
    g_auto(imported_t) imported = import(folder);
    g_autoptr(answer_key_t) key = key_of(&imported);
    assert_near(answer(key, "model_bytes.o3.emnist"), 8 * 784 * 36, 0);
    assert_near(answer(key, "memory_per_byte.o3.emnist"), 2, 1e-9);
    assert_near(answer(key, "relative_mn.emnist"), 3.6, 1e-9);
}

static void the_key_gives_each_clock_that_was_held_once(void **state G_GNUC_UNUSED)
{
    g_auto(imported_t) imported =
        import(write_text(scratch_dir(), "pe-clockrate.csv",
                          "cmdlineMHz,realMHz,runtime\n900,899,2\n1800,1799,1\n2000,3100,0.6\n"));
    g_autoptr(answer_key_t) key = key_of(&imported);
    assert_near(answer(key, "clock.low"), 9e8, 0);
    assert_true(isnan(answer(key, "clock.middle")));
    assert_near(answer(key, "clock.high"), 1.8e9, 0);
}

static void a_measured_clock_that_wavers_is_no_sweep(void **state G_GNUC_UNUSED)
{
    g_auto(imported_t) joined =
        import(write_text(scratch_dir(), "pe.csv",
                          "OPTIMIZE,dataset,runtime,MHz\n-O0,mnist,4,2000\n-O3,mnist,0.1,1600\n"));
    assert_near(cell(&joined, "performance_equation", 1, "actual_speedup"), 40, 1e-9);
    g_auto(imported_t) repeated = import(write_text(
        scratch_dir(), "optimized-pe.csv", "dataset,runtime,MHz\nmnist,4,2000\nmnist,5,1600\n"));
    assert_near(cell(&repeated, "performance_equation", 1, "actual_s"), 4, 0);
    assert_contains(repeated.printed, "runtime is 5, but 4 for the same run");
}

static void a_sweep_is_found_under_any_row_and_spelling(void **state G_GNUC_UNUSED)
{
    g_auto(imported_t) imported = import(write_text(
        scratch_dir(), "runs.csv",
        "dataset,MHz,runtime\nmnist,2000,1\ncifar100,900,6\nCIFAR100,1400,4\nCifar-100,2000,3\n"));
    assert_near(cell(&imported, "dvfs", 0, "time_s"), 6, 0);
    assert_near(cell(&imported, "dvfs", 2, "time_s"), 3, 0);
}

static void an_unrelated_file_that_cannot_be_read_is_only_listed(void **state G_GNUC_UNUSED)
{
    const char *const folder = full_set();
    write_text(folder, "grades.csv", "caf\xE9,1\n");
    write_text(folder, "hours.csv", "function,time\nreading,all day 2 or 3\n");
    write_text(folder, "notes.txt", "Paste the Flat profile: here\n");
    g_auto(imported_t) imported = import(folder);
    assert_contains(imported.printed, "unused: grades.csv: byte 4 is not UTF-8");
    assert_contains(imported.printed, "unused: hours.csv: line 2: cannot read");
    assert_contains(imported.printed, "unused: notes.txt: there is no heading");
    assert_true(file_exists(imported.out_dir, "raw/imported/files/baseline-pe.csv"));

    write_text(folder, "optimized-inst_mix.csv", "caf\xE9,1\n");
    const outcome_t refused = PLAB("import", folder);
    assert_status(refused, 2);
    assert_contains(refused.err, "optimized-inst_mix.csv: byte 4");
}

static void a_folder_that_holds_outputs_is_understood(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(
        folder, "outputs/pe-clockrate.csv",
        "> \x1B[1mdataset,cmdlineMHz,runtime\x1B[0m\n> mnist,1000,2\n> mnist,2000,\u00A01\n");
    write_text(folder, "pe-clockrate.csv", "dataset,cmdlineMHz,runtime\nmnist,1000,7\n");
    write_text(folder, "baseline-pe.csv", PE "mnist,200,1,4e9,2e9,5e-10\n");
    g_auto(imported_t) imported = import(folder);
    assert_near(cell(&imported, "dvfs", 0, "time_s"), 2, 0);
    assert_contains(imported.printed, "the file of that name in outputs/ is used");
    assert_lacks(imported.printed, "unused: outputs");
    assert_true(file_exists(imported.out_dir, "raw/imported/files/baseline-pe.csv"));
}

static void a_newline_in_a_name_does_not_break_a_graph(void **state G_GNUC_UNUSED)
{
    skip_without_program("gnuplot");
    const char *const sweeps[] = {"MHz,runtime\n1000,2\n2000,1\n",
                                  "function,MHz,runtime\n\"a\nb\",1000,2\n\"a\nb\",2000,1\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(sweeps); i++) {
        const char *const out = scratch_dir();
        const char *const path = write_text(scratch_dir(), "my\nsweep.csv", sweeps[i]);
        assert_status(PLAB("import", path, "--out", out), 0);
        assert_true(file_exists(out, "plots/dvfs_time.png"));
        assert_contains(read_text(out, "tables/dvfs.csv"), i ? "a b" : "my sweep");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_set_fills_every_table),
        cmocka_unit_test(graphs_and_tables_come_back_from_raw),
        cmocka_unit_test(conflicts_are_listed),
        cmocka_unit_test(profiles_of_each_workload_time_the_hottest_function),
        cmocka_unit_test(files_of_one_clock_make_a_sweep),
        cmocka_unit_test(foreign_text_stays_text_and_links_stay_out),
        cmocka_unit_test(a_refusal_leaves_earlier_results_whole),
        cmocka_unit_test(a_folder_has_limits),
        cmocka_unit_test(an_unrelated_file_that_cannot_be_read_is_only_listed),
        cmocka_unit_test(a_folder_that_holds_outputs_is_understood),
        cmocka_unit_test(a_newline_in_a_name_does_not_break_a_graph),
        cmocka_unit_test(the_courses_real_files_import),
        cmocka_unit_test(the_key_has_the_courses_emnist),
        cmocka_unit_test(the_key_gives_each_clock_that_was_held_once),
        cmocka_unit_test(a_measured_clock_that_wavers_is_no_sweep),
        cmocka_unit_test(a_sweep_is_found_under_any_row_and_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
