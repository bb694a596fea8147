/* `plab compare`: each command's verdict beside the first, and whether it is still right. */
#include <math.h>

#include "analysis/metrics/formulas.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"

/* Starting and ending a process takes about a millisecond. */
static const double shortest_s = 0.005;

/* From this on, a change in the use of the CPUs is worth a sentence. */
static const double notable_factor = 1.1;

static const char *const sameness_names[] = {[OUTPUT_UNKNOWN] = "",
                                             [OUTPUT_SAME] = "yes",
                                             [OUTPUT_DIFFERS] = "no",
                                             [OUTPUT_VARIES] = "varies"};

static void plan(plan_t *plan)
{
    const commands_request_t *const request = plan->request;
    step_t *const step = commands_plan_times(plan);
    step->timing.outputs = &request->outputs;
    step->timing.check = request->check ? &request->check->process : NULL;
    json_object_set_new(plan->notes, "needs_same_output", json_boolean(request->needs_same_output));
    json_object_set_new(plan->notes, "is_output_exact",
                        json_boolean(request->outputs.tolerance == 0 && !request->outputs.ignored));
    if (request->check)
        json_object_set_new(plan->notes, "check", json_text(request->check->text));
    compare_plan_why(plan, step);
}

/* What the timing found of its output; see `outputs` in timing_t. */
static const json_t *finding(const timed_command_t *command, const char *name)
{
    return json_object_get(measurement_timed(command->measurement, "stdout"), name);
}

static const json_t *note(const timed_command_t *command, const char *name)
{
    return json_object_get(measured_notes(command->measurement->raw), name);
}

static sameness_t sameness(const timed_command_t *baseline, const timed_command_t *command)
{
    if (!finding(baseline, "has_lines") || !finding(command, "has_lines") ||
        finding(baseline, "is_cut") || finding(command, "is_cut"))
        return OUTPUT_UNKNOWN;
    if (finding(baseline, "varies") || finding(command, "varies"))
        return OUTPUT_VARIES;
    return finding(command, "difference") ? OUTPUT_DIFFERS : OUTPUT_SAME;
}

/* Unknown unless both are right, and their timed runs do all of their work. */
static figure_t speedup_over(const contender_t *before, const timed_command_t *command,
                             const char *reading)
{
    if (!speed_verdict_is_timed(before->verdict) || before->command->is_unsteady ||
        command->is_unsteady)
        return figure_alone(NAN);
    return figure_without_range(
        series_speedup(measurement_series(before->command->measurement, reading),
                       measurement_series(command->measurement, reading)));
}

static contender_t contender_of(const timed_command_t *command, const contender_t *baseline)
{
    const contender_t itself = {.command = command, .verdict = SPEED_BASELINE};
    const contender_t *const first = baseline ? baseline : &itself;
    const sameness_t output = sameness(first->command, command);
    const bool must_be_same = baseline && speed_verdict_is_timed(baseline->verdict) &&
                              json_is_true(note(command, "needs_same_output"));
    const speed_evidence_t evidence = {
        .has_failed = command->failure != NULL,
        .is_wrong = finding(command, "rejection") || (must_be_same && output != OUTPUT_SAME),
        .is_baseline = !baseline,
        .speedup = speedup_over(first, command, "elapsed_s"),
    };
    contender_t contender = {.command = command,
                             .verdict = speed_verdict(evidence),
                             .output = output,
                             .speedup = figure_alone(NAN),
                             .cpu_speedup = figure_alone(NAN),
                             .split = {NAN, figure_alone(NAN)}};
    if (!speed_verdict_is_timed(contender.verdict) || isnan(evidence.speedup.value))
        return contender;
    contender.speedup = evidence.speedup;
    contender.cpu_speedup = speedup_over(first, command, "cpu_s");
    /* Counts of a region come without cycles, as the time is that of the whole command. */
    const counts_t *const counts = &command->measurement->counts;
    contender.split =
        speedup_split(&first->command->measurement->counts, counts,
                      isnan(counts->cycles) ? figure_alone(NAN) : contender.cpu_speedup);
    return contender;
}

