/* Renders the study: how the program's runs ended, and a section for each part that was wanted. */
#include "analysis/program/program.h"

#include "analysis/studies/limits.h"
#include "analysis/studies/valgrind_view.h"

#define NOTABLE_PCT 25.0     /* of the instructions: past it, a reader needs to be told */
#define USUAL_SLOWDOWN 200.0 /* the most that valgrind costs ordinary code */
enum { SHOWN_ERRORS = 20 };

const json_t *program_run(const program_t *program, const char *name)
{
    return json_at(program->measured->entry, "runs", name);
}

/* How the program's run under one tool went. */
typedef struct {
    const json_t *record; /* NULL if it did not begin */
    const char *ending;
    const char *failure; /* the engine's; or NULL */
    bool timed_out;
    bool differs; /* it ended, but otherwise than the plain run */
} run_t;

static run_t run_of(const program_t *program, const char *name)
{
    const json_t *const record = program_run(program, name);
    run_t run = {record, json_get_text(record, "ending"),
                 measurement_problem(program->measured, name),
                 .timed_out = json_get_flag(record, "timed_out")};
    run.differs = *run.ending && !run.timed_out && !run.failure &&
                  !g_str_equal(run.ending, json_get_text(program_run(program, "plain"), "ending"));
    return run;
}

/* A few words in brackets, to follow a finding of a run that was not like the plain one; or "". */
static const char *caveat(run_t run)
{
    if (run.timed_out)
        return " (up to the time limit)";
    return run.differs ? " (of a run that ended differently)" : "";
}

/* The command itself, or what it started and callgrind saw. */
static bool is_static(const program_t *program)
{
    const bool is_itself = json_get_flag(program->notes, "is_static");
    if (is_itself || program->has_region || !program->callgrind)
        return is_itself;
    EACH (const callgrind_function_t, function, program->callgrind->functions) {
        if (calls_is_loaders(function))
            return false;
    }
    return true;
}

/* Why a run has nothing to show, or "". */
static const char *run_problem(const program_t *program, const char *name)
{
    const run_t run = run_of(program, name);
    if (IS_ONE_OF(name, "massif", "memcheck") && is_static(program))
        return "valgrind cannot follow malloc in a static program; link it without -static";
    if (run.failure && run.timed_out)
        return "the program had to be killed at the time limit, before the tool wrote anything; "
               "give it a smaller input, or raise `--timeout`";
    if (!run.failure && g_str_equal(name, "callgrind") && !program->callgrind)
        return measured_problem(program->raw, ROUTE_CALLGRIND);
    return run.failure ? run.failure : "";
}

/*
 * Whether that run left something to read. If not, or if it was cut short or ended otherwise than
 * the plain run, the section says so.
 */
static bool tell_run(const program_t *program, const char *name, section_t *section)
{
    const run_t run = run_of(program, name);
    const run_t plain = run_of(program, "plain");
    const bool is_sampler = g_str_equal(name, "sampled");
    const char *const tool = is_sampler ? "the sampler" : name;
    const char *const problem = phrase_message(run_problem(program, name));
    if (*problem) {
        section_headline(section, "Not measured: %s.", problem);
        section_warning(section, "There is nothing from %s: %s.", tool, problem);
        return false;
    }
    const double slowdown =
        json_get_number(run.record, "elapsed_s") / json_get_number(plain.record, "elapsed_s");
    if (run.timed_out)
        section_warning(section,
                        "Under %s the program %s, so this covers only the start of its run. %sGive "
                        "it a smaller input, or raise `--timeout`.",
                        tool, phrase_text(run.ending),
                        !is_sampler && slowdown > USUAL_SLOWDOWN
                            ? "That is valgrind's doing: it runs some instructions, such as fused "
                              "multiply-adds, hundreds of times slower. "
                            : "");
    else if (run.differs)
        section_warning(section,
                        "Under %s the program %s, but plainly it %s, so this may be of another "
                        "path. %s",
                        tool, phrase_text(run.ending), phrase_text(plain.ending),
                        is_sampler ? "The sampled runs came first: check that it can be repeated."
                                   : "valgrind has no AVX-512 and cannot run sanitized builds; a "
                                     "memory error can also end differently under it.");
    else if (json_at(run.record, "signal"))
        section_warning(section, "This covers the run up to the crash.");
    return true;
}

