/* Finding a lab, reading its files, and the steps that load it. */
#include "analysis/lab/loader.h"
#include "analysis/measure/study.h"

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

void *fault_at(loader_t *loader, const char *file, size_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    EACH (const fault_t, other, loader->faults) {
        /* A line that serves many cells is at fault once. */
        if (other->line == line && g_str_equal(other->file, file) &&
            strncmp(other->text, text, strcspn(text, ";")) == 0)
            return NULL;
    }
    if (loader->faults->len < FAULT_LIMIT)
        APPEND(loader->faults, fault_t, file, line, arena_text(loader->arena, text));
    return NULL;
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

const char *loader_names(const loader_t *loader, const GPtrArray *items)
{
    GString *const names = arena_string(loader->arena);
    for (guint i = 0; i < items->len && i <= NAMES_LIMIT; i++)
        list_append(names, ", ", "%s", i < NAMES_LIMIT ? *(const char **)items->pdata[i] : "...");
    return items->len > 0 ? names->str : "none";
}

void *loader_find(const GPtrArray *items, const char *name)
{
    EACH (const char *, item, items) {
        if (g_ascii_strcasecmp(*item, name) == 0)
            return item;
    }
    return NULL;
}

void loader_enter(loader_t *loader, const ini_section_t *section)
{
    loader->section = section;
    loader->line = section ? section->line : 1;
}

const char *loader_value(loader_t *loader, const char *key)
{
    const ini_entry_t *found = ini_find(loader->section, key);
    EACH (const ini_entry_t, entry, loader->cell ? loader->section->entries : NULL) {
        if (entry->selector && g_str_equal(entry->key, key) &&
            loader_selects(loader, entry->selector, loader->cell)) {
            found = entry;
            break;
        }
    }
    loader_enter(loader, loader->section);
    loader->line = found ? found->line : loader->line;
    return found ? found->value : NULL;
}

GStrv loader_list(loader_t *loader, const char *key, const char *separators)
{
    return arena_split(loader->arena, loader_value(loader, key), separators);
}

int loader_choice(loader_t *loader, const char *key, const char *const *choices)
{
    const char *const value = loader_value(loader, key);
    g_autoptr(GString) listed = g_string_new(NULL);
    for (int i = 0; value && choices[i]; i++) {
        if (g_ascii_strcasecmp(value, choices[i]) == 0)
            return i;
        list_append(listed, choices[i + 1] ? ", " : " or ", "%s", choices[i]);
    }
    if (value)
        loader_fault(loader, "%s = %s is not allowed; use %s", key, value, listed->str);
    return -1;
}

bool loader_yes(loader_t *loader, const char *key)
{
    /* A mistyped value counts as a yes, so that what it would allow is not at fault too. */
    return loader_value(loader, key) && loader_choice(loader, key, ARGS("yes", "no")) != 1;
}

double loader_number(loader_t *loader, const char *key, double most)
{
    const char *const value = loader_value(loader, key);
    double number = NAN;
    if (value && !(number_parse_typed(value, &number) && number >= 0 && number <= most))
        loader_fault(loader, "%s = %s is not allowed; use a number from 0 to %g", key, value, most);
    return number;
}

/* Which sections and keys a lab.ini may have. */
typedef struct {
    const char *name;
    const char *once;
    const char *once_a_case; /* these may have a [selector], as may all the rest of an answer's */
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
    return texts_contain(keys, key);
}

static void check_entries(loader_t *loader, const kind_t *kind)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const ini_entry_t, entry, loader->section->entries) {
        const bool is_many = is_listed(kind->many, entry->key);
        const bool may_differ = is_listed(kind->once_a_case, entry->key) ||
                                (is_many && g_str_equal(kind->name, "answer"));
        loader->line = entry->line;
        if (!is_many && !may_differ && !is_listed(kind->once, entry->key)) {
            loader_fault(loader, "[%s] has no key %s; its keys are %s%s%s%s%s", kind->name,
                         entry->key, kind->once, *kind->once_a_case ? ", " : "", kind->once_a_case,
                         *kind->many ? ", " : "", kind->many);
            continue;
        }
        if (entry->selector && !may_differ)
            loader_fault(loader, "%s cannot differ from row to row; remove [%s]", entry->key,
                         entry->selector);
        if (!*entry->value)
            loader_fault(loader, "%s has no value; give it one, or remove the line", entry->key);
        if (!g_hash_table_add(seen, g_strconcat(entry->key, "[", entry->selector, NULL)) &&
            !is_many)
            loader_fault(loader, "%s is set twice in this section; remove one", entry->key);
    }
}

