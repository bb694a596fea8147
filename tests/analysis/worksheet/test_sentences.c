/* Fixed timings in, sentences out: no speedup is inverted, and nothing is said past its interval.
 */
#include <string.h>

#include "analysis/core/results.h"
#include "analysis/measure/study.h"
#include "analysis/worksheet/trainer.h"
#include "tests/support/tables.h"

enum { ROUNDS = 9 };

/* Factors a round. The interval of nine rounds leaves out the lowest and the highest. */
static const double steady[ROUNDS] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
static const double wild[ROUNDS] = {0.4, 3, 1, 0.5, 2, 1, 0.6, 2.5, 1};

static json_t *part_of(json_t *measured, const char *subject, const char *name)
{
    json_t *const part = json_member(json_member(json_member(measured, "subjects"), subject), name);
    json_object_update_new(part, json_pack("{s:i, s:i}", "units", 1, "whole", 1));
    return part;
}

static json_t *set_rounds(json_t *measured, const char *subject, const char *reading, double value,
                          const double factors[ROUNDS])
{
    json_t *const values = json_array();
    for (size_t i = 0; i < ROUNDS; i++)
        json_array_append_new(values, json_real(value * factors[i]));
    json_t *const timed = part_of(measured, subject, "timed");
    json_object_set_new(json_member(timed, "rounds"), reading, values);
    return json_member(timed, "output");
}

/* `record` is JSON for more members of the study's record. */
static void write_study(const char *folder, const char *study, const json_t *measured,
                        const char *record)
{
    write_text(folder, "raw/format.json",
               "{\"format\": \"" RESULTS_FORMAT "\", \"format_version\": 2}");
    const char *const raw = path_in(path_in(folder, "raw"), study);
    g_autofree char *text = g_strdup_printf("{%s\"format_version\": 2}", record);
    write_text(raw, RAW_RECORD, text);
    g_autofree char *json = json_print(measured);
    rewrite_raw(folder, path_in(study, RAW_MEASURED), json);
}

static report_t *report_of(const char *study, const json_t *measured, const char *record)
{
    const char *const folder = scratch_dir();
    write_study(folder, study, measured, record);
    return rendered(folder);
}

static report_t *equation_with(const double slow[ROUNDS], const double fast[ROUNDS])
{
    g_autoptr(json_t) measured = json_object();
    const double seconds[BUILD_COUNT] = {40, 100, 1, 1};
    for (build_t build = 0; build < BUILD_COUNT; build++) {
        for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
            for (const char *const *ending = STRINGS("", "-short"); *ending; ending++) {
                g_autofree char *name =
                    g_strconcat(build_names[build], "-", workload_names[w], *ending, NULL);
                const double *const factors = build < BUILD_O3 ? slow : fast;
                set_rounds(measured, name, "elapsed_s", seconds[build], factors);
                /* The projection's runs are 10% slower at -O3, which must not reach the actual. */
                set_rounds(measured, name, "cpu_s",
                           seconds[build] * (**ending && build == BUILD_O3 ? 1.1 : 1), factors);
                set_rounds(measured, name, "clock_hz", 2e9, steady);
            }
        }
    }
    return report_of("equation", measured, "");
}

static void a_speedup_is_the_median_of_its_pairs(void **state G_GNUC_UNUSED)
{
    /* The medians' own ratio is 40 x 1.2 / 1, which lies outside the pairs' interval. */
    const double slow[ROUNDS] = {1, 1, 1, 1, 1.2, 2, 2, 2, 2};
    const double fast[ROUNDS] = {1, 1, 1, 1, 1.0, 2, 2, 2, 2};
    g_autoptr(report_t) report = equation_with(slow, fast);
    const table_t *const table = table_named(report, "performance_equation");
    assert_near(CELL(table, "actual_speedup", "build", "O3"), 40, 1e-9);
    assert_near(CELL(table, "actual_speedup_low", "build", "O3"), 40, 1e-9);
    assert_near(CELL(table, "actual_speedup_high", "build", "O3"), 40, 1e-9);
    assert_near(CELL(table, "actual_s", "build", "O3"), 4, 1e-9);
    assert_near(CELL(table, "projected_s", "build", "O3"), 4.4, 1e-6);
    assert_near(CELL(table_named(report, "gprof_overhead"), "time_ratio", "build", "O0-pg"), 2.5,
                1e-9);
    g_autofree char *page = page_of(report);
    assert_contains(page, "time by **+150.0%** (95% interval +150.0% to +150.0%)");
    assert_contains(page, "+0.0%, so no change could be shown");
    assert_contains(page, "too noisy");
}

