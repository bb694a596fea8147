#include "analysis/worksheet/dvfs_analysis.h"

#include <math.h>

#include "analysis/metrics/formulas.h"

enum {
    FIT_POINTS = 3,    /* two points fit any law, and so show nothing */
    WITNESS_POINTS = 5 /* before the others may speak against one */
};

/* How many times the others' largest residual a point must be off, to be more than noise. */
static const double outlier_factor = 4.0;

typedef double (*measure_t)(const dvfs_row_t *row);

static double time_of(const dvfs_row_t *row)
{
    return row->point.time_s;
}

static double power_of(const dvfs_row_t *row)
{
    return row->point.power_w;
}

static double energy_of(const dvfs_row_t *row)
{
    return row->point.energy_j;
}

static double energy_delay_of(const dvfs_row_t *row)
{
    return energy_delay_js(row->point.energy_j, row->point.time_s);
}

/* The bounds keep every product finite and every axis drawable. */
static double known(double value)
{
    return value > 1e-15 && value < 1e15 ? value : NAN;
}

static dvfs_row_t row_from(dvfs_point_t point, double tolerance_pct)
{
    double *const values[] = {&point.mhz,      &point.achieved_mhz, &point.time_s,
                              &point.energy_j, &point.power_w,      &point.dram_j,
                              &point.idle_w,   &point.time_low_s,   &point.time_high_s};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        *values[i] = known(*values[i]);
    if (isnan(point.energy_j))
        point.energy_j = energy_j(point.power_w, point.time_s);
    if (isnan(point.power_w))
        point.power_w = mean_power_w(point.energy_j, point.time_s);

    dvfs_row_t row = {point, (isnan(point.mhz) ? point.achieved_mhz : point.mhz) / 1e3, DVFS_OK};
    if (fabs(error_pct(point.achieved_mhz, point.mhz)) > tolerance_pct)
        row.status = DVFS_MISSED;
    else if (point.was_overridden)
        row.status = DVFS_OVERRIDDEN;
    return row;
}

static int compare_clocks(const void *a, const void *b)
{
    const double left = ((const dvfs_row_t *)a)->ghz;
    const double right = ((const dvfs_row_t *)b)->ghz;
    return (left > right) - (left < right);
}

static bool counts(const dvfs_row_t *row, measure_t measure)
{
    return row->status == DVFS_OK && !isnan(measure(row));
}

/* Fills two arrays as long as `rows`. Gives how many rows count, or 0 if fewer than `needed`. */
static size_t gather(const dvfs_row_t *rows, size_t count, measure_t measure, size_t needed,
                     double *ghz, double *values)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (counts(&rows[i], measure)) {
            ghz[used] = rows[i].ghz;
            values[used++] = measure(&rows[i]);
        }
    }
    return used >= needed ? used : 0;
}

static time_law_t fit_time(const dvfs_row_t *rows, size_t count, size_t needed)
{
    g_autofree double *ghz = g_new(double, count);
    g_autofree double *time_s = g_new(double, count);
    return dvfs_fit_time(ghz, time_s, gather(rows, count, time_of, needed, ghz, time_s));
}

static power_law_t fit_power(const dvfs_row_t *rows, size_t count)
{
    g_autofree double *ghz = g_new(double, count);
    g_autofree double *power_w = g_new(double, count);
    return dvfs_fit_power(ghz, power_w, gather(rows, count, power_of, FIT_POINTS, ghz, power_w));
}

/*
 * The ends of a range are where turbo or a cap takes over. Where nobody measured the clock, the
 * time shows it: the inner points' law says which clock takes that long.
 */
static void question_ends(dvfs_row_t *rows, size_t count, double tolerance_pct)
{
    if (count < WITNESS_POINTS + 2)
        return;
    const time_law_t law = fit_time(rows + 1, count - 2, WITNESS_POINTS);
    dvfs_row_t *const ends[] = {&rows[0], &rows[count - 1]};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        dvfs_row_t *const row = ends[i];
        const double time_miss = error_pct(dvfs_time_s(law, row->ghz), row->point.time_s);
        const double clock_miss = error_pct(dvfs_implied_ghz(law, row->point.time_s), row->ghz);
        if (row->status == DVFS_OK && isnan(row->point.achieved_mhz) &&
            fabs(time_miss) > fmax(outlier_factor * law.residuals.largest_pct, 1.0) &&
            !(fabs(clock_miss) <= tolerance_pct))
            row->status = DVFS_SUSPECT;
    }
}

static const dvfs_row_t *least(const dvfs_analysis_t *analysis, measure_t measure)
{
    const dvfs_row_t *best = NULL;
    size_t candidates = 0;
    for (size_t i = 0; i < analysis->count; i++) {
        const dvfs_row_t *const row = &analysis->rows[i];
        candidates += counts(row, measure);
        if (counts(row, measure) && (!best || measure(row) < measure(best)))
            best = row;
    }
    return candidates >= 2 ? best : NULL;
}

dvfs_analysis_t dvfs_analyse(const dvfs_point_t *points, size_t count, double tolerance_pct)
{
    GArray *const rows = g_array_new(false, false, sizeof(dvfs_row_t));
    for (size_t i = 0; i < count; i++) {
        const dvfs_row_t row = row_from(points[i], tolerance_pct);
        if (!isnan(row.ghz))
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_clocks);
    dvfs_analysis_t analysis = {.count = rows->len};
    analysis.rows = (dvfs_row_t *)(void *)g_array_free(rows, false);

    question_ends(analysis.rows, analysis.count, tolerance_pct);
    for (size_t i = 0; i < analysis.count; i++) {
        const dvfs_row_t *const row = &analysis.rows[i];
        analysis.flagged += row->status != DVFS_OK;
        if (counts(row, time_of)) {
            analysis.lowest = analysis.lowest ? analysis.lowest : row;
            analysis.highest = row;
        }
    }
    analysis.time = fit_time(analysis.rows, analysis.count, FIT_POINTS);
    analysis.power = fit_power(analysis.rows, analysis.count);
    analysis.least_energy = least(&analysis, energy_of);
    analysis.least_energy_delay = least(&analysis, energy_delay_of);
    return analysis;
}

void dvfs_analysis_clear(dvfs_analysis_t *analysis)
{
    g_clear_pointer(&analysis->rows, g_free);
}
