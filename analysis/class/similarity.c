/*
 * Pairs of students whose sheets agree beyond chance, in the numbers that nobody else should have:
 * timed readings, and slips. Those are a sheet's traces.
 *
 * Each agreement multiplies the odds of a shared source by about one over the chance that it is a
 * coincidence, and each timed reading that differs divides them by five. That chance is the larger
 * of what the typed digits allow and how much of the class has the same value, so round numbers,
 * counts and common mistakes weigh nothing.
 */
#include "analysis/class/class.h"

/* The share of its timed readings that a copy is taken to keep. */
static const double kept_share = 0.8;
/* The least chance of a coincidence: in a reading, in a slip, and in a mistake with a name. */
static const double least_reading_chance = 0.01;
static const double least_slip_chance = 0.02;
static const double least_mistake_chance = 0.25;
/* A question's readings may all follow from one run, so together they weigh no more than this. */
static const double most_odds_a_question = 1e4;
/* The odds needed, for each pair in the class: about one class in so many gets a false flag. */
static const double odds_a_pair = 100;

enum { QUOTED_LIMIT = 5 };

typedef struct {
    const mark_t *mark; /* NULL if the sheet has no trace in this cell */
    size_t sharers;     /* distinct sheets with this value here, this one among them */
} trace_t;

typedef struct suspect suspect_t;

typedef struct {
    const suspect_t *suspect;
    double log_odds;
} partner_t;

struct suspect {
    student_t *student;
    trace_t *traces;      /* by the cell's place. Sheets with the very same traces share them. */
    GArray *partners;     /* of partner_t: the strongest few, in that order */
    size_t partner_count; /* with those that did not fit */
};

typedef struct {
    arena_t *arena;
    GPtrArray *cells;    /* a mark for each cell of any sheet, those of one question together */
    GHashTable *places;  /* a mark's ID to its place in `cells` */
    double spread;       /* the least relative spread of honest readings */
    GArray *suspects;    /* of suspect_t, one a student */
    GPtrArray *distinct; /* the traces of each sheet, with copies of one sheet only once */
} comparison_t;

/* One sheet */

/* Sheets of two layouts have some cells in common, so cells go by their IDs. */
static void number_cells(const comparison_t *comparison, const class_t *class)
{
    EACH (const student_t, student, class->students) {
        EACH (mark_t, mark, student->grade->marks) {
            if (!mark->cell || !g_hash_table_add(comparison->places, (char *)mark->id))
                continue;
            gint place = -1; /* the end */
            EACH (const mark_t, other, comparison->cells) {
                if (strcmp(other->part, mark->part) == 0)
                    place = (gint)other_index + 1;
            }
            g_ptr_array_insert(comparison->cells, place, mark);
        }
    }
    EACH (const mark_t, mark, comparison->cells)
        g_hash_table_insert(comparison->places, (char *)mark->id, GUINT_TO_POINTER(mark_index));
}

/* A sheet asks for some readings twice. */
static bool is_repeated(const GPtrArray *earlier, const mark_t *mark)
{
    EACH (const mark_t, other, earlier) {
        if (other->value == mark->value)
            return true;
    }
    return false;
}

static trace_t *traces_of(comparison_t *comparison, const grade_t *grade, GHashTable *by_values)
{
    trace_t *const traces = ARENA_NEW(comparison->arena, trace_t, comparison->cells->len);
    g_autoptr(GPtrArray) marks = g_ptr_array_new();
    GString *const values = arena_string(comparison->arena);
    EACH (mark_t, mark, grade->marks) {
        if (!mark->cell || mark->kind == MARK_FOR_PERSON || !mark->typed ||
            !isnormal(mark->value) || !(mark->is_timed || mark->verdict == VERDICT_WRONG) ||
            is_repeated(marks, mark))
            continue;
        g_ptr_array_add(marks, mark);
        const size_t place = GPOINTER_TO_UINT(g_hash_table_lookup(comparison->places, mark->id));
        traces[place] = (trace_t){.mark = mark, .sharers = 1};
        g_string_append_printf(values, "%zu=%a ", place, mark->value);
    }
    trace_t *const same = g_hash_table_lookup(by_values, values->str);
    if (same)
        return same;
    g_hash_table_insert(by_values, values->str, traces);
    g_ptr_array_add(comparison->distinct, traces);
    return traces;
}