contender_t compare_tabulate(table_t *table, const timed_command_t *command,
                             const contender_t *baseline, const contender_t *previous)
{
    const contender_t contender = contender_of(command, baseline);
    const bool is_timed = speed_verdict_is_timed(contender.verdict);
    const counts_t counts = is_timed ? command->measurement->counts : counts_unknown();
    command_row(table, SOURCE_TIMED | counts_source(&counts), command);
    TABLE_SET(table, PUT("verdict", speed_verdict_names[contender.verdict]));
    if (!is_timed || command->is_unsteady)
        return contender;
    TABLE_SET(table, PUT("speedup", contender.speedup), PUT("time_s", command->time_s),
              PUT("cpu_s", command->cpu_s), PUT("rounds", command->time_s.rounds),
              PUT("ic_speedup", contender.split.ic), PUT("cpi_speedup", contender.split.cpi.value),
              PUT("instructions", counts.instructions),
              PUT("cpi", equation_cpi(counts.cycles, counts.instructions)),
              PUT("l1_misses", counts.l1_misses),
              PUT("l1_miss_pct", percent(counts.l1_misses, counts.accesses)),
              PUT("mispredictions", counts.mispredictions));
    if (previous)
        TABLE_SET(table, PUT("previous_speedup", speedup_over(previous, command, "elapsed_s")));
    return contender;
}

/* "**faster**: 2.0 (95% interval...) times as fast as A", for one that has a speedup. */
static const char *speed_phrase(report_t *report, figure_t gain, const contender_t *other)
{
    const figure_t loss = {1.0 / gain.value, 1.0 / gain.high, 1.0 / gain.low, gain.rounds};
    if (figure_is_above(gain, 1.0))
        return report_format(report, "is **faster**: %s times as fast as %s",
                             method_figure(report, gain), other->label);
    if (figure_is_below(gain, 1.0))
        return report_format(report, "is **slower**: it takes %s times as long as %s",
                             method_figure(report, loss), other->label);
    return report_format(report, "could not be told from %s: its speedup is %s", other->label,
                         method_figure(report, gain));
}

static const char *sentence(report_t *report, const contender_t *baseline, const contender_t *own)
{
    const timed_command_t *const command = own->command;
    if (own->verdict == SPEED_FAILED)
        return report_format(report, "%s **failed**.", own->label);
    if (own->verdict == SPEED_WRONG)
        return report_format(report, "%s is **wrong**: %s.", own->label,
                             finding(command, "rejection") ? "it did not pass the check"
                             : own->output == OUTPUT_DIFFERS
                                 ? "its output is not A's"
                                 : "its output could not be shown to be A's");
    if (!speed_verdict_is_timed(baseline->verdict))
        return report_format(report, "%s has no speedup, because the baseline %s.", own->label,
                             baseline->verdict == SPEED_FAILED ? "failed" : "is wrong");
    if (command->is_unsteady || baseline->command->is_unsteady)
        return report_format(report,
                             "%s has **no verdict**, because the first run of %s was far slower "
                             "than the timed ones.",
                             own->label, command->is_unsteady ? own->label : baseline->label);
    const double tight =
        config_number(command->measurement->raw->config, "compare", "tight_pct") / 100;
    const bool is_loose = own->verdict == SPEED_UNCLEAR && !(figure_spread(own->speedup) <= tight);
    const bool may_be_wrong = own->output == OUTPUT_DIFFERS && !note(command, "check");
    return report_format(report, "%s %s%s.%s", own->label,
                         speed_phrase(report, own->speedup, baseline),
                         may_be_wrong ? ", but **its output is not A's**" : "",
                         is_loose ? " A longer `--time-limit` would narrow that." : "");
}

/* Elapsed time over CPU time: threads lower it, and waiting raises it. */
static void tell_cpu_use(section_t *section, const timed_command_t *baseline,
                         const contender_t *own)
{
    const timed_command_t *const command = own->command;
    const raw_t *const raw = command->measurement->raw;
    const figure_t gain = series_speedup(
        series_product(raw, baseline->elapsed_s, measurement_series(command->measurement, "cpu_s")),
        series_product(raw, command->elapsed_s,
                       measurement_series(baseline->measurement, "cpu_s")));
    if (!figure_is_above(gain, notable_factor) && !figure_is_below(gain, 1.0 / notable_factor))
        return;
    section_answer(
        section,
        "%s keeps %s CPUs busy and A %s, so running in parallel, or waiting, is a factor "
        "of %s in its speedup.",
        own->label, number_rounded(ratio(command->cpu_s, command->time_s.value)).text,
        number_rounded(ratio(baseline->cpu_s, baseline->time_s.value)).text,
        method_figure(section->report, gain));
}

