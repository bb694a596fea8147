/* Which of the files in a lab's folder lab.ini names, and whether those alone are enough. */
#include <sys/stat.h>

#include "analysis/core/command_line.h"
#include "analysis/core/results.h"
#include "analysis/core/writer.h"
#include "analysis/lab/exercises.h"
#include "analysis/lab/handout.h"

enum { BUILD_LIMIT_S = 300 };

typedef struct {
    const lab_t *lab;
    arena_t *arena;
    GString *named; /* a regular expression: the alternatives for a path within the folder */
    GString *built; /* the same, for what a build writes: the folder's may be of the solution */
} names_t;

static GStrv list_of(arena_t *arena, const ini_section_t *section, const char *key)
{
    return arena_split(arena, ini_value(section, key), ", \t");
}

static const char *escaped(arena_t *arena, const char *text)
{
    return arena_take(arena, g_regex_escape_string(text, -1));
}

/* "(a|b)", for a regular expression. A {given} stays, and is replaced afterwards. */
static const char *any_of(arena_t *arena, GStrv values)
{
    GString *const choices = arena_string(arena);
    EACH (const char, value, values)
        list_append(choices, "|", "%s", escaped(arena, value));
    return arena_format(arena, "(%s)", choices->str);
}

/* A path as a regular expression, in which a {placeholder} matches each of its values. */
static GString *path_pattern(const names_t *names, const ini_section_t *section, const char *path)
{
    arena_t *const arena = names->arena;
    g_autofree char *whole = g_canonicalize_filename(path, "/lab");
    GString *const pattern = arena_string(arena);
    if (!g_str_has_prefix(whole, "/lab/"))
        return g_string_append(pattern, "/"); /* outside the folder, or all of it: no match */
    g_string_append(pattern, escaped(arena, whole + strlen("/lab/")));
    g_string_replace(pattern, "\\{variant\\}", any_of(arena, list_of(arena, section, "variants")),
                     0);
    g_string_replace(pattern, "\\{size\\}", any_of(arena, list_of(arena, section, "sizes")), 0);
    g_string_replace(pattern, "\\{threads\\}", "\\d+", 0);
    EACH (const lab_given_t, given, names->lab->givens)
        g_string_replace(pattern, arena_format(arena, "\\{%s\\}", given->name),
                         given->values ? any_of(arena, given->values) : "[-.\\d]+", 0);
    return pattern;
}

/* "data.txt" of "--input=data.txt", and "include" of "-Iinclude". */
static const char *path_in_word(const char *word)
{
    if (strchr(word, '='))
        return strchr(word, '=') + 1;
    return g_str_has_prefix(word, "-I") || g_str_has_prefix(word, "-L") ? word + 2 : word;
}

static bool is_binary(const lab_t *lab, const char *name)
{
    g_autofree char *path = g_build_filename(lab->folder, name, NULL);
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    return file && g_mapped_file_get_length(file) >= 4 &&
           memcmp(g_mapped_file_get_contents(file), "\177ELF", 4) == 0;
}

static void name_command(const names_t *names, const ini_section_t *section,
                         const ini_entry_t *entry)
{
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(entry->value, NULL, &words, NULL); /* loading has checked that it splits */
    const bool is_build = g_str_equal(entry->key, "build");
    const char *const program = *command_line_program(words, NULL);
    if (g_str_equal(program, "make"))
        list_append(names->named, "|", "[Mm]akefile|GNUmakefile");
    for (size_t i = 0; words[i]; i++) {
        /* A program may also be started by another, as in `taskset 1 ./walk`. */
        const bool is_run = words[i] == program || g_str_has_prefix(words[i], "./");
        const bool is_output =
            is_build ? i > 0 && g_str_equal(words[i - 1], "-o")
                     : is_run && ini_value(section, "build") && is_binary(names->lab, words[i]);
        list_append(is_output ? names->built : names->named, "|", "%s",
                    path_pattern(names, section, path_in_word(words[i]))->str);
    }
}

/* An item of `files`, which may have * and ? in it. */
static const char *listed_pattern(const names_t *names, const char *item)
{
    GString *const pattern = path_pattern(names, NULL, item);
    g_string_replace(pattern, "\\*", "[^/]*", 0);
    g_string_replace(pattern, "\\?", "[^/]", 0);
    return pattern->str;
}

