/* `plab compare` and `plab scale`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cli/cli.h"
#include "analysis/measure/study.h"
#include "analysis/program/commands.h"
#include "analysis/report/writers.h"

/* Doubles hold every whole number up to here. */
static const double largest_value = 1e15;

static command_line_t *keep_command(const call_t *call, command_line_t *command)
{
    return arena_keep(call->arena, command, (GDestroyNotify)command_line_free);
}

/* The table that has a row for each command, and the column that says how it fared. */
typedef struct {
    const study_t *study;
    const char *table;
    const char *column;
} outcomes_t;

static size_t count_outcome(const report_t *report, outcomes_t outcomes, speed_verdict_t verdict)
{
    const table_t *const table = report_find_table(report, outcomes.table);
    size_t count = 0;
    for (size_t row = 0; table && row < table_rows(table); row++)
        count += g_str_equal(table_text(table, row, outcomes.column), speed_verdict_names[verdict]);
    return count;
}

/* Prints what the report says beyond `shown`, which is on the screen, and gives all of it. */
static const char *show(const call_t *call, const report_t *report, const study_t *study,
                        const char *shown)
{
    const char *const text =
        arena_take(call->arena, terminal_from_report(report, study->name, terminal_width()));
    cli_progress_end();
    fputs(text + (g_str_has_prefix(text, shown) ? strlen(shown) : 0), stdout);
    fflush(stdout);
    return text;
}

/* The verdict is printed as soon as the times are taken, and what explains it when that is known.
 */
static int time_commands(const call_t *call, const commands_request_t *request, outcomes_t outcomes,
                         bool fails_if_slower, GError **error)
{
    const char *const out_dir = call_text(call, "out");
    const collector_options_t options = call_measuring(call, request);
    g_autoptr(pipeline_t) pipeline = pipeline_start(out_dir, outcomes.study, &options, error);
    const report_t *const first = pipeline ? pipeline_first_result(pipeline, error) : NULL;
    if (!first)
        return EXIT_MACHINE;
    const char *const shown = show(call, first, outcomes.study, "");
    const size_t failed = count_outcome(first, outcomes, SPEED_FAILED);
    if (failed == request->commands->len) {
        cli_notice(
            arena_format(call->arena, "every command failed, so %s is left as it was", out_dir));
        return EXIT_WRONG_ANSWERS;
    }
    const report_t *const report = pipeline_finish(pipeline, error);
    if (!report)
        return EXIT_MACHINE;
    show(call, report, outcomes.study, shown);
    putchar('\n');
    cli_print_results(out_dir);
    const bool is_bad = failed > 0 || count_outcome(first, outcomes, SPEED_WRONG) > 0 ||
                        (fails_if_slower && count_outcome(first, outcomes, SPEED_SLOWER) > 0);
    return is_bad ? EXIT_WRONG_ANSWERS : EXIT_SUCCESS;
}

static bool parse_output_rule(const call_t *call, output_rule_t *rule, GError **error)
{
    const char *const tolerance = call_text(call, "tolerance");
    if (tolerance && !(number_parse_typed(tolerance, &rule->tolerance) && rule->tolerance >= 0.0 &&
                       rule->tolerance < 1.0))
        return fail_input(error, "--tolerance: \"%s\" is not a share below 1, such as 1e-9 or 0.01",
                          tolerance);
    g_autoptr(GString) any = g_string_new(NULL);
    for (const char *const *each = call_texts(call, "ignore"); each && *each; each++)
        list_append(any, "|", "(?:%s)", *each);
    g_autoptr(GError) cause = NULL;
    if (any->len > 0)
        rule->ignored = arena_keep(call->arena, g_regex_new(any->str, G_REGEX_RAW, 0, &cause),
                                   (GDestroyNotify)g_regex_unref);
    return !cause || fail_input(error, "--ignore takes a regular expression: %s", cause->message);
}

