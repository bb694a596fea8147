/* Hand marks on their way to the LMS: one maximum, several graders, groups, and late work. */
#include <string.h>

#include "analysis/core/files.h"
#include "tests/support/classes.h"
#include "tests/support/golden.h"

#define CANVAS_START "Student,ID,SIS User ID,SIS Login ID,Section,tiny\nPoints Possible,,,,,10\n"
#define ADA "class/student01_1001_5001_worksheet.md"
#define CHECK(folder, ...)                                                                         \
    RUN("env", "-C", folder, plab_program(), "check", "--lab", "tiny", __VA_ARGS__)

/* The lab tiny, worth 2 points and 8 for prose; and in class/, two right sheets and a PDF. */
static const char *course(void)
{
    const char *const folder = scratch_dir();
    require(folder_copy(CLASS_CASE("tiny"), path_in(folder, "tiny"), NULL));
    require(folder_copy(CLASS_CASE("tiny-canvas"), path_in(folder, "class"), NULL));
    return folder;
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    g_autoptr(GString) copy = g_string_new(text);
    require(g_string_replace(copy, old, new, 0) > 0);
    return g_intern_string(copy->str);
}

/* With the maximum in every row of the marks file that plab wrote. */
static const char *marked_course(void)
{
    const char *const folder = course();
    CHECK(folder, "class", "--marks", "marks.csv");
    write_text(
        folder, "marks.csv",
        replaced(replaced(read_text(folder, "marks.csv"), ",8,,", ",8,8,"), ",10,,", ",10,10,"));
    return folder;
}

static void one_maximum_holds_and_only_final_totals_go_to_canvas(void **state G_GNUC_UNUSED)
{
    const char *folder = course();
    assert_string_equal(book_cell(CHECK(folder, "class").out, "1001", "max_total"), "10");
    const outcome_t first = CHECK(folder, "class", "--marks", "marks.csv", "--canvas", "canvas.csv",
                                  "--feedback", "pages");
    assert_string_equal(book_cell(first.out, "1001", "total"), "");
    assert_string_equal(book_cell(first.out, "1003", "max_total"), "10");
    assert_string_equal(text_of(path_in(folder, "canvas.csv")), CANVAS_START);
    assert_golden("class/first_run.txt", first.err);
    assert_golden("class/first_marks.csv", read_text(folder, "marks.csv"));
    assert_contains(read_text(folder, "pages/student01_1001_5001_feedback.md"),
                    "**Not final:** 2 of 10 so far, with 8 still");

    folder = marked_course();
    CHECK(folder, "class", "--marks", "marks.csv", "--canvas", "canvas.csv");
    assert_string_equal(text_of(path_in(folder, "canvas.csv")), CANVAS_START
                        "student01,1001,,,,10\nstudent02,1002,,,,10\nstudent03,1003,,,,10\n");
}

static void what_nobody_will_mark_can_be_left_out(void **state G_GNUC_UNUSED)
{
    const char *const folder = marked_course();
    write_text(folder, "some.csv", "student,item,points\n1001,why,8\n");
    static const char *const rubrics[] = {"[gradebook]\nleft_out = prose\n",
                                          "[gradebook]\nleft_out = Why\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(rubrics); i++) {
        const char *const book =
            CHECK(folder, "class", "--marks", "some.csv", "--config", file_with(rubrics[i])).out;
        assert_string_equal(book_cell(book, "1001", "total"), "2");
        assert_string_equal(book_cell(book, "1002", "max_total"), "2");
    }
    assert_contains(
        CHECK(folder, "class", "--config", file_with("[gradebook]\nleft_out = whi\n")).err,
        "names \"whi\"");
}

