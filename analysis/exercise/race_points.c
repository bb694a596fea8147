/* Points for being right and for speed, and Gradescope's results.json. */
#include <math.h>

#include "analysis/exercise/race.h"

static double points_setting(const race_t *race, const char *key)
{
    return config_number(race->raw->config, "race", key);
}

static bool reaches(const race_entry_t *entry, double threshold)
{
    return entry->verdict == SPEED_FASTER && entry->speedup.value >= threshold;
}

static json_t *test_of(const char *name, bool is_passed, double points, const char *output)
{
    return json_pack("{s:s, s:f, s:f, s:s, s:o}", "name", name, "score", is_passed ? points : 0.0,
                     "max_score", points, "status", is_passed ? "passed" : "failed", "output",
                     json_text(output));
}

static json_t *tests_of(const race_t *race, const race_entry_t *entry)
{
    report_t *const report = race->report;
    const bool is_right = speed_verdict_is_timed(entry->verdict);
    json_t *const tests = json_array();
    json_array_append_new(
        tests, test_of("Right", is_right, points_setting(race, "right_points"),
                       is_right ? "It computes what the textbook code does." : entry->screen->str));
    const char *const measured = is_right ? report_format(report, "Overall speedup %s: %s.",
                                                          method_figure(report, entry->speedup),
                                                          speed_verdict_names[entry->verdict])
                                          : "It has no speedup until it is right.";
    g_autoptr(GArray) thresholds = config_numbers(race->raw->config, "race", "thresholds");
    for (guint i = 0; i < thresholds->len; i++) {
        const double threshold = g_array_index(thresholds, double, i);
        json_array_append_new(tests, test_of(report_format(report, "Speedup of %g", threshold),
                                             reaches(entry, threshold),
                                             points_setting(race, "threshold_points"), measured));
    }
    return tests;
}

static double sum_of(const json_t *tests, const char *key)
{
    double sum = 0.0;
    for (size_t i = 0; i < json_array_size(tests); i++)
        sum += json_get_number(json_array_get(tests, i), key);
    return sum;
}

double race_points(const race_t *race, const race_entry_t *entry)
{
    g_autoptr(json_t) tests = tests_of(race, entry);
    return sum_of(tests, "score");
}

static json_t *results_of(const race_t *race, const race_entry_t *entry)
{
    json_t *const tests = tests_of(race, entry);
    json_t *const leaderboard = json_array();
    if (isfinite(entry->speedup.value))
        json_array_append_new(leaderboard,
                              json_pack("{s:s, s:f}", "name", "Speedup", "value",
                                        round(1000.0 * entry->speedup.value) / 1000.0));
    return json_pack("{s:f, s:o, s:s, s:s, s:{s:s, s:s, s:f}, s:o, s:o}", "score",
                     sum_of(tests, "score"), "output", json_text(entry->screen->str),
                     "output_format", "text", "test_output_format", "text", "extra_data", "entry",
                     entry->name, "verdict", speed_verdict_names[entry->verdict], "max_score",
                     sum_of(tests, "max_score"), "tests", tests, "leaderboard", leaderboard);
}

json_t *race_gradescope(const race_t *race)
{
    if (race->entered == 1)
        return results_of(race, &race->entries[1]);
    json_t *const all = json_array();
    for (size_t i = 1; i <= race->entered; i++)
        json_array_append_new(all, results_of(race, &race->entries[i]));
    return all;
}
