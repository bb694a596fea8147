/* `plab compare`: any commands beside the first. The figures, and their tables. */
#include "analysis/program/compare.h"

#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/metrics/formulas.h"

static const column_t columns[] = {
    {"command", "Command", SHOW_CODE},
    {"verdict", "Verdict", SHOW_TEXT},
    {"speedup", "Speedup", SHOW_NUMBER},
    {"ci_low", "From", SHOW_NUMBER},
    {"ci_high", "To", SHOW_NUMBER},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"ic_speedup", "IC speedup", SHOW_NUMBER},
    {"cpi_speedup", "CPI speedup", SHOW_NUMBER},
    {"l1_miss_pct", "L1 misses (%)", SHOW_NUMBER},
    {"peak_bytes", "Peak memory (bytes)", SHOW_COUNT},
    {"same_output", "Same output", SHOW_TEXT},
    {"label", "Label", SHOW_TEXT},
    {"rounds", "Rounds", SHOW_COUNT},
    {"time_low_s", "From", SHOW_NUMBER},
    {"time_high_s", "To", SHOW_NUMBER},
    {"cpu_s", "CPU time (s)", SHOW_NUMBER},
    {"instructions", "Instructions", SHOW_COUNT},
    {"cpi", "CPI", SHOW_NUMBER},
    {"l1_misses", "L1 misses", SHOW_COUNT},
    {"mispredictions", "Mispredictions", SHOW_COUNT},
};

static const column_t shown_columns[] = {
    {"label", "", SHOW_TEXT},
    {"command", "Command", SHOW_CODE},
    {"verdict", "Verdict", SHOW_TEXT},
    {"speedup", "Speedup", SHOW_NUMBER},
    {"time_s", "Time (s)", SHOW_NUMBER},
    {"cpu_s", "CPU (s)", SHOW_NUMBER},
    {"peak_kib", "Peak (KiB)", SHOW_COUNT},
};

static const column_t speedup_columns[] = {
    {"caption", "Command", SHOW_TEXT},   {"verdict", "Verdict", SHOW_TEXT},
    {"speedup", "Speedup", SHOW_NUMBER}, {"ci_low", "From", SHOW_NUMBER},
    {"ci_high", "To", SHOW_NUMBER},
};

static const column_t round_columns[] = {
    {"label", "Label", SHOW_TEXT},
    {"round", "Round", SHOW_COUNT},
    {"time_s", "Time (s)", SHOW_NUMBER},
};

static const char *const sameness_names[] = {[OUTPUT_UNKNOWN] = "",
                                             [OUTPUT_SAME] = "yes",
                                             [OUTPUT_DIFFERS] = "no",
                                             [OUTPUT_VARIES] = "varies"};

static void split_speedup(entry_t *entry, const measurement_t *baseline)
{
    const measurement_t *const own = entry->command->measurement;
    entry->cpu_speedup =
        series_speedup(measurement_series(baseline, "cpu_s"), measurement_series(own, "cpu_s"));
    if (measurement_route(baseline, COUNT_INSTRUCTIONS) !=
        measurement_route(own, COUNT_INSTRUCTIONS))
        return;
    entry->ic_speedup = speedup(baseline->counts.instructions, own->counts.instructions);
    /* Two runs of one round met the same clock, so their cycles are as their CPU times. */
    if (measurement_route(own, COUNT_CYCLES) == ROUTE_CLOCK)
        entry->cpi_speedup = figure_times(entry->cpu_speedup, 1.0 / entry->ic_speedup);
    else
        entry->cpi_speedup =
            figure_alone(speedup(baseline->counts.cycles, own->counts.cycles) / entry->ic_speedup);
}

static entry_t entry_of(const raw_t *raw, const timed_command_t *commands, size_t index)
{
    const timed_command_t *const command = &commands[index];
    const figure_t unknown = figure_alone(NAN);
    entry_t entry = {.command = command,
                     .label = {(char)('A' + index)},
                     .output = compare_outputs(&commands[0], command),
                     .time_s = unknown,
                     .speedup = unknown,
                     .cpu_s = NAN,
                     .cpu_speedup = unknown,
                     .ic_speedup = NAN,
                     .cpi_speedup = unknown};
    const bool needs_same = json_is_true(json_object_get(measured_notes(raw), "needs_same_output"));
    const speed_evidence_t evidence = {
        .has_failed = command->failure != NULL,
        .is_wrong = needs_same && index > 0 && !commands[0].failure && entry.output != OUTPUT_SAME,
        .is_baseline = index == 0,
        .speedup = series_speedup(commands[0].elapsed_s, command->elapsed_s),
    };
    entry.verdict = speed_verdict(evidence);
    if (!speed_verdict_is_timed(entry.verdict))
        return entry;
    entry.speedup = evidence.speedup;
    entry.time_s = series_median(command->elapsed_s);
    entry.cpu_s = series_median(measurement_series(command->measurement, "cpu_s")).value;
    split_speedup(&entry, commands[0].measurement);
    return entry;
}

