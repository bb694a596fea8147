/* A lab's own programs, in the tables of configs/tables/lab_programs.ini. */
#include "analysis/lab/lab_run.h"
#include "analysis/metrics/formulas.h"
#include "analysis/program/commands.h"
#include "analysis/report/method.h"
#include "analysis/report/profile_view.h"
#include "analysis/studies/limits.h"

enum { PROFILE_ROW_LIMIT = 30 };

typedef struct {
    const char *name;
    section_t *section;
    GPtrArray *runs; /* of timed_command_t: by variant, and within that by size */
    const timed_command_t *first;
} program_t;

static table_t *add_table(const program_t *program, const char *suffix)
{
    report_t *const report = program->section->report;
    table_t *const table = report_add_table_as(report, phrase("lab_%s", suffix),
                                               phrase("%s_%s", program->name, suffix));
    section_text(program->section, "%s:", phrase_code(table->name));
    section_table(program->section, table);
    return table;
}

static bool is_same_size(const timed_command_t *one, const timed_command_t *other)
{
    return one->size == other->size || (isnan(one->size) && isnan(other->size));
}

static void present_times(const program_t *program)
{
    table_t *const table = add_table(program, "times");
    EACH (const timed_command_t, run, program->runs) {
        command_row(table, SOURCE_TIMED, run);
        TABLE_SET(table, PUT("time_s", run->time_s), PUT("cpu_s", run->cpu_s));
    }
    section_text(program->section, "Each time is of the whole command, and is %s.",
                 phrase_rounds(program->first->elapsed_s.count));
}

static void present_output(const program_t *program)
{
    table_t *const table = add_table(program, "output");
    EACH (const timed_command_t, run, program->runs) {
        for (members_t at = {.object = measurement_timed(run->measurement, "printed")};
             members_next(&at);) {
            g_autoptr(GArray) values = json_numbers(at.value);
            const series_t series = {(const double *)(void *)values->data, values->len};
            command_row(table, SOURCE_OBSERVED, run);
            TABLE_SET(table, PUT("name", at.key), PUT("value", series_median(series).value));
        }
    }
}

static void present_counts(const program_t *program)
{
    table_t *const table = add_table(program, "counts");
    EACH (const timed_command_t, run, program->runs) {
        const counts_t *const counts = &run->measurement->counts;
        command_row(table, measurement_source(run->measurement), run);
        table_offer_counts(table, counts);
        TABLE_SET(table, PUT("cycles", round(counts->cycles)));
    }
    method_counts(program->section, program->first->measurement);
}

static void present_functions(const program_t *program)
{
    table_t *const table = add_table(program, "functions");
    EACH (const timed_command_t, run, program->runs) {
        callgrind_t *const profile = run->measurement->callgrind;
        if (profile)
            call_costs_settle(profile, run->measurement->disassembly);
        EACH (const callgrind_function_t, function, (profile ? profile->functions : NULL)) {
            if (strstr(function->object, ".so") || g_str_has_prefix(function->name, "0x"))
                continue;
            const counts_t counts = counts_with_callees(profile, function);
            command_row(table, SOURCE_COUNTED | SOURCE_SIMULATED, run);
            TABLE_SET(table, PUT("function", function->name), PUT("calls", function->calls));
            table_offer_counts(table, &counts);
        }
    }
    section_text(program->section, "Each count is of a function with all that it calls.");
}

static void present_profile(const program_t *program)
{
    table_t *const table = add_table(program, "profile");
    EACH (const timed_command_t, run, program->runs) {
        const profile_t *const profile = profile_sampled(run->raw, run->subject, NULL);
        EACH (const profile_row_t, row, profile ? profile->rows[BY_FUNCTION] : NULL) {
            if (row_index == PROFILE_ROW_LIMIT)
                break;
            profile_put_row(table, profile, row);
            TABLE_SET(table, PUT("variant", run->variant), PUT("size", run->size));
        }
    }
}

static void present_limits(const program_t *program)
{
    table_t *const table = add_table(program, "limits");
    EACH (const timed_command_t, run, program->runs) {
        const diagnosis_t *const diagnosis = diagnosis_load(run->raw, run->subject);
        if (diagnosis->declined)
            section_warning(program->section, "No limits for %s: %s", phrase_text(run->subject),
                            phrase_message(diagnosis->declined));
        for (size_t i = 0; i < diagnosis->loop_count; i++) {
            limits_put_row(table, &diagnosis->loops[i], run->subject);
            TABLE_SET(table, PUT("variant", run->variant), PUT("size", run->size),
                      PUT("rank", i + 1));
        }
    }
}

