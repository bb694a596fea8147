#include "analysis/marking/grade.h"

grade_t *grade_new(arena_t *arena)
{
    return ARENA_MAKE(arena, grade_t, arena, .contents = arena_string(arena),
                      .marks = arena_array(arena, sizeof(mark_t)),
                      .notices = arena_pointers(arena));
}

void grade_add(grade_t *grade, mark_t mark)
{
    guint at = grade->marks->len;
    while (at > 0 && g_array_index(grade->marks, mark_t, at - 1).kind > mark.kind)
        at--;
    g_array_insert_val(grade->marks, at, mark);
}

void grade_notice(grade_t *grade, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const notice = arena_vformat(grade->arena, format, arguments);
    va_end(arguments);
    if (!texts_contain(grade->notices, notice))
        g_ptr_array_add(grade->notices, notice);
}

void grade_add_problem(grade_t *grade, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *const problem = arena_vformat(grade->arena, format, arguments);
    va_end(arguments);
    grade->problem =
        grade->problem ? arena_format(grade->arena, "%s; %s", grade->problem, problem) : problem;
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

bool mark_is_awaited(const mark_t *mark)
{
    return (mark->kind & MARKS_GIVEN) && mark->points > 0 && !mark->is_awarded &&
           mark->verdict != VERDICT_MISSING;
}

tally_t grade_tally_part(const grade_t *grade, mark_kind_t kinds, const char *part)
{
    tally_t tally = {0};
    EACH (const mark_t, mark, grade->marks) {
        if (!(mark->kind & kinds) || (part && strcmp(mark->part, part) != 0))
            continue;
        tally.count++;
        tally.score += mark_earned(mark);
        tally.max_score += mark->points;
        tally.awaited += mark_is_awaited(mark) ? mark->points : 0;
        tally.verdicts[mark->verdict]++;
    }
    tally.score = without_noise(tally.score);
    tally.max_score = without_noise(tally.max_score);
    return tally;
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

quoted_t grade_quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const bool is_long = g_utf8_strlen(valid, -1) > QUOTED_LETTERS;
    if (is_long)
        *g_utf8_offset_to_pointer(valid, QUOTED_LETTERS) = '\0';
    quoted_t quoted;
    g_snprintf(quoted.text, sizeof quoted.text, "\"%s%s\"", valid, is_long ? "…" : "");
    return quoted;
}
