#include "analysis/class/submission.h"

#include <string.h>

#include "analysis/class/choice.h"
#include "analysis/class/results_marks.h"
#include "analysis/core/pattern.h"

enum {
    LISTED_LIMIT = 8
};

/* One way to grade a submission: with one of its results folders, or with none. */
typedef struct {
    grade_t *grade;
    const char *folder;
    char *timings;
} attempt_t;

static void attempt_clear(attempt_t *attempt)
{
    grade_free(attempt->grade);
    g_free(attempt->timings);
}

static char *listed(const GPtrArray *items, const char *separator)
{
    GString *const list = g_string_new(NULL);
    for (guint i = 0; i < MIN(items->len, LISTED_LIMIT); i++)
        g_string_append_printf(list, "%s%s", i ? separator : "", (const char *)items->pdata[i]);
    if (items->len > LISTED_LIMIT)
        g_string_append_printf(list, "%sand %u more", separator, items->len - LISTED_LIMIT);
    return g_string_free(list, false);
}

static void add_problem(grade_t *grade, const char *problem)
{
    g_autofree char *before = grade->problem;
    grade->problem = before ? g_strconcat(before, "; ", problem, NULL) : g_strdup(problem);
}

static void drop_line_numbers(grade_t *grade)
{
    static pattern_t line = {.source = "^line [0-9]+[,:] "};
    LAB_EACH (mark_t, mark, grade->marks) {
        g_autofree char *detail = mark->detail;
        mark->detail = detail ? pattern_replace(&line, detail, "") : NULL;
    }
}

/* `sheet` and `folder` may each be NULL. */
static attempt_t attempt(const char *submission, const found_sheet_t *sheet, const char *folder,
                         marking_t marking)
{
    attempt_t made = {.grade = grade_new(submission), .folder = folder};
    g_autoptr(GError) problem = NULL;
    g_autoptr(evidence_t) evidence = folder ? evidence_open(folder, &problem) : NULL;
    marking.evidence = evidence;
    if (sheet || marking_is_fixed(&marking))
        check_sheet(sheet ? sheet->sheet : NULL, &marking, made.grade);
    /* With no sheet, "its tables are not there" would only bury the reason. */
    if (!sheet)
        g_ptr_array_set_size(made.grade->notices, 0);
    else if (sheet->is_converted)
        drop_line_numbers(made.grade);
    results_mark(&marking, made.grade, problem ? NULL : &problem);
    if (problem)
        add_problem(made.grade, problem->message);
    made.timings = evidence ? results_timings(evidence) : NULL;
    return made;
}

static bool is_better(const attempt_t *one, const attempt_t *other)
{
    if (!one->grade->problem != !other->grade->problem)
        return !one->grade->problem;
    /* A folder that lacks the readings leaves them all plausible, which must not win. */
    const tally_t first = grade_tally(one->grade, NULL);
    const tally_t second = grade_tally(other->grade, NULL);
    if (first.verdicts[VERDICT_RIGHT] != second.verdicts[VERDICT_RIGHT])
        return first.verdicts[VERDICT_RIGHT] > second.verdicts[VERDICT_RIGHT];
    return first.score > second.score;
}

/* People hand in a second run, or a profile of their own, beside the run that they wrote up. */
static attempt_t best_attempt(const char *submission, const found_sheet_t *sheet,
                              const contents_t *contents)
{
    const GPtrArray *const results = contents->results;
    const marking_t marking = contents->grader->marking;
    const bool is_usable = results->len > 0 && results->len <= SUBMISSION_RESULTS_LIMIT;
    attempt_t best = attempt(submission, sheet, is_usable ? results->pdata[0] : NULL, marking);
    for (guint i = 1; is_usable && i < results->len; i++) {
        attempt_t next = attempt(submission, sheet, results->pdata[i], marking);
        const bool wins = is_better(&next, &best);
        attempt_clear(wins ? &best : &next);
        best = wins ? next : best;
    }
    if (results->len < 2)
        return best;
    g_autofree char *folders = listed(results, ", ");
    g_autofree char *note = g_strdup_printf(
        "there are %u results folders (%s); %s%s", results->len, folders,
        is_usable ? "the one that confirms most was used: " : "name the one to check",
        is_usable ? best.folder : "");
    if (is_usable)
        grade_notice(best.grade, "%s", note);
    else
        add_problem(best.grade, note);
    return best;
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
        add_problem(grade, unread);
    g_autofree char *passed_over = listed(contents->passed_over, "; ");
    if (*passed_over && grade->problem)
        add_problem(grade, passed_over);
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
    add_problem(grade, problem);
    if (is_one_file)
        g_ptr_array_set_size(contents->images->len ? contents->images : contents->tableless, 0);
}

static void grade_contents(student_t *student, contents_t *contents)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) problem = NULL;
    const found_sheet_t *const blank = contents->blank->len ? contents->blank->pdata[0] : NULL;
    const bool has_filled = contents->filled->len > 0;
    const bool has_work = has_filled || contents->results->len > 0 || contents->unread->len > 0;
    /* A template that was left beside the real work is not the submission. */
    const found_sheet_t *sheet = has_work ? NULL : blank;
    if (has_filled)
        sheet = choose_sheet(contents, notices, &problem);

    const attempt_t best = best_attempt(student->submission, sheet, contents);
    grade_t *const grade = best.grade;
    student->grade = grade;
    student->timings = best.timings;
    if (problem)
        add_problem(grade, problem->message);
    else
        g_ptr_array_extend_and_steal(grade->notices, g_steal_pointer(&notices));
    if (blank)
        grade_notice(grade, "%s is blank%s", blank->path, has_work ? ", and was passed over" : "");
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
        student->grade = attempt(student->submission, NULL, NULL, grader->marking).grade;
        add_problem(student->grade, problem->message);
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
