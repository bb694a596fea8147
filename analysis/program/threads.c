/* `plab scale --threads`: speedup against threads, and Amdahl's serial fraction. */
#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/metrics/amdahl.h"
#include "analysis/program/scale.h"
#include "analysis/report/method.h"

static const column_t columns[] = {
    {"threads", "Threads", SHOW_COUNT},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"speedup", "Speedup", SHOW_NUMBER},
    {"ci_low", "From", SHOW_NUMBER},
    {"ci_high", "To", SHOW_NUMBER},
    {"efficiency_pct", "Efficiency (%)", SHOW_NUMBER},
    {"fitted_speedup", "Fitted", SHOW_NUMBER},
    {"in_fit", "In fit", SHOW_TEXT},
    {"status", "Status", SHOW_NEVER},
};

static const column_t fit_columns[] = {
    {"serial_pct", "Serial (%)", SHOW_NUMBER}, {"amdahl_max", "Most speedup", SHOW_NUMBER},
    {"ci_low_pct", "From", SHOW_NUMBER},       {"ci_high_pct", "To", SHOW_NUMBER},
    {"free_cores", "Free cores", SHOW_COUNT},
};

/* A speedup whose whole interval is this far from the fit speaks against the law. */
static const double misfit_factor = 1.1;

static const json_t *load_of(const raw_t *raw)
{
    return json_object_get(measured_notes(raw), "load");
}

static double free_cores(const raw_t *raw)
{
    const double given = config_number(raw->config, "scale", "cores");
    return given > 0.0 ? given : json_get_number(load_of(raw), "free_cores");
}

static const char *serial_sentence(report_t *report, figure_t serial, double cores)
{
    if (isnan(serial.value))
        return report_format(report,
                             "There is no serial fraction: it takes times with one thread and with "
                             "more, each with a free core, and %.0f %s free.",
                             cores, cores == 1.0 ? "was" : "were");
    const char *const pct = method_figure(report, figure_times(serial, 100));
    if (figure_is_above(serial, 1.0))
        return "More threads make it **slower**, which Amdahl's law cannot describe. Look for a "
               "lock, false sharing, or too little work a thread.";
    if (figure_is_below(serial, 0.0))
        return "The speedup is **more than** the number of threads, which Amdahl's law cannot "
               "describe. More cores bring more cache; or the work differs with the threads.";
    if (!figure_is_below(serial, 1.0))
        return report_format(report,
                             "Threads bring **no clear gain**: the serial percentage is %s. Check "
                             "that the program takes its count from `OMP_NUM_THREADS` or `{}`.",
                             pct);
    if (!figure_is_above(serial, 0.0))
        return report_format(
            report, "The serial percentage is **%s**, so these runs show no limit to the speedup.",
            pct);
    return report_format(report,
                         "The serial percentage is **%s**. By Amdahl's law, no number of threads "
                         "makes it more than **%.3g** times as fast (%.3g to %.3g).",
                         pct, amdahl_bound(1.0 - serial.value), amdahl_bound(1.0 - serial.high),
                         amdahl_bound(1.0 - serial.low));
}

static void tell_cores(section_t *section, const raw_t *raw, const scaled_t *scaled)
{
    const double cores = free_cores(raw);
    const json_t *const load = load_of(raw);
    const double most = scaled->points[scaled->count - 1].value;
    if (most > cores)
        section_warning(section,
                        "Counts above %.0f are left out of the fit, because their threads share "
                        "cores. %s",
                        cores,
                        config_number(raw->config, "scale", "cores") > 0.0
                            ? "That number was given, not measured."
                            : report_format(section->report,
                                            "So many of the %.0f CPUs were free; `--cores` sets "
                                            "another number.",
                                            json_get_number(load, "cpus")));
    if (json_is_true(json_object_get(load, "has_siblings")) &&
        fmin(most, cores) > fmax(json_get_number(load, "cpus") / 2, 1.0))
        section_warning(section, "This machine's CPUs are hardware threads, which share cores and "
                                 "so pass for serial work. `--cores` keeps the fit to real cores.");
}

static void tell_misfit(section_t *section, const table_t *table)
{
    for (size_t row = 0; row < table_rows(table); row++) {
        const double fitted = table_number(table, row, "fitted_speedup");
        if (table_number(table, row, "ci_high") * misfit_factor < fitted ||
            table_number(table, row, "ci_low") / misfit_factor > fitted) {
            section_warning(section,
                            "Amdahl's law fits poorly: with %.0f threads it gives %.3g, and %.3g "
                            "was measured. It knows nothing of costs that grow with the threads.",
                            table_number(table, row, "threads"), fitted,
                            table_number(table, row, "speedup"));
            return;
        }
    }
}

static const table_t *speedup_table(report_t *report, const scaled_t *scaled, double serial,
                                    double cores)
{
    table_t *const table = REPORT_TABLE(report, "thread_scaling", columns);
    for (size_t i = 0; i < scaled->count; i++) {
        const scale_point_t point = scaled->points[i];
        const figure_t gain = series_speedup(scaled->points[0].elapsed_s, point.elapsed_s);
        const bool is_fitted = !isnan(serial) && gain.rounds > 0 && point.value <= cores;
        TABLE_ADD(table, SOURCE_TIMED, NUMBER(point.value),
                  NUMBER(series_median(point.elapsed_s).value), NUMBER(gain.value),
                  NUMBER(gain.low), NUMBER(gain.high), NUMBER(100 * gain.value / point.value),
                  NUMBER(is_fitted ? amdahl_speedup(1.0 - serial, point.value) : NAN),
                  TEXT(is_fitted ? "yes" : "no"),
                  TEXT(scaled->commands[i].failure ? "failed" : "timed"));
    }
    return table;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    scaled_t scaled;
    if (!scaled_load(&scaled, raw, report, error))
        return false;
    const double cores = free_cores(raw);
    const figure_t serial = scale_fit_serial(scaled.points, scaled.count, cores);
    const table_t *const table = speedup_table(report, &scaled, serial.value, cores);
    TABLE_ADD(REPORT_TABLE(report, "thread_fit", fit_columns), SOURCE_TIMED,
              NUMBER(100 * serial.value), NUMBER(amdahl_bound(1.0 - serial.value)),
              NUMBER(100 * serial.low), NUMBER(100 * serial.high), NUMBER(cores));

    section_t *const section = report_section(report, study_threads.question, study_threads.title);
    section_text(section,
                 "%s was timed with each thread count p in `OMP_NUM_THREADS` and in place of any "
                 "`{}`. Amdahl's law has a fraction s of the one-thread time stay serial, so that "
                 "the speedup is 1 / (s + (1 - s) / p). Start-up and the threads' own costs count "
                 "as serial.",
                 scaled.pattern);
    section_table(section, table);
    const char *const text = serial_sentence(report, serial, cores);
    section_headline(section, "%s", text);
    section_answer(section, "%s", text);
    tell_misfit(section, table);
    tell_cores(section, raw, &scaled);
    if (scaled.points[0].elapsed_s.count > 0)
        section_plot(section,
                     (plot_t){.name = "thread_scaling",
                              .table = table,
                              .caption = "Measured speedup against the ideal and the fit"});
    scaled_tell_method(section, &scaled);
    return true;
}

const study_t study_threads = {
    .name = "threads",
    .question = "",
    .title = "What more threads give",
    .group = STUDY_COMMAND,
    .render = render,
};
