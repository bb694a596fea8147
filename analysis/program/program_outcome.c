/* How the user's program ended in each run, and what that means for the numbers. */
#include <math.h>
#include <string.h>

#include "analysis/core/command_line.h"
#include "analysis/program/program.h"
#include "analysis/studies/calls_present.h"

/* Past this share of the instructions, a reader needs to be told. */
#define NOTABLE_PCT 25.0

static const column_t columns[] = {
    {"run", "Run", SHOW_TEXT},       {"ending", "The program", SHOW_TEXT},
    {"exit_status", "", SHOW_NEVER}, {"signal", "", SHOW_NEVER},
    {"timed_out", "", SHOW_NEVER},   {"elapsed_s", "Elapsed (s)", SHOW_NUMBER},
};

const json_t *program_run(const program_t *program, const char *run)
{
    return json_object_get(json_object_get(program->record, "runs"), run);
}

bool program_is(const program_t *program, const char *key)
{
    return json_is_true(json_object_get(program->record, key));
}

static bool is_timed_out(const json_t *run)
{
    return json_is_true(json_object_get(run, "timed_out"));
}

static bool ends_differently(const program_t *program, const char *name)
{
    const json_t *const run = program_run(program, name);
    const char *const ending = json_get_text(run, "ending");
    return *ending && !is_timed_out(run) &&
           strcmp(ending, json_get_text(program_run(program, "plain"), "ending")) != 0;
}

const char *program_caveat(const program_t *program, const char *name)
{
    if (is_timed_out(program_run(program, name)))
        return " (up to the time limit)";
    return ends_differently(program, name) ? " (of a run that ended differently)" : "";
}

/* The command itself, or what it started and callgrind saw. */
static bool is_static(const program_t *program)
{
    const callgrind_t *const profile = program->measured->callgrind;
    if (program_is(program, "is_static") || program_is(program, "has_region") || !profile)
        return program_is(program, "is_static");
    for (guint i = 0; i < profile->functions->len; i++) {
        if (calls_is_loaders(profile->functions->pdata[i]))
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
    return json_get_text(program_run(program, name), "problem");
}

bool program_run_is_usable(const program_t *program, const char *name, section_t *section)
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
    if (is_timed_out(run))
        section_warning(
            section,
            "Under %s the program %s, so this covers only the start of its run. Give it "
            "a smaller input, or raise `--timeout`.",
            tool, report_escape(report, ending));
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
    const callgrind_t *const profile = program->measured->callgrind;
    const callgrind_function_t *worst = NULL;
    double unnamed_pct = 0.0;
    bool is_in_executable = false;
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
        if (calls_has_symbol(function))
            continue;
        worst = worst ? worst : function;
        is_in_executable |= *function->object == '/' && !strstr(function->object, ".so");
        unnamed_pct += calls_share_pct(profile, function->self);
    }
    const bool is_stripped =
        is_in_executable && !program_is(program, "has_region") && !callgrind_find(profile, "main");
    if (!worst || (!is_stripped && unnamed_pct < NOTABLE_PCT))
        return "";
    section_warning(
        section,
        "%s has no symbols, so its functions are shown as addresses: %s%% of the "
        "instructions are in such code. Build it with `-g` and do not strip it, or install "
        "its debug symbols.",
        is_stripped ? "The program" : report_code(section->report, worst->object),
        number_rounded(unnamed_pct).text);
    return is_stripped ? " It has no symbols." : " Much of its work is in code with no symbols.";
}

static const char *check_loader(section_t *section, const callgrind_t *profile)
{
    double loader_pct = 0.0;
    for (guint i = 0; i < profile->functions->len; i++) {
        const callgrind_function_t *const function = profile->functions->pdata[i];
        if (calls_is_loaders(function))
            loader_pct += calls_share_pct(profile, function->self);
    }
    if (!(loader_pct >= NOTABLE_PCT))
        return "";
    section_warning(section,
                    "The run is so short that %s%% of its instructions are the dynamic loader's, "
                    "starting it. Give it more work to see its own code.",
                    number_rounded(loader_pct).text);
    return " The run is so short that start-up shows.";
}

static void add_command(section_t *section, const json_t *words)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *const word = json_string_value(json_array_get(words, i));
        g_ptr_array_add(argv, (void *)(word ? word : ""));
    }
    g_ptr_array_add(argv, NULL);
    g_autofree char *line = command_line_join((const char *const *)argv->pdata);
    section_listing(section, line);
}

/* Gives a sentence for the headline if the runs are not all whole and alike, or "". */
static const char *add_runs(const program_t *program, section_t *section)
{
    table_t *const table = REPORT_TABLE(section->report, PROGRAM_PREFIX "runs", columns);
    bool is_any_cut = false;
    bool is_any_different = false;
    for (const char *const *name = ARGS("plain", "callgrind", "massif", "memcheck", "sampled");
         *name; name++) {
        const json_t *const run = program_run(program, *name);
        if (!run)
            continue;
        is_any_cut |= is_timed_out(run);
        is_any_different |= ends_differently(program, *name);
        TABLE_ADD(table, SOURCE_TIMED, TEXT(*name), TEXT(json_get_text(run, "ending")),
                  NUMBER(json_get_number(run, "exit_status")),
                  NUMBER(json_get_number(run, "signal")), NUMBER(is_timed_out(run)),
                  NUMBER(json_get_number(run, "elapsed_s")));
    }
    section_table(section, table);
    if (ends_differently(program, "sampled") && !is_any_cut)
        return " When sampled it ended differently, so the numbers may be of another path.";
    if (is_any_different && !is_any_cut)
        return " Under valgrind it ended differently, so the numbers may be of another path.";
    return is_any_cut ? " The time limit cut runs short, so their numbers cover only the start."
                      : "";
}

void program_present_outcome(const program_t *program, report_t *report)
{
    const json_t *const plain = program_run(program, "plain");
    section_t *const section = report_section(report, "P1", "Your program");
    add_command(section, json_object_get(program->record, "command"));
    section_text(
        section,
        "Each run could take %s s. If the command starts other programs, %s of the process "
        "that did most.%s",
        number_exact(config_number(program->raw->config, "program", "timeout_s")).text,
        json_object_get(program->record, "parts")
            ? "time and counts are of them all, but the heap and the memory errors are those"
            : "valgrind's numbers are those",
        program_is(program, "has_region")
            ? " It marks a region: time and counts are of that alone, and the heap and the "
              "memory errors of the whole run."
            : "");
    const char *const cut = add_runs(program, section);
    const char *const ending = report_escape(report, json_get_text(plain, "ending"));
    if (json_get_number(plain, "exit_status") != 0.0) {
        const char *const said = json_get_text(plain, "stderr");
        section_warning(section,
                        "The program %s, so what follows is of a run that did not succeed.%s",
                        ending, *said ? " The end of its standard error:" : "");
        if (*said)
            section_listing(section, said);
    }
    const callgrind_t *const profile = program->measured->callgrind;
    const char *const symbols = profile ? check_symbols(program, section) : "";
    const char *const loader = profile ? check_loader(section, profile) : "";
    section_headline(
        section, "%s %s.%s%s%s%s", report_code(report, program->name), ending, cut, symbols, loader,
        is_static(program)
            ? " It is linked statically, so its heap and memory errors cannot be checked."
            : "");
}
