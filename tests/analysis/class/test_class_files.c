/* Which of a student's files are graded, and what is said about the others. */
#include <string.h>

#include "analysis/core/files.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

static const char *honest(void)
{
    return invented_sheet(1, 0.1, 4);
}

/* Beside another path, a folder is one student's whatever it holds. */
static const char *cell_of(const char *folder, const char *column)
{
    return book_cell(PLAB("check", "--config", sheets_only(""), folder, "/nonexistent").out, folder,
                     column);
}

static void word_and_opendocument_sheets_are_read(void **state G_GNUC_UNUSED)
{
    const char *const sheet = with_cell(honest(), "Their product", 1, "~~%s~~ 7.77");
    const outcome_t run =
        PLAB("check", document_from(sheet, "lab.docx"), document_from(sheet, "lab.odt"));
    assert_status(run, 1);
    static const char *const names[] = {"lab.docx", "lab.odt"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_string_equal(book_cell(run.out, names[i], "score"), "208");
        assert_contains(book_cell(run.out, names[i], "wrong_cells"), "(\"7.77\"");
    }
}

static void tables_as_people_make_them_and_pasted_rows_are_read(void **state G_GNUC_UNUSED)
{
    document_from("", "skips-without-pandoc.odt");
    const char *const page =
        "<table><tr><td>Rank</td><td>Function</td><td><p>Share of</p><p>time</p></td>"
        "<td>Speedup<br>bound</td></tr><tr><td>Hottest at -O0</td><td>tensor_get</td>"
        "<td>40%</td><td><p>1.667</p><p></p></td></tr></table>"
        "<p>| What if | Share of time | Times faster | Program speedup |<br>|-|-|-|-|<br>"
        "| One function is sped up | 40% | 3 | 1.364 |</p>";
    const char *const folder = scratch_dir();
    write_text(folder, "student01_101_text.html", page);
    const outcome_t run = PLAB("check", folder);
    assert_string_equal(book_cell(run.out, "101", "w1"), "4");
    assert_string_equal(book_cell(run.out, "101", "w2"), "4");
}

