/* A class for its teachers: the gradebook, Canvas's file of totals, and the summary. */
#include <math.h>
#include <string.h>

#include "analysis/class/class.h"
#include "analysis/metrics/statistics.h"
#include "analysis/report/gradescope.h"
#include "analysis/report/writers.h"

enum {
    CELL_BYTES = 30000, /* spreadsheets cut or refuse a cell of over 32,767 */
    LISTED_LIMIT = 10,
    BRIEF_LIMIT = 3,
};

void gradebook_field(GString *csv, const char *text, char separator)
{
    g_autofree char *start = g_strndup(text ? text : "", CELL_BYTES);
    g_autofree char *line = g_strdelimit(gradescope_harmless(start), "\n", ' ');
    csv_append_field(csv, line, separator);
    g_string_append_c(csv, separator);
}

static void append_text(GString *csv, const char *text)
{
    gradebook_field(csv, text, ',');
}

static void append_number(GString *csv, double number)
{
    g_string_append_printf(csv, "%s,", number_exact(number).text);
}

static void end_row(GString *csv)
{
    g_string_append(g_string_truncate(csv, csv->len - 1), "\r\n");
}

/* The gradebook */

/* The points from marks files for a part, or with NULL for all but code. NAN until all are there.
 */
static double given_points(const grade_t *grade, const char *part)
{
    double sum = NAN;
    EACH (const mark_t, mark, grade->marks) {
        if (mark->kind != MARK_FOR_PERSON || mark->points == 0 ||
            (part ? strcmp(mark->part, part) != 0 : mark_is_code(mark)))
            continue;
        if (mark_is_awaited(mark))
            return NAN;
        sum = (isnan(sum) ? 0 : sum) + mark_earned(mark);
    }
    return points_tidy(sum);
}

static void append_parts(GString *csv, const grade_t *grade, const char *const *parts)
{
    for (; *parts; parts++) {
        const tally_t tally = grade_tally(grade, *parts);
        append_number(csv, tally.max_score > 0 ? tally.score : given_points(grade, *parts));
    }
}

/* Why there is no total, apart from what could not be read; "" if there is one. */
static char *what_is_awaited(const student_t *student)
{
    const grade_t *const grade = student->grade;
    GString *const text = g_string_new(NULL);
    if (!isnan(student_total(student)) || grade->problem)
        return g_string_free(text, false);
    if (grade->withheld)
        list_append(text, " | ", "no total: %s", grade->withheld);
    guint count = 0;
    EACH (const mark_t, mark, grade->marks) {
        if (mark_is_awaited(mark) && ++count <= BRIEF_LIMIT)
            list_append(text, " | ", "%s awaits its points", mark->name);
    }
    if (count > BRIEF_LIMIT)
        list_append(text, " | ", "%u more await their points", count - BRIEF_LIMIT);
    return g_string_free(text, false);
}

static void append_remarks(GString *csv, const student_t *student)
{
    const grade_t *const grade = student->grade;
    g_autoptr(GString) wrong = g_string_new(NULL);
    g_autoptr(GString) review = g_string_new(grade->problem);
    EACH (const char, flag, student->flags)
        list_append(review, " | ", "%s", flag);
    EACH (const char, notice, grade->notices)
        list_append(review, " | ", "%s", notice);
    g_autofree char *awaited = what_is_awaited(student);
    if (*awaited)
        list_append(review, " | ", "%s", awaited);
    EACH (const mark_t, mark, grade->marks) {
        /* An empty cell speaks for itself; a file may be there, but linked or misnamed. */
        if (mark->kind == MARK_FOR_PERSON ||
            (mark->verdict == VERDICT_MISSING && mark->cell && !mark->is_awarded))
            continue;
        if (mark->is_awarded)
            list_append(review, " | ", "%s (%s; a person gave it %s of %s)", mark->name,
                        verdict_name(mark->verdict), number_exact(mark->awarded).text,
                        number_exact(mark->points).text);
        else if (!verdict_earns(mark->verdict))
            list_append(mark->verdict == VERDICT_WRONG ? wrong : review, " | ", "%s (%s)",
                        mark->name, mark->detail);
    }
    append_text(csv, wrong->str);
    append_text(csv, review->str);
}

