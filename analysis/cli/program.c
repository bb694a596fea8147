/* The commands that measure a user's own programs: `plab profile`, `compare` and `scale`. */
#include "analysis/program/program.h"

#include "analysis/cli/cli.h"
#include "analysis/core/ini.h"
#include "analysis/program/commands.h"
#include "analysis/report/writers.h"

/* Doubles hold every whole number up to here. */
static const double largest_value = 1e15;

static command_setting_t setting_of(const call_t *call)
{
    return (command_setting_t){.input = command_line_input(call_text(call, "input")),
                               .prepare = call_text(call, "prepare")};
}

/* Goes on from the report that is `shown`, which may be NULL, with the sections that differ. */
static void print_news(const study_t *study, const report_t *report, const report_t *shown)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    if (shown)
        g_ptr_array_extend(sections, shown->sections, NULL, NULL);
    const report_t screen = {.sections = sections};
    g_autofree char *before = terminal_from_report(&screen, study->name, terminal_width());
    EACH (section_t, section, report->sections) {
        const section_t *const old =
            shown ? FIND_BY(shown->sections, const section_t, title, section->title) : NULL;
        if (!old || g_strcmp0(old->headline, section->headline) != 0)
            g_ptr_array_add(sections, section);
    }
    g_autofree char *after = terminal_from_report(&screen, study->name, terminal_width());
    cli_print(after + strlen(before));
}

bool command_profile(const call_t *call, GError **error)
{
    const program_request_t request = {
        command_line_from_words(call->arena, call->arguments, setting_of(call), error),
        call_list(call, "only")};
    if (!request.command)
        return false;
    const collector_options_t options = call_measuring(call, &request);
    g_autoptr(pipeline_t) pipeline =
        pipeline_start(call_text(call, "out"), &study_program, &options, error);
    const report_t *first = NULL;
    if (!pipeline ||
        (program_pauses(&request) && !(first = pipeline_first_result(pipeline, error))))
        return false;
    if (first)
        print_news(&study_program, first, NULL);
    const report_t *const report = pipeline_finish(pipeline, error);
    if (!report)
        return false;
    print_news(&study_program, report, first);
    cli_print_results(call_text(call, "out"));
    return true;
}

/* In the report's first table, which has a row for each command. */
static size_t count_outcome(const report_t *report, speed_verdict_t outcome)
{
    const table_t *const table = report->tables->len ? report->tables->pdata[0] : NULL;
    size_t count = 0;
    for (size_t row = 0; table && row < table_rows(table); row++) {
        const char *const column = table_has_column(table, "verdict") ? "verdict" : "status";
        count += g_str_equal(table_text(table, row, column), speed_verdict_names[outcome]);
    }
    return count;
}

/* The verdict is printed as soon as the times are taken, and what explains it afterwards. */
static bool time_commands(const call_t *call, const study_t *study,
                          const commands_request_t *request, bool fails_if_slower, GError **error)
{
    const char *const out_dir = call_text(call, "out");
    const collector_options_t options = call_measuring(call, request);
    g_autoptr(pipeline_t) pipeline = pipeline_start(out_dir, study, &options, error);
    const report_t *const first = pipeline ? pipeline_first_result(pipeline, error) : NULL;
    if (!first)
        return false;
    print_news(study, first, NULL);
    if (count_outcome(first, SPEED_FAILED) == request->commands->len) {
        g_message("every command failed, so %s is left as it was", out_dir);
        *call->status = EXIT_WRONG_ANSWERS;
        return true;
    }
    const report_t *const report = pipeline_finish(pipeline, error);
    if (!report)
        return false;
    print_news(study, report, first);
    putchar('\n');
    cli_print_results(out_dir);
    if (count_outcome(first, SPEED_FAILED) || count_outcome(first, SPEED_WRONG) ||
        (fails_if_slower && count_outcome(first, SPEED_SLOWER)))
        *call->status = EXIT_WRONG_ANSWERS;
    return true;
}

static bool parse_output_rule(const call_t *call, output_rule_t *rule, GError **error)
{
    const char *const tolerance = call_text(call, "tolerance");
    if (tolerance && !(number_parse_typed(tolerance, &rule->tolerance) && rule->tolerance >= 0.0 &&
                       rule->tolerance < 1.0))
        return fail_input(error, "--tolerance: \"%s\" is not a share below 1, such as 1e-9 or 0.01",
                          tolerance);
    g_autoptr(GString) any = g_string_new(NULL);
    EACH (const char, each, call_texts(call, "ignore"))
        list_append(any, "|", "(?:%s)", each);
    g_autoptr(GError) cause = NULL;
    if (any->len > 0)
        rule->ignored = arena_keep(call->arena, g_regex_new(any->str, G_REGEX_RAW, 0, &cause),
                                   (GDestroyNotify)g_regex_unref);
    return !cause || fail_input(error, "--ignore takes a regular expression: %s", cause->message);
}

