#include "analysis/core/command_line.h"

#include <poll.h>
#include <sys/stat.h>

static bool is_assignment(const char *word)
{
    return g_regex_match_simple("^[A-Za-z_]\\w*=", word, G_REGEX_RAW, 0);
}

/* Whether these words end in a shell and its -c, so that the next word is its script. */
static bool opens_script(const char *text, size_t length)
{
    g_autofree char *before = g_strndup(text, length);
    return g_regex_match_simple("(^|[\\s/])(ba|da|k|z|a)?sh(\\s+[-+]\\w+(\\s+pipefail)?)*"
                                "\\s+-\\w*c\\w*\\s+$",
                                before, G_REGEX_RAW, 0);
}

/* A shell leaves the $ alone in "5$" and in "a$ b". */
static bool expands(const char *at)
{
    return *at == '`' ||
           (*at == '$' && at[1] && (g_ascii_isalnum(at[1]) || strchr("_{(@*#?$!-", at[1])));
}

/* The first character that a shell would act on, and that we would pass on as it is; or NULL. */
static const char *shell_syntax_in(const char *text)
{
    char quote = 0;
    const char *word = text;
    for (const char *at = text; *at; at++) {
        const bool means_home =
            *at == '~' && (at == word || (strchr("=:", at[-1]) && is_assignment(word)));
        if (quote == '"' ? expands(at) && !opens_script(text, (size_t)(word - text))
                         : !quote && (strchr("|&;<>$`*", *at) || means_home))
            return at;
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? 0 : quote);
        else if (*at == '\'' || *at == '"')
            quote = *at;
        else if (g_ascii_isspace(*at))
            word = at + 1;
    }
    return NULL;
}

GStrv command_line_split(const char *text, GError **error)
{
    const char *const syntax = shell_syntax_in(text);
    if (syntax)
        return null_input(error,
                          "no shell runs a command, so the %c in `%s` would be passed on as text. "
                          "%s, or put the command in sh -c \"...\"",
                          *syntax, text,
                          *syntax == '<' ? "Give the file as the input (--input FILE)"
                                         : "Write \\ before it if you mean that");
    GStrv words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &cause))
        set_input_error(error, "the command `%s` %s", text,
                        g_error_matches(cause, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING)
                            ? "is empty; give each one in quotes, such as './old 1000'"
                            : "ends inside a quotation or after a backslash; close or remove it");
    return words;
}

char *command_line_join(const char *const *words)
{
    GString *const text = g_string_new(NULL);
    EACH (const char, word, words) {
        const bool is_plain = *word && !strpbrk(word, " \t\n'\"\\|&;<>()$`*?#");
        g_autofree char *typed = is_plain ? g_strdup(word) : g_shell_quote(word);
        list_append(text, " ", "%s", typed);
    }
    return g_string_free(text, false);
}

static bool is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
}

/*
 * What a shell in the command's folder would start, or NULL. Tools look a program up in our own
 * PATH, so one that the command's PATH finds is named in full. The caller owns it.
 */
static char *find_program(const char *name, const process_t *command)
{
    const char *search_path = NULL;
    EACH (const char, entry, command->env) {
        if (g_str_has_prefix(entry, "PATH="))
            search_path = entry + strlen("PATH=");
    }
    const bool has_folder = strchr(name, '/') != NULL;
    if (!has_folder && !search_path)
        return *name && process_require(name, NULL) ? g_strdup(name) : NULL;
    g_autofree char *here = g_get_current_dir();
    if (has_folder && g_str_equal(here, command->cwd))
        return is_program(name) ? g_strdup(name) : NULL;
    g_auto(GStrv) folders = g_strsplit(has_folder ? "." : search_path, ":", -1);
    EACH (const char, folder, folders) {
        g_autofree char *base = g_canonicalize_filename(folder, command->cwd);
        g_autofree char *path = g_canonicalize_filename(name, base);
        if (is_program(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void *refuse_program(const char *name, const char *folder, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(name, folder);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return null_input(error, "there is no program \"%s\"; check its path%s", name,
                          strchr(name, ' ') ? ", and pass its arguments as separate words" : "");
    return is_program(path)
               ? null_input(error, "%s is not on PATH; write ./%s", name, name)
               : null_input(error, "%s is not executable; compile it, or chmod +x it", name);
}

/* A pipe would be empty after the first run. */
static bool can_read_again(const char *path)
{
    return g_str_equal(path, "/dev/null") ||
           (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, R_OK) == 0);
}

GStrv command_line_program(GStrv words, GPtrArray *env)
{
    for (; words[1] && is_assignment(*words); words++) {
        if (env)
            g_ptr_array_add(env, *words);
    }
    return words;
}

/* `words` are the arena's already. */
static command_line_t *command_of(arena_t *arena, const char *text, GStrv words,
                                  command_setting_t setting, GError **error)
{
    GPtrArray *const env = arena_pointers(arena);
    words = command_line_program(words, env);
    const char *const folder =
        arena_take(arena, setting.folder ? g_strdup(setting.folder) : g_get_current_dir());
    process_t process = {(const char *const *)words, texts_ended(env), folder,
                         .input = arena_text(arena, setting.input), .keep_locale = true};
    if (setting.input && setting.folder)
        process.input = arena_take(arena, g_canonicalize_filename(setting.input, folder));
    char *const program = find_program(*words, &process);
    if (!program)
        return refuse_program(*words, folder, error);
    g_free(*words);
    *words = program;
    /* With a command to prepare it, the input need not be there yet. */
    if (setting.prepare) {
        const command_line_t *const prepare = command_line_from_text(
            arena, setting.prepare, (command_setting_t){.folder = setting.folder}, error);
        if (!prepare)
            return null_at(error, "the command that prepares a run: ");
        process.before = &prepare->process;
    } else if (process.input && !can_read_again(process.input)) {
        return null_input(error,
                          "the input %s is not a regular file, which every run can read again",
                          setting.input);
    }
    return ARENA_MAKE(arena, command_line_t, arena_text(arena, text), process);
}

command_line_t *command_line_from_text(arena_t *arena, const char *text, command_setting_t setting,
                                       GError **error)
{
    GStrv words = arena_strv(arena, command_line_split(text, error));
    return words ? command_of(arena, text, words, setting, error) : NULL;
}

GStrv command_line_words(const char *const *words, const char *folder, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(*words, folder);
    if (!words[1] && strchr(*words, ' ') && !g_file_test(path, G_FILE_TEST_EXISTS))
        return command_line_split(*words, error);
    return g_strdupv((char **)words);
}

command_line_t *command_line_from_words(arena_t *arena, const char *const *words,
                                        command_setting_t setting, GError **error)
{
    GStrv split = arena_strv(arena, command_line_words(words, setting.folder, error));
    g_autofree char *text = split ? command_line_join((const char *const *)split) : NULL;
    return split ? command_of(arena, text, split, setting, error) : NULL;
}

const char *command_line_input(const char *option)
{
    struct stat info;
    if (option || fstat(STDIN_FILENO, &info) != 0)
        return option;
    if (S_ISREG(info.st_mode))
        return "/dev/stdin";
    struct pollfd waiting = {.fd = STDIN_FILENO, .events = POLLIN};
    if (S_ISFIFO(info.st_mode) && (poll(&waiting, 1, 0) == 0 || waiting.revents & POLLIN))
        g_message(
            "the program gets none of this piped input, because it runs several times; save the "
            "input in a file, and give that as --input");
    return NULL;
}
