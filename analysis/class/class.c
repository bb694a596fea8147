#include "analysis/class/class.h"

#include <math.h>
#include <string.h>

#include "analysis/core/process.h"
#include "analysis/lab/exercises.h"
#include "common/number.h"
#include "common/text.h"

/* One student */

bool students_are_partners(const student_t *one, const student_t *other)
{
    return strcmp(one->handin->submission, other->handin->submission) == 0;
}

bool mark_is_code(const mark_t *mark)
{
    return g_str_has_prefix(mark->id, ITEM_EXERCISE);
}

bool mark_is_awaited(const mark_t *mark)
{
    return mark->kind == MARK_FOR_PERSON && mark->points > 0 && !mark_is_decided(mark);
}

double points_tidy(double points)
{
    return round(points * 1e6) / 1e6;
}

double student_earned(const student_t *student)
{
    double sum = 0;
    EACH (const mark_t, mark, student->grade->marks)
        sum += mark_earned(mark);
    if (student->total.is_awarded)
        sum = student->total.awarded;
    return points_tidy(MAX(sum + student->adjustment.awarded, 0));
}

double student_open_points(const student_t *student)
{
    double sum = 0;
    EACH (const mark_t, mark, student->grade->marks)
        sum += mark_is_awaited(mark) ? mark->points : 0;
    return points_tidy(sum);
}

double student_total(const student_t *student)
{
    const grade_t *const grade = student->grade;
    const bool is_open = grade->problem || grade->withheld || student->is_disputed ||
                         student_open_points(student) > 0;
    return is_open && !student->total.is_awarded ? NAN : student_earned(student);
}

/* One maximum */

static GStrv left_out_words(const marking_t *marking)
{
    g_autofree char *lower =
        g_ascii_strdown(config_text(marking->rubric, "gradebook", "left_out"), -1);
    return ini_split(lower, ", ;");
}

/* "graphs" and "clock_graphs" both name "clock_graphs.time". `cell` is NULL for an exercise. */
static bool word_names(const char *word, const char *item, const lab_cell_t *cell)
{
    if (cell && cell->answer->kind == ANSWER_PROSE &&
        strcmp(word, cell->answer->is_graph ? "graphs" : "prose") == 0)
        return true;
    return g_str_has_prefix(item, word) && strchr(".", item[strlen(word)]);
}

bool class_check_rubric(const marking_t *marking, GError **error)
{
    g_auto(GStrv) words = left_out_words(marking);
    for (char **word = words; *word; word++) {
        bool is_known =
            g_strv_contains((const char *const[]){"prose", "graphs", "exercise", NULL}, *word);
        const lab_t *const layouts[] = {marking->lab, marking->lab->other};
        for (size_t i = 0; i < G_N_ELEMENTS(layouts) && layouts[i]; i++) {
            EACH (const lab_cell_t, cell, layouts[i]->cells)
                is_known |= !cell->row && word_names(*word, cell->id, cell);
        }
        EACH (const lab_exercise_t, exercise, marking->lab->exercises)
            is_known |= g_str_has_prefix(*word, ITEM_EXERCISE) &&
                        strcmp(*word + strlen(ITEM_EXERCISE), exercise->name) == 0;
        if (!is_known)
            return fail_input(error,
                              "[gradebook] left_out names \"%.80s\", which nobody marks in the lab "
                              "%s; give prose, graphs, exercise, or an item of its marks file",
                              *word, marking->lab->name);
    }
    return marking_check_rubric(marking, error);
}

/* The maximum holds all that can ever be earned, whether or not anybody has marked it yet. */
static double settle_maximum(const marking_t *marking, grade_t *grade)
{
    const bool is_known = grade->marks->len > 0 || marking->lab->cells->len == 0;
    EACH (const lab_exercise_t, exercise, marking->lab->exercises)
        grade_add(grade, (mark_t){.kind = MARK_FOR_PERSON,
                                  .part = PART_CODE,
                                  .id = g_strconcat(ITEM_EXERCISE, exercise->name, NULL),
                                  .name = g_strconcat("Code: ", exercise->name, NULL),
                                  .verdict = VERDICT_NOT_CHECKABLE,
                                  .points = exercise->max_points,
                                  .detail = g_strdup("`plab race --marks` gives its points"),
                                  .value = NAN});
    g_auto(GStrv) left_out = left_out_words(marking);
    double maximum = 0;
    EACH (mark_t, mark, grade->marks) {
        for (char **word = left_out; *word && mark->kind != MARK_SCORED; word++) {
            if (word_names(*word, mark->id, mark->cell))
                mark->points = 0;
        }
        maximum += mark->points;
    }
    return is_known ? points_tidy(maximum) : NAN;
}