static void name_section(const names_t *names, const ini_section_t *section)
{
    EACH (const char, item, list_of(names->arena, section, "files"))
        list_append(names->named, "|", "%s", listed_pattern(names, item));
    EACH (const ini_entry_t, entry, section->entries) {
        if (IS_ONE_OF(entry->key, LAB_COMMAND_KEYS))
            name_command(names, section, entry);
        if (IS_ONE_OF(entry->key, "input", "edit"))
            list_append(names->named, "|", "%s", path_pattern(names, section, entry->value)->str);
    }
}

/* To name a folder is to name what it holds. */
static GRegex *matcher(const names_t *names, const GString *alternatives, GError **error)
{
    const char *const source = arena_format(names->arena, "^(%s)(/|$)", alternatives->str);
    return arena_keep(names->arena, g_regex_new(source, G_REGEX_RAW, 0, error),
                      (GDestroyNotify)g_regex_unref);
}

/* Even in a folder that is named: an editor's copies, results, and other labs or handouts. */
static bool never_leaves(const folder_walk_t *walk, lab_files_t which)
{
    static pattern_t by_name = {.source = "(?i)^(\\.|#|lab\\.ini|sheet\\.md)|~$"};
    if (pattern_matches(&by_name, walk->name) || (!walk->is_file && !walk->is_folder))
        return true;
    if (which != FILES_FOR_GRADING && g_ascii_strcasecmp(walk->name, HANDOUT_PRIVATE) == 0)
        return true;
    return walk->is_folder &&
           (results_is_folder(walk->path) || folder_has(walk->path, LAB_SETTINGS_FILE));
}

/* Each as the outermost folder above it that holds none of `taken`, or else as itself. */
static void list_left_out(GPtrArray *left_out, const GPtrArray *others, const GPtrArray *taken)
{
    EACH (const char, path, others) {
        size_t length = strcspn(path, "/");
        EACH (const char, name, taken) {
            while (path[length] && strncmp(name, path, length + 1) == 0)
                length += 1 + strcspn(path + length + 1, "/");
        }
        g_autofree char *widest = g_strndup(path, length);
        if (left_out->len == 0 || !g_str_equal(left_out->pdata[left_out->len - 1], widest))
            g_ptr_array_add(left_out, g_steal_pointer(&widest));
    }
}

GPtrArray *lab_files(const lab_t *lab, lab_files_t which, GPtrArray *left_out, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const names_t names = {lab, arena, arena_string(arena), arena_string(arena)};
    EACH (const ini_section_t, section, lab->sections)
        name_section(&names, section);
    if (lab->is_handout)
        list_append(names.named, "|", EXERCISE_START_FOLDER);
    const GRegex *const named = matcher(&names, names.named, error);
    const GRegex *const built = named ? matcher(&names, names.built, error) : NULL;
    if (!built)
        return NULL;

    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *const others = arena_pointers(arena);
    g_auto(folder_walk_t) walk = folder_walk(lab->folder);
    while (folder_next(&walk)) {
        if (IS_ONE_OF(walk.relative, LAB_SETTINGS_FILE, LAB_SHEET_FILE) ||
            g_str_has_prefix(walk.name, WRITER_PREFIX)) {
            walk.skips = true;
            continue;
        }
        walk.skips = never_leaves(&walk, which);
        if (walk.is_folder && !walk.skips)
            continue;
        const bool is_named = g_regex_match(named, walk.relative, 0, NULL) &&
                              !g_regex_match(built, walk.relative, 0, NULL);
        if (!walk.skips && (is_named || which == FILES_TO_MEASURE))
            g_ptr_array_add(taken, g_strdup(walk.relative));
        else
            g_ptr_array_add(others, (void *)walk.relative);
    }
    if (left_out)
        list_left_out(left_out, others, taken);
    return folder_walked(&walk, error) ? g_steal_pointer(&taken) : NULL;
}

