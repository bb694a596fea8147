/* [case] sections, and which cell a name means. */
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"

const lab_case_t *loader_case(const loader_t *loader, const char *label)
{
    static pattern_t brackets = {.source = "(?<=.)[(\\[].*[)\\]]"};
    g_autofree char *key = naming_key(label);
    const lab_case_t *const found = g_hash_table_lookup(loader->case_keys, key);
    if (found)
        return found;
    g_autofree char *shorter = pattern_replace(&brackets, label, "");
    g_autofree char *short_key = naming_key(shorter);
    const lab_case_t *const declared = g_hash_table_lookup(loader->case_keys, short_key);
    /* "Sum (rows)" and "Sum (columns)" are two cases, but "Small (n = {n})" is "Small". */
    return declared && (declared->values || strchr(label, '{')) ? declared : NULL;
}

const lab_case_t *loader_case_for(loader_t *loader, const char *label)
{
    static pattern_t varying = {.source = " *[(\\[].*\\{.*[)\\]]"};
    static pattern_t gaps = {.source = "[^a-z0-9\\x80-\\xFF]+"};
    static pattern_t ends = {.source = "^_|_$"};
    const lab_case_t *const found = loader_case(loader, label);
    if (found)
        return found;
    lab_case_t *const made = loader_new(loader, sizeof *made);
    made->label = loader_text(loader, pattern_replace(&varying, label, ""));
    g_autofree char *lower = g_ascii_strdown(made->label, -1);
    g_autofree char *joined = pattern_replace(&gaps, lower, "_");
    made->id = loader_text(loader, pattern_replace(&ends, joined, ""));
    g_hash_table_insert(loader->case_keys, loader_text(loader, naming_key(made->label)), made);
    return made;
}

static void add_key(loader_t *loader, lab_case_t *own, const char *label, size_t line)
{
    char *const key = loader_text(loader, naming_key(label));
    const lab_case_t *const other = g_hash_table_lookup(loader->case_keys, key);
    if (other && other != own)
        loader_fault(loader, line, "\"%s\" also names [case %s]; keep it for one of the two", label,
                     other->id);
    g_hash_table_insert(loader->case_keys, key, own);
}

static void load_values(loader_t *loader, lab_case_t *own, const ini_entry_t *entry)
{
    static pattern_t pair = {.source = "^([a-z_]\\w*)\\s*=\\s*(.+)$"};
    for (char **item = loader_split(loader, entry->value, ","); *item; item++) {
        GStrv parts = loader_own(loader, pattern_groups(&pair, *item), (GDestroyNotify)g_strfreev);
        if (!parts) {
            loader_fault(loader, entry->line, "\"%s\" is no value; write values = m=784, n=10",
                         *item);
            continue;
        }
        loader_check_braces(loader, parts[2], NULL, entry->line);
        g_hash_table_insert(own->values, parts[1], parts[2]);
    }
}

static void load_case(loader_t *loader, const ini_section_t *section)
{
    lab_case_t *const own = loader_new(loader, sizeof *own);
    const char *const label = ini_value(section, "label");
    *own = (lab_case_t){
        .id = section->name, .label = label ? label : section->name, .values = loader_map(loader)};
    add_key(loader, own, own->id, section->line);
    add_key(loader, own, own->label, section->line);
    for (char **alias = loader_split(loader, ini_value(section, "aliases"), ","); *alias; alias++)
        add_key(loader, own, *alias, section->line);
    if (ini_find(section, "values"))
        load_values(loader, own, ini_find(section, "values"));

    const ini_entry_t *const titles = ini_find(section, "titles");
    g_autoptr(GError) problem = NULL;
    if (titles)
        own->titles = loader_own(loader, g_regex_new(titles->value, G_REGEX_CASELESS, 0, &problem),
                                 (GDestroyNotify)g_regex_unref);
    if (titles && problem)
        loader_fault(loader, titles->line, "%s; write a regular expression", problem->message);
}

void load_cases(loader_t *loader)
{
    loader->case_keys = loader_map(loader);
    LAB_EACH (const ini_section_t, section, loader->lab->sections) {
        if (strcmp(section->kind, "case") == 0)
            load_case(loader, section);
    }
}

const char *loader_case_value(const lab_cell_t *cell, const char *name)
{
    const lab_case_t *const cases[] = {cell->row, cell->copy};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (cases[i] && cases[i]->values && g_hash_table_contains(cases[i]->values, name))
            return g_hash_table_lookup(cases[i]->values, name);
    }
    return NULL;
}

static bool is_in_case(const lab_cell_t *cell, const lab_case_t *one)
{
    return one && (cell->row == one || cell->copy == one);
}

static bool is_selected(const loader_t *loader, const lab_cell_t *cell, char *const *labels)
{
    for (; *labels; labels++) {
        if (!is_in_case(cell, loader_case(loader, *labels)))
            return false;
    }
    return true;
}

static const char *case_names(loader_t *loader, const lab_answer_t *answer)
{
    GPtrArray *const cases = loader_list(loader);
    if (answer->form) {
        g_ptr_array_extend(cases, answer->form->copies, NULL, NULL);
        g_ptr_array_extend(cases, answer->form->rows, NULL, NULL);
        g_ptr_array_extend(cases, answer->form->columns, NULL, NULL);
    }
    return loader_names(loader, cases);
}

const lab_cell_t *loader_cell(loader_t *loader, const lab_cell_t *from, const lab_answer_t *answer,
                              const char *selector, size_t line)
{
    g_auto(GStrv) labels = ini_split(selector, ",");
    const lab_cell_t *best = NULL;
    int best_shared = -1;
    bool is_tied = false;
    LAB_EACH (const lab_cell_t, cell, answer->cells) {
        const int shared = is_in_case(cell, from->row) + is_in_case(cell, from->copy);
        if (shared < best_shared || !is_selected(loader, cell, labels))
            continue;
        is_tied = shared == best_shared;
        best = cell;
        best_shared = shared;
    }
    /* An answer with no cell has a fault of its own. */
    if (!best && answer->cells->len > 0)
        loader_fault(loader, line, "the sheet asks for no %s[%s]; its rows are %s", answer->id,
                     selector, case_names(loader, answer));
    if (is_tied)
        loader_fault(loader, line,
                     "%s could be any of several cells; write %s[ROW], with one of %s", answer->id,
                     answer->id, case_names(loader, answer));
    return is_tied ? NULL : best;
}

const lab_cell_t *loader_cell_from(loader_t *loader, const lab_cell_t *from, const char *text,
                                   size_t line)
{
    g_autoptr(expression_t) name = expression_parse(text, NULL);
    const lab_answer_t *const answer = name && name->kind == EXPRESSION_NAME
                                           ? g_hash_table_lookup(loader->answers, name->text)
                                           : NULL;
    if (answer && answer->kind != ANSWER_PROSE)
        return loader_cell(loader, from, answer, name->selector, line);
    loader_fault(loader, line, "unknown name %s; the answers are %s", text,
                 loader_names(loader, loader->lab->answers));
    return NULL;
}
