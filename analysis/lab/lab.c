/* Finding a lab, reading its files, and the steps that load it. */
#include <string.h>

#include "analysis/core/files.h"
#include "analysis/core/process.h"
#include "analysis/lab/loader.h"
#include "common/text.h"

#define LAB_FILE_LIMIT MIB

enum {
    FAULT_LIMIT = 50,
    NAMES_LIMIT = 40,
};

typedef struct {
    const char *file;
    size_t line;
    const char *text;
} fault_t;

void *loader_new(loader_t *loader, size_t size)
{
    return arena_take(loader->lab->arena, g_malloc0(size));
}

GPtrArray *loader_list(loader_t *loader)
{
    return arena_pointers(loader->lab->arena);
}

GHashTable *loader_map(loader_t *loader)
{
    return arena_keep(loader->lab->arena, g_hash_table_new(g_str_hash, g_str_equal),
                      (GDestroyNotify)g_hash_table_unref);
}

char *loader_text(loader_t *loader, char *text)
{
    return arena_keep(loader->lab->arena, text, g_free);
}

GStrv loader_split(loader_t *loader, const char *value, const char *separators)
{
    return arena_keep(loader->lab->arena, ini_split(value, separators), (GDestroyNotify)g_strfreev);
}

const char *loader_names(loader_t *loader, const GPtrArray *items)
{
    GString *const names = g_string_new(items->len ? "" : "none");
    for (guint i = 0; i < items->len && i < NAMES_LIMIT; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", *(const char **)items->pdata[i]);
    g_string_append(names, items->len > NAMES_LIMIT ? ", ..." : "");
    return loader_text(loader, g_string_free(names, false));
}

void *loader_find(const GPtrArray *items, const char *name)
{
    for (guint i = 0; i < items->len; i++) {
        if (g_ascii_strcasecmp(*(const char **)items->pdata[i], name) == 0)
            return items->pdata[i];
    }
    return NULL;
}

static void add_fault(loader_t *loader, fault_t fault)
{
    EACH (const fault_t, other, loader->faults) {
        /* A line that serves many cells is at fault once. */
        if (other->line == fault.line && fault.text && strcmp(other->file, fault.file) == 0 &&
            strncmp(other->text, fault.text, strcspn(fault.text, ";")) == 0)
            return;
    }
    if (loader->faults->len < FAULT_LIMIT)
        g_array_append_val(loader->faults, fault);
}

void loader_fault(loader_t *loader, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = arena_vformat(loader->lab->arena, format, arguments);
    va_end(arguments);
    add_fault(loader, (fault_t){LAB_SETTINGS_FILE, line, text});
}

void loader_sheet_fault(loader_t *loader, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const text = arena_vformat(loader->lab->arena, format, arguments);
    va_end(arguments);
    add_fault(loader, (fault_t){LAB_SHEET_FILE, line, text});
}

config_t *loader_config(loader_t *loader)
{
    g_autoptr(GError) problem = NULL;
    if (!loader->config)
        loader->config = arena_keep(loader->lab->arena, config_load(NULL, &problem),
                                    (GDestroyNotify)config_free);
    if (problem)
        loader_fault(loader, 1, "%s", problem->message);
    return loader->config;
}

static int compare_faults(const void *a, const void *b)
{
    const fault_t *const left = a;
    const fault_t *const right = b;
    const int by_file = strcmp(left->file, right->file);
    return by_file ? by_file : (left->line > right->line) - (left->line < right->line);
}

static bool report_faults(const loader_t *loader, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_sort(loader->faults, compare_faults);
    EACH (const fault_t, fault, loader->faults)
        list_append(text, "\n", "%s/%s:%zu: %s", loader->lab->folder, fault->file, fault->line,
                    fault->text);
    return text->len == 0 || fail_input(error, "%s", text->str);
}

char *lab_find(const char *name, GError **error)
{
    g_autofree char *shipped = home_path("labs");
    g_autofree char *folder = g_build_filename(shipped, name ? name : LAB_DEFAULT, NULL);
    const bool is_shipped = !name || (!strchr(name, '/') && folder_has(folder, LAB_SETTINGS_FILE));
    if (name && is_shipped && folder_has(name, LAB_SETTINGS_FILE)) {
        set_input_error(error,
                        "%s is both a shipped lab and a folder here; write ./%s for the folder, or "
                        "%s for the other",
                        name, name, folder);
        return NULL;
    }
    if (is_shipped)
        return g_steal_pointer(&folder);
    if (folder_has(name, LAB_SETTINGS_FILE)) {
        GString *const own = g_string_new(name);
        while (own->len > 1 && own->str[own->len - 1] == '/')
            g_string_truncate(own, own->len - 1);
        return g_string_free(own, false);
    }
    g_auto(GStrv) entries = folder_list(shipped, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (char **entry = entries; entry && *entry; entry++) {
        g_autofree char *path = g_build_filename(shipped, *entry, NULL);
        if (folder_has(path, LAB_SETTINGS_FILE))
            g_string_append_printf(names, "%s, ", *entry);
    }
    set_input_error(error, "there is no lab %s; name %sor a folder that holds " LAB_SETTINGS_FILE,
                    name, names->str);
    return NULL;
}

static char *read_file(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return text_read(path, LAB_FILE_LIMIT, error);
    set_input_error(error, "%s is missing, or no plain file; `plab lab new` writes one to copy",
                    path);
    return NULL;
}

/* Which sections and keys a lab.ini may have. */
typedef struct {
    const char *kind;
    const char *once;
    const char *once_a_case; /* these two may have a [selector] */
    const char *many;
} kind_t;

static const kind_t kinds[] = {
    {"lab", "name, studies, results, layout, functions, files, handout", "", "set"},
    {"given", "values, range, step", "", ""},
    {"program", "build, run, input, prepare, region, variants, sizes, threads, measure", "", ""},
    {"exercise",
     "edit, run, check, tolerance, variants, sizes, workloads, checks, explain, score, within, "
     "cache, last_cache, note",
     "points, rival", "build, test"},
    {"case", "label, aliases, titles, values", "", ""},
    {"layout", "of, answers, trusted", "", ""},
    {"answer",
     "question, label, aliases, unit, points, choices, person, data, prompt, reciprocal, predict, "
     "graphs",
     "reading, sort, row, range, example, baseline, fraction, about, plot",
     "formula, right, wrong, must, possible, should, deduct"},
};

static bool is_listed(const char *list, const char *key)
{
    g_auto(GStrv) keys = ini_split(list, ",");
    return g_strv_contains((const char *const *)keys, key);
}

static void check_entry(loader_t *loader, const kind_t *kind, const ini_entry_t *entry,
                        GHashTable *seen)
{
    const bool is_once = is_listed(kind->once, entry->key);
    const bool is_many = is_listed(kind->many, entry->key);
    if (!is_once && !is_many && !is_listed(kind->once_a_case, entry->key)) {
        loader_fault(loader, entry->line, "[%s] has no key %s; its keys are %s%s%s%s%s", kind->kind,
                     entry->key, kind->once, *kind->once_a_case ? ", " : "", kind->once_a_case,
                     *kind->many ? ", " : "", kind->many);
        return;
    }
    if (entry->selector && !is_listed(kind->once_a_case, entry->key) &&
        !(is_many && strcmp(kind->kind, "answer") == 0))
        loader_fault(loader, entry->line, "%s cannot differ from row to row; remove [%s]",
                     entry->key, entry->selector);
    if (!*entry->value)
        loader_fault(loader, entry->line, "%s has no value; give it one, or remove the line",
                     entry->key);
    char *const whole = g_strconcat(entry->key, "[", entry->selector, NULL);
    if (!g_hash_table_add(seen, whole) && !is_many)
        loader_fault(loader, entry->line, "%s is set twice in this section; remove one",
                     entry->key);
}

static const kind_t *check_header(loader_t *loader, const ini_section_t *section)
{
    static pattern_t name = {.source = "^[a-z][a-z0-9_]{0,39}$"};
    const kind_t *kind = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(kinds[i].kind, section->kind) == 0)
            kind = &kinds[i];
    }
    if (!kind)
        loader_fault(loader, section->line,
                     "there is no section [%s]; write [lab], [given NAME], [program NAME], "
                     "[exercise NAME], [answer NAME], [case NAME] or [layout NAME]",
                     section->kind);
    else if (kind == kinds && *section->name)
        loader_fault(loader, section->line, "[lab] takes no name; write name = ... under it");
    else if (kind != kinds && (!pattern_matches(&name, section->name) ||
                               g_strv_contains(ARGS("and", "or", "not"), section->name)))
        loader_fault(loader, section->line,
                     "\"%s\" will not do as a name; use up to 40 letters, digits and _, as in "
                     "[%s my_name]",
                     section->name, section->kind);
    return kind;
}

