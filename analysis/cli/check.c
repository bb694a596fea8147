/* The commands that grade. A check lists a download, grades it, adds people's marks, and writes. */
#include "analysis/catalogue/studies.h"
#include "analysis/class/class.h"
#include "analysis/cli/cli.h"
#include "analysis/core/writer.h"
#include "analysis/lab/handout.h"
#include "analysis/report/gradescope.h"

/* plab check */

/* The files that this run writes or adds to, up to a NULL. */
static const char *const *outputs_of(const call_t *call)
{
    GPtrArray *const paths = arena_pointers(call->arena);
    EACH (const char, flag, ARGS("marks", "summary", "canvas", "feedback")) {
        EACH (const char, path, call_texts(call, flag))
            g_ptr_array_add(paths, arena_take(call->arena, g_canonicalize_filename(path, NULL)));
    }
    /* The page goes beside one of the marks files, and only what they hold decides which. */
    GHashTable *const folders = arena_table(call->arena);
    EACH (const char, marks, call_texts(call, "marks")) {
        g_autofree char *whole = g_canonicalize_filename(marks, NULL);
        char *const folder = arena_dirname(call->arena, whole);
        if (!g_hash_table_add(folders, folder))
            continue;
        g_ptr_array_add(paths, arena_path(call->arena, folder, PAGE_NAME));
        g_ptr_array_add(paths, arena_path(call->arena, folder, PAGE_FILES));
    }
    return texts_ended(paths);
}

/*
 * Somebody may take --canvas for an input, and name their only copy of the course's grades. A file
 * that starts as ours do is an earlier release's, or else an edited one, which the writer keeps.
 */
static bool check_output(const char *path, const char *our_start, GError **error)
{
    if (!path)
        return true;
    if (!file_check_target(path, error))
        return false;
    g_autofree char *old = NULL;
    if (g_file_get_contents(path, &old, NULL, NULL) &&
        (!*old || g_regex_match_simple(our_start, old, G_REGEX_RAW, 0)))
        return writer_adopt(path, error);
    return writer_check(path, error);
}

/* Before the work, which may take minutes. */
static bool check_flags(const call_t *call, const char *const *outputs, GError **error)
{
    if (call_has(call, "json") && call_has(call, "csv"))
        return fail_input(error, "give --json or --csv, not both");
    for (const char *const *output = outputs; *output; output++) {
        if (g_strv_contains(output + 1, *output))
            return fail_input(error,
                              "%s is named twice; give --marks, --summary and --canvas a file each",
                              *output);
    }
    return (!call_has(call, "feedback") || folder_make(call_text(call, "feedback"), error)) &&
           check_output(call_text(call, "summary"), "^" SUMMARY_TITLE "\n", error) &&
           check_output(call_text(call, "canvas"), "^" CANVAS_COLUMNS "[^\n]*\nPoints Possible,",
                        error);
}

static bool save(const char *path, const char *text, GError **error)
{
    return text && writer_save(path, text, strlen(text), error);
}

/* When one student is regraded, the class's page stays as it is. */
static bool grade_with_marks(class_t *class, marks_t *marks, GError **error)
{
    const char *const folder =
        marks->folder ? arena_path(class->arena, marks->folder, PAGE_FILES) : NULL;
    g_autoptr(writer_t) files = folder ? writer_open(folder, error) : NULL;
    if (folder && !files)
        return false;
    class->files_folder =
        files ? writer_draft(files)
              : arena_take(class->arena, scratch_folder(&class->inbox->scratch, PAGE_FILES, error));
    if (!class->files_folder || !class_grade(class, error) || !marks_apply(marks, class, error) ||
        !marks_save(marks, error))
        return false;
    if (!files || marks->is_partial)
        return true;
    const char *const page = arena_path(class->arena, marks->folder, PAGE_NAME);
    writer_prune(files, "");
    return writer_commit(files, error) && save(page, page_html(marks, class, error), error);
}

static bool write_files(const call_t *call, const class_t *class, GError **error)
{
    const char *const summary = call_text(call, "summary");
    const char *const canvas = call_text(call, "canvas");
    guint awaited = 0;
    EACH (const student_t, student, class->students)
        awaited += isnan(student_total(student)) ? 1 : 0;
    if (canvas && awaited > 0)
        g_message("%s leaves out %u student%s with no final total; the gradebook's review says why",
                  canvas, awaited, plural(awaited));
    return (!call_has(call, "feedback") ||
            feedback_write_pages(class, call_text(call, "feedback"), error)) &&
           (!summary || save(summary, summary_page(class), error)) &&
           (!canvas || save(canvas, gradebook_for_canvas(class), error));
}

static char *results_text(const class_t *class)
{
    g_autoptr(json_t) results = json_array();
    EACH (const student_t, student, class->students)
        json_array_append_new(results, autograder_results(class, student));
    return json_print(class->inbox->is_class ? results : json_array_get(results, 0));
}

