#include "analysis/class/class.h"

/* One student */

bool students_are_partners(const student_t *one, const student_t *other)
{
    return strcmp(one->handin->submission, other->handin->submission) == 0;
}

double points_tidy(double points)
{
    return round(points * 1e6) / 1e6;
}

double student_earned(const student_t *student)
{
    const double sum = student->total.is_awarded
                           ? student->total.awarded
                           : grade_tally_kind(student->grade, MARKS_ALL).score;
    return points_tidy(MAX(sum + student->adjustment.awarded, 0));
}

double student_open_points(const student_t *student)
{
    return points_tidy(grade_tally_kind(student->grade, MARKS_ALL).awaited);
}

const char *student_obstacle(const student_t *student)
{
    return student->grade->problem ? student->grade->problem : student->grade->withheld;
}

double student_total(const student_t *student)
{
    const bool is_open =
        student_obstacle(student) || student->is_disputed || student_open_points(student) > 0;
    return is_open && !student->total.is_awarded ? NAN : student_earned(student);
}

/* One maximum */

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
    const lab_t *const lab = marking->lab;
    g_auto(GStrv) words = rubric_words(marking->rubric, "gradebook", "left_out");
    EACH (const char, word, words) {
        bool is_known = IS_ONE_OF(word, "prose", "graphs", "exercise");
        EACH (const lab_cell_t, cell, lab->cells)
            is_known |= !cell->row && word_names(word, cell->id, cell);
        EACH (const lab_cell_t, cell, lab->other ? lab->other->cells : NULL)
            is_known |= !cell->row && word_names(word, cell->id, cell);
        is_known |=
            g_str_has_prefix(word, ITEM_EXERCISE) &&
            FIND_BY(lab->exercises, const lab_exercise_t, name, word + strlen(ITEM_EXERCISE));
        if (!is_known)
            return fail_input(error,
                              "[gradebook] left_out names \"%.80s\", which nobody marks in the lab "
                              "%s; give prose, graphs, exercise, or an item of its marks file",
                              word, lab->name);
    }
    return marking_check_rubric(marking, error);
}

void class_complete_grade(const marking_t *marking, grade_t *grade)
{
    EACH (const lab_exercise_t, exercise, marking->lab->exercises)
        grade_add(grade,
                  (mark_t){.kind = MARK_CODE,
                           .part = PART_CODE,
                           .id = arena_format(grade->arena, ITEM_EXERCISE "%s", exercise->name),
                           .name = arena_format(grade->arena, "Code: %s", exercise->name),
                           .verdict = VERDICT_NOT_CHECKABLE,
                           .points = exercise->max_points,
                           .detail = "`plab race --marks` gives its points"});
    g_auto(GStrv) left_out = rubric_words(marking->rubric, "gradebook", "left_out");
    EACH (const char, word, left_out) {
        EACH (mark_t, mark, grade->marks) {
            if (mark->kind != MARK_SCORED && word_names(word, mark->id, mark->cell))
                mark->points = 0;
        }
    }
}

grade_t *class_empty_grade(arena_t *arena, const marking_t *marking)
{
    grade_t *const grade = grade_new(arena);
    marking_judge(marking, NULL, NULL, grade);
    class_complete_grade(marking, grade);
    return grade;
}

static double commonest_maximum(const class_t *class)
{
    double commonest = NAN;
    guint most = 0;
    EACH (const student_t, one, class->students) {
        guint count = 0;
        EACH (const student_t, other, one->total.points == commonest ? NULL : class->students)
            count += other->total.points == one->total.points;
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
                         EXACT(student->total.points), EXACT(class->max_total));
    }
}

/* The class */

class_t *class_new(const marking_t *marking, inbox_t *inbox)
{
    arena_t *const arena = inbox->arena;
    return ARENA_MAKE(arena, class_t, arena, *marking, inbox, .students = arena_pointers(arena),
                      .pairs = arena_array(arena, sizeof(similar_pair_t)), .max_total = NAN);
}

student_t *class_add_student(class_t *class, handin_t *handin, const grade_t *grade)
{
    arena_t *const arena = class->arena;
    const bool is_by_sheet = handin->origin == ORIGIN_PATH && !handin->id;
    student_t *const student = ARENA_MAKE(arena, student_t, handin, .flags = handin->notes);
    student->name = is_by_sheet ? grade->student_name : handin->name;
    student->id = is_by_sheet ? grade->student_id : handin->id;
    student->total = (mark_t){MARK_SCORED, .id = ITEM_TOTAL, .name = "The whole submission",
                              .points = NAN, .view = grade->view};
    /* The maximum holds all that can ever be earned, whether or not anybody has marked it yet. */
    if (grade->marks->len > class->marking.lab->exercises->len ||
        class->marking.lab->cells->len == 0)
        student->total.points = points_tidy(grade_tally_kind(grade, MARKS_ALL).max_score);
    student->grade = arena_take(arena, g_memdup2(grade, sizeof *grade));
    student->grade->marks =
        arena_keep(arena, g_array_copy(grade->marks), (GDestroyNotify)g_array_unref);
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
    EACH (student_t, student, foreign)
        student_flag(student,
                     "the ID on the sheet, %s, could not be matched to %s, who handed it in",
                     QUOTED(student->grade->student_id), student->label);
}

/* Grading everybody */

/* A group's work is graded once, for its first member. */
static bool grade_one(size_t index, void *context, GError **error)
{
    const class_t *const class = context;
    handin_t *const handin = class->inbox->handins->pdata[index];
    const bool is_graded = !handin_leads(handin) || submission_grade(class, handin, error);
    handin_release(handin);
    return is_graded;
}

bool class_grade(class_t *class, GError **error)
{
    if (!parallel_run(class->inbox->handins->len, grade_one, class, error))
        return false;
    EACH (const handin_t, handin, class->inbox->handins) {
        if (handin->is_stray)
            inbox_notice(class->inbox, "%s belongs to no student of this download, and %s",
                         handin->submission,
                         handin->grade ? "has a row of its own" : "was not graded");
        EACH (handin_t, member, handin->grade ? handin->group : NULL)
            class_add_student(class, member, handin->grade);
    }
    /* ada.md and ada.png may be one student's, or two Adas'. */
    flag_sharers(class, stem_of, "",
                 " has a row of its own; if it is this student's too, put both in one folder");
    /* Givens are drawn from the ID on the sheet, so a borrowed one makes copied answers right. */
    flag_sharers(class, sheet_id_of, "the ID on the sheet is also on that of ", "");
    flag_foreign_ids(class);
    compare_maxima(class);
    class_flag_similar(class,
                       config_number(class->marking.rubric, "similarity", "spread_pct") / 100);
    return true;
}
