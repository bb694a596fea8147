/* Gradescope: the zip that it builds an autograder from, and the results that this gives. */
#include <math.h>
#include <string.h>

#include "analysis/class/class.h"
#include "analysis/lab/handout.h"
#include "analysis/report/gradescope.h"

#define AUTOGRADER_FILE_LIMIT (64 * MIB)

/* The zip */

typedef struct {
    arena_t *arena;
    GArray *entries; /* of zip_entry_t */
} packing_t;

static bool add_file(packing_t packing, const char *name, const char *path, bool is_program,
                     GError **error)
{
    GBytes *const bytes = arena_keep(packing.arena, file_read(path, AUTOGRADER_FILE_LIMIT, error),
                                     (GDestroyNotify)g_bytes_unref);
    if (bytes)
        g_array_append_val(packing.entries, ((zip_entry_t){name, g_bytes_get_data(bytes, NULL),
                                                           g_bytes_get_size(bytes), is_program}));
    return bytes != NULL;
}

GBytes *autograder_zip(const lab_t *lab, const char *rubric_path, GError **error)
{
    g_autoptr(arena_t) arena = arena_new();
    const packing_t packing = {arena, arena_array(arena, sizeof(zip_entry_t))};
    g_autoptr(GPtrArray) names = lab_files(lab, FILES_FOR_GRADING, NULL, error);
    if (!names ||
        !add_file(packing, "setup.sh", arena_take(arena, home_path("configs/autograder/setup.sh")),
                  true, error) ||
        !add_file(packing, "run_autograder",
                  arena_take(arena, home_path("configs/autograder/run_autograder")), true, error) ||
        !add_file(packing, "source.tar.gz", arena_take(arena, home_path("source.tar.gz")), false,
                  error) ||
        !add_file(packing, "rubric.ini", rubric_path ? rubric_path : "/dev/null", false, error))
        return NULL;
    if (lab->exercises->len > 0) /* the scripts look for it */
        g_array_append_val(packing.entries, ((zip_entry_t){.name = "has-exercises"}));
    g_ptr_array_add(names, g_strdup(LAB_SETTINGS_FILE));
    /* A layout, or a lab of exercises alone, may have none. */
    if (folder_has(lab->folder, LAB_SHEET_FILE))
        g_ptr_array_add(names, g_strdup(LAB_SHEET_FILE));
    /* A lab with no `name` is called after its folder, and givens are drawn from that. */
    const bool fits = *lab->name && *lab->name != '.' && !strpbrk(lab->name, "/\\");
    EACH (const char, name, names) {
        const char *const path = arena_take(arena, g_build_filename(lab->folder, name, NULL));
        const char *const inside = arena_format(arena, "lab/%s/%s", fits ? lab->name : "lab", name);
        if (!add_file(packing, inside, path, g_file_test(path, G_FILE_TEST_IS_EXECUTABLE), error))
            return NULL;
    }
    return zip_of(array_item(packing.entries, 0), packing.entries->len);
}

/* The results */

/* Short answers, prose and graphs are marked in Gradescope itself. */
static bool is_scored(const mark_t *mark)
{
    return mark->kind == MARK_SCORED || mark_is_code(mark);
}

static double max_score_of(const grade_t *grade)
{
    double sum = 0;
    EACH (const mark_t, mark, grade->marks)
        sum += is_scored(mark) ? mark->points : 0;
    return points_tidy(sum);
}

double autograder_max_score(const marking_t *marking)
{
    g_autoptr(class_t) class = class_new(marking, inbox_new());
    handin_t *const nobody = inbox_add(class->inbox, ORIGIN_PATH, "");
    return max_score_of(class_add_student(class, nobody, class_empty_grade(marking, ""))->grade);
}

static void add_mark(json_t *results, const mark_t *mark, bool earns)
{
    g_autofree char *detail = feedback_detail(mark);
    g_autofree char *output = g_strdup_printf("%s: %s", verdict_name(mark->verdict), detail);
    /* A student can race the code at home, so its result gives nothing away. */
    const gradescope_test_t test = {
        .name = mark->name,
        .output = mark_is_code(mark) ? detail : output,
        .has_passed =
            mark->is_awarded ? mark->awarded == mark->points : verdict_earns(mark->verdict),
        .score = earns ? mark_earned(mark) : 0,
        .max_score = is_scored(mark) ? mark->points : NAN,
        .visibility = mark_is_code(mark) ? GRADESCOPE_AT_ONCE : NULL,
    };
    gradescope_add_test(results, test);
}

/* What the student must put right before the due date; NULL if there is nothing. */
static char *alarm_of(const grade_t *grade, bool is_withheld)
{
    if (grade->problem)
        return g_strdup_printf("Your submission could not be marked in full: %s.\nHand in the "
                               "sheet as Markdown (.md), with its "
                               "results folder if it has one.\n",
                               grade->problem);
    return is_withheld ? g_strdup_printf("This scores 0 for now: %s.\n", grade->withheld) : NULL;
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
    g_autofree char *submission = gradescope_harmless(grade->submission);
    g_autofree char *flags = texts_join(student->flags, " | ", " | ");
    const tally_t brief = grade_tally_kind(grade, MARK_SHORT);
    return json_pack("{s:s, s:f, s:o, s:o, s:o, s:f, s:f, s:o, s:o}", "submission", submission,
                     "max_score", max_score_of(grade), "name", json_text(student->name), "id",
                     json_text(student->id), "sheet_id", json_text(grade->student_id),
                     "short_answers", brief.score, "max_short_answers", brief.max_score, "total",
                     json_measure(student_total(student)), "review", json_text(flags));
}

json_t *autograder_results(const class_t *class, const student_t *student)
{
    const grade_t *const grade = student->grade;
    const char *const visibility = config_text(class->marking.rubric, "gradescope", "visibility");
    const bool is_delayed = strcmp(visibility, GRADESCOPE_AT_ONCE) != 0;
    const bool is_withheld = grade->withheld && !student->total.is_awarded;
    g_autofree char *alarm = alarm_of(grade, is_withheld);
    g_autofree char *summary = feedback_summary(student);
    const char *const later = strcmp(visibility, "after_due_date") == 0
                                  ? "Your marks will be shown after the due date.\n"
                                  : "Your marks will be shown when they are published.\n";
    g_autoptr(GString) output = g_string_new(alarm);
    /* With a download of one's own, these are about that student alone. */
    for (guint i = 0; !class->inbox->is_class && i < student->flags->len; i++)
        g_string_append_printf(output, "Note: %s.\n", (const char *)student->flags->pdata[i]);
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
        if (mark->kind != MARK_FOR_PERSON || mark_is_code(mark))
            add_mark(results, mark, !is_withheld);
    }
    return results;
}