static void load_check_keys(loader_t *loader)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const ini_section_t, section, loader->lab->sections) {
        const kind_t *const kind = check_header(loader, section);
        if (!kind)
            continue;
        /* A formula names givens and answers alike, and there is one other layout at most. */
        const char *const space = strcmp(kind->kind, "given") == 0 ? "answer" : kind->kind;
        const char *const name = strcmp(kind->kind, "layout") == 0 ? "" : section->name;
        if (!g_hash_table_add(names, g_strconcat(space, " ", name, NULL)))
            loader_fault(loader, section->line,
                         "an earlier section is also [%s%s%s]; join the two, or rename one",
                         kind->kind, *name ? " " : "", name);
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        EACH (const ini_entry_t, entry, section->entries)
            check_entry(loader, kind, entry, seen);
    }
}

bool loader_yes(loader_t *loader, const ini_section_t *section, const char *key)
{
    const ini_entry_t *const entry = ini_find(section, key);
    if (!entry || g_ascii_strcasecmp(entry->value, "no") == 0)
        return false;
    if (g_ascii_strcasecmp(entry->value, "yes") != 0)
        loader_fault(loader, entry->line, "%s = %s is not allowed; use yes or no", key,
                     entry->value);
    return true;
}

static const ini_section_t *find_section(const lab_t *lab, const char *kind)
{
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, kind) == 0)
            return section;
    }
    return NULL;
}

