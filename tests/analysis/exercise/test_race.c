/* `plab race` on entries that are right: one real race, and then its report on chosen times. */
#include <string.h>

#include "analysis/measure/study.h"
#include "tests/support/kernels.h"

#define GRADS "void fc_calc_grads(const fc_layer_t *layer)\n{\n"

static const char *results;
static const char *busy;   /* e1: right, with a needless loop in one phase */
static const char *rough;  /* e2: right only to float's precision, and it prints */
static const char *broken; /* e3 */
static outcome_t raced;

static int race_once(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    results = scratch_dir();
    busy = kernel_edited(
        folder, "busy, \"one\" *.c", GRADS,
        GRADS "for (volatile int i = 0; i < 8 * layer->inputs * layer->outputs; i++) {}");
    rough = kernel_edited(folder, "rough.c", "exp(-", "(puts(\"here\"), expf)(-");
    broken = write_text(folder, "broken.c", "not C");
    raced =
        PLAB("race", busy, rough, broken, "--tolerance=1e-4", "--out", results, "--config",
             race_settings("explained = 1\ntimeout_s = 60\nright_points = 4\nthresholds = 1.5 3\n"
                           "threshold_points = 1"));
    return 0;
}

static void the_others_race_when_one_fails(void **state G_GNUC_UNUSED)
{
    assert_status(raced, 1);
    assert_contains(raced.out, "leaves out the input gradient");
    assert_contains(read_text(results, "tables/race.csv"),
                    "entry,dataset,verdict,speedup,ci_low,ci_high,time_per_sample_s,ic_speedup,"
                    "cpi_speedup,l1_miss_pct,max_error,");
    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    assert_int_equal(table_rows(race), 6 * (WORKLOAD_COUNT + 1));
    assert_int_equal(report->alerts->len, 0);
    require(CELL(race, "speedup", "entry", busy, "dataset", "all") < 1.0);
    assert_near(CELL(race, "speedup", "verdict", "baseline", "dataset", "mnist"), 1.0, 0.0);
    const double error = CELL(race, "max_error", "entry", rough, "dataset", "all");
    require(error > 1e-9 && error < 1e-4);
    require(CELL(table_named(report, "race_phases"), "share_pct", "entry", busy, "dataset", "all",
                 "phase", "fc_calc_grads") > 50.0);
    const table_t *const loops = table_named(report, "race_loops");
    assert_contains(table_text(loops, row_where(loops, STRINGS("vectorised", "yes")), "code"),
                    "for (");
    skip_without_program("gnuplot");
    require(file_exists(results, "plots/race.png") &&
            file_exists(results, "plots/race_phases.png"));
}

static void the_speedup_is_split_into_instructions_and_cpi(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    const size_t row = row_where(race, STRINGS("entry", busy, "dataset", "mnist"));
    /* Each of the loop's 8 x 784 x 10 turns takes three to eight instructions. */
    const double added = table_number(race, row, "instructions_per_sample") -
                         CELL(race, "instructions_per_sample", "verdict", "baseline");
    assert_near(added / (8 * 784 * 10), 5.5, 2.6);
    require(table_number(race, row, "ic_speedup") < 0.5);
    require(table_number(race, row, "l1_miss_pct") > 0.0);
    require(isnan(CELL(race, "ic_speedup", "entry", rough)));
}

static void the_hot_loop_is_shown_in_its_source(void **state G_GNUC_UNUSED)
{
    const char *const page = read_text(results, "report.md");
    const char *const first = strstr(page, "### `");
    require(first && g_str_has_prefix(first, "### `fc_calc_grads`"));
    assert_contains(first, "for (volatile int i = 0;");
    skip_without_program("objdump");
    assert_contains(page, "**Hot loop** on ");
    assert_contains(first, "Its hottest loop has");
}

static void set_rounds(json_t *measured, size_t entry, size_t w, const char *reading,
                       double seconds)
{
    g_autofree char *name = g_strdup_printf("e%zu-%s", entry, workload_names[w]);
    json_t *const timed =
        json_member(json_member(json_member(measured, "subjects"), name), "timed");
    json_object_set(timed, "units", json_object_get(timed, "whole"));
    json_t *const values = json_array();
    for (int round = 0; round < 8; round++)
        json_array_append_new(values, json_real(seconds));
    json_object_set_new(json_member(timed, "rounds"), reading, values);
}

static json_t *measured_now(void)
{
    return json_parse(read_text(results, "raw/race/" RAW_MEASURED), NULL);
}

static void rewrite_measured(const json_t *measured)
{
    g_autofree char *text = json_print(measured);
    rewrite_raw(results, "race/" RAW_MEASURED, text);
}

