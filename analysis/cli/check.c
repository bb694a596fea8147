#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/class/download.h"
#include "analysis/class/gradebook.h"
#include "analysis/class/marks_csv.h"
#include "analysis/class/pages.h"
#include "analysis/class/pandoc.h"
#include "analysis/class/person.h"
#include "analysis/class/summary.h"
#include "analysis/cli/commands.h"
#include "analysis/core/files.h"
#include "analysis/marking/feedback.h"

typedef struct {
    gboolean as_json;
    gboolean as_csv;
    char *config;
    char *lab;
    char *marks;
    char *feedback;
    char *summary;
    char *canvas;
} options_t;

static void options_clear(options_t *options)
{
    char *const texts[] = {options->config,   options->lab,     options->marks,
                           options->feedback, options->summary, options->canvas};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options_t, options_clear)

/* Somebody may take --canvas for an input, and name their only copy of the course's grades. */
static bool check_output(const char *path, const char *our_start, GError **error)
{
    if (!path)
        return true;
    if (!file_check_target(path, error))
        return false;
    g_autofree char *old = NULL;
    if (!g_file_get_contents(path, &old, NULL, NULL) || !*old ||
        g_regex_match_simple(our_start, old, G_REGEX_RAW, 0))
        return true;
    return fail_input(error, "%s would be overwritten, and plab did not write it; give a new name",
                      path);
}

