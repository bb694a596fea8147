#include "analysis/metrics/growth.h"

#include "analysis/metrics/formulas.h"

const char *const law_names[LAW_COUNT] = {
    [LAW_CONSTANT] = "constant", [LAW_LOG] = "log n",       [LAW_ROOT] = "n^0.5",
    [LAW_LINEAR] = "n",          [LAW_N_LOG_N] = "n log n", [LAW_N_ROOT_N] = "n^1.5",
    [LAW_SQUARE] = "n^2",        [LAW_CUBE] = "n^3",        [LAW_FOURTH] = "n^4",
    [LAW_EXPONENTIAL] = "c^n",
};

static const double powers[LAW_COUNT] = {[LAW_ROOT] = 0.5, [LAW_LINEAR] = 1, [LAW_N_ROOT_N] = 1.5,
                                         [LAW_SQUARE] = 2, [LAW_CUBE] = 3,   [LAW_FOURTH] = 4};

/* k and c are searched in steps of 1/500. */
enum {
    STEPS_A_UNIT = 500,
    LAST_EXPONENT_STEP = 6 * STEPS_A_UNIT,
    FIRST_BASE_STEP = 11 * STEPS_A_UNIT / 10,
    LAST_BASE_STEP = 16 * STEPS_A_UNIT,
};

/* No program takes e^60 steps; such a c^n would only serve to pass through the last point. */
static const double log_steps_limit = 60.0;
static const double chi_squared_95 = 3.841;

/* However often it is timed, no real program follows a law more closely than about this. */
static const double law_error = 0.015;

typedef struct {
    double size;
    double time_s;
    double weight; /* 1 over the square of the time's standard error */
} point_t;

static double shape(curve_t curve, double size)
{
    switch (curve.law) {
    case LAW_CONSTANT:
        return 0.0;
    case LAW_LOG:
        return log2(size);
    case LAW_N_LOG_N:
        return size * log2(size);
    case LAW_EXPONENTIAL:
        return pow(curve.parameter, size);
    default:
        return pow(size, curve.parameter);
    }
}

double curve_time_s(curve_t curve, double size)
{
    return curve.start_s + curve.factor * shape(curve, size);
}

/* Weighted least squares for the start-up and the factor, neither of which may be negative. */
static curve_t fit_curve(law_t law, double parameter, const GArray *points)
{
    curve_t curve = {.law = law, .parameter = parameter};
    double w = 0.0;
    double wx = 0.0;
    double wy = 0.0;
    double wxx = 0.0;
    double wxy = 0.0;
    EACH (const point_t, point, points) {
        const double x = shape(curve, point->size);
        w += point->weight;
        wx += point->weight * x;
        wy += point->weight * point->time_s;
        wxx += point->weight * x * x;
        wxy += point->weight * x * point->time_s;
    }
    const double spread = wxx - wx * wx / w;
    curve.factor = spread > 0.0 ? fmax((wxy - wx * wy / w) / spread, 0.0) : 0.0;
    curve.start_s = (wy - curve.factor * wx) / w;
    if (curve.start_s < 0.0) {
        curve.start_s = 0.0;
        curve.factor = wxy / wxx;
    }
    EACH (const point_t, point, points)
        curve.misfit += point->weight * pow(curve_time_s(curve, point->size) - point->time_s, 2);
    return curve;
}

static curve_t search(law_t law, int first_step, int last_step, const GArray *points)
{
    curve_t best = {.law = law, .misfit = INFINITY};
    for (int step = first_step; step <= last_step; step++) {
        const curve_t curve = fit_curve(law, (double)step / STEPS_A_UNIT, points);
        if (curve.misfit < best.misfit)
            best = curve;
    }
    return best;
}

static curve_t fit_law(law_t law, const GArray *points)
{
    if (law != LAW_EXPONENTIAL)
        return fit_curve(law, powers[law], points);
    double largest = 1.0;
    EACH (const point_t, point, points)
        largest = fmax(largest, point->size);
    const double last_step = fmin(STEPS_A_UNIT * exp(log_steps_limit / largest), LAST_BASE_STEP);
    return search(law, FIRST_BASE_STEP, (int)last_step, points);
}

/*
 * How much worse than the closest curve another may fit before it is ruled out, at 95%. Scatter
 * about that curve widens it, so that errors which were understated do not make us sure.
 */
static double allowance(double least_misfit, size_t count)
{
    const size_t parameters = 3;
    if (count <= parameters)
        return chi_squared_95 * fmax(least_misfit, 1.0);
    const size_t degrees = count - parameters;
    return fmax(chi_squared_95, pow(stats_t_95(degrees), 2) * least_misfit / (double)degrees);
}

