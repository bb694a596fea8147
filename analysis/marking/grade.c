#include "analysis/marking/grade.h"

#include <math.h>
#include <string.h>

enum { QUOTED_LETTERS = 80 };

static void mark_free(void *mark)
{
    g_free(((mark_t *)mark)->comment);
    g_free(mark);
}

grade_t *grade_new(const char *submission)
{
    arena_t *const arena = arena_new();
    grade_t *const grade = g_atomic_rc_box_new(grade_t);
    *grade = (grade_t){.arena = arena,
                       .submission = arena_text(arena, submission),
                       .contents = arena_string(arena),
                       .marks = arena_pointers(arena),
                       .notices = arena_pointers(arena)};
    return grade;
}

static void grade_clear(void *grade)
{
    arena_free(((grade_t *)grade)->arena);
}

void grade_free(grade_t *grade)
{
    if (grade)
        g_atomic_rc_box_release_full(grade, grade_clear);
}

static void insert_mark(const grade_t *grade, const mark_t *mark)
{
    guint at = grade->marks->len;
    while (at > 0 && ((const mark_t *)grade->marks->pdata[at - 1])->kind > mark->kind)
        at--;
    g_ptr_array_insert(grade->marks, (int)at,
                       arena_keep(grade->arena, g_memdup2(mark, sizeof *mark), mark_free));
}

grade_t *grade_copy(const grade_t *grade)
{
    grade_t *const copy = g_atomic_rc_box_new(grade_t);
    *copy = *grade;
    copy->arena = arena_new();
    copy->marks = arena_pointers(copy->arena);
    copy->notices = arena_pointers(copy->arena);
    g_ptr_array_extend(copy->notices, grade->notices, NULL, NULL);
    /* The texts stay the first one's, so that lasts as long as the copy. */
    arena_keep(copy->arena, g_atomic_rc_box_acquire((void *)grade), (GDestroyNotify)grade_free);
    EACH (const mark_t, mark, grade->marks)
        insert_mark(copy, mark);
    return copy;
}

void grade_add(grade_t *grade, mark_t mark)
{
    char *const texts[] = {mark.id, mark.name, mark.detail, mark.slip, mark.typed};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        arena_take(grade->arena, texts[i]);
    json_keep(grade->arena, mark.plot);
    insert_mark(grade, &mark);
}

void grade_add_contents(grade_t *grade, const char *kind)
{
    list_append(grade->contents, "+", "%s", kind);
}

void grade_notice(grade_t *grade, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const notice = arena_vformat(grade->arena, format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(grade->notices, notice, g_str_equal, NULL))
        g_ptr_array_add(grade->notices, notice);
}

void grade_add_problem(grade_t *grade, const char *problem)
{
    grade->problem = grade->problem ? arena_format(grade->arena, "%s; %s", grade->problem, problem)
                                    : arena_text(grade->arena, problem);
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
