/* plab: reads a command and its flags by the table in commands.c, and carries it out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/cli/cli.h"
#include "analysis/core/ini.h"
#include "analysis/core/process.h"
#include "analysis/measure/tools/sysfs.h"
#include "analysis/report/writers.h"
#include "common/text.h"

enum { PROGRESS_WIDTH = 78 };

static bool is_progress_showing;

/* The terminal */

void cli_progress_end(void)
{
    if (is_progress_showing)
        fputs("\r\033[K", stderr);
    is_progress_showing = false;
}

void cli_progress(const char *text)
{
    if (!isatty(STDERR_FILENO))
        return;
    /* A line that wrapped could not be written over. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *safe = g_strdelimit(terminal_escape(text), "\n", ' ');
    const long width = size.ws_col > 0 ? size.ws_col - 1 : PROGRESS_WIDTH;
    g_autofree char *line = g_utf8_substring(safe, 0, MIN(width, g_utf8_strlen(safe, -1)));
    fprintf(stderr, "\r%s\033[K", line);
    is_progress_showing = true;
}

static void print_stage(const char *text)
{
    fprintf(stderr, "%s\n", text);
}

void cli_notice(const char *text)
{
    g_autofree char *safe = terminal_escape(text);
    cli_progress_end();
    fprintf(stderr, "plab: %s\n", safe);
}

void cli_print_table(const table_t *table, bool as_csv)
{
    g_autofree char *text = as_csv ? csv_from_table(table) : terminal_from_table(table);
    cli_progress_end();
    fputs(text, stdout);
}

void cli_print_results(const char *out_dir)
{
    cli_progress_end();
    g_autofree char *page = g_build_filename(out_dir, "report.html", NULL);
    printf("Wrote %s, with report.md, tables/ and plots/ beside it.\n", page);
}

/* Flags */

static const char *const *split(const call_t *call, const char *text, const char *separators)
{
    return arena_keep(call->arena, ini_split(text, separators), (GDestroyNotify)g_strfreev);
}

/* Of flag_t: the command's own, then the shared ones. */
static GPtrArray *flags_of(const call_t *call)
{
    GPtrArray *const flags = arena_pointers(call->arena);
    for (const flag_t *flag = call->command->flags; flag && flag->name; flag++)
        g_ptr_array_add(flags, (void *)flag);
    const char *const *const shared = split(call, call->command->shared_flags, " ");
    for (const flag_t *flag = shared_flags; flag->name; flag++) {
        if (g_strv_contains(shared, flag->name))
            g_ptr_array_add(flags, (void *)flag);
    }
    return flags;
}

static const flag_t *flag_named(const call_t *call, const char *name)
{
    const GPtrArray *const flags = flags_of(call);
    EACH (const flag_t, flag, flags) {
        if (strcmp(flag->name, name) == 0)
            return flag;
    }
    return NULL;
}

bool call_has(const call_t *call, const char *flag)
{
    return g_hash_table_contains(call->given, flag);
}

const char *const *call_texts(const call_t *call, const char *flag)
{
    return g_hash_table_lookup(call->given, flag);
}

const char *call_text(const call_t *call, const char *flag)
{
    char **const values = g_hash_table_lookup(call->given, flag);
    if (values)
        return values[g_strv_length(values) - 1];
    const flag_t *const declared = flag_named(call, flag);
    return declared ? declared->fallback : NULL;
}

const char *const *call_list(const call_t *call, const char *flag)
{
    const char *const text = call_text(call, flag);
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    return split(call, lower, ",; ");
}

collector_options_t call_measuring(const call_t *call, const void *request)
{
    const bool is_terminal = isatty(STDERR_FILENO);
    return (collector_options_t){.config = call->config,
                                 .data_dir = call_text(call, "data-dir"),
                                 .request = request,
                                 .stage = is_terminal ? NULL : print_stage,
                                 .progress = is_terminal ? cli_progress : NULL,
                                 .notice = cli_notice};
}

/* Bash completion reads the choices from this. */
static const char *help_of(const call_t *call, const flag_t *flag, const config_t *defaults)
{
    GString *const help = g_string_append(arena_string(call->arena), flag->help);
    const char *const *const setting = split(call, flag->setting, ". ");
    const bool has_one_setting = defaults && setting[0] && !setting[2];
    const char *const fallback =
        has_one_setting ? config_text(defaults, setting[0], setting[1]) : flag->fallback;
    if (flag->choices)
        g_string_append_printf(help, "; some of: %s", flag->choices);
    if (fallback && *fallback && !strstr(flag->help, "(default"))
        g_string_append_printf(help, " (default: %s)", fallback);
    return help->str;
}

static GOptionContext *context_of(const command_t *command)
{
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    g_autofree char *more = command->describe ? command->describe() : g_strdup("");
    g_autofree char *examples =
        g_strconcat(more, *more ? "\n" : "", "Examples:\n", command->examples, NULL);
    GOptionContext *const context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    return context;
}

/* Values are read as file names, so that no locale converts them. */
static bool has_settings(const call_t *call)
{
    const GPtrArray *const flags = flags_of(call);
    EACH (const flag_t, flag, flags) {
        if (flag->setting)
            return true;
    }
    return flag_named(call, "config") != NULL;
}

static bool parse(call_t *call, int argc, char **argv, GError **error)
{
    const GPtrArray *const flags = flags_of(call);
    g_autoptr(config_t) defaults = has_settings(call) ? config_load(NULL, NULL) : NULL;
    GOptionEntry *const entries = ARENA_NEW(call->arena, GOptionEntry, flags->len + 2);
    gboolean *const switches = ARENA_NEW(call->arena, gboolean, flags->len);
    GStrv *const values = ARENA_NEW(call->arena, GStrv, flags->len);
    EACH (const flag_t, flag, flags) {
        entries[flag_index] = (GOptionEntry){
            .long_name = flag->name,
            .arg = flag->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
            .arg_data = flag->value ? (void *)&values[flag_index] : &switches[flag_index],
            .description = help_of(call, flag, defaults),
            .arg_description = flag->value};
    }
    GStrv rest = NULL;
    entries[flags->len] =
        (GOptionEntry){G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY, .arg_data = &rest};
    g_autoptr(GOptionContext) context = context_of(call->command);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return fail_input(error, "%s; see `plab %s --help`", cause->message, call->command->name);

    call->arguments =
        rest ? arena_keep(call->arena, rest, (GDestroyNotify)g_strfreev) : split(call, "", " ");
    EACH (const flag_t, flag, flags) {
        if (switches[flag_index] || values[flag_index])
            g_hash_table_insert(call->given, (void *)flag->name, values[flag_index]);
    }
    return true;
}

static bool count_arguments(const call_t *call, GError **error)
{
    const command_t *const command = call->command;
    const int count = (int)g_strv_length((char **)call->arguments);
    const bool are_few = count < command->min_arguments;
    return !(are_few || (command->max_arguments >= 0 && count > command->max_arguments)) ||
           fail_input(error, "too %s arguments; usage: plab %s [OPTION...] %s",
                      are_few ? "few" : "many", command->name,
                      command->arguments ? command->arguments : "");
}

static bool apply_flag(const call_t *call, const flag_t *flag, GError **error)
{
    const char *const value = call_text(call, flag->name);
    for (const char *const *part = split(call, flag->setting, ". "); *part; part += 2) {
        if (!config_set(call->config, part[0], part[1], value, error))
            return false;
    }
    if (!flag->choices)
        return true;
    const char *const *item = call_list(call, flag->name);
    const bool is_empty = !*item;
    while (*item && g_strv_contains(split(call, flag->choices, ", "), *item))
        item++;
    return !(is_empty || *item) ||
           fail_input(error, "\"%s\" is none of %s", is_empty ? value : *item, flag->choices);
}

static bool apply_flags(call_t *call, GError **error)
{
    if (has_settings(call)) {
        const char *const path = flag_named(call, "config") ? call_text(call, "config") : NULL;
        call->config =
            arena_keep(call->arena, config_load(path, error), (GDestroyNotify)config_free);
        if (!call->config)
            return false;
    }
    const GPtrArray *const flags = flags_of(call);
    EACH (const flag_t, flag, flags) {
        if (call_has(call, flag->name) && !apply_flag(call, flag, error)) {
            g_prefix_error(error, "--%s: ", flag->name);
            return false;
        }
    }
    return true;
}

/* argv starts with the command's name. */
static int command_call(const command_t *command, int argc, char **argv, GError **error)
{
    g_autofree char *program = g_strconcat("plab ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GHashTable) given =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    call_t call = {.command = command, .arena = arena, .given = given};
    if ((command->before_parsing && !command->before_parsing(error)) ||
        !parse(&call, argc, argv, error) || !count_arguments(&call, error) ||
        !apply_flags(&call, error))
        return EXIT_BAD_INPUT;
    return command->action(&call, error);
}

/* The program */

static void print_help(FILE *stream)
{
    fputs("Usage:\n  plab COMMAND [OPTION...]\n\n"
          "Find out where a program's time goes and why, and teach and grade that.\n\nCommands:\n",
          stream);
    for (const command_t *command = command_table; command->name; command++)
        fprintf(stream, "  %-10s  %s\n", command->name, command->summary);
    fputs("\nOptions:\n  --help      Show this, or after a command its options and examples\n"
          "  --version   Show the version\n\n"
          "Examples:\n  plab run cifar10\n  plab report --out results\n  plab check --help\n",
          stream);
}

static int dispatch(int argc, char **argv, GError **error)
{
    const char *const name = argv[0];
    if (g_strv_contains(ARGS("--help", "-h", "help"), name)) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("plab (perceptron-lab) " PLAB_VERSION);
        return EXIT_SUCCESS;
    }
    for (const command_t *command = command_table; command->name; command++) {
        if (strcmp(command->name, name) == 0)
            return command_call(command, argc, argv, error);
    }
    set_input_error(error, "there is no command \"%s\"; `plab --help` lists them", name);
    return EXIT_BAD_INPUT;
}

static void print_notice(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                         const char *text, void *context G_GNUC_UNUSED)
{
    cli_notice(text);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    output_init();
    g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, print_notice, NULL);
    g_autoptr(GError) error = NULL;
    const int status = dispatch(argc - 1, argv + 1, &error);
    privilege_abandon(); /* of a sweep that ended before its action did so */
    cli_progress_end();
    output_finish(error ? NULL : &error);
    if (error)
        cli_notice(error->message);
    interrupt_resume();
    return error ? error_exit_status(error) : status;
}
