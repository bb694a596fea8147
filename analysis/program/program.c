/* Renders the study: how the program's runs ended, and a section for each part that was wanted. */
#include "analysis/program/program.h"

#include <math.h>
#include <string.h>

#include "analysis/measure/study.h"
#include "analysis/studies/limits.h"
#include "analysis/studies/valgrind_view.h"

#define NOTABLE_PCT 25.0     /* of the instructions: past it, a reader needs to be told */
#define USUAL_SLOWDOWN 200.0 /* the most that valgrind costs ordinary code */
enum { SHOWN_ERRORS = 20 };

const json_t *program_run(const program_t *program, const char *name)
{
    return json_object_get(json_object_get(program->measured->entry, "runs"), name);
}

bool program_is(const program_t *program, const char *key)
{
    return json_is_true(json_object_get(program->notes, key));
}

static bool is_timed_out(const json_t *run)
{
    return json_is_true(json_object_get(run, "timed_out"));
}

static bool ends_differently(const program_t *program, const char *name)
{
    const json_t *const run = program_run(program, name);
    const char *const ending = json_get_text(run, "ending");
    return *ending && !is_timed_out(run) && !measurement_problem(program->measured, name) &&
           strcmp(ending, json_get_text(program_run(program, "plain"), "ending")) != 0;
}

/* A few words in brackets, to follow a finding of a run that was not like the plain one; or "". */
static const char *caveat(const program_t *program, const char *name)
{
    if (is_timed_out(program_run(program, name)))
        return " (up to the time limit)";
    return ends_differently(program, name) ? " (of a run that ended differently)" : "";
}

/* The command itself, or what it started and callgrind saw. */
static bool is_static(const program_t *program)
{
    const callgrind_t *const callgrind = program->measured->callgrind;
    if (program_is(program, "is_static") || program_is(program, "has_region") || !callgrind)
        return program_is(program, "is_static");
    EACH (const callgrind_function_t, function, callgrind->functions) {
        if (calls_is_loaders(function))
            return false;
    }
    return true;
}

/* Why a run has nothing to show, or "". */
static const char *run_problem(const program_t *program, const char *name)
{
    const bool follows_malloc = strcmp(name, "massif") == 0 || strcmp(name, "memcheck") == 0;
    if (follows_malloc && is_static(program))
        return "valgrind cannot follow malloc in a static program; link it without -static";
    const char *const problem = measurement_problem(program->measured, name);
    if (problem && is_timed_out(program_run(program, name)))
        return "the program had to be killed at the time limit, before the tool wrote anything; "
               "give it a smaller input, or raise `--timeout`";
    if (!problem && g_str_equal(name, "callgrind") && !program->measured->callgrind)
        return measured_problem(program->raw, ROUTE_CALLGRIND);
    return problem ? problem : "";
}

/*
 * Whether that run left something to read. If not, or if it was cut short or ended otherwise than
 * the plain run, the section says so.
 */
static bool tell_run(const program_t *program, const char *name, section_t *section)
{
    report_t *const report = section->report;
    const json_t *const run = program_run(program, name);
    const char *const ending = json_get_text(run, "ending");
    const char *const plain_ending = json_get_text(program_run(program, "plain"), "ending");
    const bool is_sampler = strcmp(name, "sampled") == 0;
    const char *const tool = is_sampler ? "the sampler" : name;
    const char *const problem = run_problem(program, name);
    if (*problem) {
        section_headline(section, "Not measured: %s.", report_message(report, problem));
        section_warning(section, "There is nothing from %s: %s.", tool,
                        report_message(report, problem));
        return false;
    }
    const double slowdown = json_get_number(run, "elapsed_s") /
                            json_get_number(program_run(program, "plain"), "elapsed_s");
    if (is_timed_out(run))
        section_warning(section,
                        "Under %s the program %s, so this covers only the start of its run. %sGive "
                        "it a smaller input, or raise `--timeout`.",
                        tool, report_escape(report, ending),
                        !is_sampler && slowdown > USUAL_SLOWDOWN
                            ? "That is valgrind's doing: it runs some instructions, such as fused "
                              "multiply-adds, hundreds of times slower. "
                            : "");
    else if (ends_differently(program, name))
        section_warning(section,
                        "Under %s the program %s, but plainly it %s, so this may be of another "
                        "path. %s",
                        tool, report_escape(report, ending), report_escape(report, plain_ending),
                        is_sampler ? "The sampled runs came first: check that it can be repeated."
                                   : "valgrind has no AVX-512 and cannot run sanitized builds; a "
                                     "memory error can also end differently under it.");
    else if (json_object_get(run, "signal"))
        section_warning(section, "This covers the run up to the crash.");
    return true;
}