/* `names` has those of the sections before. NULL if there is no such kind. */
static const kind_t *check_header(loader_t *loader, GHashTable *names)
{
    static pattern_t plain = {.source = "^(?!(and|or|not)$)[a-z][a-z0-9_]{0,39}$"};
    const ini_section_t *const section = loader->section;
    const kind_t *const kind = FIND_BY(ROWS(kinds), const kind_t, name, section->kind);
    if (!kind)
        return loader_fault(loader,
                            "there is no section [%s]; write [lab], [given NAME], [program NAME], "
                            "[exercise NAME], [answer NAME], [case NAME] or [layout NAME]",
                            section->kind);
    if (kind == kinds && *section->name)
        loader_fault(loader, "[lab] takes no name; write name = ... under it");
    if (kind != kinds && !pattern_matches(&plain, section->name))
        loader_fault(loader,
                     "\"%s\" will not do as a name; use up to 40 letters, digits and _, as in "
                     "[%s my_name]",
                     section->name, section->kind);
    /* A formula names givens and answers alike, and there is one other layout at most. */
    const char *const space = g_str_equal(kind->name, "given") ? "answer" : kind->name;
    const char *const name = g_str_equal(kind->name, "layout") ? "" : section->name;
    if (!g_hash_table_add(names, arena_format(loader->arena, "%s %s", space, name)))
        loader_fault(loader, "an earlier section is also [%s%s%s]; join the two, or rename one",
                     kind->name, *name ? " " : "", name);
    return kind;
}

static void check_keys(loader_t *loader)
{
    GHashTable *const names = arena_table(loader->arena);
    EACH (const ini_section_t, section, loader->lab->sections) {
        loader_enter(loader, section);
        const kind_t *const kind = check_header(loader, names);
        if (kind)
            check_entries(loader, kind);
    }
}

static const ini_section_t *find_section(const lab_t *lab, const char *kind)
{
    return FIND_BY(lab->sections, const ini_section_t, kind, kind);
}

static void load_studies(loader_t *loader)
{
    GPtrArray *const known = arena_pointers(loader->arena);
    EACH (const study_t, study, loader->lab->catalogue) {
        if (study->group != STUDY_COMMAND)
            g_ptr_array_add(known, (void *)&study->name);
    }
    loader->lab->studies = loader_list(loader, "studies", ", \t");
    EACH (char, name, loader->lab->studies) {
        for (char *at = name; *at; at++)
            *at = g_ascii_tolower(*at);
        if (!loader_find(known, name))
            loader_fault(loader, "there is no study %s; choose from %s", name,
                         loader_names(loader, known));
    }
}