static void tell_verdicts(section_t *section, const contender_t *contenders, size_t count)
{
    report_t *const report = section->report;
    g_autoptr(GString) headline = g_string_new(NULL);
    double least_s = INFINITY;
    for (const contender_t *own = contenders; own < contenders + count; own++) {
        least_s = fmin(least_s, own->command->time_s.value);
        if (own->verdict == SPEED_BASELINE)
            continue;
        const char *const text = sentence(report, contenders, own);
        list_append(headline, " ", "%s", text);
        const figure_t step = own - contenders >= 2 && speed_verdict_is_timed(own->verdict)
                                  ? speedup_over(own - 1, own->command, "elapsed_s")
                                  : figure_alone(NAN);
        if (isnan(step.value))
            section_answer(section, "%s", text);
        else
            section_answer(section, "%s Against the one before, it %s.", text,
                           speed_phrase(report, step, own - 1));
        if (!isnan(own->speedup.value))
            tell_cpu_use(section, contenders->command, own);
    }
    section_headline(section, "%s", headline->str);
    for (const contender_t *own = contenders; own < contenders + count; own++)
        command_tell_doubts(section, own->command, own->label);
    if (least_s < shortest_s)
        section_warning(section,
                        "A run of %s is in good part the starting of a process, which hides "
                        "differences in the work. Give the commands more to do.",
                        commands_seconds(report, least_s));
}

static const char *quote(report_t *report, const json_t *difference, const char *side)
{
    const char *const text = json_string_value(json_object_get(difference, side));
    return !text ? "nothing" : *text ? report_code(report, text) : "an empty line";
}

/* ": on line 3 it has `a` where A has `b`"; "" if the place is not known. */
static const char *place_of(report_t *report, const json_t *difference, const char *reference)
{
    if (!(json_get_number(difference, "line") > 0))
        return "";
    return report_format(report, ": on line %.0f it has %s where %s has %s",
                         json_get_number(difference, "line"), quote(report, difference, "own"),
                         reference, quote(report, difference, "reference"));
}

static void tell_other_output(section_t *section, const contender_t *own)
{
    report_t *const report = section->report;
    const timed_command_t *const command = own->command;
    if (finding(command, "is_cut"))
        section_warning(section, "%s prints over %zu MiB, which is too much to compare.",
                        own->label, PROCESS_OUTPUT_LIMIT / MIB);
    else if (finding(command, "varies"))
        section_warning(
            section,
            "%s's output changes from run to run%s. To compare it, leave out such lines "
            "with `--ignore`, or let numbers differ with `--tolerance`.",
            own->label, place_of(report, finding(command, "varies"), "its first run"));
    else if (own->output == OUTPUT_DIFFERS)
        section_warning(section, "%s's output is not A's%s.", own->label,
                        place_of(report, finding(command, "difference"), "A"));
}

static void tell_outputs(section_t *section, const contender_t *contenders, size_t count)
{
    const timed_command_t *const baseline = contenders->command;
    const char *const check = json_string_value(note(baseline, "check"));
    /* A check decides alone, unless the same output is asked for as well. */
    const bool compares = !check || json_is_true(note(baseline, "needs_same_output"));
    g_autoptr(GString) same = g_string_new(NULL);
    g_autoptr(GString) passed = g_string_new(NULL);
    for (const contender_t *own = contenders; own < contenders + count; own++) {
        const char *const rejection = json_string_value(finding(own->command, "rejection"));
        if (rejection)
            section_warning(section, "The check of %s: %s", own->label,
                            report_message(section->report, rejection));
        else if (check && !own->command->failure)
            list_append(passed, ", ", "%s", own->label);
        if (compares && own->output == OUTPUT_SAME && own != contenders)
            list_append(same, ", ", "%s", own->label);
        else if (compares)
            tell_other_output(section, own);
    }
    if (passed->len)
        section_answer(section, "Passed %s: %s.", report_code(section->report, check), passed->str);
    const bool is_exact = !json_is_false(note(baseline, "is_output_exact"));
    if (same->len && json_is_true(finding(baseline, "has_lines")))
        section_answer(section, "The same standard output as A%s: %s.",
                       is_exact ? "" : ", as far as `--tolerance` and `--ignore` ask", same->str);
    else if (same->len)
        section_answer(section, "Like A, %s printed nothing%s, so their results were not compared.",
                       same->str, is_exact ? "" : " that is not ignored");
}