/* Gives a sentence for the headline, or "". */
static const char *check_symbols(const program_t *program, section_t *section)
{
    const callgrind_t *const callgrind = program->measured->callgrind;
    const callgrind_function_t *worst = NULL;
    double unnamed_pct = 0.0;
    bool is_in_executable = false;
    EACH (const callgrind_function_t, function, callgrind->functions) {
        if (callgrind_has_symbol(function))
            continue;
        worst = worst ? worst : function;
        is_in_executable |= *function->object == '/' && !strstr(function->object, ".so");
        unnamed_pct += calls_share_pct(callgrind, function->self);
    }
    const bool is_stripped = is_in_executable && !program_is(program, "has_region") &&
                             !callgrind_find(callgrind, "main");
    if (!worst || (!is_stripped && unnamed_pct < NOTABLE_PCT))
        return "";
    section_warning(
        section,
        "%s has no symbols, so its functions are shown as addresses: %s%% of the "
        "instructions are in such code. Build it with `-g` and do not strip it, or install "
        "its debug symbols.",
        is_stripped ? "The program" : report_code(section->report, worst->object),
        ROUNDED(unnamed_pct));
    return is_stripped ? " It has no symbols." : " Much of its work is in code with no symbols.";
}

static const char *check_loader(section_t *section, const callgrind_t *callgrind)
{
    double loader_pct = 0.0;
    EACH (const callgrind_function_t, function, callgrind->functions) {
        if (calls_is_loaders(function))
            loader_pct += calls_share_pct(callgrind, function->self);
    }
    if (!(loader_pct >= NOTABLE_PCT))
        return "";
    section_warning(section,
                    "The run is so short that %s%% of its instructions are the dynamic loader's, "
                    "starting it. Give it more work to see its own code.",
                    ROUNDED(loader_pct));
    return " The run is so short that start-up shows.";
}

/* Gives a sentence for the headline if the runs are not all whole and alike, or "". */
static const char *add_runs(const program_t *program, section_t *section)
{
    table_t *const table = report_add_table(section->report, "program_runs");
    bool is_any_cut = false;
    bool is_any_different = false;
    for (const char *const *name = ARGS("plain", "callgrind", "massif", "memcheck", "sampled");
         *name; name++) {
        const json_t *const run = program_run(program, *name);
        if (!run && !measurement_problem(program->measured, *name))
            continue;
        is_any_cut |= is_timed_out(run);
        is_any_different |= ends_differently(program, *name);
        TABLE_ROW(
            table, SOURCE_TIMED, PUT("run", *name), PUT("ending", json_get_text(run, "ending")),
            PUT("exit_status", json_get_number(run, "exit_status")),
            PUT("signal", json_get_number(run, "signal")), PUT("timed_out", is_timed_out(run)),
            PUT("elapsed_s", json_get_number(run, "elapsed_s")));
    }
    section_table(section, table);
    if (ends_differently(program, "sampled") && !is_any_cut)
        return " When sampled it ended differently, so the numbers may be of another path.";
    if (is_any_different && !is_any_cut)
        return " Under valgrind it ended differently, so the numbers may be of another path.";
    return is_any_cut ? " The time limit cut runs short, so their numbers cover only the start."
                      : "";
}

/* A sentence for the headline if the command ended before its work did, or "". */
static const char *left_running_text(report_t *report, const json_t *plain)
{
    if (json_is_true(json_object_get(plain, "is_unfinished")))
        return " It left work running, which had to be stopped, so that is not all there.";
    if (!(json_get_number(plain, "left_s") > 0.0))
        return "";
    return report_format(report, " It left work running for another %s s, which is included.",
                         ROUNDED(json_get_number(plain, "left_s")));
}

