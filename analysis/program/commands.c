#include "analysis/program/commands.h"

#include "analysis/report/method.h"

step_t *commands_plan_times(plan_t *plan)
{
    const commands_request_t *const request = plan->request;
    step_t *const step = plan_step(plan, (step_t){STEP_TIME, .is_optional = true});
    step->timing = (timing_t){.rounds = config_size(plan->config, "compare", "rounds"),
                              .limit_s = config_number(plan->config, "compare", "limit_s"),
                              .warm_ups = config_size(plan->config, "compare", "warm_ups"),
                              .tight = config_number(plan->config, "compare", "tight_pct") / 100};
    EACH (const command_line_t, command, request->commands) {
        const char *const name = plan_format(plan, "command-%u", command_index + 1);
        step_add(step, plan_command(name, command));
        json_t *const note =
            json_pack("{s:s, s:o}", "subject", name, "text", json_text(command->text));
        if (request->values)
            json_set_number(note, "value", g_array_index(request->values, double, command_index));
        json_push(plan->notes, "commands", note);
    }
    plan_pause(plan);
    return step;
}

static double first_run(const measurement_t *measurement, const char *reading)
{
    return json_get_number(measurement_timed(measurement, "first"), reading);
}

/* Whether the first run is the slowest of all, and takes `factor` times the median plus more. */
static bool starts_slowly(const measurement_t *measurement, const char *reading, double factor,
                          double more_s)
{
    const double first_s = first_run(measurement, reading);
    const series_t rounds = measurement_series(measurement, reading);
    bool is_slowest = true;
    for (size_t round = 0; round < rounds.count; round++)
        is_slowest &= rounds.values[round] <= first_s;
    return is_slowest && first_s > factor * series_median(rounds).value + more_s;
}

static timed_command_t *command_of(const raw_t *raw, const json_t *note)
{
    const char *const subject = json_get_text(note, "subject");
    const measurement_t *const measurement = measurement_of(raw, "%s", subject);
    const series_t elapsed_s = measurement_series(measurement, "elapsed_s");
    /* The wall clock has more room, as a first run reads its program from the disk. */
    const bool is_unsteady = starts_slowly(measurement, "cpu_s", 2.0, 0.01) ||
                             starts_slowly(measurement, "elapsed_s", 5.0, 0.25);
    return ARENA_MAKE(
        raw->arena, timed_command_t, raw, subject,
        .text = g_strdelimit(arena_text(raw->arena, json_get_text(note, "text")), "\r\n", ' '),
        .variant = json_get_text(note, "variant"), .size = json_get_number(note, "size"),
        .value = json_get_number(note, "value"), .measurement = measurement,
        .failure = measurement_failure(measurement), .elapsed_s = elapsed_s,
        .time_s = figure_without_range(series_median(elapsed_s)),
        .cpu_s = series_median(measurement_series(measurement, "cpu_s")).value,
        .is_unsteady = is_unsteady);
}

GPtrArray *commands_load(const raw_t *raw, const json_t *notes, size_t limit)
{
    const size_t count = json_array_size(notes);
    if (count == 0 || count > limit)
        return null_input(raw_error(raw), "%s/raw/%s/%s lists %zu commands, not 1 to %zu",
                          raw->results_dir, raw->study, RAW_MEASURED, count, limit);
    GPtrArray *const commands = arena_pointers(raw->arena);
    EACH (const json_t, note, notes)
        g_ptr_array_add(commands, command_of(raw, note));
    return *raw->damage ? NULL : commands;
}

void command_row(table_t *table, source_t source, const timed_command_t *command)
{
    table_row(table, source);
    TABLE_OFFER(table, PUT("variant", command->variant), PUT("size", command->size));
}

void command_tell_doubts(section_t *section, const timed_command_t *command, const char *name)
{
    if (command->failure)
        section_warning(section, "%s has no time: %s", name, phrase_message(command->failure));
    if (command->is_unsteady)
        section_warning(section,
                        "The first run of %s took %s, and the later ones %s. If a run changes its "
                        "input or leaves a cache, the later ones do less work: undo that before "
                        "each run with `--prepare`. If it only read files from the disk, measure "
                        "again.",
                        name, phrase_seconds(first_run(command->measurement, "elapsed_s")),
                        phrase_seconds(command->time_s.value));
    const double left_s = series_median(measurement_series(command->measurement, "left_s")).value;
    if (left_s > 0.0)
        section_warning(section,
                        "%s leaves work running when it ends. That took another %s, which is in "
                        "its time. Does it wait for what it starts?",
                        name, phrase_seconds(left_s));
}

void commands_tell_method(section_t *section, const GPtrArray *commands)
{
    EACH (const timed_command_t, command, commands) {
        if (command->elapsed_s.count == 0)
            continue;
        const size_t warm_ups = config_size(command->raw->config, "compare", "warm_ups");
        section_text(section,
                     "**How it was timed.** A time is from the start of the process to its end, on "
                     "the wall clock, and is %s, after %zu untimed run%s. Each round ran every "
                     "command once, in a new random order. A speedup is the median of the rounds' "
                     "ratios, and its interval allows for stopping as soon as it is tight.",
                     phrase_rounds(command->elapsed_s.count), warm_ups, plural(warm_ups));
        return;
    }
}

const char *phrase_seconds(double seconds)
{
    return fabs(seconds) < 1.0 ? phrase("%s ms", ROUNDED(1e3 * seconds))
                               : phrase("%s s", ROUNDED(seconds));
}