grade_t *class_empty_grade(const marking_t *marking, const char *submission)
{
    grade_t *const grade = grade_new(submission);
    marking_grade(marking, NULL, NULL, grade);
    return grade;
}

static double commonest_maximum(const class_t *class)
{
    double commonest = NAN;
    guint most = 0;
    EACH (const student_t, one, class->students) {
        guint count = 0;
        for (guint i = 0; i < class->students->len && one->total.points != commonest; i++) {
            if (((const student_t *)class->students->pdata[i])->total.points == one->total.points)
                count++;
        }
        if (count > most || (count == most && one->total.points > commonest)) {
            commonest = one->total.points;
            most = count;
        }
    }
    return commonest;
}

static void compare_maxima(class_t *class)
{
    class->max_total = commonest_maximum(class);
    EACH (student_t, student, class->students) {
        if (isnan(student->total.points))
            student->total.points = class->max_total;
        else if (student->total.points != class->max_total)
            student_flag(student,
                         "this is out of %s, and the class's commonest maximum is %s; with --lab, "
                         "everybody has the same",
                         number_exact(student->total.points).text,
                         number_exact(class->max_total).text);
    }
}

/* The class */

class_t *class_new(const marking_t *marking, inbox_t *inbox)
{
    arena_t *const arena = inbox->arena;
    class_t *const class = ARENA_NEW(arena, class_t, 1);
    *class = (class_t){.arena = arena,
                       .marking = *marking,
                       .inbox = inbox,
                       .students = arena_pointers(arena),
                       .pairs = arena_array(arena, sizeof(similar_pair_t)),
                       .max_total = NAN};
    return class;
}

void class_free(class_t *class)
{
    if (class)
        inbox_free(class->inbox);
}

static void student_clear(void *pointer)
{
    student_t *const student = pointer;
    grade_free(student->grade);
    g_free(student->total.comment);
    g_free(student->adjustment.comment);
    json_decref(student->views);
}

student_t *class_add_student(class_t *class, handin_t *handin, grade_t *grade)
{
    arena_t *const arena = class->arena;
    const bool is_by_sheet = handin->origin == ORIGIN_PATH && !handin->id;
    student_t *const student = arena_keep(arena, ARENA_NEW(arena, student_t, 1), student_clear);
    *student = (student_t){
        .arena = arena,
        .handin = handin,
        .name = is_by_sheet ? grade->student_name : handin->name,
        .id = is_by_sheet ? grade->student_id : handin->id,
        .grade = grade,
        .total = {.id = arena_text(arena, ITEM_TOTAL),
                  .name = arena_text(arena, "The whole submission"),
                  .points = settle_maximum(&class->marking, grade)},
        .adjustment = {.id = arena_text(arena, ITEM_ADJUSTMENT)},
        .flags = handin->notes,
    };
    student->label = student->name ? student->name : student->id ? student->id : handin->submission;
    if (student->name && student->id)
        student->label = arena_format(arena, "%s (%s)", student->name, student->id);
    g_ptr_array_add(class->students, student);
    return student;
}

/* IDs on sheets */

/* So that "Student-01" is "student01", and "a123" is "A123". Of an email, the part before the @. */
static char *plain_id(const char *id)
{
    static pattern_t rest = {.source = "(?s)@.*|[^a-z0-9\\x80-\\xFF]+"};
    g_autofree char *valid = g_utf8_make_valid(id ? id : "", -1);
    g_autofree char *lower = g_utf8_casefold(valid, -1);
    return pattern_replace(&rest, lower, "");
}

static char *sheet_id_of(const student_t *student)
{
    return student->grade->student_id ? plain_id(student->grade->student_id) : NULL;
}

static char *stem_of(const student_t *student)
{
    static pattern_t ending = {.source = "(\\.tar)?\\.[A-Za-z]+$|/+$"};
    const handin_t *const handin = student->handin;
    return handin->origin == ORIGIN_PATH ? pattern_replace(&ending, handin->submission, "") : NULL;
}

