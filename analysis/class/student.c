#include "analysis/class/student.h"

#include <math.h>

student_t *student_new(origin_t origin, const char *submission)
{
    student_t *const student = g_new(student_t, 1);
    *student = (student_t){.origin = origin,
                           .submission = g_strdup(submission),
                           .paths = g_ptr_array_new_with_free_func(g_free),
                           .flags = g_ptr_array_new_with_free_func(g_free),
                           .unmarked = g_ptr_array_new(),
                           .total.points = NAN,
                           .adjustment.points = NAN};
    return student;
}

void student_free(student_t *student)
{
    if (!student)
        return;
    char *const texts[] = {
        student->submission, student->name,          student->id,
        student->email,      student->canvas_file,   student->timings,
        student->key,        student->total.comment, student->adjustment.comment};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(student->paths);
    g_ptr_array_unref(student->flags);
    g_ptr_array_unref(student->unmarked);
    grade_free(student->grade);
    g_free(student);
}

char *student_label(const student_t *student)
{
    if (student->name && student->id)
        return g_strdup_printf("%s (%s)", student->name, student->id);
    if (student->name || student->id)
        return g_strdup(student->name ? student->name : student->id);
    return g_strdup(student->submission);
}

/* Points are sums of short decimals, and should print as such. */
static double tidy(double points)
{
    return round(points * 1e6) / 1e6;
}

double student_total(const student_t *student)
{
    const grade_t *const grade = student->grade;
    double total = student->total.points;
    if (isnan(total) && (grade->problem || student->unmarked->len > 0))
        return NAN;
    if (isnan(total))
        total = grade_tally(grade, NULL).score + marks_tally(grade->short_answers, NULL).score +
                marks_tally(grade->for_person, NULL).score;
    if (!isnan(student->adjustment.points))
        total += student->adjustment.points;
    return tidy(MAX(total, 0));
}

double student_max_total(const student_t *student)
{
    const grade_t *const grade = student->grade;
    if (grade_automatic_count(grade) + grade->for_person->len == 0)
        return NAN;
    return tidy(grade_tally(grade, NULL).max_score +
                marks_tally(grade->short_answers, NULL).max_score + student->extra_points);
}

mark_t *grade_mark_at(const grade_t *grade, size_t index)
{
    GArray *const lists[] = {grade->marks, grade->short_answers, grade->for_person};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (index < lists[i]->len)
            return &g_array_index(lists[i], mark_t, index);
        index -= lists[i]->len;
    }
    return NULL;
}

size_t grade_automatic_count(const grade_t *grade)
{
    return (size_t)grade->marks->len + grade->short_answers->len;
}
