#include "analysis/class/traces.h"

#include <math.h>
#include <string.h>

/* The share of its timed readings that a copy is taken to keep. */
static const double kept_share = 0.8;
/* The least chance of a coincidence: in a reading, in a slip, and in a mistake with a name. */
static const double least_reading_chance = 0.01;
static const double least_slip_chance = 0.02;
static const double least_mistake_chance = 0.25;

enum {
    QUOTED_LIMIT = 5
};

typedef struct {
    const mark_t *mark;
    guint item; /* the same number for the same cell; a question's cells are consecutive */
    guint question;
    size_t rivals; /* other sheets with this value here; copies of one sheet count once */
} trace_t;

struct traces {
    GArray *list;             /* of trace_t, by item */
    const traces_t *original; /* the first in the class with the very same list; maybe itself */
    size_t original_count;    /* in the class */
};

/* Walks the cells where both sheets have a trace. */
typedef struct {
    const traces_t *sheets[2];
    guint next[2];
    trace_t *one;
    trace_t *other;
} walk_t;

static bool walk_next(walk_t *walk)
{
    while (walk->next[0] < walk->sheets[0]->list->len &&
           walk->next[1] < walk->sheets[1]->list->len) {
        walk->one = &g_array_index(walk->sheets[0]->list, trace_t, walk->next[0]);
        walk->other = &g_array_index(walk->sheets[1]->list, trace_t, walk->next[1]);
        walk->next[0] += walk->one->item <= walk->other->item;
        walk->next[1] += walk->other->item <= walk->one->item;
        if (walk->one->item == walk->other->item)
            return true;
    }
    return false;
}

/* A copy may be rounded, so a reading is compared at the coarser precision. */
static bool walk_agrees(const walk_t *walk)
{
    const mark_t *const one = walk->one->mark;
    const mark_t *const other = walk->other->mark;
    const double half_step = one->is_timed ? MAX(one->step, other->step) / 2 : 0;
    return fabs(one->value - other->value) <= half_step + 1e-9 * fabs(one->value);
}

static double walk_chance(const walk_t *walk, double spread)
{
    const mark_t *const mark = walk->one->mark;
    const traces_t *const sheet = walk->sheets[0];
    const bool are_counted_apart = sheet->original != walk->sheets[1]->original;
    const double rivals = (double)MAX(walk->one->rivals, walk->other->rivals) - are_counted_apart;
    const double others = (double)sheet->original_count - 1 - are_counted_apart;
    const double in_class = others > 0 ? rivals / others : 0;
    if (!mark->is_timed)
        return MAX(in_class, mark->slip ? least_mistake_chance : least_slip_chance);
    const double step = MAX(mark->step, walk->other->mark->step);
    const double by_digits = step > 0 ? step / (spread * fabs(mark->value)) : 1;
    return MIN(1, MAX(MAX(in_class, by_digits), least_reading_chance));
}

double traces_log_odds(const traces_t *one, const traces_t *other, double spread)
{
    double total = 0;
    double readings = 1; /* odds, within the current question */
    double slip = 1;     /* the strongest there: one misunderstanding spoils a whole column */
    guint question = 0;
    for (walk_t walk = {.sheets = {one, other}}; walk_next(&walk);) {
        if (walk.one->question != question) {
            total += log(MIN(readings * slip, TRACES_QUESTION_ODDS_LIMIT));
            readings = slip = 1;
            question = walk.one->question;
        }
        const double against_chance = walk_agrees(&walk) ? 1 / walk_chance(&walk, spread) : 0;
        if (walk.one->mark->is_timed)
            readings *= kept_share * against_chance + (1 - kept_share);
        else
            slip = MAX(slip, against_chance);
    }
    return total + log(MIN(readings * slip, TRACES_QUESTION_ODDS_LIMIT));
}

typedef struct {
    size_t count;
    size_t quoted;
    GString *quotes;
} agreements_t;

static void quote_agreement(agreements_t *agreements, const walk_t *walk)
{
    if (agreements->quoted++ >= QUOTED_LIMIT)
        return;
    g_autofree char *one = grade_quote(walk->one->mark->typed);
    g_autofree char *other = grade_quote(walk->other->mark->typed);
    const bool is_same = strcmp(one, other) == 0;
    g_string_append_printf(agreements->quotes, "%s%s %s%s%s",
                           agreements->quotes->len ? ", " : ", such as ", walk->one->mark->name,
                           one, is_same ? "" : " and ", is_same ? "" : other);
}