static void one_student_is_regraded_alone_and_the_classs_files_stay(void **state G_GNUC_UNUSED)
{
    const char *const folder = marked_course();
    const char *const marks = read_text(folder, "marks.csv");
    const char *const page = read_text(folder, "marks.html");
    assert_contains(CHECK(folder, ADA, "--marks", "marks.csv").out,
                    "Total, with a person's marks: 10 of 10.");
    const char *const book =
        CHECK(folder, ADA, write_text(folder, "student01_1001_5009_a.c", "int a;"), "--marks",
              "marks.csv")
            .out;
    assert_int_equal(book_rows(book), 1);
    assert_string_equal(book_cell(book, "1001", "total"), "10");
    assert_string_equal(read_text(folder, "marks.csv"), marks);
    assert_string_equal(read_text(folder, "marks.html"), page);

    const outcome_t two =
        CHECK(folder, ADA, "class/student03_1003_5003_report.pdf", "--marks", "marks.csv");
    assert_string_equal(book_cell(two.out, "1003", "total"), "10");
    assert_contains(two.err, "not used: 1 row");
}

static void a_late_arrival_gets_rows_at_the_end_of_an_edited_file(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    static const char edited[] =
        "Lab 2\nwho marked;points;item;student\nme;7,5;why;1001\n;;why;1002\n;9;total;1003";
    write_text(folder, "marks.csv", edited);
    write_text(folder, "class/student04_LATE_1004_5004_a.md", read_text(folder, ADA));
    for (int run = 0; run < 2; run++) {
        assert_string_equal(
            book_cell(CHECK(folder, "class", "--marks", "marks.csv").out, "1001", "total"), "9.5");
        assert_string_equal(read_text(folder, "marks.csv") + strlen(edited), "\r\n;;why;1004\r\n");
    }
}

static void a_mark_is_flagged_when_its_answer_changes(void **state G_GNUC_UNUSED)
{
    for (int is_typed_by_hand = 0; is_typed_by_hand < 2; is_typed_by_hand++) {
        const char *const folder = marked_course();
        if (is_typed_by_hand)
            write_text(folder, "marks.csv",
                       "student,item,points\n1001,why,8\n1002,why,8\n1003,total,10\n");
        assert_lacks(CHECK(folder, "class", "--marks", "marks.csv").out, "has changed");
        write_text(folder, ADA, replaced(read_text(folder, ADA), "excellent", "poor"));
        write_text(folder, "class/student03_1003_5003_report.pdf", "%PDF-1.5");
        const char *const other = "class/student02_1002_5002_worksheet.md";
        write_text(folder, other, replaced(read_text(folder, other), "7793352", "1"));
        const char *const book = CHECK(folder, "class", "--marks", "marks.csv").out;
        assert_contains(book_cell(book, "1001", "review"),
                        "Q2: Why has changed since it was marked");
        assert_contains(book_cell(book, "1003", "review"), "has changed");
        assert_lacks(book_cell(book, "1002", "review"), "has changed");
    }
}

static void somebody_who_sent_nothing_can_be_given_a_total(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    write_text(folder, "marks.csv",
               "student,name,item,points,comment\n1009,student09,total,0,Nothing came\n");
    const outcome_t run = CHECK(folder, "class", "--marks", "marks.csv", "--canvas", "canvas.csv",
                                "--feedback", "pages");
    assert_string_equal(book_cell(run.out, "1009", "contents"), "nothing");
    assert_contains(run.err, "gives a total to \"1009\"");
    assert_string_equal(text_of(path_in(folder, "canvas.csv")),
                        CANVAS_START "student09,1009,,,,0\n");
    assert_contains(read_text(folder, "pages/student09_1009_feedback.md"),
                    "**Score: 0 of 10**\n\nNothing came");

    write_text(folder, "class/student09_LATE_1009_5009_a.md", read_text(folder, ADA));
    assert_contains(book_cell(CHECK(folder, "class", "--marks", "marks.csv").out, "1009", "review"),
                    "has changed");
}

