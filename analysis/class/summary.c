#include "analysis/class/summary.h"

#include <math.h>
#include <string.h>

#include "analysis/class/similarity.h"
#include "analysis/metrics/statistics.h"
#include "analysis/report/markdown.h"

enum {
    LISTED_LIMIT = 10,
    BRIEF_LIMIT = 3,
};

/* One question, answer or slip, over the class. */
typedef struct {
    const char *name;
    const char *example; /* an answer that it was seen in */
    double points;
    double lost;
    size_t losers;  /* students who lost points on it */
    size_t wrong;   /* answers */
    size_t missing; /* answers */
    const student_t *last_loser;
} topic_t;

typedef enum {
    TOPIC_QUESTION,
    TOPIC_ANSWER,
    TOPIC_SLIP,
} topic_kind_t;

static const char *topic_name(const mark_t *mark, topic_kind_t kind)
{
    if (kind == TOPIC_SLIP)
        return mark->slip;
    return kind == TOPIC_QUESTION ? mark->part : mark->name;
}

static void count_mark(topic_t *topic, const mark_t *mark, const student_t *student)
{
    const double lost = mark->points - mark_earned(mark);
    topic->points += mark->points;
    if (lost <= 0)
        return;
    topic->lost += lost;
    topic->wrong += mark->verdict == VERDICT_WRONG;
    topic->missing += mark->verdict == VERDICT_MISSING;
    topic->losers += topic->last_loser != student;
    topic->last_loser = student;
}

static double badness(const topic_t *topic, topic_kind_t kind)
{
    if (kind == TOPIC_QUESTION)
        return topic->lost / topic->points;
    return (double)(kind == TOPIC_ANSWER ? topic->wrong : topic->losers);
}

static int worst_first(const void *a, const void *b, void *context)
{
    const topic_kind_t kind = *(const topic_kind_t *)context;
    const double left = badness(*(const topic_t *const *)a, kind);
    const double right = badness(*(const topic_t *const *)b, kind);
    return (left < right) - (left > right);
}

/* Of topic_t, the worst first. What could not be read says nothing about the questions. */
static GPtrArray *topics_of(const class_t *class, topic_kind_t kind)
{
    GPtrArray *const topics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        const grade_t *const grade = student->grade;
        if (grade->problem)
            continue;
        LAB_EACH (const mark_t, mark, grade->marks) {
            const char *const name = topic_name(mark, kind);
            if (!name || mark->points <= 0 || !mark_is_decided(mark))
                continue;
            topic_t *topic = g_hash_table_lookup(by_name, name);
            if (!topic) {
                topic = g_new(topic_t, 1);
                *topic = (topic_t){.name = name, .example = mark->name};
                g_hash_table_insert(by_name, (char *)name, topic);
                g_ptr_array_add(topics, topic);
            }
            count_mark(topic, mark, student);
        }
    }
    g_ptr_array_sort_with_data(topics, worst_first, &kind);
    return topics;
}

static double earned_pct(const topic_t *topic)
{
    /* Rounded down, so that only a question on which nobody lost anything shows 100. */
    return floor(1000 * (1 - topic->lost / topic->points) + 1e-9) / 10;
}

static void append_totals(GString *text, const class_t *class)
{
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));
    guint awaited = 0;
    double uncounted = 0;
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        const double share = 100 * student_total(student) / student_max_total(student);
        awaited += isnan(student_total(student)) != 0;
        uncounted = MAX(uncounted, grade_tally_kind(student->grade, MARK_FOR_PERSON).max_score -
                                       student->extra_points);
        if (isfinite(share))
            g_array_append_val(shares, share);
    }
    g_string_append_printf(text, "Students: %u.", class->students->len);
    if (shares->len)
        g_string_append_printf(text, " Median total: %.1f%%.",
                               stats_median((const double *)shares->data, shares->len).value);
    g_string_append_printf(text, " With no total until a person marks them: %u. Similar pairs: %u.",
                           awaited, class->pairs->len);
    if (uncounted > 0)
        g_string_append_printf(text, " Points that count only once `--marks` gives them: %s.",
                               number_rounded(uncounted).text);
}

char *summary_brief(const class_t *class)
{
    GString *const text = g_string_new(NULL);
    append_totals(text, class);
    g_autoptr(GPtrArray) questions = topics_of(class, TOPIC_QUESTION);
    guint named = 0;
    for (; named < MIN(questions->len, BRIEF_LIMIT); named++) {
        const topic_t *const question = questions->pdata[named];
        if (question->lost <= 0)
            break;
        g_string_append_printf(text, "%s%s (%.1f%% earned)",
                               named ? ", " : " Worst questions: ", question->name,
                               earned_pct(question));
    }
    return g_string_free(g_string_append(text, named ? "." : ""), false);
}

