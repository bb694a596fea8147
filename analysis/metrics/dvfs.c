#include "analysis/metrics/dvfs.h"

#include "analysis/metrics/statistics.h"

enum {
    FREE_EXPONENT_POINTS = 5,
    /* The range of n. Switching power is C V^2 f, and V never falls as f rises, so n >= 1. */
    LOWEST_HUNDREDTHS = 100,
    HIGHEST_HUNDREDTHS = 600,
};

/* A line through (f^exponent, y): both laws are one, once the exponent is chosen. */
static line_t fit_against_power(const double *ghz, double exponent, const double *y, size_t count)
{
    g_autofree double *x = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        x[i] = pow(ghz[i], exponent);
    return stats_fit_line(x, y, count);
}

static residuals_t residuals_of(line_t line, const double *ghz, double exponent, const double *y,
                                size_t count)
{
    double squares = 0.0;
    double largest = NAN;
    for (size_t i = 0; i < count; i++) {
        const double miss = error_pct(line.slope * pow(ghz[i], exponent) + line.intercept, y[i]);
        squares += miss * miss;
        largest = fmax(largest, fabs(miss));
    }
    return (residuals_t){sqrt(ratio(squares, (double)count)), largest};
}

time_law_t dvfs_fit_time(const double *ghz, const double *time_s, size_t count)
{
    const line_t line = fit_against_power(ghz, -1.0, time_s, count);
    return (time_law_t){line.slope, line.intercept, residuals_of(line, ghz, -1.0, time_s, count)};
}

/* To a hundredth, which is finer than any sweep determines it. */
static double best_exponent(const double *ghz, const double *power_w, size_t count)
{
    double best = NAN;
    double best_r_squared = 0.0;
    for (int hundredths = LOWEST_HUNDREDTHS; hundredths <= HIGHEST_HUNDREDTHS; hundredths++) {
        const double exponent = hundredths / 100.0;
        const double r_squared = fit_against_power(ghz, exponent, power_w, count).r_squared;
        if (r_squared > best_r_squared) {
            best_r_squared = r_squared;
            best = exponent;
        }
    }
    return best;
}

power_law_t dvfs_fit_power(const double *ghz, const double *power_w, size_t count)
{
    const double free_n = count >= FREE_EXPONENT_POINTS ? best_exponent(ghz, power_w, count) : NAN;
    const line_t free_line = fit_against_power(ghz, free_n, power_w, count);
    /* An exponent at the end of its range, or a negative term, describes noise and not a chip. */
    const bool is_line =
        !(free_n > LOWEST_HUNDREDTHS / 100.0 && free_n < HIGHEST_HUNDREDTHS / 100.0 &&
          free_line.slope > 0.0 && free_line.intercept >= 0.0);
    const double n = is_line ? 1.0 : free_n;
    const line_t line = fit_against_power(ghz, n, power_w, count);
    return (power_law_t){line.intercept, line.slope, n, is_line,
                         residuals_of(line, ghz, n, power_w, count)};
}

time_law_t dvfs_time_law(double ghz, double time_s, double fixed_share)
{
    return (time_law_t){(1.0 - fixed_share) * time_s * ghz, fixed_share * time_s, {NAN, NAN}};
}

double dvfs_time_s(time_law_t law, double ghz)
{
    return ratio(law.a, ghz) + law.b_s;
}

double dvfs_power_w(power_law_t law, double ghz)
{
    return law.p0_w + law.k * pow(ghz, law.n);
}

double dvfs_implied_ghz(time_law_t law, double time_s)
{
    return ratio(law.a, time_s - law.b_s);
}

double dvfs_fixed_share(time_law_t law, double ghz)
{
    const double share = ratio(law.b_s, dvfs_time_s(law, ghz));
    return CLAMP(share, 0.0, 1.0);
}

enum {
    FIT_POINTS = 3,     /* two points fit any law, and so show nothing */
    WITNESS_POINTS = 5, /* before the others may speak against one */
};

/* How many times the others' largest residual a point must be off, to be more than noise. */
static const double outlier_factor = 4.0;

typedef enum { TIME, POWER, ENERGY, ENERGY_DELAY } measure_t;

/* NAN for a row that does not count. */
static double measured(const dvfs_row_t *row, measure_t measure)
{
    const dvfs_point_t point = row->point;
    const double values[] = {point.time_s, point.power_w, point.energy_j,
                             energy_delay_js(point.energy_j, point.time_s)};
    return row->status == DVFS_OK ? values[measure] : NAN;
}

