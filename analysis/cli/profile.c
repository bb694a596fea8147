#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/cli/commands.h"
#include "analysis/core/command_line.h"
#include "analysis/measure/pipeline.h"
#include "analysis/measure/studies.h"
#include "analysis/program/program_collect.h"
#include "analysis/program/time_present.h"
#include "analysis/report/terminal.h"

static bool set_timeout(config_t *config, const char *seconds, GError **error)
{
    if (!seconds || config_set(config, "program", "timeout_s", seconds, error))
        return true;
    g_prefix_error(error, "--timeout: ");
    return false;
}

static bool choose_parts(program_request_t *request, const char *list, GError **error)
{
    if (!list)
        return true;
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", -1);
    for (char **name = names; *name; name++) {
        program_part_t part = 0;
        while (part < PROGRAM_PARTS &&
               g_ascii_strcasecmp(g_strstrip(*name), program_part_names[part]) != 0)
            part++;
        if (part == PROGRAM_PARTS)
            return fail_input(error, "--only: \"%s\" is none of time, counts, heap and errors",
                              *name);
        request->only[part] = true;
    }
    return true;
}

/* A file can be read again by every run. A pipe cannot, and may never end. */
static const char *redirected_input(void)
{
    struct stat info;
    if (fstat(STDIN_FILENO, &info) != 0)
        return NULL;
    if (S_ISREG(info.st_mode))
        return "/dev/stdin";
    struct pollfd waiting = {.fd = STDIN_FILENO, .events = POLLIN};
    if (S_ISFIFO(info.st_mode) && (poll(&waiting, 1, 0) == 0 || waiting.revents & POLLIN))
        cli_notice("the program gets none of this piped input, because it runs several times; save "
                   "the input in a file, and give that as --input");
    return NULL;
}

static void show_time(const time_profile_t *profile)
{
    g_autofree char *screen = time_screen(profile);
    cli_progress_end();
    fputs(screen, stdout);
    fflush(stdout);
}

static bool print_summary(const char *out_dir, GError **error)
{
    g_autoptr(report_t) report = studies_render(out_dir, error);
    if (!report)
        return false;
    cli_progress_end();
    const bool has_shown_time = report_find_table(report, PROGRAM_PREFIX "time");
    for (guint i = 0; i < report->sections->len; i++) {
        const section_t *const section = report->sections->pdata[i];
        if (strcmp(section->study, study_program.name) != 0 || !section->headline ||
            (has_shown_time && g_strv_contains(ARGS(TIME_TITLE, LINES_TITLE), section->title)))
            continue;
        g_autofree char *headline = terminal_from_markdown(section->headline);
        printf("%s\n  %s\n", section->title, headline);
    }
    return true;
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *out = NULL;
    g_autofree char *timeout = NULL;
    g_autofree char *input = NULL;
    g_autofree char *only = NULL;
    g_autofree char *config_path = NULL;
    const GOptionEntry options[] = {
        OPTION_OUT(out),
        {"only", 0, 0, G_OPTION_ARG_FILENAME, &only,
         "Some of time, counts, heap and errors (default: all)", "PART,..."},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
         "Stop each run after this long (default: 60)", "SECONDS"},
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &input,
         "The program's standard input (default: a file redirected to plab)", "FILE"},
        OPTION_CONFIG(config_path),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) words = cli_parse(command, options, argc, argv, error);
    program_request_t request = {
        .argv = (const char *const *)words, .input = input, .show_time = show_time};
    if (!words || !command_line_check(words[0], input, error) ||
        !choose_parts(&request, only, error))
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = config_load(config_path, error);
    if (!config || !set_timeout(config, timeout, error))
        return EXIT_BAD_INPUT;
    if (!input)
        request.input = redirected_input();

    const char *const out_dir = out ? out : "results";
    g_autoptr(GPtrArray) studies = g_ptr_array_new();
    g_ptr_array_add(studies, (void *)&study_program);
    collector_options_t collector_options = cli_collector_options(config, NULL);
    collector_options.collect = program_collect;
    collector_options.request = &request;
    if (!pipeline_run(out_dir, studies, &collector_options, error) ||
        !print_summary(out_dir, error))
        return EXIT_MACHINE;
    cli_print_results(out_dir);
    return EXIT_SUCCESS;
}

const command_t command_profile = {
    .name = "profile",
    .arguments = "-- COMMAND...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "find where your own program spends its time; it is run several times",
    .examples = "  plab profile -- ./a.out 1000\n"
                "  plab profile --only time -- python3 script.py\n"
                "  plab profile --out sorting --input words.txt --timeout 300 -- sort -u\n",
    .run = run,
};
