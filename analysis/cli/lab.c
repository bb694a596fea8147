/* The commands that write a lab, and that a student measures it with. */
#include "analysis/cli/cli.h"

#include "analysis/catalogue/studies.h"
#include "analysis/lab/exercises.h"
#include "analysis/lab/handout.h"
#include "analysis/lab/lab_run.h"
#include "analysis/marking/marking.h"
#include "analysis/report/writers.h"

/* plab lab */

#define EXAMPLE_LAB "labs/example"

static void print_line(const char *text)
{
    g_autofree char *printable = terminal_escape(text);
    puts(printable);
}

/* The copy gets a name of its own, as the givens are drawn from that. */
static bool rename_copy(const char *folder, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *name =
        g_strcanon(g_path_get_basename(whole), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    g_autofree char *line = g_strconcat("\nname = ", name, "\n", NULL);
    g_autofree char *path = g_build_filename(folder, LAB_SETTINGS_FILE, NULL);
    g_autofree char *text = text_read(path, MIB, error);
    if (!text)
        return false;
    g_autoptr(GString) settings = g_string_new(text);
    g_string_replace(settings, "\nname = example\n", line, 1);
    return file_write(path, settings->str, settings->len, error);
}

static bool make_new(const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder, NULL);
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && (!names || *names))
        return fail_input(error, "%s is there already; name a new folder", folder);
    g_autofree char *example = home_path(EXAMPLE_LAB);
    if (!folder_copy(example, folder, error) || !rename_copy(folder, error))
        return false;
    printf("Wrote a small lab to %s. Edit its " LAB_SHEET_FILE " and " LAB_SETTINGS_FILE
           ", then run `plab lab check %s`.\n",
           folder, folder);
    return true;
}

static bool check(const call_t *call, const char *name, GError **error)
{
    g_autofree char *folder = lab_find(name, error);
    if (!folder)
        return false;
    g_autoptr(GError) faults = NULL;
    g_autoptr(lab_t) lab = lab_load(all_studies(), name, &faults);
    if (!lab || !lab_check_doubts(lab, &faults)) {
        print_line(faults->message);
        *call->status = EXIT_WRONG_ANSWERS;
        return true;
    }
    if (lab->is_handout) {
        printf("%s is sound: a student's copy, with nothing to mark by.\n", folder);
        return true;
    }
    g_autoptr(config_t) rubric = config_load(NULL, error);
    if (!rubric)
        return false;
    grade_t *const blank = grade_new(lab->arena);
    marking_judge(&(marking_t){.lab = lab, .rubric = rubric, .is_named = true}, NULL, NULL, blank);
    g_autoptr(GString) parts = g_string_new(NULL);
    if (lab->questions->len > 0)
        list_append(parts, "; ",
                    "%u questions, %zu cells worth %s points, and %s points for a person to give",
                    g_strv_length(lab->parts), grade_tally(blank, NULL).count,
                    number_exact(grade_tally(blank, NULL).max_score).text,
                    number_exact(grade_tally_kind(blank, MARK_FOR_PERSON).max_score).text);
    double code_points = 0;
    EACH (const lab_exercise_t, exercise, lab->exercises)
        code_points += exercise->max_points;
    if (lab->exercises->len > 0)
        list_append(parts, "; ", "%u exercise%s worth %s points", lab->exercises->len,
                    plural(lab->exercises->len), number_exact(code_points).text);
    printf("%s is sound: %s.\n", folder, parts->str);
    return true;
}

static void print_names(const char *heading, const GPtrArray *names)
{
    g_autofree char *joined = texts_join(names, ", ", ", ");
    g_autofree char *line = g_strconcat(heading, joined, NULL);
    if (names->len > 0)
        print_line(line);
}

static bool hand_out(const lab_t *lab, const char *out, GError **error)
{
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) copied = lab_files(lab, FILES_FOR_STUDENTS, left_out, error);
    if (!copied || !handout_write(lab, out, error))
        return false;
    printf("Wrote the student's copy to %s, without formulas, hints and comments. It builds.\n",
           out);
    print_names("Copied as they are: ", copied);
    print_names("Left out, as private or not named by a command or `files`: ", left_out);
    if (lab->questions->len > 0)
        printf("Each student runs: plab measure --lab %s --student ID\n", out);
    if (lab->exercises->len > 0)
        printf("Each student races a file with: plab race --lab %s FILE\n", out);
    return true;
}

