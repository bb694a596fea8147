/* Grading loses nobody's file, leaks no key, and leaves no student's work behind. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "analysis/class/documents.h"
#include "analysis/core/files.h"
#include "common/text.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

#define ALL_OUTPUTS                                                                                \
    "--marks", "marks.csv", "--feedback", "pages", "--summary", "summary.md", "--canvas",          \
        "canvas.csv"

static const char *tiny_lab(void)
{
    const char *const folder = path_in(scratch_dir(), "tiny");
    require(folder_copy(CLASS_CASE("tiny"), folder, NULL));
    return folder;
}

static const char *tiny_sheet(const char *id, const char *bytes)
{
    g_autofree char *text = g_strdup_printf(
        "Student ID: %s\n\n## Q1. Bytes\n\n| Result | Answer |\n|-|-|\n| Bytes | %s |\n", id,
        bytes);
    return g_intern_string(text);
}

static void an_edited_output_is_kept_and_an_unchanged_one_replaced(void **state G_GNUC_UNUSED)
{
    static const char *const outputs[][2] = {
        {"pages/student01_1001_5001_feedback.md", "pages/student01_1001_5001_feedback.new.md"},
        {"summary.md", "summary.new.md"},
        {"canvas.csv", "canvas.new.csv"},
        {"marks.html", "marks.new.html"},
    };
    const char *const lab = tiny_lab();
    PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"), ALL_OUTPUTS);
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autofree char *longer =
            g_strconcat(read_text(lab, outputs[i][0]), "my own words\n", NULL);
        write_text(lab, outputs[i][0], longer);
    }
    write_text(lab, "marks.csv", "student,item,points\n1002,why,5\n");
    const outcome_t run =
        PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"), ALL_OUTPUTS);
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        assert_contains(read_text(lab, outputs[i][0]), "my own words");
        assert_contains(run.err, outputs[i][1]);
    }
    assert_contains(read_text(lab, "canvas.new.csv"), "student02,1002,,,,7");
    assert_contains(read_text(lab, "pages/student02_1002_5002_feedback.md"), "7 of 10");
}

static void an_earlier_releases_outputs_count_as_ours(void **state G_GNUC_UNUSED)
{
    const char *const lab = tiny_lab();
    write_text(lab, "summary.md", "# Class summary\n\nold");
    write_text(lab, "canvas.csv",
               "Student,ID,SIS User ID,SIS Login ID,Section,old\r\nPoints Possible,,,,,2\r\n");
    write_text(lab, "pages/student01_1001_5001_feedback.md", "# Feedback for old\n");
    assert_lacks(PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"), ALL_OUTPUTS).err,
                 ".new.");
    assert_lacks(read_text(lab, "canvas.csv"), "old");
}

static void the_autograder_overwrites_only_its_own_zip(void **state G_GNUC_UNUSED)
{
    const char *const lab = tiny_lab();
    const char *const settings = read_text(lab, "lab.ini");
    assert_status(PLAB_IN(lab, "autograder", "--lab", ".", "--out", "lab.ini"), 2);
    assert_string_equal(read_text(lab, "lab.ini"), settings);
    write_archive(lab, "mine.zip", STRINGS("run_autograder", file_with("my own")));
    assert_status(PLAB_IN(lab, "autograder", "--lab", ".", "--out", "mine.zip"), 2);
    for (int run = 0; run < 2; run++)
        assert_status(PLAB_IN(lab, "autograder", "--lab", "."), 0);
}

/* The entries of a zip, which must all lie inside it. */
static const char *entries_of(const char *zip)
{
    const char *const folder = scratch_dir();
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    require(
        unpack((shown_path_t){zip, zip}, folder, &(allowance_t){64 * MIB, 1000}, left_out, NULL));
    assert_int_equal(left_out->len, 0);
    g_autoptr(GString) names = g_string_new(NULL);
    g_auto(folder_walk_t) walk = folder_walk(folder);
    while (folder_next(&walk)) {
        if (walk.is_file)
            list_append(names, " ", "%s", walk.relative);
    }
    return g_intern_string(names->str);
}

