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
        total = grade_tally(grade, NULL).score + grade_tally_kind(grade, MARK_SHORT).score +
                grade_tally_kind(grade, MARK_FOR_PERSON).score;
    if (!isnan(student->adjustment.points))
        total += student->adjustment.points;
    return tidy(MAX(total, 0));
}

double student_max_total(const student_t *student)
{
    const grade_t *const grade = student->grade;
    if (grade->marks->len == 0)
        return NAN;
    return tidy(grade_tally(grade, NULL).max_score + grade_tally_kind(grade, MARK_SHORT).max_score +
                student->extra_points);
}
