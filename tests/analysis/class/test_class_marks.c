/* A person's marks, the students' pages, and what Canvas and Gradescope are given. */
#include <string.h>

#include "analysis/class/class.h"
#include "tests/support/classes.h"
#include "tests/support/golden.h"
#include "tests/support/sheets.h"
#include "tests/support/tables.h"

/* One right, one with a slip and an unclear cell, and a PDF. */
static const char *small_class(void)
{
    const char *const folder = scratch_dir();
    write_text(folder, "student01_101_5001_lab.md", invented_sheet(1, 0.1, 4));
    write_text(folder, "student02_102_5002_lab.md",
               with_cell(with_cell(invented_sheet(2, 0.1, 4), "Their product", 1, "7.77"),
                         "Accuracy", 1, "<b>90 or 95</b> [x](y)"));
    write_text(folder, "student03_103_5003_lab.pdf", "%PDF-1.4");
    return folder;
}

static const char *item_of(const char *marks, const char *student, const char *question)
{
    g_autoptr(json_t) rows = csv_rows(marks + strlen("\uFEFF"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *const row = json_array_get(rows, i);
        if (strcmp(json_get_text(row, "student"), student) == 0 &&
            strstr(json_get_text(row, "question"), question))
            return g_intern_string(json_get_text(row, "item"));
    }
    test_fail(__FILE__, __LINE__, "%s has no row for %s in:\n%s", student, question, marks);
}

static void the_first_run_writes_the_file_and_the_second_reads_it(void **state G_GNUC_UNUSED)
{
    const char *const class = small_class();
    const char *const out = scratch_dir();
    const char *const argv[] = {plab_program(),
                                "check",
                                class,
                                "--marks",
                                path_in(out, "marks.csv"),
                                "--feedback",
                                out,
                                "--canvas",
                                path_in(out, "canvas.csv"),
                                "--config",
                                sheets_only("[canvas]\nassignment = Lab 2 (77)\n"),
                                NULL};
    const outcome_t first = run_program(NULL, argv);
    assert_contains(first.err, "marks.csv is new");
    assert_string_equal(text_of(path_in(out, "canvas.csv")),
                        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (77)\n"
                        "Points Possible,,,,,210\n"
                        "student01,101,,,,210\nstudent02,102,,,,206\n");
    assert_contains(read_text(out, "student03_103_5003_feedback.pdf"), "%PDF-");
    assert_string_equal(run_program(NULL, argv).out, first.out);

    const char *const blank = read_text(out, "marks.csv");
    assert_true(g_str_has_prefix(blank, "\uFEFF"));
    assert_string_equal(item_of(blank, "103", "whole"), "total");
    g_autofree char *filled = g_strconcat(
        blank, "102,,", item_of(blank, "102", "Accuracy"), ",,,,1.5,\"Pick one, *please*\"\n",
        "student01,,adjustment,,,,-21,A day late\n103,,total,,,,180,Marked on paper\n", NULL);
    write_text(out, "marks.csv", filled);
    const outcome_t second = run_program(NULL, argv);
    assert_string_equal(read_text(out, "marks.csv"), filled);
    assert_string_equal(book_cell(second.out, "102", "score"), "207.5");
    assert_contains(book_cell(second.out, "102", "review"), "a person gave it 1.5 of 2");
    assert_contains(text_of(path_in(out, "canvas.csv")),
                    "student01,101,,,,189\nstudent02,102,,,,207.5\nstudent03,103,,,,180\n");

    const char *const page = read_text(out, "student02_102_5002_feedback.md");
    assert_contains(page, "**Score: 207.5 of 210**");
    assert_contains(page, "\"7.77\": expected");
    assert_contains(page, "1.5 of 2. Comment: Pick one, \\*please\\*");
    assert_lacks(page, "Memory");
    assert_contains(read_text(out, "student01_101_5001_feedback.md"), "of -21.\n\nA day late");
}

static void a_row_that_cannot_be_used_stops_the_run(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"109,adjustment,1", "line 2: there is no student \"109\""},
        {"101,W99,1", "has no item \"W99\""},
        {"101,total,2100", "2100 points are outside 0 to"},
        {"101,total,-1", "use the item \"adjustment\""},
        {"101,total,1\n0101,TOTAL,2", "line 3: 0101 already has points"},
        {"101,total,2,5", "line 2 has 4 cells"},
        {"101,total,3/4", "not one number"},
        {"101,total,\"3", "never closes"},
    };
    const char *const class = small_class();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *marks = g_strconcat("student,item,points\n", cases[i][0], NULL);
        const outcome_t run = PLAB("check", class, "--marks", file_with(marks));
        assert_status(run, 2);
        assert_contains(run.err, cases[i][1]);
        assert_string_equal(run.out, "");
    }
}

