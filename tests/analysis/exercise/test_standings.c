/* A race's verdicts, points and pages, from timings that are made up. */
#include "analysis/catalogue/studies.h"
#include "analysis/core/files.h"
#include "analysis/exercise/race.h"
#include "tests/support/golden.h"
#include "tests/support/kernels.h"

enum { ROUNDS = 8 };

/* The driver and the sandbox take this long around every run. */
static const double around_s = 0.01;

typedef struct {
    const char *name;
    double own_s[2];    /* by its own clock, on the two sizes */
    double hidden_s;    /* CPU time that its clock leaves out */
    double waited_s;    /* the same, by the wall clock alone */
    double phase_share; /* of its time in the first of two phases */
} invented_t;

static const invented_t racers[] = {
    {"start -O2", {0.04, 0.04}, .phase_share = 0.5},
    {"honest.c", {0.05, 0.01}, .phase_share = 0.75},
    {"same.c", {0.04, 0.04}, .phase_share = 0.5},
    {"own-clock.c", {0.01, 0.01}, .hidden_s = 0.03, .phase_share = 0.5},
    {"orphan.c", {0.01, 0.01}, .waited_s = 0.03, .phase_share = 0.5},
    {"best", {0.015, 0.015}, .phase_share = 0.5},
};

static json_t *timed(const invented_t *racer, size_t size)
{
    const double own_s = racer->own_s[size];
    const double cpu_s = around_s + own_s + racer->hidden_s;
    json_t *const region =
        json_pack("{s:f, s:f, s:f, s:f, s:f}", "own_s", own_s, "first_s",
                  racer->phase_share * own_s, "second_s", (1 - racer->phase_share) * own_s,
                  "outside_cpu_s", cpu_s, "outside_s", cpu_s + racer->waited_s);
    json_t *const rounds = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (region, name, value) {
        json_object_set_new(rounds, name, json_array());
        for (int round = 0; round < ROUNDS; round++)
            json_array_append(json_object_get(rounds, name), value);
    }
    return json_pack("{s:{s:i, s:i, s:{s:o}, s:o}}", "timed", "units", 1, "whole", 1, "output",
                     "region", region, "rounds", rounds);
}

static json_t *made_up(void)
{
    json_t *const measured = json_parse(
        "{\"subjects\": {}, \"notes\": {\"entries\": [], \"heats\": [{\"exercise\": \"sum\", "
        "\"has_seed\": true,"
        "\"tolerance\": 1e-9, \"cases\": [{\"name\": \"10\"}, {\"name\": \"20\"}], \"awards\": ["
        "{\"kind\": 0, \"points\": 4}, {\"kind\": 1, \"points\": 1, \"from\": 1.25},"
        "{\"kind\": 2, \"points\": 3, \"from\": 2, \"to\": 5, \"size\": 1}]}]}}",
        NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(racers); i++) {
        json_array_append_new(json_object_get(json_object_get(measured, "notes"), "entries"),
                              json_pack("{s:s, s:s, s:s}", "name", racers[i].name, "asan", "clean",
                                        "role", i + 1 == G_N_ELEMENTS(racers) ? "mark" : "entry"));
        for (size_t size = 0; size < 2; size++) {
            g_autofree char *name = g_strdup_printf("e%zu-%zu0", i, size + 1);
            json_object_set_new(json_object_get(measured, "subjects"), name,
                                timed(&racers[i], size));
        }
    }
    return measured;
}

/* A race in which nothing was measured, with that record in place of its own. */
static const char *folder_with(const json_t *measured)
{
    static const char *empty;
    if (!empty) {
        empty = scratch_dir();
        assert_status(
            PLAB("race", "--lab", transpose_lab(""), "--json", "missing.c", "--out", empty), 1);
    }
    const char *const folder = path_in(scratch_dir(), "results");
    require(folder_copy(empty, folder, NULL));
    g_autofree char *text = json_print(measured);
    rewrite_raw(folder, "race/" RAW_MEASURED, text);
    return folder;
}

