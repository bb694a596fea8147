#include "analysis/program/commands.h"

#include <math.h>

#include "analysis/report/method.h"

/*
 * A first run is far slower if it is the slowest of all, and takes so many times the median plus so
 * many seconds. The wall clock has more room, as a first run reads its program from the disk.
 */
static const struct {
    const char *reading;
    double factor;
    double extra_s;
} far_slower[] = {{"cpu_s", 2.0, 0.01}, {"elapsed_s", 5.0, 0.25}};

step_t *commands_plan_times(plan_t *plan)
{
    const commands_request_t *const request = plan->request;
    const timing_t timing = {
        .rounds = config_size(plan->config, "compare", "rounds"),
        .limit_s = config_number(plan->config, "compare", "limit_s"),
        .warm_ups = config_size(plan->config, "compare", "warm_ups"),
        .tight = config_number(plan->config, "compare", "tight_pct") / 100,
    };
    step_t *const step =
        plan_step(plan, (step_t){STEP_TIME, .is_optional = true, .timing = timing});
    json_t *const notes = json_array();
    json_object_set_new(plan->notes, "commands", notes);
    EACH (const command_line_t, command, request->commands) {
        const char *const name = plan_format(plan, "command-%u", command_index + 1);
        step_add(step, plan_command(name, command));
        json_t *const note =
            json_pack("{s:s, s:o}", "subject", name, "text", json_text(command->text));
        if (request->values)
            json_object_set_new(
                note, "value", json_measure(g_array_index(request->values, double, command_index)));
        json_array_append_new(notes, note);
    }
    plan_pause(plan);
    return step;
}

static double first_run(const measurement_t *measurement, const char *reading)
{
    return json_get_number(measurement_timed(measurement, "first"), reading);
}

static bool is_unsteady(const measurement_t *measurement)
{
    for (size_t i = 0; i < G_N_ELEMENTS(far_slower); i++) {
        const double first_s = first_run(measurement, far_slower[i].reading);
        const series_t rounds = measurement_series(measurement, far_slower[i].reading);
        bool is_slowest = true;
        for (size_t round = 0; round < rounds.count; round++)
            is_slowest &= rounds.values[round] <= first_s;
        if (is_slowest &&
            first_s > far_slower[i].factor * series_median(rounds).value + far_slower[i].extra_s)
            return true;
    }
    return false;
}

static timed_command_t command_of(const json_t *note, const measurement_t *measurement)
{
    char *const text = arena_text(measurement->raw->arena, json_get_text(note, "text"));
    const series_t elapsed_s = measurement_series(measurement, "elapsed_s");
    return (timed_command_t){
        .subject = json_get_text(note, "subject"),
        .text = g_strdelimit(text, "\r\n", ' '),
        .variant = json_get_text(note, "variant"),
        .size = json_get_number(note, "size"),
        .value = json_get_number(note, "value"),
        .measurement = measurement,
        .failure = measurement_failure(measurement),
        .elapsed_s = elapsed_s,
        .time_s = figure_without_range(series_median(elapsed_s)),
        .cpu_s = series_median(measurement_series(measurement, "cpu_s")).value,
        .is_unsteady = is_unsteady(measurement),
    };
}

bool commands_load(timed_commands_t *commands, const raw_t *raw, const json_t *notes, size_t limit,
                   GError **error)
{
    const size_t count = json_array_size(notes);
    if (count == 0 || count > limit)
        return fail_input(error, "%s/raw/%s/%s lists %zu commands, not 1 to %zu", raw->results_dir,
                          raw->study, RAW_MEASURED, count, limit);
    timed_command_t *const items = ARENA_NEW(raw->arena, timed_command_t, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *const note = json_array_get(notes, i);
        const measurement_t *const measurement =
            measurement_load(raw, error, "%s", json_get_text(note, "subject"));
        if (!measurement)
            return false;
        items[i] = command_of(note, measurement);
    }
    *commands = (timed_commands_t){items, count};
    return true;
}

void command_row(table_t *table, source_t source, const timed_command_t *command)
{
    table_row(table, source);
    if (table_find_column(table, "variant") < table->column_count)
        TABLE_SET(table, PUT("variant", command->variant));
    if (table_find_column(table, "size") < table->column_count)
        TABLE_SET(table, PUT("size", command->size));
}

void command_tell_doubts(section_t *section, const timed_command_t *command, const char *name)
{
    report_t *const report = section->report;
    if (command->failure)
        section_warning(section, "%s has no time: %s", name,
                        report_message(report, command->failure));
    if (command->is_unsteady)
        section_warning(section,
                        "The first run of %s took %s, and the later ones %s. If a run changes its "
                        "input or leaves a cache, the later ones do less work: undo that before "
                        "each run with `--prepare`. If it only read files from the disk, measure "
                        "again.",
                        name,
                        commands_seconds(report, first_run(command->measurement, "elapsed_s")),
                        commands_seconds(report, command->time_s.value));
    const double left_s = series_median(measurement_series(command->measurement, "left_s")).value;
    if (left_s > 0.0)
        section_warning(
            section,
            "%s leaves work running when it ends. That took another %s, which is in its "
            "time. Does it wait for what it starts?",
            name, commands_seconds(report, left_s));
}

void commands_tell_method(section_t *section, timed_commands_t commands)
{
    const timed_command_t *timed = commands.items;
    while (timed < commands.items + commands.count && timed->elapsed_s.count == 0)
        timed++;
    if (timed == commands.items + commands.count)
        return;
    const size_t warm_ups = config_size(timed->measurement->raw->config, "compare", "warm_ups");
    section_text(section,
                 "**How it was timed.** A time is from the start of the process to its end, on the "
                 "wall clock, and is %s, after %zu untimed run%s. Each round ran every command "
                 "once, in a new random order. A speedup is the median of the rounds' ratios, and "
                 "its interval allows for stopping as soon as it is tight.",
                 method_rounds(section->report, timed->elapsed_s.count), warm_ups,
                 plural(warm_ups));
}

const char *commands_seconds(report_t *report, double seconds)
{
    if (fabs(seconds) < 1.0)
        return report_format(report, "%s ms", number_rounded(1e3 * seconds).text);
    return report_format(report, "%s s", number_rounded(seconds).text);
}
