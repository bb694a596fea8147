/* A lab's own programs, in the tables of configs/tables/lab_programs.ini. */
#include <math.h>

#include "analysis/lab/lab_study.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/limits.h"
#include "common/text.h"

enum { PROFILE_ROW_LIMIT = 30 };

typedef struct {
    const char *name;
    section_t *section;
    timed_commands_t runs; /* those of one variant stand together, as do those of one size in it */
} program_t;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_RUN(run, runs)                                                                        \
    for (const timed_command_t *run = (runs).items; run < (runs).items + (runs).count; run++)
/* NOLINTEND(bugprone-macro-parentheses) */

static table_t *add_table(const program_t *program, const char *suffix)
{
    report_t *const report = program->section->report;
    table_t *const table =
        report_add_table_as(report, report_format(report, "lab_%s", suffix),
                            report_format(report, "%s_%s", program->name, suffix));
    section_text(program->section, "%s:", report_code(report, table->name));
    section_table(program->section, table);
    return table;
}

static bool is_same_size(const timed_command_t *one, const timed_command_t *other)
{
    return one->size == other->size || (isnan(one->size) && isnan(other->size));
}

static bool present_times(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "times");
    EACH_RUN(run, program->runs)
    {
        command_row(table, SOURCE_TIMED, run);
        TABLE_SET(table, PUT("time_s", run->time_s), PUT("cpu_s", run->cpu_s));
    }
    section_text(program->section, "Each time is of the whole command, and is %s.",
                 method_rounds(program->section->report, program->runs.items->elapsed_s.count));
    return true;
}

static bool present_output(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "output");
    EACH_RUN(run, program->runs)
    {
        const char *name;
        json_t *rounds;
        json_object_foreach ((json_t *)measurement_timed(run->measurement, "printed"), name,
                             rounds) {
            g_autoptr(GArray) values = json_numbers(rounds);
            const series_t series = {(const double *)(void *)values->data, values->len};
            command_row(table, SOURCE_OBSERVED, run);
            TABLE_SET(table, PUT("name", name), PUT("value", series_median(series).value));
        }
    }
    return true;
}

static void put_counts(table_t *table, const counts_t *counts)
{
    TABLE_SET(table, PUT("instructions", counts->instructions),
              PUT("l1_accesses", counts->accesses), PUT("l1_misses", counts->l1_misses),
              PUT("l1_miss_pct", percent(counts->l1_misses, counts->accesses)),
              PUT("ll_misses", counts->ll_misses), PUT("mispredictions", counts->mispredictions));
}

static bool present_counts(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "counts");
    EACH_RUN(run, program->runs)
    {
        const counts_t *const counts = &run->measurement->counts;
        command_row(table, counts_source(counts), run);
        put_counts(table, counts);
        TABLE_SET(table, PUT("cycles", round(counts->cycles)), PUT("branches", counts->branches),
                  PUT("flops", counts->flops));
    }
    method_counts(program->section, program->runs.items->measurement);
    return true;
}

static bool present_functions(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "functions");
    EACH_RUN(run, program->runs)
    {
        callgrind_t *const profile = run->measurement->callgrind;
        if (profile)
            call_costs_settle(profile, run->measurement->disassembly);
        EACH (const callgrind_function_t, function, (profile ? profile->functions : NULL)) {
            if (strstr(function->object, ".so") || g_str_has_prefix(function->name, "0x"))
                continue;
            const counts_t counts = counts_with_callees(profile, function);
            command_row(table, SOURCE_COUNTED | SOURCE_SIMULATED, run);
            TABLE_SET(table, PUT("function", function->name), PUT("calls", function->calls));
            put_counts(table, &counts);
        }
    }
    section_text(program->section, "Each count is of a function with all that it calls.");
    return true;
}

static bool present_profile(const program_t *program, GError **error)
{
    table_t *const table = add_table(program, "profile");
    EACH_RUN(run, program->runs)
    {
        const profile_t *const profile =
            profile_sampled(run->measurement->raw, run->subject, NULL, error);
        if (!profile)
            return false;
        EACH (const profile_row_t, row, profile->rows[BY_FUNCTION]) {
            if (row_index == PROFILE_ROW_LIMIT)
                break;
            profile_put_row(table, profile, row);
            TABLE_SET(table, PUT("variant", run->variant), PUT("size", run->size));
        }
    }
    return true;
}

static bool present_limits(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "limits");
    EACH_RUN(run, program->runs)
    {
        const diagnosis_t *const diagnosis = diagnosis_load(run->measurement->raw, run->subject);
        if (diagnosis->declined)
            section_warning(program->section, "No limits for %s: %s", run->subject,
                            report_message(program->section->report, diagnosis->declined));
        for (size_t i = 0; i < diagnosis->loop_count; i++) {
            limits_put_row(table, &diagnosis->loops[i], run->subject);
            TABLE_SET(table, PUT("variant", run->variant), PUT("size", run->size),
                      PUT("rank", i + 1));
        }
    }
    return true;
}

