#include "analysis/report/writers.h"
#include "analysis/worksheet/worksheet.h"
#include "tests/support/testing.h"

typedef struct {
    report_t *report;
    const table_t *points;
    const table_t *fit;
    char *page;
} shown_t;

static void shown_clear(shown_t *shown)
{
    report_free(shown->report);
    g_free(shown->page);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(shown_t, shown_clear)

static shown_t show(const dvfs_point_t *points, size_t count)
{
    report_t *const report = report_new();
    dvfs_present(report, &(dvfs_sweep_t){points, count, .source = SOURCE_IMPORTED});
    return (shown_t){report, report_find_table(report, "dvfs"),
                     report_find_table(report, "dvfs_fit"), page_markdown(report, NULL)};
}

static void the_answers_worked_by_hand(void **state G_GNUC_UNUSED)
{
    /* time = 4 / f + 1; energy 20, 15, 16; energy-delay 100, 45, 32. The last ran in turbo. */
    const dvfs_point_t points[] = {{.mhz = 4000, .time_s = 2, .energy_j = 16},
                                   {.mhz = 1000, .achieved_mhz = 960, .time_s = 5, .power_w = 4},
                                   {.mhz = 2000, .time_s = 3, .power_w = 5},
                                   {.mhz = 4100, .achieved_mhz = 5000, .time_s = 1, .power_w = 1}};
    g_auto(shown_t) shown = show(points, G_N_ELEMENTS(points));
    assert_near(table_number(shown.points, 0, "energy_j"), 20, 1e-12);
    assert_near(table_number(shown.points, 2, "power_w"), 8, 1e-12);
    assert_string_equal(table_text(shown.points, 0, "status"), "ok");
    assert_string_equal(table_text(shown.points, 3, "status"), "missed");
    require(isnan(table_number(shown.points, 3, "fit_time_s")));
    assert_near(table_number(shown.fit, 0, "time_a_gcycles"), 4, 1e-12);
    assert_near(table_number(shown.fit, 0, "fixed_share_pct"), 50, 1e-9);
    assert_contains(shown.page, "a speedup of 2.5; least energy at 2000 MHz, least energy-delay at "
                                "4000 MHz");
    assert_contains(shown.page, "20.0% of the time at 1000 MHz and **50.0% at 4000 MHz**");
    assert_contains(shown.page, "1 / 0.5 = 2 times");
    assert_contains(shown.page, "Left out of the fits and answers: 4100 MHz");
}

static void an_end_whose_time_is_another_clock_s_is_suspect(void **state G_GNUC_UNUSED)
{
    dvfs_point_t points[8];
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        points[i] = (dvfs_point_t){.mhz = 1000.0 * (double)(i + 1), .time_s = 8 / (double)(i + 1)};
    points[7].time_s = points[6].time_s;
    g_auto(shown_t) unmeasured = show(points, G_N_ELEMENTS(points));
    assert_string_equal(table_text(unmeasured.points, 0, "status"), "ok");
    assert_string_equal(table_text(unmeasured.points, 7, "status"), "suspect");

    /* A measured clock settles it: the program just stopped gaining. */
    points[7].achieved_mhz = 8000;
    g_auto(shown_t) measured = show(points, G_N_ELEMENTS(points));
    assert_string_equal(table_text(measured.points, 7, "status"), "ok");
}

static void little_data_gives_few_claims(void **state G_GNUC_UNUSED)
{
    const dvfs_point_t points[] = {{.mhz = 900, .time_s = 0.456, .energy_j = 2.25},
                                   {.mhz = 1800, .time_s = 0.3}};
    g_auto(shown_t) none = show(NULL, 0);
    assert_contains(none.page, "No time is known");
    assert_lacks(none.page, ".png");

    g_auto(shown_t) one = show(points, 1);
    assert_contains(one.page, "900 MHz: 0.456 s and 2.25 J, at 4.934 W");
    assert_lacks(one.page, "least");

    g_auto(shown_t) two = show(points, 2);
    assert_contains(two.page, "A fit needs three points");
    assert_lacks(two.page, "least"); /* one energy is not the least of anything */
    require(isnan(table_number(two.points, 1, "energy_j")));

    g_auto(shown_t) untimed = show(points + 1, 1);
    assert_contains(untimed.page, "dvfs_time.png");
    assert_lacks(untimed.page, "dvfs_energy.png");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answers_worked_by_hand),
        cmocka_unit_test(an_end_whose_time_is_another_clock_s_is_suspect),
        cmocka_unit_test(little_data_gives_few_claims),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
