/* The exponent k in time = c (mn)^k, fitted over a sweep of synthetic shapes. */
#include <math.h>

#include "analysis/metrics/statistics.h"
#include "analysis/worksheet/scaling.h"

static const column_t sweep_columns[] = {
    {"function", "Function", SHOW_CODE},
    {"dataset", "Shape", SHOW_TEXT},
    {"inputs", "m", SHOW_COUNT},
    {"outputs", "n", SHOW_COUNT},
    {"time_per_call_s", "Time a call (s)", SHOW_NUMBER},
    {"fitted_s", "Fitted (s)", SHOW_NUMBER},
};

static const column_t fit_columns[] = {
    {"function", "Function", SHOW_CODE},       {"exponent", "Exponent of mn", SHOW_NUMBER},
    {"r_squared", "R squared", SHOW_NUMBER},   {"exponent_m", "Of m alone", SHOW_NUMBER},
    {"exponent_n", "Of n alone", SHOW_NUMBER}, {"exponent_low", "Of mn, 95% from", SHOW_NUMBER},
    {"exponent_high", "to", SHOW_NUMBER},
};

static estimate_t fit_phase(const GPtrArray *sweep, const char *phase, table_t *points,
                            table_t *fits)
{
    const size_t count = sweep->len;
    g_autofree double *logs = g_new(double, 4 * count);
    double *const log_m = logs;
    double *const log_n = logs + count;
    double *const log_mn = logs + 2 * count;
    double *const log_time = logs + 3 * count;
    for (size_t i = 0; i < count; i++) {
        const json_t *const entry = measurement_output(sweep->pdata[i], "timed");
        log_m[i] = log(json_get_number(entry, "inputs"));
        log_n[i] = log(json_get_number(entry, "outputs"));
        log_mn[i] = log_m[i] + log_n[i];
        log_time[i] = log(series_median(scaling_time_per_call_s(sweep->pdata[i], phase)).value);
    }
    const line_t line = stats_fit_line(log_mn, log_time, count);
    const estimate_t exponent = stats_slope(line, count);
    /* The sweep has every pair of m and n, so a fit on one is not biased by the other. */
    TABLE_ADD(fits, SOURCE_TIMED, TEXT(phase), NUMBER(line.slope), NUMBER(line.r_squared),
              NUMBER(stats_fit_line(log_m, log_time, count).slope),
              NUMBER(stats_fit_line(log_n, log_time, count).slope), NUMBER(exponent.low),
              NUMBER(exponent.high));
    for (size_t i = 0; i < count; i++) {
        const json_t *const entry = measurement_output(sweep->pdata[i], "timed");
        TABLE_ADD(points, SOURCE_TIMED, TEXT(phase), TEXT(json_get_text(entry, "dataset")),
                  NUMBER(json_get_number(entry, "inputs")),
                  NUMBER(json_get_number(entry, "outputs")),
                  NUMBER(series_median(scaling_time_per_call_s(sweep->pdata[i], phase)).value),
                  NUMBER(exp(line.intercept + line.slope * log_mn[i])));
    }
    return exponent;
}

/* The caller owns the array, and the study its measurements. */
static GPtrArray *load_sweep(const raw_t *raw, GError **error)
{
    g_autoptr(GArray) inputs = config_numbers(raw->config, "scaling", "sweep_inputs");
    g_autoptr(GArray) outputs = config_numbers(raw->config, "scaling", "sweep_outputs");
    g_autoptr(GPtrArray) sweep = g_ptr_array_new();
    for (size_t i = 0; i < (size_t)inputs->len * outputs->len; i++) {
        const measurement_t *const shape = measurement_load(raw, error, SCALING_SHAPE, i);
        if (!shape)
            return NULL;
        g_ptr_array_add(sweep, (void *)shape);
    }
    return g_steal_pointer(&sweep);
}

static const char *judge(estimate_t exponent)
{
    if (isnan(exponent.low))
        return "too few shapes for an interval";
    if (exponent.low > 1.0)
        return "above 1";
    return exponent.high < 1.0 ? "below 1" : "its interval holds 1";
}

bool scaling_fit_render(const raw_t *raw, const scaling_shown_t *shown, GError **error)
{
    section_t *const section = shown->section;
    g_autoptr(GPtrArray) sweep = load_sweep(raw, error);
    if (!sweep)
        return false;
    if (sweep->len < 2) {
        section_warning(section, "No exponent was fitted: `sweep_inputs` and `sweep_outputs` in "
                                 "the `[scaling]` settings must give at least two shapes.");
        return true;
    }
    table_t *const points = REPORT_TABLE(section->report, "scaling_sweep", sweep_columns);
    table_t *const fits = REPORT_TABLE(section->report, "scaling_fit", fit_columns);
    g_autoptr(GString) exponents = g_string_new(NULL);
    for (size_t i = 0; i < PHASE_COUNT; i++) {
        const estimate_t exponent = fit_phase(sweep, phase_names[i], points, fits);
        g_string_append_printf(exponents, "%s**%s** for `%s` (%s)", i ? ", " : "",
                               number_rounded(exponent.value).text, phase_names[i],
                               judge(exponent));
    }
    table_label_data(points, "synthetic");
    table_label_data(fits, "synthetic");

    section_text(
        section,
        "**The exponent.** Over %zu synthetic shapes, time = c (mn)^k fits with k = %s. "
        "O(mn) means k = 1. Over a finite range, caches can raise k, and each call's fixed "
        "cost lower it.",
        (size_t)sweep->len, exponents->str);
    section_table(section, fits);
    section_plot(section, (plot_t){.name = "scaling_sweep",
                                   .table = points,
                                   .caption = "Time a call against mn on synthetic shapes"});
    return true;
}