static bool present_comparison(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const table = add_table(program, "comparison");
    contender_t contenders[LAB_RUN_LIMIT];
    for (size_t i = 0; i < program->runs.count; i++) {
        const contender_t *baseline = NULL;
        const contender_t *previous = NULL;
        for (const contender_t *earlier = contenders; earlier < contenders + i; earlier++) {
            if (!is_same_size(earlier->command, &program->runs.items[i]))
                continue;
            baseline = baseline ? baseline : earlier;
            previous = earlier;
        }
        contenders[i] = compare_tabulate(table, &program->runs.items[i], baseline, previous);
    }
    return true;
}

/* Takes the runs of one variant from the front of `rest`; or those of one size in it. */
static timed_commands_t take_series(timed_commands_t *rest, bool is_of_one_size)
{
    timed_commands_t series = {rest->items, 0};
    while (series.count < rest->count &&
           g_str_equal(series.items[series.count].variant, series.items->variant) &&
           (!is_of_one_size || is_same_size(&series.items[series.count], series.items)))
        series.count++;
    *rest = (timed_commands_t){rest->items + series.count, rest->count - series.count};
    return series;
}

static bool present_growth(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const growth = add_table(program, "growth");
    table_t *const fit = add_table(program, "growth_fit");
    table_hide_column(growth, "value");
    for (timed_commands_t rest = program->runs; rest.count > 0;)
        scale_tabulate_sizes(growth, fit, take_series(&rest, false));
    return true;
}

static bool present_threads(const program_t *program, GError **error G_GNUC_UNUSED)
{
    table_t *const scaling = add_table(program, "thread_scaling");
    table_t *const fit = add_table(program, "thread_fit");
    const double free_cores =
        json_get_number(measurement_timed(program->runs.items->measurement, "load"), "free_cores");
    for (timed_commands_t rest = program->runs; rest.count > 0;)
        scale_tabulate_threads(scaling, fit, take_series(&rest, true), free_cores);
    double most = 0;
    EACH_RUN(run, program->runs)
    most = fmax(most, run->value);
    if (!(most > free_cores))
        return true;
    const char *const doubt = report_format(
        program->section->report,
        "ran on up to %.0f threads, with %.0f core%s free, so those times say little about the "
        "program and are left out of the fit; measure again on an idle machine with more",
        most, free_cores, free_cores == 1 ? "" : "s");
    section_warning(program->section, "It %s.", doubt);
    report_alert(program->section->report,
                 report_format(program->section->report, "%s %s", program->name, doubt));
    return true;
}

static const struct {
    const char *measure;
    bool (*present)(const program_t *program, GError **error);
} presenters[] = {
    {"time", present_times},          {"output", present_output},   {"count", present_counts},
    {"functions", present_functions}, {"profile", present_profile}, {"limits", present_limits},
    {"compare", present_comparison},  {"scale", present_growth},    {"threads", present_threads},
};

/* Once for each list of runs. */
static bool load_runs(program_t *program, const raw_t *raw, const json_t *runs, GError **error)
{
    if (!commands_load(&program->runs, raw, runs, LAB_RUN_LIMIT, error))
        return false;
    report_t *const report = program->section->report;
    EACH_RUN(run, program->runs)
    {
        command_tell_doubts(program->section, run, report_code(report, run->subject));
        if (run->is_unsteady)
            report_alert(report,
                         report_format(report,
                                       "the first run of %s was far slower than the rest, so "
                                       "it has no speedup and no fit; if a run changes its "
                                       "input, [program %s] needs prepare = COMMAND",
                                       run->subject, program->name));
    }
    return true;
}

static bool render_program(const raw_t *raw, report_t *report, const json_t *notes, GError **error)
{
    /* It becomes part of a file's name. */
    static pattern_t plain = {.source = "^[a-z][a-z0-9_]{0,39}\\z"};
    program_t program = {.name = json_get_text(notes, "name")};
    if (!pattern_matches(&plain, program.name))
        return fail_input(error, "a program has no proper name");
    program.section = report_section(
        report, "", report_format(report, "The program %s", report_escape(report, program.name)));
    section_headline(program.section, "Measured for the lab's own questions.");
    for (size_t i = 0; i < G_N_ELEMENTS(presenters); i++) {
        const char *const measure = presenters[i].measure;
        if (!json_is_true(json_object_get(json_object_get(notes, "measures"), measure)))
            continue;
        const bool is_threaded = g_str_equal(measure, "threads");
        const json_t *const runs = json_object_get(notes, is_threaded ? "thread_runs" : "runs");
        if (((is_threaded || !program.runs.items) && !load_runs(&program, raw, runs, error)) ||
            !presenters[i].present(&program, error))
            return false;
    }
    return true;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const json_t *const programs = json_object_get(measured_notes(raw), "programs");
    if (json_array_size(programs) > LAB_PROGRAM_LIMIT)
        return fail_input(error, "it is over the limit of %d programs", LAB_PROGRAM_LIMIT);
    for (size_t i = 0; i < json_array_size(programs); i++) {
        if (!render_program(raw, report, json_array_get(programs, i), error))
            return false;
    }
    return true;
}

const study_t study_lab_programs = {
    .name = "lab_programs",
    .question = "",
    .title = "The lab's own programs",
    .group = STUDY_COMMAND,
    .plan = lab_programs_plan,
    .render = render,
};