/* Fills the request's commands and its check. */
static bool parse_commands(const call_t *call, commands_request_t *request, GError **error)
{
    const command_setting_t setting = setting_of(call);
    EACH (const char, text, call->arguments) {
        command_line_t *const command = command_line_from_text(call->arena, text, setting, error);
        if (!command)
            return fail_at(error, "command %u of %u: ", text_index + 1,
                           g_strv_length((char **)call->arguments));
        g_ptr_array_add(request->commands, command);
    }
    if (!call_has(call, "check"))
        return true;
    request->check = command_line_from_text(call->arena, call_text(call, "check"),
                                            (command_setting_t){0}, error);
    return request->check || fail_at(error, "--check: ");
}

bool command_compare(const call_t *call, GError **error)
{
    commands_request_t request = {
        .commands = arena_pointers(call->arena),
        .parts = call_has(call, "only") ? call_list(call, "only") : NULL,
        .needs_same_output = call_has(call, "same-output") || call_has(call, "tolerance") ||
                             call_has(call, "ignore"),
    };
    return parse_commands(call, &request, error) &&
           parse_output_rule(call, &request.outputs, error) &&
           time_commands(call, &study_compare, &request, call_has(call, "fail-if-slower"), error);
}

static bool parse_values(GArray *values, const char *list, bool are_threads, GError **error)
{
    if (!list)
        return fail_input(error, "say which values to try, such as --values %s",
                          are_threads ? "1,2,4" : "1000,10000,100000,1000000");
    if (are_threads)
        numbers_insert(values, 1.0);
    g_auto(GStrv) words = ini_split(list, ",; \t\r\n");
    EACH (const char, word, words) {
        double value = NAN;
        /* 1,024 and 1.000 are more likely to be in groups of three than to mean 24 and 1. */
        const bool is_grouped = g_regex_match_simple("^0|\\.000$", word, G_REGEX_RAW, 0);
        if (is_grouped || !number_parse(word, &value) || value < 1.0 || value > largest_value ||
            value != floor(value))
            return fail_input(error,
                              "--values: \"%s\" is not a whole number from 1 to 1e15; write a "
                              "million as 1000000 or 1e6",
                              word);
        numbers_insert(values, value);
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
static char *with_value(const call_t *call, const char *text, const char *value)
{
    static pattern_t braces = {.source = "\\{\\}"};
    return text ? arena_replace(call->arena, &braces, text, value) : NULL;
}

/* Fills the request's pattern, and a command for each of its values. */
static bool parse_pattern(const call_t *call, commands_request_t *request, GError **error)
{
    g_auto(GStrv) words = command_line_words(call->arguments, NULL, error);
    if (!words)
        return false;
    const command_setting_t setting = setting_of(call);
    g_autofree char *joined = command_line_join((const char *const *)words);
    request->pattern = arena_take(call->arena, g_strjoin(" < ", joined, setting.input, NULL));
    if (!call_has(call, "threads") && !strstr(request->pattern, "{}") &&
        !(setting.prepare && strstr(setting.prepare, "{}")))
        return fail_input(error, "put {} where the value goes, in the command, --input or "
                                 "--prepare: plab scale --values 100,1000,10000 -- ./a.out {}");
    EACH (const double, value, request->values) {
        const char *const number = arena_format(call->arena, "%.0f", *value);
        GPtrArray *const filled = arena_pointers(call->arena);
        if (call_has(call, "threads"))
            g_ptr_array_add(filled, arena_format(call->arena, "OMP_NUM_THREADS=%s", number));
        EACH (const char, word, words)
            g_ptr_array_add(filled, with_value(call, word, number));
        const command_setting_t own = {.input = with_value(call, setting.input, number),
                                       .prepare = with_value(call, setting.prepare, number)};
        command_line_t *const command =
            command_line_from_words(call->arena, texts_ended(filled), own, error);
        if (!command)
            return false;
        g_ptr_array_add(request->commands, command);
    }
    return true;
}

bool command_scale(const call_t *call, GError **error)
{
    const bool are_threads = call_has(call, "threads");
    commands_request_t request = {.commands = arena_pointers(call->arena),
                                  .values = arena_array(call->arena, sizeof(double))};
    return parse_values(request.values, call_text(call, "values"), are_threads, error) &&
           parse_pattern(call, &request, error) &&
           time_commands(call, are_threads ? &study_threads : &study_scale, &request, false, error);
}
