/* The studies mix and equation from end to end: by counting, and on each stand-in CPU. */
#include "tests/support/testing.h"

#include <unistd.h>

#include "analysis/catalogue/studies.h"
#include "analysis/measure/study.h"

typedef struct {
    const char *studies;
    const char *route;
    const char *machine;        /* what the stand-in perf plays */
    const char *const *on_path; /* the only programs on PATH; NULL: all */
} setup_t;

/* perf is probed on `true`. */
static const char *const no_tools[] = {"true", NULL};

static const char *path_setting(const char *const *programs)
{
    if (!programs)
        return NULL;
    const char *const folder = scratch_dir();
    for (; *programs; programs++) {
        skip_without_program(*programs);
        g_autofree char *real = g_find_program_in_path(*programs);
        require(symlink(real, path_in(folder, *programs)) == 0);
    }
    g_autofree char *setting = g_strconcat("PATH=", folder, NULL);
    return g_intern_string(setting);
}

/* Under the stand-in every run is a millisecond: 6e6 instructions in 3e6 cycles. */
static outcome_t report_into(const char *out, setup_t setup)
{
    g_autofree char *settings = g_strdup_printf(
        "[model]\nin_worksheet=no\n"
        "[workloads]\nmnist=3\nemnist=2\ncifar10=1\ncifar100=1\n[equation]\nrounds=1\n"
        "fast_epochs=2\n[counters]\nroute=%s\nperf=%s\n",
        setup.route, built_file("stand_ins/perf"));
    g_autofree char *machine = g_strconcat("PLAB_STAND_IN_PERF=", setup.machine, NULL);
    return run_program(STRINGS(machine, "PLAB_STAND_IN_NS=1000000", path_setting(setup.on_path)),
                       STRINGS(plab_program(), "report", "--only", setup.studies, "--out", out,
                               "--config", write_text(scratch_dir(), "small.ini", settings)));
}

static report_t *measure(const char *out, setup_t setup)
{
    assert_status(report_into(out, setup), 0);
    g_autoptr(GError) error = NULL;
    report_t *const report = studies_render(all_studies(), out, &error);
    assert_no_error(error);
    return report;
}

/* The table, with every cell filled but the cycle model's. */
static const table_t *full_table(const report_t *report, const char *name, source_t source)
{
    const table_t *const table = report_find_table(report, name);
    require(table && table_rows(table) > 0);
    assert_string_equal(source_name(table_source(table)), source_name(source));
    for (size_t i = 0; i < table->cells->len; i++) {
        const cell_t cell = g_array_index(table->cells, cell_t, i);
        assert_true(cell.text || isfinite(cell.number) ||
                    g_str_has_prefix(table->columns[i % table->column_count].name, "modelled"));
    }
    return table;
}

static void skip_without_counting(void)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_because("opcodes are known for x86-64 and aarch64");
#endif
    skip_without_program("valgrind");
}

static void check_counted_mix(const report_t *report)
{
    const table_t *const mix = full_table(report, "instruction_mix", SOURCE_COUNTED);
    assert_true(table_number(mix, 4, "instructions") > 10 * table_number(mix, 9, "instructions"));
    assert_true(table_number(mix, 4, "mem_pct") > table_number(mix, 9, "mem_pct"));
    /* A byte costs the same whatever the number of inputs, so the scaling is right. */
    const table_t *const data = full_table(report, "data_processed", SOURCE_COUNTED);
    assert_near(table_number(data, 0, "total_bytes"), 3 * 62720, 0);
    assert_near(table_number(data, 0, "mem_ops_per_byte") /
                    table_number(data, 2, "mem_ops_per_byte"),
                1, 0.01);

    const table_t *const calls = full_table(report, "function_instructions", SOURCE_COUNTED);
    for (size_t row = 0; row < 3; row++)
        assert_in_range(table_number(calls, row + 3, "instructions_per_call") -
                            table_number(calls, row, "instructions_per_call"),
                        1, 20);
}

static void assert_damage_is_refused(const char *out, const char *name, const char *text)
{
    const char *const original = read_text(out, name);
    write_text(out, name, text);
    g_autoptr(report_t) report = studies_render(all_studies(), out, NULL);
    require(report && g_hash_table_size(report->damage) == 1);
    g_autoptr(GList) damage = g_hash_table_get_values(report->damage);
    assert_contains(damage->data, name);
    write_text(out, name, original);
}

static void assert_routes_are_compared(const report_t *report)
{
    const table_t *const routes =
        full_table(report, "equation_routes", SOURCE_HARDWARE | SOURCE_COUNTED | SOURCE_ESTIMATED);
    assert_string_equal(table_text(routes, 0, "quantity"), "instructions");
    assert_near(table_number(routes, 0, "hardware"), 24e6, 0);
    assert_true(table_number(routes, 0, "without") > 5e7);
}

