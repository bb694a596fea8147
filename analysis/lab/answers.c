/* [case], [answer] and [layout] sections, and which cell a name means. */
#include "analysis/formats/sheet/words.h"
#include "analysis/lab/loader.h"

static const double most_points = 1000;

const lab_case_t *loader_case(const loader_t *loader, const char *label)
{
    static pattern_t brackets = {.source = "(?<=.)[(\\[].*[)\\]]"};
    g_autofree char *key = naming_key(label);
    const lab_case_t *const found = g_hash_table_lookup(loader->lab->case_keys, key);
    if (found)
        return found;
    g_autofree char *shorter = pattern_replace(&brackets, label, "");
    g_autofree char *short_key = naming_key(shorter);
    const lab_case_t *const declared = g_hash_table_lookup(loader->lab->case_keys, short_key);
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
    arena_t *const arena = loader->arena;
    const char *const fixed = arena_replace(arena, &varying, label, "");
    g_autofree char *lower = g_ascii_strdown(fixed, -1);
    const char *const id = arena_replace(arena, &ends, arena_replace(arena, &gaps, lower, "_"), "");
    lab_case_t *const made = ARENA_MAKE(arena, lab_case_t, .id = id, .label = fixed);
    g_hash_table_insert(loader->lab->case_keys, arena_take(arena, naming_key(fixed)), made);
    return made;
}

static void add_case_key(loader_t *loader, lab_case_t *own, const char *label)
{
    char *const key = arena_take(loader->arena, naming_key(label));
    const lab_case_t *const other = g_hash_table_lookup(loader->lab->case_keys, key);
    if (other && other != own)
        loader_fault(loader, "\"%s\" also names [case %s]; keep it for one of the two", label,
                     other->id);
    g_hash_table_insert(loader->lab->case_keys, key, own);
}

void load_case(loader_t *loader)
{
    static pattern_t pair = {.source = "^([a-z_]\\w*)\\s*=\\s*(.+)$"};
    arena_t *const arena = loader->arena;
    const ini_section_t *const section = loader->section;
    const char *const label = ini_value(section, "label");
    lab_case_t *const own = ARENA_MAKE(arena, lab_case_t, section->name,
                                       label ? label : section->name, .values = arena_table(arena));
    add_case_key(loader, own, own->id);
    add_case_key(loader, own, own->label);
    EACH (const char, alias, arena_split(arena, ini_value(section, "aliases"), ","))
        add_case_key(loader, own, alias);
    EACH (const char, item, loader_list(loader, "values", ",")) {
        GStrv parts = arena_groups(arena, &pair, item);
        if (parts) {
            loader_check_braces(loader, parts[2], "");
            g_hash_table_insert(own->values, parts[1], parts[2]);
        } else {
            loader_fault(loader, "\"%s\" is no value; write values = m=784, n=10", item);
        }
    }
    const char *const titles = loader_value(loader, "titles");
    g_autoptr(GError) problem = NULL;
    if (titles)
        own->titles = arena_keep(arena, g_regex_new(titles, G_REGEX_CASELESS, 0, &problem),
                                 (GDestroyNotify)g_regex_unref);
    if (problem)
        loader_fault(loader, "%s; write a regular expression", problem->message);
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

bool loader_selects(const loader_t *loader, const char *selector, const lab_cell_t *cell)
{
    g_auto(GStrv) labels = selector ? ini_split(selector, ",") : NULL;
    EACH (const char, label, labels) {
        if (!is_in_case(cell, loader_case(loader, label)))
            return false;
    }
    return true;
}

static const char *case_names(const loader_t *loader, const lab_form_t *form)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    if (form) {
        g_ptr_array_extend(cases, form->copies, NULL, NULL);
        g_ptr_array_extend(cases, form->rows, NULL, NULL);
        g_ptr_array_extend(cases, form->columns, NULL, NULL);
    }
    return loader_names(loader, cases);
}

