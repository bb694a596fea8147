/* The known routines against callgrind, and PAPI's presets against the known routines. */
#include <unistd.h>

#include "analysis/measure/measure.h"
#include "analysis/measure/tools/hardware.h"
#include "analysis/metrics/measurement.h"
#include "tests/support/testing.h"

enum { SIMULATED_TURNS = 100000 };

static config_t *config;
static collector_t *collector;

static int set_up(void **state G_GNUC_UNUSED)
{
    config = config_load(NULL, NULL);
    collector = collector_new(&(collector_options_t){.config = config}, NULL);
    return collector == NULL;
}

static int tear_down(void **state G_GNUC_UNUSED)
{
    collector_free(collector);
    config_free(config);
    return 0;
}

/* What a perfect counter would read, with a 1 MiB last level standing for L2. */
static void simulate_routines(double readings[COUNT_HARDWARE_KINDS][ROUTINES])
{
    plan_t *const plan = plan_new(collector);
    const counting_t counting = {.wanted = (COUNT_BIT(COUNT_KINDS) - 1) & ~COUNTS_OF_TIME,
                                 .is_simulated = true};
    step_t *const step = plan_step(plan, (step_t){STEP_COUNT, .counting = counting});
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        const char *const *const argv = proof_subject(collector, routine).argv;
        subject_t subject = plan_companion(
            plan, "known", ARGS(argv[1], argv[2], plan_format(plan, "%d", SIMULATED_TURNS)));
        subject.name = plan_format(plan, "routine-%d", (int)routine);
        step_add(step, subject);
    }
    g_autoptr(GError) error = NULL;
    measure_plan(plan, &error);
    assert_no_error(error);
    g_autoptr(raw_t) raw = collector_open_raw(collector, NULL);
    for (routine_t routine = 0; routine < ROUTINES; routine++) {
        const measurement_t *const run = measurement_of(raw, "routine-%d", (int)routine);
        assert_no_error(*raw->damage);
        counts_t counts = run->simulated;
        counts.cond_branches = counts.branches - counts.uncond_branches;
        for (count_kind_t kind = 0; kind < COUNT_HARDWARE_KINDS; kind++)
            readings[kind][routine] = counts.value[kind] * PROOF_TURNS / SIMULATED_TURNS;
    }
}

static void the_routines_do_what_the_proof_says(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    skip_without_program("objdump");
    require(config_set(config, "counters", "margin_pct", "0.1", NULL) &&
            config_set(config, "counters", "rough_margin_pct", "5", NULL));
    double readings[COUNT_HARDWARE_KINDS][ROUTINES];
    simulate_routines(readings);
    proofs_t proofs = {.collector = collector};
    for (count_kind_t kind = COUNT_HARDWARE_KINDS; kind-- > 0;) {
        if (!(COUNT_BIT(kind) & COUNTS_OF_TIME) && !proofs_try(&proofs, kind, "it", readings[kind]))
            fail_msg("%s", proofs.verdict[kind]);
    }
}

static void the_margin_is_the_limit_and_no_count_is_no_proof(void **state G_GNUC_UNUSED)
{
    const struct {
        double a_turn;
        bool passes;
    } cases[] = {{18.6, false}, {18.65, true}, {19.35, true},
                 {19.4, false}, {0, false},    {NAN, false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const double counts[ROUTINES] = {[ROUTINE_DOUBLES] = cases[i].a_turn * PROOF_TURNS};
        proofs_t proofs = {.collector = collector};
        assert_int_equal(proofs_try(&proofs, COUNT_INSTRUCTIONS, "it", counts), cases[i].passes);
    }
}

static papi_t probe_papi(const char *cpu, const char *lacking, count_set_t wanted)
{
    if (!g_file_test(built_file("stand_ins/papi"), G_FILE_TEST_EXISTS))
        skip_for_missing_tool("PAPI is not installed");
    const char *const home = scratch_dir();
    require(symlink(built_file("stand_ins/papi"), path_in(home, "companions")) == 0);
    g_autofree char *own_home = g_strdup(g_getenv("PLAB_HOME"));
    g_setenv("PLAB_HOME", home, true);
    g_setenv("PLAB_STAND_IN_PAPI_CPU", cpu, true);
    g_setenv("PLAB_STAND_IN_PAPI_LACKS", lacking, true);
    const papi_t *const probed = papi_probe(collector, wanted, NULL);
    if (own_home)
        g_setenv("PLAB_HOME", own_home, true);
    require(probed);
    return *probed;
}

static void fp_presets_that_are_not_arithmetic_are_dropped(void **state G_GNUC_UNUSED)
{
    const char *const cases[][2] = {{"zen3", "8.000"}, {"zen2", "13.000"}, {"neoverse", "6.500"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const papi_t events =
            probe_papi(cases[i][0], "", COUNT_BIT(COUNT_FP_INSTRUCTIONS) | COUNT_BIT(COUNT_FLOPS));
        assert_null(events.event[COUNT_FP_INSTRUCTIONS]);
        assert_string_equal(events.event[COUNT_FLOPS], "PAPI_DP_OPS");
        assert_contains(events.problem, "fp_instructions: PAPI_FP_INS counts ");
        assert_contains(events.problem, cases[i][1]);
    }
}

static void speculative_loads_and_stores_are_dropped(void **state G_GNUC_UNUSED)
{
    const papi_t events = probe_papi("neoverse", "", COUNT_BIT(COUNT_MEM_OPS));
    assert_null(events.event[COUNT_MEM_OPS]);
    assert_contains(events.problem, "not within 2% of the true 6");
}

static void the_l2_rate_divides_like_by_like(void **state G_GNUC_UNUSED)
{
    const papi_t demand = probe_papi("", "", COUNTS_OF_L2);
    assert_string_equal(demand.event[COUNT_L2_MISSES], "PAPI_L2_LDM");
    assert_string_equal(demand.event[COUNT_L2_ACCESSES], "PAPI_L2_DCR");
    assert_null(demand.problem);

    const papi_t with_stores = probe_papi("", "PAPI_L2_LDM", COUNTS_OF_L2);
    assert_null(with_stores.event[COUNT_L2_ACCESSES]);
    assert_contains(with_stores.problem, "stores that all miss");

    /* As an earlier settings file has them. */
    require(config_set(config, "papi", "l2_accesses", "PAPI_L2_DCA PAPI_L1_DCM", NULL) &&
            config_set(config, "papi", "l2_misses", "PAPI_L2_DCM", NULL));
    const papi_t with_prefetches = probe_papi("", "", COUNTS_OF_L2);
    assert_null(with_prefetches.event[COUNT_L2_ACCESSES]);
    assert_contains(with_prefetches.problem, "PAPI_L2_DCA counts another kind of access");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(the_routines_do_what_the_proof_says),
        TEST(the_margin_is_the_limit_and_no_count_is_no_proof),
        TEST(fp_presets_that_are_not_arithmetic_are_dropped),
        TEST(speculative_loads_and_stores_are_dropped),
        TEST(the_l2_rate_divides_like_by_like),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
