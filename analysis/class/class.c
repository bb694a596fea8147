#include "analysis/class/class.h"

#include <math.h>
#include <string.h>

#include "analysis/class/similarity.h"
#include "analysis/class/submission.h"
#include "analysis/core/parallel.h"
#include "analysis/lab/givens.h"
#include "common/number.h"

class_t *class_new(void)
{
    class_t *const class = g_new0(class_t, 1);
    class->students = g_ptr_array_new_with_free_func((GDestroyNotify)student_free);
    class->notices = g_ptr_array_new_with_free_func(g_free);
    return class;
}

void class_free(class_t *class)
{
    if (!class)
        return;
    g_ptr_array_unref(class->students);
    g_ptr_array_unref(class->notices);
    if (class->pairs)
        g_ptr_array_unref(class->pairs);
    g_free(class);
}

static guint count_in(GHashTable *counts, const char *text)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, text));
}

static guint count_one_more(GHashTable *counts, const char *text)
{
    const guint count = count_in(counts, text) + 1;
    g_hash_table_insert(counts, g_strdup(text), GUINT_TO_POINTER(count));
    return count;
}

static GHashTable *counts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

double class_max_total(const class_t *class)
{
    g_autoptr(GHashTable) counts = counts_new();
    double commonest = NAN;
    guint most = 0;
    for (guint i = 0; i < class->students->len; i++) {
        const double maximum = student_max_total(class->students->pdata[i]);
        const guint count = isnan(maximum) ? 0 : count_one_more(counts, number_exact(maximum).text);
        if (count > most || (count == most && maximum > commonest)) {
            commonest = maximum;
            most = count;
        }
    }
    return commonest;
}

void class_count_questions(const class_t *class)
{
    g_autoptr(GHashTable) begun = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < class->students->len; i++) {
        const grade_t *const grade = ((const student_t *)class->students->pdata[i])->grade;
        LAB_EACH (const mark_t, mark, grade->marks) {
            if (mark->kind == MARK_SHORT || (mark->kind == MARK_FOR_PERSON && mark->is_awarded))
                g_hash_table_add(begun, mark->id);
        }
    }
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        student->extra_points = 0;
        g_ptr_array_set_size(student->unmarked, 0);
        LAB_EACH (const mark_t, mark, student->grade->marks) {
            if (mark->kind != MARK_FOR_PERSON || mark->points == 0 ||
                !g_hash_table_contains(begun, mark->id))
                continue;
            student->extra_points += mark->points;
            if (!mark_is_decided(mark))
                g_ptr_array_add(student->unmarked, mark->name);
        }
    }
}

/* Never what a sheet says of itself, which a student could set to another's. */
static char *short_key(const student_t *student)
{
    if (student->origin == ORIGIN_PATH)
        return g_path_get_basename(student->submission);
    if (student->id || student->email)
        return g_strdup(student->id ? student->id : student->email);
    return student_label(student);
}

static void assign_keys(const class_t *class)
{
    g_autoptr(GHashTable) short_counts = counts_new();
    g_autoptr(GHashTable) long_counts = counts_new();
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        student->key = short_key(student);
        count_one_more(short_counts, student->key);
    }
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        if (count_in(short_counts, student->key) == 1)
            continue;
        const guint count = count_one_more(long_counts, student->submission);
        g_free(student->key);
        student->key = count == 1 ? g_strdup(student->submission)
                                  : g_strdup_printf("%s (%u)", student->submission, count);
    }
}

/* Givens are drawn from the ID on the sheet, so a borrowed one makes a borrowed answer right. */
static void flag_borrowed_ids(const class_t *class)
{
    g_autoptr(GHashTable) first_with = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        char *const typed = student->grade->student_id;
        if (!typed)
            continue;
        student_t *const first = g_hash_table_lookup(first_with, typed);
        if (!first)
            g_hash_table_insert(first_with, typed, student);
        if (!first || strcmp(first->submission, student->submission) == 0)
            continue;
        g_autofree char *quoted = grade_quote(typed);
        static const char format[] = "the ID on the sheet, %s, is also on that of %s";
        g_ptr_array_add(student->flags, g_strdup_printf(format, quoted, first->submission));
        if (first->flags->len < SIMILARITY_PARTNER_LIMIT)
            g_ptr_array_add(first->flags, g_strdup_printf(format, quoted, student->submission));
    }
}

/* Canvas's IDs are its own, and students do not know them. */
static void flag_foreign_ids(const class_t *class)
{
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        const char *const typed = student->grade->student_id;
        if (student->origin != ORIGIN_GRADESCOPE || !typed || !student->id ||
            givens_same_student(typed, student->id))
            continue;
        g_autofree char *quoted = grade_quote(typed);
        g_ptr_array_add(student->flags,
                        g_strdup_printf("the givens are those of the ID on the sheet, %s, which is "
                                        "not the student's on Gradescope",
                                        quoted));
    }
}

static void flag_other_maxima(const class_t *class)
{
    const double usual = class_max_total(class);
    for (guint i = 0; i < class->students->len; i++) {
        student_t *const student = class->students->pdata[i];
        const double maximum = student_max_total(student);
        if (!isnan(maximum) && maximum != usual)
            g_ptr_array_add(student->flags,
                            g_strdup_printf("this is out of %s, and the class's commonest maximum "
                                            "is %s; --lab gives everybody the same",
                                            number_exact(maximum).text, number_exact(usual).text));
    }
}

typedef struct {
    const class_t *class;
    const grader_t *grader;
} work_t;

static bool grade_one(size_t index, void *context, GError **error)
{
    const work_t *const work = context;
    return submission_grade(work->class->students->pdata[index], work->grader, error);
}

bool class_grade(class_t *class, const grader_t *grader, GError **error)
{
    work_t work = {class, grader};
    if (!parallel_run(class->students->len, grade_one, &work, error))
        return false;
    assign_keys(class);
    class_count_questions(class);
    flag_borrowed_ids(class);
    if (grader->marking.lab->has_givens)
        flag_foreign_ids(class);
    flag_other_maxima(class);
    class->pairs = similarity_flag(
        class->students, config_number(grader->marking.rubric, "similarity", "spread_pct") / 100);
    return true;
}
