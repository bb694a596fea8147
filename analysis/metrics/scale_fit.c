#include "analysis/metrics/scale_fit.h"

#include <math.h>

#include "analysis/metrics/formulas.h"

/* However often it is timed, no real program follows a law more closely than about this. */
static const double law_error = 0.015;

growth_t scale_fit_growth(const scale_point_t *points, size_t count)
{
    g_autofree growth_point_t *medians = g_new(growth_point_t, count);
    size_t timed = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].elapsed_s.count == 0)
            continue;
        const figure_t time = series_median(points[i].elapsed_s);
        /* A 95% interval is four standard errors wide. */
        const double error = log(ratio(time.high, time.low)) / 4.0;
        medians[timed++] = (growth_point_t){points[i].value, time.value, hypot(error, law_error)};
    }
    return growth_fit(medians, timed);
}

char *growth_law_text(const growth_t *growth)
{
    /* Every law holds a constant, so none can be told from another. */
    if (growth->allowed[LAW_CONSTANT] || isnan(growth->best.misfit))
        return g_strdup("unclear");
    GString *const text = g_string_new(NULL);
    for (law_t law = 0; law < LAW_COUNT; law++) {
        if (growth->allowed[law])
            g_string_append_printf(text, "%s%s", text->len ? " or " : "", law_names[law]);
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
