/* Canvas's and Gradescope's downloads, and archives that are not what they should be. */
#include <string.h>
#include <unistd.h>

#include "analysis/class/canvas.h"
#include "analysis/class/gradescope.h"
#include "analysis/class/unpack.h"
#include "analysis/core/files.h"
#include "tests/support/classes.h"

static const char *sheet_file(unsigned seed)
{
    return file_with(invented_sheet(seed, 0.1, 4));
}

static void canvas_names_come_apart(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"student01_101_5001_lab.md", "student01 101 5001 0"},
        {"student01_LATE_101_5001_lab_2_3_final-1.md", "student01 101 5001 1"},
        {"student--01_late_101_5001_lab.md", "student--01 101 5001 1"},
        {"group_7b_101_5001_x.zip", "group_7b 101 5001 0"},
        {"late_101_5001_x.md", "late 101 5001 0"},
        {"student01_101_text.html", "student01 101  0"},
        {"student01_LATE_101_link.html", "student01 101  1"},
        {"anon_x3Z9k_5001_lab.md", " anon_x3Z9k 5001 0"},
        {"LATE_anon_12345_5001_lab.md", " anon_12345 5001 1"},
        {"lab_2024_01_15.md", NULL},
        {"student01_101_lab.md", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(canvas_name_t) name = canvas_name_parse(cases[i][0]);
        assert_int_equal(!name, !cases[i][1]);
        if (!name)
            continue;
        g_autofree char *parts = g_strdup_printf("%s %s %s %d", name->student, name->user_id,
                                                 name->file_id, name->is_late);
        assert_string_equal(parts, cases[i][1]);
    }
}

static void a_canvas_zip_gives_a_row_a_student(void **state G_GNUC_UNUSED)
{
    const char *const inner =
        write_archive(scratch_dir(), "in.tar.gz", STRINGS("./lab/answers.md", sheet_file(2)));
    const char *const outer = write_archive(
        scratch_dir(), "out.zip",
        STRINGS("work\\lab.tar.gz", inner, "__MACOSX/work/._answers.md", file_with("\xFF")));
    const char *const files[] = {"étudiant01_101_5001_lab.md",
                                 sheet_file(1),
                                 "étudiant01_101_5002_graph.png",
                                 file_with("\x89PNG"),
                                 "student02_LATE_102_5003_all.zip",
                                 outer,
                                 "student03_103_5004_lab.zip",
                                 file_with("PK\3\4 cut short"),
                                 "notes.txt",
                                 file_with("the grader's own"),
                                 NULL};
    const char *const temporary = scratch_dir();
    g_autofree char *setting = g_strconcat("TMPDIR=", temporary, NULL);
    const outcome_t run =
        run_program(STRINGS(setting), STRINGS(plab_program(), "check",
                                              write_archive(scratch_dir(), "class.zip", files)));
    assert_status(run, 2);
    assert_int_equal(book_rows(run.out), 3);
    assert_string_equal(book_cell(run.out, "101", "name"), "étudiant01");
    assert_string_equal(book_cell(run.out, "101", "submission"),
                        "class.zip/étudiant01_101_5001_lab.md");
    assert_string_equal(book_cell(run.out, "101", "score"), "210");
    assert_string_equal(book_cell(run.out, "101", "late"), "no");
    assert_contains(book_cell(run.out, "101", "review"), "graph.png is an image");
    assert_string_equal(book_cell(run.out, "102", "score"), "210");
    assert_string_equal(book_cell(run.out, "102", "late"), "yes");
    assert_contains(book_cell(run.out, "103", "review"), "lab.zip cannot be unpacked");
    assert_string_equal(book_cell(run.out, "103", "total"), "");
    assert_contains(run.err, "notes.txt belongs to no student");
    assert_lacks(run.out, temporary);
    assert_lacks(run.err, temporary);
    assert_int_equal(rmdir(temporary), 0);
}

static void an_unzipped_download_gives_the_same_rows(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const one =
        write_text(folder, "s/student01_101_5001_a.md", invented_sheet(1, 0.1, 4));
    const char *const two = write_text(folder, "s/student01_101_5002_b.c", "int main;");
    const char *const three =
        write_text(folder, "s/student02_102_5003_a.md", invented_sheet(2, 0.1, 4));
    const outcome_t whole = PLAB("check", folder);
    assert_status(whole, 0);
    assert_int_equal(book_rows(whole.out), 2);
    assert_string_equal(PLAB("check", one, two, three).out, whole.out);

    const char *const dated = scratch_dir();
    write_text(dated, "student01_2024_10_15.md", invented_sheet(1, 0.1, 4));
    assert_contains(PLAB("check", dated).out, "Score: 210 of 210");
    write_text(dated, "student02_2024_10_16.md", invented_sheet(2, 0.1, 4));
    assert_string_equal(book_cell(PLAB("check", dated).out, "10_16.md", "id"), "");
}

static const char metadata[] = "---\n"
                               "submission_1:\n"
                               "  :submitters:\n"
                               "  - :name: \"Student, One\"\n"
                               "    :sid: '00101'\n"
                               "    :email: student-01@example.edu\n"
                               "  - :name: student-02\n"
                               "    :sid: \n"
                               "    :email: student-02@example.edu\n"
                               "  :created_at: &1 2025-01-31 23:59:01.000000000 Z\n"
                               "  :results:\n"
                               "    tests:\n"
                               "    - name: not a student\n"
                               "  :history:\n"
                               "  - :created_at: *1\n"
                               "    :submitters:\n"
                               "    - :name: a former partner\n"
                               "2.pdf:\n"
                               "  :submitters:\n"
                               "  - {':name': student-03, ':sid': 103}\n"
                               "../outside:\n"
                               "  :submitters:\n"
                               "  - :sid: 104\n";

