#include "analysis/sweep/cpufreq.h"
#include "tests/support/testing.h"

static GArray *parse_entries(const char *entries, GError **error)
{
    g_autofree char *text = g_strdup_printf(
        "{'format': 'perceptron-lab cpufreq settings 1', 'settings': [%s]}", entries);
    return cpufreq_settings_parse(g_strdelimit(text, "'", '"'), error);
}

static void the_order_of_restoring_is_ours_and_not_the_file_s(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) parsed =
        parse_entries("{'policy': 4, 'name': 'energy_performance_preference', 'value': 'power'},"
                      "{'policy': 0, 'name': 'boost', 'value': '0'},"
                      "{'governor': 'ondemand', 'name': 'boost', 'value': '50'},"
                      "{'policy': 1, 'name': 'scaling_max_freq', 'value': '900000',"
                      " 'origin': 'imposed'},"
                      "{'name': 'boost', 'value': '1'}",
                      NULL);
    g_autofree char *printed = cpufreq_settings_print(parsed);
    g_autoptr(GArray) settings = cpufreq_settings_parse(printed, NULL);
    const setting_t expected[] = {
        {.kind = SETTING_BOOST, .value = "1"},
        {.kind = SETTING_POLICY_BOOST, .value = "0"},
        {.kind = SETTING_MAX, .policy = 1, .value = "900000", .origin = LIMIT_IMPOSED},
        {.kind = SETTING_TUNABLE, .value = "50", .governor = "ondemand", .tunable = "boost"},
        {.kind = SETTING_EPP, .policy = 4, .value = "power"},
    };
    assert_int_equal(settings->len, G_N_ELEMENTS(expected));
    EACH (const setting_t, setting, settings) {
        const setting_t *const wanted = &expected[setting_index];
        require(setting->kind == wanted->kind && setting->policy == wanted->policy &&
                setting->origin == wanted->origin);
        assert_string_equal(setting->value, wanted->value);
        assert_string_equal(setting->governor, wanted->governor);
        assert_string_equal(setting->tunable, wanted->tunable);
    }
    assert_near(setting_find(settings, SETTING_MAX, 1)->khz, 900000, 0);
}

static void only_known_settings_with_plain_values_are_accepted(void **state G_GNUC_UNUSED)
{
    const char *const entries[] = {
        "{'policy': 0, 'name': '../scaling_governor', 'value': 'ondemand'}",
        "{'policy': '0/..', 'name': 'scaling_governor', 'value': 'ondemand'}",
        "{'policy': -1, 'name': 'scaling_governor', 'value': 'ondemand'}",
        "{'policy': 4294967296, 'name': 'scaling_governor', 'value': 'ondemand'}",
        "{'name': 'scaling_governor', 'value': 'ondemand'}",
        "{'policy': 0, 'name': 'no_turbo', 'value': '1'}",
        "{'name': 'status', 'value': 'off'}",
        "{'name': 'no_turbo', 'value': '10'}",
        "{'policy': 0, 'name': 'scaling_max_freq', 'value': 'fast'}",
        "{'policy': 0, 'name': 'scaling_max_freq', 'value': ''}",
        "{'policy': 0, 'name': 'scaling_governor', 'value': 'a\\nb'}",
        "{'policy': 0, 'name': 'scaling_governor', 'value': 'abcdefghijklmnopqrstuvwxyz012345'}",
        "{'governor': '..', 'name': 'online', 'value': '0'}",
        "{'policy': 0, 'governor': 'ondemand', 'name': '../boost', 'value': '0'}",
        "7",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse_entries(entries[i], &error));
        assert_error(error, PLAB_ERROR_INPUT, "setting 1 is not one that a sweep saves");
    }
    assert_null(cpufreq_settings_parse("{\"format\": \"other\", \"settings\": []}", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_of_restoring_is_ours_and_not_the_file_s),
        cmocka_unit_test(only_known_settings_with_plain_values_are_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
