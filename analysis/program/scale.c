/* `plab scale`: the law by which a time grows with a size, or shrinks with threads. */
#include "analysis/metrics/formulas.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"

/* A speedup whose whole interval is this far from the fit speaks against Amdahl's law. */
static const double misfit_factor = 1.1;

static void plan(plan_t *plan)
{
    const commands_request_t *const request = plan->request;
    json_set_text(plan->notes, "pattern", request->pattern);
    commands_plan_times(plan);
}

static const GPtrArray *load(const raw_t *raw)
{
    const GPtrArray *const commands =
        commands_load(raw, json_at(measured_notes(raw), "commands"), SCALED_LIMIT);
    EACH (const timed_command_t, command, commands) {
        if (!(command->value >= 1.0))
            return null_input(raw_error(raw), "%s/raw/%s/%s has no value for command %u",
                              raw->results_dir, raw->study, RAW_MEASURED, command_index + 1);
    }
    return commands;
}

/* What a first run leaves behind may shorten the others too, by too little to be noticed. */
static bool is_any_unsteady(const GPtrArray *commands)
{
    bool is_any = false;
    EACH (const timed_command_t, command, commands)
        is_any |= command->is_unsteady;
    return is_any;
}

/* With no rounds if one is unsteady. The caller owns them. */
static scale_point_t *points_of(const GPtrArray *commands)
{
    scale_point_t *const points = g_new0(scale_point_t, commands->len);
    const bool are_sound = !is_any_unsteady(commands);
    EACH (const timed_command_t, command, commands)
        points[command_index] =
            (scale_point_t){command->value, are_sound ? command->elapsed_s : (series_t){0}};
    return points;
}

static const char *status_of(const timed_command_t *command)
{
    if (command->failure)
        return "failed";
    return command->is_unsteady ? "unsteady" : "timed";
}

static void tell_answer(section_t *section, const GPtrArray *commands, const char *text)
{
    if (is_any_unsteady(commands))
        text = "**Nothing was fitted**, because a first run was far slower than the timed ones.";
    section_headline(section, "%s", text);
    section_answer(section, "%s", text);
    EACH (const timed_command_t, command, commands)
        command_tell_doubts(section, command, phrase_code(command->text));
}

static const char *curve_name(curve_t curve)
{
    if (isnan(curve.misfit))
        return "";
    if (curve.law == LAW_POWER)
        return phrase("n^%.2f", curve.parameter);
    return curve.law == LAW_EXPONENTIAL ? phrase("%.2f^n", curve.parameter) : law_names[curve.law];
}

growth_t scale_tabulate_sizes(table_t *growth, table_t *fit, const GPtrArray *commands)
{
    g_autofree scale_point_t *points = points_of(commands);
    const growth_t fitted = scale_fit_growth(points, commands->len);
    const curve_t best = fitted.best;
    EACH (const timed_command_t, command, commands) {
        command_row(growth, SOURCE_TIMED, command);
        TABLE_SET(growth, PUT("value", command->value), PUT("time_s", command->time_s),
                  PUT("cpu_s", command->cpu_s), PUT("status", status_of(command)),
                  PUT("fitted_s", command->failure ? NAN : curve_time_s(best, command->value)));
    }
    g_autofree char *law = growth_law_text(&fitted);
    command_row(fit, SOURCE_TIMED, commands->pdata[0]);
    TABLE_SET(fit, PUT("law", law), PUT("exponent", fitted.exponent),
              PUT("closest_law", curve_name(best)), PUT("start_up_s", best.start_s),
              PUT("factor_s", best.factor),
              PUT("base", best.law == LAW_EXPONENTIAL ? best.parameter : NAN),
              PUT("worst_miss_pct", 100 * fitted.worst_miss));
    return fitted;
}

static const char *exponent_sentence(estimate_t exponent)
{
    if (isnan(exponent.value))
        return "";
    if (isnan(exponent.high))
        return phrase(" As a power of n, the exponent is %.2f or more.", exponent.low);
    return phrase(" As a power of n, the exponent is **%.2f** (95%% interval %.2f to %.2f).",
                  exponent.value, floor(100 * exponent.low) / 100, ceil(100 * exponent.high) / 100);
}