static void present_comparison(const program_t *program)
{
    table_t *const table = add_table(program, "comparison");
    EACH (timed_command_t, run, program->runs) {
        const timed_command_t *baseline = NULL;
        const timed_command_t *previous = NULL;
        EACH (const timed_command_t, earlier, program->runs) {
            if (earlier_index >= run_index || !is_same_size(earlier, run))
                continue;
            baseline = baseline ? baseline : earlier;
            previous = earlier;
        }
        compare_tabulate(table, run, baseline, previous);
    }
}

/* The runs of each variant, or of each size in it, as lists of their own. */
static GPtrArray *series_of(const program_t *program, bool is_of_one_size)
{
    arena_t *const arena = program->first->raw->arena;
    GPtrArray *const all = arena_pointers(arena);
    const timed_command_t *last = NULL;
    EACH (timed_command_t, run, program->runs) {
        if (!last || !g_str_equal(run->variant, last->variant) ||
            (is_of_one_size && !is_same_size(run, last)))
            g_ptr_array_add(all, arena_pointers(arena));
        g_ptr_array_add(all->pdata[all->len - 1], run);
        last = run;
    }
    return all;
}

static void present_growth(const program_t *program)
{
    table_t *const growth = add_table(program, "growth");
    table_t *const fit = add_table(program, "growth_fit");
    table_hide_column(growth, "value");
    EACH (const GPtrArray, series, series_of(program, false))
        scale_tabulate_sizes(growth, fit, series);
}

static void present_threads(const program_t *program)
{
    table_t *const scaling = add_table(program, "thread_scaling");
    table_t *const fit = add_table(program, "thread_fit");
    const double free_cores =
        json_get_number(measurement_timed(program->first->measurement, "load"), "free_cores");
    EACH (const GPtrArray, series, series_of(program, true))
        scale_tabulate_threads(scaling, fit, series, free_cores);
    double most = 0;
    EACH (const timed_command_t, run, program->runs)
        most = fmax(most, run->value);
    if (!(most > free_cores))
        return;
    const char *const doubt = phrase(
        "ran on up to %.0f threads, with %.0f core%s free, so those times say little about the "
        "program and are left out of the fit; measure again on an idle machine with more",
        most, free_cores, free_cores == 1 ? "" : "s");
    section_warning(program->section, "It %s.", doubt);
    report_alert(program->section->report, phrase("%s %s", program->name, doubt));
}

static const struct presenter {
    const char *measure;
    void (*present)(const program_t *program);
} presenters[] = {
    {"time", present_times},          {"output", present_output},   {"count", present_counts},
    {"functions", present_functions}, {"profile", present_profile}, {"limits", present_limits},
    {"compare", present_comparison},  {"scale", present_growth},    {"threads", present_threads},
};

/* Once for each list of runs. */
static bool load_runs(program_t *program, const raw_t *raw, const json_t *runs)
{
    program->runs = commands_load(raw, runs, LAB_RUN_LIMIT);
    if (!program->runs)
        return false;
    program->first = program->runs->pdata[0];
    report_t *const report = program->section->report;
    EACH (const timed_command_t, run, program->runs) {
        command_tell_doubts(program->section, run, phrase_code(run->subject));
        if (run->is_unsteady)
            report_alert(report, phrase("the first run of %s was far slower than the rest, so "
                                        "it has no speedup and no fit; if a run changes its "
                                        "input, [program %s] needs prepare = COMMAND",
                                        run->subject, program->name));
    }
    return true;
}

static void present_program(const raw_t *raw, report_t *report, const json_t *notes)
{
    /* It becomes part of a file's name. */
    static pattern_t plain = {.source = "^[a-z][a-z0-9_]{0,39}\\z"};
    program_t program = {.name = json_get_text(notes, "name")};
    if (!pattern_matches(&plain, program.name)) {
        raw_fail(raw, "a program has no proper name");
        return;
    }
    program.section =
        report_section(report, "", phrase("The program %s", phrase_text(program.name)));
    section_headline(program.section, "Measured for the lab's own questions.");
    EACH (const struct presenter, presenter, ROWS(presenters)) {
        const bool is_threaded = g_str_equal(presenter->measure, "threads");
        const json_t *const runs = json_at(notes, is_threaded ? "thread_runs" : "runs");
        if (!json_get_flag(notes, "measures", presenter->measure))
            continue;
        if ((is_threaded || !program.runs) && !load_runs(&program, raw, runs))
            return;
        presenter->present(&program);
    }
}

static void present(const raw_t *raw, report_t *report)
{
    const json_t *const programs = json_at(measured_notes(raw), "programs");
    if (json_array_size(programs) > LAB_PROGRAM_LIMIT) {
        raw_fail(raw, "it is over the limit of %d programs", LAB_PROGRAM_LIMIT);
        return;
    }
    EACH (const json_t, notes, programs)
        present_program(raw, report, notes);
}

const study_t study_lab_programs = {
    .name = "lab_programs",
    .question = "",
    .title = "The lab's own programs",
    .group = STUDY_COMMAND,
    .plan = lab_programs_plan,
    .present = present,
};