static void load_lab_section(loader_t *loader)
{
    lab_t *const lab = loader->lab;
    loader_enter(loader, find_section(lab, "lab"));
    g_autofree char *whole = g_canonicalize_filename(lab->folder, NULL);
    const char *const name = loader_value(loader, "name");
    lab->name = arena_take(lab->arena, name ? g_strdup(name) : g_filename_display_basename(whole));
    if (!name && lab->has_givens)
        loader_fault(loader,
                     "the givens are drawn from the lab's name; add name = ... under [lab]");
    lab->is_handout = loader_yes(loader, "handout");
    const int results = loader_choice(loader, "results", ARGS("required", "optional"));
    if (results == 0)
        lab->results = RESULTS_REQUIRED;
    else if (results == 1 || lab->layout) /* another's sheet comes with no results folder */
        lab->results = RESULTS_OPTIONAL;
    loader->functions = loader_spellings(loader, loader_value(loader, "functions"));
    load_studies(loader);
    EACH (const ini_entry_t, entry, loader->section ? loader->section->entries : NULL) {
        if (g_str_equal(entry->key, "set"))
            load_setting(loader, entry);
    }
}

static void load_each(loader_t *loader, const char *kind, void (*load_section)(loader_t *))
{
    EACH (const ini_section_t, section, loader->lab->sections) {
        loader_enter(loader, section);
        if (g_str_equal(section->kind, kind))
            load_section(loader);
    }
    loader_enter(loader, NULL);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const lab_answer_t *const *)a)->id, (*(const lab_answer_t *const *)b)->id);
}

static void take_steps(loader_t *loader, const GPtrArray *declarations)
{
    lab_t *const lab = loader->lab;
    load_each(loader, "given", load_given);
    load_lab_section(loader);
    load_each(loader, "program", load_program);
    load_each(loader, "exercise", load_exercise);
    load_each(loader, "case", load_case);
    load_each(loader, "answer", load_answer);
    g_ptr_array_sort(lab->answers, compare_ids);
    if (lab->layout)
        load_each(loader, "layout", load_layout);
    load_tables(loader, declarations);
    if (lab->answers->len == 0 && lab->exercises->len == 0)
        loader_fault(loader, "the lab asks nothing; add an [answer NAME] section");
    load_sheet(loader);
    load_cells(loader);
    if (loader->faults->len == 0)
        load_check_sheet(loader);
}

static char *read_file(const lab_t *lab, const char *folder, const char *name, GError **error)
{
    const char *const path = arena_path(lab->arena, folder, name);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return arena_take(lab->arena, text_read(path, LAB_FILE_LIMIT, error));
    return null_input(error, "%s is missing, or no plain file; `plab lab new` writes one to copy",
                      path);
}

static bool add_sections(const lab_t *lab, const char *folder, GError **error)
{
    const char *const settings = read_file(lab, folder, LAB_SETTINGS_FILE, error);
    if (!settings)
        return false;
    GPtrArray *const sections = ini_parse(lab->arena, settings, error);
    if (!sections)
        return fail_at(error, "%s/" LAB_SETTINGS_FILE ":", folder);
    g_ptr_array_extend(lab->sections, sections, NULL, NULL);
    return lab->sections->len <= LAB_SECTION_LIMIT ||
           fail_input(error, "%s/" LAB_SETTINGS_FILE " is over the limit of %d sections", folder,
                      LAB_SECTION_LIMIT);
}

static const char *shipped_folder(arena_t *arena, const char *name)
{
    g_autofree char *shipped = home_path("labs");
    return arena_path(arena, shipped, name);
}

/* A layout with a folder of its own takes the sections and the sheet of `base`, or of its `of`. */
static bool read_files(loader_t *loader, const char *base, GError **error)
{
    lab_t *const lab = loader->lab;
    if (!add_sections(lab, lab->folder, error))
        return false;
    loader->layout = find_section(lab, "layout");
    const char *const of = ini_value(loader->layout, "of");
    const char *const folder = !of ? lab->folder : base ? base : shipped_folder(lab->arena, of);
    if (of && !add_sections(lab, folder, error))
        return false;
    lab->layout = loader->layout && (of || base) ? loader->layout->name : NULL;
    /* A lab that only has code to change may do without a sheet. */
    const bool needs_sheet = find_section(lab, "answer") || !find_section(lab, "exercise") ||
                             folder_has(folder, LAB_SHEET_FILE);
    lab->sheet = needs_sheet ? read_file(lab, folder, LAB_SHEET_FILE, error) : "";
    return lab->sheet != NULL;
}