static void the_zip_takes_only_what_the_lab_names(void **state G_GNUC_UNUSED)
{
    const char *const lab = tiny_lab();
    const char *const settings = read_text(lab, "lab.ini");
    write_text(lab, "lab.ini", edited(settings, "name = tiny", "name = tiny\nfiles = data.txt"));
    write_text(lab, "data.txt", "1 2 3");
    write_text(lab, "solution.c", "int x;");
    PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"), ALL_OUTPUTS);
    assert_status(PLAB_IN(lab, "autograder", "--lab", "."), 0);
    assert_string_equal(entries_of(path_in(lab, "autograder.zip")),
                        "lab/tiny/data.txt lab/tiny/lab.ini lab/tiny/sheet.md rubric.ini "
                        "run_autograder setup.sh source.tar.gz");

    write_text(lab, "lab.ini", edited(settings, "name = tiny", "name = ../../x"));
    if (PLAB_IN(lab, "autograder", "--lab", ".").status == 0)
        assert_contains(entries_of(path_in(lab, "autograder.zip")), "lab/lab/lab.ini");
}

/* Grades `sheet` as the autograder does. Gives all that the student sees at once, and the score. */
static const char *shown_at_once(const char *lab, const char *users, const char *name,
                                 const char *sheet, double *score)
{
    const char *const root = scratch_dir();
    write_text(path_in(root, "submission"), name, sheet);
    g_autofree char *metadata = g_strdup_printf("{\"users\": [%s]}", users);
    write_text(root, "submission_metadata.json", metadata);
    g_autoptr(json_t) results =
        json_parse(PLAB("check", "--json", "--lab", lab, path_in(root, "submission")).out, NULL);
    require(json_is_object(results));
    *score = json_get_number(results, "score");
    g_autoptr(GString) shown = g_string_new(json_get_text(results, "output"));
    const json_t *const tests = json_object_get(results, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        if (strcmp(json_get_text(json_array_get(tests, i), "visibility"), "after_due_date") != 0)
            g_string_append(shown, json_get_text(json_array_get(tests, i), "output"));
    }
    return g_intern_string(shown->str);
}

#define ADA "{\"name\": \"Ada\", \"sid\": \"student-01\", \"email\": \"ada@example.edu\"}"
#define BO "{\"name\": \"Bo\", \"sid\": 102, \"email\": \"bo@example.edu\"}"

static void gradescope_shows_no_key_before_the_due_date(void **state G_GNUC_UNUSED)
{
    double right = 0;
    double wrong = 0;
    assert_string_equal(
        shown_at_once(tiny_lab(), ADA, "a.md", tiny_sheet("student-01", "1"), &wrong),
        shown_at_once(tiny_lab(), ADA, "a.md", tiny_sheet("student-01", "12182048"), &right));
    assert_near(right - wrong, 2, 0);
}

static void gradescope_tells_a_student_at_once_what_earns_nothing(void **state G_GNUC_UNUSED)
{
    const char *const sheet = tiny_sheet("student-01", "12182048");
    double score = NAN;
    assert_contains(shown_at_once(tiny_lab(), BO, "a.md", sheet, &score), "another ID");
    assert_near(score, 0, 0);
    shown_at_once(tiny_lab(), BO "," ADA, "a.md", sheet, &score);
    assert_near(score, 2, 0);
    assert_contains(
        shown_at_once(tiny_lab(), "{\"email\": \"bo@example.edu\"}", "a.md", sheet, &score),
        "\"student-01\"");

    assert_contains(shown_at_once("perceptron", ADA, "a.md", invented_sheet(1, 0.1, 4), &score),
                    "results folder");
    assert_near(score, 0, 0);
    assert_contains(shown_at_once(tiny_lab(), ADA, "a.docx", "PK", &score),
                    "Hand in the sheet as Markdown");
}

/* A lab of one exercise and the sheet of tiny. Its driver prints twice(21). */
static const char *lab_with_code(void)
{
    const char *const lab = tiny_lab();
    g_autofree char *settings =
        g_strconcat(read_text(lab, "lab.ini"),
                    "[exercise twice]\nedit = twice.c\nbuild = cc -o run driver.c {file}\nrun = "
                    "./run\nscore = instructions\npoints = 5 if right\n",
                    NULL);
    write_text(lab, "lab.ini", settings);
    write_text(lab, "twice.c", "int twice(int x) { return 2 * x; }\n");
    write_text(lab, "driver.c",
               "#include <stdio.h>\nint twice(int x);\nint main(void) { printf(\"%d\\n\", "
               "twice(21)); }\n");
    return lab;
}

