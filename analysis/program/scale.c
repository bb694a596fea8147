#include "analysis/program/scale.h"

bool scaled_load(scaled_t *scaled, const raw_t *raw, report_t *report, GError **error)
{
    scaled->commands = timed_commands_load(raw, SCALED_LIMIT, &scaled->count, error);
    if (!scaled->commands)
        return false;
    scaled->pattern = report_code(report, json_get_text(measured_notes(raw), "pattern"));
    for (size_t i = 0; i < scaled->count; i++) {
        const timed_command_t *const command = &scaled->commands[i];
        const double value = json_get_number(command->note, "value");
        if (!(value >= 1.0))
            return fail_input(error, "%s/raw/%s/%s has no value for command %zu", raw->results_dir,
                              raw->study, RAW_MEASURED, i + 1);
        scaled->points[i] = (scale_point_t){value, command->elapsed_s};
    }
    return true;
}

void scaled_tell_method(section_t *section, const scaled_t *scaled)
{
    for (size_t i = 0; i < scaled->count; i++) {
        if (scaled->commands[i].failure)
            section_warning(section, "%s has no time and is not in the fit: %s",
                            number_grouped(scaled->points[i].value).text,
                            report_message(section->report, scaled->commands[i].failure));
    }
    timed_commands_method(section, scaled->commands, scaled->count);
}