static estimate_t exponent_of(curve_t power, const GArray *points)
{
    const double limit = power.misfit + allowance(power.misfit, points->len);
    int first = LAST_EXPONENT_STEP;
    int last = 1;
    for (int step = 1; step <= LAST_EXPONENT_STEP; step++) {
        if (fit_curve(LAW_POWER, (double)step / STEPS_A_UNIT, points).misfit > limit)
            continue;
        first = MIN(first, step);
        last = step;
    }
    return (estimate_t){power.parameter, (double)(first - 1) / STEPS_A_UNIT,
                        last < LAST_EXPONENT_STEP ? (double)(last + 1) / STEPS_A_UNIT : NAN};
}

/* A fitted c has to earn its freedom, or c^n would always win over a short range. */
static double charged_misfit(curve_t curve)
{
    return curve.misfit + (curve.law == LAW_EXPONENTIAL ? 1.0 : 0.0);
}

static void choose_laws(growth_t *growth, curve_t power, const GArray *points)
{
    curve_t curves[LAW_COUNT];
    curve_t named = fit_law(LAW_CONSTANT, points);
    for (law_t law = 0; law < LAW_COUNT; law++) {
        curves[law] = fit_law(law, points);
        if (charged_misfit(curves[law]) < charged_misfit(named))
            named = curves[law];
    }
    const double least = fmin(named.misfit, power.misfit);
    const double limit = least + allowance(least, points->len);
    for (law_t law = 0; law < LAW_COUNT; law++)
        growth->allowed[law] = charged_misfit(curves[law]) <= limit;
    growth->best = growth->allowed[named.law] ? named : power;
    if (growth->allowed[LAW_CONSTANT])
        growth->best = curves[LAW_CONSTANT];
}

growth_t scale_fit_growth(const scale_point_t *timed, size_t count)
{
    growth_t growth = {
        .best = {LAW_POWER, NAN, NAN, NAN, NAN}, .exponent = {NAN, NAN, NAN}, .worst_miss = NAN};
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(point_t));
    EACH (const scale_point_t, point, FIRST_ROWS(timed, count)) {
        if (point->elapsed_s.count == 0)
            continue;
        const figure_t time = series_median(point->elapsed_s);
        /* As a share of the time. A 95% interval is four standard errors wide. */
        const double error = hypot(log(ratio(time.high, time.low)) / 4.0, law_error);
        if (!(point->value >= 1.0 && time.value > 0.0 && error > 0.0))
            return growth;
        APPEND(points, point_t, point->value, time.value, 1.0 / pow(error * time.value, 2));
    }
    const curve_t power = search(LAW_POWER, 1, LAST_EXPONENT_STEP, points);
    if (points->len < GROWTH_LEAST_POINTS || !isfinite(power.misfit))
        return growth;
    choose_laws(&growth, power, points);
    const bool is_past_search = power.parameter * STEPS_A_UNIT >= LAST_EXPONENT_STEP;
    if (growth.best.law != LAW_CONSTANT && growth.best.law != LAW_EXPONENTIAL && !is_past_search)
        growth.exponent = exponent_of(power, points);
    EACH (const point_t, point, points) {
        const double miss = fabs(curve_time_s(growth.best, point->size) / point->time_s - 1.0);
        growth.worst_miss = fmax(growth.worst_miss, miss);
    }
    /* Three standard errors a point. */
    growth.is_poor = growth.best.misfit > 9.0 * (points->len - 2);
    return growth;
}

char *growth_law_text(const growth_t *growth)
{
    /* Every law holds a constant, so none can be told from another. */
    if (growth->allowed[LAW_CONSTANT] || isnan(growth->best.misfit))
        return g_strdup("unclear");
    GString *const text = g_string_new(NULL);
    for (law_t law = 0; law < LAW_COUNT; law++) {
        if (growth->allowed[law])
            list_append(text, " or ", "%s", law_names[law]);
    }
    return g_string_free(text->len ? text : g_string_append(text, "none"), false);
}

/* Least squares for s in T(p) / T(1) - 1/p = s (1 - 1/p). */
static double serial_in_round(const scale_point_t *points, size_t count, double free_cores,
                              double one_thread_s, size_t round)
{
    double xy = 0.0;
    double xx = 0.0;
    for (const scale_point_t *point = points; point < points + count; point++) {
        if (point->value > free_cores || round >= point->elapsed_s.count)
            continue;
        const double ideal = 1.0 / point->value;
        xy += (1.0 - ideal) * (ratio(point->elapsed_s.values[round], one_thread_s) - ideal);
        xx += (1.0 - ideal) * (1.0 - ideal);
    }
    return ratio(xy, xx);
}

figure_t scale_fit_serial(const scale_point_t *points, size_t count, double free_cores)
{
    series_t one = {0};
    for (size_t i = 0; i < count; i++) {
        if (points[i].value == 1.0)
            one = points[i].elapsed_s;
    }
    g_autofree double *fractions = g_new(double, one.count);
    for (size_t round = 0; round < one.count; round++)
        fractions[round] = serial_in_round(points, count, free_cores, one.values[round], round);
    return series_median_anytime((series_t){fractions, one.count});
}