/* Two sheets */

/* A copy may be rounded, so a reading is compared at the coarser precision. */
static bool agree(const mark_t *one, const mark_t *other)
{
    const double half_step = one->is_timed ? MAX(one->step, other->step) / 2 : 0;
    return fabs(one->value - other->value) <= half_step + 1e-9 * fabs(one->value);
}

static void count_sharers(const comparison_t *comparison, trace_t *one, trace_t *other)
{
    for (guint cell = 0; cell < comparison->cells->len; cell++) {
        if (one[cell].mark && other[cell].mark && agree(one[cell].mark, other[cell].mark)) {
            one[cell].sharers++;
            other[cell].sharers++;
        }
    }
}

/* That two traces which agree do so by coincidence. */
static double chance_of(const comparison_t *comparison, const trace_t *one, const trace_t *other)
{
    /* The pair itself is no evidence of what is common. Copies of one sheet were counted once. */
    const size_t in_pair = one == other ? 1 : 2;
    const size_t bystanders = comparison->distinct->len - in_pair;
    const size_t sharing = MAX(one->sharers, other->sharers) - in_pair;
    const double in_class = bystanders > 0 ? (double)sharing / (double)bystanders : 0;
    if (!one->mark->is_timed)
        return MAX(in_class, one->mark->slip ? least_mistake_chance : least_slip_chance);
    const double step = MAX(one->mark->step, other->mark->step);
    const double by_digits = step > 0 ? step / (comparison->spread * fabs(one->mark->value)) : 1;
    return CLAMP(MAX(in_class, by_digits), least_reading_chance, 1);
}

/* The natural logarithm of the odds that the two sheets have one source, against chance. */
static double log_odds_of(const comparison_t *comparison, const trace_t *one, const trace_t *other)
{
    double total = 0;
    double readings = 1; /* odds, within the current question */
    double slip = 1;     /* the strongest there: one misunderstanding spoils a whole column */
    const char *question = "";
    for (guint cell = 0; cell < comparison->cells->len; cell++) {
        const mark_t *const mark = one[cell].mark;
        if (!mark || !other[cell].mark)
            continue;
        if (strcmp(mark->part, question) != 0) {
            total += log(MIN(readings * slip, most_odds_a_question));
            readings = slip = 1;
            question = mark->part;
        }
        const double odds =
            agree(mark, other[cell].mark) ? 1 / chance_of(comparison, &one[cell], &other[cell]) : 0;
        if (mark->is_timed)
            readings *= kept_share * odds + (1 - kept_share);
        else
            slip = MAX(slip, odds);
    }
    return total + log(MIN(readings * slip, most_odds_a_question));
}

static bool share_timings(const suspect_t *one, const suspect_t *other)
{
    const char *const timings = one->student->grade->timings;
    return timings && g_strcmp0(timings, other->student->grade->timings) == 0;
}

/* Of one kind: readings, or slips. */
typedef struct {
    size_t compared;
    size_t agreeing;
    size_t quoted;
    GString *quotes;
} agreements_t;

static void quote_agreement(agreements_t *agreements, const mark_t *one, const mark_t *other)
{
    if (agreements->quoted++ >= QUOTED_LIMIT)
        return;
    g_string_append_printf(agreements->quotes, "%s%s %s",
                           agreements->quotes->len ? ", " : ", such as ", one->name,
                           QUOTED(one->typed));
    if (strcmp(QUOTED(one->typed), QUOTED(other->typed)) != 0)
        g_string_append_printf(agreements->quotes, " and %s", QUOTED(other->typed));
}