static const char *law_sentence(const growth_t *growth, const table_t *fit)
{
    size_t allowed = 0;
    for (law_t each = 0; each < LAW_COUNT; each++)
        allowed += growth->allowed[each];
    if (isnan(growth->best.misfit))
        return "Fewer than three sizes have a time, so no law was fitted.";
    if (growth->allowed[LAW_CONSTANT])
        return "These times do not show how the work grows: a constant cannot be ruled out. Try "
               "more and larger values, and check that the program uses them.";
    if (allowed == 0)
        return "**None** of the usual laws fits.";
    if (allowed > 1)
        return phrase("The data cannot tell whether the time grows as **%s**. More values "
                      "over a wider range may, with a tiny one to fix the start-up time.",
                      table_text(fit, 0, "law"));
    return phrase("%s **%s**.", growth->is_poor ? "The closest law is" : "The time grows as",
                  table_text(fit, 0, "closest_law"));
}

static void present_sizes(const raw_t *raw, report_t *report)
{
    const GPtrArray *const commands = load(raw);
    if (!commands)
        return;
    table_t *const table = report_add_table(report, "growth");
    table_t *const fit = report_add_table(report, "growth_fit");
    const growth_t growth = scale_tabulate_sizes(table, fit, commands);
    const char *const closest = table_text(fit, 0, "closest_law");

    section_t *const section = study_section(report);
    section_screen(section, SCREEN_FINDINGS);
    section_text(section,
                 "%s was timed with each n in place of `{}`. Each law was fitted as a start-up "
                 "time plus a factor times the law. They are laws of time, not of steps: caches "
                 "can make a linear program look like n log n.",
                 phrase_code(json_get_text(measured_notes(raw), "pattern")));
    section_table(section, table);
    tell_answer(section, commands,
                phrase("%s%s", law_sentence(&growth, fit), exponent_sentence(growth.exponent)));
    if (*closest && growth.best.law != LAW_CONSTANT)
        section_answer(section, "The closest fit, %s, allows %s for start-up.", closest,
                       phrase_seconds(growth.best.start_s));
    if (*closest && growth.is_poor)
        section_warning(section,
                        "The fit misses one time by %.0f%%, which noise does not explain. The cost "
                        "of a step may change with n, as when the data outgrow a cache; try the "
                        "small and the large values apart.",
                        100 * growth.worst_miss);
    if (*closest)
        SECTION_PLOT(section, table, "Time against size, with the closest law",
                     .argument = closest);
    commands_tell_method(section, commands);
}

const study_t study_scale = {
    .name = "scale",
    .question = "",
    .title = "How the time grows",
    .group = STUDY_COMMAND,
    .plan = plan,
    .present = present_sizes,
};

figure_t scale_tabulate_threads(table_t *scaling, table_t *fit, const GPtrArray *commands,
                                double free_cores)
{
    g_autofree scale_point_t *points = points_of(commands);
    const figure_t serial =
        figure_without_range(scale_fit_serial(points, commands->len, free_cores));
    EACH (const timed_command_t, command, commands) {
        const double threads = command->value;
        const figure_t gain = figure_without_range(
            series_speedup(points[0].elapsed_s, points[command_index].elapsed_s));
        const bool is_fitted = !isnan(serial.value) && gain.rounds > 0 && threads <= free_cores;
        command_row(scaling, SOURCE_TIMED, command);
        TABLE_SET(
            scaling, PUT("threads", threads), PUT("time_s", command->time_s.value),
            PUT("speedup", gain), PUT("efficiency_pct", 100 * gain.value / threads),
            PUT("fitted_speedup", is_fitted ? amdahl_speedup(1.0 - serial.value, threads) : NAN),
            PUT("in_fit", is_fitted ? "yes" : "no"), PUT("status", status_of(command)));
    }
    command_row(fit, SOURCE_TIMED, commands->pdata[0]);
    TABLE_SET(fit, PUT("serial_pct", figure_times(serial, 100)),
              PUT("amdahl_max", amdahl_bound(1.0 - serial.value)), PUT("free_cores", free_cores));
    return serial;
}