/* A lab that measures nothing yet is shown every study's. */
static bool print_tables(const lab_t *lab)
{
    const bool shows_all = !*lab->studies && lab->programs->len == 0;
    EACH (const lab_table_t, table, lab->tables) {
        if (!shows_all && !lab_measures(lab, table))
            continue;
        printf("%s (%s %s):", table->name, table->study ? "study" : "program",
               table->study ? table->study : table->program->name);
        EACH (const lab_column_t, column, table->columns)
            printf(" %s", column->name);
        putchar('\n');
    }
    return true;
}

bool command_lab(const call_t *call, GError **error)
{
    const char *const *const arguments = call->arguments;
    const char *const out = call_text(call, "out");
    const char *const action = arguments[0];
    const bool is_handout = g_str_equal(action, "handout");
    if (!IS_ONE_OF(action, "new", "check", "handout", "tables"))
        return fail_input(error, "there is no `plab lab %s`; use new, check, handout or tables",
                          action);
    if (is_handout != (out != NULL))
        return fail_input(error, "`plab lab handout` needs --out DIR, and nothing else takes it");
    if (g_str_equal(action, "new"))
        return make_new(arguments[1], error);
    if (g_str_equal(action, "check"))
        return check(call, arguments[1], error);
    g_autoptr(lab_t) lab = lab_load(all_studies(), arguments[1], error);
    return lab && (is_handout ? hand_out(lab, out, error) : print_tables(lab));
}

/* plab measure */

bool command_measure(const call_t *call, GError **error)
{
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    if (!lab)
        return false;
    const lab_run_t wanted = {
        .lab = lab,
        .student = call_text(call, "student"),
        .only = call_text(call, "only"),
        .out_dir = call_text(call, "out"),
        .is_readings_only = true,
        .tell_gaps = answer_key_tell_gaps,
        .is_again = call_has(call, "again"),
    };
    if (!lab_run(&wanted, call->config, call_measuring(call, NULL), error))
        return false;
    cli_progress_end();
    g_autofree char *sheet = g_build_filename(wanted.out_dir, LAB_SHEET_NAME, NULL);
    printf("Fill in %s from the tables in " READINGS_FOLDER
           "/ beside it, and hand in the whole folder%s.\n",
           sheet, lab->exercises->len ? ", with the code that you edit" : "");
    return true;
}

/* plab worksheet */

/* As the lab's first study was measured with them, or else the defaults. */
static config_t *settings_of(const lab_t *lab, const char *folder, GError **error)
{
    g_autoptr(raw_t) raw = *lab->studies ? raw_open(folder, *lab->studies, NULL) : NULL;
    return raw ? g_steal_pointer(&raw->config) : config_load(NULL, error);
}

static void print_sheet(const givens_t *givens, const answer_key_t *key)
{
    g_autofree char *markdown = worksheet_markdown(givens, key);
    fputs(markdown, stdout);
}

static bool print_key(const lab_t *lab, const char *student, const char *folder, GError **error)
{
    if (!lab_can_mark(lab, error))
        return false;
    g_autoptr(arena_t) arena = arena_new();
    const evidence_t *const evidence = evidence_open(arena, folder, folder, error);
    if (!evidence)
        return false;
    if (evidence->lab && !lab->argument && !g_str_equal(evidence->lab, lab->name))
        return fail_input(error, "%s was measured for another lab; name that with --lab", folder);
    if (lab->has_givens && student && evidence->student &&
        !givens_same_student(student, evidence->student))
        return fail_input(error, "%s was measured for another student; leave out --student",
                          folder);
    if (!student)
        student = evidence->student;
    g_autoptr(config_t) config = settings_of(lab, folder, error);
    if (!config || !givens_check_student(lab, student, error))
        return false;

    const givens_t givens = {lab, student};
    g_autoptr(answer_key_t) key = answer_key_new(&givens, evidence->report, config);
    print_sheet(&givens, key);
    if (key->empty_cells > 0)
        g_message("%zu cells stay empty, as %s has no numbers for them%s%s", key->empty_cells,
                  folder, key->gaps->len ? "; the first reading that it lacks is " : "",
                  key->gaps->len ? ((const lab_cell_t *)key->gaps->pdata[0])->name : "");
    return true;
}

bool command_worksheet(const call_t *call, GError **error)
{
    const char *const from = call_text(call, "from");
    const char *const student = call_text(call, "student");
    g_autoptr(lab_t) lab = lab_load(all_studies(), call_text(call, "lab"), error);
    if (!lab)
        return false;
    if (from)
        return print_key(lab, student, from, error);
    /* A blank sheet is for handing out, and must not show a key. */
    if ((!lab->is_handout && !lab_check_doubts(lab, error)) ||
        !givens_check_student(lab, student, error))
        return false;
    const givens_t givens = {lab, student};
    print_sheet(&givens, NULL);
    return true;
}