/* Runs the zip's own script, in a folder that stands for /autograder, and gives the score. */
static double autograded(const char *zip, const char *code)
{
    const char *const root = scratch_dir();
    require(unpack((shown_path_t){zip, zip}, path_in(root, "source"),
                   &(allowance_t){64 * MIB, 1000}, NULL, NULL));
    write_text(root, "submission/a.md", tiny_sheet("student-01", "12182048"));
    write_text(root, "submission_metadata.json", "{\"users\": [" BO "," ADA "]}");
    write_text(root, "results/results.json", "");
    g_autoptr(GString) entry = g_string_new(code);
    g_string_replace(entry, "/autograder", root, 0);
    write_text(root, "submission/twice.c", entry->str);
    g_autoptr(GString) script = g_string_new(read_text(root, "source/run_autograder"));
    g_string_replace(script, "/autograder", "\"$1\"", 0);
    g_string_replace(script, "/usr/local/bin/plab", "\"$0\"", 0);
    g_string_replace(script, " /usr/local/lib/perceptron-lab/labs", "", 0);
    g_string_replace(script, "$(mktemp -d)", "$(mktemp -d -p \"$1\")", 0);
    g_string_replace(script, "plab-student", "nobody", 0);
    assert_status(RUN("sh", "-c", script->str, plab_program(), root), 0);
    g_autoptr(json_t) results = json_parse(read_text(root, "results/results.json"), NULL);
    return json_get_number(results, "score");
}

static void
the_autograder_races_the_code_as_a_user_who_cannot_read_the_key(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    if (geteuid() != 0)
        skip_because("needs root");
    const char *const zip = path_in(scratch_dir(), "a.zip");
    assert_contains(PLAB("autograder", "--lab", lab_with_code(), "--out", zip).out, "points to 7.");
    assert_near(autograded(zip, "int twice(int x) { return x; }\n"), 2, 0);
    /* It is right only if it is kept from the key. */
    assert_near(
        autograded(zip, "#include <stdio.h>\nint twice(int x) { return "
                        "fopen(\"/autograder/source/lab/tiny/lab.ini\", \"r\") ? 0 : x + x; }\n"),
        7, 0);
}

static void
code_counts_in_the_maximum_and_its_points_come_from_a_marks_file(void **state G_GNUC_UNUSED)
{
    const char *const lab = lab_with_code();
    static const char code[] = "student,item,points,comment\n1001,exercise.twice,4,Nearly\n";
    write_text(lab, "code.csv", code);
    write_text(lab, "marks.csv", "student,item,points\n1001,why,8\n1002,why,8\n");
    const char *const book = PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"),
                                     "--marks", "code.csv", ALL_OUTPUTS)
                                 .out;
    assert_string_equal(book_cell(book, "1001", "code"), "4");
    assert_string_equal(book_cell(book, "1001", "total"), "14");
    assert_string_equal(book_cell(book, "1002", "max_total"), "15");
    assert_contains(book_cell(book, "1002", "review"), "Code: twice awaits its points");
    assert_contains(read_text(lab, "pages/student01_1001_5001_feedback.md"),
                    "4 of 5. Comment: Nearly");
    assert_string_equal(read_text(lab, "code.csv"), code);
}

static void code_that_has_changed_since_its_race_is_flagged(void **state G_GNUC_UNUSED)
{
    skip_without_program("valgrind");
    const char *const lab = lab_with_code();
    /* Two entries with the exercise's file make a class for both commands, and its folder's name
     * hides nothing. */
    write_text(lab, "private/ada/twice.c", "int twice(int x) { return x + x; }\n");
    write_text(lab, "private/bo/twice.c", "int twice(int x) { return x * 2; }\n");
    write_text(lab, "private/cy.c", "int twice(int x) { return x << 1; }\n");
    assert_status(
        PLAB_IN(lab, "race", "--lab", ".", "private", "--no-sandbox", "--marks", "code.csv"), 0);
    write_text(lab, "private/bo/twice.c", "int twice(int x) { return x; }\n");
    const char *const book =
        PLAB_IN(lab, "check", "--lab", ".", "private", "--marks", "code.csv").out;
    EACH (const char, student, ARGS("ada", "bo", "cy.c"))
        assert_string_equal(book_cell(book, student, "code"), "5");
    assert_contains(book_cell(book, "bo", "review"), "Code: twice has changed since it was marked");
    assert_lacks(book_cell(book, "ada", "review"), "has changed");
    assert_lacks(book_cell(book, "cy.c", "review"), "has changed");
}