static void equations_text_entries_and_odd_notebooks_earn_full_marks(void **state G_GNUC_UNUSED)
{
    document_from("", "skips-without-pandoc.odt");
    const char *book = PLAB("check", "--lab", "example", CLASS_CASE("canvas-text")).out;
    static const char *const ids[] = {"41004", "41005", "41008", "41009", "41014"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        assert_string_equal(book_cell(book, ids[i], "score"), "19");
    book = PLAB("check", "--lab", "example", CLASS_CASE("display-equation.docx"),
                CLASS_CASE("inline-equation.docx"))
               .out;
    assert_string_equal(book_cell(book, "display-equation.docx", "score"), "19");
    assert_string_equal(book_cell(book, "inline-equation.docx", "score"), "19");
}

/* Canvas gives a page the name of the student's own file. */
static void a_page_for_canvas_is_of_the_kind_that_the_student_sent(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    require(folder_copy(document_from(honest(), "lab.docx"), path_in(folder, "a_101_5001_lab.docx"),
                        NULL));
    write_text(folder, "b_102_5002_lab.pdf", "%PDF-1.4");
    write_text(folder, "b_102_5003_lab.txt", honest());
    write_archive(folder, "c_103_5004_lab.zip", STRINGS("a.md", file_with(honest())));
    write_text(folder, "d_104_5005_lab.pdf", "%PDF-1.4");
    write_text(folder, "e_105_text.html", "<p>See my PDF</p>");
    const char *const pages = scratch_dir();
    write_text(pages, "a_101_5001_feedback.md", "# Feedback for a, by an earlier release\n");
    assert_contains(PLAB("check", folder, "--feedback", pages).err,
                    "into comments: e_105_feedback.md\n");
    assert_contains(RUN("pandoc", "--to=plain", path_in(pages, "a_101_5001_feedback.docx")).out,
                    "Feedback for a (101)");
    assert_contains(read_text(pages, "b_102_5003_feedback.md"), "Feedback for b (102)");
    assert_true(g_str_has_prefix(read_text(pages, "c_103_5004_feedback.zip"), "PK"));
    assert_false(file_exists(pages, "a_101_5001_feedback.md"));
    /* "Feedback", in hexadecimal. */
    assert_contains(read_text(pages, "d_104_5005_feedback.pdf"), "<466565646261636B");
}

static void a_notebook_is_read_with_no_tool(void **state G_GNUC_UNUSED)
{
    const char *const sheet = honest();
    const char *const rest = strstr(sheet, "## W9");
    g_autofree char *start = g_strndup(sheet, (size_t)(rest - sheet));
    g_autoptr(json_t) notebook =
        json_pack("{s:[{s:s, s:[s]}, {s:s, s:s, s:[{s:{s:s}}]}]}", "cells", "cell_type", "markdown",
                  "source", start, "cell_type", "code", "source", "| Growth | Answer |", "outputs",
                  "data", "text/markdown", rest);
    const char *const path = path_in(scratch_dir(), "lab.ipynb");
    require(json_save(notebook, path, NULL));
    assert_contains(
        run_program(STRINGS("PATH=/nonexistent"), STRINGS(plab_program(), "check", path)).out,
        "Score: 210 of 210");
}

static void what_cannot_be_read_is_named_as_what_it_is(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"lab.pdf", "%PDF-1.4\n\xFF", "lab.pdf is a PDF, for a person to mark"},
        {"renamed.md", "%PDF-1.4\n\xFF", "renamed.md is a PDF"},
        {"IMG_1.JPG", "\xFF\xD8\xFF\xE0", "IMG_1.JPG is an image, for a person to mark"},
        {"lab.doc", "\xD0\xCF", "lab.doc is an old Word file"},
        {"lab.docx", "PK", "lab.docx is a Word file, for a person to mark"},
        {"lab.ipynb", "[]", "lab.ipynb is a notebook, for a person to mark: it has no cells"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const folder = scratch_dir();
        const outcome_t alone = PLAB("check", write_text(folder, cases[i][0], cases[i][1]));
        assert_status(alone, 2);
        assert_contains(alone.err, cases[i][2]);
        assert_lacks(alone.err, "UTF-8");
        write_text(folder, "answers.md", honest());
        const outcome_t beside = PLAB("check", folder);
        assert_status(beside, 0);
        assert_contains(beside.out, cases[i][2]);
    }
}

static void without_a_sandbox_no_document_is_converted(void **state G_GNUC_UNUSED)
{
    const char *const tools = scratch_dir();
    const char *const document = write_text(scratch_dir(), "lab.docx", "PK");
    g_autofree char *path = g_strconcat("PATH=", tools, NULL);
    const char *const argv[] = {plab_program(), "check", document, NULL};
    if (file_exists(built_file("packages/bin"), "pandoc"))
        skip_because("plab has a pandoc of its own");
    assert_contains(run_program(STRINGS(path), argv).err, "which is not installed");
    write_script(tools, "pandoc", "case $* in *--sandbox*) exit 6 ;; esac");
    assert_contains(run_program(STRINGS(path), argv).err, "this is older");
}

static void drafts_and_examples_give_way_but_rivals_do_not(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "lab/final.txt", honest());
    write_text(folder, "draft.md", with_cell(honest(), "Accuracy", 1, ""));
    write_text(folder, "README.md",
               "For example:\n\n| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n"
               "| Hottest at -O0 | main | 50% | 2 |\n");
    write_text(folder, "more.md", "<table><tr><td>1.667</td></tr></table>");
    assert_string_equal(cell_of(folder, "score"), "210");
    assert_contains(cell_of(folder, "review"), "README.md, which fills only");
    assert_contains(cell_of(folder, "review"), "more.md has none of the worksheet's tables");

    write_text(folder, "other.md", with_cell(honest(), "Accuracy", 1, "50%"));
    assert_contains(cell_of(folder, "review"), "differ in 1 of their answers");
    assert_string_equal(cell_of(folder, "total"), "");
}

