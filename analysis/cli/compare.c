#include <stdlib.h>

#include "analysis/cli/commands.h"
#include "analysis/cli/timing.h"
#include "analysis/measure/studies.h"
#include "analysis/metrics/speed_verdict.h"
#include "analysis/program/commands_collect.h"
#include "analysis/program/timed_commands.h"

static bool choose_parts(compare_request_t *request, const char *only, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(only ? only : "counts,memory,functions", ",", -1);
    for (char **part = parts; *part; part++) {
        if (!g_strv_contains(ARGS("time", "counts", "memory", "functions"), g_strstrip(*part)))
            return fail_input(error, "--only takes time, counts, memory and functions, not \"%s\"",
                              *part);
    }
    request->with_counts = g_strv_contains((const char *const *)parts, "counts");
    request->with_memory = g_strv_contains((const char *const *)parts, "memory");
    request->with_functions = g_strv_contains((const char *const *)parts, "functions");
    return true;
}

/* Of command_line_t. The caller owns it. */
static GPtrArray *parse_commands(GStrv texts, const char *input, GError **error)
{
    g_autoptr(GPtrArray) commands =
        g_ptr_array_new_with_free_func((GDestroyNotify)command_line_free);
    for (char **text = texts; *text; text++) {
        command_line_t *const command =
            command_line_from_text(*text, (command_setting_t){.input = input}, error);
        if (!command) {
            g_prefix_error(error, "command %u of %u: ", commands->len + 1, g_strv_length(texts));
            return NULL;
        }
        g_ptr_array_add(commands, command);
    }
    return g_steal_pointer(&commands);
}

static bool has_verdict(const report_t *report, speed_verdict_t verdict)
{
    return timing_found(report, "comparison", "verdict", speed_verdict_names[verdict]);
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_auto(timing_options_t) timing = {0};
    g_autofree char *only = NULL;
    g_autofree char *count_limit = NULL;
    gboolean fails_if_slower = false;
    gboolean needs_same_output = false;
    const GOptionEntry options[] = {
        {"fail-if-slower", 0, 0, G_OPTION_ARG_NONE, &fails_if_slower,
         "Exit with 1 if a command is slower than the first", NULL},
        {"same-output", 0, 0, G_OPTION_ARG_NONE, &needs_same_output,
         "A command whose output is not the first's is wrong", NULL},
        OPTION_TEXT("only", only, "Some of time,counts,memory,functions (default: all)", "LIST"),
        OPTION_TEXT("count-limit", count_limit,
                    "Skip callgrind where it would take longer (default: 30)", "SECONDS"),
        OPTIONS_TIMING(timing),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) texts = cli_parse(command, options, argc, argv, error);
    if (!texts)
        return EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) commands = parse_commands(texts, timing.input, error);
    compare_request_t request = {.commands = commands, .needs_same_output = needs_same_output};
    if (!commands || !choose_parts(&request, only, error))
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = timing_config(&timing, error);
    if (!config ||
        !timing_set(config, "--count-limit", "compare", "count_limit_s", count_limit, error))
        return EXIT_BAD_INPUT;

    collector_options_t collecting = cli_collector_options(config, NULL);
    collecting.collect = compare_collect;
    collecting.request = &request;
    g_autoptr(report_t) report = timing_run(&timing, &study_compare, &collecting, error);
    if (!report)
        return EXIT_MACHINE;
    const bool is_bad = has_verdict(report, SPEED_FAILED) || has_verdict(report, SPEED_WRONG) ||
                        (fails_if_slower && has_verdict(report, SPEED_SLOWER));
    return is_bad ? EXIT_WRONG_ANSWERS : EXIT_SUCCESS;
}

const command_t command_compare = {
    .name = "compare",
    .arguments = "'COMMAND' 'COMMAND'...",
    .min_arguments = 2,
    .max_arguments = COMPARED_LIMIT,
    .summary = "say whether commands are faster than the first, by how much, and why",
    .examples = "  plab compare './old 1000' './new 1000'\n"
                "  plab compare --input words.txt 'sort' 'LC_ALL=C sort'\n"
                "  plab compare --only time --same-output --fail-if-slower ./released ./built\n",
    .run = run,
};