bool lab_copy_files(const lab_t *lab, lab_files_t which, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = lab_files(lab, which, NULL, error);
    EACH (const char, name, names) {
        g_autofree char *from = g_build_filename(lab->folder, name, NULL);
        g_autofree char *to = g_build_filename(folder, name, NULL);
        if (!folder_copy(from, to, error))
            return false;
        struct stat info;
        if (stat(from, &info) != 0 || chmod(to, info.st_mode & S_IXUSR ? 0755 : 0644) != 0)
            return fail_machine(error, "cannot set the mode of %s: %s", to, g_strerror(errno));
    }
    return names != NULL;
}

/* One variant of a section, built as one student would have it, and with what its run needs. */
static bool try_variant(const givens_t *givens, const ini_section_t *section,
                        const placeholders_t *values, const char *folder, GError **error)
{
    g_autofree char *headers = lab_headers();
    EACH (const ini_entry_t, entry, section->entries) {
        if (!g_str_equal(entry->key, "build"))
            continue;
        g_auto(GStrv) words = givens_words(givens, entry->value, values);
        g_autoptr(GPtrArray) env = g_ptr_array_new();
        g_ptr_array_add(env, headers);
        const char *const *const argv = (const char *const *)command_line_program(words, env);
        const process_t process = {argv, texts_ended(env), folder, .timeout_s = BUILD_LIMIT_S};
        if (!process_run(&process, NULL, error))
            return false;
    }
    g_auto(GStrv) run = givens_words(givens, ini_value(section, "run"), values);
    g_autofree char *input = givens_fill(givens, ini_value(section, "input"), values);
    const char *const program = *command_line_program(run, NULL);
    /* The input may be what `prepare` makes. */
    const char *const needed[] = {strchr(program, '/') ? program : NULL,
                                  ini_find(section, "prepare") ? NULL : input};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (needed[i] && *needed[i] != '/' && !folder_has(folder, needed[i]))
            return fail_input(error, "there is no file %s after the build", needed[i]);
    }
    return true;
}

/* Each of its variants, at its first size. */
static bool try_section(const names_t *names, const ini_section_t *section, lab_files_t which,
                        GError **error)
{
    g_auto(scratch_t) scratch = {0};
    g_autofree char *folder = scratch_folder(&scratch, "lab", error);
    if (!folder || !lab_copy_files(names->lab, which, folder, error))
        return false;
    const givens_t givens = {names->lab, "a1"};
    g_autofree char *size = givens_expand(&givens, *list_of(names->arena, section, "sizes"));
    char **variant = list_of(names->arena, section, "variants");
    do {
        const placeholders_t values = {*variant, size, "1", .file = ini_value(section, "edit")};
        if (!try_variant(&givens, section, &values, folder, error))
            return false;
    } while (*variant && *++variant);
    return true;
}

/* A mistyped item of `files` would leave a file out that only a run needs. */
static bool check_listed(const names_t *names, const ini_section_t *section, GError **error)
{
    g_autoptr(GPtrArray) present = lab_files(names->lab, FILES_FOR_GRADING, NULL, error);
    EACH (const char, item, present ? list_of(names->arena, section, "files") : NULL) {
        const char *const source =
            arena_format(names->arena, "^%s(/|$)", listed_pattern(names, item));
        bool is_there = false;
        EACH (const char, path, present)
            is_there |= g_regex_match_simple(source, path, G_REGEX_RAW, 0);
        if (!is_there)
            return fail_input(error,
                              "%s/" LAB_SETTINGS_FILE ":%zu: %s names no file of the lab that can "
                              "be copied; links, hidden files and results cannot",
                              names->lab->folder, ini_find(section, "files")->line, item);
    }
    return present != NULL;
}

bool lab_prove_copy(const lab_t *lab, lab_files_t which, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const names_t names = {.lab = lab, .arena = arena};
    EACH (const ini_section_t, section, lab->sections) {
        if (ini_find(section, "files") && !check_listed(&names, section, error))
            return false;
        g_autoptr(GError) problem = NULL;
        if (ini_find(section, "run") && !try_section(&names, section, which, &problem))
            return fail_input(
                error,
                "%s/" LAB_SETTINGS_FILE ":%zu: [%s %s] does not build from the files that "
                "are named: %s\nIf it needs another file, list it under [lab], as in "
                "files = walk.h, data/",
                lab->folder, section->line, section->kind, section->name, problem->message);
    }
    return true;
}