static const char *shipped_folder(loader_t *loader, const char *name)
{
    g_autofree char *shipped = home_path("labs");
    return loader_text(loader, g_build_filename(shipped, name, NULL));
}

static bool add_sections(loader_t *loader, const char *folder, GError **error)
{
    g_autofree char *settings = read_file(folder, LAB_SETTINGS_FILE, error);
    GPtrArray *const sections = settings
                                    ? arena_keep(loader->lab->arena, ini_parse(settings, error),
                                                 (GDestroyNotify)g_ptr_array_unref)
                                    : NULL;
    if (settings && !sections)
        g_prefix_error(error, "%s/" LAB_SETTINGS_FILE ":", folder);
    if (!sections)
        return false;
    g_ptr_array_extend(loader->lab->sections, sections, NULL, NULL);
    return loader->lab->sections->len <= LAB_SECTION_LIMIT ||
           fail_input(error, "%s/" LAB_SETTINGS_FILE " is over the limit of %d sections", folder,
                      LAB_SECTION_LIMIT);
}

/* A layout with a folder of its own takes the sections and the sheet of `base`, or of its `of`. */
static bool read_files(loader_t *loader, const char *base, GError **error)
{
    lab_t *const lab = loader->lab;
    lab->sections = loader_list(loader);
    if (!add_sections(loader, lab->folder, error))
        return false;
    loader->layout = find_section(lab, "layout");
    const char *const of = loader->layout ? ini_value(loader->layout, "of") : NULL;
    const char *const folder = !of ? lab->folder : base ? base : shipped_folder(loader, of);
    if (of && !add_sections(loader, folder, error))
        return false;
    lab->layout = loader->layout && (of || base) ? loader->layout->name : NULL;
    /* A lab that only has code to change may do without a sheet. */
    const bool needs_sheet = find_section(lab, "answer") || !find_section(lab, "exercise") ||
                             folder_has(folder, LAB_SHEET_FILE);
    lab->sheet =
        loader_text(loader, needs_sheet ? read_file(folder, LAB_SHEET_FILE, error) : g_strdup(""));
    return lab->sheet != NULL;
}

