/* A class for its teachers: the gradebook, Canvas's file of totals, and the summary. */
#include "analysis/class/class.h"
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

void gradebook_end_row(GString *csv)
{
    g_string_append(g_string_truncate(csv, csv->len - 1), "\r\n");
}

/* The gradebook */

/* One row, with the header that goes with it. */
typedef struct {
    GString *header;
    GString *cells;
} row_t;

static void put_words(row_t row, const char *column, const char *text)
{
    gradebook_field(row.header, column, ',');
    gradebook_field(row.cells, text, ',');
}

static void put_points(row_t row, const char *column, double points)
{
    gradebook_field(row.header, column, ',');
    g_string_append_printf(row.cells, "%s,", EXACT(points));
}

/* The points from marks files. NAN until all are there. */
static double given_points(const grade_t *grade, mark_kind_t kinds, const char *part)
{
    const tally_t tally = grade_tally_part(grade, kinds, part);
    return tally.max_score > 0 && tally.awaited == 0 ? points_tidy(tally.score) : NAN;
}

static void put_part(row_t row, const grade_t *grade, const char *part)
{
    const tally_t tally = grade_tally(grade, part);
    put_points(row, part,
               tally.max_score > 0 ? tally.score : given_points(grade, MARKS_GIVEN, part));
}

static void append_awaited(GString *review, const grade_t *grade)
{
    if (grade->withheld)
        list_append(review, " | ", "no total: %s", grade->withheld);
    guint count = 0;
    EACH (const mark_t, mark, grade->marks) {
        if (mark_is_awaited(mark) && ++count <= BRIEF_LIMIT)
            list_append(review, " | ", "%s awaits its points", mark->name);
    }
    if (count > BRIEF_LIMIT)
        list_append(review, " | ", "%u more await their points", count - BRIEF_LIMIT);
}

static void put_remarks(row_t row, const student_t *student)
{
    const grade_t *const grade = student->grade;
    g_autoptr(GString) wrong = g_string_new(NULL);
    g_autoptr(GString) review = g_string_new(grade->problem);
    EACH (const char, flag, student->flags)
        list_append(review, " | ", "%s", flag);
    EACH (const char, notice, grade->notices)
        list_append(review, " | ", "%s", notice);
    if (isnan(student_total(student)) && !grade->problem)
        append_awaited(review, grade);
    EACH (const mark_t, mark, grade->marks) {
        /* An empty cell speaks for itself; a file may be there, but linked or misnamed. */
        if ((mark->kind & MARKS_GIVEN) ||
            (mark->verdict == VERDICT_MISSING && mark->cell && !mark->is_awarded))
            continue;
        if (mark->is_awarded)
            list_append(review, " | ", "%s (%s; a person gave it %s of %s)", mark->name,
                        verdict_name(mark->verdict), EXACT(mark->awarded), EXACT(mark->points));
        else if (!verdict_earns(mark->verdict))
            list_append(mark->verdict == VERDICT_WRONG ? wrong : review, " | ", "%s (%s)",
                        mark->name, mark->detail);
    }
    put_words(row, "wrong_cells", wrong->str);
    put_words(row, "review", review->str);
}

static void put_student(row_t row, const lab_t *lab, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const handin_t *const handin = student->handin;
    put_words(row, "submission", handin->submission);
    put_words(row, "contents",
              grade->problem && !grade->contents->len ? "unreadable" : grade->contents->str);
    const tally_t tally = grade_tally(grade, NULL);
    put_points(row, "score", tally.score);
    put_points(row, "max_score", tally.count ? tally.max_score : NAN);
    EACH (const char, verdict, ARGS("right", "plausible", "wrong", "missing", "not_checkable"))
        put_points(row, verdict, (double)tally.verdicts[verdict_index]);
    EACH (const char, part, lab->parts)
        put_part(row, grade, part);
    put_part(row, grade, PART_TABLES);
    put_part(row, grade, PART_GRAPHS);
    put_remarks(row, student);

    put_words(row, "name", student->name);
    put_words(row, "id", student->id);
    const char *const lateness = handin->is_late ? "yes" : "no";
    put_words(row, "late", handin->origin == ORIGIN_CANVAS && handin->paths->len ? lateness : NULL);
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    put_points(row, "short_answers", brief.count ? brief.score : NAN);
    put_points(row, "max_short_answers", brief.count ? brief.max_score : NAN);
    put_points(row, "by_person", given_points(grade, MARK_FOR_PERSON, NULL));
    put_points(row, "adjustment",
               student->adjustment.is_awarded ? student->adjustment.awarded : NAN);
    put_points(row, "total", student_total(student));
    put_points(row, "max_total", student->total.points);
    EACH (const char, part, lab->optional_parts)
        put_part(row, grade, part);
    put_words(row, "sheet_id", grade->student_id);
    put_points(row, PART_CODE, given_points(grade, MARKS_GIVEN, PART_CODE));
}

char *gradebook_csv(const class_t *class)
{
    const row_t row = {arena_string(class->arena), arena_string(class->arena)};
    EACH (const student_t, student, class->students) {
        g_string_truncate(row.header, 0);
        put_student(row, class->marking.lab, student);
        gradebook_end_row(row.header);
        gradebook_end_row(row.cells);
    }
    return g_string_append(row.header, row.cells->str)->str;
}