/* Gives a sentence for the headline, or "". */
static const char *check_symbols(const program_t *program, section_t *section)
{
    const callgrind_t *const callgrind = program->callgrind;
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
    const bool is_stripped =
        is_in_executable && !program->has_region && !callgrind_find(callgrind, "main");
    if (!worst || (!is_stripped && unnamed_pct < NOTABLE_PCT))
        return "";
    section_warning(
        section,
        "%s has no symbols, so its functions are shown as addresses: %s%% of the "
        "instructions are in such code. Build it with `-g` and do not strip it, or install "
        "its debug symbols.",
        is_stripped ? "The program" : phrase_code(worst->object), ROUNDED(unnamed_pct));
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
    table_t *const table = section_add_table(section, "program_runs");
    bool is_any_cut = false;
    bool is_any_different = false;
    EACH (const char, name, ARGS("plain", "callgrind", "massif", "memcheck", "sampled")) {
        const run_t run = run_of(program, name);
        if (!run.record && !run.failure)
            continue;
        is_any_cut |= run.timed_out;
        is_any_different |= run.differs;
        table_row(table, SOURCE_TIMED);
        table_offer_json(table, run.record);
        TABLE_SET(table, PUT("run", name), PUT("timed_out", run.timed_out));
    }
    if (is_any_cut)
        return " The time limit cut runs short, so their numbers cover only the start.";
    if (run_of(program, "sampled").differs)
        return " When sampled it ended differently, so the numbers may be of another path.";
    if (is_any_different)
        return " Under valgrind it ended differently, so the numbers may be of another path.";
    return "";
}

/* A sentence for the headline if the command ended before its work did, or "". */
static const char *left_running_text(const json_t *plain)
{
    if (json_get_flag(plain, "is_unfinished"))
        return " It left work running, which had to be stopped, so that is not all there.";
    if (!(json_get_number(plain, "left_s") > 0.0))
        return "";
    return phrase(" It left work running for another %s s, which is included.",
                  ROUNDED(json_get_number(plain, "left_s")));
}

static void present_outcome(const program_t *program, section_t *section)
{
    const json_t *const plain = program_run(program, "plain");
    section_listing(section, json_get_text(program->notes, "typed"));
    section_text(section, "Each run could take %s s.%s%s",
                 number_exact(config_number(program->raw->config, "program", "timeout_s")).text,
                 program_run(program, "massif") || program_run(program, "memcheck")
                     ? " If the command starts other programs, the heap and the memory errors are "
                       "those of the process that did most."
                     : "",
                 program->has_region
                     ? " It marks a region: time and counts are of that alone, and the heap and "
                       "the memory errors of the whole run."
                     : "");
    const char *const cut = add_runs(program, section);
    const char *const ending = phrase_text(json_get_text(plain, "ending"));
    if (json_get_number(plain, "exit_status") != 0.0) {
        const char *const said = json_get_text(plain, "stderr");
        section_warning(section,
                        "The program %s, so what follows is of a run that did not succeed.%s",
                        ending, *said ? " The end of its standard error:" : "");
        section_screen(section, SCREEN_LISTINGS);
        if (*said)
            section_listing(section, said);
    }
    const char *const symbols = program->callgrind ? check_symbols(program, section) : "";
    const char *const loader = program->callgrind ? check_loader(section, program->callgrind) : "";
    section_headline(section, "%s %s.%s%s%s%s", phrase_code(program->name), ending,
                     left_running_text(plain), cut, symbols, loader);
}

static void present_heap(const program_t *program, section_t *section)
{
    const massif_t *const massif = program->massif;
    const double peak = heap_present(section, "program_", massif, program->name, NAN);
    const char *const finding =
        peak > 0.0 ? phrase("The heap peaks at %s%s bytes.",
                            massif->is_peak_exact ? "" : "no less than ", GROUPED(peak))
                   : "No use of the heap was seen.";
    section_answer(
        section, "%s That is what goes through malloc and new: not the stack, static data or mmap.",
        finding);
    section_headline(section, "%s", finding);
}