static lab_t *load(const char *folder, const char *argument, const char *base, GError **error);

/* Its own [layout] section, or the shipped one that it names. */
static bool load_other_layout(loader_t *loader, GError **error)
{
    lab_t *const lab = loader->lab;
    const char *const shipped = ini_value(find_section(lab, "lab"), "layout");
    if (lab->layout || (!loader->layout && !shipped))
        return true;
    lab_t *const other = load(loader->layout ? lab->folder : shipped_folder(loader, shipped),
                              lab->argument, lab->folder, error);
    lab->other = arena_keep(loader->lab->arena, other, (GDestroyNotify)lab_free);
    if (other && !other->layout)
        return fail_input(error, "%s/" LAB_SETTINGS_FILE ": %s is a lab, and no layout of one",
                          lab->folder, shipped);
    if (!other && !loader->layout)
        g_prefix_error(error,
                       "%s/" LAB_SETTINGS_FILE
                       ": the layout %s does not fit this lab; remove that line\n",
                       lab->folder, shipped);
    return other != NULL;
}

/* With `base`, as a layout of the lab in that folder. */
static lab_t *load(const char *folder, const char *argument, const char *base, GError **error)
{
    arena_t *const arena = arena_new();
    g_autoptr(lab_t) lab = ARENA_NEW(arena, lab_t, 1);
    lab->arena = arena;
    loader_t loader = {.lab = lab, .faults = arena_array(arena, sizeof(fault_t))};
    lab->folder = loader_text(&loader, g_strdup(folder));
    lab->argument = loader_text(&loader, g_strdup(argument));
    if (!read_files(&loader, base, error))
        return NULL;

    /* A misspelt key would also be reported as each thing that it fails to set. */
    load_check_keys(&loader);
    if (!report_faults(&loader, error))
        return NULL;
    load_plan(&loader);
    load_tables(&loader);
    load_cases(&loader);
    load_answers(&loader);
    load_sheet(&loader);
    load_cells(&loader);
    load_order(&loader);
    if (loader.faults->len == 0)
        load_check_sheet(&loader);
    return report_faults(&loader, error) && load_other_layout(&loader, error)
               ? g_steal_pointer(&lab)
               : NULL;
}

lab_t *lab_load(const char *name, GError **error)
{
    g_autofree char *folder = lab_find(name, error);
    return folder ? load(folder, name, NULL, error) : NULL;
}

void lab_free(lab_t *lab)
{
    if (lab)
        arena_free(lab->arena);
}

bool lab_can_mark(const lab_t *lab, GError **error)
{
    return !lab->is_handout ||
           fail_input(error,
                      "%s is a student's copy, which has no formulas; name the instructor's folder",
                      lab->folder);
}

const lab_cell_t *lab_cell_at(const lab_answer_t *answer, const lab_case_t *copy,
                              const lab_case_t *row)
{
    EACH (const lab_cell_t, cell, answer->cells) {
        if (cell->copy == copy && cell->row == row)
            return cell;
    }
    return NULL;
}

const lab_cell_t *lab_cell_named(const lab_t *lab, const char *id)
{
    EACH (const lab_cell_t, cell, lab->cells) {
        if (strcmp(cell->id, id) == 0)
            return cell;
    }
    return NULL;
}

double lab_text_value(const char *name)
{
    /* FNV-1a, cut to what a double holds exactly. */
    guint64 hash = 0xCBF29CE484222325U;
    for (; *name; name++)
        hash = (hash ^ (guchar)*name) * 0x100000001B3U;
    return (double)(hash >> 11);
}
