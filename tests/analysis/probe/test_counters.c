/* The counter helper, through a workload: on the real PAPI, and on one that plays a small CPU. */
#include "analysis/metrics/counters.h"
#include "tests/support/testing.h"

static const char real[] = "companions/axpy-O3";
static const char stand_in[] = "stand_ins/papi/axpy-O3";

static json_t *count(const char *program, const char *setting, const char *events)
{
    if (!g_file_test(built_file(stand_in), G_FILE_TEST_EXISTS))
        skip_for_missing_tool("PAPI is not installed");
    const outcome_t outcome = run_program(
        STRINGS(setting), STRINGS(built_file(program), "plain", "100000", "--events", events));
    assert_status(outcome, 0);
    json_t *const output = rounds_parse(outcome.out, NULL);
    require(output);
    /* 1,000 times the sum of 2.5 x + 0.75 for x below 100, however many passes ran. */
    assert_near(json_get_number(output, "checksum"), 12450000.0, 0.0);
    require(json_get_number(json_object_get(output, "region"), "cpu_s") > 0.0);
    return output;
}

static double pass_of(const json_t *output, const char *event)
{
    const json_t *const round = json_array_get(json_object_get(output, "rounds"), 0);
    return json_get_number(json_object_get(json_object_get(round, "events"), event), "pass");
}

static void software_events_count_on_the_real_papi(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) output =
        count(real, NULL, "no-such-event,perf::TASK-CLOCK,perf::PAGE-FAULTS");
    if (*rounds_problem(output, "perf::TASK-CLOCK")) {
        json_decref(g_steal_pointer(&output));
        skip_because("PAPI cannot open even software events here");
    }
    require(isnan(rounds_event(output, "no-such-event")));
    assert_contains(rounds_problem(output, "no-such-event"), "PAPI_");
    /* In nanoseconds: no core does 100,000 multiply-adds on memory in one microsecond. */
    require(rounds_event(output, "perf::TASK-CLOCK") > 1000.0);
    /* Filling the arrays faulted in 390 pages, but that is outside the counted work. */
    require(rounds_event(output, "perf::PAGE-FAULTS") < 100.0);
}

static void conflicting_events_are_split_over_passes(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) output = count(
        stand_in, NULL, "PAPI_TOT_INS,PAPI_LST_INS,PAPI_TOT_CYC,PAPI_L1_DCM,perf::TASK-CLOCK");
    const struct {
        const char *event;
        double value, pass;
    } expected[] = {
        {"PAPI_TOT_INS", 9000, 1}, {"PAPI_TOT_CYC", 4500, 1}, {"perf::TASK-CLOCK", 1500, 1},
        {"PAPI_LST_INS", 3000, 2}, {"PAPI_L1_DCM", 600, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_near(rounds_event(output, expected[i].event), expected[i].value, 0.0);
        assert_near(pass_of(output, expected[i].event), expected[i].pass, 0.0);
    }
}

static void an_event_that_cannot_count_costs_only_itself(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) output = count(stand_in, "PLAB_STAND_IN_PAPI_LACKS=PAPI_L1_DCM,PAPI_BR_MSP",
                                     "PAPI_L1_DCM,PAPI_TOT_INS,TOO_WIDE,PAPI_BR_MSP,PAPI_TOT_CYC");
    assert_near(rounds_event(output, "PAPI_TOT_INS"), 9000, 0.0);
    assert_near(rounds_event(output, "PAPI_TOT_CYC"), 4500, 0.0);
    assert_contains(rounds_problem(output, "PAPI_L1_DCM"), "Event does not exist");
    assert_contains(rounds_problem(output, "PAPI_BR_MSP"), "Event does not exist");
    assert_contains(rounds_problem(output, "TOO_WIDE"), "Conflict");
    require(isnan(rounds_event(output, "TOO_WIDE")));
}

static void every_call_is_checked(void **state G_GNUC_UNUSED)
{
    const char *const calls[] = {
        "PAPI_library_init", "PAPI_create_eventset",  "PAPI_start",
        "PAPI_stop",         "PAPI_cleanup_eventset", "PAPI_destroy_eventset"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autofree char *setting = g_strconcat("PLAB_STAND_IN_PAPI_FAILS=", calls[i], NULL);
        g_autoptr(json_t) output = count(stand_in, setting, "PAPI_TOT_INS,PAPI_DP_OPS");
        assert_contains(rounds_problem(output, "PAPI_TOT_INS"), calls[i]);
        require(isnan(rounds_event(output, "PAPI_TOT_INS")));
        require(isnan(rounds_event(output, "PAPI_DP_OPS")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(software_events_count_on_the_real_papi),
        cmocka_unit_test(conflicting_events_are_split_over_passes),
        cmocka_unit_test(an_event_that_cannot_count_costs_only_itself),
        cmocka_unit_test(every_call_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