static void drafts_and_old_code_beside_a_students_work_make_no_class(void **state G_GNUC_UNUSED)
{
    const char *const lab = lab_with_code();
    write_text(lab, "drafts/draft.md", tiny_sheet("student-01", "12182048"));
    write_text(lab, "drafts/final.md", tiny_sheet("student-01", "12182048"));
    assert_int_equal(book_rows(PLAB_IN(lab, "check", "--lab", ".", "drafts", "--csv").out), 2);
    write_text(lab, "drafts/twice.c", "");
    assert_int_equal(book_rows(PLAB_IN(lab, "check", "--lab", ".", "drafts", "--csv").out), 1);

    write_text(lab, "tries/old/twice.c", "");
    write_text(lab, "tries/new/twice.c", "");
    assert_int_equal(book_rows(PLAB_IN(lab, "check", "--lab", ".", "tries", "--csv").out), 2);
    write_text(lab, "tries/sheet.md", tiny_sheet("student-01", "12182048"));
    assert_int_equal(book_rows(PLAB_IN(lab, "check", "--lab", ".", "tries", "--csv").out), 1);
}

static void a_persons_mark_for_code_replaces_the_measured_one(void **state G_GNUC_UNUSED)
{
    const char *const lab = lab_with_code();
    write_text(lab, "code.csv",
               "student,item,points,comment,note\n1001,exercise.twice,0,Wrong.,measured\n");
    write_text(lab, "ada.csv", "student,item,points,comment\n1001,exercise.twice,3,Off by one\n");
    write_text(lab, "bo.csv", "student,item,points\n1001,exercise.twice,2\n");
    const char *const cases[][3] = {
        {"code.csv", "ada.csv", "3"}, {"ada.csv", "code.csv", "3"}, {"ada.csv", "bo.csv", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const book = PLAB_IN(lab, "check", "--lab", ".", CLASS_CASE("tiny-canvas"),
                                         "--marks", cases[i][0], "--marks", cases[i][1])
                                     .out;
        assert_string_equal(book_cell(book, "1001", "code"), cases[i][2]);
        assert_contains(book_cell(book, "1001", "review"),
                        *cases[i][2] ? "replaces the 0 measured in code.csv"
                                     : "the marks disagree");
        /* What the page saves takes the place of the person's file. */
        assert_contains(read_text(lab, "marks.html"), "Off by one");
    }
}

static void the_blank_sheet_says_how_to_race_and_to_hand_in_the_code(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    assert_status(PLAB_IN(folder, "lab", "handout", lab_with_code(), "--out", "my lab"), 0);
    const char *const sheet =
        PLAB_IN(path_in(folder, "my lab"), "worksheet", "--lab", ".", "--student", "a1").out;
    assert_contains(sheet,
                    "hand it in with the rest.\n\n- `plab race --lab . --student a1 twice.c`\n");
    require(strstr(sheet, "plab race") < strstr(sheet, "## Q1"));
    assert_contains(PLAB_IN(folder, "worksheet", "--lab", "my lab", "--student", "a1").out,
                    "--lab 'my lab' --student a1 'my lab/twice.c'`");
}

static void a_sheet_without_results_has_a_score_and_no_total(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "class/student01_101_5001_a.md", invented_sheet(1, 0.1, 4));
    write_text(folder, "rubric.ini", "[gradebook]\nleft_out = prose graphs\n");
    const char *book = PLAB_IN(folder, "check", "class", "--config", "rubric.ini", ALL_OUTPUTS).out;
    assert_string_equal(book_cell(book, "101", "score"), "210");
    assert_string_equal(book_cell(book, "101", "total"), "");
    assert_lacks(read_text(folder, "canvas.csv"), "student01");
    assert_contains(read_text(folder, "marks.csv"), "101,student01,total,");
    write_text(folder, "marks.csv", "student,item,points\n101,total,200\n");
    book = PLAB_IN(folder, "check", "class", "--config", "rubric.ini", ALL_OUTPUTS).out;
    assert_string_equal(book_cell(book, "101", "total"), "200");
}