static void present_outcome(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    const json_t *const plain = program_run(program, "plain");
    section_listing(section, json_get_text(program->notes, "typed"));
    section_text(section, "Each run could take %s s.%s%s",
                 number_exact(config_number(program->raw->config, "program", "timeout_s")).text,
                 program_run(program, "massif") || program_run(program, "memcheck")
                     ? " If the command starts other programs, the heap and the memory errors are "
                       "those of the process that did most."
                     : "",
                 program_is(program, "has_region")
                     ? " It marks a region: time and counts are of that alone, and the heap and "
                       "the memory errors of the whole run."
                     : "");
    const char *const cut = add_runs(program, section);
    const char *const ending = report_escape(report, json_get_text(plain, "ending"));
    if (json_get_number(plain, "exit_status") != 0.0) {
        const char *const said = json_get_text(plain, "stderr");
        section_warning(section,
                        "The program %s, so what follows is of a run that did not succeed.%s",
                        ending, *said ? " The end of its standard error:" : "");
        section_screen(section, SCREEN_LISTINGS);
        if (*said)
            section_listing(section, said);
    }
    const callgrind_t *const callgrind = program->measured->callgrind;
    const char *const symbols = callgrind ? check_symbols(program, section) : "";
    const char *const loader = callgrind ? check_loader(section, callgrind) : "";
    section_headline(section, "%s %s.%s%s%s%s", report_code(report, program->name), ending,
                     left_running_text(report, plain), cut, symbols, loader);
}

static void present_heap(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    const massif_t *const massif = program->massif;
    const double peak = heap_present(section, "program_", massif, program->name, NAN);
    const char *const finding =
        peak > 0.0 ? report_format(report, "The heap peaks at %s%s bytes.",
                                   massif->is_peak_exact ? "" : "no less than ", GROUPED(peak))
                   : "No use of the heap was seen.";
    section_answer(
        section, "%s That is what goes through malloc and new: not the stack, static data or mmap.",
        finding);
    section_headline(section, "%s", finding);
}

static void present_errors(const program_t *program, section_t *section)
{
    report_t *const report = section->report;
    const memcheck_t *const log = program->memcheck;
    table_t *const table = memcheck_table_new(report, "program_memcheck");
    memcheck_table_add(report, table, program->name, log);
    const size_t rows = table_rows(table);
    if (rows)
        section_rows(section, table, 0, MIN(rows, SHOWN_ERRORS));
    if (rows > SHOWN_ERRORS)
        section_text(section, "The other %zu are in `tables/%s.csv`.", rows - SHOWN_ERRORS,
                     table->name);
    if (!log->is_complete)
        section_warning(section,
                        "memcheck was killed before it could count the errors or look for leaks.");
    else if (*log->signal)
        section_text(section, "Leaks are known only once a program runs to its end.");

    g_autoptr(GString) finding = g_string_new(NULL);
    g_string_printf(finding, "%zu distinct error%s; bytes lost: %s%s.", rows, plural(rows),
                    GROUPED(memcheck_leaked_bytes(log)), caveat(program, "memcheck"));
    if (*log->signal && json_object_get(program_run(program, "memcheck"), "signal"))
        g_string_append_printf(
            finding, " %s came in %s.", report_escape(report, log->signal),
            report_code(report, memcheck_place_text(report, &log->signal_place)));
    section_answer(
        section,
        "%s %smemcheck sees only the paths that ran, and no overrun of an array on the stack.",
        finding->str, rows > 1 ? "Fix the first one first: others may follow from it. " : "");
    section_headline(section, "%s", finding->str);
}

static void present_why(const program_t *program, section_t *section)
{
    const diagnosis_t *const diagnosis = diagnosis_load(program->raw, PROGRAM_FILES);
    g_autofree char *answer = diagnosis_answer(diagnosis);
    for (size_t i = 0; program->sampled && i < diagnosis->loop_count; i++) {
        if (diagnosis->loops[i].limit == LIMIT_BRANCHES)
            profile_blur(program->sampled, diagnosis->loops[i].function);
    }
    const bool sleeps = program->sampled && program_mostly_sleeps(program->sampled);
    section_headline(section, "%s%s", sleeps ? "It mostly waits. While it computes: " : "",
                     report_message(section->report, answer));
    section_screen(section, diagnosis->declined ? 0 : SCREEN_WARNINGS);
    limits_present(section, diagnosis, NULL);
}