static void append_row(GString *csv, const lab_t *lab, const student_t *student)
{
    const grade_t *const grade = student->grade;
    append_text(csv, grade->submission);
    append_text(csv, grade->contents->len ? grade->contents->str
                     : grade->problem     ? "unreadable"
                                          : "");
    const tally_t tally = grade_tally(grade, NULL);
    append_number(csv, tally.score);
    append_number(csv, tally.count ? tally.max_score : NAN);
    for (verdict_t verdict = 0; verdict < VERDICT_COUNT; verdict++)
        append_number(csv, (double)tally.verdicts[verdict]);
    append_parts(csv, grade, (const char *const *)lab->parts);
    append_parts(csv, grade, (const char *[]){PART_TABLES, PART_GRAPHS, NULL});
    append_remarks(csv, student);

    append_text(csv, student->name);
    append_text(csv, student->id);
    const char *const lateness = student->handin->is_late ? "yes" : "no";
    append_text(csv, student->handin->origin == ORIGIN_CANVAS && student->handin->paths->len
                         ? lateness
                         : NULL);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    append_number(csv, brief.count ? brief.score : NAN);
    append_number(csv, brief.count ? brief.max_score : NAN);
    append_number(csv, given_points(grade, NULL));
    append_number(csv, student->adjustment.is_awarded ? student->adjustment.awarded : NAN);
    append_number(csv, student_total(student));
    append_number(csv, student->total.points);
    append_parts(csv, grade, (const char *const *)lab->optional_parts);
    append_text(csv, grade->student_id);
    append_number(csv, given_points(grade, PART_CODE));
    end_row(csv);
}

char *gradebook_csv(const class_t *class)
{
    const lab_t *const lab = class->marking.lab;
    GString *const csv = g_string_new(
        "submission,contents,score,max_score,right,plausible,wrong,missing,not_checkable,");
    for (char *const *part = lab->parts; *part; part++)
        append_text(csv, *part);
    g_string_append(csv,
                    "tables,graphs,wrong_cells,review,name,id,late,short_answers,max_short_answers,"
                    "by_person,adjustment,total,max_total,");
    for (char *const *part = lab->optional_parts; *part; part++)
        append_text(csv, *part);
    g_string_append(csv, "sheet_id,code\r\n");
    EACH (const student_t, student, class->students)
        append_row(csv, lab, student);
    return g_string_free(csv, false);
}

char *gradebook_for_canvas(const class_t *class)
{
    const char *const title = config_text(class->marking.rubric, "canvas", "assignment");
    GString *const csv = g_string_new(CANVAS_COLUMNS);
    append_text(csv, *title ? title : class->marking.lab->name);
    end_row(csv);
    g_string_append_printf(csv, "Points Possible,,,,,%s\r\n", number_exact(class->max_total).text);
    EACH (const student_t, student, class->students) {
        if (isnan(student_total(student)))
            continue;
        /* Canvas tries its own ID first, then the school's, the login and the name. */
        const origin_t origin = student->handin->origin;
        const char *const school_id =
            origin == ORIGIN_MOODLE ? student->grade->student_id : student->id;
        append_text(csv, student->name ? student->name : student->handin->key);
        append_text(csv, origin == ORIGIN_CANVAS ? student->id : NULL);
        append_text(csv, origin == ORIGIN_CANVAS ? NULL : school_id);
        append_text(csv, student->handin->email);
        append_text(csv, NULL);
        append_number(csv, student_total(student));
        end_row(csv);
    }
    return g_string_free(csv, false);
}

/* The summary */