/* cifar100 takes `excess` times its share of the time, and `gain` times less when padded. */
static char *scaling_page(double excess, const double noise[ROUNDS], double gain,
                          const double padded_noise[ROUNDS])
{
    static const int shapes[WORKLOAD_COUNT][2] = {{784, 10}, {784, 62}, {3072, 10}, {3072, 100}};
    g_autoptr(json_t) measured = json_object();
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
        const bool is_odd = w == WORKLOAD_COUNT - 1;
        const double seconds = 1e-9 * shapes[w][0] * shapes[w][1] * (is_odd ? excess : 1);
        g_autofree char *padded = g_strconcat(workload_names[w], "-padded", NULL);
        json_object_update_new(
            set_rounds(measured, workload_names[w], "fc_activate_s", seconds,
                       is_odd ? noise : steady),
            json_pack("{s:i, s:i}", "inputs", shapes[w][0], "outputs", shapes[w][1]));
        set_rounds(measured, padded, "fc_activate_s", seconds / (is_odd ? gain : 1), padded_noise);
    }
    g_autoptr(report_t) report = report_of(
        "scaling", measured, "\"configuration\": {\"scaling\": {\"sweep_inputs\": \"\"}},");
    return page_of(report);
}

static void an_outlier_and_its_cause_need_their_intervals(void **state G_GNUC_UNUSED)
{
    const struct {
        double excess;
        const double *noise;
        double gain;
        const double *padded_noise;
        const char *said, *unsaid;
    } cases[] = {
        {1.1, steady, 1, steady, "All are within a factor of 1.5", "Why"},
        {3.0, steady, 3, steady, "cifar100 at 3.00 times the estimate", "not the cause"},
        {3.0, steady, 3, steady, "stride of 24,576 bytes, so that is at least partly to blame",
         "is fast"},
        {3.0, steady, 1, steady, "stride is not the cause", "to blame"},
        {3.0, steady, 2, wild, "could not tell whether the rows' stride", "to blame"},
        {0.3, steady, 1, steady, "**cifar100 is fast.**", "is slow"},
        {2.0, wild, 2, steady, "For cifar100 the timings could not tell", "Outside the O(mn)"},
        {1.0, wild, 1, steady, "No outlier could be shown", "All are within"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *page =
            scaling_page(cases[i].excess, cases[i].noise, cases[i].gain, cases[i].padded_noise);
        assert_contains(page, cases[i].said);
        assert_lacks(page, cases[i].unsaid);
    }
}

/* Each phase has 30% of the time and runs 3 times as fast, so the law predicts 1.25. */
static report_t *whatif_with(const double speedups[PHASE_COUNT], const double noise[ROUNDS],
                             double difference)
{
    const char *const folder = scratch_dir();
    g_autoptr(json_t) measured = json_object();
    for (size_t w = 0; w < WORKLOAD_COUNT; w++) {
#define NAMED(variant) arena_format(test_arena(), "%s-%s", variant, workload_names[w])
        part_of(measured, NAMED("O3-pg"), "gprof");
        write_text(folder, arena_format(test_arena(), "raw/whatif/%s.gprof", NAMED("O3-pg")),
                   "Each sample counts as 0.01 seconds.\ntime seconds seconds\n30.00 3.00 3.00 "
                   "fc_activate\n"
                   "30.00 6.00 3.00 fc_calc_grads\n30.00 9.00 3.00 fc_fix_weights\n10.00 10.00 "
                   "1.00 train_run\n");
        set_rounds(measured, NAMED("reference"), "elapsed_s", 1, steady);
        for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
            const char *const reading = arena_format(test_arena(), "%s_s", phase_names[phase]);
            set_rounds(measured, NAMED(phase_names[phase]), "elapsed_s", 1 / speedups[phase],
                       phase == 2 ? noise : steady);
            set_rounds(measured, NAMED("phases_before"), reading, 0.3, steady);
            set_rounds(measured, NAMED("phases_after"), reading, 0.1, steady);
        }
        json_object_set_new(set_rounds(measured, NAMED("check"), "elapsed_s", 1, steady),
                            "differences",
                            json_pack("{s:f, s:f, s:i, s:i}", "optimised", difference, "tuned",
                                      difference, "optimised_tuned", 0, "input_gradient", 0));
    }
    write_study(folder, "whatif", measured, "");
    return rendered(folder);
}