/* Of those that the selector takes in, the one that shares most cases with the loader's cell. */
const lab_cell_t *loader_cell(loader_t *loader, const lab_answer_t *answer, const char *selector)
{
    const lab_cell_t *best = NULL;
    int best_shared = -1;
    bool is_tied = false;
    EACH (const lab_cell_t, cell, answer->cells) {
        const int shared =
            is_in_case(cell, loader->cell->row) + is_in_case(cell, loader->cell->copy);
        if (shared < best_shared || !loader_selects(loader, selector, cell))
            continue;
        is_tied = shared == best_shared;
        best = cell;
        best_shared = shared;
    }
    /* An answer with no cell has a fault of its own. */
    if (!best && answer->cells->len > 0)
        return loader_fault(loader, "the sheet asks for no %s[%s]; its rows are %s", answer->id,
                            selector, case_names(loader, answer->form));
    if (is_tied)
        return loader_fault(loader,
                            "%s could be any of several cells; write %s[ROW], with one of %s",
                            answer->id, answer->id, case_names(loader, answer->form));
    return best;
}

static void *unknown_answer(loader_t *loader, const char *name)
{
    return loader_fault(loader, "unknown name %s; the answers are %s", name,
                        loader_names(loader, loader->lab->answers));
}

const lab_cell_t *loader_cell_from(loader_t *loader, const char *text)
{
    const expression_t *const name = expression_parse(loader->arena, text, NULL);
    const lab_answer_t *const answer = name && name->kind == EXPRESSION_NAME
                                           ? loader_find(loader->lab->answers, name->text)
                                           : NULL;
    return answer && answer->kind != ANSWER_PROSE ? loader_cell(loader, answer, name->selector)
                                                  : unknown_answer(loader, text);
}

GArray *loader_spellings(const loader_t *loader, const char *value)
{
    GArray *const spellings = arena_array(loader->arena, sizeof(spelling_t));
    EACH (const char, item, arena_split(loader->arena, value, ",")) {
        GStrv names = arena_split(loader->arena, item, "|");
        EACH (const char, name, names)
            APPEND(spellings, spelling_t, names[0], name);
    }
    return spellings;
}

static void load_unit(loader_t *loader, lab_answer_t *answer, const char *unit)
{
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    if (g_str_equal(lower, "function")) {
        answer->kind = ANSWER_FUNCTION;
        answer->spellings = loader->functions;
    } else if (g_str_equal(lower, "complexity")) {
        answer->kind = ANSWER_COMPLEXITY;
    } else if (g_str_equal(lower, "count")) {
        answer->dimension = DIMENSION_COUNT;
    } else if (!IS_ONE_OF(lower, "number", "ratio")) {
        const double scale = unit_named(unit, &answer->dimension).scale;
        answer->unit = unit;
        answer->scale = scale > 0 ? scale : 1;
        if (scale == 0)
            loader_fault(loader,
                         "there is no unit %s; use count, number, x, %%, s, ms, us, ns, B, KiB, "
                         "MiB, MHz, J, W, function or complexity",
                         unit);
    }
}

static void load_kind(loader_t *loader, lab_answer_t *answer)
{
    const char *const person = ini_value(answer->section, "person");
    const char *const choices = ini_value(answer->section, "choices");
    const char *const unit = ini_value(answer->section, "unit");
    if (!!person + !!unit + !!choices != 1)
        loader_fault(loader,
                     "an answer needs just one of unit = ..., choices = ... and person = prose");
    if (person) {
        answer->kind = ANSWER_PROSE;
        answer->is_graph = loader_choice(loader, "person", ARGS("prose", "graph")) == 1;
    } else if (choices) {
        answer->kind = ANSWER_CHOICE;
        /* A student's copy lacks the other spellings, so its list is only for showing. */
        answer->spellings = loader_spellings(loader, loader->lab->is_handout ? NULL : choices);
    } else if (unit) {
        load_unit(loader, answer, loader_value(loader, "unit"));
    }
    if (answer->kind != ANSWER_NUMBER)
        answer->dimension = DIMENSION_TEXT;
}