static void present_errors(const program_t *program, section_t *section)
{
    const memcheck_t *const log = program->memcheck;
    table_t *const table = report_add_table_as(section->report, "memcheck", "program_memcheck");
    memcheck_add_rows(table, program->name, log);
    const size_t rows = table_rows(table);
    if (rows)
        section_rows(section, table, 0, SHOWN_ERRORS);
    if (rows > SHOWN_ERRORS)
        section_text(section, "The other %zu are in `tables/%s.csv`.", rows - SHOWN_ERRORS,
                     table->name);
    if (!log->is_complete)
        section_warning(section,
                        "memcheck was killed before it could count the errors or look for leaks.");
    else if (*log->signal)
        section_text(section, "Leaks are known only once a program runs to its end.");

    const run_t run = run_of(program, "memcheck");
    const char *const crash = *log->signal && json_at(run.record, "signal")
                                  ? phrase(" %s came in %s.", phrase_text(log->signal),
                                           phrase_code(phrase_place(&log->signal_place)))
                                  : "";
    section_headline(section, "%zu distinct error%s; bytes lost: %s%s.%s", rows, plural(rows),
                     GROUPED(memcheck_leaked_bytes(log)), caveat(run), crash);
    section_answer(
        section,
        "%s %smemcheck sees only the paths that ran, and no overrun of an array on the stack.",
        section->headline, rows > 1 ? "Fix the first one first: others may follow from it. " : "");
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
                     phrase_message(answer));
    section_screen(section, diagnosis->declined ? 0 : SCREEN_WARNINGS);
    limits_present(section, diagnosis, NULL);
}

static void present_calls(const program_t *program, section_t *section)
{
    if (program->callgrind)
        calls_present(section, "program_", program->callgrind, program->name, CLAIM_INSTRUCTIONS);
}

static bool has_part(const program_t *program, const char *part)
{
    return json_get_flag(program->notes, "parts", part);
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
        {"gprof's profile of your program", "gprof", program->is_pg, false, program_present_gprof},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (!sections[i].is_there)
            continue;
        section_t *const section = report_section(report, phrase("P%zu", i + 1), sections[i].title);
        section_screen(section, SCREEN_HEADLINE);
        if (!sections[i].run || tell_run(program, sections[i].run, section) ||
            sections[i].can_lack_run)
            sections[i].present(program, section);
    }
}

static void present(const raw_t *raw, report_t *report)
{
    const json_t *const notes = measured_notes(raw);
    const measurement_t *const measured = measurement_of(raw, PROGRAM_FILES);
    const char *const path = json_as_text(json_array_get(json_at(notes, "command"), 0));
    program_t program = {raw,
                         notes,
                         measured,
                         arena_basename(raw->arena, path),
                         .clock_hz = json_get_number(notes, "clock_hz"),
                         .has_region = json_get_flag(notes, "has_region"),
                         .is_pg = json_get_flag(notes, "is_pg"),
                         .callgrind = measured->callgrind};
    if (measured->callgrind && !json_get_flag(notes, "is_unsettled"))
        call_costs_settle(measured->callgrind, measured->disassembly);
    /* Counts of another stretch of the run would not be those of these samples. */
    const bool is_same_run =
        !*caveat(run_of(&program, "callgrind")) && !*caveat(run_of(&program, "sampled"));
    program.sampled =
        profile_if_sampled(raw, PROGRAM_FILES, is_same_run ? program.callgrind : NULL);
    if (has_part(&program, "heap") && !*run_problem(&program, "massif"))
        program.massif = massif_load(raw, PROGRAM_FILES);
    if (has_part(&program, "errors") && !*run_problem(&program, "memcheck"))
        program.memcheck = memcheck_load(raw, PROGRAM_FILES);
    if (program.is_pg && !*run_problem(&program, "gprof"))
        program.gprof = gprof_load(raw, PROGRAM_FILES);
    if (!*raw->damage)
        present_sections(&program, report);
}

const study_t study_program = {
    .name = "program",
    .question = "P1",
    .title = "Your program",
    .group = STUDY_COMMAND,
    .plan = program_plan,
    .present = present,
};
