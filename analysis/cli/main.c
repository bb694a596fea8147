/* plab: reads a command and its flags by the table in commands.c, and carries it out. */
#include <sys/ioctl.h>

#include "analysis/catalogue/studies.h"
#include "analysis/cli/cli.h"
#include "analysis/core/ini.h"
#include "analysis/core/process.h"
#include "analysis/measure/tools/sysfs.h"
#include "analysis/report/writers.h"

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

void cli_print(const char *text)
{
    cli_progress_end();
    fputs(text, stdout);
    output_flush(NULL);
}

void cli_print_report(const report_t *report, const char *study)
{
    g_autofree char *screen = terminal_from_report(report, study, terminal_width());
    cli_print(screen);
}

void cli_print_table(const table_t *table, bool as_csv)
{
    g_autofree char *text = as_csv ? csv_from_table(table) : terminal_from_table(table);
    cli_print(text);
}

void cli_print_results(const char *out_dir)
{
    cli_progress_end();
    g_autofree char *page = g_build_filename(out_dir, "report.html", NULL);
    printf("Wrote %s, with report.md, tables/ and plots/ beside it.\n", page);
}

/* Flags */

const char *const *call_list(const call_t *call, const char *flag)
{
    const char *const text = call_text(call, flag);
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    return (const char *const *)arena_split(call->arena, lower, ",; ");
}

collector_options_t call_measuring(const call_t *call, const void *request)
{
    const bool is_terminal = isatty(STDERR_FILENO);
    return (collector_options_t){.config = call->config,
                                 .catalogue = all_studies(),
                                 .data_dir = call_text(call, "data-dir"),
                                 .request = request,
                                 .stage = is_terminal ? NULL : print_stage,
                                 .progress = is_terminal ? cli_progress : NULL,
                                 .notice = cli_notice};
}

/* Its own, then the shared ones. */
static GArray *flags_of(arena_t *arena, const command_t *command)
{
    GArray *const flags = arena_array(arena, sizeof(flag_t));
    for (const flag_t *flag = command->flags; flag && flag->name; flag++)
        g_array_append_val(flags, *flag);
    GStrv shared = arena_split(arena, command->shared_flags, " ");
    for (const flag_t *flag = shared_flags; flag->name; flag++) {
        if (g_strv_contains((const char *const *)shared, flag->name))
            g_array_append_val(flags, *flag);
    }
    return flags;
}

/* Adds a flag's choices, which bash completion reads from there, and its setting's default. */
static void complete_help(arena_t *arena, flag_t *flag)
{
    if (flag->choices)
        flag->help = arena_format(arena, "%s; some of: %s", flag->help, flag->choices);
    GStrv setting = arena_split(arena, flag->setting, ". ");
    g_autoptr(config_t) defaults = g_strv_length(setting) == 2 ? config_load(NULL, NULL) : NULL;
    const char *const value = defaults ? config_text(defaults, setting[0], setting[1]) : "";
    if (*value)
        flag->help = arena_format(arena, "%s (default: %s)", flag->help, value);
}

static bool parse(call_t *call, const command_t *command, char **argv, GError **error)
{
    EACH (flag_t, flag, call->flags)
        complete_help(call->arena, flag);
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    g_autofree char *more = command->describe ? command->describe() : g_strdup("");
    g_autofree char *examples =
        g_strconcat(more, *more ? "\n" : "", "Examples:\n", command->examples, NULL);
    const char *const usage = command->arguments.usage;
    g_autoptr(GError) cause = NULL;
    if (!call_parse(call, argv, usage, summary, examples, &cause))
        return fail_input(error, "%s; see `plab %s --help`", cause->message, command->name);
    const guint count = g_strv_length((char **)call->arguments);
    const bool are_few = count < command->arguments.least;
    return !(are_few || count > command->arguments.most) ||
           fail_input(error, "too %s arguments; usage: plab %s [OPTION...] %s",
                      are_few ? "few" : "many", command->name, usage ? usage : "");
}

static bool apply_flag(const call_t *call, const flag_t *flag, GError **error)
{
    const char *const value = call_text(call, flag->name);
    for (char **part = arena_split(call->arena, flag->setting, ". "); *part; part += 2) {
        if (!config_set(call->config, part[0], part[1], value, error))
            return false;
    }
    if (!flag->choices)
        return true;
    const char *const *const items = call_list(call, flag->name);
    GStrv choices = arena_split(call->arena, flag->choices, ", ");
    EACH (const char, item, *items ? items : ARGS(value)) {
        if (!g_strv_contains((const char *const *)choices, item))
            return fail_input(error, "\"%s\" is none of %s", item, flag->choices);
    }
    return true;
}

static bool apply_flags(call_t *call, GError **error)
{
    bool has_settings = FIND_BY(call->flags, const flag_t, name, "config") != NULL;
    EACH (const flag_t, flag, call->flags)
        has_settings |= flag->setting != NULL;
    if (has_settings) {
        call->config = config_load(call_text(call, "config"), error);
        if (!arena_keep(call->arena, call->config, (GDestroyNotify)config_free))
            return false;
    }
    EACH (const flag_t, flag, call->flags) {
        if (call_has(call, flag->name) && !apply_flag(call, flag, error))
            return fail_at(error, "--%s: ", flag->name);
    }
    return true;
}

/* argv starts with the command's name. */
static bool command_call(const command_t *command, char **argv, int *status, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    g_set_prgname(arena_format(arena, "plab %s", command->name));
    call_t call = {arena, .flags = flags_of(arena, command)};
    call.status = status;
    return (!command->before_parsing || command->before_parsing(error)) &&
           parse(&call, command, argv, error) && apply_flags(&call, error) &&
           command->action(&call, error);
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

static bool dispatch(char **argv, int *status, GError **error)
{
    const char *const name = argv[0];
    if (IS_ONE_OF(name, "--help", "-h", "help")) {
        print_help(stdout);
        return true;
    }
    if (strcmp(name, "--version") == 0) {
        puts("plab (perceptron-lab) " PLAB_VERSION);
        return true;
    }
    for (const command_t *command = command_table; command->name; command++) {
        if (strcmp(command->name, name) == 0)
            return command_call(command, argv, status, error);
    }
    return fail_input(error, "there is no command \"%s\"; `plab --help` lists them", name);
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
    int status = EXIT_SUCCESS;
    if (!dispatch(argv + 1, &status, &error))
        status = EXIT_MACHINE;
    privilege_abandon(); /* of a sweep that ended before its action did so */
    cli_progress_end();
    output_flush(error ? NULL : &error);
    if (error)
        cli_notice(error->message);
    interrupt_resume();
    return error ? error_exit_status(error) : status;
}
