#include <stdio.h>
#include <stdlib.h>

#include "analysis/cli/cli.h"
#include "analysis/measure/study.h"
#include "analysis/program/program.h"
#include "analysis/report/writers.h"

static bool is_in(const report_t *report, const section_t *section)
{
    const GPtrArray *const sections = report ? report->sections : NULL;
    EACH (const section_t, other, sections) {
        if (g_str_equal(other->title, section->title) &&
            g_strcmp0(other->headline, section->headline) == 0)
            return true;
    }
    return false;
}

/* Prints the sections that are not as `shown` had them, which may be NULL. */
static void print_news(const report_t *report, const report_t *shown)
{
    g_autoptr(GPtrArray) news = g_ptr_array_new();
    EACH (section_t, section, report->sections) {
        if (!is_in(shown, section))
            g_ptr_array_add(news, section);
    }
    g_autofree char *screen =
        terminal_from_report(&(report_t){.sections = news}, study_program.name, terminal_width());
    cli_progress_end();
    fputs(screen, stdout);
    fflush(stdout);
}

int command_profile(const call_t *call, GError **error)
{
    const command_setting_t setting = {.input =
                                           command_line_input(call_text(call, "input"), cli_notice),
                                       .prepare = call_text(call, "prepare")};
    g_autoptr(command_line_t) command = command_line_from_words(call->arguments, setting, error);
    if (!command)
        return EXIT_BAD_INPUT;
    const program_request_t request = {command, call_list(call, "only")};
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(pipeline_t) pipeline =
        pipeline_start(call_text(call, "out"), &study_program, &options, error);
    if (!pipeline)
        return EXIT_MACHINE;

    const report_t *first = NULL;
    if (program_pauses(&request) && !(first = pipeline_first_result(pipeline, error)))
        return EXIT_MACHINE;
    if (first)
        print_news(first, NULL);
    const report_t *const report = pipeline_finish(pipeline, error);
    if (!report)
        return EXIT_MACHINE;
    print_news(report, first);
    cli_print_results(call_text(call, "out"));
    return EXIT_SUCCESS;
}
