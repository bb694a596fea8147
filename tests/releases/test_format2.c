/*
 * What commit bc98252 stored opens, whole. format2.tar.xz holds its output on synthetic data:
 *
 *     results/    every study, and a profile, compare, scale and race, with small.ini's settings
 *     counters/   two studies on the stand-in for perf;  sweep/  on a fake tree;  import/
 *     blank.md, key.md, marks.csv    the sheet, its answer key, and the gradebook of all these
 *     mylab/, handout/, b456/        a lab, its handout, and its full report for one student
 *     class/      two students' folders, with their sheets filled in
 *     lab-marks.csv, gradebook.csv, canvas.csv, summary.md, pages/    that class, marked
 */
#include "tests/support/classes.h"
#include "tests/support/releases.h"

static const char *const folders[] = {"results", "counters", "sweep", "import", "b456", NULL};

enum { STORED_TABLES = 100 };

static const char *unpacked(void)
{
    return release_unpacked("format2.tar.xz");
}

static void every_table_is_rebuilt_as_it_was(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    assert_int_equal(assert_same_tables(root, root, folders, STRINGS(NULL)), STORED_TABLES);
}

static void rendering_again_changes_no_table(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    for (const char *const *folder = folders; *folder; folder++)
        assert_status(run_program(STRINGS("PATH=/nowhere"),
                                  STRINGS(plab_program(), "render", path_in(root, *folder))),
                      0);
    assert_int_equal(assert_same_tables(root, unpacked(), folders, STRINGS(NULL)), STORED_TABLES);
}

static void the_marks_of_results_stand(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    /* That release totalled a sheet with no results, and left out what nobody had begun to mark. */
    write_text(root, "rubric.ini",
               "[rubric]\nresults = optional\n[gradebook]\nleft_out = prose graphs\n");
    const outcome_t run = PLAB_IN(root, "check", "--config", "rubric.ini", "key.md", "results",
                                  "sweep", "import", "counters");
    assert_status(run, 0);
    assert_same_rows("marks", run.out, read_text(root, "marks.csv"), STRINGS("marks.review"));
}

static void a_class_keeps_its_gradebook_and_its_hand_marks(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    const char *const canvas = read_text(root, "canvas.csv");
    const outcome_t run = PLAB_IN(root, "check", "--lab", "mylab", "class", "--marks",
                                  "lab-marks.csv", "--canvas", "new-canvas.csv");
    assert_status(run, 1);
    assert_same_rows("gradebook", run.out, read_text(root, "gradebook.csv"),
                     STRINGS("gradebook.review"));
    assert_same_rows("canvas", read_text(root, "new-canvas.csv"), canvas, STRINGS(NULL));
    assert_contains(read_text(root, "lab-marks.csv"), "Say what a line holds, too");
}

static void a_lab_and_its_handout_are_still_sound(void **state G_GNUC_UNUSED)
{
    const char *const root = unpacked();
    assert_status(PLAB_IN(root, "lab", "check", "mylab"), 0);
    assert_status(PLAB_IN(root, "lab", "check", "handout"), 0);
    assert_contains(PLAB_IN(root, "check", "--csv", "blank.md").out, ",sheet,0,210,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_rebuilt_as_it_was),
        cmocka_unit_test(rendering_again_changes_no_table),
        cmocka_unit_test(the_marks_of_results_stand),
        cmocka_unit_test(a_class_keeps_its_gradebook_and_its_hand_marks),
        cmocka_unit_test(a_lab_and_its_handout_are_still_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
