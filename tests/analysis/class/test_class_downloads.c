/* Canvas's and Gradescope's downloads, and archives that are not what they should be. */
#include <string.h>
#include <unistd.h>

#include "analysis/catalogue/studies.h"
#include "analysis/class/inbox.h"
#include "tests/support/classes.h"
#include "tests/support/sheets.h"

static const char *sheet_file(unsigned seed)
{
    return file_with(invented_sheet(seed, 0.1, 4));
}

/* "name ID late own-name" for each file of a folder with these. */
static const char *listing_of(const char *const *names)
{
    const char *const folder = scratch_dir();
    for (; *names; names++)
        write_text(folder, *names, "text");
    g_autoptr(arena_t) arena = arena_new();
    inbox_t *const inbox = inbox_open(arena, STRINGS(folder), &(inbox_rules_t){0}, NULL);
    g_autoptr(GString) list = g_string_new(NULL);
    EACH (handin_t, handin, inbox->handins) {
        EACH (const found_t, found, handin_search(inbox, handin, NULL)->files)
            list_append(list, "; ", "%s %s %d %s", handin->name ? handin->name : "-",
                        handin->id ? handin->id : "-", handin->is_late, found->name);
    }
    return g_intern_string(list->str);
}

static void the_names_that_an_lms_gives_come_apart(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"student01_101_5001_lab.md", "student01 101 0 lab.md"},
        {"student01_LATE_101_5001_lab_2_3_final-1.md", "student01 101 1 lab_2_3_final-1.md"},
        {"student--01_late_101_5001_lab.md", "student--01 101 1 lab.md"},
        {"student01_101_5001_2_lab.md", "student01 101 0 2_lab.md"},
        {"student01_101_5001_2024_lab.md", "student01 101 0 2024_lab.md"},
        {"group_7b_101_5001_x.md", "group_7b 101 0 x.md"},
        {"team_1_41001_90001_x.md", "team_1 41001 0 x.md"},
        {"team_4_LATE_41004_90004_x.md", "team_4 41004 1 x.md"},
        {"team_12_41001_text.html", "team_12 41001 0 text.html"},
        {"late_101_5001_x.md", "late 101 0 x.md"},
        {"student01_101_text.html", "student01 101 0 text.html"},
        {"student01_LATE_101_link.html", "student01 101 1 link.html"},
        {"anon_x3Z9k_5001_lab.md", "- anon_x3Z9k 0 lab.md"},
        {"LATE_anon_12345_5001_lab.md", "- anon_12345 1 lab.md"},
        {"Ada One_7001_assignsubmission_file_lab_1.md", "Ada One 7001 0 lab_1.md"},
        {"Ada One_7001_assignsubmission_file_/lab.md", "Ada One 7001 0 lab.md"},
        {"Default team_assignsubmission_file/lab.md", "Default team - 0 lab.md"},
        {"lab_2024_01_15.md", "- - 0 lab_2024_01_15.md"},
        {"student01_101_lab.md", "- - 0 student01_101_lab.md"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(listing_of(STRINGS(cases[i][0])), cases[i][1]);
    assert_string_equal(listing_of(STRINGS("mon_1_41001_90001_a.md", "tue_1_41002_90002_a.md",
                                           "tue_1_41002_90003_b.txt")),
                        "mon_1 41001 0 a.md; tue_1 41002 0 a.md; tue_1 41002 0 b.txt");
    assert_string_equal(
        listing_of(STRINGS("ada_41001_90001_a.md", "bob_41002_90002_20241015_a.md")),
        "ada 41001 0 a.md; bob 41002 0 20241015_a.md");
    assert_contains(
        listing_of(STRINGS("ada_101_5001_x_102_assignsubmission_file_a.md", "bo_102_5002_a.md")),
        "ada 101 0");
    assert_lacks(listing_of(STRINGS("sheet.md", "walk_1024_2048_plot.png")), "1024 0");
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

static void downloads_are_read_as_they_come(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][5] = {
        /* The download, its rows, and one student's ID, score and lateness. */
        {"renamed-tarball.zip", "2", "102", "12", "no"},
        {"moodle.zip", "2", "7001", "12", ""},
        {"moodle.zip", "2", "7002", "10", ""},
        {"stray-file.zip", "2", "101", "12", "yes"},
        {"stray-file.zip", "2", "emailed.md", "12", ""},
        {"plain-table.txt", "1", "student-01", "12", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const book = PLAB("check", "--csv", "--lab", CLASS_CASE("lms/lab"),
                                      path_in(CLASS_CASE("lms"), cases[i][0]))
                                     .out;
        assert_int_equal(book_rows(book), cases[i][1][0] - '0');
        assert_string_equal(book_cell(book, cases[i][2], "score"), cases[i][3]);
        assert_string_equal(book_cell(book, cases[i][2], "late"), cases[i][4]);
    }
    const char *const alone =
        write_archive(scratch_dir(), "ada_LATE_101_5001_lab.zip",
                      STRINGS("a.md", sheet_file(1), "b/a.md", sheet_file(1)));
    assert_string_equal(book_cell(PLAB("check", "--csv", alone).out, "101", "late"), "yes");
}

static void a_folder_that_can_be_read_in_two_ways_says_so(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "ada.md", invented_sheet(1, 0.1, 4));
    write_text(folder, "bo.pdf", "%PDF-1.4");
    assert_contains(PLAB("check", folder).out, "was read as one student's");
    write_text(folder, "cy.md", invented_sheet(2, 0.1, 4));
    write_text(folder, "cy.png", "\x89PNG");
    outcome_t run = PLAB("check", folder, "--marks", path_in(folder, "marks.csv"));
    assert_contains(run.err, "was read as a class, with a student for each of its 4 entries");
    assert_contains(book_cell(run.out, "cy.md", "review"), "cy.png has a row of its own");
    run = PLAB("check", folder, "--marks", path_in(folder, "marks.csv"));
    assert_int_equal(book_rows(run.out), 4);
    assert_contains(PLAB("check", write_text(folder, "a_2024_10_15.md", "a"),
                         write_text(folder, "b_2024_10_16.md", "b"))
                        .err,
                    "so no ID was taken");
}

