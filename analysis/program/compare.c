/* `plab compare`: each command's verdict beside the first, and whether it is still right. */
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
    json_set_flag(plan->notes, "needs_same_output", request->needs_same_output);
    json_set_flag(plan->notes, "is_output_exact",
                  request->outputs.tolerance == 0 && !request->outputs.ignored);
    if (request->check)
        json_set_text(plan->notes, "check", request->check->text);
    compare_plan_why(plan, step);
}

/* What the timing found of its output; see `outputs` in timing_t. */
static const json_t *finding(const timed_command_t *command, const char *name)
{
    return json_at(measurement_timed(command->measurement, "stdout"), name);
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
static figure_t speedup_over(const timed_command_t *before, const timed_command_t *own,
                             const char *reading)
{
    if (!speed_verdict_is_timed(before->verdict) || !speed_verdict_is_timed(own->verdict) ||
        before->is_unsteady || own->is_unsteady)
        return figure_alone(NAN);
    return figure_without_range(series_speedup(measurement_series(before->measurement, reading),
                                               measurement_series(own->measurement, reading)));
}

/* `baseline` is `own` for the first. */
static void judge(timed_command_t *own, const timed_command_t *baseline)
{
    const bool must_be_same = own != baseline && speed_verdict_is_timed(baseline->verdict) &&
                              json_get_flag(measured_notes(own->raw), "needs_same_output");
    own->output = sameness(baseline, own);
    speed_evidence_t evidence = {
        .has_failed = own->failure != NULL,
        .is_wrong = finding(own, "rejection") || (must_be_same && own->output != OUTPUT_SAME),
        .is_baseline = own == baseline,
    };
    /* First whether it is right, as only then has it a speedup to be judged by. */
    own->verdict = speed_verdict(evidence);
    own->speedup = evidence.speedup = speedup_over(baseline, own, "elapsed_s");
    own->verdict = speed_verdict(evidence);
    own->cpu_speedup = speedup_over(baseline, own, "cpu_s");
    /* Counts of a region come without cycles, as the time is that of the whole command. */
    const counts_t counts = isnan(own->speedup.value) ? counts_unknown() : own->measurement->counts;
    own->split = speedup_split(&baseline->measurement->counts, &counts,
                               isnan(counts.cycles) ? figure_alone(NAN) : own->cpu_speedup);
}

void compare_tabulate(table_t *table, timed_command_t *own, const timed_command_t *baseline,
                      const timed_command_t *previous)
{
    judge(own, baseline ? baseline : own);
    const bool is_timed = speed_verdict_is_timed(own->verdict);
    const counts_t *const counts = &own->measurement->counts;
    command_row(table, SOURCE_TIMED | (is_timed ? counts_source(counts) : 0), own);
    TABLE_SET(table, PUT("verdict", speed_verdict_names[own->verdict]));
    if (!is_timed || own->is_unsteady)
        return;
    table_offer_counts(table, counts);
    TABLE_SET(table, PUT("speedup", own->speedup), PUT("time_s", own->time_s),
              PUT("cpu_s", own->cpu_s), PUT("rounds", own->time_s.rounds),
              PUT("ic_speedup", own->split.ic), PUT("cpi_speedup", own->split.cpi.value));
    if (previous)
        TABLE_SET(table, PUT("previous_speedup", speedup_over(previous, own, "elapsed_s")));
}

/* "is **faster**: 2.0 (95% interval...) times as fast as A", for one that has a speedup. */
static const char *speed_phrase(figure_t gain, const char *other)
{
    const figure_t loss = {1.0 / gain.value, 1.0 / gain.high, 1.0 / gain.low, gain.rounds};
    if (figure_is_above(gain, 1.0))
        return phrase("is **faster**: %s times as fast as %s", phrase_figure(gain), other);
    if (figure_is_below(gain, 1.0))
        return phrase("is **slower**: it takes %s times as long as %s", phrase_figure(loss), other);
    return phrase("could not be told from %s: its speedup is %s", other, phrase_figure(gain));
}

/* To follow its label. */
static const char *verdict_phrase(const timed_command_t *baseline, const timed_command_t *own)
{
    if (own->verdict == SPEED_FAILED)
        return "**failed**.";
    if (own->verdict == SPEED_WRONG && finding(own, "rejection"))
        return "is **wrong**: it did not pass the check.";
    if (own->verdict == SPEED_WRONG)
        return own->output == OUTPUT_DIFFERS
                   ? "is **wrong**: its output is not A's."
                   : "is **wrong**: its output could not be shown to be A's.";
    if (!speed_verdict_is_timed(baseline->verdict))
        return phrase("has no speedup, because the baseline %s.",
                      baseline->verdict == SPEED_FAILED ? "failed" : "is wrong");
    if (own->is_unsteady || baseline->is_unsteady)
        return phrase("has **no verdict**, because the first run of %s was far slower than the "
                      "timed ones.",
                      own->is_unsteady ? own->label : baseline->label);
    const double tight = config_number(own->raw->config, "compare", "tight_pct") / 100;
    const bool is_loose = own->verdict == SPEED_UNCLEAR && !(figure_spread(own->speedup) <= tight);
    const bool may_be_wrong =
        own->output == OUTPUT_DIFFERS && !json_at(measured_notes(own->raw), "check");
    return phrase("%s%s.%s", speed_phrase(own->speedup, baseline->label),
                  may_be_wrong ? ", but **its output is not A's**" : "",
                  is_loose ? " A longer `--time-limit` would narrow that." : "");
}

/* Elapsed time over CPU time: threads lower it, and waiting raises it. */
static void tell_cpu_use(section_t *section, const timed_command_t *baseline,
                         const timed_command_t *own)
{
    const series_t own_cpu_s = measurement_series(own->measurement, "cpu_s");
    const series_t baseline_cpu_s = measurement_series(baseline->measurement, "cpu_s");
    const figure_t gain = series_speedup(series_product(own->raw, baseline->elapsed_s, own_cpu_s),
                                         series_product(own->raw, own->elapsed_s, baseline_cpu_s));
    if (figure_is_above(gain, notable_factor) || figure_is_below(gain, 1.0 / notable_factor))
        section_answer(section,
                       "%s keeps %s CPUs busy and A %s, so running in parallel, or waiting, is a "
                       "factor of %s in its speedup.",
                       own->label, ROUNDED(ratio(own->cpu_s, own->time_s.value)),
                       ROUNDED(ratio(baseline->cpu_s, baseline->time_s.value)),
                       phrase_figure(gain));
}

static void tell_verdicts(section_t *section, const GPtrArray *commands)
{
    const timed_command_t *const baseline = commands->pdata[0];
    g_autoptr(GString) headline = g_string_new(NULL);
    EACH (const timed_command_t, own, commands) {
        if (own->verdict == SPEED_BASELINE)
            continue;
        const char *text = phrase("%s %s", own->label, verdict_phrase(baseline, own));
        list_append(headline, " ", "%s", text);
        const timed_command_t *const before = own_index > 1 ? commands->pdata[own_index - 1] : NULL;
        const figure_t step = before ? speedup_over(before, own, "elapsed_s") : figure_alone(NAN);
        if (before && !isnan(step.value))
            text = phrase("%s Against the one before, it %s.", text,
                          speed_phrase(step, before->label));
        section_answer(section, "%s", text);
        if (!isnan(own->speedup.value))
            tell_cpu_use(section, baseline, own);
    }
    section_headline(section, "%s", headline->str);
    double least_s = INFINITY;
    EACH (const timed_command_t, own, commands) {
        command_tell_doubts(section, own, own->label);
        least_s = fmin(least_s, own->time_s.value);
    }
    if (least_s < shortest_s)
        section_warning(section,
                        "A run of %s is in good part the starting of a process, which hides "
                        "differences in the work. Give the commands more to do.",
                        phrase_seconds(least_s));
}

static const char *quote(const json_t *difference, const char *side)
{
    const char *const text = json_string_value(json_at(difference, side));
    if (!text)
        return "nothing";
    return *text ? phrase_code(text) : "an empty line";
}

/* ": on line 3 it has `a` where A has `b`"; "" if the place is not known. */
static const char *place_of(const json_t *difference, const char *reference)
{
    const double line = json_get_number(difference, "line");
    if (!(line > 0))
        return "";
    return phrase(": on line %.0f it has %s where %s has %s", line, quote(difference, "own"),
                  reference, quote(difference, "reference"));
}

static void tell_other_output(section_t *section, const timed_command_t *own)
{
    if (finding(own, "is_cut"))
        section_warning(section, "%s prints over %zu MiB, which is too much to compare.",
                        own->label, PROCESS_OUTPUT_LIMIT / MIB);
    else if (finding(own, "varies"))
        section_warning(section,
                        "%s's output changes from run to run%s. To compare it, leave out such "
                        "lines with `--ignore`, or let numbers differ with `--tolerance`.",
                        own->label, place_of(finding(own, "varies"), "its first run"));
    else if (own->output == OUTPUT_DIFFERS)
        section_warning(section, "%s's output is not A's%s.", own->label,
                        place_of(finding(own, "difference"), "A"));
}

static void tell_outputs(section_t *section, const json_t *notes, const GPtrArray *commands)
{
    const char *const check = json_string_value(json_at(notes, "check"));
    /* A check decides alone, unless the same output is asked for as well. */
    const bool compares = !check || json_get_flag(notes, "needs_same_output");
    g_autoptr(GString) same = g_string_new(NULL);
    g_autoptr(GString) passed = g_string_new(NULL);
    EACH (const timed_command_t, own, commands) {
        const char *const rejection = json_string_value(finding(own, "rejection"));
        if (rejection)
            section_warning(section, "The check of %s: %s", own->label, phrase_message(rejection));
        else if (check && !own->failure)
            list_append(passed, ", ", "%s", own->label);
        if (compares && own->output == OUTPUT_SAME && own_index > 0)
            list_append(same, ", ", "%s", own->label);
        else if (compares)
            tell_other_output(section, own);
    }
    if (passed->len)
        section_answer(section, "Passed %s: %s.", phrase_code(check), passed->str);
    const bool is_exact = !json_is_false(json_at(notes, "is_output_exact"));
    if (same->len && json_is_true(finding(commands->pdata[0], "has_lines")))
        section_answer(section, "The same standard output as A%s: %s.",
                       is_exact ? "" : ", as far as `--tolerance` and `--ignore` ask", same->str);
    else if (same->len)
        section_answer(section, "Like A, %s printed nothing%s, so their results were not compared.",
                       same->str, is_exact ? "" : " that is not ignored");
}

static void draw(section_t *section, const GPtrArray *commands)
{
    table_t *const rounds = report_add_table(section->report, "comparison_rounds");
    bool has_speedup = false;
    EACH (const timed_command_t, own, commands) {
        has_speedup |= own_index > 0 && !isnan(own->speedup.value);
        for (size_t i = 0; i < own->elapsed_s.count && speed_verdict_is_timed(own->verdict); i++)
            TABLE_ROW(rounds, SOURCE_TIMED, PUT("label", own->label), PUT("round", i + 1),
                      PUT("time_s", own->elapsed_s.values[i]));
    }
    if (has_speedup) {
        /* gnuplot misreads a row with a quotation mark inside a cell, so it gets its own table. */
        table_t *const speedups = report_add_table(section->report, "comparison_speedups");
        EACH (const timed_command_t, own, commands) {
            g_autofree char *caption = g_strdup_printf("%s: %s", own->label, own->text);
            TABLE_ROW(speedups, SOURCE_TIMED, PUT("caption", g_strdelimit(caption, "\",;\t", ' ')),
                      PUT("verdict", speed_verdict_names[own->verdict]),
                      PUT("speedup", own->speedup));
        }
        SECTION_PLOT(section, speedups, "Each command's speedup, with its interval",
                     .name = "comparison");
    }
    if (table_rows(rounds) > 0)
        SECTION_PLOT(section, rounds, "The time of every run, round by round");
}

/* The first section rests on the timing alone, so it reads the same before the rest is measured. */
static void present(const raw_t *raw, report_t *report)
{
    const json_t *const notes = measured_notes(raw);
    const GPtrArray *const commands =
        commands_load(raw, json_at(notes, "commands"), COMPARED_LIMIT);
    if (!commands)
        return;
    section_t *const section = study_section(report);
    section_screen(section, SCREEN_FINDINGS);
    table_t *const table = report_add_table(report, "comparison");
    table_t *const shown = section_add_view(section, "comparison_view", NULL);
    if (commands->len < 3)
        table_hide_column(shown, "previous_speedup");
    const timed_command_t *previous = NULL;
    EACH (timed_command_t, own, commands) {
        own->label = phrase("%c", 'A' + own_index);
        compare_tabulate(table, own, commands->pdata[0], previous);
        TABLE_SET(table, PUT("label", own->label), PUT("command", own->text),
                  PUT("same_output", sameness_names[own->output]));
        if (speed_verdict_is_timed(own->verdict))
            TABLE_SET(table,
                      PUT("peak_bytes", json_get_number(own->measurement->entry, "peak_bytes")));
        table_row(shown, SOURCE_TIMED);
        table_offer_row(shown, table, own_index);
        previous = own;
    }
    tell_verdicts(section, commands);
    tell_outputs(section, notes, commands);
    draw(section, commands);
    commands_tell_method(section, commands);
    compare_tell_why(report, table, commands);
}

const study_t study_compare = {
    .name = "compare",
    .question = "",
    .title = "Which command is faster",
    .group = STUDY_COMMAND,
    .plan = plan,
    .present = present,
};