static void a_prediction_holds_or_misses_only_by_its_interval(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = whatif_with((const double[]){1.25, 2, 1.25}, wild, 1e-15);
    const table_t *const table = table_named(report, "amdahl_experiment");
    assert_near(table_number(table, 0, "predicted_speedup"), 1.25, 1e-9);
    assert_near(table_number(table, 1, "measured_speedup"), 2, 1e-9);
    assert_string_equal(table_text(table, 0, "verdict"), "held");
    assert_string_equal(table_text(table, 1, "verdict"), "missed");
    assert_string_equal(table_text(table, 2, "verdict"), "unclear");
    g_autofree char *page = page_of(report);
    assert_contains(page, "1 of 3 predictions held within 10%; 1 could not be judged.");
    assert_contains(page, "`fc_calc_grads` missed by -37.5%: it misses with the clock's share too");
}

static void different_weights_void_the_experiment(void **state G_GNUC_UNUSED)
{
    g_autoptr(report_t) report = whatif_with((const double[]){1.25, 1.25, 1.25}, steady, 0.02);
    g_autofree char *page = page_of(report);
    assert_contains(page, "**Caution:** The textbook code gives DIFFERENT weights");
    assert_lacks(page, "predictions held");

    const char *const cases[][2] = {
        {"\"optimised\": 1, \"tuned\": 0", "The optimised phases give DIFFERENT"},
        {"\"optimised\": 0, \"tuned\": 1", "The tuned kernel gives DIFFERENT"},
        {"\"optimised\": 0, \"tuned\": 0, \"input_gradient\": 1", "DIFFERENT input gradients"},
        {"\"optimised_tuned\": 0", "some are not numbers"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) output = json_parse(phrase("{\"differences\": {%s}}", cases[i][0]), NULL);
        assert_contains(kernels_disagreement(report->arena, output), cases[i][1]);
    }
}

static json_t *flops_times(const double noise[ROUNDS])
{
    json_t *const measured = json_object();
    for (const char *const *name = STRINGS("O3", "O3-fused", "O3-unused"); *name; name++)
        set_rounds(measured, *name, "cpu_s", 2, steady);
    set_rounds(measured, "O0", "cpu_s", 3, noise);
    return measured;
}

static void companions_are_compared_the_right_way_round(void **state G_GNUC_UNUSED)
{
    const double *const noises[] = {steady, wild};
    const char *const said[] = {"The -O0 build takes 1.5 (95% interval 1.5 to 1.5) times as long",
                                "The -O0 build could not be told from the -O3 build"};
    for (size_t i = 0; i < 2; i++) {
        g_autoptr(json_t) measured = flops_times(noises[i]);
        g_autoptr(report_t) report = report_of("flops", measured, "");
        g_autofree char *page = page_of(report);
        assert_contains(page, said[i]);
    }
}

static void an_earlier_build_is_stale_and_odd_flags_are_told(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    g_autoptr(json_t) flops = flops_times(steady);
    g_autoptr(json_t) dvfs = json_pack("{s:{s:b}}", "notes", "is_range_stated", true);
    set_rounds(dvfs, "work", "elapsed_s", 1, steady);
    set_rounds(dvfs, "work", "clock_hz", 2e9, steady);
#define FLAGS "\"machine\": {\"flags\": {\"O0\": \"-O0\", \"O3\": \"-O3 -O2\"}},"
    write_study(folder, "flops", flops,
                FLAGS "\"collected_us\": 1, \"programs\": {\"O3/perceptron-pack\": \"a\"},");
    write_study(folder, "dvfs", dvfs,
                FLAGS "\"collected_us\": 2, \"programs\": {\"O3/perceptron-pack\": \"b\"},");
    g_autoptr(report_t) report = rendered(folder);
    g_autofree char *page = page_of(report);
    assert_contains(page, "an earlier build than the rest: flops.");
    assert_contains(page, "| **Stale.** Timed, but not counted.");
    assert_lacks(page, "**Stale.** Modelled");
    assert_contains(page, "calls -O3 was compiled with -O2");
    assert_contains(page, "Power and energy at 2000 MHz are extrapolated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_speedup_is_the_median_of_its_pairs),
        cmocka_unit_test(an_outlier_and_its_cause_need_their_intervals),
        cmocka_unit_test(a_prediction_holds_or_misses_only_by_its_interval),
        cmocka_unit_test(different_weights_void_the_experiment),
        cmocka_unit_test(companions_are_compared_the_right_way_round),
        cmocka_unit_test(an_earlier_build_is_stale_and_odd_flags_are_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