static void a_students_code_is_found_under_the_name_that_the_lms_gave_it(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "a_101_5001_sum-2.c", "101");
    write_text(folder, "a_101_5002_driver.c", "no");
    write_archive(folder, "b_102_5003_all.zip",
                  STRINGS("lab/start/sum.c", file_with("no"), "lab/sum.c", file_with("102")));
    write_text(folder, "c_103_5004_mine.c", "103");
    write_archive(folder, "d_104_5005_all.zip",
                  STRINGS("new/sum.c", file_with("1"), "old/sum.c", file_with("2")));
    write_text(folder, "e_105_5006_a.md", "no code");
    write_archive(folder, "f_106_5007_all.zip", STRINGS("lab/start/sum.c", file_with("no")));
    static const char *const expected[] = {"101",
                                           "102",
                                           "103",
                                           "hand in only one of them",
                                           "no file sum.c was handed in",
                                           "no file sum.c was handed in"};
    const lab_t lab = {0};
    g_autoptr(arena_t) arena = arena_new();
    inbox_t *const inbox = inbox_open(arena, STRINGS(folder), &(inbox_rules_t){0}, NULL);
    assert_int_equal(inbox->handins->len, G_N_ELEMENTS(expected));
    EACH (handin_t, handin, inbox->handins) {
        g_autoptr(GError) error = NULL;
        const char *const path = handin_find_code(inbox, handin, &lab, "sum.c", &error);
        assert_contains(path ? text_of(path) : error->message, expected[handin_index]);
    }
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
    const outcome_t run = PLAB("check", export, "--config", sheets_only(""), "--canvas", canvas);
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
                                         "student-02,,,student-02@example.edu,,210\n");
}