static void append_table(GString *page, const char *heading, const table_t *table)
{
    if (table_rows(table) == 0)
        return;
    g_string_append_printf(page, "## %s\n\n", heading);
    markdown_append_table(page, table, 0, table_rows(table));
}

static void append_questions(GString *page, const class_t *class)
{
    static const column_t columns[] = {
        {"question", "Question", SHOW_TEXT},
        {"earned_pct", "Points earned (%)", SHOW_NUMBER},
        {"losers", "Students who lost any", SHOW_COUNT},
        {"wrong", "Wrong answers", SHOW_COUNT},
        {"missing", "Missing answers", SHOW_COUNT},
    };
    g_autoptr(table_t) table = table_new("questions", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) topics = topics_of(class, TOPIC_QUESTION);
    for (guint i = 0; i < topics->len; i++) {
        const topic_t *const topic = topics->pdata[i];
        TABLE_ADD(table, 0, TEXT(topic->name), NUMBER(earned_pct(topic)), NUMBER(topic->losers),
                  NUMBER(topic->wrong), NUMBER(topic->missing));
    }
    append_table(page, "Questions, the worst first", table);
}

static void append_slips(GString *page, const class_t *class)
{
    static const column_t columns[] = {{"slip", "Slip", SHOW_TEXT},
                                       {"students", "Students", SHOW_COUNT},
                                       {"example", "For example in", SHOW_TEXT}};
    g_autoptr(table_t) table = table_new("slips", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) topics = topics_of(class, TOPIC_SLIP);
    for (guint i = 0; i < MIN(topics->len, LISTED_LIMIT); i++) {
        const topic_t *const topic = topics->pdata[i];
        if (topic->losers > 0)
            TABLE_ADD(table, 0, TEXT(topic->name), NUMBER(topic->losers), TEXT(topic->example));
    }
    append_table(page, "The commonest slips", table);
}

static void append_answers(GString *page, const class_t *class)
{
    static const column_t columns[] = {{"answer", "Answer", SHOW_TEXT},
                                       {"wrong", "Wrong", SHOW_COUNT},
                                       {"missing", "Missing", SHOW_COUNT}};
    g_autoptr(table_t) table = table_new("answers", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) topics = topics_of(class, TOPIC_ANSWER);
    for (guint i = 0; i < MIN(topics->len, LISTED_LIMIT); i++) {
        const topic_t *const topic = topics->pdata[i];
        if (topic->wrong > 0)
            TABLE_ADD(table, 0, TEXT(topic->name), NUMBER(topic->wrong), NUMBER(topic->missing));
    }
    append_table(page, "The answers most often wrong", table);
}

static void append_awaited(GString *page, const class_t *class)
{
    static const column_t columns[] = {{"student", "Student", SHOW_TEXT},
                                       {"why", "Why", SHOW_TEXT}};
    g_autoptr(table_t) table = table_new("awaited", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        if (!isnan(student_total(student)))
            continue;
        g_autofree char *label = student_label(student);
        g_autofree char *unmarked =
            g_strdup_printf("answers without points in the marks file: %u", student->unmarked->len);
        TABLE_ADD(table, 0, TEXT(label),
                  TEXT(student->grade->problem ? student->grade->problem : unmarked));
    }
    append_table(page, "No total until a person marks them", table);
}

static void append_pairs(GString *page, const class_t *class)
{
    static const column_t columns[] = {{"one", "Student", SHOW_TEXT},
                                       {"other", "And", SHOW_TEXT},
                                       {"evidence", "Evidence", SHOW_TEXT}};
    g_autoptr(table_t) table = table_new("pairs", columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < class->pairs->len; i++) {
        const similar_pair_t *const pair = class->pairs->pdata[i];
        g_autofree char *one = student_label(pair->one);
        g_autofree char *other = student_label(pair->other);
        TABLE_ADD(table, 0, TEXT(one), TEXT(other), TEXT(pair->evidence));
    }
    append_table(page, "Similar pairs", table);
    if (class->pairs->len)
        g_string_append(page, "These are for a person to judge, and nothing was deducted. Partners "
                              "who were allowed to share a run look the same.\n\n");
}

char *summary_page(const class_t *class)
{
    GString *const page = g_string_new(SUMMARY_TITLE "\n\n");
    append_totals(page, class);
    g_string_append(page, "\n\n");
    for (guint i = 0; i < class->notices->len; i++) {
        g_autofree char *notice = markdown_escape(class->notices->pdata[i]);
        g_string_append_printf(page, "%s.\n\n", notice);
    }
    append_questions(page, class);
    append_slips(page, class);
    append_answers(page, class);
    append_awaited(page, class);
    append_pairs(page, class);
    return g_string_free(g_string_truncate(page, page->len - 1), false);
}