static dvfs_row_t row_from(dvfs_point_t point, double tolerance_pct)
{
    double *const values[] = {&point.mhz,      &point.achieved_mhz, &point.time_s,
                              &point.energy_j, &point.power_w,      &point.dram_j,
                              &point.idle_w,   &point.time_low_s,   &point.time_high_s};
    /* The bounds keep every product finite and every axis drawable. */
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        *values[i] = *values[i] > 1e-15 && *values[i] < 1e15 ? *values[i] : NAN;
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

typedef struct {
    double *ghz;
    double *values;
    size_t count;
} columns_t;

/* Of the rows that count; empty if those are fewer than `needed`. */
static columns_t gather(arena_t *arena, const rows_t *rows, measure_t measure, size_t needed)
{
    columns_t columns = {ARENA_NEW(arena, double, rows->count),
                         ARENA_NEW(arena, double, rows->count), 0};
    EACH (const dvfs_row_t, row, rows) {
        if (isnan(measured(row, measure)))
            continue;
        columns.ghz[columns.count] = row->ghz;
        columns.values[columns.count++] = measured(row, measure);
    }
    return columns.count >= needed ? columns : (columns_t){0};
}

/*
 * The ends of a range are where turbo or a cap takes over. Where nobody measured the clock, the
 * time shows it: the inner points' law says which clock takes that long.
 */
static void question_ends(arena_t *arena, dvfs_row_t *rows, size_t count, double tolerance_pct)
{
    if (count < WITNESS_POINTS + 2)
        return;
    const columns_t inner = gather(arena, FIRST_ROWS(rows + 1, count - 2), TIME, WITNESS_POINTS);
    const time_law_t law = dvfs_fit_time(inner.ghz, inner.values, inner.count);
    for (size_t end = 0; end < count; end += count - 1) {
        dvfs_row_t *const row = &rows[end];
        const double time_miss = error_pct(dvfs_time_s(law, row->ghz), row->point.time_s);
        const double clock_miss = error_pct(dvfs_implied_ghz(law, row->point.time_s), row->ghz);
        if (row->status == DVFS_OK && isnan(row->point.achieved_mhz) &&
            fabs(time_miss) > fmax(outlier_factor * law.residuals.largest_pct, 1.0) &&
            !(fabs(clock_miss) <= tolerance_pct))
            row->status = DVFS_SUSPECT;
    }
}

static const dvfs_row_t *least(const GArray *rows, measure_t measure)
{
    const dvfs_row_t *best = NULL;
    size_t candidates = 0;
    EACH (const dvfs_row_t, row, rows) {
        if (isnan(measured(row, measure)))
            continue;
        if (candidates++ == 0 || measured(row, measure) < measured(best, measure))
            best = row;
    }
    return candidates >= 2 ? best : NULL;
}

dvfs_analysis_t dvfs_analyse(arena_t *arena, const dvfs_point_t *points, size_t count,
                             double tolerance_pct)
{
    GArray *const rows = arena_array(arena, sizeof(dvfs_row_t));
    for (size_t i = 0; i < count; i++) {
        const dvfs_row_t row = row_from(points[i], tolerance_pct);
        if (!isnan(row.ghz))
            g_array_append_val(rows, row);
    }
    SORT_BY(rows, dvfs_row_t, ghz, SORT_RISING);
    dvfs_row_t *const first = (dvfs_row_t *)rows->data;
    question_ends(arena, first, rows->len, tolerance_pct);

    const columns_t times = gather(arena, FIRST_ROWS(first, rows->len), TIME, FIT_POINTS);
    const columns_t powers = gather(arena, FIRST_ROWS(first, rows->len), POWER, FIT_POINTS);
    dvfs_analysis_t analysis = {.rows = rows,
                                .time = dvfs_fit_time(times.ghz, times.values, times.count),
                                .power = dvfs_fit_power(powers.ghz, powers.values, powers.count),
                                .least_energy = least(rows, ENERGY),
                                .least_energy_delay = least(rows, ENERGY_DELAY)};
    EACH (const dvfs_row_t, row, rows) {
        analysis.flagged += row->status != DVFS_OK;
        if (!isnan(measured(row, TIME))) {
            analysis.lowest = analysis.lowest ? analysis.lowest : row;
            analysis.highest = row;
        }
    }
    return analysis;
}