char *traces_describe(const traces_t *one, const traces_t *other, double spread)
{
    g_autoptr(GString) reading_quotes = g_string_new(NULL);
    g_autoptr(GString) slip_quotes = g_string_new(NULL);
    agreements_t readings = {.quotes = reading_quotes};
    agreements_t slips = {.quotes = slip_quotes};
    size_t compared = 0;
    for (walk_t walk = {.sheets = {one, other}}; walk_next(&walk);) {
        compared += walk.one->mark->is_timed;
        if (!walk_agrees(&walk))
            continue;
        agreements_t *const kind = walk.one->mark->is_timed ? &readings : &slips;
        kind->count++;
        if (walk_chance(&walk, spread) < 0.5)
            quote_agreement(kind, &walk);
    }
    GString *const text = g_string_new(NULL);
    if (readings.count)
        g_string_printf(text, "%zu of %zu timed readings agree%s", readings.count, compared,
                        reading_quotes->str);
    if (slips.count)
        g_string_append_printf(text, "%s%zu wrong %s the same%s", text->len ? "; " : "",
                               slips.count, slips.count == 1 ? "answer is" : "answers are",
                               slip_quotes->str);
    return g_string_free(text, false);
}

static void traces_free(void *pointer)
{
    traces_t *const traces = pointer;
    g_array_unref(traces->list);
    g_free(traces);
}

static guint number_of(GHashTable *numbers, const char *name)
{
    if (!g_hash_table_contains(numbers, name))
        g_hash_table_insert(numbers, (char *)name, GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
}

static int compare_items(const void *a, const void *b)
{
    const guint left = ((const trace_t *)a)->item;
    const guint right = ((const trace_t *)b)->item;
    return (left > right) - (left < right);
}

/* A sheet asks for some readings twice. */
static bool is_repeated(const GArray *list, const mark_t *mark)
{
    for (guint i = 0; i < list->len; i++) {
        if (g_array_index(list, trace_t, i).mark->value == mark->value)
            return true;
    }
    return false;
}

static traces_t *traces_of(const grade_t *grade, GHashTable *questions, GHashTable *cells)
{
    enum {
        CELL_BITS = 20
    };
    traces_t *const traces = g_new0(traces_t, 1);
    traces->list = g_array_new(false, false, sizeof(trace_t));
    LAB_EACH (const mark_t, mark, grade->marks) {
        if (mark->kind == MARK_FOR_PERSON)
            continue;
        if (!mark->typed || !isnormal(mark->value) ||
            !(mark->is_timed || mark->verdict == VERDICT_WRONG) || is_repeated(traces->list, mark))
            continue;
        const guint question = number_of(questions, mark->part);
        const trace_t trace = {.mark = mark,
                               .item = question << CELL_BITS | number_of(cells, mark->id),
                               .question = question};
        g_array_append_val(traces->list, trace);
    }
    g_array_sort(traces->list, compare_items);
    return traces;
}

static char *fingerprint_of(const traces_t *traces)
{
    GString *const text = g_string_new(NULL);
    for (guint i = 0; i < traces->list->len; i++) {
        const trace_t *const trace = &g_array_index(traces->list, trace_t, i);
        g_string_append_printf(text, "%u=%a ", trace->item, trace->mark->value);
    }
    return g_string_free(text, false);
}

static void count_rivals(const GPtrArray *originals)
{
    for (guint i = 0; i < originals->len; i++) {
        for (guint j = i + 1; j < originals->len; j++) {
            for (walk_t walk = {.sheets = {originals->pdata[i], originals->pdata[j]}};
                 walk_next(&walk);) {
                const bool agrees = walk_agrees(&walk);
                walk.one->rivals += agrees;
                walk.other->rivals += agrees;
            }
        }
    }
}

GPtrArray *traces_of_class(const GPtrArray *students)
{
    GPtrArray *const class = g_ptr_array_new_with_free_func(traces_free);
    g_autoptr(GHashTable) questions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) cells = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_fingerprint =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) originals = g_ptr_array_new();
    for (guint i = 0; i < students->len; i++) {
        const student_t *const student = students->pdata[i];
        traces_t *const traces = traces_of(student->grade, questions, cells);
        g_ptr_array_add(class, traces);
        g_autofree char *fingerprint = fingerprint_of(traces);
        traces->original = g_hash_table_lookup(by_fingerprint, fingerprint);
        if (traces->original)
            continue;
        traces->original = traces;
        g_hash_table_insert(by_fingerprint, g_steal_pointer(&fingerprint), traces);
        g_ptr_array_add(originals, traces);
    }
    count_rivals(originals);
    for (guint i = 0; i < class->len; i++) {
        traces_t *const traces = class->pdata[i];
        traces->original_count = originals->len;
        for (walk_t walk = {.sheets = {traces, traces->original}}; walk_next(&walk);)
            walk.one->rivals = walk.other->rivals;
    }
    return class;
}
