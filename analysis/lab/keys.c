/* Which sections and keys a lab.ini may have. */
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/core/process.h"
#include "analysis/lab/loader.h"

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

void load_check_keys(loader_t *loader)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    LAB_EACH (const ini_section_t, section, loader->lab->sections) {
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
        LAB_EACH (const ini_entry_t, entry, section->entries)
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
