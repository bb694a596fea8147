#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/commands.h"
#include "analysis/cli/timing.h"
#include "analysis/measure/studies.h"
#include "analysis/metrics/growth.h"
#include "analysis/program/commands_collect.h"
#include "analysis/program/timed_commands.h"

/* Doubles hold every whole number up to here. */
static const double largest_value = 1e15;

typedef enum {
    OVER_SIZES,
    OVER_THREADS,
} axis_t;

/* In its place among the rising values, unless it is there. */
static void add_value(GArray *values, double value)
{
    guint at = 0;
    while (at < values->len && g_array_index(values, double, at) < value)
        at++;
    if (at == values->len || g_array_index(values, double, at) > value)
        g_array_insert_val(values, at, value);
}

static bool parse_values(GArray *values, const char *list, axis_t axis, GError **error)
{
    if (!list)
        return fail_input(error, "say which values to try, such as --values %s",
                          axis == OVER_THREADS ? "1,2,4" : "1000,10000,100000,1000000");
    if (axis == OVER_THREADS)
        add_value(values, 1.0);
    g_auto(GStrv) words = g_strsplit_set(list, ",; \t\r\n", -1);
    for (char **word = words; *word; word++) {
        double value = NAN;
        if (!**word)
            continue;
        /* 1,024 and 1.000 are more likely to be in groups of three than to mean 24 and 1. */
        const bool is_grouped = g_regex_match_simple("^0|\\.000$", *word, G_REGEX_RAW, 0);
        if (is_grouped || !number_parse(*word, &value) || value < 1.0 || value > largest_value ||
            value != floor(value))
            return fail_input(error,
                              "--values: \"%s\" is not a whole number from 1 to 1e15; write a "
                              "million as 1000000 or 1e6",
                              *word);
        add_value(values, value);
        if (values->len > SCALED_LIMIT)
            return fail_input(error, "--values: give at most %d", SCALED_LIMIT);
    }
    if (axis == OVER_THREADS)
        return values->len > 1 || fail_input(error, "--values: give a thread count above 1");
    return values->len >= GROWTH_LEAST_POINTS ||
           fail_input(error,
                      "--values: a law takes at least %d different sizes; 6 or more are better",
                      GROWTH_LEAST_POINTS);
}

/* The caller owns the result, which is NULL for NULL. */
static char *with_value(const char *text, const char *value)
{
    if (!text)
        return NULL;
    GString *const filled = g_string_new(text);
    g_string_replace(filled, "{}", value, 0);
    return g_string_free(filled, false);
}

static command_line_t *command_at(GStrv words, const char *input, double value, axis_t axis,
                                  GError **error)
{
    g_autofree char *number = g_strdup_printf("%.0f", value);
    g_autoptr(GPtrArray) filled = g_ptr_array_new_with_free_func(g_free);
    if (axis == OVER_THREADS)
        g_ptr_array_add(filled, g_strconcat("OMP_NUM_THREADS=", number, NULL));
    for (char **word = words; *word; word++)
        g_ptr_array_add(filled, with_value(*word, number));
    g_ptr_array_add(filled, NULL);
    g_autofree char *file = with_value(input, number);
    return command_line_from_words((const char *const *)filled->pdata,
                                   (command_setting_t){.input = file}, error);
}

/* Of command_line_t, one a value. The caller owns it. */
static GPtrArray *commands_at(GStrv words, const char *input, const GArray *values, axis_t axis,
                              GError **error)
{
    g_autofree char *all = g_strjoinv(" ", words);
    if (axis == OVER_SIZES && !strstr(all, "{}") && !(input && strstr(input, "{}"))) {
        set_input_error(error, "put {} where the value goes, in the command or in --input: "
                               "plab scale --values 100,1000,10000 -- ./a.out {}");
        return NULL;
    }
    g_autoptr(GPtrArray) commands =
        g_ptr_array_new_with_free_func((GDestroyNotify)command_line_free);
    for (guint i = 0; i < values->len; i++) {
        command_line_t *const command =
            command_at(words, input, g_array_index(values, double, i), axis, error);
        if (!command)
            return NULL;
        g_ptr_array_add(commands, command);
    }
    return g_steal_pointer(&commands);
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_auto(timing_options_t) timing = {0};
    g_autofree char *list = NULL;
    g_autofree char *cores = NULL;
    gboolean are_threads = false;
    const GOptionEntry options[] = {
        OPTION_TEXT("values", list, "What {} stands for, in the command and in --input", "N,N,..."),
        {"threads", 0, 0, G_OPTION_ARG_NONE, &are_threads,
         "The values are thread counts, and are also set as OMP_NUM_THREADS", NULL},
        OPTION_TEXT("cores", cores, "Fit thread counts up to this (default: the free cores)", "N"),
        OPTIONS_TIMING(timing),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) words = cli_parse(command, options, argc, argv, error);
    const axis_t axis = are_threads ? OVER_THREADS : OVER_SIZES;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    if (!words || !parse_values(values, list, axis, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) commands = commands_at(words, timing.input, values, axis, error);
    if (!commands)
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) config = timing_config(&timing, error);
    if (!config || !timing_set(config, "--cores", "scale", "cores", cores, error))
        return EXIT_BAD_INPUT;

    g_autofree char *joined = command_line_join((const char *const *)words);
    g_autofree char *pattern = g_strjoin(" < ", joined, timing.input, NULL);
    const scale_request_t request = {.pattern = pattern, .values = values, .commands = commands};
    collector_options_t collecting = cli_collector_options(config, NULL);
    collecting.collect = scale_collect;
    collecting.request = &request;
    g_autoptr(report_t) report =
        timing_run(&timing, are_threads ? &study_threads : &study_scale, &collecting, error);
    if (!report)
        return EXIT_MACHINE;
    return timing_found(report, are_threads ? "thread_scaling" : "growth", "status", "failed")
               ? EXIT_WRONG_ANSWERS
               : EXIT_SUCCESS;
}

const command_t command_scale = {
    .name = "scale",
    .arguments = "--values N,N,... -- COMMAND...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "find how a command's time grows with its size, or shrinks with threads",
    .examples = "  plab scale --values 1000,3000,10000,30000,100000,300000 -- ./sort {}\n"
                "  plab scale --values 1e3,1e4,1e5,1e6 --input words-{}.txt -- sort\n"
                "  plab scale --threads --values 1,2,4,8 -- ./openmp-program\n",
    .run = run,
};