static const char *serial_sentence(figure_t serial, double cores)
{
    if (isnan(serial.value))
        return phrase("There is no serial fraction: it takes times with one thread and with "
                      "more, each with a free core, and %.0f %s free.",
                      cores, cores == 1.0 ? "was" : "were");
    const char *const pct = phrase_figure(figure_times(serial, 100));
    if (figure_is_above(serial, 1.0))
        return "More threads make it **slower**, which Amdahl's law cannot describe. Look for a "
               "lock, false sharing, or too little work a thread.";
    if (figure_is_below(serial, 0.0))
        return "The speedup is **more than** the number of threads, which Amdahl's law cannot "
               "describe. More cores bring more cache; or the work differs with the threads.";
    if (!figure_is_below(serial, 1.0))
        return phrase("Threads bring **no clear gain**: the serial percentage is %s. Check "
                      "that the program takes its count from `OMP_NUM_THREADS` or `{}`.",
                      pct);
    if (!figure_is_above(serial, 0.0))
        return phrase(
            "The serial percentage is **%s**, so these runs show no limit to the speedup.", pct);
    return phrase("The serial percentage is **%s**. By Amdahl's law, no number of threads "
                  "makes it more than **%.3g** times as fast (%.3g to %.3g).",
                  pct, amdahl_bound(1.0 - serial.value), amdahl_bound(1.0 - serial.high),
                  amdahl_bound(1.0 - serial.low));
}

static void tell_cores(section_t *section, const json_t *load, double most, double cores,
                       bool are_given)
{
    const double cpus = json_get_number(load, "cpus");
    const char *const measured =
        phrase("So many of the %.0f CPUs were free; `--cores` sets another number.", cpus);
    if (most > cores)
        section_warning(
            section,
            "Counts above %.0f are left out of the fit, because their threads share cores. %s",
            cores, are_given ? "That number was given, not measured." : measured);
    if (json_get_flag(load, "has_siblings") && fmin(most, cores) > fmax(cpus / 2, 1.0))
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

static void present_threads(const raw_t *raw, report_t *report)
{
    const GPtrArray *const commands = load(raw);
    if (!commands)
        return;
    const timed_command_t *const first = commands->pdata[0];
    const timed_command_t *const last = commands->pdata[commands->len - 1];
    const json_t *const machine = measurement_timed(first->measurement, "load");
    const double given = config_number(raw->config, "scale", "cores");
    const double cores = given > 0.0 ? given : json_get_number(machine, "free_cores");
    table_t *const table = report_add_table(report, "thread_scaling");
    const figure_t serial =
        scale_tabulate_threads(table, report_add_table(report, "thread_fit"), commands, cores);

    section_t *const section = study_section(report);
    section_screen(section, SCREEN_FINDINGS);
    section_text(section,
                 "%s was timed with each thread count p in `OMP_NUM_THREADS` and in place of any "
                 "`{}`. Amdahl's law has a fraction s of the one-thread time stay serial, so that "
                 "the speedup is 1 / (s + (1 - s) / p). Start-up and the threads' own costs count "
                 "as serial.",
                 phrase_code(json_get_text(measured_notes(raw), "pattern")));
    section_table(section, table);
    tell_answer(section, commands,
                first->failure ? "There is no serial fraction, as one thread has no time."
                               : serial_sentence(serial, cores));
    tell_misfit(section, table);
    tell_cores(section, machine, last->value, cores, given > 0.0);
    if (!isnan(table_number(table, 0, "speedup")))
        SECTION_PLOT(section, table, "Measured speedup against the ideal and the fit");
    commands_tell_method(section, commands);
}

const study_t study_threads = {
    .name = "threads",
    .question = "",
    .title = "What more threads give",
    .group = STUDY_COMMAND,
    .plan = plan,
    .present = present_threads,
};
