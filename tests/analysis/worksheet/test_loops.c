/* The worksheet's view of the three phases at -O3. */
#include "analysis/core/subject.h"
#include "tests/support/tables.h"

static void each_phase_shows_its_source_and_its_loop(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    const char *const out = path_in(scratch_dir(), "results");
    assert_status(PLAB("report", "--only", "loops", "--samples", "20", "--out", out), 0);
    g_autoptr(report_t) report = rendered(out);
    const table_t *const loops = table_named(report, "phase_loops");
    double total_pct = 0.0;
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        require(CELL(loops, "loop_instructions", "function", phase_names[i]) >= 3);
        total_pct += CELL(loops, "function_pct", "function", phase_names[i]);
    }
    assert_near(total_pct, 100, 15);
    const char *const page = read_text(out, "report.md");
    assert_contains(page, "Instr. L1 miss Mispred   Line  fc_phases.c");
    assert_contains(page, "layer->weights");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_phase_shows_its_source_and_its_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
