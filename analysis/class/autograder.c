/* Gradescope: the zip that it builds an autograder from, and the results that this gives. */
#include "analysis/class/class.h"
#include "analysis/lab/handout.h"
#include "analysis/report/gradescope.h"

#define AUTOGRADER_FILE_LIMIT (64 * MIB)

/* The zip */

static bool add_file(arena_t *arena, GArray *entries, const char *name, const char *path,
                     bool is_program, GError **error)
{
    GBytes *const bytes = arena_bytes(arena, file_read(path, AUTOGRADER_FILE_LIMIT, error));
    if (bytes)
        APPEND(entries, zip_entry_t, name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
               is_program);
    return bytes != NULL;
}

GBytes *autograder_zip(arena_t *arena, const lab_t *lab, const char *rubric_path, GError **error)
{
    GArray *const entries = arena_array(arena, sizeof(zip_entry_t));
    g_autoptr(GPtrArray) names = lab_files(lab, FILES_FOR_GRADING, NULL, error);
    g_autofree char *setup = home_path("configs/autograder/setup.sh");
    g_autofree char *script = home_path("configs/autograder/run_autograder");
    g_autofree char *sources = home_path("source.tar.gz");
    if (!names || !add_file(arena, entries, "setup.sh", setup, true, error) ||
        !add_file(arena, entries, "run_autograder", script, true, error) ||
        !add_file(arena, entries, "source.tar.gz", sources, false, error) ||
        !add_file(arena, entries, "rubric.ini", rubric_path ? rubric_path : "/dev/null", false,
                  error))
        return NULL;
    if (lab->exercises->len > 0) /* the scripts look for it */
        APPEND(entries, zip_entry_t, .name = "has-exercises");
    g_ptr_array_add(names, g_strdup(LAB_SETTINGS_FILE));
    /* A layout, or a lab of exercises alone, may have none. */
    if (folder_has(lab->folder, LAB_SHEET_FILE))
        g_ptr_array_add(names, g_strdup(LAB_SHEET_FILE));
    /* A lab with no `name` is called after its folder, and givens are drawn from that. */
    const bool fits = *lab->name && *lab->name != '.' && !strpbrk(lab->name, "/\\");
    EACH (const char, name, names) {
        const char *const path = arena_path(arena, lab->folder, name);
        const char *const inside = arena_format(arena, "lab/%s/%s", fits ? lab->name : "lab", name);
        if (!add_file(arena, entries, inside, path, g_file_test(path, G_FILE_TEST_IS_EXECUTABLE),
                      error))
            return NULL;
    }
    return zip_of(arena, array_item(entries, 0), entries->len);
}

/* The results */

/* Short answers, prose and graphs are marked in Gradescope itself. */
double autograder_max_score(const grade_t *grade)
{
    return points_tidy(grade_tally_kind(grade, MARK_SCORED | MARK_CODE).max_score);
}

static void add_mark(arena_t *arena, json_t *results, const mark_t *mark, bool earns)
{
    const char *const detail = feedback_detail(arena, mark);
    /* A student can race the code at home, so its result gives nothing away. */
    const gradescope_test_t test = {
        .name = mark->name,
        .output = mark->kind == MARK_CODE
                      ? detail
                      : arena_format(arena, "%s: %s", verdict_name(mark->verdict), detail),
        .has_passed =
            mark->is_awarded ? mark->awarded == mark->points : verdict_earns(mark->verdict),
        .score = earns ? mark_earned(mark) : 0,
        .max_score = mark->kind == MARK_SHORT ? NAN : mark->points,
        .visibility = mark->kind == MARK_CODE ? GRADESCOPE_AT_ONCE : NULL,
    };
    gradescope_add_test(results, test);
}

/* What the student must put right before the due date; NULL if there is nothing. */
static const char *alarm_of(const grade_t *grade, bool is_withheld)
{
    if (grade->problem)
        return arena_format(grade->arena,
                            "Your submission could not be marked in full: %s.\nHand in the "
                            "sheet as Markdown (.md), with its results folder if it has one.\n",
                            grade->problem);
    return is_withheld ? arena_format(grade->arena, "This scores 0 for now: %s.\n", grade->withheld)
                       : NULL;
}

/* All that is shown early. It must be the same for right answers as for wrong ones. */
static void add_receipt(json_t *results, const grade_t *grade, const char *alarm)
{
    size_t typed = 0;
    EACH (const mark_t, mark, grade->marks)
        typed += mark->typed && mark->kind != MARK_FOR_PERSON ? 1 : 0;
    g_autofree char *read =
        g_strdup_printf("Read: %s, with %zu answers filled in.", grade->contents->str, typed);
    if (alarm || grade->contents->len)
        gradescope_add_test(results, (gradescope_test_t){.name = "Reading the submission",
                                                         .output = alarm ? alarm : read,
                                                         .has_passed = !alarm,
                                                         .max_score = alarm ? 0 : NAN,
                                                         .visibility = GRADESCOPE_AT_ONCE});
}

static json_t *extra_data_of(const student_t *student)
{
    const grade_t *const grade = student->grade;
    g_autofree char *submission = gradescope_harmless(student->handin->submission);
    g_autofree char *flags = texts_join(student->flags, " | ", " | ");
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    return json_pack("{s:s, s:f, s:o, s:o, s:o, s:f, s:f, s:o, s:o}", "submission", submission,
                     "max_score", autograder_max_score(grade), "name", json_text(student->name),
                     "id", json_text(student->id), "sheet_id", json_text(grade->student_id),
                     "short_answers", brief.score, "max_short_answers", brief.max_score, "total",
                     json_measure(student_total(student)), "review", json_text(flags));
}

json_t *autograder_results(const class_t *class, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const char *const visibility = config_text(class->marking.rubric, "gradescope", "visibility");
    const bool is_delayed = strcmp(visibility, GRADESCOPE_AT_ONCE) != 0;
    const bool is_withheld = grade->withheld && !student->total.is_awarded;
    const char *const alarm = alarm_of(grade, is_withheld);
    const char *const summary = feedback_summary(student);
    const char *const later = strcmp(visibility, "after_due_date") == 0
                                  ? "Your marks will be shown after the due date.\n"
                                  : "Your marks will be shown when they are published.\n";
    g_autoptr(GString) output = g_string_new(alarm);
    /* With a download of one's own, these are about that student alone. */
    EACH (const char, flag, class->inbox->is_class ? NULL : student->flags)
        g_string_append_printf(output, "Note: %s.\n", flag);
    g_string_append(output, is_delayed ? later : summary);

    json_t *const results = gradescope_new(output->str, visibility, extra_data_of(student));
    if (alarm || is_delayed)
        add_receipt(results, grade, alarm);
    if (is_delayed)
        gradescope_add_test(results, (gradescope_test_t){.name = "Summary",
                                                         .output = summary,
                                                         .has_passed = grade_is_perfect(grade),
                                                         .max_score = NAN});
    EACH (const mark_t, mark, grade->marks) {
        if (mark->kind != MARK_FOR_PERSON)
            add_mark(class->arena, results, mark, !is_withheld);
    }
    return results;
}
