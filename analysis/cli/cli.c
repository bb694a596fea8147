#include "analysis/cli/cli.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/core/ini.h"
#include "analysis/report/csv.h"
#include "analysis/report/terminal.h"

enum {
    PROGRESS_WIDTH = 78
};

static bool is_progress_showing;

GStrv cli_parse(const command_t *command, const GOptionEntry *options, int argc, char **argv,
                GError **error)
{
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    g_autofree char *more = command->describe ? command->describe() : g_strdup("");
    g_autofree char *examples =
        g_strconcat(more, *more ? "\n" : "", "Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, examples);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);

    g_auto(GStrv) rest = NULL;
    const GOptionEntry remaining[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, remaining, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause)) {
        set_input_error(error, "%s; see `plab %s --help`", cause->message, command->name);
        return NULL;
    }
    const int count = rest ? (int)g_strv_length(rest) : 0;
    if (count < command->min_arguments ||
        (command->max_arguments >= 0 && count > command->max_arguments)) {
        set_input_error(error, "too %s arguments; usage: plab %s [OPTION...] %s",
                        count < command->min_arguments ? "few" : "many", command->name,
                        command->arguments);
        return NULL;
    }
    return rest ? g_steal_pointer(&rest) : g_new0(char *, 1);
}

static const flag_t shared_flags[] = {
    {"lab", "LAB", .help = "A shipped lab's name, or a lab's folder (default: perceptron)"},
    {"student", "ID", .help = "The student whose givens to use"},
    {"out", "DIR", .help = "The results folder", .fallback = "results"},
    {"input", "FILE", .help = "Each run's standard input (default: a file redirected to plab)"},
    {"prepare", "'COMMAND'", .help = "Run this before each run, untimed"},
    {"time-limit", "SECONDS", .help = "Start no round past the eighth after this long",
     .setting = "compare.limit_s"},
    {"timeout", "SECONDS", .help = "A run that takes longer has failed",
     .setting = "limits.timeout_s"},
    {"warm-ups", "N", .help = "Untimed runs of each command", .setting = "compare.warm_ups"},
    {"config", "FILE", .help = "Settings that replace the defaults"},
    {"data-dir", "DIR", .help = "Where the datasets are"},
    {"sysfs", "DIR", .help = "A folder that stands for /sys", .fallback = "/sys"},
};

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
    for (size_t i = 0; i < G_N_ELEMENTS(shared_flags); i++) {
        if (g_strv_contains(shared, shared_flags[i].name))
            g_ptr_array_add(flags, (void *)&shared_flags[i]);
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

bool call_lists(const call_t *call, const char *flag, const char *item)
{
    return g_strv_contains(call_list(call, flag), item);
}

collector_options_t call_measuring(const call_t *call, const void *request)
{
    collector_options_t options = cli_collector_options(call->config, call_text(call, "data-dir"));
    options.request = request;
    return options;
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

/* Values are read as file names, so that no locale converts them. */
static bool parse(call_t *call, int argc, char **argv, GError **error)
{
    const GPtrArray *const flags = flags_of(call);
    g_autoptr(config_t) defaults = flag_named(call, "config") ? config_load(NULL, NULL) : NULL;
    GOptionEntry *const entries = ARENA_NEW(call->arena, GOptionEntry, flags->len + 1);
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
    call->arguments = arena_keep(call->arena, cli_parse(call->command, entries, argc, argv, error),
                                 (GDestroyNotify)g_strfreev);
    EACH (const flag_t, flag, flags) {
        if (call->arguments && (switches[flag_index] || values[flag_index]))
            g_hash_table_insert(call->given, (void *)flag->name, values[flag_index]);
    }
    return call->arguments != NULL;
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
    if (flag_named(call, "config")) {
        call->config = arena_keep(call->arena, config_load(call_text(call, "config"), error),
                                  (GDestroyNotify)config_free);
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

int command_call(const command_t *command, int argc, char **argv, GError **error)
{
    if (command->run)
        return command->run(command, argc, argv, error);
    g_autoptr(arena_t) arena = arena_new();
    g_autoptr(GHashTable) given =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    call_t call = {.command = command, .arena = arena, .given = given};
    if ((command->before_parsing && !command->before_parsing(error)) ||
        !parse(&call, argc, argv, error) || !apply_flags(&call, error))
        return EXIT_BAD_INPUT;
    return command->action(&call, error);
}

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

collector_options_t cli_collector_options(const config_t *config, const char *data_dir)
{
    const bool is_terminal = isatty(STDERR_FILENO);
    return (collector_options_t){.config = config,
                                 .data_dir = data_dir,
                                 .stage = is_terminal ? NULL : print_stage,
                                 .progress = is_terminal ? cli_progress : NULL,
                                 .notice = cli_notice};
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
