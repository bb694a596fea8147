/* Which layout a document has, and which of several sheets and results folders is marked. */
#include "analysis/marking/marking.h"

enum {
    FRAGMENT_RATIO = 4, /* a rival with this many times fewer answers is no attempt at the sheet */
    NAMED_FOLDER_LIMIT = 8,
};

GStrv rubric_words(const config_t *rubric, const char *group, const char *key)
{
    g_autofree char *lower = g_ascii_strdown(config_text(rubric, group, key), -1);
    return ini_split(lower, ", ;");
}

bool marking_check_rubric(const marking_t *marking, GError **error)
{
    g_autoptr(json_t) settings = config_to_json(marking->rubric);
    for (members_t weight = {.object = json_at(settings, "weights")}; members_next(&weight);) {
        const char *const id = weight.key;
        const bool is_known = texts_contain(marking->lab->parts, id) ||
                              texts_contain(marking->lab->optional_parts, id);
        /* One rubric may serve the default lab, whose questions are w1 to w11, and others. */
        if (is_known || *id == '*' || number_decimal(json_as_text(weight.value)) == 1 ||
            (*id == 'w' && g_ascii_isdigit(id[1])))
            continue;
        g_autofree char *ids = g_strjoinv(", ", marking->lab->parts);
        return fail_input(error,
                          "[weights] %s: the lab %s has no such question; its questions are %s", id,
                          marking->lab->name, ids);
    }
    return true;
}

/* One table of the lab's own, among those that the other layout has too, is a student's addition.
 */
static bool looks_like(const lab_t *other, const sheet_t *sheet)
{
    size_t shared = 0;
    size_t own = 0;
    EACH (const lab_form_t, form, other->forms) {
        if (sheet->has_form[form->index])
            *(form->is_asked ? &shared : &own) += 1;
    }
    return shared > 0 && own < 2;
}

sheet_t *marking_read(const marking_t *marking, const char *markdown, const char *shown,
                      bool is_converted, GError **error)
{
    const lab_t *const fixed = marking_fixed_lab(marking);
    sheet_t *sheet = sheet_parse(fixed ? fixed : marking->lab, markdown, error);
    if (sheet && !fixed && marking->lab->other && looks_like(marking->lab->other, sheet)) {
        sheet_free(sheet);
        sheet = sheet_parse(marking->lab->other, markdown, error);
    }
    if (sheet) {
        sheet->shown = arena_text(sheet->arena, shown);
        sheet->is_converted = is_converted;
    }
    return sheet;
}

/* Without spaces; NULL unless it is an answer in a table. A template's hints are unreadable. */
static char *answer_in(const sheet_t *sheet, const lab_cell_t *cell)
{
    static pattern_t space = {.source = " "};
    const typed_t *const typed = cell && cell->row ? &sheet->typed[cell->index] : NULL;
    return typed && typed->text && !typed->problem ? pattern_replace(&space, typed->text, "")
                                                   : NULL;
}

/* How many of its answers `other` lacks, or has otherwise. With no `other`, all. */
static guint count_answers(const sheet_t *sheet, const sheet_t *other)
{
    guint count = 0;
    EACH (const lab_cell_t, cell, sheet->lab->cells) {
        g_autofree char *own = answer_in(sheet, cell);
        g_autofree char *others =
            own && other ? answer_in(other, lab_cell_named(other->lab, cell->id)) : NULL;
        count += own && g_strcmp0(own, others) != 0 ? 1 : 0;
    }
    return count;
}

/*
 * The fullest, provided that each of the others only repeats some of its answers (a draft, or an
 * export) or has very few (a handout's example). Otherwise NULL, and a person must choose.
 */
static const sheet_t *choose_sheet(const GPtrArray *sheets, grade_t *grade)
{
    const sheet_t *fullest = NULL;
    guint most = 0;
    EACH (const sheet_t, sheet, sheets) {
        const guint count = count_answers(sheet, NULL);
        if (!fullest || count > most || (count == most && fullest->is_converted)) {
            fullest = sheet;
            most = count;
        }
    }
    if (!fullest)
        return NULL;
    EACH (const sheet_t, rival, sheets) {
        const guint differing = count_answers(rival, fullest);
        if (differing == 0 || count_answers(rival, NULL) * FRAGMENT_RATIO <= most)
            continue;
        grade_add_problem(grade,
                          "there are %u filled sheets, and %s and %s differ in %u of their "
                          "answers; name the one to check",
                          sheets->len, fullest->shown, rival->shown, differing);
        return NULL;
    }
    EACH (const sheet_t, rival, sheets) {
        if (count_answers(rival, fullest) > 0)
            grade_notice(grade, "%s was graded; %s, which fills only %u cells, was not",
                         fullest->shown, rival->shown, count_answers(rival, NULL));
    }
    return fullest;
}