static void print_grades(const call_t *call, const class_t *class)
{
    const student_t *const first = class->students->pdata[0];
    const char *text = "";
    if (call_has(call, "json"))
        text = arena_take(class->arena, results_text(class));
    else if (call_has(call, "csv") || class->inbox->is_class)
        text = gradebook_csv(class);
    else if (first->grade->marks->len + first->grade->notices->len + first->flags->len > 0)
        text = feedback_text(class, first);
    cli_print(text);
}

/* Gives the exit status. */
static int print_notices(const class_t *class)
{
    int status = EXIT_SUCCESS;
    EACH (const student_t, student, class->students) {
        const char *const problem = student->grade->problem;
        if (problem)
            cli_notice(class->inbox->is_class && !strstr(problem, student->label)
                           ? arena_format(class->arena, "%s: %s", student->label, problem)
                           : problem);
        if (problem || student->is_disputed)
            status = EXIT_BAD_INPUT;
        else if (!grade_is_perfect(student->grade))
            status = MAX(status, EXIT_WRONG_ANSWERS);
    }
    EACH (const char, notice, class->inbox->notices)
        cli_notice(notice);
    if (class->inbox->is_class)
        cli_notice(summary_brief(class));
    return status;
}

static bool check(const call_t *call, const marking_t *marking, GError **error)
{
    const char *const *const outputs = outputs_of(call);
    const bool is_for_grader = *outputs || call_has(call, "json") || call_has(call, "csv");
    if ((is_for_grader && !lab_can_mark(marking->lab, error)) || !check_flags(call, outputs, error))
        return false;
    marks_t *const marks =
        call_has(call, "marks") ? marks_read(call->arena, call_texts(call, "marks"), error) : NULL;
    if (call_has(call, "marks") && !marks)
        return false;
    /* A student who works in the handout may have several runs and drafts there. */
    const bool is_own_copy =
        marking->lab->is_handout && folder_has(call->arguments[0], LAB_SETTINGS_FILE);
    const inbox_rules_t rules = {marking, is_own_copy || call_has(call, "json"), outputs};
    inbox_t *const inbox = inbox_open(call->arena, call->arguments, &rules, error);
    if (!inbox)
        return false;
    class_t *const class = class_new(marking, inbox);
    if ((inbox->is_class && !lab_can_mark(marking->lab, error)) ||
        !(marks ? grade_with_marks(class, marks, error) : class_grade(class, error)) ||
        !write_files(call, class, error))
        return false;
    print_grades(call, class);
    *call->status = print_notices(class);
    return true;
}

bool command_check(const call_t *call, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    if (!lab)
        return false;
    const marking_t marking = {
        .lab = lab, .rubric = call->config, .is_named = call_has(call, "lab")};
    if (!class_check_rubric(&marking, error))
        return false;
    g_autoptr(GError) doubts = NULL;
    if (!lab->is_handout && !lab_check_doubts(lab, &doubts))
        cli_notice(doubts->message);
    return check(call, &marking, error);
}

/* plab autograder */

/* An earlier release kept no record of its zip, which ends in a list of these entries. */
static bool adopt_earlier_zip(const char *path, GError **error)
{
    g_autoptr(GBytes) old =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read(path, RAW_FILE_LIMIT, NULL) : NULL;
    size_t size = 0;
    const char *const bytes = old ? g_bytes_get_data(old, &size) : NULL;
    bool is_ours = size > 4 && memcmp(bytes, "PK\3\4", 4) == 0;
    EACH (const char, entry, ARGS("run_autograder", "source.tar.gz", "rubric.ini"))
        is_ours = is_ours && memmem(bytes, size, entry, strlen(entry));
    return !is_ours || writer_adopt(path, error);
}

bool command_autograder(const call_t *call, GError **error)
{
    const char *const path = call_text(call, "out");
    if (!adopt_earlier_zip(path, error) || !writer_check(path, error))
        return false;
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    const marking_t marking = {.lab = lab, .rubric = call->config, .is_named = true};
    if (!lab || !lab_can_mark(lab, error) || !class_check_rubric(&marking, error) ||
        !lab_check_doubts(lab, error) || !lab_prove_copy(lab, FILES_FOR_GRADING, error))
        return false;
    GBytes *const zip = autograder_zip(call->arena, lab, call_text(call, "config"), error);
    if (!zip || !writer_save(path, g_bytes_get_data(zip, NULL), g_bytes_get_size(zip), error))
        return false;

    printf("Upload %s to Gradescope, and set the autograder's points to %s.\n", path,
           EXACT(autograder_max_score(class_empty_grade(call->arena, &marking))));
    if (strcmp(config_text(call->config, "gradescope", "visibility"), GRADESCOPE_AT_ONCE) == 0)
        cli_notice("with [gradescope] visibility = visible, students see the expected values and "
                   "formulas as soon as they submit");
    return true;
}