static bool is_same_path(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

/* Before the work, which may take minutes. */
static bool check_options(const options_t *options, GError **error)
{
    if (options->as_json && options->as_csv)
        return fail_input(error, "give --json or --csv, not both");
    if (is_same_path(options->marks, options->canvas) ||
        is_same_path(options->marks, options->summary) ||
        is_same_path(options->canvas, options->summary))
        return fail_input(error, "give --marks, --summary and --canvas a file each");
    if (options->feedback && !folder_make(options->feedback, error))
        return false;
    if (options->marks && !g_file_test(options->marks, G_FILE_TEST_EXISTS) &&
        !file_check_target(options->marks, error))
        return false;
    return check_output(options->summary, "^" SUMMARY_TITLE "\n", error) &&
           check_output(options->canvas, "^" CANVAS_COLUMNS "[^\n]*\nPoints Possible,", error);
}

/* *rows stays NULL if there is no such file yet. */
static bool read_marks(const char *path, GArray **rows, GError **error)
{
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = text_read(path, MARKS_BYTES_LIMIT, error);
    if (!text)
        return false;
    *rows = marks_csv_parse(text, error);
    if (!*rows)
        g_prefix_error(error, "%s: ", path);
    return *rows != NULL;
}

static class_t *grade_all(char *const *paths, const marking_t *marking, bool is_one_student,
                          GError **error)
{
    g_autoptr(scratch_t) scratch = scratch_new();
    const grader_t grader = {.marking = *marking, .convert = pandoc_markdown, .scratch = scratch};
    g_autoptr(class_t) class = download_open(paths, &grader, is_one_student, error);
    if (!class || !class_grade(class, &grader, error))
        return NULL;
    return g_steal_pointer(&class);
}

static bool save_and_free(const char *path, char *text, GError **error)
{
    const bool is_saved = file_write(path, text, strlen(text), error);
    g_free(text);
    return is_saved;
}

static bool use_marks(class_t *class, const char *path, const GArray *rows, GError **error)
{
    if (!rows)
        return save_and_free(path, person_blank_marks(class), error);
    if (person_apply(class, rows, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static bool write_files(const class_t *class, const marking_t *marking, const options_t *options,
                        GError **error)
{
    const char *const title = config_text(marking->rubric, "canvas", "assignment");
    if (options->feedback && !pages_write(class, marking->lab, options->feedback, error))
        return false;
    if (options->summary && !save_and_free(options->summary, summary_page(class), error))
        return false;
    return !options->canvas ||
           save_and_free(options->canvas,
                         gradebook_for_canvas(class, *title ? title : marking->lab->name), error);
}

static void print_and_free(char *text)
{
    fputs(text, stdout);
    g_free(text);
}

static void print_json(const class_t *class, const config_t *rubric)
{
    g_autoptr(json_t) results = json_array();
    for (guint i = 0; i < class->students->len; i++)
        json_array_append_new(results, feedback_gradescope(class->students->pdata[i], rubric));
    print_and_free(json_print(class->is_class ? results : json_array_get(results, 0)));
}

static void print_grades(const class_t *class, const marking_t *marking, const options_t *options)
{
    const student_t *const first = class->students->pdata[0];
    if (options->as_json) {
        print_json(class, marking->rubric);
    } else if (options->as_csv || class->is_class) {
        print_and_free(gradebook_header(marking->lab));
        for (guint i = 0; i < class->students->len && !ferror(stdout); i++)
            print_and_free(gradebook_row(marking->lab, class->students->pdata[i]));
    } else if (first->grade->marks->len + first->grade->notices->len + first->flags->len > 0) {
        print_and_free(feedback_text(first));
    }
    fflush(stdout);
}

static int print_notices(const class_t *class)
{
    int status = EXIT_SUCCESS;
    for (guint i = 0; i < class->students->len; i++) {
        const student_t *const student = class->students->pdata[i];
        const grade_t *const grade = student->grade;
        if (grade->problem) {
            g_autofree char *label = student_label(student);
            g_autofree char *whose = g_strconcat(label, ": ", grade->problem, NULL);
            cli_notice(class->is_class && !strstr(grade->problem, label) ? whose : grade->problem);
            status = EXIT_BAD_INPUT;
        } else if (!grade_is_perfect(grade)) {
            status = MAX(status, EXIT_WRONG_ANSWERS);
        }
    }
    for (guint i = 0; i < class->notices->len; i++)
        cli_notice(class->notices->pdata[i]);
    if (class->is_class) {
        g_autofree char *brief = summary_brief(class);
        cli_notice(brief);
    }
    return status;
}

static int check(char *const *paths, const marking_t *marking, const options_t *options,
                 GError **error)
{
    g_autoptr(GArray) marks = NULL;
    if (!check_options(options, error) || !read_marks(options->marks, &marks, error))
        return EXIT_BAD_INPUT;
    g_autoptr(class_t) class = grade_all(paths, marking, options->as_json, error);
    if (!class || (options->marks && !use_marks(class, options->marks, marks, error)) ||
        !write_files(class, marking, options, error))
        return EXIT_BAD_INPUT;
    if (options->marks && !marks)
        g_ptr_array_add(class->notices,
                        g_strdup_printf("%s is new: fill in its points and comments, and run this "
                                        "command again",
                                        options->marks));
    print_grades(class, marking, options);
    return print_notices(class);
}

static int run(const command_t *command, int argc, char **argv, GError **error)
{
    g_auto(options_t) options = {0};
    const GOptionEntry entries[] = {
        {"lab", 0, 0, G_OPTION_ARG_FILENAME, &options.lab,
         "A shipped lab or a lab's folder; it gives everybody the same maximum", "LAB"},
        {"marks", 0, 0, G_OPTION_ARG_FILENAME, &options.marks,
         "A person's points and comments; written, to fill in, if it is not there", "FILE"},
        {"feedback", 0, 0, G_OPTION_ARG_FILENAME, &options.feedback,
         "Write a page for each student here", "DIR"},
        {"summary", 0, 0, G_OPTION_ARG_FILENAME, &options.summary,
         "Write the class's worst questions, slips and similar pairs, in Markdown", "FILE"},
        {"canvas", 0, 0, G_OPTION_ARG_FILENAME, &options.canvas,
         "Write the totals as a CSV that Canvas imports", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.as_json,
         "Print Gradescope's results.json; for several paths, an array of them", NULL},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &options.as_csv,
         "Print a gradebook even for one submission", NULL},
        OPTION_CONFIG(options.config),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) paths = cli_parse(command, entries, argc, argv, error);
    if (!paths)
        return EXIT_BAD_INPUT;
    g_autoptr(config_t) rubric = config_load(options.config, error);
    if (!rubric)
        return EXIT_BAD_INPUT;
    g_autoptr(lab_t) lab = lab_load(options.lab, error);
    if (!lab || !lab_can_mark(lab, error))
        return EXIT_BAD_INPUT;
    const marking_t marking = {.lab = lab, .rubric = rubric, .is_named = options.lab != NULL};
    return check(paths, &marking, &options, error);
}

const command_t command_check = {
    .name = "check",
    .arguments = "PATH...",
    .min_arguments = 1,
    .max_arguments = -1,
    .summary = "grade answer sheets, results folders, or a whole class's download",
    .examples = "  plab check worksheet.md\n"
                "  plab check results\n"
                "  plab check submissions/* > gradebook.csv\n"
                "  plab check submissions.zip --lab perceptron --marks marks.csv --feedback pages\n"
                "  plab check --json --config rubric.ini /autograder/submission\n",
    .run = run,
};
