#include "analysis/program/program.h"

#include <math.h>

#include "analysis/measure/studies.h"
#include "analysis/metrics/call_costs.h"
#include "analysis/program/time_present.h"
#include "analysis/studies/calls_present.h"
#include "analysis/studies/heap_present.h"
#include "analysis/studies/memcheck_present.h"

enum {
    SHOWN_ERRORS = 20
};

const char *const program_part_names[PROGRAM_PARTS] = {"time", "counts", "heap", "errors"};

/* What is known of a program that could not be sampled. */
static void present_plain_time(const program_t *program, section_t *section)
{
    const json_t *const plain = program_run(program, "plain");
    const char *const times =
        report_format(section->report, "It took %s s elapsed, %s s user and %s s system.",
                      number_rounded(json_get_number(plain, "elapsed_s")).text,
                      number_rounded(json_get_number(plain, "user_s")).text,
                      number_rounded(json_get_number(plain, "system_s")).text);
    section_text(section, "%s", times);
    section_headline(section, "%s %s", section->headline ? section->headline : "Not measured.",
                     times);
}

static bool present_time(const program_t *program, report_t *report, GError **error)
{
    section_t *const section = report_section(report, "P2", TIME_TITLE);
    if (!program_run_is_usable(program, "sampled", section) || !program->time) {
        present_plain_time(program, section);
        return true;
    }
    const placed_counts_t *counts = NULL;
    if (!placed_counts_load(program->raw, PROGRAM_FILES, program->measured->callgrind, &counts,
                            error))
        return false;
    time_present(section, program->time);
    /* Counts of another stretch of the run would not be those of these samples. */
    if (*program_caveat(program, "callgrind") || *program_caveat(program, "sampled"))
        counts = NULL;
    lines_present(report_section(report, "P3", LINES_TITLE), program->time, counts);
    if (counts)
        contrast_present(report_section(report, "P4", "Time against instructions"), program->time,
                         counts, json_get_number(program->record, "clock_hz"));
    return true;
}

static void present_functions(const program_t *program, report_t *report)
{
    section_t *const section = report_section(report, "P6", "Instructions and calls by function");
    if (program_run_is_usable(program, "callgrind", section) && program->measured->callgrind)
        calls_present(section, PROGRAM_PREFIX, program->measured->callgrind, program->name,
                      CLAIM_INSTRUCTIONS);
}

static bool present_heap(const program_t *program, report_t *report, GError **error)
{
    section_t *const section = report_section(report, "P8", "Heap of your program");
    if (!program_run_is_usable(program, "massif", section))
        return true;
    const massif_t *const profile = massif_load(program->raw, PROGRAM_FILES, error);
    if (!profile)
        return false;
    const double peak = heap_present(section, PROGRAM_PREFIX, profile, program->name, NAN);
    const char *const finding = peak > 0.0
                                    ? report_format(report, "The heap peaks at %s%s bytes.",
                                                    profile->is_peak_exact ? "" : "no less than ",
                                                    number_grouped(peak).text)
                                    : "No use of the heap was seen.";
    section_answer(
        section, "%s That is what goes through malloc and new: not the stack, static data or mmap.",
        finding);
    section_headline(section, "%s", finding);
    return true;
}

static bool present_errors(const program_t *program, report_t *report, GError **error)
{
    section_t *const section = report_section(report, "P9", "Memory errors of your program");
    if (!program_run_is_usable(program, "memcheck", section))
        return true;
    const memcheck_t *const log = memcheck_load(program->raw, PROGRAM_FILES, error);
    if (!log)
        return false;
    table_t *const table = memcheck_table_new(report, PROGRAM_PREFIX "memcheck");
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
    g_string_printf(finding, "%zu distinct %s; bytes lost: %s%s.", rows,
                    rows == 1 ? "error" : "errors", number_grouped(memcheck_leaked_bytes(log)).text,
                    program_caveat(program, "memcheck"));
    if (*log->signal && json_object_get(program_run(program, "memcheck"), "signal"))
        g_string_append_printf(
            finding, " %s came in %s.", report_escape(report, log->signal),
            report_code(report, memcheck_place_text(report, &log->signal_place)));
    section_answer(
        section,
        "%s %smemcheck sees only the paths that ran, and no overrun of an array on the stack.",
        finding->str, rows > 1 ? "Fix the first one first: others may follow from it. " : "");
    section_headline(section, "%s", finding->str);
    return true;
}

static bool has_part(const program_t *program, program_part_t part)
{
    const json_t *const parts = json_object_get(program->record, "parts");
    return parts ? json_is_true(json_object_get(parts, program_part_names[part]))
                 : part != PROGRAM_TIME;
}

static bool load(program_t *program, GError **error)
{
    program->measured = measurement_load(program->raw, error, PROGRAM_FILES);
    if (!program->measured)
        return false;
    /* The tables of a format 1 folder are checked against these, so its costs stay callgrind's. */
    if (program->measured->callgrind && json_object_get(program->record, "parts"))
        call_costs_settle(program->measured->callgrind, program->measured->disassembly);
    if (!time_profile_saved(program->raw, PROGRAM_FILES))
        return true;
    program->time = time_profile_load(program->raw, PROGRAM_FILES, error);
    return program->time != NULL;
}

static bool render(const raw_t *raw, report_t *report, GError **error)
{
    g_autoptr(json_t) record = raw_json(raw, PROGRAM_RECORD, error);
    if (!record)
        return false;
    const char *const path =
        json_string_value(json_array_get(json_object_get(record, "command"), 0));
    g_autofree char *name = g_path_get_basename(path ? path : "");
    program_t program = {.raw = raw, .record = record, .name = name};
    if (!load(&program, error))
        return false;

    program_present_outcome(&program, report);
    if (has_part(&program, PROGRAM_TIME) && !present_time(&program, report, error))
        return false;
    if (has_part(&program, PROGRAM_COUNTS)) {
        present_functions(&program, report);
        program_present_counts(&program, report);
    }
    if (has_part(&program, PROGRAM_HEAP) && !present_heap(&program, report, error))
        return false;
    if (has_part(&program, PROGRAM_ERRORS) && !present_errors(&program, report, error))
        return false;
    return program_present_gprof(&program, report, error);
}

const study_t study_program = {
    .name = "program",
    .question = "P1",
    .title = "Your program",
    .group = STUDY_COMMAND,
    .render = render,
};
