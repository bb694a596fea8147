/* [answer] and [layout] sections: what holds for every cell of an answer. */
#include <math.h>
#include <string.h>

#include "analysis/core/pattern.h"
#include "analysis/core/process.h"
#include "analysis/formats/sheet/quantity.h"
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"
#include "common/number.h"

static const double most_points = 1000;

/* "name | other spelling, next name" */
static GArray *load_spellings(loader_t *loader, const char *value)
{
    GArray *const spellings = loader_own(loader, g_array_new(false, false, sizeof(spelling_t)),
                                         (GDestroyNotify)g_array_unref);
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
        answer->spellings = load_spellings(loader, choices);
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
    LAB_EACH (const ini_entry_t, entry, section->entries) {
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
    LAB_EACH (const ini_section_t, section, lab->sections) {
        if (strcmp(section->kind, "lab") == 0)
            functions = ini_value(section, "functions");
    }
    lab->answers = loader_list(loader);
    loader->answers = loader_map(loader);
    loader->functions = load_spellings(loader, functions);
    LAB_EACH (const ini_section_t, section, lab->sections) {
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
