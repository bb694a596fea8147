#include "analysis/class/choice.h"

#include <string.h>

#include "analysis/class/student.h"

/* A rival with this many times fewer answers is not an attempt at the same sheet. */
enum {
    FRAGMENT_RATIO = 4
};

typedef struct {
    const found_sheet_t *found;
    GHashTable *answers; /* a mark's ID to what was typed, without spaces */
} candidate_t;

static void candidate_clear(void *candidate)
{
    g_hash_table_unref(((candidate_t *)candidate)->answers);
}

static candidate_t candidate_of(const found_sheet_t *found, const marking_t *marking)
{
    const candidate_t candidate = {found,
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_autoptr(grade_t) grade = grade_new(found->path);
    check_sheet(found->sheet, marking, grade);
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

const found_sheet_t *choose_sheet(const contents_t *contents, GPtrArray *notices, GError **error)
{
    const GPtrArray *const filled = contents->filled;
    if (filled->len == 1)
        return filled->pdata[0];
    g_autoptr(GArray) array = g_array_sized_new(false, false, sizeof(candidate_t), filled->len);
    g_array_set_clear_func(array, candidate_clear);
    g_array_set_size(array, filled->len);
    candidate_t *const candidates = (candidate_t *)array->data;
    const candidate_t *fullest = candidates;
    for (guint i = 0; i < filled->len; i++) {
        candidates[i] = candidate_of(filled->pdata[i], &contents->grader->marking);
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
                            filled->len, fullest->found->path, rival->found->path, differing);
            return NULL;
        }
        g_ptr_array_add(notices,
                        g_strdup_printf("%s was graded; %s, which fills only %u cells, was not",
                                        fullest->found->path, rival->found->path,
                                        answer_count(rival)));
    }
    return fullest->found;
}
