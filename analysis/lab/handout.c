#include "analysis/lab/handout.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/core/files.h"
#include "analysis/core/pattern.h"
#include "analysis/core/process.h"
#include "analysis/core/results.h"
#include "analysis/formats/sheet/markdown_tables.h"
#include "analysis/marking/sheet.h"

enum {
    DEPTH_LIMIT = 16
};

typedef struct {
    const lab_t *lab;
    const char *out; /* absolute */
    GPtrArray *copied;
    GPtrArray *withheld;
} copier_t;

static bool has_formula(const ini_section_t *section)
{
    LAB_EACH (const ini_entry_t, entry, section->entries) {
        if (!entry->selector && g_strv_contains(ARGS("formula", "right"), entry->key))
            return true;
    }
    return false;
}

/* What is not listed here stays back, so a new key cannot leak. */
static bool is_for_students(const ini_section_t *section, const char *key)
{
    if (strcmp(section->kind, "lab") == 0)
        return g_strv_contains(ARGS("studies", "set", "results"), key);
    if (strcmp(section->kind, "answer") != 0)
        return true;
    if (g_strv_contains(ARGS("reading", "sort", "row"), key))
        return !has_formula(section);
    return g_strv_contains(ARGS("question", "label", "aliases", "unit", "points", "person", "data"),
                           key);
}

static void append_section(GString *text, const ini_section_t *section)
{
    LAB_EACH (const ini_entry_t, entry, section->entries) {
        if (is_for_students(section, entry->key))
            g_string_append_printf(text, "%s%s%s%s = %s\n", entry->key, entry->selector ? "[" : "",
                                   entry->selector ? entry->selector : "",
                                   entry->selector ? "]" : "", entry->value);
        /* The order of the choices could give the right one away. */
        else if (strcmp(entry->key, "choices") == 0)
            g_string_append(text, "choices = see the sheet\n");
    }
}

static char *settings_text(const lab_t *lab)
{
    GString *const text = g_string_new("# The student's copy: what to measure, and where each "
                                       "reading is.\n\n");
    g_string_append_printf(text, "[lab]\nname = %s\nhandout = yes\n", lab->name);
    LAB_EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "lab") == 0)
            append_section(text, section);
    }
    LAB_EACH (const ini_section_t, section, lab->sections) {
        if (g_strv_contains(ARGS("lab", "layout"), section->kind) || ini_find(section, "prompt"))
            continue;
        g_string_append_printf(text, "\n[%s %s]\n", section->kind, section->name);
        append_section(text, section);
    }
    return g_string_free(text, false);
}

/* An instructor who tries the lab out leaves results, keys and other copies in its folder. */
static bool stays_back(const copier_t *copier, const char *path, const char *name)
{
    static pattern_t by_name = {.source =
                                    "(?i)^(\\.|#|" HANDOUT_PRIVATE "$|lab\\.ini|sheet\\.md)|~$"};
    static pattern_t markdown = {.source = "(?i)\\.(md|markdown)$"};
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *settings = g_build_filename(path, LAB_SETTINGS_FILE, NULL);
    if (pattern_matches(&by_name, name) || strcmp(whole, copier->out) == 0 ||
        results_is_folder(path) || g_file_test(settings, G_FILE_TEST_EXISTS))
        return true;
    if (!pattern_matches(&markdown, name) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(sheet_t) sheet = sheet_load(copier->lab, path, NULL);
    return sheet && sheet_has_forms(sheet);
}

static void list(GPtrArray *names, const char *name)
{
    if (names)
        g_ptr_array_add(names, g_strdup(name));
}

static bool copy_entries(const copier_t *copier, const char *inside, int depth, GError **error)
{
    g_autofree char *folder = g_build_filename(copier->lab->folder, inside, NULL);
    g_auto(GStrv) names = folder_list(folder, error);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        g_autofree char *relative = g_build_filename(inside, *name, NULL);
        g_autofree char *from = g_build_filename(folder, *name, NULL);
        g_autofree char *to = g_build_filename(copier->out, relative, NULL);
        struct stat info;
        if (depth == 0 && g_strv_contains(ARGS(LAB_SETTINGS_FILE, LAB_SHEET_FILE), *name))
            continue;
        if (lstat(from, &info) != 0 || stays_back(copier, from, *name)) {
            list(copier->withheld, relative);
        } else if (S_ISDIR(info.st_mode) && depth < DEPTH_LIMIT) {
            if (!folder_make(to, error) || !copy_entries(copier, relative, depth + 1, error))
                return false;
        } else {
            if (!folder_copy(from, to, error))
                return false;
            if (chmod(to, info.st_mode & S_IXUSR ? 0755 : 0644) != 0)
                return fail_machine(error, "cannot set the mode of %s: %s", to, g_strerror(errno));
            list(copier->copied, relative);
        }
    }
    return true;
}

bool handout_copy_files(const lab_t *lab, const char *folder, GPtrArray *copied,
                        GPtrArray *withheld, GError **error)
{
    g_autofree char *out = g_canonicalize_filename(folder, NULL);
    return copy_entries(&(copier_t){lab, out, copied, withheld}, "", 0, error);
}

/* An earlier handout may hold a file that has since been made private. */
static bool check_target(const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) || (names && !*names))
        return true;
    return fail_input(error, "%s is there already; remove it, or give --out a new folder", folder);
}

static bool save(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_write(path, text, strlen(text), error);
}

bool handout_write(const lab_t *lab, const char *folder, GPtrArray *copied, GPtrArray *withheld,
                   GError **error)
{
    static pattern_t gaps = {.source = "\n\n\n+"};
    if (!lab_can_mark(lab, error) || !check_target(folder, error) || !folder_make(folder, error))
        return false;
    g_autofree char *settings = settings_text(lab);
    g_autofree char *visible = markdown_without_comments(lab->sheet);
    g_autofree char *sheet = pattern_replace(&gaps, visible, "\n\n");
    return save(folder, LAB_SETTINGS_FILE, settings, error) &&
           save(folder, LAB_SHEET_FILE, sheet, error) &&
           handout_copy_files(lab, folder, copied, withheld, error);
}