/* Zen has no retired loads and stores, so its mix is counted; then the equation has no counters. */
static void counting_fills_every_cell(void **state)
{
    (void)state;
    skip_without_counting();
    const char *const out = scratch_dir();
    g_autoptr(report_t) both = measure(out, (setup_t){"mix,equation", "auto", "zen", NULL});
    assert_routes_are_compared(both);
    g_autoptr(report_t) report = measure(out, (setup_t){"equation", "auto", "paranoid", NULL});
    check_counted_mix(report);
    full_table(report, "mix_routes", SOURCE_HARDWARE | SOURCE_COUNTED);

    const source_t source = SOURCE_COUNTED | SOURCE_ESTIMATED | SOURCE_TIMED;
    const table_t *const equation = full_table(report, "performance_equation", source);
    full_table(report, "workload_cpi", source);
    assert_true(
        table_number(full_table(report, "gprof_overhead", source), 0, "instructions_ratio") > 1.2);

    /* The two studies counted in separate runs, and agree exactly. */
    const table_t *const mix = report_find_table(report, "instruction_mix");
    assert_near(table_number(equation, 0, "instructions"), table_number(mix, 4, "instructions"), 0);
    assert_near(table_number(equation, 1, "instructions"), table_number(mix, 9, "instructions"), 0);

    const char *const page = read_text(out, "report.md");
    assert_contains(page, "on 4 of the 7 inputs at -O0");
    assert_contains(page, "the whole table comes from counting");
    assert_contains(page, "paranoid");
    assert_contains(page, "mcount");

    assert_damage_is_refused(out, "raw/mix/O3-mnist.callgrind", "events: Ir\nfn=f\n1 5\n");
    assert_damage_is_refused(out, "raw/mix/O3-mnist.objdump", "  10:\tret\n");
    assert_damage_is_refused(out, "raw/mix/measured.json", "[]");
    assert_damage_is_refused(out, "raw/equation/measured.json", "{}");
}

static void every_intel_family_has_the_whole_mix(void **state)
{
    (void)state;
    static const char *const machines[] = {"haswell", "skylake",     "icelake",
                                           "hybrid",  "hybrid-atom", "busy"};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(report_t) report =
            measure(scratch_dir(), (setup_t){"mix", "perf", machines[i], no_tools});
        const table_t *const mix = full_table(report, "instruction_mix", SOURCE_HARDWARE);
        assert_near(table_number(mix, 4, "instructions"), 24e6, 0);
        assert_near(table_number(mix, 4, "mem_pct"), 40, 1e-6);
        assert_near(table_number(mix, 4, "branch_pct"), 10, 1e-6);
        assert_near(table_number(mix, 4, "uncond_pct"), 6, 1e-6);
        assert_null(report_find_table(report, "function_instructions"));
    }
}

static void other_families_leave_gaps_without_valgrind(void **state)
{
    (void)state;
    static const char *const machines[] = {"zen", "arm", "unknown"};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        const char *const out = scratch_dir();
        g_autoptr(report_t) report =
            measure(out, (setup_t){"mix,equation", "auto", machines[i],
                                   i ? no_tools : STRINGS("true", "gnuplot")});
        const table_t *const mix = report_find_table(report, "instruction_mix");
        assert_true(isnan(table_number(mix, 0, "mem_ops")));
        assert_near(table_number(mix, 0, "branch_pct"), 10, 1e-6);
        assert_contains(read_text(out, "report.md"), "valgrind is not installed");
        assert_true(i || file_exists(out, "plots/per_byte_O3.png"));

        const table_t *const equation =
            full_table(report, "performance_equation", SOURCE_HARDWARE | SOURCE_TIMED);
        assert_near(table_number(equation, 0, "cpi"), 0.5, 1e-9);
        assert_near(table_number(equation, 0, "cycle_time_ns"), 1.0 / 3, 1e-9);
        assert_near(table_number(equation, 0, "projected_s"), 0.004, 1e-9);
        assert_near(table_number(equation, 1, "ic_speedup"), 2, 1e-9); /* two epochs a run */
        full_table(report, "gprof_overhead", SOURCE_HARDWARE | SOURCE_TIMED);
    }
}

static void a_missing_route_is_explained(void **state)
{
    (void)state;
    const char *const out = scratch_dir();
    assert_status(report_into(out, (setup_t){"mix,equation", "auto", "vm", no_tools}), 0);
    assert_contains(read_text(out, "report.md"), "valgrind is not installed");
    assert_contains(read_text(out, "report.md"), "no hardware counters");
    assert_false(file_exists(out, "tables/instruction_mix.csv"));

    assert_status(report_into(out, (setup_t){"mix", "callgrind", "skylake", no_tools}), 0);
    assert_false(file_exists(out, "tables/instruction_mix.csv"));
    assert_status(report_into(out, (setup_t){"mix", "perf", "wrapper", no_tools}), EXIT_MACHINE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counting_fills_every_cell),
        cmocka_unit_test(every_intel_family_has_the_whole_mix),
        cmocka_unit_test(other_families_leave_gaps_without_valgrind),
        cmocka_unit_test(a_missing_route_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