static void a_gradescope_export_gives_a_row_a_student(void **state G_GNUC_UNUSED)
{
    const char *const export =
        write_archive(scratch_dir(), "export.zip",
                      STRINGS("assignment_9_export/submission_metadata.yml", file_with(metadata),
                              "assignment_9_export/submission_1/lab.md", sheet_file(1),
                              "assignment_9_export/2.pdf", file_with("%PDF-1.7\n\xFF"),
                              "assignment_9_export/submission_3/lab.md", sheet_file(3)));
    const char *const canvas = path_in(scratch_dir(), "canvas.csv");
    const outcome_t run = PLAB("check", export, "--canvas", canvas);
    assert_status(run, 2);
    assert_int_equal(book_rows(run.out), 4);
    assert_string_equal(book_cell(run.out, "00101", "name"), "Student, One");
    assert_string_equal(book_cell(run.out, "00101", "score"), "210");
    assert_lacks(run.out, "similar");
    assert_contains(book_cell(run.out, "103", "review"), "2.pdf is a PDF, for a person to mark");
    assert_string_equal(book_cell(run.out, "104", "contents"), "unreadable");
    assert_contains(run.err, "submission_3 belongs to no student");
    assert_string_equal(text_of(canvas), "Student,ID,SIS User ID,SIS Login ID,Section,perceptron\n"
                                         "Points Possible,,,,,210\n"
                                         "\"Student, One\",,00101,student-01@example.edu,,210\n"
                                         "student-02,,,student-02@example.edu,,210\n"
                                         "student-03,,103,,,\n104,,104,,,\n");
}

static void broken_metadata_is_refused_with_its_line(void **state G_GNUC_UNUSED)
{
    g_autofree char *deep = g_strnfill(GRADESCOPE_DEPTH_LIMIT + 1, '[');
    const char *const cases[][2] = {
        {"a:\n  b: 'open\n", "line 3 is not YAML"}, {"", "no submitters"}, {deep, "limit of 64"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(gradescope_parse(cases[i][0], strlen(cases[i][0]), &error));
        assert_error(error, PLAB_ERROR_INPUT, cases[i][1]);
    }
}

static void nothing_is_unpacked_outside_the_folder(void **state G_GNUC_UNUSED)
{
    const char *const outside = scratch_dir();
    const char *const link = path_in(scratch_dir(), "link");
    require(symlink(outside, link) == 0);
    const char *const file = file_with("text");
    static const char *const names[] = {"a.zip", "a.tar"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *const archive = write_archive(
            scratch_dir(), names[i],
            STRINGS("../up.md", file, "a\\..\\..\\up.md", file, path_in(outside, "absolute.md"),
                    file, "link", link, "link/through.md", file, "twice", file, "twice", file));
        const char *const parent = scratch_dir();
        const char *const folder = path_in(parent, "inside");
        allowance_t allowance = {.bytes = MIB, .entries = 100};
        g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
        require(unpack(archive, folder, &allowance, left_out, NULL));
        assert_int_equal(left_out->len, 4);
        assert_contains(left_out->pdata[0], "leads out of the archive");
        assert_contains(left_out->pdata[2], "link was not unpacked: it is a link");
        assert_contains(left_out->pdata[3], "stands twice");
        require(file_exists(folder, "link/through.md") && !file_exists(parent, "up.md"));
        g_auto(GStrv) escaped = folder_list(outside, NULL);
        assert_null(*escaped);
    }
}

static void archives_have_limits(void **state G_GNUC_UNUSED)
{
    const char *const file = file_with("ten bytes\n");
    const char *const archive =
        write_archive(scratch_dir(), "a.zip", STRINGS("a", file, "b", file));
    const allowance_t allowances[] = {{.bytes = 19, .entries = 2}, {.bytes = 20, .entries = 1}};
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(allowances); i++) {
        allowance_t allowance = allowances[i];
        g_autoptr(GError) error = NULL;
        assert_false(unpack(archive, scratch_dir(), &allowance, left_out, &error));
        assert_error(error, PLAB_ERROR_INPUT, "over the limit");
    }
    require(
        unpack(archive, scratch_dir(), &(allowance_t){.bytes = 20, .entries = 2}, left_out, NULL));

    const char *nested = write_archive(scratch_dir(), "a.zip", STRINGS("a.md", sheet_file(1)));
    for (int depth = 0; depth < 4; depth++)
        nested = write_archive(scratch_dir(), "a.zip", STRINGS("a.zip", nested));
    assert_contains(PLAB("check", nested).err, "past the limit of 3 archives inside each other");
}

static void a_machine_that_fails_costs_nobody_points(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const archive =
        write_archive(folder, "student01_101_5001_a.zip", STRINGS("a.md", sheet_file(1)));
    const outcome_t run = run_program(STRINGS("TMPDIR=/nonexistent"),
                                      STRINGS(plab_program(), "check", archive, sheet_file(2)));
    assert_status(run, 3);
    assert_contains(run.err, "set TMPDIR");
    assert_string_equal(run.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(canvas_names_come_apart),
        cmocka_unit_test(a_canvas_zip_gives_a_row_a_student),
        cmocka_unit_test(an_unzipped_download_gives_the_same_rows),
        cmocka_unit_test(a_gradescope_export_gives_a_row_a_student),
        cmocka_unit_test(broken_metadata_is_refused_with_its_line),
        cmocka_unit_test(nothing_is_unpacked_outside_the_folder),
        cmocka_unit_test(archives_have_limits),
        cmocka_unit_test(a_machine_that_fails_costs_nobody_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