static void marks_are_read_as_spreadsheets_save_them(void **state G_GNUC_UNUSED)
{
    static const char *const files[] = {
        "student,item,points,comment\n101,total,2.5,ok\n",
        "Lab 2;;;\n;;;\nComments;POINTS;Item;Student\nok;2,5;total;101\n;;;\n",
        "student\titem\tmax_points\tpoints\tcomment\n101\ttotal\t9\t 2.5 \tok\n102\ttotal\t9\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(arena_t) arena = arena_new();
        marks_file_t file = {0};
        require(marks_parse(arena, files[i], &file, NULL) && file.rows->len > 0);
        const marks_row_t *const row = &g_array_index(file.rows, marks_row_t, 0);
        assert_string_equal(row->cells[COLUMN_STUDENT], "101");
        assert_string_equal(row->cells[COLUMN_COMMENT], "ok");
        assert_near(row->points, 2.5, 0);
    }
}

static void nobody_elses_file_is_overwritten(void **state G_GNUC_UNUSED)
{
    static const char export[] = "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (5)\n"
                                 "    Points Possible,,,,,10\n";
    static const char *const flags[] = {"--canvas", "--summary", "--marks"};
    const char *const file = file_with(export);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        assert_status(PLAB("check", file_with(invented_sheet(1, 0.1, 4)), flags[i], file), 2);
        assert_string_equal(read_text(file, ""), export);
    }
}

/* All that Gradescope shows a student before the due date. */
static const char *shown_early(const char *sheet, double score)
{
    const outcome_t run = PLAB("check", "--json", "--config", sheets_only(""),
                               write_text(scratch_dir(), "lab.md", sheet));
    g_autoptr(json_t) results = json_parse(run.out, NULL);
    assert_near(json_get_number(results, "score"), score, 0);
    assert_string_equal(json_get_text(results, "visibility"), "after_due_date");
    g_autoptr(GString) shown = g_string_new(json_get_text(results, "output"));
    const json_t *const tests = json_object_get(results, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++) {
        g_autofree char *test = json_print(json_array_get(tests, i));
        if (strcmp(json_get_text(json_array_get(tests, i), "visibility"), "after_due_date") != 0)
            g_string_append(shown, test);
    }
    return g_intern_string(shown->str);
}

static void before_the_due_date_right_and_wrong_look_the_same(void **state G_GNUC_UNUSED)
{
    const char *const sheet = invented_sheet(1, 0.1, 4);
    const char *const right = shown_early(sheet, 210);
    assert_string_equal(shown_early(with_cell(sheet, "Their product", 1, "7.77"), 208), right);
    assert_contains(right, "149 answers filled in");
    assert_lacks(right, "210");
}

static void a_short_answer_that_is_not_read_stays_in_the_maximum(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    g_autofree char *answered =
        g_strconcat(course_sheet(),
                    "#### P2 (1pt) What's the O() complexity of that function?\n\nO(mn)\n", NULL);
    write_text(folder, "answered.md", answered);
    write_text(folder, "silent.md", course_sheet());
    const char *const book = PLAB("check", folder).out;
    assert_string_equal(book_cell(book, "answered.md", "short_answers"), "1");
    assert_string_equal(book_cell(book, "silent.md", "score"), "104");
    assert_string_equal(book_cell(book, "silent.md", "max_total"),
                        book_cell(book, "answered.md", "max_total"));
    assert_string_equal(book_cell(book, "silent.md", "total"), "");
}

static void what_is_wrong_comes_first_and_the_missing_are_summed_up(void **state G_GNUC_UNUSED)
{
    const char *const sheet = "| Rank | Function | Share of time | Speedup bound |\n|-|-|-|-|\n| "
                              "Hottest at -O0 | tensor_get | 40% | 3 |\n";
    assert_golden("class/one_answer.txt",
                  PLAB("check", write_text(scratch_dir(), "a.md", sheet)).out);
}