static void add_row(table_t *table, table_t *shown, const entry_t *entry)
{
    const timed_command_t *const command = entry->command;
    const bool is_timed = speed_verdict_is_timed(entry->verdict);
    const counts_t counts = is_timed ? command->measurement->counts : counts_unknown();
    const double peak_bytes = is_timed ? json_get_number(command->note, "peak_bytes") : NAN;
    const char *const verdict = speed_verdict_names[entry->verdict];
    TABLE_ADD(table, SOURCE_TIMED | counts_source(&counts), TEXT(command->text), TEXT(verdict),
              NUMBER(entry->speedup.value), NUMBER(entry->speedup.low), NUMBER(entry->speedup.high),
              NUMBER(entry->time_s.value), NUMBER(entry->ic_speedup),
              NUMBER(entry->cpi_speedup.value), NUMBER(percent(counts.l1_misses, counts.accesses)),
              NUMBER(peak_bytes), TEXT(sameness_names[entry->output]), TEXT(entry->label),
              NUMBER(entry->time_s.rounds), NUMBER(entry->time_s.low), NUMBER(entry->time_s.high),
              NUMBER(entry->cpu_s), NUMBER(counts.instructions),
              NUMBER(equation_cpi(counts.cycles, counts.instructions)), NUMBER(counts.l1_misses),
              NUMBER(counts.mispredictions));
    TABLE_ADD(shown, SOURCE_TIMED, TEXT(entry->label), TEXT(command->text), TEXT(verdict),
              NUMBER(entry->speedup.value), NUMBER(entry->time_s.value), NUMBER(entry->cpu_s),
              NUMBER(peak_bytes / 1024));
}

static const table_t *rounds_table(report_t *report, const comparison_t *comparison)
{
    table_t *const table = REPORT_TABLE(report, "comparison_rounds", round_columns);
    for (size_t i = 0; i < comparison->count; i++) {
        const entry_t *const entry = &comparison->entries[i];
        for (size_t round = 0; round < entry->time_s.rounds; round++)
            TABLE_ADD(table, SOURCE_TIMED, TEXT(entry->label), NUMBER(round + 1),
                      NUMBER(entry->command->elapsed_s.values[round]));
    }
    return table;
}

/* For gnuplot, which misreads a row with a quotation mark inside a cell. */
static const table_t *speedups_table(report_t *report, const comparison_t *comparison)
{
    table_t *const table = REPORT_TABLE(report, "comparison_speedups", speedup_columns);
    for (size_t i = 0; i < comparison->count; i++) {
        const entry_t *const entry = &comparison->entries[i];
        g_autofree char *caption = g_strdup_printf("%s: %s", entry->label, entry->command->text);
        TABLE_ADD(table, SOURCE_TIMED, TEXT(g_strdelimit(caption, "\",;\t", ' ')),
                  TEXT(speed_verdict_names[entry->verdict]), NUMBER(entry->speedup.value),
                  NUMBER(entry->speedup.low), NUMBER(entry->speedup.high));
    }
    return table;
}

static void draw(section_t *section, const comparison_t *comparison)
{
    bool has_speedup = false;
    for (size_t i = 1; i < comparison->count; i++)
        has_speedup |= !isnan(comparison->entries[i].speedup.value);
    if (has_speedup)
        section_plot(section, (plot_t){.name = "comparison",
                                       .table = speedups_table(section->report, comparison),
                                       .caption = "Each command's speedup, with its interval"});
    const table_t *const rounds = rounds_table(section->report, comparison);
    if (table_rows(rounds) > 0)
        section_plot(section, (plot_t){.name = "comparison_rounds",
                                       .table = rounds,
                                       .caption = "The time of every run, round by round"});
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    comparison_t comparison = {.raw = raw};
    const timed_command_t *const commands =
        timed_commands_load(raw, COMPARED_LIMIT, &comparison.count, error);
    if (!commands)
        return false;
    table_t *const table = REPORT_TABLE(report, "comparison", columns);
    table_t *const shown = REPORT_VIEW(report, shown_columns);
    for (size_t i = 0; i < comparison.count; i++) {
        comparison.entries[i] = entry_of(raw, commands, i);
        add_row(table, shown, &comparison.entries[i]);
    }
    section_t *const section = report_section(report, study_compare.question, study_compare.title);
    section_table(section, shown);
    compare_tell_verdicts(section, &comparison);
    compare_tell_outputs(section, &comparison);
    draw(section, &comparison);
    compare_tell_counts(section, &comparison);
    if (!compare_tell_functions(section, &comparison, error))
        return false;
    timed_commands_method(section, commands, comparison.count);
    return true;
}

const study_t study_compare = {
    .name = "compare",
    .question = "",
    .title = "Which command is faster",
    .group = STUDY_COMMAND,
    .render = render,
};