char *gradebook_for_canvas(const class_t *class)
{
    const char *const title = config_text(class->marking.rubric, "canvas", "assignment");
    GString *const csv = g_string_append(arena_string(class->arena), CANVAS_COLUMNS);
    gradebook_field(csv, *title ? title : class->marking.lab->name, ',');
    gradebook_end_row(csv);
    g_string_append_printf(csv, "Points Possible,,,,,%s\r\n", EXACT(class->max_total));
    EACH (const student_t, student, class->students) {
        if (isnan(student_total(student)))
            continue;
        /* Canvas tries its own ID first, then the school's, the login and the name. */
        const origin_t origin = student->handin->origin;
        const char *const school_id =
            origin == ORIGIN_MOODLE ? student->grade->student_id : student->id;
        gradebook_field(csv, student->name ? student->name : student->handin->key, ',');
        gradebook_field(csv, origin == ORIGIN_CANVAS ? student->id : NULL, ',');
        gradebook_field(csv, origin == ORIGIN_CANVAS ? NULL : school_id, ',');
        gradebook_field(csv, student->handin->email, ',');
        g_string_append_printf(csv, ",%s\r\n", EXACT(student_total(student)));
    }
    return csv->str;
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

typedef enum { TOPIC_QUESTION, TOPIC_ANSWER, TOPIC_SLIP } topic_kind_t;

static void count_mark(topic_t *topic, topic_kind_t kind, const mark_t *mark,
                       const student_t *student)
{
    topic->points += mark->points;
    if (mark_earned(mark) < mark->points) {
        topic->lost += mark->points - mark_earned(mark);
        topic->wrong += mark->verdict == VERDICT_WRONG;
        topic->missing += mark->verdict == VERDICT_MISSING;
        topic->losers += topic->last_loser != student;
        topic->last_loser = student;
    }
    const double badness[] = {[TOPIC_QUESTION] = topic->lost / topic->points,
                              [TOPIC_ANSWER] = (double)topic->wrong,
                              [TOPIC_SLIP] = (double)topic->losers};
    topic->badness = badness[kind];
}

/* Of topic_t, the worst first. What could not be read says nothing about the questions. */
static GPtrArray *topics_of(const class_t *class, topic_kind_t kind)
{
    GPtrArray *const topics = arena_pointers(class->arena);
    GHashTable *const by_name = arena_table(class->arena);
    EACH (const student_t, student, class->students) {
        if (student->grade->problem || student->handin->paths->len == 0)
            continue;
        EACH (const mark_t, mark, student->grade->marks) {
            const char *const names[] = {[TOPIC_QUESTION] = mark->part,
                                         [TOPIC_ANSWER] = mark->name,
                                         [TOPIC_SLIP] = mark->slip};
            if (!names[kind] || mark->points <= 0 || mark_is_awaited(mark))
                continue;
            topic_t *topic = g_hash_table_lookup(by_name, names[kind]);
            if (!topic) {
                topic = ARENA_MAKE(class->arena, topic_t, names[kind], .example = mark->name);
                g_hash_table_insert(by_name, (char *)topic->name, topic);
                g_ptr_array_add(topics, topic);
            }
            count_mark(topic, kind, mark, student);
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
    GString *const text = arena_string(class->arena);
    append_totals(text, class);
    GString *const worst = arena_string(class->arena);
    EACH (const topic_t, question, topics_of(class, TOPIC_QUESTION)) {
        if (question_index < BRIEF_LIMIT && question->lost > 0)
            list_append(worst, ", ", "%s (%.1f%% earned)", question->name, earned_pct(question));
    }
    if (worst->len)
        g_string_append_printf(text, " Worst questions: %s.", worst->str);
    return text->str;
}

static void append_table(GString *page, const char *heading, const table_t *table)
{
    if (table_rows(table) == 0)
        return;
    g_string_append_printf(page, "## %s\n\n", heading);
    markdown_append_table(page, table, 0, table_rows(table));
}

static void append_topics(GString *page, const class_t *class, topic_kind_t kind,
                          const char *declaration, const char *heading)
{
    g_autoptr(table_t) table = table_declared(declaration);
    EACH (const topic_t, topic, topics_of(class, kind)) {
        if (kind != TOPIC_QUESTION && (topic_index == LISTED_LIMIT || topic->badness == 0))
            break;
        table_row(table, 0);
        TABLE_OFFER(table, PUT("name", topic->name), PUT("example", topic->example),
                    PUT("earned_pct", earned_pct(topic)), PUT("losers", topic->losers),
                    PUT("wrong", topic->wrong), PUT("missing", topic->missing));
    }
    append_table(page, heading, table);
}

static void append_students(GString *page, const class_t *class)
{
    g_autoptr(table_t) awaited = table_declared("class_awaited");
    EACH (const student_t, student, class->students) {
        const char *why = student_obstacle(student);
        if (!why && student->is_disputed)
            why = "the marks disagree";
        if (!why)
            why = arena_format(class->arena, "points still to be given: %s",
                               EXACT(student_open_points(student)));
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
    GString *const page = g_string_append(arena_string(class->arena), SUMMARY_TITLE "\n\n");
    append_totals(page, class);
    g_string_append(page, "\n\n");
    EACH (const char, notice, class->inbox->notices) {
        g_autofree char *safe = markdown_escape(notice);
        g_string_append_printf(page, "%s.\n\n", safe);
    }
    append_topics(page, class, TOPIC_QUESTION, "class_questions", "Questions, the worst first");
    append_topics(page, class, TOPIC_SLIP, "class_slips", "The commonest slips");
    append_topics(page, class, TOPIC_ANSWER, "class_answers", "The answers most often wrong");
    append_students(page, class);
    return g_string_truncate(page, page->len - 1)->str;
}
