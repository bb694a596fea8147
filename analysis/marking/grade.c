#include "analysis/marking/grade.h"

#include <math.h>
#include <string.h>

enum {
    QUOTED_LETTERS = 80
};

static void mark_free(void *pointer)
{
    mark_t *const mark = pointer;
    g_free(mark->id);
    g_free(mark->name);
    g_free(mark->detail);
    g_free(mark->slip);
    g_free(mark->typed);
    g_free(mark->comment);
    json_decref(mark->plot);
    g_free(mark);
}

grade_t *grade_new(const char *submission)
{
    grade_t *const grade = g_new(grade_t, 1);
    *grade = (grade_t){.submission = g_strdup(submission),
                       .contents = g_string_new(NULL),
                       .marks = g_ptr_array_new_with_free_func(mark_free),
                       .notices = g_ptr_array_new_with_free_func(g_free)};
    return grade;
}

static mark_t mark_copy(mark_t mark)
{
    char **const texts[] = {&mark.id,   &mark.name,  &mark.detail,
                            &mark.slip, &mark.typed, &mark.comment};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    json_incref(mark.plot);
    return mark;
}

grade_t *grade_copy(const grade_t *grade)
{
    grade_t *const copy = grade_new(grade->submission);
    copy->student_name = g_strdup(grade->student_name);
    copy->student_id = g_strdup(grade->student_id);
    copy->problem = g_strdup(grade->problem);
    copy->refusal = g_strdup(grade->refusal);
    copy->withheld = g_strdup(grade->withheld);
    copy->timings = g_strdup(grade->timings);
    g_string_assign(copy->contents, grade->contents->str);
    EACH (const mark_t, mark, grade->marks)
        grade_add(copy, mark_copy(*mark));
    EACH (const char, notice, grade->notices)
        grade_notice(copy, "%s", notice);
    return copy;
}

void grade_free(grade_t *grade)
{
    if (!grade)
        return;
    g_free(grade->submission);
    g_string_free(grade->contents, true);
    g_free(grade->student_name);
    g_free(grade->student_id);
    g_ptr_array_unref(grade->marks);
    g_ptr_array_unref(grade->notices);
    g_free(grade->problem);
    g_free(grade->refusal);
    g_free(grade->withheld);
    g_free(grade->timings);
    g_free(grade);
}

void grade_add(grade_t *grade, mark_t mark)
{
    guint at = grade->marks->len;
    while (at > 0 && ((const mark_t *)grade->marks->pdata[at - 1])->kind > mark.kind)
        at--;
    g_ptr_array_insert(grade->marks, (int)at, g_memdup2(&mark, sizeof mark));
}

void grade_add_contents(grade_t *grade, const char *kind)
{
    g_string_append_printf(grade->contents, "%s%s", grade->contents->len ? "+" : "", kind);
}

void grade_notice(grade_t *grade, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *notice = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(grade->notices, notice, g_str_equal, NULL))
        g_ptr_array_add(grade->notices, g_steal_pointer(&notice));
}

void grade_add_problem(grade_t *grade, const char *problem)
{
    g_autofree char *before = grade->problem;
    grade->problem = before ? g_strconcat(before, "; ", problem, NULL) : g_strdup(problem);
}

/* So that ten marks of 0.1 make 1. */
static double without_noise(double points)
{
    return round(points * 1e9) / 1e9;
}

double mark_earned(const mark_t *mark)
{
    if (mark->is_awarded)
        return mark->awarded;
    return verdict_earns(mark->verdict) ? mark->points : 0;
}

bool mark_is_decided(const mark_t *mark)
{
    return mark->kind != MARK_FOR_PERSON || mark->is_awarded || mark->verdict == VERDICT_MISSING;
}

static tally_t tally_of(const grade_t *grade, mark_kind_t kind, const char *part)
{
    tally_t tally = {0};
    EACH (const mark_t, mark, grade->marks) {
        if (mark->kind != kind || (part && strcmp(mark->part, part) != 0))
            continue;
        tally.count++;
        tally.score += mark_earned(mark);
        tally.max_score += mark->points;
        tally.verdicts[mark->verdict]++;
    }
    tally.score = without_noise(tally.score);
    tally.max_score = without_noise(tally.max_score);
    return tally;
}

tally_t grade_tally(const grade_t *grade, const char *part)
{
    return tally_of(grade, MARK_SCORED, part);
}

tally_t grade_tally_kind(const grade_t *grade, mark_kind_t kind)
{
    return tally_of(grade, kind, NULL);
}

bool grade_is_perfect(const grade_t *grade)
{
    const tally_t tally = grade_tally(grade, NULL);
    return !grade->problem && !grade->refusal &&
           tally.verdicts[VERDICT_RIGHT] + tally.verdicts[VERDICT_PLAUSIBLE] == tally.count;
}

bool verdict_earns(verdict_t verdict)
{
    return verdict == VERDICT_RIGHT || verdict == VERDICT_PLAUSIBLE;
}

const char *verdict_name(verdict_t verdict)
{
    static const char *const names[VERDICT_COUNT] = {"right", "plausible", "wrong", "missing",
                                                     "not checkable"};
    return names[verdict];
}

char *grade_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const bool is_long = g_utf8_strlen(valid, -1) > QUOTED_LETTERS;
    if (is_long)
        *g_utf8_offset_to_pointer(valid, QUOTED_LETTERS) = '\0';
    return g_strdup_printf("\"%s%s\"", valid, is_long ? "…" : "");
}