static void several_graders_files_add_up_and_a_disagreement_is_named(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    write_text(
        folder, "a.csv",
        "student,item,points,comment\n1001,why,6,Good\n1002,why,3,\n1001,adjustment,-1,Late\n");
    write_text(folder, "b.csv",
               "student,item,points,comment\n1001,why,6,Good\n1002,why,5,\n1001,adjustment,-1,"
               "Late\n1003,total,9,\n");
    const outcome_t run = CHECK(folder, "class", "--marks", "a.csv", "--marks", "b.csv");
    assert_string_equal(book_cell(run.out, "1001", "total"), "7");
    assert_string_equal(book_cell(run.out, "1003", "total"), "9");
    assert_string_equal(book_cell(run.out, "1002", "total"), "");
    static const char dispute[] =
        "the marks disagree on Q2: Why: 3 in a.csv, line 3, 5 in b.csv, line 3";
    assert_contains(book_cell(run.out, "1002", "review"), dispute);
    assert_contains(run.err, dispute);
    assert_status(CHECK(folder, "class", "--marks", "a.csv", "--marks", "./a.csv"), 2);
}

static void a_groups_members_share_marks_unless_one_has_a_row(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    write_text(folder, "export/submission_1/a.md", read_text(folder, ADA));
    write_text(folder, "export/submission_metadata.yml",
               "submission_1:\n  :submitters:\n  - {':name': Ada, ':sid': student-01}\n  - "
               "{':name': Bo, ':sid': b2}\n  - {':name': Cy, ':sid': c3}\n");
    CHECK(folder, "export", "--marks", "marks.csv");
    assert_int_equal(book_rows(text_of(path_in(folder, "marks.csv"))), 1);

    write_text(folder, "marks.csv", "student,item,points\nb2,why,6\nc3,adjustment,-1\n");
    const char *book = CHECK(folder, "export", "--marks", "marks.csv").out;
    assert_string_equal(book_cell(book, "student-01", "total"), "8");
    assert_string_equal(book_cell(book, "c3", "total"), "7");
    book = CHECK(folder, "--csv", "export/submission_1", "--marks", "marks.csv").out;
    assert_string_equal(book_cell(book, "student-01", "total"), "8");

    write_text(folder, "marks.csv", "student,item,points\nb2,why,6\nc3,why,4\n");
    book = CHECK(folder, "export", "--marks", "marks.csv").out;
    assert_string_equal(book_cell(book, "b2", "total"), "8");
    assert_string_equal(book_cell(book, "c3", "total"), "6");
    assert_contains(book_cell(book, "student-01", "review"), "the marks disagree");
}

static void one_mark_for_several_graphs_is_shared_among_them(void **state G_GNUC_UNUSED)
{
    const char *const sheet = write_text(scratch_dir(), "a.md", invented_sheet(1, 0.1, 4));
    const char *const marks =
        write_text(scratch_dir(), "marks.csv",
                   "student,item,points\na.md,clock_graphs,9\na.md,W5: Bar graphs per byte,8\n");
    const char *const rubric =
        file_with("[rubric]\nresults = optional\n[gradebook]\nleft_out = prose scaling_graph\n");
    const char *const book =
        PLAB("check", "--csv", sheet, "--marks", marks, "--config", rubric).out;
    assert_string_equal(book_cell(book, "a.md", "by_person"), "17");
    assert_string_equal(book_cell(book, "a.md", "max_total"), "230");
}