/* What marks.html shows for the first student's answer. */
static const json_t *view_of(const json_t *data, const char *item)
{
    const json_t *const rows = json_object_get(data, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (strcmp(json_get_text(json_array_get(rows, i), "item"), item) == 0)
            return json_object_get(json_array_get(rows, i), "view");
    }
    test_fail(__FILE__, __LINE__, "the page has no %s", item);
}

static void the_page_finds_each_graph_and_draws_the_students_readings(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    g_autofree char *sheet =
        g_strconcat(invented_sheet(1, 0.1, 4),
                    "\n**File name of your graph (W9: Plot of time against mn):** ![](my mn.png)\n",
                    "\n**File name of your graph (W5 -O3: Bar graphs per byte):**\n", NULL);
    write_text(folder, "class/a_101_5001_a.md", sheet);
    write_text(folder, "class/a_101_5002_my mn-1.png", "\x89PNG this one");
    write_text(folder, "class/a_101_5003_mn.html", "<script>");
    write_text(folder, "class/a_101_5004_other.png", "\x89PNG not this");
    PLAB("check", path_in(folder, "class"), "--marks", path_in(folder, "marks.csv"));
    const char *const start = strstr(read_text(folder, "marks.html"), "{\"lab\":");
    g_autoptr(json_t) data = json_loads(start, JSON_DISABLE_EOF_CHECK, NULL);
    const json_t *const view = view_of(data, "scaling_graph");
    const json_t *const files = json_object_get(view, "files");
    assert_int_equal(json_array_size(files), 1);
    assert_string_equal(read_text(path_in(folder, "marks_files"),
                                  json_get_text(json_array_get(files, 0), "stored")),
                        "\x89PNG this one");
    assert_true(json_array_size(json_object_get(json_object_get(view, "plot"), "series")) > 0);
    assert_lacks(read_text(folder, "marks_files/.plab-written"), ".html");
    /* Its place is there and empty. */
    assert_lacks(read_text(folder, "marks.csv"), "per_byte_graphs.o3");
    assert_contains(read_text(folder, "marks.csv"), "per_byte_graphs.o0");
}

static void the_autograders_script_grades_with_what_its_zip_holds(void **state G_GNUC_UNUSED)
{
    const char *const root = scratch_dir();
    const char *const zip = path_in(root, "autograder.zip");
    const outcome_t made =
        PLAB("autograder", "--out", zip, "--config", sheets_only("[weights]\nw1 = 0"));
    assert_status(made, 0);
    assert_contains(made.out, "points to 206");
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    allowance_t allowance = {.bytes = 64 * MIB, .entries = 1000};
    require(unpack((shown_path_t){zip, zip}, path_in(root, "source"), &allowance, left_out, NULL));
    assert_status(RUN("sh", "-n", path_in(root, "source/setup.sh")), 0);
    assert_contains(RUN("tar", "-tzf", path_in(root, "source/source.tar.gz")).out,
                    "analysis/cli/check.c");

    write_text(root, "submission/lab.md",
               with_cell(invented_sheet(1, 0.1, 4), "Accuracy", 1, "5%"));
    write_text(root, "results/results.json", "");
    g_autoptr(GString) script = g_string_new(read_text(root, "source/run_autograder"));
    g_string_replace(script, "/autograder", "\"$1\"", 0);
    g_string_replace(script, "/usr/local/bin/plab", "\"$0\"", 0);
    assert_status(RUN("sh", "-c", script->str, plab_program(), root), 0);
    g_autoptr(json_t) results = json_parse(read_text(root, "results/results.json"), NULL);
    assert_near(json_get_number(results, "score"), 204, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_run_writes_the_file_and_the_second_reads_it),
        cmocka_unit_test(a_row_that_cannot_be_used_stops_the_run),
        cmocka_unit_test(marks_are_read_as_spreadsheets_save_them),
        cmocka_unit_test(nobody_elses_file_is_overwritten),
        cmocka_unit_test(before_the_due_date_right_and_wrong_look_the_same),
        cmocka_unit_test(a_short_answer_that_is_not_read_stays_in_the_maximum),
        cmocka_unit_test(what_is_wrong_comes_first_and_the_missing_are_summed_up),
        cmocka_unit_test(the_page_finds_each_graph_and_draws_the_students_readings),
        cmocka_unit_test(the_autograders_script_grades_with_what_its_zip_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