static evidence_t *open_folder(arena_t *arena, const shown_path_t *folder, GError **error)
{
    evidence_t *const evidence = evidence_open(arena, folder->path, folder->shown, error);
    if (!evidence || evidence->report->tables->len > 0 ||
        g_hash_table_size(evidence->report->damage) > 0)
        return evidence;
    return null_input(error, "%s/raw holds no measurements; `plab report` makes them",
                      folder->shown);
}

bool marking_is_labs_folder(const marking_t *marking, const char *folder)
{
    EACH (const char, study, marking->lab->studies) {
        if (raw_study_exists(folder, study))
            return true;
    }
    return raw_study_exists(folder, "lab") || raw_study_exists(folder, "imported");
}

/* Any other folder is looked at only if there is none of a lab's. */
static const GArray *candidates(arena_t *arena, const marking_t *marking, const GArray *folders)
{
    GArray *const of_lab = arena_array(arena, sizeof(shown_path_t));
    EACH (const shown_path_t, folder, folders) {
        if (marking_is_labs_folder(marking, folder->path))
            g_array_append_val(of_lab, *folder);
    }
    return of_lab->len > 0 || !folders ? of_lab : folders;
}

/* A folder that lacks a reading leaves it plausible, which must not beat one that shows it false.
 */
static bool confirms_more(const grade_t *one, const grade_t *other)
{
    if (one->confirmed != other->confirmed)
        return one->confirmed > other->confirmed;
    if (one->unconfirmed != other->unconfirmed)
        return one->unconfirmed < other->unconfirmed;
    return grade_tally(one, NULL).score > grade_tally(other, NULL).score;
}

/* People hand in a second run, or part of one, beside the run that they wrote up. */
static const evidence_t *choose_folder(arena_t *arena, const marking_t *marking,
                                       const sheet_t *sheet, const GArray *folders, grade_t *grade)
{
    const evidence_t *best = NULL;
    const grade_t *most = NULL;
    g_autoptr(GError) problem = NULL;
    EACH (const shown_path_t, folder, folders) {
        const evidence_t *const evidence = open_folder(arena, folder, problem ? NULL : &problem);
        grade_t *const trial = grade_new(arena);
        if (evidence && folders->len > 1)
            marking_judge(marking, sheet, evidence, trial);
        if (evidence && (!best || confirms_more(trial, most))) {
            best = evidence;
            most = trial;
        }
    }
    if (problem && !best)
        grade_add_problem(grade, "%s", problem->message);
    return best;
}

const sheet_t *marking_grade(const marking_t *marking, const GPtrArray *sheets,
                             const GArray *folders, grade_t *grade)
{
    g_autoptr(arena_t) arena = arena_new();
    const sheet_t *const sheet = choose_sheet(sheets, grade);
    folders = candidates(arena, marking, folders);
    const bool are_too_many = folders->len > RESULTS_FOLDER_LIMIT;
    const evidence_t *const evidence =
        are_too_many ? NULL : choose_folder(arena, marking, sheet, folders, grade);
    marking_judge(marking, sheet, evidence, grade);
    GString *const names = arena_string(arena);
    EACH (const shown_path_t, folder, folders) {
        if (folder_index <= NAMED_FOLDER_LIMIT)
            list_append(names, ", ", "%s",
                        folder_index < NAMED_FOLDER_LIMIT ? folder->shown : "...");
    }
    if (are_too_many)
        grade_add_problem(grade, "there are %u results folders (%s); name the one to check",
                          folders->len, names->str);
    else if (folders->len > 1 && evidence)
        grade_notice(grade,
                     "there are %u results folders (%s); the one that confirms most was used: %s",
                     folders->len, names->str, evidence->shown);
    return sheet;
}