/* With `base`, as a layout of the lab in that folder. The arena owns it. */
static lab_t *load(arena_t *arena, const GPtrArray *catalogue, const char *folder,
                   const char *argument, const char *base, GError **error)
{
    lab_t *const lab = ARENA_MAKE(
        arena, lab_t, .arena = arena, .catalogue = catalogue, .folder = arena_text(arena, folder),
        .argument = arena_text(arena, argument), .sections = arena_pointers(arena),
        .settings = arena_pointers(arena), .givens = arena_pointers(arena),
        .programs = arena_pointers(arena), .exercises = arena_pointers(arena),
        .tables = arena_pointers(arena), .questions = arena_pointers(arena),
        .answers = arena_pointers(arena), .forms = arena_pointers(arena),
        .spans = arena_array(arena, sizeof(lab_span_t)), .cells = arena_pointers(arena),
        .order = arena_pointers(arena), .case_keys = arena_table(arena));
    g_autoptr(config_t) config = config_load(NULL, error);
    const GPtrArray *const declarations = config ? table_declarations(error) : NULL;
    loader_t loader = {lab, arena, config, .faults = arena_array(arena, sizeof(fault_t))};
    if (!declarations || !read_files(&loader, base, error))
        return NULL;
    check_keys(&loader);
    /* A misspelt key would also be reported as each thing that it fails to set. */
    if (loader.faults->len == 0)
        take_steps(&loader, declarations);
    if (!report_faults(&loader, error))
        return NULL;

    /* Its other layout: its own [layout] section, or the shipped one that it names. */
    const char *const shipped = ini_value(find_section(lab, "lab"), "layout");
    if (lab->layout || (!loader.layout && !shipped))
        return lab;
    lab->other = load(arena, catalogue, loader.layout ? folder : shipped_folder(arena, shipped),
                      argument, folder, error);
    if (lab->other && !lab->other->layout)
        return null_input(error, "%s/" LAB_SETTINGS_FILE ": %s is a lab, and no layout of one",
                          folder, shipped);
    if (!lab->other && !loader.layout)
        return null_at(error,
                       "%s/" LAB_SETTINGS_FILE
                       ": the layout %s does not fit this lab; remove that line\n",
                       folder, shipped);
    return lab->other ? lab : NULL;
}

char *lab_find(const char *name, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const char *const shipped = shipped_folder(arena, name ? name : LAB_DEFAULT);
    const bool is_shipped = !name || (!strchr(name, '/') && folder_has(shipped, LAB_SETTINGS_FILE));
    const bool is_here = name && folder_has(name, LAB_SETTINGS_FILE);
    if (is_shipped && is_here)
        return null_input(error,
                          "%s is both a shipped lab and a folder here; write ./%s for the folder, "
                          "or %s for the other",
                          name, name, shipped);
    static pattern_t last_slashes = {.source = "(?<=.)/+\\z"};
    if (is_shipped || is_here)
        return is_here ? pattern_replace(&last_slashes, name, "") : g_strdup(shipped);
    GString *const names = arena_string(arena);
    EACH (const char, entry, arena_strv(arena, folder_list(shipped_folder(arena, ""), NULL))) {
        if (folder_has(shipped_folder(arena, entry), LAB_SETTINGS_FILE))
            g_string_append_printf(names, "%s, ", entry);
    }
    return null_input(error, "there is no lab %s; name %sor a folder that holds " LAB_SETTINGS_FILE,
                      name, names->str);
}

lab_t *lab_load(const GPtrArray *catalogue, const char *name, GError **error)
{
    g_autofree char *folder = lab_find(name, error);
    arena_t *const arena = arena_new();
    lab_t *const lab = folder ? load(arena, catalogue, folder, name, NULL, error) : NULL;
    if (!lab)
        arena_free(arena);
    return lab;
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
