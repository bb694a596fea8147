#include "analysis/program/timed_commands.h"

#include <math.h>

#include "analysis/report/method.h"

/* Others' share of the CPUs from which the times are in doubt. */
static const double busy_share = 0.25;

const timed_command_t *timed_commands_load(const raw_t *raw, size_t limit, size_t *count,
                                           GError **error)
{
    const json_t *const notes = json_object_get(measured_notes(raw), "commands");
    *count = json_array_size(notes);
    if (*count == 0 || *count > limit) {
        set_input_error(error, "%s/raw/%s/%s lists %zu commands, not 1 to %zu", raw->results_dir,
                        raw->study, RAW_MEASURED, *count, limit);
        return NULL;
    }
    timed_command_t *const commands = raw_keep(raw, g_new0(timed_command_t, *count), g_free);
    for (size_t i = 0; i < *count; i++) {
        timed_command_t *const command = &commands[i];
        command->measurement = measurement_load(raw, error, TIMED_COMMAND_NAME, i + 1);
        if (!command->measurement)
            return NULL;
        command->note = json_array_get(notes, i);
        command->text = g_strdelimit(
            raw_keep(raw, g_strdup(json_get_text(command->note, "text")), g_free), "\r\n", ' ');
        command->failure = measurement_failure(command->measurement);
        command->elapsed_s = measurement_series(command->measurement, "elapsed_s");
    }
    return commands;
}

void timed_commands_method(section_t *section, const timed_command_t *commands, size_t count)
{
    size_t rounds = 0;
    for (size_t i = 0; i < count; i++)
        rounds = MAX(rounds, commands[i].elapsed_s.count);
    if (rounds == 0)
        return;
    const raw_t *const raw = commands[0].measurement->raw;
    const size_t warm_ups = config_size(raw->config, "compare", "warm_ups");
    section_text(section,
                 "**How it was timed.** A time is from the start of the process to its end, on the "
                 "wall clock, and is %s, after %zu untimed run%s. Each round ran every command "
                 "once, in a new random order. A speedup is the median of the rounds' ratios, and "
                 "its interval allows for stopping as soon as it is tight.",
                 method_rounds(section->report, rounds), warm_ups, warm_ups == 1 ? "" : "s");
    const json_t *const load = json_object_get(measured_notes(raw), "load");
    const double others = json_get_number(load, "others");
    const double cpus = json_get_number(load, "cpus");
    if (others > busy_share * cpus)
        section_warning(section,
                        "Other programs kept %.1f of the %.0f CPUs busy, so these times are of a "
                        "shared machine. For better ones, measure again when it is idle.",
                        others, cpus);
}

const char *timed_seconds(report_t *report, double seconds)
{
    if (fabs(seconds) < 1.0)
        return report_format(report, "%s ms", number_rounded(1e3 * seconds).text);
    return report_format(report, "%s s", number_rounded(seconds).text);
}