/* The groups: a label, and what stands in brackets after it. */
static pattern_t bracketed = {.source = "^(.+?)[(\\[](.*)[)\\]]$"};

bool answer_has_label(const lab_answer_t *answer, const char *text)
{
    g_autofree char *key = naming_key(text);
    if (*key && texts_contain(answer->keys, key))
        return true;
    g_auto(GStrv) parts = strpbrk(text, "([") ? pattern_groups(&bracketed, text) : NULL;
    const bool is_aside = parts && (strchr(parts[2], '{') ||
                                    quantity_heading_unit(parts[2], answer->dimension).scale > 0);
    return is_aside && answer_has_label(answer, parts[1]);
}

/* "Time (ms)" is also "Time". */
static void add_answer_keys(arena_t *arena, lab_answer_t *answer, const char *label)
{
    g_ptr_array_add(answer->keys, arena_take(arena, naming_key(label)));
    g_auto(GStrv) parts = pattern_groups(&bracketed, label);
    if (parts && quantity_heading_unit(parts[2], answer->dimension).scale > 0)
        g_ptr_array_add(answer->keys, arena_take(arena, naming_key(parts[1])));
}

static void load_deduction(loader_t *loader, lab_answer_t *answer, const ini_entry_t *entry)
{
    GStrv parts = arena_strv(loader->arena, g_strsplit(entry->value, ":", 2));
    double points = NAN;
    loader->line = entry->line;
    if (parts[1] && *g_strstrip(parts[1]) && number_parse_typed(g_strstrip(parts[0]), &points) &&
        points >= 0 && points <= answer->points)
        g_ptr_array_add(answer->deductions,
                        ARENA_MAKE(loader->arena, lab_deduction_t, points, parts[1]));
    else
        loader_fault(loader, "this is no deduction; give up to the answer's points and a reason, "
                             "as in deduct = 1 : No axis labels");
}

void load_answer(loader_t *loader)
{
    arena_t *const arena = loader->arena;
    const ini_section_t *const section = loader->section;
    const char *const label = ini_value(section, "label");
    char *const spelled = g_strdelimit(arena_text(arena, section->name), "_", ' ');
    *spelled = g_ascii_toupper(*spelled);
    lab_answer_t *const answer =
        ARENA_MAKE(arena, lab_answer_t, section->name, label ? label : spelled, section,
                   .dimension = DIMENSION_RATIO, .scale = 1, .prompt = ini_value(section, "prompt"),
                   .keys = arena_pointers(arena), .cells = arena_pointers(arena),
                   .deductions = arena_pointers(arena));
    g_ptr_array_add(loader->lab->answers, answer);
    /* A layout asks for what it lists and what has a prompt; the lab's own sheet for all else. */
    answer->is_extra = loader->lab->layout ? !answer->prompt : answer->prompt != NULL;
    if (answer->prompt && !loader->layout)
        loader_fault(loader, "a prompt belongs to another [layout]; put this answer in a table");
    load_kind(loader, answer);
    add_answer_keys(arena, answer, answer->label);
    EACH (const char, alias, loader_list(loader, "aliases", ","))
        add_answer_keys(arena, answer, alias);

    answer->is_prediction = loader_yes(loader, "predict");
    answer->may_be_reciprocal = loader_yes(loader, "reciprocal");
    answer->points = loader_number(loader, "points", most_points);
    if (isnan(answer->points) && (answer->kind == ANSWER_PROSE || answer->is_prediction))
        answer->points = 1;
    EACH (const ini_entry_t, entry, section->entries) {
        if (g_str_equal(entry->key, "deduct"))
            load_deduction(loader, answer, entry);
    }
}

void load_layout(loader_t *loader)
{
    EACH (const char, key, ARGS("answers", "trusted")) {
        EACH (const char, id, loader_list(loader, key, ", ")) {
            lab_answer_t *const answer = loader_find(loader->lab->answers, id);
            if (!answer) {
                unknown_answer(loader, id);
                continue;
            }
            answer->is_extra = false;
            answer->is_trusted |= g_str_equal(key, "trusted");
        }
    }
}