static void the_id_on_a_sheet_is_in_the_gradebook_and_is_checked(void **state G_GNUC_UNUSED)
{
    const char *const lab = tiny_lab();
    const char *book = PLAB("check", "--lab", lab, CLASS_CASE("tiny-canvas")).out;
    assert_string_equal(book_cell(book, "1002", "sheet_id"), "last-years-id");
    assert_contains(book_cell(book, "1002", "review"), "\"last-years-id\"");
    assert_lacks(book_cell(book, "1001", "review"), "ID");

    const char *const folder = scratch_dir();
    write_text(folder, "ada_101_5001_a.md", tiny_sheet("a123", "1"));
    write_text(folder, "bo_102_5002_a.md", tiny_sheet("A123", "2"));
    const outcome_t run = PLAB("check", "--lab", lab, folder);
    assert_contains(book_cell(run.out, "101", "review"), "is also on that of");
    assert_contains(run.err, "compare the gradebook's sheet_id with your roster");
}

static void no_separator_makes_a_live_formula(void **state G_GNUC_UNUSED)
{
    static pattern_t formula = {.source = "(?m)(^|[;\\t|])[ \"]*[=+@-]|[ ,]\"*=[^ ]"};
    static const char *const typed[] = {"x;=2+3;y", "x;\"@SUM(1)", "x; -2+3", "x =2+3", "x\t+A1"};
    const char *const lab = tiny_lab();
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++) {
        g_autofree char *name = g_strdup_printf("class/%s_10%zu_500%zu_a.md", typed[i], i, i);
        write_text(lab, name, tiny_sheet("student-01", typed[i]));
    }
    write_text(lab, "marks.csv", "student,item,points,name,note,answer\n100,total,1\n");
    const char *const book = PLAB_IN(lab, "check", "--lab", ".", "class", ALL_OUTPUTS).out;
    const char *const files[] = {book, read_text(lab, "marks.csv"), read_text(lab, "canvas.csv")};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        assert_contains(files[i], "2+3");
        assert_false(pattern_matches(&formula, files[i]));
    }
}

static void the_next_run_removes_what_a_killed_one_unpacked(void **state G_GNUC_UNUSED)
{
    const char *const temporary = scratch_dir();
    const char *const tools = scratch_dir();
    write_script(tools, "pandoc", "kill -9 $PPID");
    const char *const zip =
        write_archive(scratch_dir(), "class.zip", STRINGS("ada_101_5001_a.docx", file_with("PK")));
    g_autofree char *in_temporary = g_strconcat("TMPDIR=", temporary, NULL);
    g_autofree char *with_tools = g_strconcat("PATH=", tools, NULL);
    if (file_exists(built_file("packages/bin"), "pandoc"))
        skip_because("plab has a pandoc of its own");
    assert_status(
        run_program(STRINGS(in_temporary, with_tools), STRINGS(plab_program(), "check", zip)),
        128 + SIGKILL);
    assert_int_not_equal(rmdir(temporary), 0);
    run_program(STRINGS(in_temporary), STRINGS(plab_program(), "check", file_with("no archive")));
    assert_int_equal(rmdir(temporary), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_edited_output_is_kept_and_an_unchanged_one_replaced),
        cmocka_unit_test(an_earlier_releases_outputs_count_as_ours),
        cmocka_unit_test(the_autograder_overwrites_only_its_own_zip),
        cmocka_unit_test(the_zip_takes_only_what_the_lab_names),
        cmocka_unit_test(gradescope_shows_no_key_before_the_due_date),
        cmocka_unit_test(gradescope_tells_a_student_at_once_what_earns_nothing),
        cmocka_unit_test(the_autograder_races_the_code_as_a_user_who_cannot_read_the_key),
        cmocka_unit_test(code_counts_in_the_maximum_and_its_points_come_from_a_marks_file),
        cmocka_unit_test(code_that_has_changed_since_its_race_is_flagged),
        cmocka_unit_test(drafts_and_old_code_beside_a_students_work_make_no_class),
        cmocka_unit_test(a_persons_mark_for_code_replaces_the_measured_one),
        cmocka_unit_test(the_blank_sheet_says_how_to_race_and_to_hand_in_the_code),
        cmocka_unit_test(a_sheet_without_results_has_a_score_and_no_total),
        cmocka_unit_test(the_id_on_a_sheet_is_in_the_gradebook_and_is_checked),
        cmocka_unit_test(no_separator_makes_a_live_formula),
        cmocka_unit_test(the_next_run_removes_what_a_killed_one_unpacked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
