#include "analysis/metrics/counters.h"
#include "tests/support/testing.h"

static json_t *parse_seed(const char *name)
{
    json_t *const output =
        rounds_parse(read_text(source_file("tests/fuzz/seeds/rounds"), name), NULL);
    require(output);
    return output;
}

static void values_are_medians_over_the_rounds(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) output = parse_seed("events.json");
    assert_near(rounds_event(output, "A"), 20.0, 0.0);
    assert_string_equal(rounds_problem(output, "A"), "");
}

static void what_is_missing_is_unknown(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) output = parse_seed("events.json");
    require(isnan(rounds_event(output, "B")));
    assert_string_equal(rounds_problem(output, "B"), "PAPI_start: busy");
    require(isnan(rounds_event(output, "C")));
}

static void an_unfinished_run_is_refused(void **state G_GNUC_UNUSED)
{
    const char *const texts[] = {"", "{\"rounds\": [", "{\"rounds\": []}", "{\"checksum\": 1}"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        require(!rounds_parse(texts[i], &error));
        require(error_is(error, PLAB_ERROR_INPUT));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_medians_over_the_rounds),
        cmocka_unit_test(what_is_missing_is_unknown),
        cmocka_unit_test(an_unfinished_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
