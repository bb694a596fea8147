/* [case], [answer] and [layout] sections, and which cell a name means. */
#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/formats/sheet/quantity.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "common/number.h"
#include "common/text.h"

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
        GStrv parts = arena_keep(loader->lab->arena, pattern_groups(&pair, *item),
                                 (GDestroyNotify)g_strfreev);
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
        own->titles = arena_keep(loader->lab->arena,
                                 g_regex_new(titles->value, G_REGEX_CASELESS, 0, &problem),
                                 (GDestroyNotify)g_regex_unref);
    if (titles && problem)
        loader_fault(loader, titles->line, "%s; write a regular expression", problem->message);
}

void load_cases(loader_t *loader)
{
    loader->case_keys = loader_map(loader);
    EACH (const ini_section_t, section, loader->lab->sections) {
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
    EACH (const lab_cell_t, cell, answer->cells) {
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
    const expression_t *const name = expression_parse(loader->lab->arena, text, NULL);
    const lab_answer_t *const answer = name && name->kind == EXPRESSION_NAME
                                           ? g_hash_table_lookup(loader->answers, name->text)
                                           : NULL;
    if (answer && answer->kind != ANSWER_PROSE)
        return loader_cell(loader, from, answer, name->selector, line);
    loader_fault(loader, line, "unknown name %s; the answers are %s", text,
                 loader_names(loader, loader->lab->answers));
    return NULL;
}

static const double most_points = 1000;

/* "name | other spelling, next name" */
static GArray *load_spellings(loader_t *loader, const char *value)
{
    GArray *const spellings = arena_array(loader->lab->arena, sizeof(spelling_t));
    for (char **item = loader_split(loader, value, ","); *item; item++) {
        GStrv names = loader_split(loader, *item, "|");
        for (char **name = names; *name; name++)
            g_array_append_val(spellings, ((spelling_t){names[0], *name}));
    }
    return spellings;
}

static void load_unit(loader_t *loader, lab_answer_t *answer, const ini_entry_t *unit)
{
    g_autofree char *lower = g_ascii_strdown(unit->value, -1);
    if (strcmp(lower, "function") == 0) {
        answer->kind = ANSWER_FUNCTION;
        answer->spellings = loader->functions;
    } else if (strcmp(lower, "complexity") == 0) {
        answer->kind = ANSWER_COMPLEXITY;
    } else if (strcmp(lower, "count") == 0) {
        answer->dimension = DIMENSION_COUNT;
    } else if (g_strv_contains(ARGS("number", "ratio"), lower)) {
        answer->dimension = DIMENSION_RATIO;
    } else {
        answer->unit = unit->value;
        answer->scale = unit_named(unit->value, &answer->dimension).scale;
    }
    if (answer->scale > 0)
        return;
    loader_fault(loader, unit->line,
                 "there is no unit %s; use count, number, x, %%, s, ms, us, ns, B, KiB, MiB, MHz, "
                 "J, W, function or complexity",
                 unit->value);
    answer->dimension = DIMENSION_RATIO;
    answer->scale = 1;
}

static void load_kind(loader_t *loader, lab_answer_t *answer)
{
    const ini_section_t *const section = answer->section;
    const ini_entry_t *const person = ini_find(section, "person");
    const ini_entry_t *const unit = ini_find(section, "unit");
    const char *const choices = ini_value(section, "choices");
    if (!!person + !!unit + !!choices != 1)
        loader_fault(loader, section->line,
                     "an answer needs just one of unit = ..., choices = ... and person = prose");
    if (person) {
        answer->kind = ANSWER_PROSE;
        answer->is_graph = strcmp(person->value, "graph") == 0;
        if (!g_strv_contains(ARGS("prose", "graph"), person->value))
            loader_fault(loader, person->line, "person = %s is not allowed; use prose or graph",
                         person->value);
    } else if (choices) {
        answer->kind = ANSWER_CHOICE;
        /* A student's copy lacks the other spellings, so its list is only for showing. */
        answer->spellings = load_spellings(loader, loader->lab->is_handout ? NULL : choices);
    } else if (unit) {
        load_unit(loader, answer, unit);
    } else {
        answer->dimension = DIMENSION_RATIO;
    }
}

/* "Time (ms)" is also "Time". */
static void add_keys(loader_t *loader, lab_answer_t *answer, const char *label)
{
    static pattern_t bracketed = {.source = "^(.+?)[(\\[](.*)[)\\]]$"};
    g_ptr_array_add(answer->keys, loader_text(loader, naming_key(label)));
    g_auto(GStrv) parts = pattern_groups(&bracketed, label);
    if (parts && quantity_heading_unit(parts[2], answer->dimension).scale > 0)
        g_ptr_array_add(answer->keys, loader_text(loader, naming_key(parts[1])));
}

static void load_deduction(loader_t *loader, lab_answer_t *answer, const ini_entry_t *entry)
{
    g_auto(GStrv) parts = g_strsplit(entry->value, ":", 2);
    lab_deduction_t *const deduction = loader_new(loader, sizeof *deduction);
    if (!parts[0] || !parts[1] || !*g_strstrip(parts[1]) ||
        !number_parse_typed(g_strstrip(parts[0]), &deduction->points) ||
        !(deduction->points >= 0 && deduction->points <= answer->points)) {
        loader_fault(loader, entry->line,
                     "this is no deduction; give up to the answer's points and a reason, as in "
                     "deduct = 1 : No axis labels");
        return;
    }
    deduction->text = loader_text(loader, g_strdup(parts[1]));
    g_ptr_array_add(answer->deductions, deduction);
}

static void load_answer(loader_t *loader, const ini_section_t *section)
{
    lab_answer_t *const answer = loader_new(loader, sizeof *answer);
    const char *const label = ini_value(section, "label");
    char *const spelled = loader_text(loader, g_strdelimit(g_strdup(section->name), "_", ' '));
    *spelled = g_ascii_toupper(*spelled);
    *answer = (lab_answer_t){
        .id = section->name,
        .label = label ? label : spelled,
        .section = section,
        .scale = 1,
        .points = NAN,
        .keys = loader_list(loader),
        .prompt = ini_value(section, "prompt"),
        .cells = loader_list(loader),
        .is_prediction = loader_yes(loader, section, "predict"),
        .deductions = loader_list(loader),
        .may_be_reciprocal = loader_yes(loader, section, "reciprocal"),
    };
    load_kind(loader, answer);
    add_keys(loader, answer, answer->label);
    for (char **alias = loader_split(loader, ini_value(section, "aliases"), ","); *alias; alias++)
        add_keys(loader, answer, *alias);

    const ini_entry_t *const points = ini_find(section, "points");
    if (points && !(number_parse_typed(points->value, &answer->points) && answer->points >= 0 &&
                    answer->points <= most_points))
        loader_fault(loader, points->line, "points = %s is not allowed; use a number from 0 to %g",
                     points->value, most_points);
    if (!points && (answer->kind == ANSWER_PROSE || answer->is_prediction))
        answer->points = 1;
    EACH (const ini_entry_t, entry, section->entries) {
        if (strcmp(entry->key, "deduct") == 0)
            load_deduction(loader, answer, entry);
    }
    /* A layout asks for what it lists and what has a prompt; the lab's own sheet for all else. */
    answer->is_extra = loader->lab->layout ? !answer->prompt : answer->prompt != NULL;
    if (answer->prompt && !loader->layout)
        loader_fault(loader, section->line,
                     "a prompt belongs to another [layout]; put this answer in a table");
    g_ptr_array_add(loader->lab->answers, answer);
    g_hash_table_insert(loader->answers, (void *)answer->id, answer);
}

static void load_layout(loader_t *loader, const ini_section_t *section)
{
    EACH (const ini_entry_t, entry, section->entries) {
        if (strcmp(entry->key, "of") == 0)
            continue;
        for (char **id = loader_split(loader, entry->value, ", "); *id; id++) {
            lab_answer_t *const answer = g_hash_table_lookup(loader->answers, *id);
            if (!answer) {
                loader_fault(loader, entry->line, "unknown name %s; the answers are %s", *id,
                             loader_names(loader, loader->lab->answers));
                continue;
            }
            answer->is_extra = false;
            answer->is_trusted |= strcmp(entry->key, "trusted") == 0;
        }
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const lab_answer_t *const *)a)->id, (*(const lab_answer_t *const *)b)->id);
}

void load_answers(loader_t *loader)
{
    lab_t *const lab = loader->lab;
    const char *functions = NULL;
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "lab") == 0)
            functions = ini_value(section, "functions");
    }
    lab->answers = loader_list(loader);
    loader->answers = loader_map(loader);
    loader->functions = load_spellings(loader, functions);
    EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "answer") == 0)
            load_answer(loader, section);
    }
    g_ptr_array_sort(lab->answers, compare_ids);
    if (lab->layout)
        load_layout(loader, loader->layout);
    /* Another's sheet comes with no results folder. */
    if (lab->layout && lab->results == RESULTS_EXPECTED)
        lab->results = RESULTS_OPTIONAL;
    if (lab->answers->len == 0 && lab->exercises->len == 0)
        loader_fault(loader, 1, "the lab asks nothing; add an [answer NAME] section");
}
