/* The analysis on sweeps that other people measured on real hardware. */
#include "analysis/worksheet/worksheet.h"
#include "tests/support/testing.h"

typedef struct {
    int index; /* from 1; 0: the file has none */
    double scale;
} field_t;

typedef struct {
    const char *file;
    field_t mhz, achieved_mhz, time_s, power_w;
    double flagged_mhz; /* the one row that must be left out, or 0 */
    double time[4];     /* a, b, rms and largest residual; a of 0: no fit */
    double power[5];    /* P0, k, n and the residuals */
    double least_energy_mhz;
} published_t;

// clang-format off
static const published_t sweeps[] = {
    {"course-energy.csv", {1, 1}, {2, 1}, {3, 1}, {4, 10}, 2000,
     {0.003311, 0.001748, 0.79, 1.32}, {4.94, 1.35, 1, 3.7, 7.4}, 1800},
    {"course-cached.csv", {5, 1}, {6, 1}, {4, 1}, {0}, 0, {0.0558, 0.004005, 0.86, 1.46}, {0}, 0},
    {"course-memory-bound.csv", {3, 1}, {5, 1}, {10, 1}, {0}, 800,
     {1.940, 0.4875, 0.84, 1.49}, {0}, 0},
    {"server-floatproduct.csv", {1, 1}, {0}, {2, 1e-3}, {3, 1}, 3000,
     {0.2776, 0.1396, 0.26, 0.60}, {22.83, 12.01, 1.89, 0.20, 0.38}, 1200},
    {"server-intsort.csv", {1, 1}, {0}, {2, 1e-3}, {3, 1}, 3000,
     {0.2210, 0.0016, 0.13, 0.43}, {20.98, 6.729, 1.99, 0.20, 0.45}, 1800},
    {"desktop-power-by-cores.csv", {1, 1e3}, {0}, {0}, {2, 1}, 0,
     {0}, {8.089, 0.3426, 2.52, 0.53, 1.23}, 0},
    {"desktop-power-by-cores.csv", {1, 1e3}, {0}, {0}, {5, 1}, 0,
     {0}, {12.34, 0.6044, 2.89, 0.40, 0.96}, 0},
};
// clang-format on

static double value_of(char **cells, field_t field)
{
    return field.index ? g_ascii_strtod(cells[field.index - 1], NULL) * field.scale : NAN;
}

static dvfs_analysis_t analyse(const published_t *sweep)
{
    g_auto(GStrv) lines =
        g_strsplit(read_text(real_file("samples/lab/sweeps"), sweep->file), "\n", -1);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(dvfs_point_t));
    for (char **line = lines + 1; *line && **line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        const dvfs_point_t point = {.mhz = value_of(cells, sweep->mhz),
                                    .achieved_mhz = value_of(cells, sweep->achieved_mhz),
                                    .time_s = value_of(cells, sweep->time_s),
                                    .power_w = value_of(cells, sweep->power_w)};
        g_array_append_val(points, point);
    }
    return dvfs_analyse(test_arena(), &g_array_index(points, dvfs_point_t, 0), points->len, 5);
}

static void assert_laws(const dvfs_analysis_t *analysis, const published_t *sweep)
{
    assert_int_equal(!isnan(analysis->time.a), sweep->time[0] > 0);
    assert_int_equal(!isnan(analysis->power.k), sweep->power[0] > 0);
    if (sweep->time[0] > 0) {
        assert_near(analysis->time.a / sweep->time[0], 1, 1e-3);
        assert_near(analysis->time.b_s, sweep->time[1], 3e-4 * sweep->time[0]);
        assert_near(analysis->time.residuals.rms_pct, sweep->time[2], 0.005);
        assert_near(analysis->time.residuals.largest_pct, sweep->time[3], 0.005);
    }
    if (sweep->power[0] > 0) {
        assert_near(analysis->power.p0_w / sweep->power[0], 1, 1e-3);
        assert_near(analysis->power.k / sweep->power[1], 1, 4e-3);
        assert_near(analysis->power.n, sweep->power[2], 0.005);
        assert_near(analysis->power.residuals.rms_pct / sweep->power[3], 1, 0.025);
        assert_near(analysis->power.residuals.largest_pct / sweep->power[4], 1, 0.025);
    }
}

static void the_published_fits_are_reproduced(void **state G_GNUC_UNUSED)
{
    real_file("samples");
    for (const published_t *sweep = sweeps; sweep < sweeps + G_N_ELEMENTS(sweeps); sweep++) {
        const dvfs_analysis_t analysis = analyse(sweep);
        EACH (const dvfs_row_t, row, analysis.rows)
            assert_int_equal(row->status != DVFS_OK, row->point.mhz == sweep->flagged_mhz);
        assert_laws(&analysis, sweep);
        assert_near(analysis.least_energy ? analysis.least_energy->point.mhz : 0,
                    sweep->least_energy_mhz, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_published_fits_are_reproduced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