static void broken_metadata_is_refused_with_its_line(void **state G_GNUC_UNUSED)
{
    g_autofree char *deep = g_strnfill(65, '[');
    const char *const cases[][2] = {
        {"a:\n  b: 'open\n", "line 3 is not YAML"}, {"", "no submitters"}, {deep, "limit of 64"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(arena_t) arena = arena_new();
        inbox_t *const inbox = inbox_new(arena);
        assert_false(lms_parse_gradescope(inbox, cases[i][0], strlen(cases[i][0]), &error));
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
        require(unpack((shown_path_t){archive, "a"}, folder, &allowance, left_out, NULL));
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
        assert_false(
            unpack((shown_path_t){archive, "a"}, scratch_dir(), &allowance, left_out, &error));
        assert_error(error, PLAB_ERROR_INPUT, "over the limit");
    }
    require(unpack((shown_path_t){archive, "a"}, scratch_dir(),
                   &(allowance_t){.bytes = 20, .entries = 2}, left_out, NULL));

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

static void one_exercises_file_never_stands_in_for_anothers(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    const lab_t lab = {.exercises = arena_pointers(arena)};
    g_ptr_array_add(lab.exercises, &(lab_exercise_t){.edit = "sum.c"});
    g_ptr_array_add(lab.exercises, &(lab_exercise_t){.edit = "walk.c"});
    const char *const folder = scratch_dir();
    EACH (const char, name, ARGS("a_101_5001_sum.c", "b_102_5002_sum-2.c", "c_103_5003_Sum.c"))
        write_text(folder, name, "code");
    inbox_t *const inbox = inbox_open(arena, STRINGS(folder), &(inbox_rules_t){0}, NULL);
    assert_int_equal(inbox->handins->len, 3);
    EACH (handin_t, handin, inbox->handins) {
        assert_non_null(handin_find_code(inbox, handin, &lab, "sum.c", NULL));
        assert_null(handin_find_code(inbox, handin, &lab, "walk.c", NULL));
    }
}

static void code_is_raced_for_the_id_that_the_sheet_is_marked_for(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"s1", "s1"}, {"ada", "ada"}, {"ada@school.example", "ada@school.example"}, {"bo", "s1"}};
    g_autoptr(lab_t) lab = lab_load(all_studies(), CLASS_CASE("tiny"), NULL);
    const marking_t marking = {lab, default_rubric(), .is_named = true};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena_t) arena = arena_new();
        const char *const folder = scratch_dir();
        write_text(folder, "submission_metadata.yml",
                   "submission_1:\n  :submitters:\n  - {sid: s1, email: ada@school.example}\n");
        write_text(folder, "submission_1/sheet.md",
                   arena_format(arena, "Student ID: %s\n\n|Result|Answer|\n|-|-|\n|Bytes|8|\n",
                                cases[i][0]));
        inbox_t *const inbox = inbox_open(arena, STRINGS(folder), &(inbox_rules_t){0}, NULL);
        assert_string_equal(handin_student_id(inbox, inbox->handins->pdata[0], &marking),
                            cases[i][1]);
    }
}

/* Hidden files count, and are not written. */
static void archives_side_by_side_draw_on_one_allowance(void **state G_GNUC_UNUSED)
{
    g_autoptr(arena_t) arena = arena_new();
    GPtrArray *const pairs = arena_pointers(arena);
    const char *const empty = file_with("");
    for (int i = 0; i <= SUBMISSION_ENTRY_LIMIT / 2; i++) {
        g_ptr_array_add(pairs, arena_format(arena, ".%d", i));
        g_ptr_array_add(pairs, (char *)empty);
    }
    const char *const folder = scratch_dir();
    const char *const first = write_archive(folder, "a.tar", texts_ended(pairs));
    require(link(first, path_in(folder, "b.tar")) == 0);
    assert_contains(PLAB("check", folder).err, "b.tar unpacks to over the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_names_that_an_lms_gives_come_apart),
        cmocka_unit_test(a_canvas_zip_gives_a_row_a_student),
        cmocka_unit_test(an_unzipped_download_gives_the_same_rows),
        cmocka_unit_test(downloads_are_read_as_they_come),
        cmocka_unit_test(a_folder_that_can_be_read_in_two_ways_says_so),
        cmocka_unit_test(a_students_code_is_found_under_the_name_that_the_lms_gave_it),
        cmocka_unit_test(a_gradescope_export_gives_a_row_a_student),
        cmocka_unit_test(broken_metadata_is_refused_with_its_line),
        cmocka_unit_test(nothing_is_unpacked_outside_the_folder),
        cmocka_unit_test(archives_have_limits),
        cmocka_unit_test(a_machine_that_fails_costs_nobody_points),
        cmocka_unit_test(one_exercises_file_never_stands_in_for_anothers),
        cmocka_unit_test(code_is_raced_for_the_id_that_the_sheet_is_marked_for),
        cmocka_unit_test(archives_side_by_side_draw_on_one_allowance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
