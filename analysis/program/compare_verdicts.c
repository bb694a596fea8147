/* Each command's verdict in words, and whether its output is the baseline's. */
#include <math.h>
#include <string.h>

#include "analysis/program/compare.h"
#include "analysis/report/method.h"

/* Starting and ending a process takes about a millisecond. */
static const double shortest_s = 0.005;

enum {
    QUOTED_CHARACTERS = 70
};

static const char *unclear_sentence(report_t *report, const comparison_t *comparison,
                                    const entry_t *entry)
{
    if (comparison->entries[0].verdict == SPEED_FAILED)
        return report_format(report, "%s has no speedup, because the baseline failed.",
                             entry->label);
    const double tight = config_number(comparison->raw->config, "compare", "tight_pct") / 100;
    return report_format(report, "%s could not be told from A: its speedup is %s.%s", entry->label,
                         method_figure(report, entry->speedup),
                         figure_spread(entry->speedup) <= tight
                             ? ""
                             : " A longer `--time-limit` would narrow that.");
}

static const char *sentence(report_t *report, const comparison_t *comparison, const entry_t *entry)
{
    const figure_t gain = entry->speedup;
    const figure_t loss = {1.0 / gain.value, 1.0 / gain.high, 1.0 / gain.low, gain.rounds};
    switch (entry->verdict) {
    case SPEED_FASTER:
        return report_format(report, "%s is **faster**: %s times as fast as A.", entry->label,
                             method_figure(report, gain));
    case SPEED_SLOWER:
        return report_format(report, "%s is **slower**: it takes %s times as long as A.",
                             entry->label, method_figure(report, loss));
    case SPEED_WRONG:
        return report_format(report, "%s is **wrong**: its output had to be shown to be A's.",
                             entry->label);
    case SPEED_FAILED:
        return report_format(report, "%s **failed**, so it has no time.", entry->label);
    default:
        return unclear_sentence(report, comparison, entry);
    }
}

void compare_tell_verdicts(section_t *section, const comparison_t *comparison)
{
    report_t *const report = section->report;
    g_autoptr(GString) headline = g_string_new(NULL);
    double least_s = INFINITY;
    for (size_t i = 0; i < comparison->count; i++) {
        const entry_t *const entry = &comparison->entries[i];
        least_s = fmin(least_s, entry->time_s.value);
        if (entry->verdict == SPEED_BASELINE)
            continue;
        const char *const text = sentence(report, comparison, entry);
        g_string_append_printf(headline, "%s%s", headline->len ? " " : "", text);
        section_answer(section, "%s", text);
        if (entry->command->failure)
            section_warning(section, "%s: %s", entry->label,
                            report_message(report, entry->command->failure));
    }
    section_headline(section, "%s", headline->str);
    if (least_s < shortest_s)
        section_warning(section,
                        "A run of %s is in good part the starting of a process, which hides "
                        "differences in the work. Give the commands more to do.",
                        timed_seconds(report, least_s));
}

static const json_t *output_of(const timed_command_t *command)
{
    return measurement_output(command->measurement, "timed");
}

static bool varies(const timed_command_t *command)
{
    return json_is_true(json_object_get(output_of(command), "stdout_varies"));
}

/* Within one read of the limit, some may have been dropped. */
static bool was_cut(const timed_command_t *command)
{
    return json_get_number(output_of(command), "stdout_bytes") >
           (double)(PROCESS_OUTPUT_LIMIT - MIB);
}

sameness_t compare_outputs(const timed_command_t *baseline, const timed_command_t *command)
{
    if (!output_of(baseline) || !output_of(command) || was_cut(baseline) || was_cut(command))
        return OUTPUT_UNKNOWN;
    if (varies(baseline) || varies(command))
        return OUTPUT_VARIES;
    return g_str_equal(json_get_text(output_of(baseline), "stdout_sha256"),
                       json_get_text(output_of(command), "stdout_sha256"))
               ? OUTPUT_SAME
               : OUTPUT_DIFFERS;
}

static const char *quote_line(report_t *report, const char *start)
{
    if (!*start || *start == '\n')
        return *start ? "an empty line" : "nothing";
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    g_autofree char *cut =
        g_utf8_substring(line, 0, MIN(g_utf8_strlen(line, -1), QUOTED_CHARACTERS));
    return report_code(report, cut);
}

static const char *first_difference(report_t *report, const entry_t *baseline, const entry_t *entry)
{
    const char *const one = json_get_text(output_of(baseline->command), "stdout_start");
    const char *const other = json_get_text(output_of(entry->command), "stdout_start");
    size_t line = 1;
    size_t start = 0;
    size_t at = 0;
    for (; one[at] && one[at] == other[at]; at++) {
        if (one[at] == '\n') {
            line++;
            start = at + 1;
        }
    }
    if (one[at] == other[at])
        return report_format(
            report, ": it has %s bytes, and A's %s",
            number_grouped(json_get_number(output_of(entry->command), "stdout_bytes")).text,
            number_grouped(json_get_number(output_of(baseline->command), "stdout_bytes")).text);
    /* Of a long line, show the part that differs. */
    if (at - start > QUOTED_CHARACTERS / 2)
        start = (size_t)(g_utf8_prev_char(one + at - QUOTED_CHARACTERS / 4) - one);
    return report_format(report, ": on line %zu it has %s where A has %s", line,
                         quote_line(report, other + start), quote_line(report, one + start));
}

void compare_tell_outputs(section_t *section, const comparison_t *comparison)
{
    const entry_t *const baseline = &comparison->entries[0];
    g_autoptr(GString) same = g_string_new(NULL);
    for (const entry_t *entry = baseline; entry < baseline + comparison->count; entry++) {
        if (was_cut(entry->command))
            section_warning(
                section,
                "%s prints too much for its output to be compared: about %zu MiB are kept.",
                entry->label, PROCESS_OUTPUT_LIMIT / MIB);
        else if (varies(entry->command))
            section_warning(section,
                            "%s's output changes from run to run, so it cannot be compared. If it "
                            "prints a time, send that to standard error.",
                            entry->label);
        else if (entry->output == OUTPUT_DIFFERS)
            section_warning(section, "%s's output is not A's%s.", entry->label,
                            first_difference(section->report, baseline, entry));
        else if (entry->output == OUTPUT_SAME && entry != baseline)
            g_string_append_printf(same, "%s%s", same->len ? ", " : "", entry->label);
    }
    if (same->len && json_get_number(output_of(baseline->command), "stdout_bytes") > 0)
        section_answer(section, "The same standard output as A, in every run: %s.", same->str);
    else if (same->len)
        section_answer(section, "A and %s print nothing, so their results were not compared.",
                       same->str);
}