static void marks_are_read_back_whatever_a_name_holds(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    static const char *const names[] = {"lab2 – s01", "<b>;=1\n2", "007", "-x", "e\u0301"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        write_text(path_in(path_in(folder, "odd"), names[i]), "a.md", read_text(folder, ADA));
    CHECK(folder, "odd", "--marks", "marks.csv");
    write_text(
        folder, "marks.csv",
        replaced(replaced(read_text(folder, "marks.csv"), ",8,,", ",8,7,"), "\n007,", "\n7,"));
    const outcome_t run = CHECK(folder, "odd", "--marks", "marks.csv");
    assert_status(run, 0);
    assert_contains(
        run.err, "Students: 5. Median total: 90.0%. With no total until a person marks them: 0.");
}

static void a_file_that_a_spreadsheet_mangled_is_read_or_refused(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    static const char *const ids[] = {"000045", "007123", "a123"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        write_text(path_in(path_in(folder, "ids"), ids[i]), "a.md", read_text(folder, ADA));
    const char *const one_column = file_with(text_of(CLASS_CASE("marks-one-column.csv")));
    assert_string_equal(
        book_cell(CHECK(folder, "ids", "--marks", one_column).out, "ids/007123", "total"), "3");

    const char *const marked = marked_course();
    write_text(marked, "marks.csv",
               replaced(read_text(marked, "marks.csv"), "\n1003,", "\n1.00E+03,"));
    assert_string_equal(
        book_cell(CHECK(marked, "class", "--marks", "marks.csv").out, "1003", "total"), "10");

    static const char *const cases[][2] = {
        {"student,item,points,comment;\n\"a123,why,,\";4\n", "line 1 is cut up in two ways"},
        {"student,item,points,comment\na123;why;4;\n", "line 2 is cut up in two ways"},
        {"student,item,points,comment\na123,why,4,tr\xE8s bien\n", "\"CSV UTF-8\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t run = CHECK(folder, "ids", "--marks", file_with(cases[i][0]));
        assert_status(run, 2);
        assert_contains(run.err, cases[i][1]);
    }
}

static void the_page_is_nobodys_work_beside_any_marks_file(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    write_text(folder, "plain/ada.md", read_text(folder, ADA));
    write_text(folder, "plain/bo.md", read_text(folder, "class/student02_1002_5002_worksheet.md"));
    write_text(folder, "code.csv", "student,item,points\nnobody,exercise.sum,1\n");
    for (int run = 0; run < 2; run++) {
        const outcome_t checked =
            CHECK(folder, "plain", "--marks", "code.csv", "--marks", "plain/marks.csv");
        assert_int_equal(book_rows(checked.out), 2);
        require(file_exists(folder, "plain/marks.html"));
    }
}

/* If it were, the question's own words on a sheet that is out already would pass for an answer. */
static void a_capital_in_braces_on_the_sheet_is_no_given(void **state G_GNUC_UNUSED)
{
    const char *const folder = course();
    write_text(folder, "tiny/sheet.md",
               replaced(read_text(folder, "tiny/sheet.md"), "Explain.", "Explain $\\frac{N}{2}$."));
    assert_contains(PLAB_IN(folder, "worksheet", "--lab", "tiny", "--student", "a1").out,
                    "$\\frac{N}{2}$");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_maximum_holds_and_only_final_totals_go_to_canvas),
        cmocka_unit_test(what_nobody_will_mark_can_be_left_out),
        cmocka_unit_test(one_student_is_regraded_alone_and_the_classs_files_stay),
        cmocka_unit_test(a_late_arrival_gets_rows_at_the_end_of_an_edited_file),
        cmocka_unit_test(a_mark_is_flagged_when_its_answer_changes),
        cmocka_unit_test(somebody_who_sent_nothing_can_be_given_a_total),
        cmocka_unit_test(several_graders_files_add_up_and_a_disagreement_is_named),
        cmocka_unit_test(a_groups_members_share_marks_unless_one_has_a_row),
        cmocka_unit_test(one_mark_for_several_graphs_is_shared_among_them),
        cmocka_unit_test(marks_are_read_back_whatever_a_name_holds),
        cmocka_unit_test(a_file_that_a_spreadsheet_mangled_is_read_or_refused),
        cmocka_unit_test(the_page_is_nobodys_work_beside_any_marks_file),
        cmocka_unit_test(a_capital_in_braces_on_the_sheet_is_no_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