/* Tell those who have a key in common, unless that is NULL, of each other's submission. */
static void flag_sharers(const class_t *class, char *(*key_of)(const student_t *student),
                         const char *before, const char *after)
{
    GHashTable *const first_with = arena_table(class->arena);
    EACH (student_t, student, class->students) {
        char *const key = arena_take(class->arena, key_of(student));
        student_t *const first = key ? g_hash_table_lookup(first_with, key) : NULL;
        if (key && !first)
            g_hash_table_insert(first_with, key, student);
        if (!first || students_are_partners(first, student))
            continue;
        student_flag(student, "%s%s%s", before, first->handin->submission, after);
        if (first->flags->len < PARTNER_LIMIT)
            student_flag(first, "%s%s%s", before, student->handin->submission, after);
    }
}

static bool sheet_names_submitter(const student_t *student)
{
    g_autofree char *typed = plain_id(student->grade->student_id);
    EACH (const handin_t, member, student->handin->group) {
        const char *const names[] = {member->id, member->email, member->name};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            g_autofree char *name = plain_id(names[i]);
            if (*name && strcmp(name, typed) == 0)
                return true;
        }
    }
    return false;
}

/*
 * Where the LMS gives the school's IDs, marking has checked each sheet against them. Canvas and
 * Moodle give only a name and a number of their own, which tell something if the class uses them.
 */
static void flag_foreign_ids(const class_t *class)
{
    g_autoptr(GPtrArray) foreign = g_ptr_array_new();
    guint count = 0;
    EACH (student_t, student, class->students) {
        if (student->handin->origin == ORIGIN_PATH || !student->grade->student_id ||
            handin_has_school_ids(student->handin))
            continue;
        count++;
        if (!sheet_names_submitter(student))
            g_ptr_array_add(foreign, student);
    }
    if (foreign->len * 2 > count && class->inbox->is_class) {
        inbox_notice(class->inbox,
                     "this download has no school IDs to check the sheets' against; compare "
                     "the gradebook's sheet_id with your roster");
        return;
    }
    EACH (student_t, student, foreign) {
        g_autofree char *quoted = grade_quote(student->grade->student_id);
        student_flag(student,
                     "the ID on the sheet, %s, could not be matched to %s, who handed it in",
                     quoted, student->label);
    }
}

/* Grading everybody */

typedef struct {
    const class_t *class;
    graded_t *graded; /* by the handin's place */
} grading_t;

/* A group's work is graded once, for its first member. */
static bool grade_one(size_t index, void *context, GError **error)
{
    const grading_t *const work = context;
    handin_t *const handin = work->class->inbox->handins->pdata[index];
    return handin->group->pdata[0] != handin ||
           submission_grade(work->class, handin, &work->graded[index], error);
}

static void enrol(class_t *class, handin_t *handin, graded_t graded)
{
    if (handin->is_stray)
        inbox_notice(class->inbox, "%s belongs to no student of this download, and %s",
                     handin->submission, graded.grade ? "has a row of its own" : "was not graded");
    if (!graded.grade)
        return;
    EACH (handin_t, member, handin->group)
        class_add_student(class, member, grade_copy(graded.grade))->views =
            json_incref(graded.views);
}

bool class_grade(class_t *class, GError **error)
{
    const GPtrArray *const handins = class->inbox->handins;
    grading_t work = {class, ARENA_NEW(class->arena, graded_t, handins->len)};
    const bool is_graded = parallel_run(handins->len, grade_one, &work, error);
    EACH (handin_t, handin, handins) {
        enrol(class, handin, work.graded[handin_index]);
        grade_free(work.graded[handin_index].grade);
        json_decref(work.graded[handin_index].views);
    }
    if (!is_graded)
        return false;
    /* ada.md and ada.png may be one student's, or two Adas'. */
    flag_sharers(class, stem_of, "",
                 " has a row of its own; if it is this student's too, put both in one folder");
    /* Givens are drawn from the ID on the sheet, so a borrowed one makes a borrowed answer right.
     */
    flag_sharers(class, sheet_id_of, "the ID on the sheet is also on that of ", "");
    flag_foreign_ids(class);
    compare_maxima(class);
    class_flag_similar(class,
                       config_number(class->marking.rubric, "similarity", "spread_pct") / 100);
    return true;
}
