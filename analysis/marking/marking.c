#include "analysis/marking/marking.h"

#include <string.h>

#include "analysis/marking/results_marks.h"

/* A rival with this many times fewer answers is not an attempt at the same sheet. */
enum {
    FRAGMENT_RATIO = 4
};

typedef struct {
    const sheet_t *found;
    GHashTable *answers; /* a mark's ID to what was typed, without spaces */
} candidate_t;

static void candidate_clear(void *candidate)
{
    g_hash_table_unref(((candidate_t *)candidate)->answers);
}

static candidate_t candidate_of(const sheet_t *found, const marking_t *marking)
{
    const candidate_t candidate = {found,
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(grade_t) grade = grade_new(found->shown);
    check_sheet(found, marking, grade);
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_FOR_PERSON)
            continue;
        /* A template's placeholders are text in a cell, but no answers. */
        if (!mark->typed || mark->verdict == VERDICT_NOT_CHECKABLE)
            continue;
        GString *const typed = g_string_new(mark->typed);
        g_string_replace(typed, " ", "", 0);
        g_hash_table_insert(candidate.answers, g_strdup(mark->id), g_string_free(typed, false));
    }
    return candidate;
}

static guint answer_count(const candidate_t *candidate)
{
    return g_hash_table_size(candidate->answers);
}

static guint count_not_in(const candidate_t *rival, const candidate_t *fullest)
{
    guint count = 0;
    GHashTableIter answers;
    g_hash_table_iter_init(&answers, rival->answers);
    for (void *id, *typed; g_hash_table_iter_next(&answers, &id, &typed);)
        count += g_strcmp0(g_hash_table_lookup(fullest->answers, id), typed) != 0;
    return count;
}

static const sheet_t *choose_sheet(const marking_t *marking, const GPtrArray *filled,
                                   GPtrArray *notices, GError **error)
{
    if (filled->len == 1)
        return filled->pdata[0];
    g_autoptr(GArray) array = g_array_sized_new(false, false, sizeof(candidate_t), filled->len);
    g_array_set_clear_func(array, candidate_clear);
    g_array_set_size(array, filled->len);
    candidate_t *const candidates = (candidate_t *)array->data;
    const candidate_t *fullest = candidates;
    for (guint i = 0; i < filled->len; i++) {
        candidates[i] = candidate_of(filled->pdata[i], marking);
        const bool is_as_full_and_plainer =
            answer_count(&candidates[i]) == answer_count(fullest) && fullest->found->is_converted;
        if (answer_count(&candidates[i]) > answer_count(fullest) || is_as_full_and_plainer)
            fullest = &candidates[i];
    }

    for (const candidate_t *rival = candidates; rival < candidates + filled->len; rival++) {
        const guint differing = count_not_in(rival, fullest);
        if (differing == 0)
            continue;
        if (answer_count(rival) * FRAGMENT_RATIO > answer_count(fullest)) {
            set_input_error(error,
                            "there are %u filled sheets, and %s and %s differ in %u of their "
                            "answers; name the one to check",
                            filled->len, fullest->found->shown, rival->found->shown, differing);
            return NULL;
        }
        g_ptr_array_add(notices,
                        g_strdup_printf("%s was graded; %s, which fills only %u cells, was not",
                                        fullest->found->shown, rival->found->shown,
                                        answer_count(rival)));
    }
    return fullest->found;
}

sheet_t *marking_read(const marking_t *marking, const char *markdown, const char *shown,
                      bool is_converted, GError **error)
{
    sheet_t *const sheet = sheet_parse(marking->lab, markdown, error);
    if (!sheet)
        return NULL;
    sheet->shown = g_string_chunk_insert(sheet->strings, shown);
    sheet->is_converted = is_converted;
    return sheet;
}

/* `sheet` and `folder` may each be NULL. */
static void attempt(marking_t marking, const sheet_t *sheet, const results_folder_t *folder,
                    grade_t *grade)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(evidence_t) evidence = folder ? evidence_open(folder->path, &problem) : NULL;
    marking.evidence = evidence;
    if (sheet || marking_is_fixed(&marking))
        check_sheet(sheet, &marking, grade);
    if (!sheet)
        g_ptr_array_set_size(grade->notices, 0);
    results_mark(&marking, grade, problem ? NULL : &problem);
    if (problem)
        grade_add_problem(grade, problem->message);
    grade->timings = evidence ? results_timings(evidence) : NULL;
}

static bool is_better(const grade_t *one, const grade_t *other)
{
    if (!one->problem != !other->problem)
        return !one->problem;
    /* A folder that lacks the readings leaves them all plausible, which must not win. */
    const tally_t first = grade_tally(one, NULL);
    const tally_t second = grade_tally(other, NULL);
    if (first.verdicts[VERDICT_RIGHT] != second.verdicts[VERDICT_RIGHT])
        return first.verdicts[VERDICT_RIGHT] > second.verdicts[VERDICT_RIGHT];
    return first.score > second.score;
}

/* People hand in a second run, or a profile of their own, beside the run that they wrote up. */
static const results_folder_t *choose_folder(const marking_t *marking, const sheet_t *sheet,
                                             const GPtrArray *folders)
{
    if (folders->len == 1)
        return folders->pdata[0];
    g_autoptr(grade_t) best = NULL;
    const results_folder_t *chosen = NULL;
    LAB_EACH (const results_folder_t, folder, folders) {
        g_autoptr(grade_t) trial = grade_new("");
        attempt(*marking, sheet, folder, trial);
        if (best && !is_better(trial, best))
            continue;
        grade_free(best);
        best = g_steal_pointer(&trial);
        chosen = folder;
    }
    return chosen;
}

const sheet_t *marking_grade(const marking_t *marking, const GPtrArray *sheets,
                             const GPtrArray *folders, grade_t *grade)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) problem = NULL;
    const sheet_t *const sheet =
        sheets && sheets->len ? choose_sheet(marking, sheets, notices, &problem) : NULL;
    const guint count = folders ? folders->len : 0;
    const results_folder_t *const folder =
        count > 0 && count <= RESULTS_FOLDER_LIMIT ? choose_folder(marking, sheet, folders) : NULL;
    attempt(*marking, sheet, folder, grade);
    if (count > 1) {
        g_autoptr(GString) note = g_string_new(NULL);
        g_string_printf(note, "there are %u results folders (", count);
        for (guint i = 0; i < MIN(count, 8); i++)
            g_string_append_printf(note, "%s%s", i ? ", " : "",
                                   ((const results_folder_t *)folders->pdata[i])->shown);
        if (folder)
            grade_notice(grade, "%s); the one that confirms most was used: %s", note->str,
                         folder->shown);
        else
            grade_add_problem(grade, g_string_append(note, "); name the one to check")->str);
    }
    if (problem)
        grade_add_problem(grade, problem->message);
    else
        g_ptr_array_extend_and_steal(grade->notices, g_steal_pointer(&notices));
    return sheet;
}