static const char *evidence_of(const comparison_t *comparison, const suspect_t *one,
                               const suspect_t *other)
{
    agreements_t readings = {.quotes = arena_string(comparison->arena)};
    agreements_t slips = {.quotes = arena_string(comparison->arena)};
    for (guint cell = 0; cell < comparison->cells->len; cell++) {
        const trace_t *const first = &one->traces[cell];
        const trace_t *const second = &other->traces[cell];
        if (!first->mark || !second->mark)
            continue;
        agreements_t *const kind = first->mark->is_timed ? &readings : &slips;
        kind->compared++;
        if (!agree(first->mark, second->mark))
            continue;
        kind->agreeing++;
        if (chance_of(comparison, first, second) < 0.5)
            quote_agreement(kind, first->mark, second->mark);
    }
    GString *const text = arena_string(comparison->arena);
    if (share_timings(one, other))
        g_string_append(text, "their results folders hold the very same times");
    if (readings.agreeing)
        list_append(text, "; ", "%zu of %zu timed readings agree%s", readings.agreeing,
                    readings.compared, readings.quotes->str);
    if (slips.agreeing)
        list_append(text, "; ", "%zu wrong %s the same%s", slips.agreeing,
                    slips.agreeing == 1 ? "answer is" : "answers are", slips.quotes->str);
    return text->str;
}

/* The class */

static void add_partner(suspect_t *suspect, partner_t partner)
{
    g_array_append_val(suspect->partners, partner);
    SORT_BY(suspect->partners, partner_t, log_odds, SORT_FALLING);
    g_array_set_size(suspect->partners, MIN(suspect->partners->len, PARTNER_LIMIT));
    suspect->partner_count++;
}

static void find_partners(const comparison_t *comparison)
{
    const double count = comparison->suspects->len;
    const double pair_count = count * (count - 1) / 2;
    const double needed = log(MAX(odds_a_pair * pair_count, 2 * most_odds_a_question));
    EACH (suspect_t, one, comparison->suspects) {
        for (guint i = one_index + 1; i < comparison->suspects->len; i++) {
            suspect_t *const other = &g_array_index(comparison->suspects, suspect_t, i);
            double log_odds =
                comparison->spread > 0 ? log_odds_of(comparison, one->traces, other->traces) : 0;
            if (share_timings(one, other))
                log_odds = INFINITY;
            if (log_odds < needed || students_are_partners(one->student, other->student))
                continue;
            add_partner(one, (partner_t){other, log_odds});
            add_partner(other, (partner_t){one, log_odds});
        }
    }
}

static bool names_partner(const suspect_t *suspect, const suspect_t *other)
{
    EACH (const partner_t, partner, suspect->partners) {
        if (partner->suspect == other)
            return true;
    }
    return false;
}

static void flag_suspect(const comparison_t *comparison, const suspect_t *suspect, class_t *class)
{
    EACH (const partner_t, partner, suspect->partners) {
        const suspect_t *const other = partner->suspect;
        const similar_pair_t pair = {
            suspect->student, other->student,
            arena_text(class->arena, evidence_of(comparison, suspect, other))};
        student_flag(suspect->student, "similar to %s, for a person to judge: %s",
                     other->student->label, pair.evidence);
        const bool is_listed_already = other < suspect && names_partner(other, suspect);
        if (!is_listed_already)
            g_array_append_val(class->pairs, pair);
    }
    if (suspect->partner_count > suspect->partners->len)
        student_flag(suspect->student, "similar to %zu more",
                     suspect->partner_count - suspect->partners->len);
}

void class_flag_similar(class_t *class, double spread)
{
    g_autoptr(arena_t) arena = arena_new();
    comparison_t comparison = {.arena = arena,
                               .cells = arena_pointers(arena),
                               .places = arena_table(arena),
                               .spread = spread,
                               .suspects = arena_array(arena, sizeof(suspect_t)),
                               .distinct = arena_pointers(arena)};
    number_cells(&comparison, class);
    GHashTable *const by_values = arena_table(arena);
    EACH (student_t, student, class->students)
        APPEND(comparison.suspects, suspect_t, student,
               traces_of(&comparison, student->grade, by_values),
               .partners = arena_array(arena, sizeof(partner_t)));
    EACH (trace_t, traces, comparison.distinct) {
        for (guint i = traces_index + 1; i < comparison.distinct->len; i++)
            count_sharers(&comparison, traces, comparison.distinct->pdata[i]);
    }
    find_partners(&comparison);
    EACH (const suspect_t, suspect, comparison.suspects)
        flag_suspect(&comparison, suspect, class);
}