/* The baseline takes 4 s on each workload. e1 takes 1 s, but 5 s on mnist: 16 s over 8 s. */
static void sentences_ranks_and_points_follow_the_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) measured = measured_now();
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        set_rounds(measured, 0, w, "own_s", 4.0);
        set_rounds(measured, 1, w, "own_s", w == 0 ? 5.0 : 1.0);
        set_rounds(measured, 2, w, "own_s", 4.0);
        set_rounds(measured, 1, w, "load_sample_s", 0.05);
        set_rounds(measured, 1, w, "fc_activate_s", 0.1);
        set_rounds(measured, 1, w, "fc_calc_grads_s", 0.1);
        set_rounds(measured, 1, w, "fc_fix_weights_s", 0.75);
        set_rounds(measured, 4, w, "fc_fix_weights_s", 0.25);
    }
    rewrite_measured(measured);
    g_autoptr(report_t) report = rendered(results);
    const table_t *const race = table_named(report, "race");
    assert_near(CELL(race, "speedup", "entry", busy, "dataset", "mnist", "verdict", "slower"), 0.8,
                1e-12);
    assert_near(CELL(race, "speedup", "entry", busy, "dataset", "all", "verdict", "faster"), 2.0,
                1e-12);
    assert_near(CELL(race, "time_per_sample_s", "entry", busy, "dataset", "all"), 8.0 / 455, 1e-12);
    const table_t *const ranks = table_named(report, "race_ranking");
    assert_near(CELL(ranks, "rank", "entry", busy, "ahead_of_next", "yes"), 1.0, 0.0);
    assert_near(CELL(ranks, "points", "entry", rough, "verdict", "unclear"), 4.0, 0.0);
    require(isnan(CELL(ranks, "rank", "entry", broken, "verdict", "failed")));

    g_autofree char *page = page_of(report);
    assert_contains(page, "`fc_fix_weights` has 75% of the time, so it can give 4.00 times more at "
                          "most. The optimised mark does it 3.00 times as fast, which by Amdahl's "
                          "law would give 2.00.");

    g_autoptr(json_t) grades = json_parse(g_hash_table_lookup(report->files, "race.json"), NULL);
    const json_t *const first = json_array_get(grades, 0);
    assert_int_equal(json_array_size(grades), 3);
    assert_near(json_get_number(first, "score"), 5.0, 0.0);
    assert_near(json_get_number(json_object_get(first, "extra_data"), "max_score"), 6.0, 0.0);
    assert_near(json_get_number(json_array_get(json_object_get(first, "leaderboard"), 0), "value"),
                2.0, 0.0);
}

static void times_stand_where_valgrind_cannot_run_the_code(void **state G_GNUC_UNUSED)
{
    const char *const tools = scratch_dir();
    write_script(tools, "valgrind", "[ \"$1\" = --version ] && echo valgrind-0 || kill -ILL $$");
    g_autofree char *path = g_strdup_printf("PATH=%s:%s", tools, g_getenv("PATH"));
    const char *const out = scratch_dir();
    const char *const settings = race_settings("timeout_s = 60\n[counters]\nroute = callgrind");
    assert_status(run_program(STRINGS(path, "PLAB_NO_PACKAGES=1"),
                              STRINGS(plab_program(), "race", "--flags=-O2", "--flags=-O3", "--out",
                                      out, "--config", settings)),
                  0);
    assert_contains(read_text(out, "report.md"), "The times stand");
    g_autoptr(report_t) report = rendered(out);
    const table_t *const race = table_named(report, "race");
    /* With no file, -O3 is the baseline, and is not raced against itself. */
    assert_int_equal(table_rows(race), 4 * (WORKLOAD_COUNT + 1));
    require(CELL(race, "speedup", "entry", "textbook -O2", "flags", "-O2") > 0.0);
    require(isnan(CELL(race, "ic_speedup", "entry", "textbook -O2")));
}

static void one_that_fails_while_it_is_timed_loses_its_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) measured = measured_now();
    json_t *const subject = json_member(json_member(measured, "subjects"), "e2-cifar10");
    json_object_del(subject, "timed");
    json_object_set_new(subject, "failure", json_string("it was killed"));
    rewrite_measured(measured);
    g_autoptr(report_t) report = rendered(results);
    require(isnan(CELL(table_named(report, "race"), "speedup", "entry", rough, "dataset", "mnist",
                       "verdict", "failed")));
}

static void any_record_renders_or_is_called_damaged(void **state G_GNUC_UNUSED)
{
    const char *const records[] = {"{}", "{\"entries\": [1]}", "{\"entries\": [{\"stop\": 3}, {}]}",
                                   "{\"entries\": [{}, {\"role\": \"mark\"}, {\"stop\": {\"said\": "
                                   "{\"array\": \"weights\", \"inputs\": 0}}}]}"};
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        rewrite_raw(results, "race/race.json", records[i]);
        g_autoptr(report_t) report = studies_render(results, NULL);
        require(report && (report_find_table(report, "race") || g_hash_table_size(report->damage)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_others_race_when_one_fails),
        cmocka_unit_test(the_speedup_is_split_into_instructions_and_cpi),
        cmocka_unit_test(the_hot_loop_is_shown_in_its_source),
        cmocka_unit_test(sentences_ranks_and_points_follow_the_times),
        cmocka_unit_test(one_that_fails_while_it_is_timed_loses_its_times),
        cmocka_unit_test(any_record_renders_or_is_called_damaged),
        cmocka_unit_test(times_stand_where_valgrind_cannot_run_the_code),
    };
    return cmocka_run_group_tests(tests, race_once, NULL);
}
