#include "analysis/class/submission.h"

#include <string.h>

#include "analysis/core/pattern.h"

enum {
    LISTED_LIMIT = 8
};

static char *listed(const GPtrArray *items, const char *separator)
{
    GString *const list = g_string_new(NULL);
    for (guint i = 0; i < MIN(items->len, LISTED_LIMIT); i++)
        g_string_append_printf(list, "%s%s", i ? separator : "", (const char *)items->pdata[i]);
    if (items->len > LISTED_LIMIT)
        g_string_append_printf(list, "%sand %u more", separator, items->len - LISTED_LIMIT);
    return g_string_free(list, false);
}

static bool is_usual_document(const char *path)
{
    static pattern_t usual = {.source =
                                  "(?i)(^|/)(readme|licen[sc]e|changelog|contributing)[^/]*$"};
    return pattern_matches(&usual, path);
}

static void note_list(grade_t *grade, const GPtrArray *paths, const char *one, const char *many)
{
    g_autofree char *list = listed(paths, ", ");
    if (paths->len > 0)
        grade_notice(grade, "%s %s", list, paths->len == 1 ? one : many);
}

/* Whatever was not graded, and may yet hold answers. */
static void note_the_rest(const contents_t *contents, bool has_sheet, grade_t *grade)
{
    g_autofree char *unread = listed(contents->unread, "; ");
    if (*unread && has_sheet)
        grade_notice(grade, "%s", unread);
    else if (*unread)
        grade_add_problem(grade, unread);
    g_autofree char *passed_over = listed(contents->passed_over, "; ");
    if (*passed_over && grade->problem)
        grade_add_problem(grade, passed_over);
    else if (*passed_over)
        grade_notice(grade, "%s", passed_over);

    g_autoptr(GPtrArray) tableless = g_ptr_array_new();
    for (guint i = 0; i < contents->tableless->len; i++) {
        if (!has_sheet || !is_usual_document(contents->tableless->pdata[i]))
            g_ptr_array_add(tableless, contents->tableless->pdata[i]);
    }
    note_list(grade, tableless, "has none of the worksheet's tables, and was not graded",
              "have none of the worksheet's tables, and were not graded");
    note_list(grade, contents->images, "is an image, for a person to mark",
              "are images, for a person to mark");
    if (!has_sheet)
        note_list(grade, contents->others, "is not a sheet", "are not sheets");
}

/* Why a submission with no sheet and no results has nothing to grade. */
static void explain_emptiness(const student_t *student, contents_t *contents, grade_t *grade)
{
    const guint documents = contents->tableless->len + contents->images->len;
    const bool is_one_file =
        documents == 1 && contents->entry_count == 0 && student->paths->len == 1;
    g_autofree char *problem = NULL;
    if (is_one_file && contents->images->len == 1)
        problem = g_strdup_printf("%s is an image, for a person to mark", student->submission);
    else if (is_one_file)
        problem = g_strdup_printf("%s has none of the worksheet's tables; they must be tables with "
                                  "the labels that `plab worksheet` prints",
                                  student->submission);
    else
        problem =
            g_strdup_printf("%s holds no answer sheet and no results folder", student->submission);
    grade_add_problem(grade, problem);
    if (is_one_file)
        g_ptr_array_set_size(contents->images->len ? contents->images : contents->tableless, 0);
}

static void grade_contents(student_t *student, contents_t *contents)
{
    const sheet_t *const blank = contents->blank->len ? contents->blank->pdata[0] : NULL;
    const bool has_filled = contents->filled->len > 0;
    const bool has_work = has_filled || contents->results->len > 0 || contents->unread->len > 0;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    LAB_EACH (char, path, contents->results)
        g_ptr_array_add(folders,
                        g_memdup2(&(results_folder_t){path, path}, sizeof(results_folder_t)));
    grade_t *const grade = grade_new(student->submission);
    /* A template that was left beside the real work is not the submission. */
    marking_grade(&contents->grader->marking, has_work ? contents->filled : contents->blank,
                  folders, grade);
    student->grade = grade;
    student->timings = g_strdup(grade->timings);
    if (blank)
        grade_notice(grade, "%s is blank%s", blank->shown, has_work ? ", and was passed over" : "");
    if (!has_work && !blank)
        explain_emptiness(student, contents, grade);
    else if (!has_filled && contents->results->len > 0)
        grade_notice(grade, "no filled answer sheet came with the results");
    note_the_rest(contents, has_filled, grade);
}

static bool search(const student_t *student, contents_t *contents, GError **error)
{
    for (guint i = 0; i < student->paths->len; i++) {
        const char *const path = student->paths->pdata[i];
        if (!(student->origin == ORIGIN_PATH ? contents_add_named(contents, path, error)
                                             : contents_add(contents, path, error)))
            return false;
    }
    return true;
}

static void hide_scratch(student_t *student, scratch_t *scratch)
{
    grade_t *const grade = student->grade;
    scratch_hide(scratch, &grade->problem);
    for (guint i = 0; i < grade->notices->len; i++)
        scratch_hide(scratch, (char **)&grade->notices->pdata[i]);
    LAB_EACH (mark_t, mark, grade->marks)
        scratch_hide(scratch, &mark->detail);
}

bool submission_grade(student_t *student, const grader_t *grader, GError **error)
{
    g_autoptr(contents_t) contents = contents_new(grader);
    g_autoptr(GError) problem = NULL;
    if (search(student, contents, &problem)) {
        grade_contents(student, contents);
    } else if (error_is(problem, PLAB_ERROR_INPUT)) {
        student->grade = grade_new(student->submission);
        marking_grade(&grader->marking, NULL, NULL, student->grade);
        grade_add_problem(student->grade, problem->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    hide_scratch(student, grader->scratch);
    if (student->origin == ORIGIN_PATH) {
        student->name = g_strdup(student->grade->student_name);
        student->id = g_strdup(student->grade->student_id);
    }
    return true;
}