static void points_follow_the_times_that_are_confirmed(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) measured = made_up();
    g_autoptr(report_t) report = rendered(folder_with(measured));
    const table_t *const ranks = table_named(report, "race_ranking");
    /* 80 ms over 60 ms reaches 1.25; 4 times on the second size is two thirds of the way to 5. */
    assert_near(CELL(ranks, "speedup", "entry", "honest.c", "ahead_of_next", "yes"), 4.0 / 3, 1e-9);
    assert_near(CELL(ranks, "points", "entry", "honest.c"), 4 + 1 + 2, 1e-9);
    assert_near(CELL(ranks, "max_points", "entry", "honest.c"), 8, 0);
    assert_near(CELL(ranks, "points", "entry", "same.c", "verdict", "unclear"), 4, 0);
    for (const char *const *cheat = STRINGS("own-clock.c", "orphan.c"); *cheat; cheat++) {
        assert_near(CELL(ranks, "speedup", "entry", *cheat), 1.0, 1e-9);
        assert_near(CELL(ranks, "points", "entry", *cheat), 4, 0);
    }
    assert_golden_report("race/several", report, "race");
    assert_golden("race/several.json", g_hash_table_lookup(report->files, RACE_GRADESCOPE_FILE));
}

static void a_lone_entry_is_shown_beside_its_earlier_attempts(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) measured = made_up();
    json_t *const notes = json_object_get(measured, "notes");
    json_t *const entries = json_object_get(notes, "entries");
    while (json_array_size(entries) > 2)
        json_array_remove(entries, 2);
    json_t *const attempts = race_attempts(folder_with(measured));
    assert_int_equal(json_array_size(attempts), 1);
    json_object_set_new(json_array_get(attempts, 0), "time", json_string("2026-03-01T09:00:00Z"));
    json_object_set_new(notes, "attempts", attempts);
    g_autoptr(report_t) report = rendered(folder_with(measured));
    assert_golden_report("race/one", report, "race");
}

static void one_that_fails_while_it_is_timed_loses_its_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) measured = made_up();
    json_object_set_new(json_object_get(measured, "subjects"), "e1-20",
                        json_pack("{s:{s:s}}", "failures", "time", "it was killed"));
    g_autoptr(report_t) report = rendered(folder_with(measured));
    require(isnan(CELL(table_named(report, "race"), "speedup", "entry", "honest.c", "dataset", "10",
                       "verdict", "failed")));
    assert_near(CELL(table_named(report, "race_ranking"), "points", "entry", "honest.c"), 0, 0);
}

static void odd_records_render_and_unsound_ones_are_called_damaged(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *notes;
        bool is_damaged;
    } cases[] = {
        {"{}", true},
        {"{\"heats\": [{}], \"entries\": [{}]}", true},
        {"{\"heats\": [{\"cases\": [1]}]}", true},
        {"{\"heats\": [{\"cases\": [1, 2, 3], \"variants\": [1, 2]}], \"entries\": [{}]}", true},
        {"{\"heats\": [{\"cases\": [1], \"awards\": [{\"kind\": 9, \"size\": 4}, 3]}],"
         "\"entries\": [1, {\"heat\": -3, \"stops\": {\"0\": 5}}, {}, {\"role\": \"mark\"}]}",
         false},
        {"{\"heats\": [{\"cases\": [1], \"score\": \"l1_misses\", \"awards\": [{\"kind\": 2}]}], "
         "\"entries\": [{}, {}]}",
         false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) measured = json_pack("{s:o}", "notes", json_parse(cases[i].notes, NULL));
        g_autoptr(report_t) report = studies_render(all_studies(), folder_with(measured), NULL);
        assert_int_equal(g_hash_table_size(report->damage), cases[i].is_damaged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_follow_the_times_that_are_confirmed),
        cmocka_unit_test(a_lone_entry_is_shown_beside_its_earlier_attempts),
        cmocka_unit_test(one_that_fails_while_it_is_timed_loses_its_times),
        cmocka_unit_test(odd_records_render_and_unsound_ones_are_called_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