static void present_calls(const program_t *program, section_t *section)
{
    if (program->measured->callgrind)
        calls_present(section, "program_", program->measured->callgrind, program->name,
                      CLAIM_INSTRUCTIONS);
}

static bool has_part(const program_t *program, const char *part)
{
    return json_is_true(json_object_get(json_object_get(program->notes, "parts"), part));
}

static void present_sections(const program_t *program, report_t *report)
{
    const profile_t *const sampled = has_part(program, "time") ? program->sampled : NULL;
    const bool has_counts = has_part(program, "counts");
    const struct {
        const char *title;
        const char *run; /* that it rests on; may be NULL */
        bool is_there;
        bool can_lack_run; /* it then shows what the plain run or the counters gave */
        void (*present)(const program_t *program, section_t *section);
    } sections[] = {
        {"Your program", NULL, true, true, present_outcome},
        {"Why it is slow", "why", has_part(program, "why"), false, present_why},
        {"Where the time goes", "sampled", has_part(program, "time"), true, program_present_time},
        {"Hot lines and loops", NULL, sampled && sampled->samples > 0.0, true,
         program_present_lines},
        {"Time against instructions", NULL, sampled && sampled->most_executed, true,
         program_present_contrast},
        {"Instruction mix of your program", "callgrind", has_counts, true, program_present_mix},
        {"Instructions and calls by function", "callgrind", has_counts, false, present_calls},
        {"Caches and branches of your program", "callgrind", has_counts, true,
         program_present_misses},
        {"Heap of your program", "massif", has_part(program, "heap"), false, present_heap},
        {"Memory errors of your program", "memcheck", has_part(program, "errors"), false,
         present_errors},
        {"gprof's profile of your program", "gprof", program_is(program, "is_pg"), false,
         program_present_gprof},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (!sections[i].is_there)
            continue;
        section_t *const section =
            report_section(report, report_format(report, "P%zu", i + 1), sections[i].title);
        section_screen(section, SCREEN_HEADLINE);
        if (!sections[i].run || tell_run(program, sections[i].run, section) ||
            sections[i].can_lack_run)
            sections[i].present(program, section);
    }
}

static bool load_profiles(program_t *program, GError **error)
{
    const raw_t *const raw = program->raw;
    callgrind_t *const callgrind = program->measured->callgrind;
    if (callgrind && !program_is(program, "is_unsettled"))
        call_costs_settle(callgrind, program->measured->disassembly);
    /* Counts of another stretch of the run would not be those of these samples. */
    const bool is_same_run = !*caveat(program, "callgrind") && !*caveat(program, "sampled");
    if (profile_was_sampled(raw, PROGRAM_FILES) &&
        !(program->sampled =
              profile_sampled(raw, PROGRAM_FILES, is_same_run ? callgrind : NULL, error)))
        return false;
    if (has_part(program, "heap") && !*run_problem(program, "massif") &&
        !(program->massif = massif_load(raw, PROGRAM_FILES, error)))
        return false;
    if (has_part(program, "errors") && !*run_problem(program, "memcheck") &&
        !(program->memcheck = memcheck_load(raw, PROGRAM_FILES, error)))
        return false;
    return !program_is(program, "is_pg") || *run_problem(program, "gprof") ||
           (program->gprof = gprof_load(raw, PROGRAM_FILES, error));
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    const json_t *const notes = measured_notes(raw);
    const char *const path =
        json_string_value(json_array_get(json_object_get(notes, "command"), 0));
    g_autofree char *name = g_path_get_basename(path ? path : "");
    program_t program = {raw, notes, measurement_load(raw, error, PROGRAM_FILES), name,
                         .clock_hz = json_get_number(notes, "clock_hz")};
    if (!program.measured || !load_profiles(&program, error))
        return false;
    present_sections(&program, report);
    return true;
}

const study_t study_program = {
    .name = "program",
    .question = "P1",
    .title = "Your program",
    .group = STUDY_COMMAND,
    .plan = program_plan,
    .render = render,
};