static void a_whole_checkout_is_one_students_and_its_own_files_are_not(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    static const char *const parts[] = {"configs", "perceptron", "docs", "labs", "tests/fuzz"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        require(folder_copy(source_file(parts[i]), path_in(folder, parts[i]), NULL));
    write_text(folder, "tests/example.md", invented_sheet(2, 0.1, 4));
    write_text(folder, "answers.md", honest());
    const outcome_t run = PLAB("check", "--csv", folder);
    assert_string_equal(book_cell(run.out, folder, "score"), "210");
    assert_lacks(book_cell(run.out, folder, "review"), ".md");
}

static void a_missing_part_and_an_imports_gaps_reach_review(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    require(folder_copy(path_in(released_files(), "import"), path_in(folder, "results"), NULL));
    const char *const review = cell_of(folder, "review");
    assert_contains(review, "no filled answer sheet came with the results");
    assert_contains(review, "baseline-pe.csv: no row for emnist, cifar100");
    write_text(folder, "answers.pdf", "%PDF-1.4");
    assert_string_equal(cell_of(folder, "total"), "");
}

static void a_named_lab_or_layout_fixes_the_maximum(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "all/sheet.md", honest());
    require(folder_copy(path_in(released_files(), "sweep"), path_in(folder, "all/results"), NULL));
    require(folder_copy(path_in(released_files(), "sweep"), path_in(folder, "results-only"), NULL));
    write_text(folder, "ours.md", honest());
    write_text(folder, "course.md", course_sheet());
    write_text(folder, "scan.pdf", "%PDF-1.4");
    static const char *const names[] = {"all", "results-only", "ours.md", "course.md", "scan.pdf"};
    const char *const cases[][3] = {
        {"--lab", "perceptron", "210"},
        {"--config", file_with("[rubric]\nlayout = course\n"), "104"},
        {"--config", file_with("[rubric]\nlayout = plab\nrequired_tables = dvfs profile\n"), "212"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const outcome_t run = PLAB("check", cases[i][0], cases[i][1], folder);
        for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
            assert_string_equal(book_cell(run.out, names[n], "max_score"), cases[i][2]);
    }
    assert_contains(book_cell(PLAB("check", folder).out, "results-only", "review"),
                    "this is out of 5, and the class's commonest maximum is");
}

static void a_second_results_folder_does_not_excuse_a_miscopied_reading(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "sheet.md",
               with_cell(read_text(released_files(), "key.md"), "Point constructor", 1, "21"));
    require(folder_copy(path_in(released_files(), "results"), path_in(folder, "results"), NULL));
    require(folder_copy(path_in(released_files(), "profile"), path_in(folder, "mine"), NULL));
    const outcome_t run = PLAB("check", "--csv", "--lab", "perceptron", folder);
    assert_string_equal(book_cell(run.out, folder, "score"), "209");
    assert_lacks(book_cell(run.out, folder, "review"), "results folders");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(word_and_opendocument_sheets_are_read),
        cmocka_unit_test(tables_as_people_make_them_and_pasted_rows_are_read),
        cmocka_unit_test(equations_text_entries_and_odd_notebooks_earn_full_marks),
        cmocka_unit_test(a_page_for_canvas_is_of_the_kind_that_the_student_sent),
        cmocka_unit_test(a_notebook_is_read_with_no_tool),
        cmocka_unit_test(what_cannot_be_read_is_named_as_what_it_is),
        cmocka_unit_test(without_a_sandbox_no_document_is_converted),
        cmocka_unit_test(drafts_and_examples_give_way_but_rivals_do_not),
        cmocka_unit_test(a_whole_checkout_is_one_students_and_its_own_files_are_not),
        cmocka_unit_test(a_missing_part_and_an_imports_gaps_reach_review),
        cmocka_unit_test(a_named_lab_or_layout_fixes_the_maximum),
        cmocka_unit_test(a_second_results_folder_does_not_excuse_a_miscopied_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
