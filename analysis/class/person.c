#include "analysis/class/person.h"

#include <math.h>
#include <string.h>

#include "analysis/class/gradebook.h"
#include "analysis/class/marks_csv.h"
#include "common/number.h"

typedef struct {
    const char *item;
    const char *question;
    double max_points;
    const char *note;
} blank_row_t;

static void append_blank_row(GString *csv, const student_t *student, blank_row_t row)
{
    gradebook_field(csv, student->key);
    gradebook_field(csv, student->name);
    gradebook_field(csv, row.item);
    gradebook_field(csv, row.question);
    gradebook_field(csv, row.note);
    g_string_append_printf(csv, "%s,,\r\n", number_exact(row.max_points).text);
}

char *person_blank_marks(const class_t *class)
{
    GString *const csv =
        g_string_new("student,name,item,question,note,max_points,points,comment\r\n");
    const double usual = class_max_total(class);
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        const grade_t *const grade = student->grade;
        if (grade->problem) {
            append_blank_row(
                csv, student,
                (blank_row_t){.item = ITEM_TOTAL,
                              .question = "The whole submission, out of the gradebook's max_total",
                              .max_points = usual,
                              .note = grade->problem});
            continue;
        }
        LAB_EACH (const mark_t, mark, grade->marks) {
            const bool is_open = mark->verdict == VERDICT_NOT_CHECKABLE;
            if (is_open && mark->points > 0)
                append_blank_row(csv, student,
                                 (blank_row_t){.item = mark->id,
                                               .question = mark->name,
                                               .max_points = mark->points,
                                               .note = mark->detail});
        }
    }
    return g_string_free(csv, false);
}

/* A spreadsheet drops the zeros in front of an ID. */
static char *folded(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    const bool is_number = !valid[strspn(valid, "0123456789")];
    return g_utf8_casefold(valid + (is_number ? strspn(valid, "0") : 0), -1);
}

/* A name that fits two students stays in the table, with NULL for its student. */
static void add_name(GHashTable *names, const char *name, student_t *student)
{
    if (!name)
        return;
    char *const key = folded(name);
    const bool is_anothers =
        g_hash_table_contains(names, key) && g_hash_table_lookup(names, key) != student;
    g_hash_table_insert(names, key, is_anothers ? NULL : student);
}

typedef struct {
    GHashTable *by_key;     /* exactly as the blank file has it */
    GHashTable *by_name;    /* and by all else that a person might type, folded */
    double largest_maximum; /* with every question for a person */
} directory_t;

static void directory_clear(directory_t *index)
{
    g_hash_table_unref(index->by_key);
    g_hash_table_unref(index->by_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(directory_t, directory_clear)

static directory_t directory_of(const class_t *class)
{
    directory_t index = {.by_key = g_hash_table_new(g_str_hash, g_str_equal),
                         .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .largest_maximum = NAN};
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        g_hash_table_insert(index.by_key, student->key, student);
        const char *const names[] = {student->key, student->submission, student->id, student->name,
                                     student->email};
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
            add_name(index.by_name, names[n], student);
        index.largest_maximum = fmax(
            index.largest_maximum, student_max_total(student) - student->extra_points +
                                       grade_tally_kind(student->grade, MARK_FOR_PERSON).max_score);
    }
    return index;
}

static student_t *find_student(const directory_t *index, const char *name, GError **error)
{
    g_autofree char *key = folded(name);
    student_t *student = g_hash_table_lookup(index->by_key, name);
    if (!student)
        student = g_hash_table_lookup(index->by_name, key);
    if (student)
        return student;
    set_input_error(error,
                    g_hash_table_contains(index->by_name, key)
                        ? "\"%.80s\" fits several students; give the ID or the submission"
                        : "there is no student \"%.80s\" here; give the gradebook's ID or "
                          "submission, or remove the row",
                    name);
    return NULL;
}

static mark_t *find_mark(const grade_t *grade, const char *item)
{
    LAB_EACH (mark_t, mark, grade->marks) {
        if (g_ascii_strcasecmp(mark->id, item) == 0 || g_ascii_strcasecmp(mark->name, item) == 0)
            return mark;
    }
    return NULL;
}

static void add_comment(char **comments, const char *comment)
{
    if (!comment)
        return;
    g_autofree char *before = *comments;
    *comments = before ? g_strconcat(before, " ", comment, NULL) : g_strdup(comment);
}

static bool check_points(const marks_row_t *row, bool has_points, double most, GError **error)
{
    if (has_points && !isnan(row->points))
        return fail_input(error, "%.80s already has points for %.80s; remove one of the rows",
                          row->student, row->item);
    if (row->points < 0 || row->points > most)
        return fail_input(error,
                          "%s points are outside 0 to %s for %.80s; for a bonus or a penalty, use "
                          "the item \"" ITEM_ADJUSTMENT "\"",
                          number_exact(row->points).text, number_exact(most).text, row->item);
    return true;
}

static bool apply_row(student_t *student, const marks_row_t *row, double largest_maximum,
                      GError **error)
{
    if (g_ascii_strcasecmp(row->item, ITEM_ADJUSTMENT) == 0) {
        decision_t *const sum = &student->adjustment;
        if (!isnan(row->points))
            sum->points = row->points + (isnan(sum->points) ? 0 : sum->points);
        add_comment(&sum->comment, row->comment);
        return true;
    }
    if (g_ascii_strcasecmp(row->item, ITEM_TOTAL) == 0) {
        if (!check_points(row, !isnan(student->total.points), largest_maximum, error))
            return false;
        student->total.points = fmax(student->total.points, row->points);
        add_comment(&student->total.comment, row->comment);
        return true;
    }
    mark_t *const mark = find_mark(student->grade, row->item);
    if (!mark)
        return fail_input(error,
                          "%.80s has no item \"%.80s\"; give an answer's name as `plab check` "
                          "prints it, \"" ITEM_TOTAL "\" or \"" ITEM_ADJUSTMENT "\"",
                          row->student, row->item);
    if (!check_points(row, mark->is_awarded, mark->points, error))
        return false;
    if (!isnan(row->points)) {
        mark->is_awarded = true;
        mark->awarded = row->points;
    }
    add_comment(&mark->comment, row->comment);
    return true;
}

bool person_apply(class_t *class, const GArray *rows, GError **error)
{
    g_auto(directory_t) index = directory_of(class);
    guint strangers = 0;
    for (guint i = 0; i < rows->len; i++) {
        const marks_row_t *const row = &g_array_index(rows, marks_row_t, i);
        /* A class's file may be used to look at one of its students. */
        student_t *const student =
            find_student(&index, row->student, class->is_class ? error : NULL);
        if (!student && !class->is_class) {
            strangers++;
        } else if (!student || !apply_row(student, row, index.largest_maximum, error)) {
            g_prefix_error(error, "line %zu: ", row->line);
            return false;
        }
    }
    if (strangers > 0)
        g_ptr_array_add(
            class->notices,
            g_strdup_printf("%u rows of the marks are not for \"%s\", and were not used", strangers,
                            ((student_t *)class->students->pdata[0])->key));
    class_count_questions(class);
    return true;
}
