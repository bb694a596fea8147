/* plab check on sheets and on folders of them. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/core/json.h"
#include "analysis/lab/sheet.h"
#include "tests/support/sheets.h"

static const char *slipped_sheet(void)
{
    return edited(course_sheet(), "40.71x", "47.01");
}

static void the_exit_status_tells_right_from_wrong_from_unreadable(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const outcome_t right = PLAB("check", write_text(folder, "right.md", course_sheet()));
    assert_status(right, 0);
    assert_contains(right.out, "Score: 104 of 104");
    const outcome_t wrong = PLAB("check", write_text(folder, "wrong.md", slipped_sheet()));
    assert_status(wrong, 1);
    assert_contains(wrong.out, "Score: 102 of 104");
    const outcome_t blank = PLAB("check", write_text(folder, "blank.md", PLAB("worksheet").out));
    assert_status(blank, 1);
    assert_contains(blank.out, "Score: 0 of");
    const outcome_t prose = PLAB("check", write_text(folder, "prose.md", "It is 40 times faster."));
    assert_status(prose, 2);
    assert_contains(prose.err, "prose.md has none of the worksheet's tables");
}

static void one_bad_file_does_not_stop_the_gradebook(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "a.md", course_sheet());
    write_bytes(folder, "b.md", "\xFF\xFE#\0", 4);
    require(mkfifo(path_in(folder, "c.md"), 0600) == 0);
    require(truncate(write_text(folder, "d.md", ""), SHEET_BYTES_LIMIT + 1) == 0);
    write_text(folder, "e/lab/README.md", slipped_sheet());
    write_text(folder, "e/lab/template.md", PLAB("worksheet").out);
    write_text(folder, "f/one.md", course_sheet());
    write_text(folder, "f/two.md", slipped_sheet());
    const outcome_t outcome = PLAB("check", folder);
    assert_status(outcome, 2);
    g_auto(GStrv) rows = g_strsplit(outcome.out, "\n", -1);
    assert_int_equal(g_strv_length(rows), 8);
    assert_contains(rows[0], "submission,contents,score,max_score,right,plausible,wrong,");
    assert_contains(rows[1], "a.md,course sheet,104,104,22,60,0,0,0,,,,24,40,20,,,20,,,,,");
    assert_contains(rows[2], "b.md,unreadable,0,,");
    assert_contains(rows[2], "UTF-8");
    assert_contains(rows[3], "not a plain file");
    assert_contains(rows[4], "over the limit of 16 MiB");
    assert_contains(rows[5], "e,course sheet,102,104,");
    assert_contains(rows[5], "expected 40.72");
    assert_contains(rows[6], "2 filled sheets");
}

static void student_text_stays_text(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "=1+1.md", edited(course_sheet(), "40.71x", "<script>\x1B[2J,\"=A1"));
    const char *const script = "cd \"$1\" && exec \"$0\" check \"$2\" =1+1.md";
    const outcome_t book = RUN("sh", "-c", script, plab_program(), folder, "--csv");
    assert_contains(book.out, "\n'=1+1.md,");
    assert_contains(book.out, ",\"\"=A1");
    assert_null(strpbrk(book.out, "<>\x1B"));
    assert_null(strpbrk(RUN("sh", "-c", script, plab_program(), folder, "--json").out, "<>"));
    assert_null(strchr(PLAB("check", folder).out, '\x1B'));
}

static void links_out_of_a_submission_are_not_followed(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    const char *const key_folder = scratch_dir();
    require(symlink(write_text(key_folder, "key.md", course_sheet()), path_in(folder, "mine.md")) ==
            0);
    require(symlink(key_folder, path_in(folder, "work")) == 0);
    static const char *const names[] = {".", "mine.md", "work", "work/"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const outcome_t outcome = PLAB("check", "--csv", path_in(folder, names[i]));
        assert_status(outcome, 2);
        assert_contains(outcome.out, ",unreadable,0,");
        assert_contains(outcome.out, "not followed");
    }
}

static void json_is_what_gradescope_reads(void **state G_GNUC_UNUSED)
{
    const char *const folder = scratch_dir();
    write_text(folder, "sheet.md", slipped_sheet());
    const char *const rubric =
        write_text(scratch_dir(), "r.ini", "[gradescope]\nvisibility = visible\n");
    const outcome_t outcome =
        run_program(STRINGS("PATH=/nonexistent"),
                    STRINGS(plab_program(), "check", "--json", "--config", rubric, folder));
    assert_status(outcome, 1);
    g_autoptr(json_t) results = json_parse(outcome.out, NULL);
    assert_near(json_get_number(results, "score"), 102, 0);
    double total = 0;
    size_t index;
    json_t *test;
    json_array_foreach (json_object_get(results, "tests"), index, test) {
        const bool is_full = json_get_number(test, "score") == json_get_number(test, "max_score");
        assert_string_equal(json_get_text(test, "status"), is_full ? "passed" : "failed");
        require(*json_get_text(test, "name") && *json_get_text(test, "output"));
        total += json_get_number(test, "score");
    }
    assert_near(total, 102, 0);

    g_autoptr(json_t) nothing = json_parse(PLAB("check", "--json", scratch_dir()).out, NULL);
    assert_near(json_get_number(nothing, "score"), 0, 0);
    assert_contains(json_get_text(json_array_get(json_object_get(nothing, "tests"), 0), "output"),
                    "holds no answer sheet");
}

static void the_rubric_sets_points_and_tolerances(void **state G_GNUC_UNUSED)
{
    static const char *const rubrics[][2] = {
        {"[rubric]\ntolerance_pct = 20\n", "Score: 104 of 104"},
        {"[points]\nmeasured = 0\nderived = 0.1\n", "Score: 2.1 of 2.2"},
        {"[weights]\nw6 = 0\nw9 = 2\n", "Score: 104 of 104"},
        {"[rubric]\nlayout = plab\n", " of 210"},
    };
    const char *const folder = scratch_dir();
    const char *const sheet = write_text(folder, "sheet.md", slipped_sheet());
    for (size_t i = 0; i < G_N_ELEMENTS(rubrics); i++)
        assert_contains(
            PLAB("check", "--config", write_text(folder, "rubric.ini", rubrics[i][0]), sheet).out,
            rubrics[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exit_status_tells_right_from_wrong_from_unreadable),
        cmocka_unit_test(one_bad_file_does_not_stop_the_gradebook),
        cmocka_unit_test(student_text_stays_text),
        cmocka_unit_test(links_out_of_a_submission_are_not_followed),
        cmocka_unit_test(json_is_what_gradescope_reads),
        cmocka_unit_test(the_rubric_sets_points_and_tolerances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