static void draw(section_t *section, const contender_t *contenders, size_t count)
{
    table_t *const rounds = report_add_table(section->report, "comparison_rounds");
    bool has_speedup = false;
    for (const contender_t *own = contenders; own < contenders + count; own++) {
        has_speedup |= own != contenders && !isnan(own->speedup.value);
        const series_t times = own->command->elapsed_s;
        for (size_t round = 0; round < times.count && speed_verdict_is_timed(own->verdict); round++)
            TABLE_ROW(rounds, SOURCE_TIMED, PUT("label", own->label), PUT("round", round + 1),
                      PUT("time_s", times.values[round]));
    }
    /* A table of its own for gnuplot, which misreads a row with a quotation mark inside a cell. */
    table_t *const speedups =
        has_speedup ? report_add_table(section->report, "comparison_speedups") : NULL;
    for (const contender_t *own = contenders; speedups && own < contenders + count; own++) {
        g_autofree char *caption = g_strdup_printf("%s: %s", own->label, own->command->text);
        TABLE_ROW(speedups, SOURCE_TIMED, PUT("caption", g_strdelimit(caption, "\",;\t", ' ')),
                  PUT("verdict", speed_verdict_names[own->verdict]), PUT("speedup", own->speedup));
    }
    if (speedups)
        section_plot(section, (plot_t){.name = "comparison",
                                       .table = speedups,
                                       .caption = "Each command's speedup, with its interval"});
    if (table_rows(rounds) > 0)
        section_plot(section, (plot_t){.name = "comparison_rounds",
                                       .table = rounds,
                                       .caption = "The time of every run, round by round"});
}

/* The first section rests on the timing alone, so it reads the same before the rest is measured. */
static bool render(const raw_t *raw, report_t *report, GError **error)
{
    timed_commands_t commands;
    if (!commands_load(&commands, raw, json_object_get(measured_notes(raw), "commands"),
                       COMPARED_LIMIT, error))
        return false;
    table_t *const table = report_add_table(report, "comparison");
    table_t *const shown = report_add_view(report, "comparison_view", NULL);
    if (commands.count < 3)
        table_hide_column(shown, "previous_speedup");
    contender_t *const contenders = ARENA_NEW(raw->arena, contender_t, commands.count);
    for (size_t i = 0; i < commands.count; i++) {
        const timed_command_t *const command = &commands.items[i];
        contender_t *const own = &contenders[i];
        *own = compare_tabulate(table, command, i ? contenders : NULL, i ? own - 1 : NULL);
        g_strlcpy(own->label, (const char[]){(char)('A' + i), '\0'}, sizeof own->label);
        TABLE_SET(table, PUT("label", own->label), PUT("command", command->text),
                  PUT("same_output", sameness_names[own->output]));
        if (speed_verdict_is_timed(own->verdict))
            TABLE_SET(table, PUT("peak_bytes",
                                 json_get_number(command->measurement->entry, "peak_bytes")));
        table_copy_row(shown, table, i);
        g_array_index(shown->sources, source_t, i) = SOURCE_TIMED;
    }
    section_t *const section = study_section(report);
    section_screen(section, SCREEN_FINDINGS);
    section_table(section, shown);
    tell_verdicts(section, contenders, commands.count);
    tell_outputs(section, contenders, commands.count);
    draw(section, contenders, commands.count);
    commands_tell_method(section, commands);
    return compare_tell_why(report, table, contenders, commands.count, error);
}

const study_t study_compare = {
    .name = "compare",
    .question = "",
    .title = "Which command is faster",
    .group = STUDY_COMMAND,
    .plan = plan,
    .render = render,
};