int command_compare(const call_t *call, GError **error)
{
    const command_setting_t setting = {.input =
                                           command_line_input(call_text(call, "input"), cli_notice),
                                       .prepare = call_text(call, "prepare")};
    GPtrArray *const commands = arena_pointers(call->arena);
    for (const char *const *text = call->arguments; *text; text++) {
        g_ptr_array_add(commands,
                        keep_command(call, command_line_from_text(*text, setting, error)));
        if (!commands->pdata[commands->len - 1]) {
            g_prefix_error(error, "command %u of %u: ", commands->len,
                           g_strv_length((char **)call->arguments));
            return EXIT_BAD_INPUT;
        }
    }
    commands_request_t request = {
        .commands = commands,
        .parts = call_has(call, "only") ? call_list(call, "only") : NULL,
        .needs_same_output = call_has(call, "same-output") || call_has(call, "tolerance") ||
                             call_has(call, "ignore"),
    };
    if (call_has(call, "check")) {
        request.check = keep_command(
            call, command_line_from_text(call_text(call, "check"), (command_setting_t){0}, error));
        g_prefix_error(error, "--check: ");
    }
    if ((call_has(call, "check") && !request.check) ||
        !parse_output_rule(call, &request.outputs, error))
        return EXIT_BAD_INPUT;
    return time_commands(call, &request, (outcomes_t){&study_compare, "comparison", "verdict"},
                         call_has(call, "fail-if-slower"), error);
}

/* In its place among the rising values, unless it is there. */
static void add_value(GArray *values, double value)
{
    guint at = 0;
    while (at < values->len && g_array_index(values, double, at) < value)
        at++;
    if (at == values->len || g_array_index(values, double, at) > value)
        g_array_insert_val(values, at, value);
}

static bool parse_values(GArray *values, const char *list, bool are_threads, GError **error)
{
    if (!list)
        return fail_input(error, "say which values to try, such as --values %s",
                          are_threads ? "1,2,4" : "1000,10000,100000,1000000");
    if (are_threads)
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
    if (are_threads)
        return values->len > 1 || fail_input(error, "--values: give a thread count above 1");
    return values->len >= GROWTH_LEAST_POINTS ||
           fail_input(error,
                      "--values: a law takes at least %d different sizes; 6 or more are better",
                      GROWTH_LEAST_POINTS);
}

/* NULL for NULL. */
static const char *with_value(const call_t *call, const char *text, const char *value)
{
    if (!text)
        return NULL;
    GString *const filled = g_string_append(arena_string(call->arena), text);
    g_string_replace(filled, "{}", value, 0);
    return filled->str;
}

static command_line_t *command_at(const call_t *call, const char *const *words, const char *input,
                                  double value, GError **error)
{
    const char *const number = arena_format(call->arena, "%.0f", value);
    GPtrArray *const filled = arena_pointers(call->arena);
    if (call_has(call, "threads"))
        g_ptr_array_add(filled, arena_format(call->arena, "OMP_NUM_THREADS=%s", number));
    for (; *words; words++)
        g_ptr_array_add(filled, (void *)with_value(call, *words, number));
    g_ptr_array_add(filled, NULL);
    const command_setting_t setting = {.input = with_value(call, input, number),
                                       .prepare =
                                           with_value(call, call_text(call, "prepare"), number)};
    return keep_command(
        call, command_line_from_words((const char *const *)filled->pdata, setting, error));
}

int command_scale(const call_t *call, GError **error)
{
    const bool are_threads = call_has(call, "threads");
    GArray *const values = arena_array(call->arena, sizeof(double));
    if (!parse_values(values, call_text(call, "values"), are_threads, error))
        return EXIT_BAD_INPUT;
    g_auto(GStrv) words = command_line_words(call->arguments, NULL, error);
    if (!words)
        return EXIT_BAD_INPUT;
    const char *const input = command_line_input(call_text(call, "input"), cli_notice);
    g_autofree char *joined = command_line_join((const char *const *)words);
    g_autofree char *pattern = g_strjoin(" < ", joined, input, NULL);
    const char *const prepare = call_text(call, "prepare");
    if (!are_threads && !strstr(pattern, "{}") && !(prepare && strstr(prepare, "{}"))) {
        set_input_error(error, "put {} where the value goes, in the command, --input or --prepare: "
                               "plab scale --values 100,1000,10000 -- ./a.out {}");
        return EXIT_BAD_INPUT;
    }
    GPtrArray *const commands = arena_pointers(call->arena);
    EACH (const double, value, values) {
        g_ptr_array_add(commands,
                        command_at(call, (const char *const *)words, input, *value, error));
        if (!commands->pdata[value_index])
            return EXIT_BAD_INPUT;
    }
    const commands_request_t request = {.commands = commands, .pattern = pattern, .values = values};
    return time_commands(call, &request,
                         are_threads ? (outcomes_t){&study_threads, "thread_scaling", "status"}
                                     : (outcomes_t){&study_scale, "growth", "status"},
                         false, error);
}
