#include "analysis/class/similarity.h"

#include <math.h>
#include <string.h>

#include "analysis/class/traces.h"

/* The odds needed, for each pair in the class: about one class in so many gets a false flag. */
static const double odds_a_pair = 100;

typedef struct {
    size_t index;
    double log_odds;
} partner_t;

typedef struct {
    student_t *student;
    traces_t *traces;
    partner_t partners[SIMILARITY_PARTNER_LIMIT]; /* the strongest first */
    size_t partner_count;                         /* with those that did not fit */
} suspect_t;

static void pair_free(void *pointer)
{
    similar_pair_t *const pair = pointer;
    g_free(pair->evidence);
    g_free(pair);
}

static void add_partner(suspect_t *suspect, partner_t partner)
{
    const size_t kept = MIN(suspect->partner_count, SIMILARITY_PARTNER_LIMIT);
    suspect->partner_count++;
    for (size_t i = 0; i < kept; i++) {
        if (partner.log_odds <= suspect->partners[i].log_odds)
            continue;
        const partner_t weaker = suspect->partners[i];
        suspect->partners[i] = partner;
        partner = weaker;
    }
    if (kept < SIMILARITY_PARTNER_LIMIT)
        suspect->partners[kept] = partner;
}

static bool names_partner(const suspect_t *suspect, size_t index)
{
    for (size_t i = 0; i < MIN(suspect->partner_count, SIMILARITY_PARTNER_LIMIT); i++) {
        if (suspect->partners[i].index == index)
            return true;
    }
    return false;
}

static bool share_timings(const student_t *one, const student_t *other)
{
    return one->timings && g_strcmp0(one->timings, other->timings) == 0;
}

static void find_partners(suspect_t *suspects, size_t count, double spread)
{
    const double pair_count = (double)count * ((double)count - 1) / 2;
    const double needed = log(MAX(odds_a_pair * pair_count, 2 * TRACES_QUESTION_ODDS_LIMIT));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++) {
            const student_t *const one = suspects[i].student;
            const student_t *const other = suspects[j].student;
            double log_odds = INFINITY;
            if (!share_timings(one, other))
                log_odds = spread > 0
                               ? traces_log_odds(suspects[i].traces, suspects[j].traces, spread)
                               : 0;
            /* The members of a group hand in one submission. */
            if (log_odds < needed || strcmp(one->submission, other->submission) == 0)
                continue;
            add_partner(&suspects[i], (partner_t){j, log_odds});
            add_partner(&suspects[j], (partner_t){i, log_odds});
        }
    }
}

static char *evidence_of(const suspect_t *one, const suspect_t *other, double spread)
{
    g_autofree char *typed = traces_describe(one->traces, other->traces, spread);
    if (!share_timings(one->student, other->student))
        return g_steal_pointer(&typed);
    return g_strdup_printf("their results folders hold the very same times%s%s", *typed ? "; " : "",
                           typed);
}

static void flag_suspect(const suspect_t *suspects, size_t index, double spread, GPtrArray *pairs)
{
    const suspect_t *const suspect = &suspects[index];
    const size_t named = MIN(suspect->partner_count, SIMILARITY_PARTNER_LIMIT);
    for (size_t i = 0; i < named; i++) {
        const size_t other_index = suspect->partners[i].index;
        const suspect_t *const other = &suspects[other_index];
        g_autofree char *label = student_label(other->student);
        g_autofree char *evidence = evidence_of(suspect, other, spread);
        g_ptr_array_add(
            suspect->student->flags,
            g_strdup_printf("similar to %s, for a person to judge: %s", label, evidence));
        if (other_index < index && names_partner(other, index))
            continue;
        similar_pair_t *const pair = g_new(similar_pair_t, 1);
        *pair = (similar_pair_t){suspect->student, other->student, g_steal_pointer(&evidence)};
        g_ptr_array_add(pairs, pair);
    }
    if (suspect->partner_count > named)
        g_ptr_array_add(suspect->student->flags,
                        g_strdup_printf("similar to %zu more", suspect->partner_count - named));
}

GPtrArray *similarity_flag(const GPtrArray *students, double spread)
{
    g_autoptr(GPtrArray) traces = traces_of_class(students);
    g_autofree suspect_t *suspects = g_new0(suspect_t, students->len);
    for (guint i = 0; i < students->len; i++)
        suspects[i] = (suspect_t){.student = students->pdata[i], .traces = traces->pdata[i]};
    find_partners(suspects, students->len, spread);
    GPtrArray *const pairs = g_ptr_array_new_with_free_func(pair_free);
    for (guint i = 0; i < students->len; i++)
        flag_suspect(suspects, i, spread, pairs);
    return pairs;
}