/* One question, answer or slip, over the class. */
typedef struct {
    const char *name;
    const char *example; /* an answer that it was seen in */
    double points;
    double lost;
    size_t losers;  /* students who lost points on it */
    size_t wrong;   /* answers */
    size_t missing; /* answers */
    double badness;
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

/* Of topic_t, the worst first. What could not be read says nothing about the questions. */
static GPtrArray *topics_of(const class_t *class, topic_kind_t kind)
{
    GPtrArray *const topics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const student_t, student, class->students) {
        if (student->grade->problem || student->handin->paths->len == 0)
            continue;
        EACH (const mark_t, mark, student->grade->marks) {
            const char *const name = topic_name(mark, kind);
            if (!name || mark->points <= 0 || mark_is_awaited(mark))
                continue;
            topic_t *topic = g_hash_table_lookup(by_name, name);
            if (!topic) {
                topic = g_new(topic_t, 1);
                *topic = (topic_t){.name = name, .example = mark->name};
                g_hash_table_insert(by_name, (char *)name, topic);
                g_ptr_array_add(topics, topic);
            }
            count_mark(topic, mark, student);
            topic->badness = badness(topic, kind);
        }
    }
    SORT_BY(topics, topic_t, badness, SORT_FALLING);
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
    EACH (const student_t, student, class->students) {
        const double share = 100 * student_total(student) / student->total.points;
        if (isnan(student_total(student)))
            awaited++;
        if (isfinite(share))
            g_array_append_val(shares, share);
    }
    g_string_append_printf(text, "Students: %u.", class->students->len);
    if (shares->len)
        g_string_append_printf(text, " Median total: %.1f%%.",
                               stats_median((const double *)shares->data, shares->len).value);
    g_string_append_printf(text, " With no total until a person marks them: %u. Similar pairs: %u.",
                           awaited, class->pairs->len);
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

static void append_topics(GString *page, const class_t *class)
{
    g_autoptr(table_t) questions = table_declared("class_questions");
    g_autoptr(GPtrArray) by_question = topics_of(class, TOPIC_QUESTION);
    EACH (const topic_t, topic, by_question)
        TABLE_ROW(questions, 0, PUT("question", topic->name), PUT("earned_pct", earned_pct(topic)),
                  PUT("losers", topic->losers), PUT("wrong", topic->wrong),
                  PUT("missing", topic->missing));
    append_table(page, "Questions, the worst first", questions);

    g_autoptr(table_t) slips = table_declared("class_slips");
    g_autoptr(GPtrArray) by_slip = topics_of(class, TOPIC_SLIP);
    EACH (const topic_t, topic, by_slip) {
        if (topic_index < LISTED_LIMIT && topic->losers > 0)
            TABLE_ROW(slips, 0, PUT("slip", topic->name), PUT("students", topic->losers),
                      PUT("example", topic->example));
    }
    append_table(page, "The commonest slips", slips);

    g_autoptr(table_t) answers = table_declared("class_answers");
    g_autoptr(GPtrArray) by_answer = topics_of(class, TOPIC_ANSWER);
    EACH (const topic_t, topic, by_answer) {
        if (topic_index < LISTED_LIMIT && topic->wrong > 0)
            TABLE_ROW(answers, 0, PUT("answer", topic->name), PUT("wrong", topic->wrong),
                      PUT("missing", topic->missing));
    }
    append_table(page, "The answers most often wrong", answers);
}

static void append_students(GString *page, const class_t *class)
{
    g_autoptr(table_t) awaited = table_declared("class_awaited");
    EACH (const student_t, student, class->students) {
        const grade_t *const grade = student->grade;
        g_autofree char *open = g_strdup_printf("points still to be given: %s",
                                                number_exact(student_open_points(student)).text);
        const char *why = student->is_disputed ? "the marks disagree" : open;
        if (grade->problem || grade->withheld)
            why = grade->problem ? grade->problem : grade->withheld;
        if (isnan(student_total(student)))
            TABLE_ROW(awaited, 0, PUT("student", student->label), PUT("why", why));
    }
    append_table(page, "No total until a person marks them", awaited);

    g_autoptr(table_t) pairs = table_declared("class_pairs");
    EACH (const similar_pair_t, pair, class->pairs)
        TABLE_ROW(pairs, 0, PUT("one", pair->one->label), PUT("other", pair->other->label),
                  PUT("evidence", pair->evidence));
    append_table(page, "Similar pairs", pairs);
    if (class->pairs->len)
        g_string_append(page, "These are for a person to judge, and nothing was deducted. Partners "
                              "who were allowed to share a run look the same.\n\n");
}

char *summary_page(const class_t *class)
{
    GString *const page = g_string_new(SUMMARY_TITLE "\n\n");
    append_totals(page, class);
    g_string_append(page, "\n\n");
    EACH (const char, notice, class->inbox->notices) {
        g_autofree char *safe = markdown_escape(notice);
        g_string_append_printf(page, "%s.\n\n", safe);
    }
    append_topics(page, class);
    append_students(page, class);
    return g_string_free(g_string_truncate(page, page->len - 1), false);
}
